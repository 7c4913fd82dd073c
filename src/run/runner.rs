//! The one place that runs a shader, vets it and compares its variants with it.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::back_end::Limits;
use super::check::{Check, Mismatch};
use super::comparison::Comparison;
use super::device::Device;
use super::pictures::{ComparedPictures, compare_pictures};
use super::vet::Trials;
use crate::ir::Module;
use crate::workload::{Inputs, Outputs, Result, RunError, RunSettings, Tolerance, Work};

pub type Vetting = Trials;

/// What all the runs of a comparison share.
#[derive(Clone, Debug)]
pub struct Runner {
    inputs: Arc<Inputs>,
    tolerance: Tolerance,
}

impl Runner {
    /// Takes the whole module, after `specialize` and before any step, so that every variant of it
    /// gets the same inputs. `seed` takes the place of the settings' own.
    pub fn new(module: &Module, settings: &RunSettings, seed: u64) -> Result<Self> {
        let inputs = Arc::new(Inputs::new(module, settings, seed)?);
        Ok(Self { inputs, tolerance: settings.tolerance.unwrap_or_default() })
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn run(&self, module: &Module, device: &Device, limits: Limits<'_>) -> Result<Run> {
        let work = self.inputs.work_for(module)?;
        let outputs = device.back_end().run(module, &self.inputs, &work, limits)?;
        Ok(Run {
            runner: self.clone(),
            module: module.clone(),
            device: device.clone(),
            work,
            outputs,
            vetting: Lazy::default(),
        })
    }
}

/// A module's result on a device, to be kept for as long as others are compared with it.
pub struct Run {
    runner: Runner,
    module: Module,
    device: Device,
    work: Work,
    outputs: Outputs,
    vetting: Lazy<Vetting>,
}

impl Run {
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Agreement with a run that wrote nothing is no evidence.
    pub fn wrote_anything(&self) -> bool {
        self.outputs.outputs.iter().any(|output| output.is_changed)
    }

    /// What the module leaves to chance. It is worked out on the first call.
    pub fn vetting(&self, limits: Limits<'_>) -> Result<&Vetting> {
        self.vetting.get(|| {
            let Runner { inputs, tolerance } = &self.runner;
            Trials::run(&self.module, &self.work, &self.outputs, *tolerance, |module, work| {
                self.device.back_end().run(module, inputs, work, limits)
            })
        })
    }

    /// Runs a suspect on the same inputs, and compares it with this reference.
    pub fn check(&self, suspect: &Module, device: &Device, limits: Limits<'_>) -> Result<Check> {
        match self.runner.run(suspect, device, limits) {
            Err(RunError::Fault(fault)) => Ok(Check::Failed(fault)),
            suspect => self.compare(&suspect?, limits),
        }
    }

    /// Both must come from one runner.
    pub fn compare(&self, suspect: &Self, limits: Limits<'_>) -> Result<Check> {
        if self.differences(suspect, |_| false).is_same() {
            return Ok(Check::Same);
        }
        let Trials { doubts, unsteady, .. } = self.vetting(limits)?;
        let comparison = self.differences(suspect, |scalar| unsteady.contains(&scalar));
        Ok(match doubts.iter().find(|doubt| doubt.cause.is_race()) {
            Some(doubt) => Check::Racy { comparison, doubt: doubt.clone() },
            None if comparison.is_same() => {
                Check::Undetermined { comparison, doubts: doubts.clone() }
            }
            None => Check::Differs(Mismatch { comparison }),
        })
    }

    fn differences(&self, suspect: &Self, is_excused: impl Fn((usize, u64)) -> bool) -> Comparison {
        let mut comparison = Comparison::default();
        for (before, after) in self.outputs.outputs.iter().zip(&suspect.outputs.outputs) {
            before.differences(after, |leaf, expected, found| {
                if leaf.scalar.agree(expected, found, self.runner.tolerance) {
                } else if is_excused((before.resource, leaf.offset)) {
                    comparison.excused += 1;
                } else {
                    comparison.add(before, &leaf, expected, found);
                }
            });
        }
        comparison
    }

    /// Each image that either run wrote.
    pub fn pictures(&self, suspect: &Self) -> Vec<ComparedPictures> {
        compare_pictures(&self.outputs, &suspect.outputs, self.runner.tolerance)
    }
}

/// A value that one thread works out while the others wait. A failure is not kept.
struct Lazy<T> {
    value: OnceLock<T>,
    working: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), working: Mutex::new(()) }
    }
}

impl<T> Lazy<T> {
    fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let _working = self.working.lock();
        match self.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.value.get_or_init(|| value)),
        }
    }
}
