//! Turns runs of a judge into verdicts: once for each candidate, and again where much rests on one.
//!
//! A candidate's verdict is what most of its runs say. To confirm it is to run it until that view
//! leads by a margin. A test that fails falsely one time in ten reaches a margin of six on a good
//! candidate once in half a million times.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::journal::{Journal, JudgeRun};
use super::progress::ProgressSink;
use super::time_limit::TimeLimit;
use crate::host::digest::Digest;
use crate::judge::{Failure, JudgeError, Observation, Reliability, Result, Signature, Symptom};

/// The margin for every confirmation once the judge has been seen to disagree with itself.
const FLAKY_MARGIN: usize = 8;
const MOST_RUNS: usize = 3 * FLAKY_MARGIN;
const MOST_OVERTURNED: usize = 12;

/// How sure a verdict has to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// Enough for a search to go on.
    Provisional,
    /// A hunt's opening question, for which an earlier hunt's word is not enough.
    Current,
    /// Later phases build on it.
    Confirmed,
    /// The answer rests on it.
    Final,
}

/// One candidate, and the way to have it judged.
pub struct Query<'a> {
    pub key: Digest,
    pub reliability: Reliability,
    /// Whether it may run on a GPU, and so take the machine down.
    pub is_risky: bool,
    /// How many good results in a row make a good run.
    pub repeat: u32,
    pub time_limit: &'a TimeLimit,
    /// Takes the timeout, and whether the candidate has been judged before.
    pub run: &'a dyn Fn(Duration, bool) -> Result<Observation>,
}

#[derive(Default)]
struct State {
    /// Each is held while its candidate is judged, so that a second thread waits for the verdict.
    turns: FxHashMap<Digest, Arc<Mutex<()>>>,
    /// The candidates that this process has run.
    current: FxHashSet<Digest>,
    /// Runs that ended at a shortened timeout. They prove little, and stay out of the journal.
    cut_short: FxHashMap<Digest, Vec<Observation>>,
    needs_full_timeout: bool,
    /// The candidates that ended within the whole timeout, but so late that they show the hang.
    slow: FxHashSet<Digest>,
    /// The shortest time limit that was applied to them.
    slow_limit: Option<Duration>,
    /// The candidates that were asked about, in order, since the search last started.
    asked: Vec<Digest>,
    counted: FxHashSet<Digest>,
    confirmed: FxHashSet<Digest>,
    flaky: FxHashSet<Digest>,
    fatal: FxHashSet<Digest>,
    overturned: usize,
    is_inconsistent: bool,
    runs: usize,
}

/// Figures for the report.
pub struct Counts {
    pub candidates: usize,
    /// The candidates, and once more each that was confirmed.
    pub probes: usize,
    /// In this process, repetitions included.
    pub runs: usize,
    pub flaky: usize,
    pub cut_short: usize,
    /// Candidates that count as hangs because the hunt died on them.
    pub fatal: usize,
    /// If candidates for a hang were slow rather than endless, a timeout that they outlast.
    pub slow_limit: Option<Duration>,
}

/// Shared between threads.
pub struct Verdicts<'a> {
    pub journal: Journal,
    progress: &'a ProgressSink<'a>,
    state: Mutex<State>,
}

/// What most runs say, and by how many they outnumber the rest.
fn majority(runs: &[Observation]) -> Option<(&Observation, usize)> {
    let support = |view: &Observation| runs.iter().filter(|run| run.agrees_with(view)).count();
    let view = runs.iter().rev().max_by_key(|view| support(view))?;
    // The latest of them has the most to tell.
    let latest = runs.iter().rfind(|run| run.agrees_with(view))?;
    Some((latest, (2 * support(view)).saturating_sub(runs.len())))
}

impl<'a> Verdicts<'a> {
    pub fn new(journal: Journal, progress: &'a ProgressSink<'a>, full_timeout: bool) -> Self {
        let state = State { needs_full_timeout: full_timeout, ..State::default() };
        Self { journal, progress, state: Mutex::new(state) }
    }

    /// Runs a search again whenever a verdict that it has used is withdrawn.
    pub fn restarting<T>(&self, search: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            match search() {
                Err(JudgeError::TakenBack | JudgeError::Overturned) => self.progress.update(|it| {
                    (it.passes, it.functions) = (None, None);
                }),
                result => return result,
            }
        }
    }

    pub fn observe(&self, query: &Query, certainty: Certainty) -> Result<Observation> {
        let turn = self.state.lock().turns.entry(query.key.clone()).or_default().clone();
        let _turn = turn.lock();
        if self.journal.is_fatal(&query.key) {
            return Ok(self.presumed_hang(&query.key));
        }
        if certainty == Certainty::Current {
            self.check_journal(query)?;
        }
        let first = match majority(&self.runs(query)) {
            Some((known, _)) => known.clone(),
            None => self.run(query, false)?,
        };
        // A hang that took the whole timeout is confirmed by a later phase.
        let is_worth_confirming = match certainty {
            Certainty::Provisional => false,
            Certainty::Current => first.failure().is_some() && !first.shows(Symptom::Hang),
            Certainty::Confirmed | Certainty::Final => true,
        };
        if is_worth_confirming && query.reliability != Reliability::Person {
            self.confirm(query, &first, certainty)
        } else {
            Ok(first)
        }
    }

    fn runs(&self, query: &Query) -> Vec<Observation> {
        let is_enough =
            |run: &JudgeRun| !run.observation.is_good() || run.repetitions >= query.repeat;
        let recorded = self.journal.runs(&query.key).into_iter().filter(is_enough);
        let cut_short = self.state.lock().cut_short.get(&query.key).cloned();
        cut_short.into_iter().flatten().chain(recorded.map(|run| run.observation)).collect()
    }

    /// The same command may be run again because the bug was fixed meanwhile, or has come back.
    fn check_journal(&self, query: &Query) -> Result<()> {
        let runs = self.runs(query);
        let Some((earlier, _)) = majority(&runs) else { return Ok(()) };
        let is_in_doubt = self.journal.was_finished
            || !earlier.is_good() && query.reliability != Reliability::Person;
        if !is_in_doubt || self.state.lock().current.contains(&query.key) {
            return Ok(());
        }
        let now = self.run(query, true)?;
        let standing = match now {
            _ if now.agrees_with(earlier) => return Ok(()),
            // A person who does not answer again leaves the earlier answer as it was.
            Observation::Skip(_) if query.reliability == Reliability::Person => {
                self.journal.retract(&query.key)?;
                earlier.clone()
            }
            _ => {
                self.progress.announce(
                    "the first probe no longer matches the journal, so the journal is discarded",
                );
                self.journal.clear()?;
                now
            }
        };
        self.journal
            .record(&query.key, JudgeRun { observation: standing, repetitions: query.repeat })?;
        Ok(())
    }

    fn confirm(
        &self,
        query: &Query,
        first: &Observation,
        certainty: Certainty,
    ) -> Result<Observation> {
        self.state.lock().confirmed.insert(query.key.clone());
        if certainty == Certainty::Final
            && let Some(hang) = first.failure().filter(|failure| failure.symptom == Symptom::Hang)
        {
            self.confirm_hang(query, hang)?;
        }
        let margin = match (query.reliability, certainty) {
            (Reliability::Command, Certainty::Final) if first.shows(Symptom::Hang) => 3,
            (Reliability::Command, Certainty::Final) if first.failure().is_some() => 6,
            (Reliability::Command, _) if first.is_good() => 3,
            (Reliability::Application, Certainty::Final) if first.failure().is_some() => 3,
            _ => 2,
        };
        loop {
            let runs = self.runs(query);
            let (view, lead) = majority(&runs).unwrap_or((first, 0));
            let mut state = self.state.lock();
            if lead < runs.len() {
                state.flaky.insert(query.key.clone());
                state.is_inconsistent = true;
            }
            if lead < if state.is_inconsistent { FLAKY_MARGIN } else { margin } {
                drop(state);
                if runs.len() >= MOST_RUNS {
                    return Err(contradiction(&runs, query.repeat));
                }
                self.run(query, false)?;
            } else if view.agrees_with(first) || certainty == Certainty::Current && !view.is_good()
            {
                return Ok(view.clone());
            } else if certainty == Certainty::Current || state.overturned == MOST_OVERTURNED {
                return Err(contradiction(&runs, query.repeat));
            } else {
                state.overturned += 1;
                drop(state);
                self.progress.announce(&format!(
                    "a candidate that seemed {} is {}, so the search goes back",
                    first.word(),
                    view.word()
                ));
                return Err(JudgeError::Overturned);
            }
        }
    }

    /// A hang must outlast the user's own timeout, or else be far slower than any sound run.
    fn confirm_hang(&self, query: &Query, hang: &Failure) -> Result<()> {
        let key = &query.key;
        if !self.journal.runs(key).is_empty() || self.state.lock().slow.contains(key) {
            return Ok(());
        }
        let (limit, slow_from) = (query.time_limit.current(), query.time_limit.slow_from());
        let started = Instant::now();
        let observation = self.run(query, true)?;
        let took = started.elapsed() / query.repeat.max(1);
        if observation.shows(Symptom::Hang) {
            return Ok(());
        }
        if hang.in_pipeline && observation.is_good() && took >= slow_from {
            self.journal.retract(key)?;
            let detail = format!(
                "on a part of the input the pipeline is slow rather than endless: it took \
                 {took:.1?}. On the whole input it gave no result after {:.1?} (see --timeout)",
                query.time_limit.full
            );
            let mut state = self.state.lock();
            state.slow.insert(key.clone());
            state.slow_limit = Some(state.slow_limit.map_or(limit, |known| known.min(limit)));
            let runs = state.cut_short.entry(key.clone()).or_default();
            runs.push(Observation::Bad(Failure { detail, ..hang.clone() }));
            return Ok(());
        }
        self.progress.announce("a candidate was only slow, so probes now get the whole timeout");
        let mut state = self.state.lock();
        state.cut_short.clear();
        state.slow.clear();
        state.slow_limit = None;
        state.needs_full_timeout = true;
        Err(JudgeError::Overturned)
    }

    fn run(&self, query: &Query, needs_full_timeout: bool) -> Result<Observation> {
        let (key, time_limit) = (&query.key, query.time_limit);
        let is_full = needs_full_timeout || self.state.lock().needs_full_timeout;
        let limit = if is_full { time_limit.full } else { time_limit.current() };
        let is_repeat = !self.runs(query).is_empty();
        if query.is_risky {
            self.journal.start(key)?;
        }
        let (mut run, mut is_cut_short) =
            (JudgeRun { observation: Observation::Good, repetitions: 0 }, false);
        while run.observation.is_good() && run.repetitions < query.repeat {
            let started = Instant::now();
            let observation = (query.run)(limit, is_repeat).or_else(|error| self.stop(error))?;
            is_cut_short = time_limit.record(&observation, started.elapsed(), limit);
            run = JudgeRun { observation, repetitions: run.repetitions + 1 };
        }
        let observation = run.observation.clone();
        {
            let mut state = self.state.lock();
            state.current.insert(key.clone());
            state.runs += if query.is_risky { run.repetitions as usize } else { 0 };
            if run.repetitions > 1 && observation.failure().is_some() {
                state.flaky.insert(key.clone());
            }
            if is_cut_short {
                state.cut_short.entry(key.clone()).or_default().push(observation.clone());
            }
        }
        if is_cut_short {
            self.journal.interrupt()?
        } else {
            self.journal.record(key, run)?
        }
        Ok(observation)
    }

    fn stop<T>(&self, error: JudgeError) -> Result<T> {
        self.journal.interrupt()?;
        if let JudgeError::TakenBack = error {
            let mut state = self.state.lock();
            state.asked.last().map(|key| self.journal.retract(key)).transpose()?;
            (state.asked, state.counted) = Default::default();
        }
        Err(error)
    }

    fn presumed_hang(&self, key: &Digest) -> Observation {
        if self.state.lock().fatal.insert(key.clone()) {
            self.progress
                .announce("the hunt died on this candidate before, so it counts as a hang");
        }
        let detail = "the machine or spvsect went down while this candidate was being judged";
        Observation::bad(Symptom::Hang, Signature::Unknown, detail)
    }

    /// Counts a candidate as a probe, unless it was counted before.
    pub fn count(&self, key: &Digest, reliability: Reliability) {
        let mut state = self.state.lock();
        let is_new = state.counted.insert(key.clone());
        if is_new && reliability == Reliability::Person {
            state.asked.push(key.clone());
        }
        drop(state);
        let probes = self.counts().probes;
        self.progress.count(probes);
    }

    pub fn can_take_back(&self) -> bool {
        !self.state.lock().asked.is_empty()
    }

    pub fn counts(&self) -> Counts {
        let state = self.state.lock();
        Counts {
            candidates: state.counted.len(),
            probes: state.counted.len() + state.confirmed.len(),
            runs: state.runs,
            flaky: state.flaky.len(),
            cut_short: state.cut_short.len(),
            fatal: state.fatal.len(),
            slow_limit: state.slow_limit,
        }
    }
}

fn contradiction(runs: &[Observation], repeat: u32) -> JudgeError {
    let bad = runs.iter().filter(|run| run.failure().is_some()).count();
    JudgeError::Contradiction(format!(
        "contradiction: one candidate was bad in {bad} of {} runs, so the judge is flaky and \
         nothing can be blamed. If the bug shows only at times, run again with --repeat {}",
        runs.len(),
        repeat.saturating_mul(2).max(5)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The final verdict on a candidate that is stopped early, and ends after `takes` when it is
    /// given the whole timeout. The shortened limit is half a second.
    fn final_verdict(takes: Duration) -> (Result<Observation>, Option<Duration>) {
        let time_limit = TimeLimit::new(Duration::from_secs(5));
        time_limit.expect_hangs();
        time_limit.record(&Observation::Good, Duration::from_millis(1), time_limit.full);
        time_limit.settle();
        let run = |timeout, _| {
            if timeout == time_limit.full {
                std::thread::sleep(takes);
                return Ok(Observation::Good);
            }
            std::thread::sleep(timeout);
            let hang = Failure::new(Symptom::Hang, Signature::TimedOut, "it was stopped");
            Ok(Observation::Bad(Failure { in_pipeline: true, ..hang }))
        };
        let query = Query {
            key: Digest::of(&[]),
            reliability: Reliability::BuiltIn,
            is_risky: false,
            repeat: 1,
            time_limit: &time_limit,
            run: &run,
        };
        let progress = ProgressSink::new(None);
        let verdicts = Verdicts::new(Journal::default(), &progress, false);
        (verdicts.observe(&query, Certainty::Final), verdicts.counts().slow_limit)
    }

    #[test]
    fn a_slow_reproducer_of_a_hang_counts_and_is_called_slow() {
        let (verdict, limit) = final_verdict(Duration::from_millis(600));
        assert!(verdict.unwrap().reason().contains("slow rather than endless"));
        assert_eq!(limit, Some(Duration::from_millis(500)));
    }

    #[test]
    fn one_that_was_only_held_up_is_overturned() {
        assert!(matches!(final_verdict(Duration::ZERO), (Err(JudgeError::Overturned), None)));
    }
}
