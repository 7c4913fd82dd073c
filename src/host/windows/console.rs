//! The console: its modes, and sleeping until it or another thread has news.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;

use crossterm::event::{
    DisableMouseCapture, EnableMouseCapture, Event, KeyCode, KeyModifiers, MouseEventKind,
};
use crossterm::execute;
use windows_sys::Win32::Foundation::WAIT_FAILED;
use windows_sys::Win32::System::Threading::{
    CreateEventW, INFINITE, SetEvent, WaitForMultipleObjects,
};

use super::handle::{owned, succeeded};

/// The classic console prints them as text until it is asked.
pub fn enable_escape_codes() {
    crossterm::ansi_support::supports_ansi();
}

/// Asks for the mouse and for changes of size. A paste arrives as keys.
pub fn start_reports() -> io::Result<()> {
    execute!(io::stdout(), EnableMouseCapture)
}

pub fn stop_reports() -> io::Result<()> {
    execute!(io::stdout(), DisableMouseCapture)
}

/// As a Unix terminal would report it.
pub fn read_event() -> io::Result<Option<Event>> {
    // The console reports AltGr, with which many layouts type `{`, `@` or `\`, as these two.
    const ALT_GR: KeyModifiers = KeyModifiers::CONTROL.union(KeyModifiers::ALT);
    Ok(match crossterm::event::read()? {
        Event::Key(mut key)
            if matches!(key.code, KeyCode::Char(_)) && key.modifiers.contains(ALT_GR) =>
        {
            key.modifiers -= ALT_GR;
            Some(Event::Key(key))
        }
        Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => None,
        event => Some(event),
    })
}

/// Windows has no job control.
pub fn suspend() -> io::Result<()> {
    Ok(())
}

pub struct Alarm(OwnedHandle);

impl Alarm {
    pub fn new() -> io::Result<Self> {
        unsafe { owned(CreateEventW(null(), 0, 0, null())) }.map(Self)
    }

    pub fn ring(&self) {
        unsafe { SetEvent(self.0.as_raw_handle()) };
    }

    /// Until there is input, the size has changed, or it has been rung since the last sleep.
    pub fn sleep(&self) -> io::Result<()> {
        let sources = [io::stdin().as_raw_handle(), self.0.as_raw_handle()];
        let woken = unsafe { WaitForMultipleObjects(2, sources.as_ptr(), 0, INFINITE) };
        succeeded((woken != WAIT_FAILED).into())
    }
}
