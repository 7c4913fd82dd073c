//! How this process starts and ends.

use std::io;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

/// Calls `prepare` on another thread when a signal asks the program to end, and then ends it.
pub fn on_interruption(prepare: fn()) -> io::Result<()> {
    let hangup = (!ignores_hangup()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hangup))?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            prepare();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// A long bisect under `nohup` must outlive its terminal.
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (SIGHUP - 1) != 0)
}

/// Differs after the machine has restarted. Empty if the system does not say.
pub fn boot_id() -> String {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

pub fn program() -> io::Result<PathBuf> {
    // The link still works after the program on disk has been replaced.
    let link = Path::new("/proc/self/exe");
    if link.exists() { Ok(link.to_owned()) } else { std::env::current_exe() }
}

/// From now on a crash leaves no core file, and this process does not outlive its parent.
pub fn become_expendable() {
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
}

/// Runs no library's exit handler.
pub fn exit_at_once(status: i32) -> ! {
    signal_hook::low_level::exit(status)
}

/// Whether the Vulkan loader ignores this process's environment. Being root is not enough for that.
pub fn is_elevated() -> bool {
    rustix::process::getuid() != rustix::process::geteuid()
}
