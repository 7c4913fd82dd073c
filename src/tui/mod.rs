//! The terminal interface.
//!
//! `events` queues keys and clicks, and turns each into an action. `App` carries the action out
//! through one of its parts: the open `Screens`, the `Dialog` above them, a running `Hunt`, or the
//! `FileJobs`. `draw` then paints that state, and changes nothing but where things lie.
//!
//! All work that can take long runs as a job on another thread, which wakes the loop when it is
//! done. A key that depends on such a job waits for it, so typing ahead is safe.
//!
//! The interface knows no SPIR-V beyond the names of a few opcodes, for its hints and its layout.
//! It makes steps, and asks the layers below about modules and values.

mod answers;
mod app;
mod application;
mod cursor;
mod drafts;
mod draw;
mod dumps;
mod events;
mod field;
mod file_jobs;
mod folder;
mod hunt;
mod hunt_result;
mod input_place;
mod invocations;
mod jobs;
mod judges;
mod keys;
mod overlay;
mod project;
mod real_inputs;
mod saving;
mod screens;
mod shader;
mod subject;
mod terminal;
#[cfg(test)]
mod tests;
mod workarounds;

use std::io;
use std::path::Path;

use crate::session::pass_dumps::PassDump;
use dumps::{DumpScreen, Leaving};

use app::{App, TerminalRequest};
use events::EventQueue;
pub use project::{Input, Invocation, Launch};
pub use real_inputs::RealInputs;
use terminal::Screen;

/// Shows another compiler's passes. Says whether the user then asked for the folder's shaders.
pub fn run_dumps(
    folder: &Path,
    dumps: Vec<PassDump>,
    has_shaders: bool,
    is_coloured: bool,
) -> io::Result<bool> {
    let (mut screen, waker) = Screen::open()?;
    let mut state = DumpScreen::new(folder.to_owned(), dumps, has_shaders, waker);
    while state.leaving.is_none() {
        state.advance();
        screen.draw(|frame| draw::draw_dumps(frame, &mut state, is_coloured))?;
        screen.wait(|event| state.receive(event))?;
    }
    Ok(state.leaving == Some(Leaving::ToShaders))
}

/// Runs the interface until the user quits.
pub fn run(launch: Launch, input: Input, is_coloured: bool) -> io::Result<()> {
    let (mut screen, waker) = Screen::open()?;
    let mut app = App::new(launch, input, waker);
    let mut events = EventQueue::new();
    loop {
        events.advance(&mut app);
        match app.terminal_request.take() {
            Some(TerminalRequest::Quit) => return Ok(()),
            Some(TerminalRequest::Redraw) => screen.clear()?,
            Some(TerminalRequest::Suspend) => {
                screen.lend(crate::host::system::console::suspend)??
            }
            Some(TerminalRequest::Edit(path)) => app.edited(screen.lend(|| terminal::edit(&path))?),
            None => {
                screen.draw(|frame| draw::draw(frame, &mut app, is_coloured))?;
                screen.wait(|event| events.receive(event, &mut app))?;
            }
        }
    }
}
