//! An operand has another value in the bad run. Any of the copies that carried it may be the cause,
//! and so may the instruction that computed it, if the optimiser has folded that away.

use rustc_hash::FxHashSet;

use super::edit::Edit;
use super::hypothesis::Hypothesis;
use super::supply::{Proposer, operand_words};
use super::term::Term;
use crate::blame::alignment::{NumberedRun, Role, role_of};
use crate::blame::suspect::Grounds;
use crate::ir::spirv::Op;
use crate::ir::{Instruction, Module};
use crate::trace::{Cell, Moment};

/// How many steps before an operand are examined. A value may be copied once in each round.
const MOST_STEPS: usize = 48;

/// An operand that has other values in the bad run.
pub struct Difference {
    pub user: Moment,
    /// The word of the user's instruction that names it, and the step that gave it.
    pub word: usize,
    pub operand: Moment,
    /// Each scalar that differs, with the bad run's.
    pub cells: Vec<(Cell, Cell)>,
}

impl Proposer<'_> {
    /// The more particular an explanation is, the earlier it comes: a lost store or another
    /// component, then a result that was folded, and last any other value as an operand.
    pub(super) fn for_difference(&self, difference: &Difference) -> Vec<Hypothesis> {
        let Some(&(cell, bad_cell)) = difference.cells.first() else { return Vec::new() };
        let steps = self.carriers(difference);
        let mut hypotheses = Vec::new();
        for &step in &steps {
            hypotheses.extend(self.without_store(step));
            hypotheses
                .extend(self.other_routes(step, self.wanted_of(difference, step).first().copied()));
        }

        let origin = self.good.moment_of(self.runs.good.origin(cell));
        let is_constant = self.runs.bad.origin_role(bad_cell) == Role::Constant;
        let is_folded = self.is_folded_into(difference);
        let mut replacements =
            self.with_operand(difference, difference.user, difference.word, difference.operand);
        let carriers = self.good.copies(cell).take(MOST_STEPS);
        for (copy, source) in carriers.zip(self.good.copies(cell).skip(1)) {
            let (user, operand) = (self.good.moment_of(copy), self.good.moment_of(source));
            let words = operand_words(self.good, user);
            if let Some(&(word, _)) = words.iter().find(|(_, step)| *step == operand) {
                replacements.extend(self.with_operand(difference, user, word, operand));
            }
        }
        // A constant is most likely replaced where it is written, which is the last of the copies.
        if is_constant && role_of(self.good, origin) == Role::Constant {
            replacements.reverse();
            replacements.extend(self.with_constant_everywhere(difference));
        }
        let results = self.with_result(difference, origin);
        if is_folded {
            hypotheses.extend(self.with_folded_constants(cell, bad_cell));
            hypotheses.extend(results.into_iter().chain(replacements));
        } else {
            hypotheses.extend(replacements.into_iter().chain(results));
        }
        // A dropped store may leave a constant behind, which the optimiser then folds further.
        if is_folded {
            let behind = self.runs.good.behind(vec![self.runs.good.origin(cell)]);
            let stores = behind.steps.into_iter().take(MOST_STEPS);
            hypotheses.extend(stores.filter_map(|step| self.without_store(step)));
        }
        for hypothesis in &mut hypotheses {
            hypothesis.cells = [Some(cell), Some(bad_cell)];
        }
        hypotheses
    }

    /// The steps that the differing scalars came through, nearest first, each instruction once.
    fn carriers(&self, difference: &Difference) -> Vec<Moment> {
        let copies = difference.cells.iter().flat_map(|&(cell, _)| self.good.copies(cell));
        let mut seen = FxHashSet::default();
        let steps = copies.map(|copy| self.good.moment_of(copy));
        steps.filter(|&step| seen.insert(self.good.site(step))).take(MOST_STEPS).collect()
    }

    /// What the result of a step would have to hold, for the differing scalars that come from it.
    fn wanted_of(&self, difference: &Difference, step: Moment) -> Vec<(usize, Cell)> {
        let cells = self.good.cells(step);
        let wanted = difference.cells.iter().filter_map(|&(cell, bad_cell)| {
            let copy = self.good.copies(cell).find(|copy| cells.contains(copy))?;
            Some(((copy - cells.start) as usize, bad_cell))
        });
        wanted.collect()
    }

    /// Values that could stand in for the result of `step` at a moment.
    fn substitutes(&self, difference: &Difference, step: Moment, now: Moment) -> Vec<Term> {
        let wanted = self.wanted_of(difference, step);
        let Some(&(lane, bad_cell)) = wanted.first() else { return Vec::new() };
        let mut terms = self.holders(now, self.good.cells(step).len(), &wanted);
        let borrowed = self.bad.copies(bad_cell).take(MOST_STEPS).find_map(|copy| {
            let bad_step = self.bad.moment_of(copy);
            let is_in_place = self.bad.cells(bad_step).nth(lane) == Some(copy);
            if is_in_place && self.have_one_shape(step, bad_step) {
                self.borrowed(now, bad_step, 0)
            } else {
                None
            }
        });
        match borrowed {
            Some(constant @ Term::Constant { .. }) => terms.insert(0, constant),
            Some(other) => terms.push(other),
            None => {}
        }
        terms
    }

    fn with_operand(
        &self,
        difference: &Difference,
        user: Moment,
        word: usize,
        operand: Moment,
    ) -> Vec<Hypothesis> {
        let (Some(site), Some(instruction)) = (self.good.site(user), self.good.instruction(user))
        else {
            return Vec::new();
        };
        // What a phi takes is computed before the branch that leads to its block.
        let now = if instruction.is(Op::Phi) { self.good.branch_before(user) } else { Some(user) };
        let Some((now, before)) = now.and_then(|now| Some((now, self.good.site(now)?))) else {
            return Vec::new();
        };
        // An undefined value shows only that the right one was lost somewhere before.
        let is_undefined =
            difference.cells.iter().all(|&(_, cell)| self.bad.value(cell).is_undefined());
        let may_be_folded = is_undefined || self.is_folded_into(difference);
        let hypothesis = |term: Term| {
            let is_constant = matches!(term, Term::Constant { .. });
            let grounds = if instruction.is_terminator() && !instruction.is_return() {
                Grounds::WrongBranch
            } else if is_constant && !instruction.is_chain() {
                Grounds::WrongValue
            } else {
                Grounds::WrongSource
            };
            let is_general = !is_constant || role_of(self.good, operand) != Role::Constant;
            let size = term.size();
            let edit = Edit::Operands { words: vec![(site, word)], before, term };
            Hypothesis { size, may_be_folded, is_general, ..Hypothesis::new(edit, site, grounds) }
        };
        self.substitutes(difference, operand, now).into_iter().map(hypothesis).collect()
    }

    /// The instruction that computed the operand gives the bad run's value instead.
    fn with_result(&self, difference: &Difference, origin: Moment) -> Vec<Hypothesis> {
        let Some(site) = self.good.site(origin) else { return Vec::new() };
        let role = role_of(self.good, origin);
        if !matches!(role, Role::Computation | Role::Input) {
            return Vec::new();
        }
        let operands = self.good.operands(origin).iter();
        let operands = Vec::from_iter(operands.flat_map(|&operand| self.good.cells(operand)));
        let bad_cells = || difference.cells.iter().map(|&(_, bad_cell)| bad_cell);
        let lost = self.runs.good.behind(operands.clone()).steps;
        let may_be_folded = lost.iter().any(|&step| role_of(self.good, step) == Role::Computation);
        // One changed constant can make a computation give a constant or its other operand.
        let is_constant = |&cell: &Cell| self.runs.good.origin_role(cell) == Role::Constant;
        let can_fold = operands.iter().any(is_constant) || self.good.operands(origin).len() == 1;
        let is_plausible = can_fold
            && bad_cells().all(|bad_cell| {
                self.runs.bad.origin_role(bad_cell) == Role::Constant
                    || operands.iter().any(|&own| self.runs.are_same(own, bad_cell))
            });
        let hypothesis = |term: Term| Hypothesis {
            size: term.size() + usize::from(!is_plausible || role == Role::Input),
            may_be_folded,
            ..Hypothesis::new(Edit::Result(site, term), site, Grounds::WrongValue)
        };
        self.substitutes(difference, origin, origin).into_iter().map(hypothesis).collect()
    }

    /// Where a computation has become a constant, any of its steps may be the one that was folded
    /// wrongly. Each in turn, the earliest first, gives a constant that only the bad build has.
    fn with_folded_constants(&self, cell: Cell, bad_cell: Cell) -> Vec<Hypothesis> {
        const MOST_CONSTANTS: usize = 4;
        if self.runs.bad.origin_role(bad_cell) != Role::Constant {
            return Vec::new();
        }
        let literals = |module: &Module| {
            let constants = module.globals.instructions().iter().filter(|own| own.is(Op::Constant));
            Vec::from_iter(constants.map(|own| u64::from(own.arg(1)) << 32 | u64::from(own.arg(0))))
        };
        let old = FxHashSet::from_iter(literals(&self.good.module));
        let mut new = literals(&self.bad.module);
        new.retain(|bits| !old.contains(bits));
        // Constants are declared as they are folded, so those of one computation lie together.
        let result = self.bad.value(bad_cell).bits;
        let Some(position) = new.iter().position(|&bits| bits == result) else { return Vec::new() };
        let near = &new[(position + 1).saturating_sub(MOST_CONSTANTS)..=position];
        let mut steps = self.runs.good.behind(vec![cell]).steps;
        steps.retain(|&step| role_of(self.good, step) == Role::Computation);
        let mut hypotheses = Vec::new();
        for &step in steps.iter().take(MOST_CONSTANTS).rev() {
            let type_id = self.good.instruction(step).and_then(|own| own.result_type());
            let (Some(site), Some(type_id)) = (self.good.site(step), type_id) else { continue };
            hypotheses.extend(near.iter().map(|&bits| Hypothesis {
                may_be_folded: true,
                ..Hypothesis::new(
                    Edit::Result(site, Term::Splat { type_id, bits }),
                    site,
                    Grounds::WrongValue,
                )
            }));
        }
        hypotheses
    }

    /// Each use of a constant in this function that the bad run lacks gets the bad run's constant.
    fn with_constant_everywhere(&self, difference: &Difference) -> Option<Hypothesis> {
        let site = self.good.site(difference.user)?;
        let term =
            self.substitutes(difference, difference.operand, difference.user).into_iter().next()?;
        if role_of(self.good, difference.operand) != Role::Constant {
            return None;
        }
        let mut words = Vec::new();
        for user in self.runs.good.unpaired_steps(&[Role::Computation]) {
            let user_site = self.good.site(user)?;
            if user_site.function != site.function
                || !self.good.operands(user).contains(&difference.operand)
            {
                continue;
            }
            for (word, operand) in operand_words(self.good, user) {
                if operand == difference.operand && !words.contains(&(user_site, word)) {
                    words.push((user_site, word));
                }
            }
        }
        let size = words.len().checked_sub(1)?;
        let edit = Edit::Operands { words, before: site, term };
        Some(Hypothesis {
            size,
            may_be_folded: true,
            ..Hypothesis::new(edit, site, Grounds::WrongValue)
        })
    }

    /// The pairs of steps that gave the differing operand in the two runs: where it was computed,
    /// and where it was last loaded.
    pub(super) fn earlier_pairs(&self, difference: &Difference) -> Vec<[Cell; 2]> {
        let Some(&(cell, bad_cell)) = difference.cells.first() else { return Vec::new() };
        let indexed_load = |run: &NumberedRun, cell: Cell| {
            run.recording.copies(cell).take(MOST_STEPS).find(|&copy| {
                let step = run.recording.moment_of(copy);
                run.recording.instruction(step).is_some_and(Instruction::is_load)
                    && run.has_computed_index(step)
            })
        };
        let (good, bad) = (&self.runs.good, &self.runs.bad);
        let mut pairs = Vec::new();
        if let (Some(load), Some(bad_load)) =
            (indexed_load(good, cell), indexed_load(bad, bad_cell))
        {
            pairs.push([load, bad_load]);
        }
        // An optimiser drops an operation that changes nothing, such as a division by one.
        let unchanged_operand = |&result: &Cell| {
            let step = self.good.moment_of(result);
            let mut operands =
                self.good.operands(step).iter().flat_map(|&own| self.good.cells(own));
            let same = operands.find(|&operand| good.number(operand) == good.number(result))?;
            Some(good.origin(same))
        };
        let name_at = |run: &NumberedRun, cell: Cell| {
            run.recording.instruction(run.recording.moment_of(cell)).map(Instruction::name)
        };
        let wanted = name_at(bad, bad.origin(bad_cell));
        let mut origins = std::iter::successors(Some(good.origin(cell)), unchanged_operand);
        let cell = origins.find(|&origin| name_at(good, origin) == wanted).unwrap_or(cell);
        let role = good.origin_role(cell);
        if role == bad.origin_role(bad_cell) && matches!(role, Role::Computation | Role::Input) {
            pairs.push([good.origin(cell), bad.origin(bad_cell)]);
        }
        pairs
    }

    fn is_folded_into(&self, difference: &Difference) -> bool {
        let (cells, bad_cells): (Vec<Cell>, Vec<Cell>) = difference.cells.iter().copied().unzip();
        self.may_be_folded(cells, bad_cells)
    }

    /// Whether a change to what computes some scalars of the good run could have been folded into
    /// the bad run's: those are constants, or are what the computation starts from.
    pub(super) fn may_be_folded(
        &self,
        cells: Vec<Cell>,
        bad_cells: impl IntoIterator<Item = Cell>,
    ) -> bool {
        // A computation that undoes an earlier one is paired by its value, and may be lost all the same.
        let origins = cells.iter().map(|&cell| self.good.moment_of(self.runs.good.origin(cell)));
        let mut lost = Vec::from_iter(origins);
        lost.extend(self.runs.good.behind(cells).steps);
        lost.retain(|&step| role_of(self.good, step) == Role::Computation);
        let operands = lost.iter().take(MOST_STEPS).flat_map(|&step| self.good.operands(step));
        let starts = operands.flat_map(|&operand| self.good.cells(operand));
        let starts = FxHashSet::from_iter(starts.map(|cell| self.runs.good.number(cell)));
        !lost.is_empty()
            && bad_cells.into_iter().any(|cell| {
                starts.contains(&self.runs.bad.number(cell))
                    || self.runs.bad.origin_role(cell) == Role::Constant
                        && !self.bad.value(cell).is_undefined()
            })
    }
}
