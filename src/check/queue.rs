//! The finished uses that wait to be checked, and how much more there is time and room for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::app::Variant;
use crate::app::protocol::UseReport;

/// Checking may take this long at once, and after that this share of the time that passes.
const FIRST_ALLOWANCE: Duration = Duration::from_millis(1500);
const SHARE_OF_TIME: f64 = 0.25;
/// No more is asked for while this much waits, and the application is held up at twice as much.
const FULL_BYTES: usize = 48 << 20;
/// About what it costs to check a byte of a log, in seconds.
const COST_OF_BYTE: f64 = 50e-9;
/// The logs of a variant's waiting uses are checked together, up to so many, as each run of the
/// interpreter starts by reading the whole shader.
const BATCH_LOGS: usize = 1024;

#[derive(Default)]
struct State {
    waiting: VecDeque<(Arc<Variant>, UseReport)>,
    bytes: usize,
    spent: Duration,
    is_closed: bool,
}

pub struct Queue {
    started: Instant,
    state: Mutex<State>,
    changed: Condvar,
}

fn bytes_of(report: &UseReport) -> usize {
    let logs = report.logs.iter().map(|log| size_of_val(log) + size_of_val(&log.words[..]));
    let copies = report.capture.iter().flat_map(|capture| {
        let buffers = capture.buffers.iter().map(|copy| copy.before.len() + copy.after.len());
        buffers.chain(capture.images.iter().map(|copy| copy.before.len() + copy.after.len()))
    });
    size_of_val(report) + logs.chain(copies).sum::<usize>()
}

impl Queue {
    pub fn new() -> Self {
        Self { started: Instant::now(), state: Mutex::default(), changed: Condvar::new() }
    }

    /// Whether more should be sampled than the least that every shader gets.
    pub fn has_capacity(&self) -> bool {
        let state = self.state.lock();
        let allowance = FIRST_ALLOWANCE + self.started.elapsed().mul_f64(SHARE_OF_TIME);
        let owed = Duration::from_secs_f64(state.bytes as f64 * COST_OF_BYTE);
        state.bytes < FULL_BYTES && state.spent + owed < allowance
    }

    pub fn spend(&self, time: Duration) {
        self.state.lock().spent += time;
    }

    pub fn push(&self, variant: Arc<Variant>, report: UseReport) {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |it| it.bytes > 2 * FULL_BYTES && !it.is_closed);
        state.bytes += bytes_of(&report);
        state.waiting.push_back((variant, report));
        self.changed.notify_all();
    }

    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
    }

    /// The oldest use, with later ones of its variant. `None` once the queue is closed and empty.
    pub fn take(&self) -> Option<(Arc<Variant>, Vec<UseReport>)> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |it| it.waiting.is_empty() && !it.is_closed);
        let variant = state.waiting.front()?.0.clone();
        let (mut batch, mut logs) = (Vec::new(), 0);
        for (own, report) in std::mem::take(&mut state.waiting) {
            if own.number == variant.number && logs < BATCH_LOGS {
                logs += report.logs.len();
                state.bytes -= bytes_of(&report);
                batch.push(report);
            } else {
                state.waiting.push_back((own, report));
            }
        }
        self.changed.notify_all();
        Some((variant, batch))
    }
}
