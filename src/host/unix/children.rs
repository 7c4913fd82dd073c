//! Process groups, and the signals that end a child.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// No fault in a program raises this signal: something else has to send it.
pub const KILLED: i32 = Signal::KILL.as_raw();
pub const FILE_TOO_LARGE: Option<i32> = Some(Signal::XFSZ.as_raw());
/// A shell's statuses for a program that cannot be executed, or is missing.
pub const NOT_STARTED: [i32; 2] = [126, 127];

/// A child and all that it starts.
pub struct Group(Pid);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let group = Self(Pid::from_child(&child));
        Ok((child, group))
    }

    /// It does not wait: a process stuck in a GPU driver may never die.
    pub fn kill(&self) {
        // It fails only if the group has already ended.
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

/// Ends what has left its group, as after `setsid` or `timeout`, by an entry in its environment.
pub fn kill_detached(mark: &str) {
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        if let Some(pid) = pid
            && environment.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes())
        {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// A shell reports its child's death by a signal as 128 plus the signal's number.
pub fn signal_behind(shell_status: i32) -> Option<i32> {
    (129..=160).contains(&shell_status).then(|| shell_status - 128)
}

pub fn shell_status_of(signal: i32) -> i32 {
    128 + signal
}

pub fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or(format!("signal {signal}"), str::to_owned)
}

/// How many processes the kernel has killed for want of memory since it started.
pub fn out_of_memory_kills() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/vmstat").ok()?;
    counters.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}
