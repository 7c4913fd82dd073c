//! What a build writes, as the interpreter sees it.

use std::collections::{BTreeMap, BTreeSet};

use crate::interpreter::{
    Allowed, Config, Determinacy, Interpretation, StopReason, Stopped, interpret,
};
use crate::ir::Module;
use crate::judge::{JudgeError, Result};
use crate::run::Limits;
use crate::workload::{Inputs, Scalar};

/// An edit can make a loop endless, so a build may run only this many times as long as it did.
const SLOWDOWN: u64 = 16;
const LEAST_STEPS: u64 = 5_000;

/// A resource of the run, and the bit in it at which a scalar starts.
pub type OutputScalar = (usize, u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Written {
    pub scalar: Scalar,
    pub bits: u64,
    pub is_undefined: bool,
}

pub struct Outputs {
    pub written: BTreeMap<OutputScalar, Written>,
    interpretation: Interpretation,
}

impl Outputs {
    /// `None` if the interpreter refuses the module, or does not get to its end. `before` is what
    /// the module wrote before it was edited.
    pub fn of(
        module: &Module,
        inputs: &Inputs,
        before: Option<&Self>,
        limits: Limits,
    ) -> Result<Option<Self>> {
        let Ok(work) = inputs.work_for(module) else { return Ok(None) };
        let mut config = Config::new(limits.timeout, limits.cancel).on_one_device();
        if let Some(before) = before {
            let steps = before.interpretation.budget_needed.saturating_mul(SLOWDOWN);
            config.step_budget = steps.clamp(LEAST_STEPS, Config::STEP_BUDGET);
        }
        let interpretation = match interpret(module, &work, &inputs.items, &config) {
            Ok(interpretation) => interpretation,
            Err(Stopped { reason: StopReason::Cancelled, .. }) => {
                return Err(JudgeError::Cancelled);
            }
            Err(_) => return Ok(None),
        };
        let mut written = BTreeMap::new();
        for (resource, item) in inputs.items.iter().enumerate() {
            if !interpretation.wrote(resource) {
                continue;
            }
            item.walk(|leaf| {
                if interpretation.wrote_scalar(resource, leaf.offset) {
                    let allowed = interpretation.allowed(resource, leaf.offset, leaf.scalar);
                    let is_undefined = allowed.determinacy() == Determinacy::Undefined;
                    let value = Written { scalar: leaf.scalar, bits: allowed.bits(), is_undefined };
                    written.insert((resource, leaf.offset), value);
                }
            });
        }
        Ok(Some(Self { written, interpretation }))
    }

    pub fn at(&self, place: OutputScalar) -> Option<Written> {
        self.written.get(&place).copied()
    }

    pub fn allowed(&self, (resource, bit): OutputScalar, scalar: Scalar) -> Allowed {
        self.interpretation.allowed(resource, bit, scalar)
    }

    pub fn writer(&self, (resource, bit): OutputScalar) -> Option<[u32; 3]> {
        self.interpretation.writer(resource, bit)
    }

    /// The instructions that were run, summed over the invocations.
    pub fn steps(&self) -> u64 {
        self.interpretation.steps
    }

    pub fn places_differing_from(&self, other: &Self) -> BTreeSet<OutputScalar> {
        let places = self.written.keys().chain(other.written.keys()).copied();
        places.filter(|&place| self.at(place) != other.at(place)).collect()
    }
}
