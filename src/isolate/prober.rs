//! Judges variants of one module: runs the pipeline, validates, and asks the judge.

use std::collections::VecDeque;
use std::path::PathBuf;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::court::Court;
use super::exhibit::{Exhibit, Override, Stored, side_key};
use super::journal::{self, Key};
use super::settings::{file_identity, programs_in};
use super::{HuntError, JudgeChoice, Result};
use crate::diff;
use crate::host::scratch::Scratch;
use crate::ir::{Id, Module};
use crate::judge::{self, Failure, Observation, Processed, Runner};
use crate::passes::transplant;
use crate::search::Verdict;
use crate::session::{Step, Toolbox, Validator};

/// How many of the pipeline's outputs are kept, to spare spirv-opt a second start.
const KEPT_OUTPUTS: usize = 8;

/// One candidate.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub reference: &'a Module,
    pub passes: &'a [Step],
    /// If given, the suspect is the reference with only these functions taken from the output.
    pub graft: Option<&'a [Id]>,
}

impl<'a> Trial<'a> {
    pub fn new(reference: &'a Module, passes: &'a [Step]) -> Self {
        Self { reference, passes, graft: None }
    }
}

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
    pub validator: Validator,
    pub surroundings: Option<Surroundings>,
    /// With its seed. It is made only once it is needed, since most modules cannot be run.
    pub runner: Option<(Runner, u64)>,
    /// Lenient, since a step's target may be stubbed out of a candidate.
    toolbox: Toolbox,
    outputs: Mutex<VecDeque<(Key, Processed)>>,
    validity: Mutex<FxHashMap<Key, Option<Failure>>>,
}

fn hash_of(module: &Module) -> Key {
    journal::key(&[&module.to_bytes()])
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
        Self {
            court,
            validator: Validator::new(module, court.toolbox.clone()),
            surroundings,
            runner: None,
            toolbox: court.toolbox.lenient(),
            outputs: Mutex::default(),
            validity: Mutex::default(),
        }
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
        let (key, result) = self.suspect_hash(trial)?;
        self.court.count(&key);
        Ok(result.err().unwrap_or(Observation::Good))
    }

    /// Whether the pipeline gives a valid module. It is no probe until a judge has seen that.
    pub fn pipeline_failure(&self, trial: Trial) -> Result<Option<Observation>> {
        let (key, result) = self.suspect_hash(trial)?;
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
        self.outputs.lock().clear();
        Ok(self.suspect(trial)?.err().unwrap_or(Observation::Good))
    }

    fn with_judge(
        &self,
        trial: Trial,
        consult: impl Fn(&Key, &dyn Fn() -> Result<Observation>) -> Result<Observation>,
    ) -> Result<Observation> {
        let (key, result) = self.suspect_hash(trial)?;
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
        let inputs = self.runner.as_ref().map_or(String::new(), |(runner, _)| {
            serde_json::json!([runner.inputs.summary(), self.court.settings.run]).to_string()
        });
        consult(&self.court.verdict_key(&inputs, [&sides[0], &sides[1]]), &|| {
            let suspect = match self.suspect(trial)? {
                Ok(suspect) => suspect,
                Err(observation) => return Ok(observation),
            };
            if let JudgeChoice::Runner { .. } = self.court.settings.judge {
                let (runner, _) = self.runner.as_ref().ok_or_else(|| {
                    HuntError::CannotRun("the runner has no inputs for this module".to_owned())
                })?;
                return runner.observe(trial.reference, &suspect, &self.toolbox.cancel);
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

    fn pipeline_key(&self, trial: Trial) -> Key {
        let tool = |step: &Step| match step {
            Step::SpirvOpt(_) => {
                self.toolbox.optimizer().map(|path| file_identity(&path)).unwrap_or_default()
            }
            Step::Command(line) => programs_in(line),
            _ => env!("CARGO_PKG_VERSION").to_owned(),
        };
        let tools: String = trial
            .passes
            .chunk_by(|a, b| a.key() == b.key() && a.as_opt_pass().is_some())
            .map(|run| tool(&run[0]))
            .collect();
        let (settings, validator) =
            (&self.toolbox.settings, self.validator.program().map(|path| file_identity(path)).ok());
        let context = format!(
            "{:?} {tools} {validator:?} {:?} {:?} {:?}",
            trial.passes, settings.target_env, settings.val_flags, settings.timeout
        );
        journal::key(&[context.as_bytes(), &trial.reference.to_bytes()])
    }

    /// The trial's key, and the hash of its suspect or why there is no valid one.
    fn suspect_hash(&self, trial: Trial) -> Result<(Key, std::result::Result<Key, Observation>)> {
        let key = journal::key(&[
            self.pipeline_key(trial).as_bytes(),
            format!("{:?}", trial.graft).as_bytes(),
        ]);
        let known = self.court.journal.processed(&key);
        if let Some(known) = known.clone().filter(|_| self.court.trusts_journal()) {
            return Ok((key, known));
        }
        let mut result = self.suspect(trial)?.map(|suspect| hash_of(&suspect));
        // A tool that crashes only now and then needs its good runs repeated too.
        for _ in 1..if trial.passes.iter().any(Step::is_outside) {
            self.court.settings.repeat
        } else {
            1
        } {
            if result.is_ok() {
                self.outputs.lock().clear();
                result = self.suspect(trial)?.map(|suspect| hash_of(&suspect));
            }
        }
        self.court.compare_with_journal(
            known.map(|known| known.ok() == result.clone().ok()),
            result.is_err(),
        )?;
        self.court.journal.record_processed(&key, result.clone())?;
        Ok((key, result))
    }

    fn suspect(&self, trial: Trial) -> Result<std::result::Result<Module, Observation>> {
        if let Some(failure) = self.invalidity(trial.reference) {
            return Ok(Err(Observation::Skip(format!(
                "the candidate is invalid before the pipeline: {}",
                failure.detail
            ))));
        }
        let mut suspect = match self.output(trial)? {
            Processed::Module(module) => module,
            Processed::Failed(failure) => return Ok(Err(Observation::Bad(failure))),
            Processed::Inapplicable(reason) => return Ok(Err(Observation::Skip(reason))),
        };
        if let Some(functions) = trial.graft {
            match transplant(
                trial.reference,
                &diff::renumber_like(&suspect, trial.reference).0,
                functions,
            ) {
                Ok(Some(grafted)) => suspect = grafted,
                _ if functions.is_empty() => suspect = trial.reference.clone(),
                _ => {
                    return Ok(Err(Observation::Skip(
                        "the function cannot be taken out of the pipeline's output".to_owned(),
                    )));
                }
            }
        }
        let invalidity = self.invalidity(&suspect);
        // A validator that was cut short has given no verdict.
        if self.toolbox.cancel.is_cancelled() {
            return Err(HuntError::Cancelled);
        }
        Ok(invalidity.map(Observation::Bad).map_or(Ok(suspect), Err))
    }

    /// What the pipeline makes of the reference, valid or not.
    pub fn output(&self, trial: Trial) -> Result<Processed> {
        let key = self.pipeline_key(trial);
        let outputs = || self.outputs.lock();
        if let Some((_, known)) = outputs().iter().find(|(other, _)| *other == key) {
            return Ok(known.clone());
        }
        let output = judge::process(trial.reference, trial.passes, &self.toolbox)?;
        let mut outputs = outputs();
        outputs.truncate(KEPT_OUTPUTS.max(self.court.jobs));
        outputs.push_front((key, output.clone()));
        Ok(output)
    }

    fn invalidity(&self, module: &Module) -> Option<Failure> {
        let (key, cache) = (hash_of(module), || self.validity.lock());
        let known = cache().get(&key).cloned();
        known.unwrap_or_else(|| {
            let failure = judge::validate(module, &self.validator);
            cache().insert(key, failure.clone());
            failure
        })
    }
}
