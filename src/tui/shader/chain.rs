//! The steps that run, as jobs see them.

use crate::session::{History, Step, prefix_keys};
use crate::tui::project::Project;

/// Stands for a list of steps, and so for the module after them.
pub type StepsKey = u64;

/// Which module to show, and what to compare it with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SceneKey {
    pub key: StepsKey,
    pub count: usize,
    pub is_total: bool,
}

/// A *count* is a number of steps from the start of the chain: 0 is the input.
pub struct Chain {
    /// Switched on, and not pending.
    pub steps: Vec<Step>,
    /// For each count.
    pub keys: Vec<StepsKey>,
    /// For each place of the history's cursor, how many steps up to it are on, pending or not.
    pub numbers: Vec<usize>,
    /// The steps before the first command that the user has not allowed.
    pub allowed: usize,
}

impl Chain {
    pub fn of(history: &History, project: &Project) -> Self {
        let mut numbers = vec![0];
        for slot in history.slots() {
            numbers.push(numbers[numbers.len() - 1] + usize::from(slot.is_on));
        }
        let mut steps = history.enabled();
        steps.truncate(numbers[history.pending_start()]);
        let keys = prefix_keys(&steps);

        let allowed = steps
            .iter()
            .position(|step| project.unallowed_command(step).is_some())
            .unwrap_or(steps.len());
        Self { steps, keys, numbers, allowed }
    }

    /// The steps that have run by a place of the history's cursor.
    pub fn count_at(&self, cursor: usize) -> usize {
        self.numbers.get(cursor).map_or(usize::MAX, |&it| it).min(self.steps.len())
    }

    /// The place of the history's cursor that selects a step, by its number.
    pub fn cursor_of(&self, number: usize) -> usize {
        self.numbers.partition_point(|&it| it < number).min(self.numbers.len() - 1)
    }
}
