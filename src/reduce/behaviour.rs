//! What the interpreter sees a module do: what it leaves undefined, and one invocation's path.

use rustc_hash::FxHashSet;

use crate::interpreter::{
    Config, Determinacy, Interpretation, Reason, Step, StopReason, Stopped, Tracer, interpret,
    trace,
};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Instruction, Module};
use crate::judge::{JudgeError, Result};
use crate::passes::code::{Literal, scalar_types};
use crate::run::Limits;
use crate::workload::{Inputs, Scalar};

/// An edit can make a loop endless, so a candidate may run only so much longer than its parent.
const SLOWDOWN: u64 = 16;
const LEAST_STEPS: u64 = 5_000;

pub struct Behaviour {
    undefined: FxHashSet<(Reason, Option<Id>)>,
    /// Of the output that is determined least.
    vagueness: u8,
    interpretation: Interpretation,
}

fn vagueness(determinacy: Determinacy) -> u8 {
    match determinacy {
        Determinacy::Exact => 0,
        Determinacy::Range => 1,
        Determinacy::Open => 2,
        Determinacy::Undefined => 3,
    }
}

fn finished(result: Result<Interpretation, Stopped>) -> Result<Option<Interpretation>> {
    match result {
        Err(Stopped { reason: StopReason::Cancelled, .. }) => Err(JudgeError::Cancelled),
        other => Ok(other.ok()),
    }
}

impl Behaviour {
    /// `None` if the interpreter refuses the module, or does not get to its end.
    pub fn of(
        module: &Module,
        inputs: &Inputs,
        parent: Option<&Self>,
        limits: Limits,
    ) -> Result<Option<Self>> {
        let Ok(work) = inputs.work_for(module) else { return Ok(None) };
        let mut config = Config::new(limits.timeout, limits.cancel);
        if let Some(steps) =
            parent.map(|it| it.interpretation.budget_needed.saturating_mul(SLOWDOWN))
        {
            config.step_budget = steps.clamp(LEAST_STEPS, Config::STEP_BUDGET);
        }
        let interpretation = finished(interpret(module, &work, &inputs.items, &config))?;
        Ok(interpretation.map(|interpretation| {
            let mut worst = 0;
            for (resource, item) in inputs.items.iter().enumerate() {
                if work.resources[resource].is_output() && interpretation.wrote(resource) {
                    item.walk(|leaf| {
                        let allowed = interpretation.allowed(resource, leaf.offset, leaf.scalar);
                        worst = worst.max(vagueness(allowed.determinacy()));
                    });
                }
            }
            let undefined = interpretation.undefined.iter().map(|it| (it.kind, it.place.id));
            Self { undefined: undefined.collect(), vagueness: worst, interpretation }
        }))
    }

    /// Whether it does nothing undefined that its parent did not, and determines its outputs as
    /// well as that did, or as well as is asked.
    pub fn is_as_defined_as(&self, parent: &Self, asked: Determinacy) -> bool {
        self.undefined.is_subset(&parent.undefined)
            && self.vagueness <= parent.vagueness.max(vagueness(asked))
    }

    pub fn writer(&self, (resource, bit): (usize, u64)) -> Option<[u32; 3]> {
        self.interpretation.writer(resource, bit)
    }
}

/// What one invocation did.
#[derive(Default)]
pub struct Path {
    /// The first defined value of each result, or nothing for one that has no constant.
    pub values: IdMap<Vec<Literal>>,
    /// The branches that it took, as pairs of labels.
    pub edges: FxHashSet<(Id, Id)>,
}

struct Recorder<'a> {
    module: &'a Module,
    invocation: [u32; 3],
    /// The block that each function is in.
    blocks: Vec<Id>,
    path: Path,
}

impl Tracer for Recorder<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.result().is_some()
    }

    fn follows(&self, invocation: [u32; 3]) -> bool {
        invocation == self.invocation
    }

    fn step(&mut self, step: &mut Step<'_>) {
        let instruction = self.module.at(step.site);
        let Some((instruction, id)) = instruction.and_then(|it| Some((it, it.result()?))) else {
            return;
        };
        if let Some(function) = step.site.function.filter(|_| instruction.is(Op::Label)) {
            let from = std::mem::replace(&mut self.blocks[function as usize], id);
            self.path.edges.insert((from, id));
        } else if !self.path.values.contains_key(&id) {
            let types =
                instruction.result_type().and_then(|it| scalar_types(&self.module.globals, it));
            let scalars = types.unwrap_or_default().into_iter().zip(step.scalars.iter());
            let value = scalars.map(|(scalar, it)| match it.allowed(Scalar::WORD).determinacy() {
                Determinacy::Undefined => Literal::ZERO,
                _ => Literal::from_bits(scalar, it.bits()),
            });
            self.path.values.insert(id, value.collect());
        }
    }

    fn is_done(&self) -> bool {
        false
    }
}

impl Path {
    pub fn of(
        module: &Module,
        inputs: &Inputs,
        invocation: [u32; 3],
        limits: Limits,
    ) -> Result<Self> {
        let blocks = vec![0; module.functions.len()];
        let mut recorder = Recorder { module, invocation, blocks, path: Self::default() };
        if let Ok(work) = inputs.work_for(module) {
            let config = Config::new(limits.timeout, limits.cancel);
            finished(trace(module, &work, &inputs.items, &config, &mut recorder))?;
        }
        Ok(recorder.path)
    }

    pub fn value(&self, id: Id) -> Option<&[Literal]> {
        self.values.get(&id).map(Vec::as_slice).filter(|it| !it.is_empty())
    }
}
