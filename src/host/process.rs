//! The one place where child processes start.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::exhaustion::{self, Exhaustion};
use super::system::children::{self, Group};
use super::system::dialect::{self, SHELL};
use super::system::huge_pages;

/// Output past this many bytes on one stream is dropped.
const OUTPUT_LIMIT: u64 = 256 << 20;
const CANCEL_POLL: Duration = Duration::from_millis(40);
/// In the environment of a user's command, and so of all that it starts. It holds our process id.
const OWNER_VARIABLE: &str = "SPVSECT_OWNER";

/// Lets another thread end the children that were started with it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>, Option<Arc<Cancel>>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) || self.1.as_ref().is_some_and(|it| it.is_cancelled())
    }

    /// One that follows this, and can also be cancelled by itself.
    pub fn child(&self) -> Self {
        Self(Arc::default(), Some(Arc::new(self.clone())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    /// On Windows, the code of an exception.
    Signalled(i32),
    TimedOut,
}

impl End {
    /// What killed the program, or the last program of a shell.
    fn signal(self) -> Option<i32> {
        match self {
            Self::Exited(status) => children::signal_behind(status),
            Self::Signalled(signal) => Some(signal),
            Self::TimedOut => None,
        }
    }

    pub fn is_crash(self) -> bool {
        self.signal().is_some()
    }

    /// What a shell would put in `$?`.
    pub fn shell_status(self) -> i32 {
        match self {
            Self::Exited(status) => status,
            Self::Signalled(signal) => children::shell_status_of(signal),
            Self::TimedOut => children::shell_status_of(children::KILLED),
        }
    }

    /// How it ended, in words, unless that was with status 0.
    pub fn failure(self) -> Option<String> {
        if self.shell_status() == 0 { None } else { Some(self.to_string()) }
    }

    /// Whether something outside the program ended it.
    pub fn is_kill(self) -> bool {
        self.signal() == Some(children::KILLED)
    }

    /// Whether a shell found its program missing, or could not execute it.
    pub fn is_not_started(self) -> bool {
        matches!(self, Self::Exited(status) if children::NOT_STARTED.contains(&status))
    }
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        children::signal_of(status)
            .map_or(Self::Exited(status.code().unwrap_or(0)), Self::Signalled)
    }
}

impl fmt::Display for End {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(status) => write!(formatter, "exited with status {status}"),
            Self::Signalled(signal) => {
                write!(formatter, "was killed by {}", children::signal_name(signal))
            }
            Self::TimedOut => write!(formatter, "timed out"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }

    /// What the program had to say: its standard error, else its standard output.
    pub fn message(&self) -> String {
        let stream = if self.stderr.trim_ascii().is_empty() { &self.stdout } else { &self.stderr };
        String::from_utf8_lossy(stream.trim_ascii()).into_owned()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("cannot run {program}: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("{program} could not do its work: {cause}")]
    Exhausted { program: String, cause: Exhaustion },
    #[error("cancelled")]
    Cancelled,
}

fn name_of(command: &Command) -> String {
    match command.get_program().display().to_string() {
        program if program == SHELL[0] => "the command".to_owned(),
        program => program,
    }
}

fn cannot_run(command: &Command, cause: io::Error) -> ProcessError {
    ProcessError::Start { program: name_of(command), cause }
}

/// The process groups that are running, or `None` once the program is shutting down.
static RUNNING: Mutex<Option<Vec<Arc<Group>>>> = Mutex::new(Some(Vec::new()));
static HAS_RUN_SHELL: AtomicBool = AtomicBool::new(false);

pub(super) fn kill_all() {
    RUNNING.lock().take().into_iter().flatten().for_each(|group| group.kill());
    if HAS_RUN_SHELL.load(Ordering::Relaxed) {
        children::kill_detached(&format!("{OWNER_VARIABLE}={}", std::process::id()));
    }
}

/// A command that runs a line through `sh`, or on Windows through `cmd`.
pub fn shell(line: &str) -> Command {
    dialect::command(line)
}

/// Whether a line ended as it did because the shell could not parse it.
pub fn is_malformed(line: &str, end: End) -> bool {
    let End::Exited(status) = end else { return false };
    dialect::syntax_check(line, status).is_some_and(|mut check| {
        run(&mut check, Duration::from_secs(10), &Cancel::default()).is_ok_and(|it| it.end == end)
    })
}

/// A program with its arguments.
pub fn program(words: &[impl AsRef<OsStr>]) -> Command {
    let words: Vec<&OsStr> = words.iter().map(AsRef::as_ref).collect();
    match words[..] {
        // cmd does not undo the quoting that other programs expect.
        [name, flag, line] if [name, flag] == SHELL && line.to_str().is_some() => {
            shell(&line.to_string_lossy())
        }
        _ => {
            let mut command = Command::new(words.first().copied().unwrap_or_default());
            command.args(words.iter().skip(1));
            command
        }
    }
}

/// Runs a command without input and collects its output. Its process group ends with it.
pub fn run(
    command: &mut Command,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Finished, ProcessError> {
    if command.get_program() == SHELL[0] {
        HAS_RUN_SHELL.store(true, Ordering::Relaxed);
        command.env(OWNER_VARIABLE, std::process::id().to_string());
    }
    let earlier_kills = children::out_of_memory_kills();
    let finished = supervise(command, timeout, cancel)
        .map_err(|cause| cannot_run(command, cause))?
        .ok_or(ProcessError::Cancelled)?;
    match exhaustion_behind(&finished, earlier_kills) {
        Some(cause) => Err(ProcessError::Exhausted { program: name_of(command), cause }),
        None => Ok(finished),
    }
}

fn exhaustion_behind(finished: &Finished, earlier_kills: Option<u64>) -> Option<Exhaustion> {
    let longest_stream = finished.stdout.len().max(finished.stderr.len()) as u64;
    let cut_short = exhaustion::full_disk(&std::env::temp_dir())
        .or_else(|| exhaustion::file_at_limit(longest_stream));
    if cut_short.is_some() || finished.succeeded() {
        return cut_short;
    }
    if finished.end.is_crash() && finished.end.signal() == children::FILE_TOO_LARGE {
        return Some(Exhaustion::DiskMessage(finished.end.to_string()));
    }
    // A test may well end a hung program with SIGKILL, so only the kernel's count is believed.
    if children::out_of_memory_kills() > earlier_kills && finished.end.is_kill() {
        return Some(Exhaustion::Killed);
    }
    exhaustion::named_in(&finished.stderr).or_else(|| exhaustion::full_disk(Path::new(".")))
}

fn supervise(
    command: &mut Command,
    timeout: Duration,
    cancel: &Cancel,
) -> io::Result<Option<Finished>> {
    // Files rather than pipes: a daemon that the child leaves behind cannot keep us waiting.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (mut child, group) = {
        let mut guard = RUNNING.lock();
        if cancel.is_cancelled() {
            return Ok(None);
        }
        let Some(groups) = guard.as_mut() else {
            return Ok(None);
        };
        let (child, group) = huge_pages::as_at_start(|| Group::spawn(command))?;
        let group = Arc::new(group);
        groups.push(group.clone());
        (child, group)
    };
    let (sender, exits) = mpsc::channel();
    if let Err(cause) = thread::Builder::new().spawn(move || sender.send(child.wait())) {
        group.kill();
        return Err(io::Error::other(format!("there is too little memory for a thread: {cause}")));
    }
    let started = Instant::now();
    let end = loop {
        if let Ok(status) = exits.recv_timeout(CANCEL_POLL) {
            break status.map(End::from);
        }
        if cancel.is_cancelled() || started.elapsed() >= timeout {
            break Ok(End::TimedOut);
        }
    };
    group.kill();
    // A child that we killed for our own reasons must not be mistaken for a crash.
    match RUNNING.lock().as_mut() {
        Some(groups) => groups.retain(|other| !Arc::ptr_eq(other, &group)),
        None => return Ok(None),
    }
    if cancel.is_cancelled() {
        return Ok(None);
    }
    Ok(Some(Finished { end: end?, stdout: collect(stdout)?, stderr: collect(stderr)? }))
}

fn collect(mut stream: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.rewind()?;
    stream.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Runs a command that takes over the terminal, such as an editor.
pub fn run_in_foreground(command: &mut Command) -> Result<End, ProcessError> {
    let child = huge_pages::as_at_start(|| command.spawn());
    child.and_then(|mut it| it.wait()).map(End::from).map_err(|cause| cannot_run(command, cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_ends_grandchildren_too() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = shell(if cfg!(windows) {
            r#"cmd /c "ping -n 2 127.0.0.1 & echo > survived" & echo ended"#
        } else {
            "(sleep 1; touch survived) & echo started; wait"
        });
        let finished =
            run(command.current_dir(&folder), Duration::from_millis(200), &Cancel::default())
                .unwrap();
        assert_eq!(finished.end, End::TimedOut);
        thread::sleep(Duration::from_millis(1500));
        assert!(!folder.path().join("survived").exists());
    }

    #[test]
    fn a_missing_program_a_failure_and_a_crash_are_told_apart() {
        let end =
            |line| run(&mut shell(line), Duration::from_secs(60), &Cancel::default()).unwrap().end;
        assert!(end("no-such-program x").is_not_started());
        assert_eq!(end("exit 1"), End::Exited(1));
        let crash = end(if cfg!(windows) { "exit -1073741819" } else { "kill -SEGV $$" });
        assert!(crash.is_crash() && !crash.is_kill() && !end("exit 255").is_crash(), "{crash}");
    }

    #[test]
    #[cfg(unix)]
    fn running_out_of_disk_or_memory_is_no_ending_of_the_command_s_own() {
        let error = |line| {
            let result = run(&mut shell(line), Duration::from_secs(60), &Cancel::default());
            result.err().map(|error| error.to_string())
        };
        assert!(error("cat /dev/zero > /dev/full").unwrap().contains("out of disk space"));
        assert!(error("kill -XFSZ $$").unwrap().contains("out of disk space"));
        assert!(error("echo std::bad_alloc >&2; kill -ABRT $$").unwrap().contains("of memory"));
        assert_eq!(error("echo std::bad_alloc >&2"), None);
    }

    #[test]
    #[cfg(unix)]
    fn a_signal_is_told_from_a_status() {
        let end =
            |line| run(&mut shell(line), Duration::from_secs(60), &Cancel::default()).unwrap().end;
        assert_eq!(end("exit 3"), End::Exited(3));
        assert_eq!(end("kill -SEGV $$").to_string(), "was killed by SIGSEGV");
    }
}
