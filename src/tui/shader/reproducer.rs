//! Opens a bisect's reproducer. Its inputs come and go with its steps, on undo and redo.

use super::chain::Chain;
use super::progress::Progress;
use super::screen::{ShaderScreen, ShelvedInputs, WantedFunction};
use crate::session::{Plan, Selector};
use crate::tui::jobs::Waker;
use crate::tui::project::Project;
use crate::workload::RunSettings;

impl ShaderScreen {
    /// Takes the steps of a reproducer in place of the present ones, as one edit.
    pub fn open_finding(
        &mut self,
        (plan, run): (Plan, RunSettings),
        culprit: Option<String>,
        project: &mut Project,
        waker: &Waker,
    ) {
        let own_steps = self.history.slots().to_vec();
        self.history.adopt(&plan);
        self.shelved = (own_steps != self.history.slots()).then(|| ShelvedInputs {
            steps: [own_steps, self.history.slots().to_vec()],
            is_of_reproducer: false,
            run: project.launch.options.run.clone(),
            engine: self.progress.engine.clone(),
        });
        project.set_inputs(run);
        self.restart(plan, project, waker);
        self.wanted_function = culprit.map(Selector::new).map(WantedFunction::Culprit);
    }

    /// Brings the shelved inputs back once the steps are those that they belong to.
    pub fn follow_steps_with_inputs(&mut self, project: &mut Project, waker: &Waker) {
        let is_due = |it: &&mut ShelvedInputs| {
            it.steps[usize::from(it.is_of_reproducer)] == self.history.slots()
        };
        let Some(shelved) = self.shelved.as_mut().filter(is_due) else { return };
        shelved.is_of_reproducer ^= true;
        project.set_inputs(std::mem::replace(&mut shelved.run, project.launch.options.run.clone()));
        let engine = std::mem::replace(&mut shelved.engine, self.progress.engine.clone());
        let engine = engine.with_settings(engine.settings.clone());
        self.progress = Progress::new(engine, Chain::of(&self.history, project), waker);
    }

    /// A reproducer's inputs would not suit the other shaders of a folder.
    pub fn give_inputs_back(&mut self, project: &mut Project) {
        if let Some(shelved) = self.shelved.take().filter(|it| !it.is_of_reproducer) {
            project.set_inputs(shelved.run);
        }
    }
}
