//! Runs the pipeline on variants of one module and validates the results, each at most once.

use std::collections::VecDeque;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::court::Court;
use super::journal::{self, Key};
use super::settings::{file_identity, programs_in};
use super::{HuntError, Result};
use crate::diff;
use crate::ir::{Id, Module};
use crate::judge::{self, Failure, Observation, Processed};
use crate::passes::transplant;
use crate::session::{ExternalTools, Step, Validator};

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

pub fn hash_of(module: &Module) -> Key {
    journal::key(&[&module.to_bytes()])
}

/// The hash of a trial's suspect, or why there is no valid one.
pub type SuspectHash = std::result::Result<Key, Observation>;

/// Shared between threads.
pub struct Processor<'a> {
    court: &'a Court<'a>,
    pub validator: Validator,
    /// Lenient, since a step's target may be stubbed out of a candidate.
    tools: ExternalTools,
    outputs: Mutex<VecDeque<(Key, Processed)>>,
    validity: Mutex<FxHashMap<Key, Option<Failure>>>,
}

impl<'a> Processor<'a> {
    pub fn new(court: &'a Court<'a>, module: &Module) -> Self {
        Self {
            court,
            validator: Validator::new(module, court.tools.clone()),
            tools: court.tools.lenient(),
            outputs: Mutex::default(),
            validity: Mutex::default(),
        }
    }

    fn pipeline_key(&self, trial: Trial) -> Key {
        let tool = |step: &Step| match step {
            Step::SpirvOpt(_) => {
                self.tools.optimizer().map(|path| file_identity(&path)).unwrap_or_default()
            }
            Step::Command(line) => programs_in(line),
            _ => env!("CARGO_PKG_VERSION").to_owned(),
        };
        let tools: String =
            trial.passes.chunk_by(Step::shares_run_with).map(|run| tool(&run[0])).collect();
        let (settings, validator) =
            (&self.tools.settings, self.validator.program().map(|path| file_identity(path)).ok());
        let context = format!(
            "{:?} {tools} {validator:?} {:?} {:?} {:?}",
            trial.passes, settings.target_env, settings.val_flags, settings.timeout
        );
        journal::key(&[context.as_bytes(), &trial.reference.to_bytes()])
    }

    /// The trial's key, and the hash of its suspect or why there is no valid one.
    pub fn suspect_hash(&self, trial: Trial) -> Result<(Key, SuspectHash)> {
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
        let has_tool = trial.passes.iter().any(Step::is_outside);
        for _ in 1..self.court.settings.repeat {
            if has_tool && result.is_ok() {
                result = self.suspect_afresh(trial)?.map(|suspect| hash_of(&suspect));
            }
        }
        self.court.compare_with_journal(
            known.map(|known| known.ok() == result.clone().ok()),
            result.is_err(),
        )?;
        self.court.journal.record_processed(&key, result.clone())?;
        Ok((key, result))
    }

    pub fn suspect(&self, trial: Trial) -> Result<std::result::Result<Module, Observation>> {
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
        if self.tools.cancel.is_cancelled() {
            return Err(HuntError::Cancelled);
        }
        Ok(invalidity.map(Observation::Bad).map_or(Ok(suspect), Err))
    }

    /// What the pipeline makes of the reference, valid or not.
    pub fn output(&self, trial: Trial) -> Result<Processed> {
        let key = self.pipeline_key(trial);

        if let Some((_, known)) = self.outputs.lock().iter().find(|(other, _)| *other == key) {
            return Ok(known.clone());
        }
        let output = judge::process(trial.reference, trial.passes, &self.tools)?;
        let mut outputs = self.outputs.lock();
        outputs.truncate(KEPT_OUTPUTS.max(self.court.jobs));
        outputs.push_front((key, output.clone()));
        Ok(output)
    }

    fn invalidity(&self, module: &Module) -> Option<Failure> {
        let key = hash_of(module);
        let known = self.validity.lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let failure = judge::validate(module, &self.validator);
            self.validity.lock().insert(key, failure.clone());
            failure
        })
    }

    /// Like [`Self::suspect`], but the pipeline really runs.
    pub fn suspect_afresh(&self, trial: Trial) -> Result<std::result::Result<Module, Observation>> {
        self.outputs.lock().clear();
        self.suspect(trial)
    }
}
