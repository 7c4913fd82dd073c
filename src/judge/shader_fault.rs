//! A module is bad if the interpreter sees it do one particular undefined thing, or make a NaN or
//! an infinity at one particular instruction. `spvsect check` chooses this judge for such findings.

use std::sync::Arc;

use super::candidate::Candidate;
use super::error::{Result, abort};
use super::interface::{
    Attempt, Judge, JudgeOptions, Kind, Reliability, RunRecord, SavedFiles, SoughtFault,
};
use super::observation::{Observation, Signature, Symptom};
use crate::interpreter::{self, Config, Explanation, Reach, Reason, StopReason};
use crate::ir::Module;
use crate::run::{Limits, Undefined};
use crate::workload::{Inputs, RunError, RunSettings};

pub static KIND: Kind = Kind {
    name: "shader-fault",
    help: None,
    key: "",
    label: "interpreter",
    prompt: None,
    build: |options, run| {
        Arc::new(FaultJudge { options: options.clone(), settings: run.clone(), inputs: None })
    },
};

struct FaultJudge {
    options: JudgeOptions,
    settings: RunSettings,
    inputs: Option<Inputs>,
}

impl FaultJudge {
    fn is_sought(&self, fault: &Undefined) -> bool {
        match &self.options.fault {
            Some(SoughtFault::At(id)) => fault.place.id == Some(*id),
            // Reducing may take the lines away.
            Some(SoughtFault::Of { opcode, line }) => {
                fault.place.opcode == *opcode
                    && fault.place.line.is_none_or(|own| Some(own) == *line)
            }
            Some(SoughtFault::Overrun) => fault.kind == Reason::OutOfBounds,
            Some(SoughtFault::TakesUndefined(id)) => {
                fault.origin.as_ref().is_some_and(|origin| origin.id == Some(*id))
            }
            None => true,
        }
    }

    /// The inner error says why the module gave no answer.
    fn seek(&self, module: &Module, limits: Limits) -> Result<Result<Option<Undefined>, String>> {
        let Some(inputs) = &self.inputs else { return abort("the interpreter needs inputs") };
        let (work, config) = (inputs.work_for(module)?, Config::new(limits.timeout, limits.cancel));
        let run = match interpreter::interpret(module, &work, &inputs.items, &config) {
            Ok(run) => run,
            Err(stopped) if stopped.reason == StopReason::Cancelled => {
                return Err(RunError::Cancelled.into());
            }
            Err(stopped) => {
                let seen = stopped.undefined.iter().find(|fault| self.is_sought(fault)).cloned();
                return Ok(seen.map(Some).ok_or_else(|| stopped.to_string()));
            }
        };
        let as_fault = |Explanation { reason, place, message }| Undefined {
            kind: reason,
            sites: [place.id.and_then(|id| module.site_of(id)), None],
            place,
            invocation: [0; 3],
            reaches: Reach::Output,
            origin: None,
            message,
            inputs: Vec::new(),
        };
        let mut faults = run.undefined.into_iter().chain(run.not_finite.into_iter().map(as_fault));
        Ok(Ok(faults.find(|fault| self.is_sought(fault))))
    }
}

impl Judge for FaultJudge {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let [shader] = candidate.shaders() else {
            return abort("the interpreter takes one shader at a time");
        };
        let limits = Limits { timeout: attempt.timeout, cancel: attempt.cancel };
        Ok(match self.seek(&shader.suspect.module()?, limits)? {
            Ok(Some(fault)) => {
                Observation::bad(Symptom::ShaderFault, Signature::Unknown, fault.to_string())
            }
            Ok(None) => Observation::Good,
            Err(reason) => Observation::Skip(reason),
        })
    }

    fn identity(&self) -> serde_json::Value {
        let inputs = self.inputs.as_ref().map(Inputs::summary);
        serde_json::json!([
            KIND.name,
            env!("CARGO_PKG_VERSION"),
            self.options,
            self.settings,
            inputs
        ])
    }

    fn reliability(&self) -> Reliability {
        Reliability::BuiltIn
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        vec![format!("spvsect run {} --device interpreter", files.run_arguments)]
    }

    fn takes_folders(&self) -> bool {
        false
    }

    /// The fault was seen on the inputs that the settings give, so no others are searched for.
    fn with_inputs_for(&self, module: &Module, _: Option<Limits>) -> Result<Vec<Arc<dyn Judge>>> {
        let inputs = Some(Inputs::new(module, &self.settings, self.settings.seed.unwrap_or(0))?);
        Ok(vec![Arc::new(Self {
            options: self.options.clone(),
            settings: self.settings.clone(),
            inputs,
        })])
    }

    fn run_record(&self) -> Option<RunRecord> {
        Some(RunRecord {
            inputs: self.inputs.clone()?,
            settings: self.settings.clone(),
            options: self.options.clone(),
            driver: None,
            devices: Vec::new(),
        })
    }

    fn shader_fault(&self, module: &Module, limits: Limits) -> Result<Option<Undefined>> {
        Ok(self.seek(module, limits)?.ok().flatten())
    }
}
