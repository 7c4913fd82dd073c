//! Judges variants of one module: first by what the pipeline makes of them, then by the judge.

use std::path::PathBuf;

use super::court::Court;
use super::exhibit::{Exhibit, Override, Stored, side_key};
use super::journal::Key;
use super::processor::{Processor, Trial, hash_of};
use super::{HuntError, JudgeChoice, Result};
use crate::host::scratch::Scratch;
use crate::ir::Module;
use crate::judge::{Failure, Observation, RunnerJudge};
use crate::search::Verdict;

/// The override folder that a module is judged in.
pub struct Surroundings {
    pub file: PathBuf,
    pub others: Vec<Override>,
    /// The hash of the module as the application has it, for which no override is needed.
    pub original: Option<Key>,
}

/// Shared between threads.
pub struct Prober<'a> {
    pub court: &'a Court<'a>,
    pub processor: Processor<'a>,
    pub surroundings: Option<Surroundings>,
    /// It is made only once it is needed, since most modules cannot be run.
    pub runner: Option<RunnerJudge>,
}

/// A failure of another kind says nothing about the bug that is being hunted.
pub fn verdict(observation: &Observation, bug: &Failure) -> Verdict {
    match observation {
        Observation::Good => Verdict::Good,
        Observation::Bad(seen)
            if (seen.symptom, seen.in_pipeline, &seen.signature)
                == (bug.symptom, bug.in_pipeline, &bug.signature) =>
        {
            Verdict::Bad
        }
        _ => Verdict::Skip,
    }
}

impl<'a> Prober<'a> {
    pub fn new(court: &'a Court<'a>, module: &Module, surroundings: Option<Surroundings>) -> Self {
        Self { court, processor: Processor::new(court, module), surroundings, runner: None }
    }

    /// A bug in the pipeline itself shows without a judge.
    pub fn observe_for(&self, trial: Trial, bug: &Failure) -> Result<Observation> {
        if bug.in_pipeline { self.check_pipeline(trial) } else { self.observe(trial) }
    }

    pub fn judge(&self, trial: Trial, bug: &Failure) -> Result<Verdict> {
        match self.observe_for(trial, bug) {
            Err(HuntError::CannotRun(_)) => Ok(Verdict::Skip),
            other => Ok(verdict(&other?, bug)),
        }
    }

    pub fn check_pipeline(&self, trial: Trial) -> Result<Observation> {
        let (key, result) = self.processor.suspect_hash(trial)?;
        self.court.count(&key);
        Ok(result.err().unwrap_or(Observation::Good))
    }

    /// Whether the pipeline gives a valid module. It is no probe until a judge has seen that.
    pub fn pipeline_failure(&self, trial: Trial) -> Result<Option<Observation>> {
        let (key, result) = self.processor.suspect_hash(trial)?;
        Ok(result.err().inspect(|_| self.court.count(&key)))
    }

    pub fn observe(&self, trial: Trial) -> Result<Observation> {
        self.with_judge(trial, |key, run| self.court.judge(key, run))
    }

    /// A second opinion from the same judge, past the journal.
    pub fn observe_again(&self, trial: Trial, bug: &Failure) -> Result<Observation> {
        if !bug.in_pipeline {
            return self.with_judge(trial, |key, run| self.court.judge_again(key, run));
        }
        self.court.count_recheck();
        Ok(self.processor.suspect_afresh(trial)?.err().unwrap_or(Observation::Good))
    }

    fn with_judge(
        &self,
        trial: Trial,
        consult: impl Fn(&Key, &dyn Fn() -> Result<Observation>) -> Result<Observation>,
    ) -> Result<Observation> {
        let (key, result) = self.processor.suspect_hash(trial)?;
        let suspect_hash = match result {
            Ok(hash) => hash,
            Err(observation) => {
                self.court.count(&key);
                return Ok(observation);
            }
        };
        let reference_hash = hash_of(trial.reference);
        let is_overridden = self.surroundings.as_ref().is_none_or(|it| {
            it.original.as_ref() != Some(&suspect_hash) || reference_hash != suspect_hash
        });
        let file = self.surroundings.as_ref().map_or_else(PathBuf::new, |it| it.file.clone());
        let others = || self.surroundings.iter().flat_map(|it| &it.others);
        let own = |hash| is_overridden.then_some((file.as_path(), hash));
        let sides = [
            side_key(
                others()
                    .map(|it| (it.file.as_path(), &it.reference.hash))
                    .chain(own(&reference_hash)),
            ),
            side_key(
                others()
                    .map(|it| (it.file.as_path(), &it.candidate.hash))
                    .chain(own(&suspect_hash)),
            ),
        ];
        let inputs = self.runner.as_ref().map_or(String::new(), |runner| {
            serde_json::json!([runner.inputs().summary(), self.court.settings.run]).to_string()
        });
        consult(&self.court.verdict_key(&inputs, [&sides[0], &sides[1]]), &|| {
            let suspect = match self.processor.suspect(trial)? {
                Ok(suspect) => suspect,
                Err(observation) => return Ok(observation),
            };
            if let JudgeChoice::Runner { .. } = self.court.settings.judge {
                let runner = self.runner.as_ref().ok_or_else(|| {
                    HuntError::CannotRun("the runner has no inputs for this module".to_owned())
                })?;
                return runner.observe(trial.reference, &suspect, &self.court.tools.cancel);
            }
            let store = Scratch::new()?;
            let own = Override {
                file: file.clone(),
                reference: Stored::new(&trial.reference.to_bytes(), &store)?,
                candidate: Stored::new(&suspect.to_bytes(), &store)?,
            };
            let mut files: Vec<&Override> = others().collect();
            files.extend(is_overridden.then_some(&own));
            self.court.present(&Exhibit { files, is_folder: self.surroundings.is_some() })
        })
    }
}
