//! The screen for one shader: functions, steps and code.

mod chain;
mod code_steps;
mod debugging;
mod editing;
mod engine;
mod folds;
mod following;
mod function_steps;
mod functions;
mod inputs;
mod jumps;
mod navigation;
mod page;
mod progress;
mod provenance;
mod reproducer;
mod scene;
mod screen;
mod search;
mod source_pane;
mod source_view;
mod status;
mod traces;
mod trial;
mod values;
mod viewer;

use std::path::PathBuf;
use std::sync::Arc;

use chain::{Chain, SceneKey};
use engine::Engine;
pub use engine::{Effect, StepOutput};
use functions::FunctionList;
pub use functions::{FunctionRow, Order};
pub use page::{Page, PageLine};
use progress::{Demand, Progress};
pub use scene::{Mark, Scene, Spot};
pub use screen::ShaderScreen;
use screen::WantedFunction;
pub use status::Status;
use traces::Goal;
pub use traces::Problem;
pub use values::Beside;
pub use viewer::{Mode, Viewer, links};

use super::cursor::Cursor;
use super::jobs::{Jobs, Waker};
use super::keys::{Action, Pane};
use super::overlay::{Dialog, Tone};
use super::project::Project;
use super::real_inputs::Fault;
use crate::host::wording::counted;
use crate::ir::Module;
use crate::session::{History, Plan, Selector, Step};

impl ShaderScreen {
    pub fn new(
        path: PathBuf,
        original: Module,
        plan: Plan,
        project: &Project,
        waker: &Waker,
    ) -> Self {
        let history = History::new(&plan);
        let chain = Chain::of(&history, project);
        let (mut hashing, module) = (Jobs::new(waker), original.clone());
        hashing.spawn(move |_| module.hash());
        Self {
            hash: None,
            hashing,
            is_substituted: plan.is_substituted,
            real: project.launch.real.clone(),
            provenance: provenance::Provenance::new(waker),
            is_seeking_unasked: false,
            progress: Progress::new(Engine::new(plan.clone(), project), chain, waker),
            functions: FunctionList::default(),
            viewer: Viewer::new(waker),
            focus: Pane::Functions,
            is_zoomed: false,
            step_rows: Vec::new(),
            step_cursor: Cursor::default(),
            hides_unchanged: false,
            kept: Vec::new(),
            opening_remarks: plan.notes.iter().map(status::remark_of).collect(),
            panes: Default::default(),
            suspects: None,
            judged: None,
            wanted_function: None,
            wanted_instruction: None,
            changing: None,
            new_bindings: None,
            shelved: None,
            is_chain_stale: true,
            edits: Jobs::new(waker),
            path,
            original,
            history,
        }
    }

    /// Does what the command line asks for. Passes from `--opt` alone are there to be walked.
    pub fn start(&mut self, project: &Project, dialog: &mut Dialog) {
        let (launch, all) = (&project.launch, self.history.slots().len());
        let is_walk = all > 0 && launch.options_path.as_ref().is_none_or(|path| !path.exists());
        let selected = launch.step.map(|number| self.progress.chain.cursor_of(number));
        self.history.run_until(if is_walk { all } else { selected.unwrap_or(0) });
        self.history.select(selected.unwrap_or(0));
        self.history.forget_undo();
        self.wanted_function =
            launch.function.as_ref().map(Selector::new).map(WantedFunction::Typed);
        if let Some(real) = &self.real {
            self.viewer.values.choose(real.invocation);
            self.focus = Pane::Code;
            for it in real.fault.clone() {
                self.viewer.values.seek(Goal::Fault(it));
            }
        } else if launch.good.is_some() && launch.step.is_none() && launch.function.is_none() {
            self.viewer.values.seek(Goal::Problem { first: Problem::Wrong, is_chosen: false });
            self.is_seeking_unasked = true;
        }
        match self.history.pending().count() {
            _ if is_walk && launch.function.is_none() => self.focus = Pane::Steps,
            0 => {}
            count => dialog
                .say(Tone::Plain, format!("{}: s runs the next", counted(count, "pending step"))),
        }
    }

    /// For a fault that was settled only after its invocation had been opened.
    pub fn learn_of(&mut self, fault: Fault) {
        if self.history.cursor() == 0 {
            self.viewer.values.seek(Goal::Fault(fault.clone()));
        }
        for real in &mut self.real {
            real.fault = Some(fault.clone());
        }
    }

    /// The user has begun to look around, and would be torn away by a late answer.
    pub fn stop_seeking_unasked(&mut self) {
        if std::mem::take(&mut self.is_seeking_unasked) {
            self.viewer.values.toggle();
        }
    }

    pub fn reload(&mut self, plan: Plan, project: &Project, waker: &Waker) {
        self.history.reload(&plan);
        self.shelved = None;
        self.restart(plan, project, waker);
    }

    /// Forgets all that was worked out, since the input or the tools may have changed.
    fn restart(&mut self, plan: Plan, project: &Project, waker: &Waker) {
        self.suspects = None;
        self.is_substituted = plan.is_substituted;
        self.opening_remarks = plan.notes.iter().map(status::remark_of).collect();
        let chain = Chain::of(&self.history, project);
        self.progress = Progress::new(Engine::new(plan, project), chain, waker);
    }

    pub fn steps_changed(&mut self) {
        self.is_chain_stale = true;
    }

    pub fn scene(&self) -> Option<Arc<Scene>> {
        self.progress.scene.clone()
    }

    /// The module of the selected step, or of the last step before it that gives one.
    fn scene_key(&self) -> SceneKey {
        let chain = &self.progress.chain;
        let count = chain.count_at(self.history.cursor()).min(self.progress.reach());
        SceneKey { key: chain.keys[count], count, is_total: self.viewer.is_total && count > 0 }
    }

    /// Whether the panes have caught up with the selected step.
    pub fn is_current(&self) -> bool {
        self.progress.shows(self.scene_key())
    }

    /// A step that is pending, off or failed has no diff.
    pub fn shows_code(&self) -> bool {
        self.status(self.history.cursor()).has_module() || self.viewer.mode == Mode::Listing
    }

    pub fn is_editing(&self) -> bool {
        self.edits.is_busy()
    }

    pub fn is_working(&self) -> bool {
        self.progress.is_busy()
            || self.edits.is_busy()
            || self.hashing.is_busy()
            || self.provenance.is_working()
            || self.viewer.is_working()
    }

    /// A key that acts on what is shown waits until that is the selected step.
    pub fn must_wait(&self, action: Action) -> bool {
        use Action::*;
        let acts_on_scene = matches!(
            action,
            Nop | NopZeroing | InlineNext | InlineEvery | Mark | Search | PickPass
        );
        let browses = matches!(action, Move(_)) && self.progress.scene.is_none();
        let acts_on_cursor =
            matches!(
                action,
                SetValue | ForceBranch | ReturnHere | ShowValue | Graft | EditFunction
            ) || matches!(action, StripDebug | Uses | ChangeInput | FirstProblem | Origin)
                || matches!(action, Forward | Backward | NextRound | PreviousRound);
        let moves_cursor = matches!(action, NextMatch | PreviousMatch | Listing | Fold)
            || matches!(action, Move(_) | Open) && self.focus == Pane::Code;
        self.edits.is_busy() && !action.only_looks()
            || (acts_on_scene || acts_on_cursor) && !self.is_current()
            || acts_on_cursor && self.viewer.values.is_unsettled()
            || (acts_on_cursor || moves_cursor) && self.viewer.is_unsettled()
            || browses
    }

    pub fn steps_to_write(&self, is_final: bool) -> usize {
        self.progress.chain.count_at(if is_final { usize::MAX } else { self.history.cursor() })
    }

    pub fn advance(&mut self, project: &Project, dialog: &mut Dialog) {
        while let Some(hash) = self.hashing.next() {
            self.hash = Some(hash);
        }
        while let Some(edit) = self.edits.next() {
            self.finish_edit(edit, dialog);
        }
        if std::mem::take(&mut self.is_chain_stale) {
            self.progress.follow(Chain::of(&self.history, project));
            self.expire_suspects();
        }
        if self.progress.absorb(self.scene_key()) {
            self.show_scene();
        }
        if self.is_current() {
            self.select_wanted_function(dialog);
            self.select_wanted_instruction();
        }
        self.provenance.advance(&self.progress.engine);
        self.list_steps();
        self.viewer.advance();
        self.follow_values(dialog);
        // Before the first frame the list has no height yet.
        let reach = usize::from(self.step_cursor.area.height).max(24);
        let count_at = |row: usize| {
            let cursor = self.step_rows.get(row).copied().unwrap_or(usize::MAX);
            self.progress.chain.count_at(cursor)
        };
        let row = self.step_cursor.row;
        let visible = count_at(row.saturating_sub(reach))..count_at(row + reach) + 1;
        let shows_output = self.viewer.mode == Mode::Output;
        self.progress.schedule(&Demand { scene_key: self.scene_key(), shows_output, visible });
    }

    fn show_scene(&mut self) {
        let Some(scene) = self.scene() else { return };
        self.functions.rebuild(&scene);
        if self.real.is_some() && self.viewer.subject.is_none() {
            let entry = scene.module.globals.entry_points().first();
            if let Some(entry) = entry {
                self.functions.select(entry.function, &scene);
            }
        }
        self.viewer.show(&scene, self.functions.selected().map(|row| row.function));
    }

    fn select_wanted_function(&mut self, dialog: &mut Dialog) {
        let Some((wanted, scene)) = self.wanted_function.take().zip(self.scene()) else { return };
        let (WantedFunction::Typed(selector) | WantedFunction::Culprit(selector)) = &wanted;
        match scene.table.require(selector).map(|found| found.ids.first().copied()) {
            Ok(Some(function)) => {
                self.functions.select(function, &scene);
                self.viewer.follow(function);
            }
            Err(error) if matches!(wanted, WantedFunction::Typed(_)) => {
                dialog.say(Tone::Warning, format!("at this step, {error}"))
            }
            _ => {}
        }
    }

    fn select_wanted_instruction(&mut self) {
        let Some((id, scene)) = self.wanted_instruction.take().zip(self.scene()) else { return };
        let before = || scene.before.as_ref()?.0.site_of(id).map(Spot::before);
        let spot = scene.module.site_of(id).map(Spot::after).or_else(before);
        for spot in spot {
            self.go_to(spot);
        }
    }

    pub fn is_searching(&self) -> bool {
        match self.focus {
            Pane::Code => self.viewer.search.is_active(),
            Pane::Functions | Pane::Steps => !self.functions.found.is_empty(),
        }
    }

    /// Whether only its debug info makes the input invalid, and no step strips that yet.
    pub fn offers_to_strip(&self) -> bool {
        let is_missing = |cure: &Step| {
            !self.history.slots().iter().any(|it| it.is_on && it.step.key() == cure.key())
        };
        self.progress.engine.debug_cure().is_some_and(is_missing)
    }

    fn list_steps(&mut self) {
        let selected = self.history.cursor();
        let is_hidden = |cursor: usize| {
            self.hides_unchanged
                && cursor != selected
                && matches!(self.status(cursor), Status::Done(counts) if !counts.is_changed)
        };
        self.step_rows = (0..=self.history.slots().len()).filter(|&it| !is_hidden(it)).collect();
        // During a bisect the list scrolls to the suspects.
        let suspects =
            self.suspects.iter().filter(|it| !it.is_final).find_map(|it| it.steps.as_ref());
        let in_sight = suspects.and_then(|it| it.get(it.len() / 2)).map_or(selected, |&it| it);
        self.step_cursor.row = self.step_rows.partition_point(|&it| it < in_sight);
    }
}
