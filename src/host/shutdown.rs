//! Leaves nothing behind when the program ends, by itself or by a signal.

use std::io;

use parking_lot::Mutex;

use super::system::own_process;
use super::{process, scratch};

type Farewell = Box<dyn FnOnce() + Send>;

static ON_SIGNAL: Mutex<Vec<Farewell>> = Mutex::new(Vec::new());

/// Adds something to do before a signal ends the program, such as restoring the terminal.
pub fn on_signal(action: impl FnOnce() + Send + 'static) {
    ON_SIGNAL.lock().push(Box::new(action));
}

/// Children are in process groups of their own, so Ctrl-C reaches them only through this.
pub fn watch_signals() -> io::Result<()> {
    own_process::on_interruption(|| interrupt(|| {}))
}

/// Tidies up in the middle of the work. `explain` is called once the terminal has been restored.
pub(super) fn interrupt(explain: impl FnOnce()) {
    // Never given back, so that the main thread cannot exit first with another status.
    let mut actions = std::mem::ManuallyDrop::new(ON_SIGNAL.lock());
    process::kill_all();
    actions.drain(..).for_each(|action| action());
    explain();
    scratch::remove_all();
}

/// Ends the children that still run and removes the scratch space.
pub fn clean_up() {
    // A signal from now on finds nothing left to do, and waits for the exit.
    std::mem::forget(ON_SIGNAL.lock());
    process::kill_all();
    scratch::remove_all();
}
