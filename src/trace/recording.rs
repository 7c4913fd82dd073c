//! The steps of one invocation and their dependences, kept small and found by their instruction.

use std::ops::Range;

use super::invocation::Invocation;
use super::reading::{MOST_SCALARS, Reading};
use super::value::Value;
use crate::interpreter::{Determinacy, Location, Undefined};
use crate::ir::{Instruction, Module, Outline, ScalarKind, Site};

/// A position among the steps of a recording.
pub type Moment = u32;
/// A position among the scalars that those steps gave, stored or branched on.
pub type Cell = u32;

/// Stands for no moment, cell or location. An `Option` would double the size of each.
pub(super) const NONE: u32 = u32::MAX;

fn unless_none(position: u32) -> Option<u32> {
    if position == NONE { None } else { Some(position) }
}

/// Numbers every instruction of a module, the module scope's first.
pub(super) struct Slots(Vec<u32>);

impl Slots {
    pub fn of(module: &Module) -> Self {
        let mut starts = vec![0, module.globals.instructions().len() as u32];
        for function in &module.functions {
            starts.push(starts[starts.len() - 1] + function.code().len() as u32);
        }
        Self(starts)
    }

    pub fn count(&self) -> usize {
        self.0.last().map_or(0, |&end| end as usize)
    }

    pub fn slot(&self, site: Site) -> Option<usize> {
        let part = site.function.map_or(0, |it| it as usize + 1);
        let slot = self.0.get(part)?.checked_add(site.index)?;
        (slot < *self.0.get(part + 1)?).then_some(slot as usize)
    }

    fn site(&self, slot: u32) -> Site {
        let part = self.0.partition_point(|&start| start <= slot) - 1;
        Site { function: (part as u32).checked_sub(1), index: slot - self.0[part] }
    }
}

/// One step. Its cells and its operands end where those of the next step begin.
#[derive(Clone, Copy)]
pub(super) struct Execution {
    pub slot: u32,
    pub first_cell: Cell,
    pub first_operand: u32,
    pub guard: Moment,
}

#[derive(Clone, Copy)]
pub(super) struct Contents {
    pub bits: u64,
    pub kind: ScalarKind,
    pub determinacy: Determinacy,
    pub source: Cell,
    /// A position among the recording's locations.
    pub location: u32,
}

pub struct Recording {
    pub module: Module,
    pub invocation: Invocation,
    /// Of the whole run, in any invocation.
    pub undefined: Vec<Undefined>,
    /// Why the steps end before the invocation does.
    pub cut_short: Option<String>,
    pub(super) slots: Slots,
    pub(super) steps: Vec<Execution>,
    pub(super) cells: Vec<Contents>,
    pub(super) operands: Vec<Moment>,
    /// Each place in memory that was loaded or stored, once.
    pub(super) locations: Vec<Location>,
    /// The moments of each slot in turn, and where those of each start.
    moments: Vec<Moment>,
    moment_starts: Vec<u32>,
    pub(super) outlines: Vec<Outline>,
}

impl Recording {
    pub(super) fn empty(module: &Module, invocation: Invocation) -> Self {
        Self {
            module: module.clone(),
            invocation,
            undefined: Vec::new(),
            cut_short: None,
            slots: Slots::of(module),
            steps: Vec::new(),
            cells: Vec::new(),
            operands: Vec::new(),
            locations: Vec::new(),
            moments: Vec::new(),
            moment_starts: Vec::new(),
            outlines: module.functions.iter().map(|function| Outline::of(function)).collect(),
        }
    }

    /// Sorts the moments by their instruction, once all are known.
    pub(super) fn index(&mut self) {
        let mut starts = vec![0; self.slots.count() + 2];
        for step in &self.steps {
            starts[step.slot as usize + 2] += 1;
        }
        for slot in 2..starts.len() {
            starts[slot] += starts[slot - 1];
        }
        self.moments = vec![0; self.steps.len()];
        for (moment, step) in (0..).zip(&self.steps) {
            let next: &mut u32 = &mut starts[step.slot as usize + 1];
            self.moments[*next as usize] = moment;
            *next += 1;
        }
        self.moment_starts = starts;
    }

    /// The steps in functions. Before them come the constants.
    pub fn span(&self) -> Range<Moment> {
        let is_constant = |step: &Execution| self.slots.site(step.slot).function.is_none();
        self.steps.partition_point(is_constant) as Moment..self.steps.len() as Moment
    }

    pub fn site(&self, moment: Moment) -> Option<Site> {
        self.steps.get(moment as usize).map(|step| self.slots.site(step.slot))
    }

    pub fn instruction(&self, moment: Moment) -> Option<&Instruction> {
        self.module.at(self.site(moment)?)
    }

    /// When an instruction ran.
    pub fn moments(&self, site: Site) -> &[Moment] {
        let Some(slot) = self.slots.slot(site) else { return &[] };
        &self.moments[self.moment_starts[slot] as usize..self.moment_starts[slot + 1] as usize]
    }

    /// The steps that gave a step's operands, in the instruction's order. A phi has only the value
    /// that it took, a parameter has its argument, and a call has the callee's return.
    pub fn operands(&self, moment: Moment) -> &[Moment] {
        let Some(step) = self.steps.get(moment as usize) else { return &[] };
        let next = self.steps.get(moment as usize + 1);
        let end = next.map_or(self.operands.len(), |next| next.first_operand as usize);
        &self.operands[step.first_operand as usize..end]
    }

    /// The branch without which a step would not have run. For a phi, the one that chose its value.
    pub fn guard(&self, moment: Moment) -> Option<Moment> {
        unless_none(self.steps.get(moment as usize)?.guard)
    }

    /// The branch that led to the block of a step.
    pub fn branch_before(&self, moment: Moment) -> Option<Moment> {
        (0..moment).rfind(|&step| self.instruction(step).is_some_and(|it| it.is_terminator()))
    }

    /// The scalars of a step. A label, a pointer, a handle and the like have none.
    pub fn cells(&self, moment: Moment) -> Range<Cell> {
        let Some(step) = self.steps.get(moment as usize) else { return 0..0 };
        let next = self.steps.get(moment as usize + 1);
        step.first_cell..next.map_or(self.cell_count(), |next| next.first_cell)
    }

    pub fn cell_count(&self) -> Cell {
        self.cells.len() as Cell
    }

    pub fn moment_of(&self, cell: Cell) -> Moment {
        self.steps.partition_point(|step| step.first_cell <= cell).saturating_sub(1) as Moment
    }

    pub fn value(&self, cell: Cell) -> Value {
        let Contents { kind, bits, determinacy, .. } = self.cells[cell as usize];
        Value { kind, bits, determinacy }
    }

    /// The scalar that this one is a copy of.
    pub fn source(&self, cell: Cell) -> Option<Cell> {
        unless_none(self.cells[cell as usize].source)
    }

    /// A scalar and the copies behind it, back to where it was computed or came in.
    pub fn copies(&self, cell: Cell) -> impl Iterator<Item = Cell> + '_ {
        std::iter::successors(Some(cell), |&copy| self.source(copy))
    }

    /// Where a scalar was loaded from or stored to.
    pub fn location(&self, cell: Cell) -> Option<Location> {
        self.locations.get(self.cells[cell as usize].location as usize).copied()
    }

    /// `None` for a step without scalars.
    pub fn reading(&self, moment: Moment) -> Option<Reading> {
        let cells = self.cells(moment);
        if cells.is_empty() {
            return None;
        }
        let has_more = cells.len() > MOST_SCALARS;
        let scalars = cells.take(MOST_SCALARS).map(|cell| self.value(cell)).collect();
        Some(Reading { scalars, has_more })
    }

    pub fn first_where(&self, holds: impl Fn(&Reading) -> bool) -> Option<Moment> {
        self.span().find(|&moment| self.reading(moment).is_some_and(|it| holds(&it)))
    }
}
