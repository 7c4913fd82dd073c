//! How long a probe may take, given how long the others took. A stub can make a loop endless.

use std::time::Duration;

use parking_lot::Mutex;

use crate::judge::{Observation, Symptom};

const MULTIPLE: u32 = 10;
/// Leaves room for a busy machine.
const SHORTEST: Duration = Duration::from_secs(5);
/// A crash or a failed test may end long before a good run would. So until a run has reached its
/// end, one probe gets this long.
const GRACE: Duration = Duration::from_secs(30);
/// Where the bug is itself a hang, about half of the probes wait until they are stopped. They then
/// get this share of the user's timeout, within [`SHORTEST_FOR_HANG`] and [`SHORTEST`].
const SHARE_FOR_HANG: u32 = 10;
const SHORTEST_FOR_HANG: Duration = Duration::from_millis(500);

/// Shared between threads.
pub struct TimeLimit {
    /// The user's timeout.
    pub full: Duration,
    history: Mutex<History>,
}

#[derive(Clone, Copy, Default)]
struct History {
    slowest: Option<Duration>,
    is_grace_over: bool,
    expects_hangs: bool,
    /// Whether `slowest` is the time of a sound run on the whole module, and no longer grows.
    is_settled: bool,
}

impl TimeLimit {
    pub fn new(full: Duration) -> Self {
        Self { full, history: Mutex::default() }
    }

    pub fn current(&self) -> Duration {
        let History { slowest, is_grace_over, expects_hangs, .. } = *self.history.lock();
        let least = if !is_grace_over {
            GRACE
        } else if expects_hangs {
            (self.full / SHARE_FOR_HANG).clamp(SHORTEST_FOR_HANG, SHORTEST)
        } else {
            SHORTEST
        };
        slowest.map_or(self.full, |slowest| (slowest * MULTIPLE).max(least).min(self.full))
    }

    /// Says that the bug is a hang.
    pub fn expect_hangs(&self) {
        self.history.lock().expects_hangs = true;
    }

    /// Says that the runs so far include a sound one on the whole module, and that the modules to
    /// come are smaller. One of those that takes long then has the bug, and must not raise the limit.
    pub fn settle(&self) {
        let mut history = self.history.lock();
        history.is_settled = history.slowest.is_some();
    }

    /// A pass that takes too long on the whole module may take only seconds on a part of it. This is
    /// the time from which a run that does end still shows the bug.
    pub fn slow_from(&self) -> Duration {
        let is_settled = self.history.lock().is_settled;
        let share = if is_settled { self.full / SHARE_FOR_HANG } else { self.full / 2 };
        share.max(self.current())
    }

    /// Whether a run on a part of the module took so long that it shows the hang that is hunted.
    pub fn shows_slowness(&self, took: Duration) -> bool {
        let is_settled = self.history.lock().is_settled;
        is_settled && took >= self.slow_from()
    }

    /// Learns from a run that was given `limit`, and says whether that cut it short.
    pub fn record(&self, observation: &Observation, took: Duration, limit: Duration) -> bool {
        let (mut history, has_timed_out) = (self.history.lock(), took >= limit);
        let is_whole_run = observation.is_good() || observation.shows(Symptom::WrongResult);
        let is_cut_short = has_timed_out && !is_whole_run && limit < self.full;
        if !history.is_settled && (is_whole_run || !has_timed_out) {
            history.slowest = history.slowest.max(Some(took));
        }
        history.is_grace_over |= is_whole_run || is_cut_short;
        is_cut_short
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::Signature;

    #[test]
    fn the_limit_follows_the_slowest_run_that_ended() {
        let (limit, seconds) = (TimeLimit::new(Duration::from_secs(120)), Duration::from_secs);
        let bad = |symptom| Observation::bad(symptom, Signature::Unknown, "");
        assert!(!limit.record(&bad(Symptom::Hang), seconds(120), limit.current()));
        assert_eq!(limit.current(), seconds(120));
        limit.record(&bad(Symptom::Crash), Duration::from_millis(10), limit.current());
        assert_eq!(limit.current(), GRACE);
        limit.record(&Observation::Good, Duration::from_millis(10), limit.current());
        assert!(limit.record(&bad(Symptom::Hang), SHORTEST, limit.current()));
        assert_eq!(limit.current(), SHORTEST);
        limit.record(&Observation::Good, seconds(4), limit.current());
        assert_eq!(limit.current(), seconds(40));
    }

    #[test]
    fn in_a_hunt_for_a_hang_a_slow_part_of_the_module_does_not_raise_the_limit() {
        let (limit, milliseconds) = (TimeLimit::new(Duration::from_secs(8)), Duration::from_millis);
        limit.expect_hangs();
        limit.record(&Observation::Good, milliseconds(20), limit.current());
        assert_eq!([limit.current(), limit.slow_from()], [800, 4000].map(milliseconds));
        limit.settle();
        limit.record(&Observation::Good, milliseconds(700), limit.current());
        assert_eq!([limit.current(), limit.slow_from()], [800, 800].map(milliseconds));
    }
}
