//! What the interpreter sees a module do: what it leaves undefined, and one invocation's path.

use rustc_hash::FxHashSet;

use crate::interpreter::{
    Config, Determinacy, Interpretation, Reason, StopReason, Stopped, interpret,
};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Instruction, Module, ScalarType};
use crate::judge::{JudgeError, Result};
use crate::passes::code::Literal;
use crate::run::Limits;
use crate::trace::{self, Cell, Invocation, Moment, Recording};
use crate::workload::{Inputs, RunError};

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
        // A stray store that the original has would else hide all that a candidate adds to it.
        config.drops_stray_stores = true;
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

impl Path {
    /// It is empty if the interpreter refuses the module.
    pub fn of(
        module: &Module,
        inputs: &Inputs,
        invocation: [u32; 3],
        limits: Limits,
    ) -> Result<Self> {
        let mut path = Self::default();
        let recording = match trace::record(module, inputs, Invocation(invocation), limits) {
            Ok(recording) => recording,
            Err(RunError::Cancelled) => return Err(JudgeError::Cancelled),
            Err(_) => return Ok(path),
        };
        // The block that each function is in.
        let mut blocks = vec![Id::INVALID; module.functions.len()];
        for moment in 0..recording.span().end {
            let Some(instruction) = recording.instruction(moment) else { continue };
            let Some(id) = instruction.result() else { continue };
            let function = recording.site(moment).and_then(|site| site.function);
            if let Some(function) = function
                && instruction.is(Op::Label)
            {
                path.edges.insert((std::mem::replace(&mut blocks[function as usize], id), id));
            } else {
                path.values.entry(id).or_insert_with(|| literals_at(&recording, moment));
            }
        }
        Ok(path)
    }

    pub fn value(&self, id: Id) -> Option<&[Literal]> {
        self.values.get(&id).map(Vec::as_slice).filter(|it| !it.is_empty())
    }
}

/// A step's result as a constant could hold it, with zero for what is undefined.
fn literals_at(recording: &Recording, moment: Moment) -> Vec<Literal> {
    let globals = &recording.module.globals;
    let type_id = recording.instruction(moment).and_then(Instruction::result_type);
    let Some(type_id) = type_id.filter(|&type_id| globals.can_have_constant(type_id)) else {
        return Vec::new();
    };
    let literal = |(cell, scalar): (Cell, &ScalarType)| {
        let value = recording.value(cell);
        match globals.definition(scalar.id) {
            Some(scalar) if !value.is_undefined() => Literal::from_bits(scalar, value.bits),
            _ => Literal::ZERO,
        }
    };
    recording.cells(moment).zip(globals.scalars(type_id)).map(literal).collect()
}
