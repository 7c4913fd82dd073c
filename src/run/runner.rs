//! The one place that runs a shader, vets it and compares its variants with it.

use std::sync::Arc;

use super::check::{Check, Mismatch};
use super::comparison::Comparison;
use super::conscience::Conscience;
use super::device::Device;
use super::doubt::{Cause, Doubt, Grounds};
use super::lazy::Lazy;
use super::limits::Limits;
use super::pictures::{ComparedPictures, compare_pictures};
use super::subject::{Choices, Shared, Subject};
use super::trials::Trials;
use super::vetting::{Determined, Vetting};
use crate::interpreter::{Explanation, Interpretation, Reach, Undefined};
use crate::ir::Module;
use crate::vulkan::Vulkan;
use crate::workload::{
    DeviceInfo, Fault, FaultKind, Inputs, Output, Outputs, Result, RunError, RunSettings, Tolerance,
};

/// What all the runs of a comparison share.
#[derive(Clone, Debug)]
pub struct Runner {
    shared: Arc<Shared>,
    tolerance: Option<Tolerance>,
}

impl Runner {
    /// Takes the whole module, after `specialize` and before any step, so that every variant of it
    /// gets the same inputs. `seed` takes the place of the settings' own.
    pub fn new(module: &Module, settings: &RunSettings, seed: u64) -> Result<Self> {
        let shared =
            Shared { inputs: Inputs::new(module, settings, seed)?, is_too_slow: false.into() };
        Ok(Self { shared: Arc::new(shared), tolerance: settings.tolerance })
    }

    pub fn inputs(&self) -> &Inputs {
        &self.shared.inputs
    }

    /// Whether a choice of device comes to a driver for this shader, or else to the interpreter.
    pub fn uses_driver(&self, device: &Device) -> Result<bool> {
        Ok(device.describe(self.inputs().work())?.1)
    }

    /// The device that a choice comes to for this shader.
    pub fn describe(&self, device: &Device) -> Option<DeviceInfo> {
        device.describe(self.inputs().work()).ok()?.0
    }

    pub fn run(&self, module: &Module, device: &Device, limits: Limits<'_>) -> Result<Run> {
        self.run_subject(Arc::new(Subject::new(module, &self.shared)?), device, limits)
    }

    fn run_subject(
        &self,
        subject: Arc<Subject>,
        device: &Device,
        limits: Limits<'_>,
    ) -> Result<Run> {
        let (outputs, driver) = device.run(&subject, limits)?;
        let interpretation =
            driver.is_none().then(|| subject.interpret(Choices::default(), limits));
        Ok(Run {
            runner: self.clone(),
            interpretation: interpretation.and_then(Result::ok),
            subject,
            driver: driver.cloned(),
            outputs,
            trials: Lazy::default(),
            vetting: Lazy::default(),
        })
    }
}

/// A module's result on a device, to be kept for as long as others are compared with it.
pub struct Run {
    runner: Runner,
    subject: Arc<Subject>,
    /// Either of these gave the outputs.
    driver: Option<Vulkan>,
    interpretation: Option<Arc<Interpretation>>,
    outputs: Outputs,
    trials: Lazy<Trials>,
    vetting: Lazy<Vetting>,
}

impl Run {
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Agreement with a run that wrote nothing is no evidence.
    pub fn wrote_anything(&self) -> bool {
        let is_written = |output: &Output| {
            self.interpretation.as_ref().is_some_and(|it| it.wrote(output.resource))
        };
        self.outputs.outputs.iter().any(|output| output.is_changed || is_written(output))
    }

    /// The undefined behaviour, and how well each output that is shown is determined. `None` unless
    /// the interpreter has already run the module, as a device or to judge it.
    pub fn interpreted(&self) -> Option<(Vec<Undefined>, Vec<Determined>)> {
        let known = self.subject.known(self.choices())?;
        let shown = self.outputs.outputs.iter().filter(|it| it.is_shown);
        Some((
            known.undefined.clone(),
            shown.map(|output| Determined::of(&known, output.resource, &output.item)).collect(),
        ))
    }

    fn choices(&self) -> Choices {
        Choices::of(&self.outputs.device)
    }

    fn advice(&self, choices: Choices, limits: Limits<'_>) -> Result<Option<Arc<Interpretation>>> {
        Ok(self.subject.advice(choices, limits)?.ok().or_else(|| self.interpretation.clone()))
    }

    /// What the module leaves to chance. It is worked out on the first call.
    pub fn vetting(&self, limits: Limits<'_>) -> Result<&Vetting> {
        self.vetting.get(|| {
            Ok(match self.advice(self.choices(), limits)? {
                Some(advice) => Vetting::of(&advice, &self.outputs, self.tolerance()),
                None => {
                    let Trials { doubts, api_errors, .. } = self.trials(limits)?;
                    Vetting {
                        doubts: doubts.clone(),
                        undefined: None,
                        api_errors: api_errors.clone(),
                    }
                }
            })
        })
    }

    fn tolerance(&self) -> Tolerance {
        self.runner.tolerance.unwrap_or_default()
    }

    fn trials(&self, limits: Limits<'_>) -> Result<&Trials> {
        self.trials.get(|| {
            let (Some(driver), subject) = (&self.driver, &self.subject) else {
                return Ok(Trials::default());
            };
            Trials::run(
                &subject.module,
                &subject.work,
                &self.outputs,
                self.tolerance(),
                |module, work| {
                    driver.run(module, subject.inputs(), work, limits.timeout, limits.cancel)
                },
            )
        })
    }

    /// Runs another module, or this one on another device, on the same inputs.
    pub fn run_variant(
        &self,
        module: &Module,
        device: &Device,
        limits: Limits<'_>,
    ) -> Result<Self> {
        match *module == self.subject.module {
            true => self.runner.run_subject(self.subject.clone(), device, limits),
            false => self.runner.run(module, device, limits),
        }
    }

    /// Runs a suspect on the same inputs, and compares it with this reference.
    pub fn check(&self, suspect: &Module, device: &Device, limits: Limits<'_>) -> Result<Check> {
        match self.run_variant(suspect, device, limits) {
            Err(RunError::Fault(fault)) => self.weigh(fault, limits),
            suspect => self.compare(&suspect?, limits),
        }
    }

    /// A stray address may crash, and an undefined condition may loop, whoever compiles them.
    fn weigh(&self, fault: Fault, limits: Limits<'_>) -> Result<Check> {
        let explains = |undefined: &&Undefined| match fault.kind {
            FaultKind::CompilerCrash | FaultKind::CompilerHang => false,
            FaultKind::RunCrash => undefined.reaches == Reach::Address,
            FaultKind::RunHang => matches!(undefined.reaches, Reach::Branch | Reach::Barrier),
            FaultKind::DeviceLost => undefined.reaches != Reach::Output,
        };
        let advice = self.advice(self.choices(), limits)?;
        let Some(undefined) = advice.iter().flat_map(|it| &it.undefined).find(explains) else {
            return Ok(Check::Failed(fault));
        };
        let Undefined { kind: reason, place, message, .. } = undefined.clone();
        let grounds =
            Grounds::Interpreter { explanation: Some(Explanation { reason, place, message }) };
        let doubt = Doubt { cause: Cause::of(reason), evidence: Comparison::default(), grounds };
        Ok(Check::Undetermined { comparison: Comparison::default(), doubts: vec![doubt] })
    }

    /// Both must come from one runner.
    pub fn compare(&self, suspect: &Self, limits: Limits<'_>) -> Result<Check> {
        let is_one_module = self.subject.module == suspect.subject.module;
        let mut pairs = self.outputs.outputs.iter().zip(&suspect.outputs.outputs);
        let is_changed = pairs.any(|(before, after)| before.item.bytes != after.item.bytes);
        if is_one_module && !is_changed {
            return Ok(Check::Same);
        }
        let choices = suspect.choices();
        let (Some(allowed), Some(allowed_to_reference)) =
            (self.advice(choices, limits)?, self.advice(self.choices(), limits)?)
        else {
            return self.compare_by_trials(suspect, limits);
        };
        let interpreted = if is_one_module { None } else { suspect.advice(choices, limits)? };
        let conscience = Conscience {
            allowed: &allowed,
            allowed_to_reference: &allowed_to_reference,
            suspect: interpreted.as_deref(),
            is_one_module,
            tolerance: self.runner.tolerance,
        };
        let check = conscience.compare(&self.outputs, &suspect.outputs);
        if self.driver.is_some()
            || suspect.driver.is_some()
            || matches!(check, Check::Differs(_))
            || !is_changed
        {
            return Ok(check);
        }
        // On one device, whatever both modules leave to it is done in one way, and cancels.
        let Some(shared) = self.subject.beside(&suspect.subject, limits)? else { return Ok(check) };
        let conscience =
            Conscience { allowed: &shared, allowed_to_reference: &shared, ..conscience };
        let sharper = conscience.compare(&self.outputs, &suspect.outputs);
        Ok(if matches!(sharper, Check::Differs(_)) { sharper } else { check })
    }

    fn compare_by_trials(&self, suspect: &Self, limits: Limits<'_>) -> Result<Check> {
        let differences =
            |trials: &Trials| trials.compare(&self.outputs, &suspect.outputs, self.tolerance());
        if differences(&Trials::default()).is_same() {
            return Ok(Check::Same);
        }
        let trials = self.trials(limits)?;
        let comparison = differences(trials);
        Ok(match trials.race() {
            Some(doubt) => Check::Racy { comparison, doubt: doubt.clone() },
            None if comparison.is_same() => {
                Check::Undetermined { comparison, doubts: trials.doubts.clone() }
            }
            None => {
                Check::Differs(Mismatch { comparison, undefined: Vec::new(), blames_device: false })
            }
        })
    }

    /// Each image that either run wrote. `check` must be that of these two.
    pub fn pictures(&self, suspect: &Self, check: Option<&Check>) -> Vec<ComparedPictures> {
        compare_pictures(&self.outputs, &suspect.outputs, check.and_then(Check::comparison))
    }
}
