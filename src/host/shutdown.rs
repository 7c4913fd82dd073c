//! Leaves nothing behind when the program ends, by itself or by a signal.

use std::io;

use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{process, scratch};

type Farewell = Box<dyn FnOnce() + Send>;

static ON_SIGNAL: Mutex<Vec<Farewell>> = Mutex::new(Vec::new());

/// Adds something to do before a signal ends the program, such as restoring the terminal.
pub fn on_signal(action: impl FnOnce() + Send + 'static) {
    ON_SIGNAL.lock().push(Box::new(action));
}

/// Differs after the machine has restarted.
pub fn boot_id() -> String {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

/// A long bisect under `nohup` must outlive its terminal.
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (SIGHUP - 1) != 0)
}

/// Children are in process groups of their own, so Ctrl-C reaches them only through this.
pub fn watch_signals() -> io::Result<()> {
    let hangup = (!ignores_hangup()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hangup))?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // Held to the end, so that the main thread cannot exit first with another status.
            let mut actions = ON_SIGNAL.lock();
            process::kill_all();
            actions.drain(..).for_each(|action| action());
            scratch::remove_all();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// Ends the children that still run and removes the scratch space.
pub fn clean_up() {
    // A signal from now on finds nothing left to do, and waits for the exit.
    std::mem::forget(ON_SIGNAL.lock());
    process::kill_all();
    scratch::remove_all();
}
