//! A reproducer's inputs come and go with its steps, on undo and redo.

use std::sync::Arc;

use super::engine::Engine;
use super::step_list::StepList;
use crate::session::{Plan, Slot};
use crate::tui::jobs::Waker;
use crate::tui::project::Project;
use crate::workload::RunSettings;

/// The inputs that are not in use: the user's while a reproducer is open, or the reproducer's once
/// it has been undone.
pub struct InactiveInputs {
    /// The user's, and the reproducer's.
    steps: [Vec<Slot>; 2],
    is_of_reproducer: bool,
    run: RunSettings,
    engine: Arc<Engine>,
}

impl InactiveInputs {
    /// Puts a reproducer's steps in the place of the present ones, as one edit. It gives the user's
    /// inputs, unless there is nothing to undo.
    pub fn adopt(plan: &Plan, steps: &mut StepList, project: &Project) -> Option<Self> {
        let own_steps = steps.history.slots().to_vec();
        steps.history.adopt(plan);
        if own_steps == steps.history.slots() {
            return None;
        }
        Some(Self {
            steps: [own_steps, steps.history.slots().to_vec()],
            is_of_reproducer: false,
            run: project.launch.options.run.clone(),
            engine: steps.progress.engine.clone(),
        })
    }

    /// Swaps these inputs with the active ones, once the steps are those that they belong to.
    pub fn follow(&mut self, steps: &mut StepList, project: &mut Project, waker: &Waker) {
        if self.steps[usize::from(self.is_of_reproducer)] != steps.history.slots() {
            return;
        }
        self.is_of_reproducer ^= true;
        project.set_inputs(std::mem::replace(&mut self.run, project.launch.options.run.clone()));
        let engine = std::mem::replace(&mut self.engine, steps.progress.engine.clone());
        steps.restart(engine.with_settings(engine.settings.clone()), project, waker);
    }

    /// A reproducer's inputs would not suit the other shaders of a folder.
    pub fn give_back(self, project: &mut Project) {
        if !self.is_of_reproducer {
            project.set_inputs(self.run);
        }
    }
}
