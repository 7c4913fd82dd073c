//! The screen for one shader. It holds the parts, and passes each key to the one that it is for.

use std::path::PathBuf;

use ratatui::layout::Position;

use super::code_steps::{CodeSteps, shows_code};
use super::debugging::Debugger;
use super::engine::Engine;
use super::function_steps::FunctionSteps;
use super::inputs::InputEditor;
use super::panes::{Panes, WantedFunction};
use super::provenance::Provenance;
use super::remarks::{remark_of, remarks};
use super::reproducer::InactiveInputs;
use super::status::Status;
use super::step_list::StepList;
use super::traces::{Goal, Problem};
use super::trial::Trial;
use super::viewer::{Mode, Viewer};
use crate::host::wording::counted;
use crate::ir::{Module, ShaderHash};
use crate::passes::Stub;
use crate::session::{Plan, Selector};
use crate::tui::cursor::Motion;
use crate::tui::field::Field;
use crate::tui::jobs::{Jobs, Waker};
use crate::tui::keys::{Action, Pane};
use crate::tui::overlay::{Dialog, Purpose, Remark, Tone};
use crate::tui::project::Project;
use crate::tui::real_inputs::{Fault, RealInputs};
use crate::workload::RunSettings;

pub struct ShaderScreen {
    pub path: PathBuf,
    /// As it was read, before an options file has set its specialisation constants.
    pub original: Module,
    /// It would be a third of a large shader's first frame, so that does not wait for it.
    pub hash: Option<ShaderHash>,
    hashing: Jobs<ShaderHash>,
    /// Whether the options file has put another module in its place.
    pub is_substituted: bool,
    /// What there was to say on loading. It is shown with the input.
    pub opening_remarks: Vec<Remark>,
    pub real: Option<RealInputs>,
    pub provenance: Provenance,
    pub steps: StepList,
    pub panes: Panes,
    pub trial: Trial,
    pub inputs: InputEditor,
    inactive_inputs: Option<InactiveInputs>,
}

impl ShaderScreen {
    pub fn new(
        path: PathBuf,
        original: Module,
        plan: Plan,
        project: &Project,
        waker: &Waker,
    ) -> Self {
        let (mut hashing, module) = (Jobs::new(waker), original.clone());
        hashing.spawn(move |_| module.hash());
        Self {
            hash: None,
            hashing,
            is_substituted: plan.is_substituted,
            opening_remarks: plan.notes.iter().map(remark_of).collect(),
            real: project.launch.real.clone(),
            provenance: Provenance::new(waker),
            steps: StepList::new(plan, original.header.bound, project, waker),
            panes: Panes::new(waker),
            trial: Trial::default(),
            inputs: InputEditor::default(),
            inactive_inputs: None,
            path,
            original,
        }
    }

    pub fn code_steps(&mut self) -> CodeSteps<'_> {
        CodeSteps { steps: &mut self.steps, panes: &self.panes }
    }

    pub fn function_steps(&mut self) -> FunctionSteps<'_> {
        FunctionSteps {
            steps: &mut self.steps,
            functions: &self.panes.functions,
            original: &self.original,
        }
    }

    pub fn debugger(&mut self) -> Debugger<'_> {
        Debugger { panes: &mut self.panes, steps: &self.steps, real: self.real.as_ref() }
    }

    pub fn shows_code(&self) -> bool {
        shows_code(&self.steps, &self.panes)
    }

    pub fn is_at_rest(&self) -> bool {
        self.panes.is_at_rest(self.real.is_some())
    }

    pub fn remarks(&self) -> Vec<Remark> {
        remarks(&self.steps, self.real.as_ref(), &self.opening_remarks)
    }

    pub fn reload(&mut self, plan: Plan, project: &Project, waker: &Waker) {
        self.steps.history.reload(&plan);
        self.inactive_inputs = None;
        self.restart(plan, project, waker);
    }

    /// Takes the steps and the inputs of a reproducer in place of the present ones.
    pub fn open_finding(
        &mut self,
        (plan, run): (Plan, RunSettings),
        culprit: Option<String>,
        project: &mut Project,
        waker: &Waker,
    ) {
        self.inactive_inputs = InactiveInputs::adopt(&plan, &mut self.steps, project);
        project.set_inputs(run);
        self.restart(plan, project, waker);
        self.panes.wanted_function = culprit.map(Selector::new).map(WantedFunction::Culprit);
    }

    pub fn give_inputs_back(&mut self, project: &mut Project) {
        if let Some(inputs) = self.inactive_inputs.take() {
            inputs.give_back(project);
        }
    }

    fn restart(&mut self, plan: Plan, project: &Project, waker: &Waker) {
        self.trial.suspects = None;
        self.is_substituted = plan.is_substituted;
        self.opening_remarks = plan.notes.iter().map(remark_of).collect();
        self.steps.restart(Engine::new(plan, project), project, waker);
    }

    /// Takes in finished jobs, brings the parts into step with each other, and starts new jobs.
    pub fn advance(&mut self, project: &mut Project, dialog: &mut Dialog, waker: &Waker) {
        if let Some(inputs) = &mut self.inactive_inputs {
            inputs.follow(&mut self.steps, project, waker);
        }
        while let Some(hash) = self.hashing.next() {
            self.hash = Some(hash);
        }
        if self.steps.follow_edits(project, dialog) {
            self.trial.expire(&self.steps);
        }
        if let Some(bindings) = self.steps.new_bindings.take() {
            self.provenance.is_changed = true;
            project.set_bindings(bindings);
        }
        if std::mem::take(&mut self.steps.has_new_result) {
            self.panes.show_result();
        }
        let is_new = self.steps.progress.absorb(self.steps.scene_key());
        self.panes.scene = self.steps.scene();
        if is_new {
            self.panes.show_scene(self.real.is_some());
        }
        if self.steps.is_current() {
            self.panes.select_wanted(dialog);
        }
        self.provenance.advance(&self.steps.progress.engine);
        self.steps.list(self.trial.step_in_sight());
        self.panes.viewer.advance();
        self.debugger().follow_values(dialog);
        self.steps.schedule(self.panes.viewer.mode == Mode::Output);
    }

    pub fn act(&mut self, action: Action, project: &Project, dialog: &mut Dialog) {
        let output = self.steps.progress.run.as_ref().map(|(_, output)| &**output);
        if self.panes.act(action, output, dialog) {
            return;
        }
        match action {
            Action::Move(motion) => self.go(self.panes.focus, motion),
            Action::NextStep => self.steps.go(Motion::Rows(1)),
            Action::PreviousStep => self.steps.go(Motion::Rows(-1)),
            Action::HideUnchanged => self.steps.hides_unchanged ^= true,
            Action::Total => self.steps.is_total ^= true,
            Action::Open => self.open(project, dialog),
            Action::ChangeInput => self.inputs.choose(&mut self.steps, &self.panes, dialog),
            Action::Values
            | Action::PickInvocation
            | Action::FirstProblem
            | Action::Origin
            | Action::Uses
            | Action::Forward
            | Action::Backward
            | Action::NextRound
            | Action::PreviousRound => {
                let attempt = self.debugger().debug(action, dialog);
                dialog.refuse(attempt);
            }
            Action::Run if self.panes.viewer.mode == Mode::Output => {
                self.panes.viewer.set_mode(Mode::Diff)
            }
            Action::Run => {
                self.steps.progress.run_all();
                self.panes.viewer.set_mode(Mode::Output);
            }
            _ => self.edit(action, project, dialog),
        }
    }

    fn go(&mut self, pane: Pane, motion: Motion) {
        match pane {
            Pane::Functions => self.panes.go_among_functions(motion),
            Pane::Steps => self.steps.go(motion),
            Pane::Code => self.panes.go_in_code(motion),
        }
    }

    fn open(&mut self, project: &Project, dialog: &mut Dialog) {
        match self.panes.focus {
            Pane::Functions => self.panes.open_function(),
            Pane::Steps => self.open_step(project, dialog),
            Pane::Code if self.panes.viewer.mode == Mode::Output => {}
            Pane::Code => self.panes.jump(Viewer::open),
        }
    }

    /// Does what the command line asks for. Passes from `--opt` alone are there to be walked.
    pub fn start(&mut self, project: &Project, dialog: &mut Dialog) {
        let (launch, all) = (&project.launch, self.steps.history.slots().len());
        let is_walk = all > 0 && launch.options_path.as_ref().is_none_or(|path| !path.exists());
        let selected = launch.step.map(|number| self.steps.progress.chain.cursor_of(number));
        self.steps.history.run_until(if is_walk { all } else { selected.unwrap_or(0) });
        self.steps.history.select(selected.unwrap_or(0));
        self.steps.history.forget_undo();
        self.panes.wanted_function =
            launch.function.as_ref().map(Selector::new).map(WantedFunction::Typed);
        if let Some(real) = &self.real {
            self.panes.viewer.values.choose(real.invocation);
            self.panes.focus = Pane::Code;
            if let Some(it) = real.fault.clone() {
                self.panes.viewer.values.seek(Goal::Fault(it));
            }
        } else if launch.good.is_some() && launch.step.is_none() && launch.function.is_none() {
            self.panes
                .viewer
                .values
                .seek(Goal::Problem { first: Problem::Wrong, is_chosen: false });
            self.panes.is_seeking_unasked = true;
        }
        match self.steps.history.pending().count() {
            _ if is_walk && launch.function.is_none() => self.panes.focus = Pane::Steps,
            0 => {}
            count => dialog
                .say(Tone::Plain, format!("{}: s runs the next", counted(count, "pending step"))),
        }
    }

    /// For a fault that was settled only after its invocation had been opened.
    pub fn learn_of(&mut self, fault: Fault) {
        if self.steps.history.cursor() == 0 {
            self.panes.viewer.values.seek(Goal::Fault(fault.clone()));
        }
        if let Some(real) = &mut self.real {
            real.fault = Some(fault.clone());
        }
    }

    pub fn is_working(&self) -> bool {
        self.steps.progress.is_busy()
            || self.steps.edits.is_busy()
            || self.hashing.is_busy()
            || self.provenance.is_working()
            || self.panes.viewer.is_working()
    }

    /// A key that acts on what is shown waits until that is the selected step.
    pub fn must_wait(&self, action: Action) -> bool {
        use Action::*;
        let acts_on_scene = matches!(
            action,
            Nop | NopZeroing | InlineNext | InlineEvery | Mark | Search | PickPass
        );
        let browses = matches!(action, Move(_)) && self.steps.progress.scene.is_none();
        let acts_on_cursor =
            matches!(
                action,
                SetValue | ForceBranch | ReturnHere | ShowValue | Graft | EditFunction
            ) || matches!(action, StripDebug | Uses | ChangeInput | FirstProblem | Origin)
                || matches!(action, Forward | Backward | NextRound | PreviousRound);
        let moves_cursor = matches!(action, NextMatch | PreviousMatch | Listing | Fold)
            || matches!(action, Move(_) | Open) && self.panes.focus == Pane::Code;
        self.steps.edits.is_busy() && !action.only_looks()
            || (acts_on_scene || acts_on_cursor) && !self.steps.is_current()
            || acts_on_cursor && self.panes.viewer.values.is_unsettled()
            || (acts_on_cursor || moves_cursor) && self.panes.viewer.is_unsettled()
            || browses
    }

    /// A click or a turn of the wheel. Says whether it was a click on the selected row.
    pub fn point(&mut self, position: Position, wheel: Option<isize>) -> bool {
        let Some(&(pane, _)) = self.panes.areas.iter().find(|(_, area)| area.contains(position))
        else {
            return false;
        };
        let cursor = match pane {
            Pane::Functions => self.panes.functions.cursor,
            Pane::Steps => self.steps.cursor,
            Pane::Code => self.panes.viewer.cursor,
        };
        match wheel {
            Some(rows) if pane == Pane::Code && self.panes.viewer.mode != Mode::Output => {
                self.panes.viewer.cursor.scroll(rows, self.panes.viewer.len())
            }
            Some(rows) => self.go(pane, Motion::Rows(rows.signum())),
            None if pane == Pane::Code && self.panes.viewer.mode == Mode::Output => {
                self.panes.focus = pane;
                if let Some(pixel) = self
                    .steps
                    .progress
                    .run
                    .as_ref()
                    .and_then(|(_, output)| self.panes.pixel_at(position, output))
                {
                    self.panes.viewer.values.seek(pixel);
                }
            }
            None => {
                let had_focus = std::mem::replace(&mut self.panes.focus, pane) == pane;
                let row = cursor.row_at(position).and_then(|row| match pane {
                    Pane::Code => {
                        Some(self.panes.viewer.placed.iter().find(|it| it.1.contains(position))?.0)
                    }
                    _ => Some(row),
                });
                let Some(row) = row else { return false };
                self.go(pane, Motion::Rows(row as isize - cursor.row as isize));
                if pane == Pane::Code {
                    self.panes.viewer.point_at(usize::from(position.x - cursor.area.x));
                }
                return had_focus && row == cursor.row;
            }
        }
        false
    }

    fn edit(&mut self, action: Action, project: &Project, dialog: &mut Dialog) {
        let attempt = match action {
            Action::Nop => self.function_steps().nop(Stub::default(), dialog),
            Action::NopZeroing => {
                self.function_steps().nop(Stub { zero_outputs: true, ..Stub::default() }, dialog)
            }
            Action::InlineNext => self.function_steps().inline_next(dialog),
            Action::InlineEvery => self.function_steps().inline_every(dialog),
            Action::Mark => self.function_steps().toggle_keep(dialog),
            Action::Step => self.steps.step(project, dialog),
            Action::StepAll => {
                self.steps.run_until(self.steps.history.slots().len(), project, dialog)
            }
            Action::Undo => self.steps.history.undo().then_some(()).ok_or("nothing to undo".into()),
            Action::Redo => self.steps.history.redo().then_some(()).ok_or("nothing to redo".into()),
            Action::Switch | Action::Remove | Action::MoveDown | Action::MoveUp => {
                self.steps.rearrange(action, dialog)
            }
            Action::SetValue
            | Action::ForceBranch
            | Action::ReturnHere
            | Action::ShowValue
            | Action::StripDebug => self.code_steps().edit_code(action, dialog),
            Action::Graft => match &project.launch.good {
                Some((path, _)) => self.code_steps().graft(path),
                None => self
                    .panes
                    .function_in_sight()
                    .map(|_| dialog.prompt(Purpose::GoodBuild, Field::default())),
            },
            _ => Ok(()),
        };
        self.steps.note_change();
        dialog.refuse(attempt);
    }

    fn open_step(&mut self, project: &Project, dialog: &mut Dialog) {
        let cursor = self.steps.history.cursor();
        match self.steps.status(cursor) {
            Status::Pending => drop(self.steps.run_until(cursor, project, dialog)),
            Status::NotAllowed(_) => drop(self.steps.ask_to_allow(cursor, project, dialog)),
            _ => {
                let mut remarks = self.remarks();
                let step = self.steps.history.selected().map(|slot| slot.step.to_string());
                remarks.insert(0, Tone::Plain.says(step.unwrap_or_else(|| "input".into())));
                dialog.show("Step", remarks);
            }
        }
    }
}
