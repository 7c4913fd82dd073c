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

/// Shared between threads.
pub struct TimeLimit {
    /// The user's timeout.
    pub full: Duration,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    slowest: Option<Duration>,
    is_grace_over: bool,
}

impl TimeLimit {
    pub fn new(full: Duration) -> Self {
        Self { full, history: Mutex::default() }
    }

    pub fn current(&self) -> Duration {
        let History { slowest, is_grace_over } = *self.history.lock();
        let least = if is_grace_over { SHORTEST } else { GRACE };
        slowest.map_or(self.full, |slowest| (slowest * MULTIPLE).max(least).min(self.full))
    }

    /// Learns from a run that was given `limit`, and says whether that cut it short.
    pub fn record(&self, observation: &Observation, took: Duration, limit: Duration) -> bool {
        let (mut history, has_timed_out) = (self.history.lock(), took >= limit);
        let is_whole_run = observation.is_good() || observation.shows(Symptom::WrongResult);
        let is_cut_short = has_timed_out && !is_whole_run && limit < self.full;
        if is_whole_run || !has_timed_out {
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
}
