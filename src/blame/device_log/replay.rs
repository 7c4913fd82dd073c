//! Runs the interpreter beside a device's log, or ahead of it, to learn what to log.

use super::format::{CHECKPOINTS, HASH_FACTOR, LogPlan, WINDOW, is_worth_logging};
use crate::blame::suspect::{Grounds, WrongExecution};
use crate::interpreter::{Determinacy, Location, Step, Traced, Tracer};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdSet, Index, Instruction, Module, ScalarKind, ScalarType, Site};
use crate::passes::words::{scalar_from_words, words_of};
use crate::workload::{Kind, Scalar, Tolerance, scalar_type};

/// How the bits of a scalar are read. A Boolean takes a word.
fn encoding(module: &Module, scalar: &ScalarType) -> Scalar {
    scalar_type(&module.globals, scalar.id).unwrap_or(Scalar::WORD)
}

/// Whether two floats are so close that a rearranged expression might explain the difference.
fn is_near(scalar: Scalar, expected: u64, got: u64) -> bool {
    let [expected, got] = [expected, got].map(|bits| scalar.to_float(bits));
    let leeway = Tolerance::default().value() * expected.abs().max(got.abs());
    scalar.kind == Kind::Float && leeway.is_finite() && (expected - got).abs() <= leeway
}

/// Finds out which instructions one invocation runs, and which of them have only one right value.
pub struct Survey<'a> {
    module: &'a Module,
    index: Index<'a>,
    /// Whether to leave out every value but those of Booleans.
    is_light: bool,
    pub plan: LogPlan,
    inexact: IdSet,
    block: Id,
}

impl<'a> Survey<'a> {
    pub fn new(module: &'a Module, invocation: [u32; 3], is_light: bool) -> Self {
        let index = Index::of(module);
        let plan = LogPlan { invocation, ..LogPlan::default() };
        Self { module, index, is_light, plan, inexact: IdSet::default(), block: Id::INVALID }
    }

    pub fn finish(mut self) -> LogPlan {
        self.plan.hashed = &self.plan.logged - &self.inexact;
        for function in &self.module.functions {
            for instruction in function.code() {
                if instruction.is(Op::Label)
                    && let Some(label) = instruction.result()
                {
                    self.block = label;
                }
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
        if site.function.is_none() {
            return;
        }
        let Some(instruction) = self.module.at(site) else {
            return;
        };
        // Where the device goes instead must show too.
        self.plan.logged.extend(instruction.successors());
        let Some(id) = instruction.result() else { return };
        let Some(type_id) = instruction.result_type() else {
            self.plan.logged.insert(id);
            return;
        };
        let globals = &self.module.globals;
        let scalars = globals.scalars(type_id);
        let can_be_logged = |scalar: &ScalarType| match scalar.kind {
            ScalarKind::Bool => true,
            ScalarKind::Integer { .. } | ScalarKind::Float { .. } => !self.is_light,
            ScalarKind::Opaque => false,
        };
        if scalars.is_empty()
            || !scalars.iter().all(can_be_logged)
            || matches!(
                globals.op_of(type_id),
                Op::TypeStruct | Op::TypeArray | Op::TypeCooperativeMatrixKHR
            )
            || !is_worth_logging(instruction, self.module, &self.index)
        {
            return;
        }
        self.plan.logged.insert(id);
        let is_exact = |(traced, scalar): (&Traced, &ScalarType)| {
            let scalar = encoding(self.module, scalar);
            scalar.kind != Kind::Float && traced.allowed(scalar).determinacy() == Determinacy::Exact
        };
        if !step.scalars.iter().zip(scalars).all(is_exact) {
            self.inexact.insert(id);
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
    pub sighting: WrongExecution,
    /// For a load, where from.
    pub location: Option<Location>,
    /// For a branch, the block that it should have led to.
    pub target: Option<Id>,
}

pub struct Replay<'a> {
    module: &'a Module,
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
    /// Whether the run goes on from the first gross departure. That instruction then has the
    /// device's results, for as long as the two take the same branches.
    pub runs_to_end: bool,
    has_left_log: bool,
}

impl<'a> Replay<'a> {
    pub fn new(module: &'a Module, plan: &'a LogPlan, log: Option<&'a [u32]>) -> Self {
        Self {
            module,
            plan,
            log,
            length: 0,
            hash: 0,
            checkpoints: vec![0; CHECKPOINTS as usize],
            last_branch: None,
            gross: None,
            slight: None,
            runs_to_end: false,
            has_left_log: false,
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
        if index < WINDOW { self.log?.get(index as usize).copied() } else { None }
    }

    fn enter(&mut self, label: Id) {
        let logged = self.next(label.word(), true).map(Id).filter(|&logged| logged != label);
        self.has_left_log |= logged.is_some();
        if self.gross.is_none()
            && let Some((other, site)) = logged.zip(self.last_branch)
        {
            let got = if self.plan.logged.contains(&other) {
                format!("block %{other}")
            } else {
                "no further block".into()
            };
            let sighting = WrongExecution {
                invocation: self.plan.invocation,
                expected: format!("block %{label}"),
                got,
            };
            self.gross = Some(Departure {
                site,
                grounds: Grounds::WrongBranch,
                sighting,
                location: None,
                target: Some(label),
            });
        }
        if self.plan.checkpoints.contains(&label)
            && let Some(checkpoint) = self.checkpoints.get_mut((self.length / WINDOW) as usize)
        {
            *checkpoint = self.hash;
        }
    }

    fn check(&mut self, site: Site, id: Id, type_id: Id, step: &mut Step) {
        let is_hashed = self.plan.hashed.contains(&id);
        let types = self.module.globals.scalars(type_id);
        for (at, (traced, scalar_type)) in step.scalars.iter_mut().zip(types).enumerate() {
            let scalar = encoding(self.module, scalar_type);
            // The device extends the sign of a narrow integer to its word.
            let own = scalar_type.kind.extend(traced.bits());
            let words = Vec::from_iter(
                (0..words_of(scalar_type.kind))
                    .map(|word| self.next((own >> (32 * word)) as u32, is_hashed)),
            );
            let Some(words) = words.into_iter().collect::<Option<Vec<u32>>>() else { continue };
            let bits = scalar_from_words(scalar_type.kind, &words);
            let allowed = traced.allowed(scalar);
            let show = |bits: u64| match scalar_type.kind {
                ScalarKind::Bool => (bits != 0).to_string(),
                _ => scalar.show(bits),
            };
            if !allowed.permits(bits) && self.gross.is_none() {
                let sighting = WrongExecution {
                    invocation: self.plan.invocation,
                    expected: show(traced.bits()),
                    got: show(bits),
                };
                let departure = Departure {
                    site,
                    grounds: Grounds::WrongValue,
                    sighting,
                    location: step.locations.get(at).copied(),
                    target: None,
                };
                let slot = if is_near(scalar, traced.bits(), bits) {
                    &mut self.slight
                } else {
                    &mut self.gross
                };
                slot.get_or_insert(departure);
            }
            let is_another = self.gross.as_ref().is_some_and(|first| first.site != site);
            let is_new = allowed.determinacy() != Determinacy::Exact || bits != traced.bits();
            if is_new && (allowed.permits(bits) || !is_another) {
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
        let is_over = self.has_left_log || self.gross.is_some() && !self.runs_to_end;
        if is_over {
            return;
        }
        let Some(instruction) = self.module.at(site) else { return };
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
        if self.runs_to_end {
            return false;
        }
        self.gross.is_some()
            || self.log.is_some() && self.length >= self.plan.start.saturating_add(WINDOW)
    }
}
