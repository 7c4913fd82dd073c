//! Walks back from a run's outputs and decisions, or from single scalars, to what they depend on.

use super::numbering::{Act, NumberedRun};
use super::steps::{Role, inputs_of, role_of};
use crate::trace::{Cell, Moment};

/// The scalars that some others depend on, with the steps that gave them.
pub struct Slice {
    /// By cell.
    pub has_cell: Vec<bool>,
    /// Latest first.
    pub steps: Vec<Moment>,
}

impl Slice {
    pub fn has_step(&self, moment: Moment) -> bool {
        self.steps.binary_search_by(|step| moment.cmp(step)).is_ok()
    }
}

impl NumberedRun<'_> {
    /// What leads to the outputs, effects and decisions that `is_wanted` picks. The walk goes
    /// through every copy, and through the computed scalars that `passes` picks.
    pub(super) fn slice_of_effects(
        &self,
        is_wanted: impl Fn(&Act) -> bool,
        passes: impl Fn(Cell) -> bool,
    ) -> Slice {
        let recording = self.recording;
        let (mut roots, mut cells) = (Vec::new(), Vec::new());
        for act in self.acts.iter().filter(|act| is_wanted(act)) {
            let effects = recording.instruction(act.moment).map(|own| own.effects());
            if matches!(role_of(recording, act.moment), Role::Output | Role::Decision)
                || effects.is_some_and(|own| own.is_visible_outside || own.exchanges_values)
            {
                roots.push(act.moment);
                cells.extend(inputs_of(recording, act.moment, act.lane as usize));
                cells.extend(self.indices_of(act.moment));
            }
        }
        self.walk(roots, cells, passes)
    }

    /// What leads to the unpaired outputs, effects and decisions through unpaired steps.
    pub fn unpaired_slice(&self) -> Slice {
        self.slice_of_effects(|act| !act.is_paired, |cell| self.is_unpaired_cell(cell))
    }

    /// The copies and the unpaired steps behind some scalars.
    pub fn behind(&self, cells: Vec<Cell>) -> Slice {
        self.walk(Vec::new(), cells, |cell| self.is_unpaired_cell(cell))
    }

    fn walk(
        &self,
        mut steps: Vec<Moment>,
        mut pending: Vec<Cell>,
        passes: impl Fn(Cell) -> bool,
    ) -> Slice {
        let recording = self.recording;
        let mut has_cell = vec![false; recording.cell_count() as usize];
        while let Some(cell) = pending.pop() {
            if std::mem::replace(&mut has_cell[cell as usize], true) {
                continue;
            }
            let moment = recording.moment_of(cell);
            if let Some(source) = recording.source(cell) {
                pending.push(source);
            } else if passes(cell) {
                let lane = (cell - recording.cells(moment).start) as usize;
                pending.extend(inputs_of(recording, moment, lane));
            } else {
                continue;
            }
            pending.extend(self.indices_of(moment));
            steps.push(moment);
        }
        steps.sort_unstable_by(|earlier, later| later.cmp(earlier));
        steps.dedup();
        Slice { has_cell, steps }
    }

    /// The access chains that lead to the pointer of a step, outermost first.
    pub fn chains_of(&self, moment: Moment) -> Vec<Moment> {
        let recording = self.recording;
        let pointer = |&user: &Moment| {
            let first = *recording.operands(user).first()?;
            if recording.instruction(first)?.is_chain() { Some(first) } else { None }
        };
        let mut chains = Vec::from_iter(std::iter::successors(pointer(&moment), pointer));
        chains.reverse();
        chains
    }

    pub fn has_computed_index(&self, moment: Moment) -> bool {
        let is_computed =
            |cell| role_of(self.recording, self.recording.moment_of(cell)) != Role::Constant;
        self.indices_of(moment).into_iter().any(is_computed)
    }

    fn indices_of(&self, moment: Moment) -> Vec<Cell> {
        let chains = self.chains_of(moment).into_iter();
        let operands = chains.flat_map(|chain| self.recording.operands(chain));
        operands.flat_map(|&index| self.recording.cells(index)).collect()
    }
}
