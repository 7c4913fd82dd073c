//! The built-in judge: runs both sides on Vulkan, with the same inputs.

use std::time::Duration;

use super::{Failure, JudgeError, Observation, Symptom};
use crate::host::process::Cancel;
use crate::ir::Module;
use crate::run::{Check, Device, Limits, Runner};
use crate::workload::{Fault, Inputs, RunError, RunSettings};

pub struct RunnerJudge {
    runner: Runner,
    device: Device,
    reference_device: Option<Device>,
    timeout: Duration,
}

impl From<RunError> for JudgeError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Cancelled => Self::Cancelled,
            RunError::Refused(_) | RunError::NoVulkan(_) => Self::CannotRun(error.to_string()),
            other => Self::Abort(other.to_string()),
        }
    }
}

impl RunnerJudge {
    /// How a skip's reason starts when the reference itself crashes or hangs.
    pub const REFERENCE_FAILS: &str = "the reference does not run";

    pub fn new(
        module: &Module,
        settings: &RunSettings,
        seed: u64,
        device: Device,
        reference_device: Option<Device>,
        timeout: Duration,
    ) -> Result<Self, JudgeError> {
        Ok(Self { runner: Runner::new(module, settings, seed)?, device, reference_device, timeout })
    }

    fn trusted_device(&self) -> &Device {
        self.reference_device.as_ref().unwrap_or(&self.device)
    }

    pub fn inputs(&self) -> &Inputs {
        self.runner.inputs()
    }

    /// With one module on one device there is nothing to compare, and only a crash or a hang is
    /// bad.
    pub fn observe(
        &self,
        reference: &Module,
        suspect: &Module,
        cancel: &Cancel,
    ) -> Result<Observation, JudgeError> {
        let is_one_run = self.reference_device.is_none() && reference == suspect;
        let limits = Limits { timeout: self.timeout, cancel };
        let expected = match self.runner.run(reference, self.trusted_device(), limits) {
            Ok(_) if is_one_run => return Ok(Observation::Good),
            Err(RunError::Fault(fault)) if is_one_run => return Ok(failed(fault)),
            Err(RunError::Fault(fault)) => {
                return Ok(Observation::Skip(format!("{}: {fault}", Self::REFERENCE_FAILS)));
            }
            other => other?,
        };
        let check = expected.check(suspect, &self.device, limits)?;
        Ok(match check {
            Check::Same => Observation::Good,
            Check::Differs(_) => {
                Observation::Bad(Failure::judged(Symptom::WrongResult, check.to_string()))
            }
            Check::Undetermined { .. } => Observation::Skip(check.to_string()),
            Check::Racy { .. } => Observation::Unsteady(check.to_string()),
            Check::Failed(fault) => failed(fault),
        })
    }

    /// What a module leaves to chance, which may be the bug that its user is after.
    pub fn doubts(&self, module: &Module, cancel: &Cancel) -> Result<Vec<String>, JudgeError> {
        let limits = Limits { timeout: self.timeout, cancel };
        match self.runner.run(module, self.trusted_device(), limits) {
            Err(RunError::Fault(_)) => Ok(Vec::new()),
            run => Ok(run?.vetting(limits)?.doubts.iter().map(ToString::to_string).collect()),
        }
    }
}

fn failed(fault: Fault) -> Observation {
    let symptom = if fault.is_hang() { Symptom::Hang } else { Symptom::Crash };
    Observation::Bad(Failure::judged(symptom, fault.message))
}
