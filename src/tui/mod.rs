//! The terminal interface.
//!
//! [`app::App`] holds the state and updates it on each event; `draw` only paints it. All work
//! that can take long runs as a job on another thread, which wakes the loop when it is done.

mod answers;
mod app;
mod application;
mod cursor;
mod drafts;
mod draw;
mod field;
mod file_jobs;
mod folder;
mod hunt;
mod hunting;
mod input_place;
mod invocations;
mod jobs;
mod judges;
mod keys;
mod overlay;
mod project;
mod real_inputs;
mod saving;
mod shader;
mod subject;
mod terminal;
#[cfg(test)]
mod tests;

use std::io;

use app::{App, TerminalRequest};
pub use project::{Input, Invocation, Launch};
pub use real_inputs::RealInputs;
use terminal::Screen;

/// Runs the interface until the user quits.
pub fn run(launch: Launch, input: Input, is_coloured: bool) -> io::Result<()> {
    let (mut screen, waker) = Screen::open()?;
    let mut app = App::new(launch, input, waker);
    loop {
        app.advance();
        match app.terminal_request.take() {
            Some(TerminalRequest::Quit) => return Ok(()),
            Some(TerminalRequest::Redraw) => screen.clear()?,
            Some(TerminalRequest::Suspend) => {
                screen.lend(crate::host::system::console::suspend)??
            }
            Some(TerminalRequest::Edit(path)) => app.edited(screen.lend(|| terminal::edit(&path))?),
            None => {
                screen.draw(|frame| draw::draw(frame, &mut app, is_coloured))?;
                screen.wait(|event| app.receive(event))?;
            }
        }
    }
}
