//! The terminal: its modes, and sleeping until it or another thread has news.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste, Event};
use crossterm::execute;
use crossterm::style::Print;
use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGTSTP, SIGWINCH};

/// Every terminal has them on.
pub fn enable_escape_codes() {}

/// Asks for buttons, the wheel and pastes. crossterm's own command also reports every movement.
pub fn start_reports() -> io::Result<()> {
    execute!(io::stdout(), EnableBracketedPaste, Print("\x1b[?1000h\x1b[?1006h"))
}

pub fn stop_reports() -> io::Result<()> {
    execute!(io::stdout(), Print("\x1b[?1006l\x1b[?1000l"), DisableBracketedPaste)
}

pub fn read_event() -> io::Result<Option<Event>> {
    crossterm::event::read().map(Some)
}

/// Returns when the shell has brought the program back.
pub fn suspend() -> io::Result<()> {
    signal_hook::low_level::raise(SIGTSTP)
}

pub struct Alarm {
    bell: UnixStream,
    ear: UnixStream,
}

impl Alarm {
    pub fn new() -> io::Result<Self> {
        let (ear, bell) = UnixStream::pair()?;
        ear.set_nonblocking(true)?;
        bell.set_nonblocking(true)?;
        signal_hook::low_level::pipe::register(SIGWINCH, bell.try_clone()?)?;
        Ok(Self { bell, ear })
    }

    pub fn ring(&self) {
        // A full socket wakes the sleeper all the same.
        let _ = (&self.bell).write(&[0]);
    }

    /// Until there is input, the size has changed, or it has been rung since the last sleep.
    pub fn sleep(&self) -> io::Result<()> {
        let stdin = io::stdin();
        let mut sources =
            [PollFd::new(&stdin, PollFlags::IN), PollFd::new(&self.ear, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
        if sources[0].revents().intersects(PollFlags::HUP | PollFlags::ERR | PollFlags::NVAL) {
            return Err(io::Error::other("the terminal has gone away"));
        }
        while (&self.ear).read(&mut [0; 256]).is_ok_and(|count| count > 0) {}
        Ok(())
    }
}
