//! Finds a way for the good build to get, at some moment, a value that the bad run had.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::term::Term;
use crate::blame::alignment::{Alignment, Role, role_of};
use crate::interpreter::Location;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Dominance, Flow, Id, IdMap, OperandClass, ScalarKind, Site};
use crate::trace::{Cell, Moment, Recording};

/// Small integers are often equal by chance, so several holders of a value are offered.
const MOST_HOLDERS: usize = 3;
/// How many of the latest scalars with the wanted value are looked at.
const MOST_SIGHTINGS: usize = 256;
/// How many instructions deep an expression is borrowed from the bad build.
const MOST_BORROWED: usize = 5;

/// Scalars of the bad run, each with its position in the value that is wanted.
pub type Lanes = [(usize, Cell)];

/// Makes hypotheses from an alignment.
pub struct Proposer<'a> {
    pub(super) runs: &'a Alignment<'a>,
    pub(super) good: &'a Recording,
    pub(super) bad: &'a Recording,
    /// The good run's scalars by their number, and its stores by their place, earliest first.
    cells_by_number: FxHashMap<u64, Vec<Cell>>,
    stores: FxHashMap<Location, Vec<Cell>>,
    /// How often the bad run stores each value in each place.
    bad_stores: FxHashMap<(Location, u64), usize>,
    /// The type of each variable of the good build, with the function that has it.
    variables: IdMap<(Id, Option<u32>)>,
    dominance: Vec<OnceCell<(Flow, Dominance)>>,
}

/// The words of a step's instruction that name its operands, with the steps that gave those.
pub fn operand_words(recording: &Recording, moment: Moment) -> Vec<(usize, Moment)> {
    let Some(instruction) = recording.instruction(moment) else { return Vec::new() };
    let mut operands = recording.operands(moment).iter().copied().peekable();
    let mut words = Vec::new();
    instruction.for_each_operand(|operand| {
        let word = operand.words.start;
        let gave_it = |&step: &Moment| {
            recording.instruction(step).and_then(|own| own.result())
                == instruction.words().get(word).copied().map(Id)
        };
        if operand.class == OperandClass::Id
            && let Some(step) = operands.next_if(gave_it)
        {
            words.push((word, step));
        }
    });
    words
}

impl<'a> Proposer<'a> {
    pub fn new(runs: &'a Alignment<'a>) -> Self {
        let (good, bad) = (runs.good.recording, runs.bad.recording);
        let mut cells_by_number = FxHashMap::<u64, Vec<Cell>>::default();
        let mut stores = FxHashMap::<Location, Vec<Cell>>::default();
        for moment in good.span() {
            let is_store = good.instruction(moment).is_some_and(|own| own.is_store());
            for cell in good.cells(moment) {
                cells_by_number.entry(runs.good.number(cell)).or_default().push(cell);
                if is_store && let Some(location) = good.location(cell) {
                    stores.entry(location).or_default().push(cell);
                }
            }
        }
        let mut bad_stores = FxHashMap::default();
        let is_store = |&step: &Moment| bad.instruction(step).is_some_and(|own| own.is_store());
        for cell in bad.span().filter(is_store).flat_map(|step| bad.cells(step)) {
            if let Some(location) = bad.location(cell) {
                *bad_stores.entry((location, runs.bad.number(cell))).or_default() += 1;
            }
        }
        let variables = good.module.sites().filter(|(_, own)| own.is(Op::Variable));
        let variables = variables
            .filter_map(|(site, own)| Some((own.result()?, (own.result_type()?, site.function))))
            .collect();
        let dominance = good.module.functions.iter().map(|_| OnceCell::new()).collect();
        Self { runs, good, bad, cells_by_number, stores, bad_stores, variables, dominance }
    }

    /// Whether the bad run stores what the good run stored in a cell, in its place and as often.
    pub(super) fn is_stored_by_both(&self, cell: Cell) -> bool {
        let Some(location) = self.good.location(cell) else { return false };
        let number = self.runs.good.number(cell);
        let Some(&bad_count) = self.bad_stores.get(&(location, number)) else { return false };
        let stores = self.stores.get(&location).into_iter().flatten();
        stores.filter(|&&store| self.runs.good.number(store) == number).count() <= bad_count
    }

    /// Whether a value of the good run has some scalars of the bad run, from a cell on.
    pub(super) fn holds(&self, first: Cell, wanted: &Lanes) -> bool {
        wanted.iter().all(|&(lane, cell)| self.runs.are_same(first + lane as Cell, cell))
    }

    /// The scalars of a step of the bad run. Undefined ones are left out if there are others, since
    /// an optimiser leaves the unused components of a vector undefined.
    pub(super) fn lanes_of(&self, bad_step: Moment) -> Vec<(usize, Cell)> {
        let mut lanes = Vec::from_iter(self.bad.cells(bad_step).enumerate());
        let is_defined = |&(_, cell): &(usize, Cell)| !self.bad.value(cell).is_undefined();
        if lanes.iter().any(is_defined) {
            lanes.retain(is_defined);
        }
        lanes
    }

    /// Whether a step of the good run and one of the bad have scalars of the same kinds.
    pub(super) fn have_one_shape(&self, good_step: Moment, bad_step: Moment) -> bool {
        let unsigned = |recording: &Recording, cell| match recording.value(cell).kind {
            ScalarKind::Integer { width, .. } => ScalarKind::Integer { width, is_signed: false },
            other => other,
        };
        let own = self.good.cells(good_step).map(|cell| unsigned(self.good, cell));
        own.eq(self.bad.cells(bad_step).map(|cell| unsigned(self.bad, cell)))
    }

    /// The values and variables that hold some scalars just before a moment, the latest first.
    pub(super) fn holders(&self, now: Moment, size: usize, wanted: &Lanes) -> Vec<Term> {
        let Some(&(lane, cell)) = wanted.first() else { return Vec::new() };
        if self.bad.value(cell).is_undefined() {
            return Vec::new();
        }
        let Some(all) = self.cells_by_number.get(&self.runs.bad.number(cell)) else {
            return Vec::new();
        };
        let earlier = &all[..all.partition_point(|&seen| seen < self.good.cells(now).start)];
        let mut terms = Vec::new();
        for &seen in earlier.iter().rev().take(MOST_SIGHTINGS) {
            let step = self.good.moment_of(seen);
            let term = match self.good.instruction(step).and_then(|own| own.result()) {
                Some(_) => self.value_holding(now, (seen, lane), size, wanted),
                None => self.variable_holding(now, (seen, lane), size, wanted),
            };
            if let Some(term) = term
                && !terms.contains(&term)
            {
                terms.push(term);
            }
        }
        terms.sort_by_key(Term::size);
        terms.truncate(MOST_HOLDERS);
        terms
    }

    fn value_holding(
        &self,
        now: Moment,
        (seen, lane): (Cell, usize),
        size: usize,
        wanted: &Lanes,
    ) -> Option<Term> {
        let step = self.good.moment_of(seen);
        let instruction = self.good.instruction(step)?;
        let offset = ((seen - self.good.cells(step).start) as usize).checked_sub(lane)?;
        let (path, type_id) = self.part_at(instruction.result_type()?, offset, size)?;
        if !self.holds(seen - lane as Cell, wanted) || !self.is_in_scope(step, now) {
            return None;
        }
        let whole = instruction.result()?;
        if path.is_empty() {
            Some(Term::Id(whole))
        } else {
            Some(Term::Part { whole, class: None, path, type_id })
        }
    }

    fn variable_holding(
        &self,
        now: Moment,
        (seen, lane): (Cell, usize),
        size: usize,
        wanted: &Lanes,
    ) -> Option<Term> {
        let Location::Variable { id, offset } = self.good.location(seen)? else { return None };
        let offset = offset.checked_sub(lane as u32)?;
        let holds = |&(lane, cell): &(usize, Cell)| {
            let location = Location::Variable { id, offset: offset + lane as u32 };
            let stores = self.stores.get(&location).map_or(&[][..], Vec::as_slice);
            let count = stores.partition_point(|&store| store < self.good.cells(now).start);
            stores[..count].last().is_some_and(|&latest| self.runs.are_same(latest, cell))
        };
        if !wanted.iter().all(holds) {
            return None;
        }
        let globals = &self.good.module.globals;
        let &(pointer_type, function) = self.variables.get(&id)?;
        let is_own = function.is_none() || function == self.good.site(now)?.function;
        let whole = if is_own { id } else { self.parameter_for(id, now)? };
        let (path, type_id) =
            self.part_at(globals.pointee(pointer_type)?, offset as usize, size)?;
        let class: StorageClass = globals.storage_class(pointer_type)?;
        Some(Term::Part { whole, class: Some(class), path, type_id })
    }

    /// The parameter through which the running function was given a caller's variable.
    fn parameter_for(&self, variable: Id, now: Moment) -> Option<Id> {
        let site = self.good.site(now)?;
        let count = self.good.module.function_at(site)?.signature().len() as u32;
        (1..count).find_map(|index| {
            let parameter = self.latest(Site { index, ..site }, now)?;
            let argument = *self.good.operands(parameter).first()?;
            let is_it = self.good.instruction(argument)?.result() == Some(variable);
            if is_it { self.good.instruction(parameter)?.result() } else { None }
        })
    }

    /// The indices and the type of the part that has so many scalars from an offset on.
    fn part_at(&self, whole_type: Id, offset: usize, size: usize) -> Option<(Vec<u32>, Id)> {
        let globals = &self.good.module.globals;
        let (path, _) = globals.scalar_path(whole_type, offset)?;
        (0..=path.len()).rev().find_map(|length| {
            let (start, type_id) = globals.scalar_offset(whole_type, &path[..length])?;
            let is_it = start == offset && globals.scalar_count(type_id) == size;
            if is_it { Some((path[..length].to_vec(), type_id)) } else { None }
        })
    }

    fn latest(&self, site: Site, before: Moment) -> Option<Moment> {
        let all = self.good.moments(site);
        all[..all.partition_point(|&moment| moment < before)].last().copied()
    }

    /// Whether an instruction at one moment could name the result of an earlier step.
    fn is_in_scope(&self, step: Moment, now: Moment) -> bool {
        let (Some(site), Some(here)) = (self.good.site(step), self.good.site(now)) else {
            return false;
        };
        let (Some(position), Some(function)) = (site.function, self.good.module.function_at(site))
        else {
            return false;
        };
        if site.function != here.function || self.latest(site, now) != Some(step) {
            return false;
        }
        let (flow, dominance) = self.dominance[position as usize].get_or_init(|| {
            let flow = Flow::of(function.body());
            let dominance = Dominance::of(&flow);
            (flow, dominance)
        });
        let block_of = |site: Site| {
            let index = (site.index as usize).saturating_sub(function.signature().len());
            flow.blocks.partition_point(|block| block.code.start <= index).saturating_sub(1)
        };
        let (above, below) = (block_of(site), block_of(here));
        if above == below { site.index < here.index } else { dominance.dominates(above, below) }
    }

    /// The ways to get the result of a step of the bad run, likeliest first.
    pub(super) fn terms_for(&self, now: Moment, bad_step: Moment, depth: usize) -> Vec<Term> {
        let size = self.bad.cells(bad_step).len();
        let mut terms = self.holders(now, size, &self.lanes_of(bad_step));
        if let Some(borrowed) = self.borrowed(now, bad_step, depth) {
            let is_constant = role_of(self.bad, bad_step) == Role::Constant;
            terms.insert(if is_constant { 0 } else { terms.len() }, borrowed);
        }
        terms
    }

    /// The bad build's own way to get the result of one of its steps.
    pub(super) fn borrowed(&self, now: Moment, bad_step: Moment, depth: usize) -> Option<Term> {
        let instruction = self.bad.instruction(bad_step)?;
        let cells = self.bad.cells(bad_step);
        let values = cells.clone().map(|cell| self.bad.value(cell));
        let is_undefined = !cells.is_empty() && values.clone().all(|value| value.is_undefined());
        let is_unset = is_undefined && self.runs.bad.origin_role(cells.start) == Role::Routing;
        if is_unset || role_of(self.bad, bad_step) == Role::Constant {
            if cells.is_empty() {
                let id = instruction.result()?;
                return if self.variables.contains_key(&id) { Some(Term::Id(id)) } else { None };
            }
            let bits = if is_undefined { None } else { Some(values.map(|own| own.bits).collect()) };
            return Some(Term::Constant { type_id: instruction.result_type()?, bits });
        }
        let is_tied_to_its_place = instruction.is_variable()
            || matches!(instruction.op(), Op::Phi | Op::FunctionParameter)
            || instruction.effects().has_side_effect()
            || instruction.is_load() && cells.clone().any(|c| self.bad.source(c).is_some());
        if is_tied_to_its_place || depth >= MOST_BORROWED {
            return None;
        }
        let mut operands = Vec::new();
        for (word, operand) in operand_words(self.bad, bad_step) {
            let size = self.bad.cells(operand).len();
            let held = match role_of(self.bad, operand) {
                Role::Constant => None,
                _ => self.holders(now, size, &self.lanes_of(operand)).into_iter().next(),
            };
            operands.push((word, held.or_else(|| self.borrowed(now, operand, depth + 1))?));
        }
        Some(Term::Borrowed { instruction: instruction.clone(), operands })
    }
}
