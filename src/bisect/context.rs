//! What all the probes of one hunt share, and how a candidate reaches the judge.

use std::sync::Arc;

use parking_lot::Mutex;

use super::journal::{self, Journal, version_1};
use super::progress::{Observer, ProgressSink};
use super::remedies::Remedies;
use super::settings::HuntSettings;
use super::time_limit::TimeLimit;
use super::verdicts::{Certainty, Query, Verdicts};
use crate::host::digest::Digest;
use crate::judge::{
    Attempt, Candidate, Judge, JudgeError, Observation, PipelineSide, Reliability, Result,
};
use crate::run::Limits;
use crate::session::ExternalTools;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a HuntSettings,
    pub tools: &'a Arc<ExternalTools>,
    pub judge: &'a Arc<dyn Judge>,
    pub verdicts: &'a Verdicts<'a>,
    pub progress: &'a ProgressSink<'a>,
    /// They are looked for once in a hunt, and go into whatever report it writes.
    pub remedies: &'a Mutex<Remedies>,
}

/// Runs a hunt with the journal of its output folder.
pub fn with_journal<T>(
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    judge: &Arc<dyn Judge>,
    observer: &dyn Observer,
    hunt: impl FnOnce(Context) -> Result<T>,
) -> Result<T> {
    let progress = &ProgressSink::new(Some(observer));
    progress.pulsing(|| {
        let journal = Journal::open(&settings.output, settings.fresh)?;
        if !journal.is_empty() {
            let path = settings.output.join(journal::FILE_NAME);
            progress.announce(&format!(
                "using the verdicts in {} (--fresh starts over)",
                path.display()
            ));
        }
        if journal.died_in_parallel() {
            progress.announce(
                "the hunt died with several probes under way, so they now run one at a time",
            );
        }
        let verdicts = &Verdicts::new(journal, progress, settings.full_timeout);
        let result = hunt(Context {
            settings,
            tools,
            judge,
            verdicts,
            progress,
            remedies: &Mutex::default(),
        })?;
        verdicts.journal.finish()?;
        Ok(result)
    })
}

impl Context<'_> {
    /// How many probes may run at once.
    pub fn jobs(&self) -> usize {
        let is_serial = self.judge.reliability() == Reliability::Person
            || self.verdicts.journal.died_in_parallel();
        if is_serial { 1 } else { self.settings.jobs }
    }

    pub fn limits(&self) -> Limits<'_> {
        Limits { timeout: self.tools.settings.timeout, cancel: &self.tools.cancel }
    }

    pub fn time_limit(&self) -> TimeLimit {
        TimeLimit::new(self.tools.settings.timeout)
    }

    pub fn consult(
        &self,
        judge: &dyn Judge,
        candidate: &Candidate,
        time_limit: &TimeLimit,
        certainty: Certainty,
    ) -> Result<Observation> {
        let (settings, cancel, reliability) =
            (self.settings, &self.tools.cancel, judge.reliability());
        let sides =
            [PipelineSide::Reference, PipelineSide::Suspect].map(|side| candidate.digest(side));
        let key = Digest::of_json(&serde_json::json!([judge.identity(), time_limit.full, sides]));
        let old_key = || version_1::key(&settings.judge, &settings.run, time_limit.full, &sides);
        self.verdicts.journal.migrate(&key, old_key)?;
        let run = |timeout, is_repeat| {
            if cancel.is_cancelled() {
                return Err(JudgeError::Cancelled);
            }
            let attempt = Attempt {
                timeout,
                cancel,
                is_repeat,
                folder: &settings.output,
                ask: &|question| self.progress.ask(question),
                can_take_back: self.verdicts.can_take_back(),
            };
            judge.observe(candidate, &attempt)
        };
        let repeat = if reliability == Reliability::Person { 1 } else { settings.repeat };
        let query = Query { key, reliability, is_risky: true, repeat, time_limit, run: &run };
        let observation = self.verdicts.observe(&query, certainty)?;
        self.verdicts.count(&query.key, reliability);
        Ok(observation)
    }
}
