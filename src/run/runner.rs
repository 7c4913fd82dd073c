//! Runs a shader and vets it. Every command, judge and screen does so through here.

use std::sync::Arc;

use super::comparison::Comparison;
use super::device::Device;
use super::doubt::{Cause, Doubt, Grounds};
use super::lazy::Lazy;
use super::limits::Limits;
use super::subject::{Choices, RunSubject, Shared};
use super::trials::Trials;
use super::vetting::{Determined, Vetting};
use crate::interpreter::{Explanation, Interpretation, StopReason, Undefined};
use crate::ir::Module;
use crate::vulkan::Vulkan;
use crate::workload::{DeviceInfo, Inputs, Output, Outputs, Result, RunSettings, Tolerance};

/// What all the runs of a comparison share.
#[derive(Clone, Debug)]
pub struct Runner {
    shared: Arc<Shared>,
    tolerance: Option<Tolerance>,
}

/// Inputs are made for the module as it was read, unless the settings say otherwise, or only the
/// prepared one can be supplied.
pub fn with_inputs_from<T, E>(
    input: &Module,
    prepared: impl FnOnce() -> std::result::Result<Module, E>,
    settings: &RunSettings,
    make: impl Fn(&Module) -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    if settings.after_steps {
        make(&prepared()?)
    } else {
        make(input).or_else(|error| prepared().and_then(|it| make(&it)).or(Err(error)))
    }
}

impl Runner {
    /// Takes the whole module, after `specialize` and before any step, so that every variant of it
    /// gets the same inputs. `seed` takes the place of the settings' own.
    pub fn new(module: &Module, settings: &RunSettings, seed: u64) -> Result<Self> {
        let shared = Shared::new(module, Inputs::new(module, settings, seed)?);
        Ok(Self { shared: Arc::new(shared), tolerance: settings.tolerance })
    }

    pub fn inputs(&self) -> &Inputs {
        &self.shared.inputs
    }

    /// Whether the whole module has been interpreted to its end.
    pub fn is_known_to_end(&self) -> bool {
        self.shared.is_known_to_end()
    }

    /// Whether a choice of device comes to a driver for this shader, or else to the interpreter.
    pub fn uses_driver(&self, device: &Device) -> Result<bool> {
        Ok(device.describe(self.inputs().work())?.1)
    }

    /// The device that a choice comes to for this shader.
    pub fn describe(&self, device: &Device) -> Option<DeviceInfo> {
        device.describe(self.inputs().work()).ok()?.0
    }

    pub fn run(&self, module: &Module, device: &Device, limits: Limits<'_>) -> Result<ModuleRun> {
        self.run_subject(Arc::new(RunSubject::new(module, &self.shared)?), device, limits)
    }

    fn run_subject(
        &self,
        subject: Arc<RunSubject>,
        device: &Device,
        limits: Limits<'_>,
    ) -> Result<ModuleRun> {
        let (outputs, driver) = device.run(&subject, limits)?;
        let interpretation =
            driver.is_none().then(|| subject.interpret(Choices::default(), limits));
        Ok(ModuleRun {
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

/// What the interpreter saw of a run.
pub struct Interpreted {
    pub undefined: Vec<Undefined>,
    pub not_finite: Vec<Explanation>,
    /// For each output that is shown.
    pub determined: Vec<Determined>,
}

/// A module's result on a device, to be kept for as long as others are compared with it.
pub struct ModuleRun {
    runner: Runner,
    pub(super) subject: Arc<RunSubject>,
    /// Either of these gave the outputs.
    pub(super) driver: Option<Vulkan>,
    interpretation: Option<Arc<Interpretation>>,
    pub(super) outputs: Outputs,
    trials: Lazy<Trials>,
    vetting: Lazy<Vetting>,
}

impl ModuleRun {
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

    /// `None` unless the interpreter has already run the module, as a device or to judge it.
    pub fn interpreted(&self) -> Option<Interpreted> {
        let known = self.subject.known(self.choices().without_robustness())?;
        let shown = self.outputs.outputs.iter().filter(|it| it.is_shown);
        Some(Interpreted {
            undefined: known.undefined.clone(),
            not_finite: known.not_finite.clone(),
            determined: shown
                .map(|output| Determined::of(&known, output.resource, &output.item))
                .collect(),
        })
    }

    pub fn module(&self) -> &Module {
        &self.subject.module
    }

    pub(super) fn choices(&self) -> Choices {
        Choices::of(&self.outputs.device)
    }

    pub(super) fn allowed_results(
        &self,
        choices: Choices,
        limits: Limits<'_>,
    ) -> Result<Option<Arc<Interpretation>>> {
        Ok(self
            .subject
            .allowed_results(choices, limits)?
            .ok()
            .or_else(|| self.interpretation.clone()))
    }

    /// What the module leaves to chance. It is worked out on the first call.
    pub fn vetting(&self, limits: Limits<'_>) -> Result<&Vetting> {
        self.vetting.get(|| {
            // The user's application may not have the robustness that the runner turns on.
            Ok(match self.allowed_results(self.choices().without_robustness(), limits)? {
                Some(allowed) => Vetting::of(&allowed, &self.outputs, self.stated_tolerance()),
                None => {
                    let Trials { doubts, api_errors, .. } = self.trials(limits)?;
                    Vetting {
                        doubts: self
                            .doubt_of_stop(limits)?
                            .into_iter()
                            .chain(doubts.clone())
                            .collect(),
                        api_errors: api_errors.clone(),
                        ..Vetting::default()
                    }
                }
            })
        })
    }

    /// A driver may cut an endless loop short, or survive a stray address, each in its own way.
    pub(super) fn doubt_of_stop(&self, limits: Limits<'_>) -> Result<Option<Doubt>> {
        let (cause, message) = match self.subject.allowed_results(self.choices(), limits)? {
            Err(StopReason::Endless(message)) => (Cause::Endless, message),
            Err(StopReason::WildAddress(message)) => (Cause::Undefined, message),
            _ => return Ok(None),
        };
        Ok(Some(Doubt {
            cause,
            evidence: Comparison::default(),
            grounds: Grounds::Stop { message },
        }))
    }

    pub(super) fn stated_tolerance(&self) -> Option<Tolerance> {
        self.runner.tolerance
    }

    pub(super) fn tolerance(&self) -> Tolerance {
        self.runner.tolerance.unwrap_or_default()
    }

    pub(super) fn trials(&self, limits: Limits<'_>) -> Result<&Trials> {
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
                    driver.run(
                        module,
                        subject.inputs(),
                        work,
                        (limits.timeout, limits.cancel),
                        &|_| Ok(()),
                    )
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
        if *module == self.subject.module {
            self.runner.run_subject(self.subject.clone(), device, limits)
        } else {
            self.runner.run(module, device, limits)
        }
    }
}
