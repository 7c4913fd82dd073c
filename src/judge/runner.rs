//! The built-in judge: runs both sides on Vulkan, with the same inputs.

use std::time::Duration;

use super::{Failure, JudgeError, Observation, Symptom};
use crate::host::process::Cancel;
use crate::host::wording::counted;
use crate::ir::Module;
use crate::run::{Cause, Device, Doubt, Runner};
use crate::workload::{self, Comparison, Inputs, Outputs, RunError, RunSettings, Tolerance};

const SHOWN_DIFFERENCES: usize = 4;

pub struct RunnerJudge {
    /// Made from the whole module, so that every variant of it gets the same.
    pub inputs: Inputs,
    device: Device,
    reference_device: Option<Device>,
    tolerance: Tolerance,
    timeout: Duration,
}

impl From<RunError> for JudgeError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Cancelled => Self::Cancelled,
            RunError::Refused(_) | RunError::Unavailable(_) => Self::CannotRun(error.to_string()),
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
        Ok(Self {
            inputs: Inputs::new(module, settings, seed)?,
            device,
            reference_device,
            tolerance: settings.tolerance.unwrap_or_default(),
            timeout,
        })
    }

    fn trusted_device(&self) -> &Device {
        self.reference_device.as_ref().unwrap_or(&self.device)
    }

    fn on<'a>(&'a self, device: &'a Device, cancel: &'a Cancel) -> Runner<'a> {
        Runner { inputs: &self.inputs, device, timeout: self.timeout, cancel }
    }

    /// The outputs, or the driver's crash or hang.
    fn run(
        &self,
        module: &Module,
        device: &Device,
        cancel: &Cancel,
    ) -> Result<Result<Outputs, Failure>, JudgeError> {
        match self.on(device, cancel).run(module) {
            Err(RunError::Crashed(detail)) => Ok(Err(Failure::judged(Symptom::Crash, detail))),
            Err(RunError::Hung(detail)) => Ok(Err(Failure::judged(Symptom::Hang, detail))),
            other => Ok(Ok(other?)),
        }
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
        let mut expected = match self.run(reference, self.trusted_device(), cancel)? {
            Ok(_) if is_one_run => return Ok(Observation::Good),
            Ok(outputs) => outputs,
            Err(failure) if is_one_run => return Ok(Observation::Bad(failure)),
            Err(failure) => {
                return Ok(Observation::Skip(format!(
                    "{}: {}",
                    Self::REFERENCE_FAILS,
                    failure.detail
                )));
            }
        };
        let found = match self.run(suspect, &self.device, cancel)? {
            Ok(outputs) => outputs,
            Err(failure) => return Ok(Observation::Bad(failure)),
        };
        if workload::compare(&expected, &found, self.tolerance).is_same() {
            return Ok(Observation::Good);
        }
        let doubts = self.vet(reference, &mut expected, cancel)?;
        let comparison = workload::compare(&expected, &found, self.tolerance);
        // A race may reach further than the values that it was seen to change.
        Ok(match (doubts.iter().find(|doubt| doubt.cause.is_race()), doubts.first()) {
            (Some(race), _) => Observation::Unsteady(race.to_string()),
            (None, Some(doubt)) if comparison.is_same() => {
                Observation::Skip(format!("the results differ, but {doubt}"))
            }
            _ => Observation::Bad(Failure::judged(Symptom::WrongResult, describe(&comparison))),
        })
    }

    fn vet(
        &self,
        module: &Module,
        outputs: &mut Outputs,
        cancel: &Cancel,
    ) -> Result<Vec<Doubt>, JudgeError> {
        match self.on(self.trusted_device(), cancel).vet(module, outputs, self.tolerance) {
            Err(RunError::Crashed(_) | RunError::Hung(_)) => {
                Ok(vec![Doubt { cause: Cause::Unrepeatable, evidence: Comparison::default() }])
            }
            other => Ok(other?),
        }
    }

    /// What a module leaves to chance, which may be the bug that its user is after.
    pub fn doubts(&self, module: &Module, cancel: &Cancel) -> Result<Vec<String>, JudgeError> {
        let Ok(mut outputs) = self.run(module, self.trusted_device(), cancel)? else {
            return Ok(Vec::new());
        };
        Ok(self.vet(module, &mut outputs, cancel)?.iter().map(Doubt::to_string).collect())
    }
}

fn describe(comparison: &Comparison) -> String {
    let lines = comparison.first.iter().take(SHOWN_DIFFERENCES).map(ToString::to_string);
    [counted(comparison.count, "differing value")]
        .into_iter()
        .chain(lines)
        .collect::<Vec<_>>()
        .join("\n")
}
