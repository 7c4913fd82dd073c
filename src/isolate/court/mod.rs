//! What all the probes of one hunt share: the journal, the user's judge and the count.

mod presenting;
mod searching;

use std::mem::discriminant;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::journal::{self, Entry, Journal, Key};
use super::{HuntError, HuntSettings, JudgeChoice, Observer, Phase, Progress, Result};
use crate::host::process::Finished;
use crate::judge::{Observation, Symptom};
use crate::session::ExternalTools;

#[derive(Default)]
struct Tally {
    judged: FxHashSet<Key>,
    rechecks: usize,
    /// Verdicts that were bad only after one or more good runs.
    flaky: usize,
    /// A person's answers, in order.
    answers: Vec<Key>,
    reference_outputs: FxHashMap<Key, Arc<Finished>>,
}

/// Shared between threads.
pub struct Court<'a> {
    pub settings: &'a HuntSettings,
    pub tools: &'a Arc<ExternalTools>,
    pub observer: &'a dyn Observer,
    pub journal: Journal,
    pub jobs: usize,
    judge_identity: String,
    /// Set until the verdicts of a finished hunt have been seen to hold still.
    doubts_journal: AtomicBool,
    is_quiet: AtomicBool,
    progress: Mutex<Progress>,
    tally: Mutex<Tally>,
}

impl<'a> Court<'a> {
    pub fn open(
        settings: &'a HuntSettings,
        tools: &'a Arc<ExternalTools>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let journal = Journal::open(&settings.output, settings.fresh)?;
        if !journal.is_empty() {
            observer.announce(&format!(
                "using the verdicts in {} (--fresh starts over)",
                settings.output.join(journal::FILE_NAME).display()
            ));
        }
        if journal.died_in_parallel {
            observer.announce(
                "the last run died with several probes under way, so they now run one at a time",
            );
        }
        let is_manual = matches!(settings.judge, JudgeChoice::Manual);
        Ok(Self {
            jobs: if is_manual || journal.died_in_parallel { 1 } else { settings.jobs },
            judge_identity: format!("{} {:?}", settings.judge.identity(), tools.settings.timeout),
            doubts_journal: (journal.was_finished && !is_manual).into(),
            progress: Mutex::new(Progress {
                phase: Phase::Confirming,
                done: 0,
                left: 0,
                passes: None,
                functions: None,
            }),
            is_quiet: false.into(),
            tally: Mutex::default(),
            settings,
            tools,
            observer,
            journal,
        })
    }

    /// Runs a hunt, and starts it over whenever a person takes an answer back.
    pub fn hear<T>(&self, hunt: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            match hunt() {
                Err(HuntError::TakenBack) => {
                    *self.tally.lock() = Tally::default();
                    self.show(|progress| (progress.passes, progress.functions) = (None, None));
                }
                Ok(result) => return self.journal.finish().map(|()| result),
                Err(error) => return self.journal.interrupt().and(Err(error)),
            }
        }
    }

    pub fn probes(&self) -> usize {
        let tally = self.tally.lock();
        tally.judged.len() + tally.rechecks
    }

    pub fn flaky_verdicts(&self) -> usize {
        self.tally.lock().flaky
    }

    pub fn count(&self, key: &Key) {
        if self.tally.lock().judged.insert(key.clone()) {
            self.show(|progress| progress.left = progress.left.saturating_sub(1).max(1));
        }
    }

    pub fn count_recheck(&self) {
        self.tally.lock().rechecks += 1;
    }

    /// Runs work on many modules, during which no single one's progress is worth showing.
    pub fn quietly<T>(&self, work: impl FnOnce() -> T) -> T {
        self.is_quiet.store(true, Ordering::Relaxed);
        let result = work();
        self.is_quiet.store(false, Ordering::Relaxed);
        result
    }

    pub fn announce(&self, text: &str) {
        if !self.is_quiet.load(Ordering::Relaxed) {
            self.observer.announce(text);
        }
    }

    pub fn show_modules(&self, done: usize, total: usize) {
        self.observer.progress(&Progress {
            phase: Phase::Preparing,
            done,
            left: total - done,
            passes: None,
            functions: None,
        });
    }

    pub fn show(&self, change: impl FnOnce(&mut Progress)) {
        if self.is_quiet.load(Ordering::Relaxed) {
            return;
        }
        let probes = self.probes();
        let mut progress = self.progress.lock();
        change(&mut progress);
        progress.done = probes;
        self.observer.progress(&progress);
    }

    pub fn is_manual(&self) -> bool {
        matches!(self.settings.judge, JudgeChoice::Manual)
    }

    pub fn verdict_key(&self, variant: &str, sides: [&Key; 2]) -> Key {
        journal::key(&[
            self.judge_identity.as_bytes(),
            variant.as_bytes(),
            sides[0].as_bytes(),
            sides[1].as_bytes(),
        ])
    }

    /// A finished hunt may be run again because the bug was fixed meanwhile, so the first of its
    /// verdicts is checked before any other is believed.
    pub fn trusts_journal(&self) -> bool {
        !self.doubts_journal.load(Ordering::Relaxed)
    }

    /// `agrees` is `None` if the journal had nothing to say. A whole verdict ends the doubt.
    pub fn compare_with_journal(&self, agrees: Option<bool>, is_whole_verdict: bool) -> Result<()> {
        if agrees == Some(false) {
            self.observer.announce(
                "the first probe no longer matches the journal, so the journal is discarded",
            );
            self.journal.clear()?;
        }
        self.doubts_journal
            .fetch_and(!is_whole_verdict && agrees != Some(false), Ordering::Relaxed);
        Ok(())
    }

    /// The journal's verdict, else the judge's.
    pub fn judge(&self, key: &Key, run: impl Fn() -> Result<Observation>) -> Result<Observation> {
        let mut known = self.journal.verdict(key);
        if let Some(fatal) = self.journal.fatality(key).filter(|_| known.is_none()) {
            self.observer.announce(
                "the last run ended while one candidate was being judged, so that one counts as a \
                 hang",
            );
            known = Some(Entry { observation: fatal, runs: 1 });
        }
        let is_hang = known.as_ref().is_some_and(|entry| entry.observation.shows(Symptom::Hang));
        let doubted = if self.trusts_journal() || is_hang { None } else { known.take() };
        let mut entry = known.clone().unwrap_or(Entry { observation: Observation::Good, runs: 0 });
        let wanted = if self.is_manual() { 1 } else { self.settings.repeat };
        while entry.observation == Observation::Good && entry.runs < wanted {
            entry = Entry { observation: self.run_once(key, &run)?, runs: entry.runs + 1 };
        }
        self.compare_with_journal(
            doubted.map(|old| discriminant(&old.observation) == discriminant(&entry.observation)),
            true,
        )?;
        if self.journal.verdict(key).is_none() || known.is_none_or(|known| known.runs != entry.runs)
        {
            self.journal.record(key, entry.clone())?;
        }
        let mut tally = self.tally.lock();
        if !tally.judged.contains(key) {
            tally.flaky +=
                usize::from(entry.runs > 1 && matches!(entry.observation, Observation::Bad(_)));
            tally.answers.push(key.clone());
        }
        drop(tally);
        self.count(key);
        Ok(entry.observation)
    }

    fn run_once(&self, key: &Key, run: impl Fn() -> Result<Observation>) -> Result<Observation> {
        if self.tools.cancel.is_cancelled() {
            return Err(HuntError::Cancelled);
        }
        self.journal.start(key)?;
        run().inspect_err(|_| _ = self.journal.interrupt())
    }

    /// Judges again, past the journal, to see whether the judge agrees with itself.
    pub fn judge_again(
        &self,
        key: &Key,
        run: impl Fn() -> Result<Observation>,
    ) -> Result<Observation> {
        match self.journal.verdict(key) {
            Some(entry) if entry.observation.shows(Symptom::Hang) => Ok(entry.observation),
            _ => self.judge(&journal::key(&[key.as_bytes(), b"again"]), run),
        }
    }
}
