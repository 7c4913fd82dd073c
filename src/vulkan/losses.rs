//! Spaces out the runs that reset a GPU. Windows stops the machine at the sixth reset in a minute.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};

use super::failure::is_lost_before_running;
use crate::host::process::Cancel;
use crate::workload::{FaultKind, Result, RunError};

pub const LOSSES_PER_MINUTE: usize = 4;
/// With a margin, since the system's clock for a reset starts before a run is seen to have failed.
const MINUTE: Duration = Duration::from_secs(62);
/// How long a device may take to come back, and how often it is tried meanwhile.
const RECOVERY: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(500);

/// The latest losses, oldest first.
static LOSSES: Mutex<VecDeque<Instant>> = Mutex::new(VecDeque::new());
/// Runs share it until the first loss. A reset loses every run's device, so then they take turns.
static TURN: RwLock<()> = RwLock::new(());
static RUNS_STARTED: AtomicUsize = AtomicUsize::new(0);
static RUNS_ENDED: AtomicUsize = AtomicUsize::new(0);

/// `is_gpu` says whether a run that has to be stopped resets the device too.
pub fn paced<T>(
    cancel: &Cancel,
    run: impl Fn() -> Result<T>,
    is_gpu: impl Fn() -> bool,
) -> Result<T> {
    let note_loss = |outcome: &Result<T>| {
        let is_loss = matches!(outcome, Err(RunError::Fault(fault))
            if fault.kind == FaultKind::DeviceLost || fault.kind == FaultKind::RunHang && is_gpu());
        if is_loss {
            let mut losses = LOSSES.lock();
            losses.push_back(Instant::now());
            if losses.len() > LOSSES_PER_MINUTE {
                losses.pop_front();
            }
        }
        is_loss
    };
    {
        let _shared = TURN.read();
        if LOSSES.lock().is_empty() {
            let ended = RUNS_ENDED.load(Ordering::SeqCst);
            RUNS_STARTED.fetch_add(1, Ordering::SeqCst);
            let outcome = once_open(cancel, &run);
            let was_alone = RUNS_STARTED.load(Ordering::SeqCst) == ended + 1;
            RUNS_ENDED.fetch_add(1, Ordering::SeqCst);
            if !note_loss(&outcome) || was_alone {
                return outcome;
            }
        }
    }
    let _alone = TURN.write();
    let fourth_last = LOSSES.lock().iter().rev().nth(LOSSES_PER_MINUTE - 1).copied();
    if let Some(loss) = fourth_last {
        wait_until(loss + MINUTE, cancel)?;
    }
    let outcome = once_open(cancel, &run);
    note_loss(&outcome);
    outcome
}

/// While it resets, a device may be missing or fail to open. Another program may have reset it.
fn once_open<T>(cancel: &Cancel, run: impl Fn() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        let outcome = run();
        let follows_loss = LOSSES.lock().back().is_some_and(|loss| loss.elapsed() < RECOVERY);
        let is_resetting = match &outcome {
            Err(error) if is_lost_before_running(error) => true,
            Err(RunError::Unavailable(_) | RunError::NoVulkan(_) | RunError::NoSuchDevice(_)) => {
                follows_loss
            }
            _ => false,
        };
        if !is_resetting || started.elapsed() > RECOVERY {
            return outcome;
        }
        wait_until(Instant::now() + RETRY, cancel)?;
    }
}

fn wait_until(end: Instant, cancel: &Cancel) -> Result<()> {
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        if cancel.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        std::thread::sleep(left.min(Duration::from_millis(50)));
    }
    Ok(())
}
