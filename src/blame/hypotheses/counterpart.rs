//! Makes an instruction of the good build do what a step of the bad run does in its place.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::edit::Edit;
use super::hypothesis::Hypothesis;
use super::loops::LoopExit;
use super::operands::Difference;
use super::supply::{Proposer, operand_words};
use super::term::Term;
use crate::blame::alignment::{Departure, Role, role_of};
use crate::blame::suspect::Grounds;
use crate::ir::spirv::Op;
use crate::ir::{Instruction, Site, words};
use crate::trace::{Cell, Moment, Recording};

/// How many earlier pairs of steps are examined for one departure.
const MOST_EARLIER_PAIRS: usize = 12;

/// A step, and one of its scalars.
type Scalar = (Moment, usize);

fn scalar_at(recording: &Recording, cell: Cell) -> Scalar {
    let step = recording.moment_of(cell);
    (step, (cell - recording.cells(step).start) as usize)
}

impl Proposer<'_> {
    /// The changes that would turn a step of the good run into a departure of the bad one.
    ///
    /// A fault may make one computation the same as another that the shader has. It then pairs with
    /// that one, and shows only later, as a wrong operand. So operands that differ are followed back.
    pub fn for_pair(&self, step: Scalar, departure: Departure) -> Vec<Hypothesis> {
        let mut pending = VecDeque::from([(step, (departure.moment, departure.lane))]);
        let mut seen = FxHashSet::default();
        let mut hypotheses = Vec::new();
        while let Some((own, other)) = pending.pop_front() {
            if seen.len() > MOST_EARLIER_PAIRS || !seen.insert(self.good.site(own.0)) {
                continue;
            }
            let differences = self.differences(own.0, other.0);
            // One fault changes one operand, or leaves them all as they are.
            let operand_count = self.good.operands(own.0).len();
            let name =
                |recording: &Recording, step| recording.instruction(step).map(Instruction::name);
            let is_same_operation = name(self.good, own.0) == name(self.bad, other.0);
            if own != step && !is_same_operation && differences.len() >= operand_count {
                continue;
            }
            hypotheses.extend(self.for_steps(own, other, &differences));
            for [cell, bad_cell] in differences.iter().flat_map(|one| self.earlier_pairs(one)) {
                pending.push_back((scalar_at(self.good, cell), scalar_at(self.bad, bad_cell)));
            }
        }
        hypotheses.sort_by_key(|hypothesis| hypothesis.size);
        hypotheses
    }

    fn for_steps(
        &self,
        (step, lane): Scalar,
        (bad_step, bad_lane): Scalar,
        differences: &[Difference],
    ) -> Vec<Hypothesis> {
        let mut hypotheses = Vec::new();
        for difference in differences {
            hypotheses.extend(self.for_difference(difference));
        }
        let mut own = self.transplants(step, bad_step).unwrap_or_default();
        own.extend(self.with_fewer_cases(step, bad_step));
        for hypothesis in &mut own {
            hypothesis.cells =
                [self.good.cells(step).nth(lane), self.bad.cells(bad_step).nth(bad_lane)];
        }
        let position = if differences.len() == 1 { hypotheses.len() } else { 0 };
        hypotheses.splice(position..position, own);
        for hypothesis in &mut hypotheses {
            if Some(hypothesis.site) == self.good.site(step) {
                hypothesis.bad_site = self.bad.site(bad_step);
            }
            if hypothesis.grounds == Grounds::WrongValue && self.ends_a_loop(hypothesis) {
                hypothesis.grounds = Grounds::LoopBound;
            }
        }
        hypotheses
    }

    /// Whether the instruction that a hypothesis blames is the condition of a loop.
    fn ends_a_loop(&self, hypothesis: &Hypothesis) -> bool {
        let (module, site) = (&self.good.module, hypothesis.site);
        let (Some(function), Some(id)) =
            (module.function_at(site), module.at(site).and_then(|own| own.result()))
        else {
            return false;
        };
        let mut code = (0..).zip(function.code());
        code.any(|(index, user)| {
            user.is(Op::BranchConditional)
                && user.id(0) == id
                && LoopExit::at(module, Site { index, ..site }).is_some()
        })
    }

    /// The operands and the indices in which two steps differ.
    fn differences(&self, step: Moment, bad_step: Moment) -> Vec<Difference> {
        let own = operand_words(self.good, step);
        let mut others = Vec::from_iter(operand_words(self.bad, bad_step).iter().map(|o| o.1));
        let in_order = |others: &[Moment]| {
            let pairs = own.iter().zip(others);
            Vec::from_iter(pairs.filter_map(|(&own, &other)| self.difference(step, own, other)))
        };
        let mut differences = in_order(&others);
        if others.len() == 2 && differences.len() == 2 {
            others.reverse();
            let reversed = in_order(&others);
            if reversed.len() == 1 {
                differences = reversed;
            }
        }
        differences.extend(self.differences_of_indices(step, bad_step));
        differences
    }

    fn differences_of_indices(&self, step: Moment, bad_step: Moment) -> Vec<Difference> {
        let chains = self.runs.good.chains_of(step).into_iter();
        let own = chains.flat_map(|chain| {
            operand_words(self.good, chain).into_iter().skip(1).map(move |index| (chain, index))
        });
        let bad_chains = self.runs.bad.chains_of(bad_step).into_iter();
        let others = bad_chains.flat_map(|chain| self.bad.operands(chain).iter().skip(1));
        let pairs = own.zip(others);
        pairs.filter_map(|((chain, own), &other)| self.difference(chain, own, other)).collect()
    }

    fn difference(
        &self,
        user: Moment,
        (word, operand): (usize, Moment),
        bad_operand: Moment,
    ) -> Option<Difference> {
        if !self.have_one_shape(operand, bad_operand) {
            return None;
        }
        let first = self.good.cells(operand).start;
        let lanes = self.lanes_of(bad_operand).into_iter();
        let mut cells = Vec::from_iter(lanes.map(|(lane, cell)| (first + lane as Cell, cell)));
        cells.retain(|&(own, other)| !self.runs.are_same(own, other));
        if cells.is_empty() { None } else { Some(Difference { user, word, operand, cells }) }
    }

    /// The bad step's own instruction, on operands that the good build has.
    fn transplants(&self, step: Moment, bad_step: Moment) -> Option<Vec<Hypothesis>> {
        let (site, instruction) = (self.good.site(step)?, self.bad.instruction(bad_step)?);
        let computes = matches!(role_of(self.bad, bad_step), Role::Computation | Role::Input);
        if !computes || !self.have_one_shape(step, bad_step) {
            return None;
        }
        let own = operand_words(self.good, step);
        let mut choices = Vec::new();
        for (position, (word, operand)) in operand_words(self.bad, bad_step).into_iter().enumerate()
        {
            let mut terms = Vec::new();
            let wanted = self.lanes_of(operand);
            let in_place = own.get(position).into_iter();
            for &(_, candidate) in in_place.chain(if wanted.is_empty() { &[][..] } else { &own }) {
                let term = Term::Id(self.good.instruction(candidate)?.result()?);
                if self.have_one_shape(candidate, operand)
                    && self.holds(self.good.cells(candidate).start, &wanted)
                    && !terms.contains(&term)
                {
                    terms.push(term);
                }
            }
            terms.extend(self.terms_for(step, operand, 0));
            choices.push((word, terms));
        }
        // The likeliest term for each operand, and then each other term in turn.
        let likeliest = choices.iter().map(|(word, terms)| Some((*word, terms.first()?.clone())));
        let mut variants = vec![likeliest.collect::<Option<Vec<_>>>()?];
        for (position, (_, terms)) in choices.into_iter().enumerate() {
            for term in terms.into_iter().skip(1).take(2) {
                let mut variant = variants[0].clone();
                variant[position].1 = term;
                variants.push(variant);
            }
        }
        let own_instruction = self.good.instruction(step)?;
        let is_other_operation = own_instruction.name() != instruction.name();
        let bad_operands = self.bad.operands(bad_step);
        let is_replaced = |&operand: &Moment| {
            let has_it = |&other: &Moment| {
                self.have_one_shape(operand, other)
                    && self.holds(self.good.cells(operand).start, &self.lanes_of(other))
            };
            !bad_operands.iter().any(has_it)
        };
        let replaced = Vec::from_iter(self.good.operands(step).iter().copied().filter(is_replaced));
        let may_be_folded = self.may_be_folded(
            replaced.iter().flat_map(|&operand| self.good.cells(operand)).collect(),
            bad_operands.iter().flat_map(|&operand| self.bad.cells(operand)),
        );
        let changes = replaced.len() + usize::from(is_other_operation);
        let hypothesis = |operands: Vec<(usize, Term)>| {
            let size = operands.iter().map(|(_, term)| term.size()).sum::<usize>();
            let term = Term::Borrowed { instruction: instruction.clone(), operands };
            Hypothesis {
                size: size + changes.saturating_sub(1),
                may_be_folded,
                is_general: !is_other_operation && !replaced.is_empty(),
                ..Hypothesis::new(Edit::Result(site, term), site, Grounds::WrongValue)
            }
        };
        Some(variants.into_iter().map(hypothesis).collect())
    }

    /// A switch without the cases that its counterpart lacks.
    fn with_fewer_cases(&self, step: Moment, bad_step: Moment) -> Option<Hypothesis> {
        let (own, other) = (self.good.instruction(step)?, self.bad.instruction(bad_step)?);
        if !own.is(Op::Switch) || !other.is(Op::Switch) {
            return None;
        }
        let width = own.args_from(2).len() / own.successors().len().checked_sub(1)?.max(1);
        let literal_of = |case: &[u32]| case[..case.len() - 1].to_vec();
        let kept = Vec::from_iter(other.args_from(2).chunks(width.max(1)).map(literal_of));
        let mut words = own.words().get(..2)?.to_vec();
        for case in own.ids_from(2).chunks(width.max(1)) {
            if kept.contains(&literal_of(&words![case])) {
                words.extend_from_slice(&words![case]);
            }
        }
        let site = self.good.site(step)?;
        let edit = Edit::Rewrite(site, own.with_words(&words));
        Some(Hypothesis::new(edit, site, Grounds::WrongBranch))
    }
}
