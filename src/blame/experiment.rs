//! Runs a changed good build, and says whether it now gives the bad build's outputs.

use rustc_hash::FxHashSet;

use crate::interpreter::{
    Allowed, Config, Determinacy, Interpretation, StopReason, WARP_SIZE, interpret,
};
use crate::ir::Module;
use crate::trace::Invocation;
use crate::workload::{Inputs, Result, RunError, Scalar};

/// Outputs that a shader leaves open count as wrong once they differ by this share of their size.
const VISIBLE_DIFFERENCE: f64 = 1e-3;
/// A float is taken for the bad build's if it is this many times nearer to it than the good one is.
const NEARER: f64 = 16.0;

/// `None` if the run does not end, or is refused.
fn run(module: &Module, inputs: &Inputs, config: &Config) -> Result<Option<Interpretation>> {
    let Ok(work) = inputs.work_for(module) else { return Ok(None) };
    match interpret(module, &work, &inputs.items, config) {
        Err(stopped) if matches!(stopped.reason, StopReason::Cancelled) => Err(RunError::Cancelled),
        ended => Ok(ended.ok()),
    }
}

fn is_undefined(value: &Allowed) -> bool {
    value.determinacy() == Determinacy::Undefined
}

/// One scalar that either build wrote.
struct Output {
    resource: usize,
    bit: u64,
    scalar: Scalar,
    good: Allowed,
    bad: Allowed,
    writer: Option<[u32; 3]>,
}

impl Output {
    fn distance_from_bad(&self, value: &Allowed) -> f64 {
        (self.scalar.to_float(value.bits()) - self.scalar.to_float(self.bad.bits())).abs()
    }

    fn is_forbidden(&self) -> bool {
        !self.good.permits(self.bad.bits()) || is_undefined(&self.bad) && !is_undefined(&self.good)
    }

    fn differs_visibly(&self) -> bool {
        let size = self.scalar.to_float(self.good.bits()).abs();
        let is_slight = self.distance_from_bad(&self.good) <= VISIBLE_DIFFERENCE * size;
        let is_cured = is_undefined(&self.good) && !is_undefined(&self.bad);
        !is_cured && self.good.bits() != self.bad.bits() && (self.scalar.is_integer() || !is_slight)
    }

    /// Whether a value shows that its build does not act as the bad one does.
    fn rules_out(&self, value: &Allowed) -> bool {
        let is_newly_undefined = |value| is_undefined(value) && !is_undefined(&self.good);
        !value.permits(self.bad.bits())
            || is_newly_undefined(value) != is_newly_undefined(&self.bad)
    }

    /// Whether a value is the bad build's, and not merely so vague that it allows it.
    fn is_reproduced_by(&self, value: &Allowed) -> bool {
        let is_near = value.determinacy() != Determinacy::Exact
            && self.distance_from_bad(value) * NEARER <= self.distance_from_bad(&self.good);
        // An optimiser may put anything in the place of an undefined value.
        let is_made_undefined = is_undefined(&self.bad) && !is_undefined(&self.good);
        is_undefined(value) == is_undefined(&self.bad)
            && (is_made_undefined || value.bits() == self.bad.bits() || is_near)
    }
}

/// How well a changed good build stands in for the bad one.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// It gives the bad build's outputs.
    pub is_upheld: bool,
    /// The share of the wrong outputs that it gives.
    pub share: f64,
    /// The instructions that were interpreted to find that out.
    pub steps: u64,
}

/// What the two builds gave in one launch, against which a changed build is then held.
pub struct Experiment<'a> {
    inputs: &'a Inputs,
    pub config: Config<'a>,
    /// Empty if the bad build does not end.
    outputs: Vec<Output>,
    /// The positions of the wrong ones among them.
    wrong: Vec<usize>,
    /// How many scalars a build may store besides those, as one that stores narrower ones does.
    unlisted_stores: usize,
    bad_ends: bool,
    bad_writes: bool,
}

impl<'a> Experiment<'a> {
    /// `None` unless the good build ends, and the bad one does something else.
    pub fn new(
        [good, bad]: [&Module; 2],
        inputs: &'a Inputs,
        mut config: Config<'a>,
    ) -> Result<Option<Self>> {
        /// A changed loop may never end, so a run may take only so much longer than the good build.
        const SLOWDOWN: u64 = 16;
        let Some(good) = run(good, inputs, &config)? else { return Ok(None) };
        let bad = run(bad, inputs, &config)?;
        let needed = good.budget_needed.max(bad.as_ref().map_or(0, |bad| bad.budget_needed));
        config.step_budget = config.step_budget.min(needed.saturating_mul(SLOWDOWN));
        let mut experiment = Self {
            inputs,
            config,
            outputs: Vec::new(),
            wrong: Vec::new(),
            unlisted_stores: 0,
            bad_ends: bad.is_some(),
            bad_writes: bad.as_ref().is_some_and(|bad| bad.scalars_written() > 0),
        };
        let Some(bad) = bad else { return Ok(Some(experiment)) };
        experiment.list_outputs(&good, &bad);
        experiment.unlisted_stores = experiment.unlisted(&good).max(experiment.unlisted(&bad));
        for is_wrong in [Output::is_forbidden, Output::differs_visibly] {
            let outputs = experiment.outputs.iter().enumerate();
            experiment.wrong =
                outputs.filter(|(_, output)| is_wrong(output)).map(|(index, _)| index).collect();
            if !experiment.wrong.is_empty() {
                return Ok(Some(experiment));
            }
        }
        Ok(None)
    }

    fn list_outputs(&mut self, good: &Interpretation, bad: &Interpretation) {
        for (resource, item) in self.inputs.items.iter().enumerate() {
            if !good.wrote(resource) && !bad.wrote(resource) {
                continue;
            }
            item.walk(|leaf| {
                let (bit, scalar) = (leaf.offset, leaf.scalar);
                let mut runs = [bad, good].into_iter();
                if let Some(run) = runs.find(|run| run.wrote_scalar(resource, bit)) {
                    self.outputs.push(Output {
                        resource,
                        bit,
                        scalar,
                        good: good.allowed(resource, bit, scalar),
                        bad: bad.allowed(resource, bit, scalar),
                        writer: run.writer(resource, bit),
                    });
                }
            });
        }
    }

    fn unlisted(&self, run: &Interpretation) -> usize {
        let listed = self.outputs.iter().filter(|own| run.wrote_scalar(own.resource, own.bit));
        run.scalars_written().saturating_sub(listed.count())
    }

    /// The invocations that wrote a wrong output, each once.
    pub fn wrong_invocations(&self) -> Vec<Invocation> {
        let writers = self.wrong.iter().filter_map(|&index| self.outputs[index].writer);
        let mut writers = Vec::from_iter(writers.map(|[x, y, z]| [z, y, x]));
        writers.sort_unstable();
        writers.dedup();
        writers.into_iter().map(|[z, y, x]| Invocation([x, y, z])).collect()
    }

    /// Whether the wrong outputs vary. If they are all undefined, or all at one of the two ends of a
    /// range, many faults would give them.
    pub fn is_telling(&self) -> bool {
        let wrong = self.wrong.iter().map(|&index| &self.outputs[index].bad);
        let defined = wrong.filter(|value| !is_undefined(value));
        FxHashSet::from_iter(defined.map(Allowed::bits)).len() > 2
    }

    /// Whether the bad build wrote anything, which then shows what it computed.
    pub fn has_outputs(&self) -> bool {
        self.bad_writes
    }

    pub fn bad_ends(&self) -> bool {
        self.bad_ends
    }

    pub fn try_out(&self, changed: &Module) -> Result<Outcome> {
        let Ok(work) = self.inputs.work_for(changed) else { return Ok(Outcome::default()) };
        let run = match interpret(changed, &work, &self.inputs.items, &self.config) {
            Ok(run) => run,
            Err(stopped) => {
                return match stopped.reason {
                    StopReason::Cancelled => Err(RunError::Cancelled),
                    StopReason::Refused(_) => Ok(Outcome::default()),
                    _ => Ok(Outcome {
                        is_upheld: !self.bad_ends,
                        share: 0.0,
                        steps: self.config.step_budget.saturating_mul(WARP_SIZE as u64),
                    }),
                };
            }
        };
        let value_at = |output: &Output| run.allowed(output.resource, output.bit, output.scalar);
        let wrong = self.wrong.iter().map(|&index| &self.outputs[index]);
        let reproduced = wrong.filter(|output| output.is_reproduced_by(&value_at(output))).count();
        // Rounding may send a few invocations another way at a threshold, where any value is allowed.
        let is_upheld = reproduced * 2 > self.wrong.len()
            && !self.outputs.iter().any(|output| output.rules_out(&value_at(output)))
            && self.unlisted(&run) <= self.unlisted_stores;
        let share = reproduced as f64 / self.wrong.len().max(1) as f64;
        Ok(Outcome { is_upheld, share, steps: run.steps })
    }
}
