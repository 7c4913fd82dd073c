//! The bad run may simply lack something: a store, a barrier, a branch, or some rounds of a loop.

use rustc_hash::FxHashSet;

use super::edit::Edit;
use super::hypothesis::Hypothesis;
use super::loops::LoopExit;
use super::supply::Proposer;
use super::term::Term;
use crate::blame::alignment::{Role, Slice, role_of};
use crate::blame::suspect::Grounds;
use crate::ir::ScalarKind;
use crate::ir::spirv::Op;
use crate::trace::Moment;
use crate::workload::{Kind, Scalar};

/// How many rounds more and fewer a loop is given, when the bad run no longer has its condition.
const ROUNDS_REACH: u32 = 6;

impl Proposer<'_> {
    /// The first step of each instruction among some steps.
    fn once_each(&self, steps: impl Iterator<Item = Moment>) -> Vec<Moment> {
        let mut seen = FxHashSet::default();
        steps.filter(|&step| seen.insert(self.good.site(step))).collect()
    }

    /// Takes away the effects that the bad run lacks, and turns those of the decisions that it lacks
    /// which are wanted.
    pub fn for_omissions(&self, is_wanted: impl Fn(Moment) -> bool) -> Vec<Hypothesis> {
        let effects = self.runs.good.unpaired_steps(&[Role::Output, Role::Effect]);
        let mut hypotheses = Vec::new();
        for step in self.once_each(effects) {
            hypotheses.extend(self.without_store(step));
            hypotheses.extend(self.other_routes(step, None));
        }
        // Where decisions are nested, the inner one is the smaller claim, so it comes first.
        let mut decisions = self.once_each(self.runs.good.unpaired_steps(&[Role::Decision]));
        decisions.retain(|&step| is_wanted(step));
        let depth = |&step: &Moment| {
            let site = self.good.site(step)?;
            Some(self.good.outline(site)?.depth(site.index as usize))
        };
        decisions.sort_by_key(|step| std::cmp::Reverse(depth(step)));
        for step in decisions {
            hypotheses.extend(self.other_ways(step).unwrap_or_default());
        }
        hypotheses
    }

    /// Takes away or moves each copy that leads to a wrong output, the earliest first.
    pub fn for_copies(&self, good_slice: &Slice) -> Vec<Hypothesis> {
        let steps = self.once_each(good_slice.steps.iter().rev().copied());
        let stores = steps.iter().filter_map(|&step| self.without_store(step));
        stores.chain(steps.iter().flat_map(|&step| self.other_routes(step, None))).collect()
    }

    /// Each computation at which the good run leaves the bad one gives one of its own operands, or
    /// zero or one. Those are the ways in which an optimiser folds a computation away.
    pub fn for_folded(&self, good_slice: &Slice) -> Vec<Hypothesis> {
        let run = &self.runs.good;
        let is_first = |&step: &Moment| {
            let mut operands = self.good.operands(step).iter().flat_map(|&o| self.good.cells(o));
            role_of(self.good, step) == Role::Computation
                && operands.any(|cell| !run.is_unpaired_cell(run.origin(cell)))
        };
        let mut hypotheses = Vec::new();
        for step in self.once_each(good_slice.steps.iter().rev().copied().filter(is_first)) {
            let (Some(site), Some(own)) = (self.good.site(step), self.good.instruction(step))
            else {
                continue;
            };
            let Some(type_id) = own.result_type() else { continue };
            let operands = self.good.operands(step).iter();
            let operands = operands.filter_map(|&operand| self.good.instruction(operand));
            let alike = operands.filter(|operand| operand.result_type() == Some(type_id));
            let mut terms =
                Vec::from_iter(alike.filter_map(|operand| operand.result()).map(Term::Id));
            let one = match self.good.value(self.good.cells(step).start).kind {
                ScalarKind::Float { width } => {
                    Scalar { kind: Kind::Float, bits: width }.nearest(1.0)
                }
                _ => 1,
            };
            terms.extend([0, one].map(|bits| Term::Splat { type_id, bits }));
            hypotheses.extend(terms.into_iter().map(|term| Hypothesis {
                cells: [self.good.cells(step).next(), None],
                may_be_folded: true,
                ..Hypothesis::new(Edit::Result(site, term), site, Grounds::WrongValue)
            }));
        }
        hypotheses
    }

    pub(super) fn without_store(&self, step: Moment) -> Option<Hypothesis> {
        let (site, instruction) = (self.good.site(step)?, self.good.instruction(step)?);
        let effects = instruction.effects();
        if instruction.result().is_some() || effects.is_control_flow || !effects.has_side_effect() {
            return None;
        }
        if self.good.cells(step).next().is_some_and(|cell| self.is_stored_by_both(cell)) {
            return None;
        }
        let is_barrier = instruction.is(Op::ControlBarrier) || instruction.is(Op::MemoryBarrier);
        let grounds = if is_barrier { Grounds::LostBarrier } else { Grounds::LostStore };
        let cells = [self.good.cells(step).next(), None];
        // If the branch around it has gone too, a fault in that may have taken the store along.
        let may_be_folded =
            self.good.guard(step).is_some_and(|guard| self.runs.good.is_unpaired(guard));
        Some(Hypothesis {
            cells,
            may_be_folded,
            ..Hypothesis::new(Edit::Remove(site), site, grounds)
        })
    }

    /// A decision whose condition the optimiser has folded. It is blamed on that condition.
    fn other_ways(&self, step: Moment) -> Option<Vec<Hypothesis>> {
        let (site, instruction) = (self.good.site(step)?, self.good.instruction(step)?);
        let conditions = self.good.cells(*self.good.operands(step).first()?);
        if instruction.is(Op::Switch) || conditions.len() != 1 {
            return None;
        }
        let condition = self.runs.good.origin(conditions.start);
        let origin = self.good.site(self.good.moment_of(condition))?;
        let blamed = if origin.function.is_some() { origin } else { site };
        let exit = LoopExit::at(&self.good.module, site);
        let mut edits = Vec::new();
        if let Some(exit) = exit {
            let stays = |&&test: &&Moment| {
                let condition = self.good.cells(test).next();
                condition.is_some_and(|cell| (self.good.value(cell).bits != 0) != exit.leaves_on)
            };
            let own = self.good.moments(site).iter().take_while(stays).count() as u32;
            let near = own.saturating_sub(ROUNDS_REACH).max(1)..=own + ROUNDS_REACH;
            let counts = [0, 1].into_iter().chain(near).filter(|&rounds| rounds != own);
            edits.extend(counts.map(|rounds| Edit::Rounds(exit, rounds)));
        } else {
            let is_true = self.good.value(condition).bits != 0;
            edits.extend([!is_true, is_true].map(|way| Edit::Branch(site, way)));
        }
        let grounds = if exit.is_some() { Grounds::LoopBound } else { Grounds::WrongBranch };
        let hypothesis = |edit| Hypothesis {
            cells: [Some(condition), None],
            may_be_folded: true,
            ..Hypothesis::new(edit, blamed, grounds)
        };
        Some(edits.into_iter().map(hypothesis).collect())
    }
}
