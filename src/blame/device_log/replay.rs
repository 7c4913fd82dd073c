//! Runs the interpreter beside a device's log, or ahead of it, to learn what to log.

use super::format::{
    CHECKPOINTS, HASH_FACTOR, LogPlan, WINDOW, is_worth_logging, logged_as, words_of,
};
use crate::blame::dataflow::{Class, Shapes, Value};
use crate::blame::suspect::{Grounds, Sighting};
use crate::interpreter::{Determinacy, Location, Step, Tracer};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdSet, Index, Instruction, Module, Site};
use crate::workload::Scalar;

/// Finds out which instructions one invocation runs, and which of them have only one right value.
pub struct Survey<'a> {
    module: &'a Module,
    index: Index<'a>,
    shapes: Shapes<'a>,
    /// Whether to leave out every value but those of Booleans.
    is_light: bool,
    pub plan: LogPlan,
    inexact: IdSet,
    block: Id,
}

impl<'a> Survey<'a> {
    pub fn new(module: &'a Module, invocation: [u32; 3], is_light: bool) -> Self {
        let (index, shapes) = (Index::of(module), Shapes::of(&module.globals));
        let plan = LogPlan { invocation, ..LogPlan::default() };
        Self { module, index, shapes, is_light, plan, inexact: IdSet::default(), block: 0 }
    }

    pub fn finish(mut self) -> LogPlan {
        self.plan.hashed = &self.plan.logged - &self.inexact;
        for function in &self.module.functions {
            for instruction in function.code() {
                self.block = instruction
                    .result()
                    .filter(|_| instruction.is(Op::Label))
                    .unwrap_or(self.block);
                if instruction.is(Op::LoopMerge) && self.plan.logged.contains(&self.block) {
                    self.plan.checkpoints.insert(self.block);
                }
            }
        }
        self.plan
    }
}

impl Tracer for Survey<'_> {
    fn wants(&self, _: &Instruction) -> bool {
        true
    }

    fn follows(&self, invocation: [u32; 3]) -> bool {
        invocation == self.plan.invocation
    }

    fn step(&mut self, step: &mut Step) {
        let site = step.site;
        let Some(instruction) = self.module.at(site).filter(|_| site.function.is_some()) else {
            return;
        };
        // Where the device goes instead must show too.
        self.plan.logged.extend(instruction.successors());
        let Some(id) = instruction.result() else { return };
        let Some(type_id) = instruction.result_type() else {
            self.plan.logged.insert(id);
            return;
        };
        let shape = self.shapes.of_type(type_id);
        let is_plain =
            !matches!(self.module.globals.op_of(type_id), Op::TypeStruct | Op::TypeArray)
                && shape.iter().all(|(class, _)| {
                    if self.is_light { *class == Class::Boolean } else { *class != Class::Opaque }
                });
        if is_plain && !shape.is_empty() && is_worth_logging(instruction, self.module, &self.index)
        {
            self.plan.logged.insert(id);
            let is_exact =
                |(traced, &(class, scalar)): (&crate::interpreter::Traced, &(Class, Scalar))| {
                    class != Class::Float
                        && traced.allowed(scalar).determinacy() == Determinacy::Exact
                };
            self.inexact.extend((!step.scalars.iter().zip(&*shape).all(is_exact)).then_some(id));
        }
    }

    fn is_done(&self) -> bool {
        false
    }
}

/// Where the log parts from what the interpreter allows.
pub struct Departure {
    pub site: Site,
    pub grounds: Grounds,
    pub sighting: Sighting,
    /// For a load, where from.
    pub location: Option<Location>,
}

pub struct Replay<'a> {
    module: &'a Module,
    shapes: Shapes<'a>,
    plan: &'a LogPlan,
    /// The device's buffer. Without one, only the length and the checkpoints are worked out.
    log: Option<&'a [u32]>,
    pub length: u32,
    hash: u32,
    pub checkpoints: Vec<u32>,
    last_branch: Option<Site>,
    /// The first that rounding cannot explain, and the first that it nearly can.
    pub gross: Option<Departure>,
    pub slight: Option<Departure>,
}

impl<'a> Replay<'a> {
    pub fn new(module: &'a Module, plan: &'a LogPlan, log: Option<&'a [u32]>) -> Self {
        let (shapes, checkpoints) = (Shapes::of(&module.globals), vec![0; CHECKPOINTS as usize]);
        Self {
            module,
            shapes,
            plan,
            log,
            length: 0,
            hash: 0,
            checkpoints,
            last_branch: None,
            gross: None,
            slight: None,
        }
    }

    /// The device's next word, if it is within the window.
    fn next(&mut self, own: u32, is_hashed: bool) -> Option<u32> {
        self.hash = if is_hashed {
            self.hash.wrapping_mul(HASH_FACTOR).wrapping_add(own)
        } else {
            self.hash
        };
        let index = self.length.wrapping_sub(self.plan.start);
        self.length = self.length.wrapping_add(1);
        self.log?.get(index as usize).copied().filter(|_| index < WINDOW)
    }

    fn enter(&mut self, label: Id) {
        let logged = self.next(label, true).filter(|&logged| logged != label);
        if let Some((other, site)) = logged.zip(self.last_branch) {
            let got = if self.plan.logged.contains(&other) {
                format!("block %{other}")
            } else {
                "no further block".into()
            };
            let sighting = Sighting {
                invocation: self.plan.invocation,
                expected: format!("block %{label}"),
                got,
            };
            self.gross =
                Some(Departure { site, grounds: Grounds::WrongBranch, sighting, location: None });
        }
        if self.plan.checkpoints.contains(&label)
            && let Some(checkpoint) = self.checkpoints.get_mut((self.length / WINDOW) as usize)
        {
            *checkpoint = self.hash;
        }
    }

    fn check(&mut self, site: Site, id: Id, type_id: Id, step: &mut Step) {
        let is_hashed = self.plan.hashed.contains(&id);
        for (at, (traced, &kind @ (class, scalar))) in
            step.scalars.iter_mut().zip(&*self.shapes.of_type(type_id)).enumerate()
        {
            let words = Vec::from_iter(
                (0..words_of(scalar))
                    .map(|word| self.next((traced.bits() >> (32 * word)) as u32, is_hashed)),
            );
            let Some(bits) = words
                .iter()
                .rev()
                .try_fold(0, |high: u64, word| Some(high << 32 | u64::from((*word)?)))
            else {
                continue;
            };
            let bits = if class == Class::Float && scalar.bits < 32 {
                scalar.nearest(logged_as(scalar).to_float(bits))
            } else {
                bits
            };
            let (expected, allowed) = (Value::new(traced, kind), traced.allowed(scalar));
            let got = expected.with_bits(bits);
            if !allowed.permits(bits) && self.gross.is_none() {
                let sighting = Sighting {
                    invocation: self.plan.invocation,
                    expected: expected.show(),
                    got: got.show(),
                };
                let departure = Departure {
                    site,
                    grounds: Grounds::WrongValue,
                    sighting,
                    location: step.locations.get(at).copied(),
                };
                let slot =
                    if expected.is_close_to(&got) { &mut self.slight } else { &mut self.gross };
                slot.get_or_insert(departure);
            }
            if allowed.determinacy() != Determinacy::Exact || bits != traced.bits() {
                traced.adopt(bits, scalar);
            }
        }
    }
}

impl Tracer for Replay<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.is_terminator()
            || instruction.result().is_some_and(|id| self.plan.logged.contains(&id))
    }

    fn follows(&self, invocation: [u32; 3]) -> bool {
        invocation == self.plan.invocation
    }

    fn step(&mut self, step: &mut Step) {
        let site = step.site;
        let Some(instruction) = self.module.at(site).filter(|_| self.gross.is_none()) else {
            return;
        };
        match (
            instruction.result().filter(|id| self.plan.logged.contains(id)),
            instruction.result_type(),
        ) {
            (Some(id), Some(type_id)) => self.check(site, id, type_id, step),
            (Some(label), None) => self.enter(label),
            (None, _) if instruction.is_terminator() => self.last_branch = Some(site),
            (None, _) => {}
        }
    }

    fn is_done(&self) -> bool {
        self.gross.is_some()
            || self.log.is_some() && self.length >= self.plan.start.saturating_add(WINDOW)
    }
}
