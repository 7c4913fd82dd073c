//! The keys that change the list of steps.

use super::screen::Edit;
use super::{ShaderScreen, Status, viewer::Mode};
use crate::host::text::printable;
use crate::passes::Stub;
use crate::session::{InlineTarget, Step, single_sites};
use crate::tui::field::Field;
use crate::tui::keys::Action;
use crate::tui::overlay::{Dialog, Purpose, Question, Tone};
use crate::tui::project::Project;

/// A refusal, in words for the user.
pub type Attempt = Result<(), String>;

impl ShaderScreen {
    pub(super) fn edit(&mut self, action: Action, project: &Project, dialog: &mut Dialog) {
        let attempt = match action {
            Action::Nop => self.nop(Stub::default(), dialog),
            Action::NopZeroing => self.nop(Stub { zero_outputs: true, ..Stub::default() }, dialog),
            Action::InlineNext => self.inline_next(dialog),
            Action::InlineEvery => self.inline_every(dialog),
            Action::Mark => self.toggle_keep(dialog),
            Action::Step => self.step(project, dialog),
            Action::StepAll => self.run_until(self.history.slots().len(), project, dialog),
            Action::Undo => self.history.undo().then_some(()).ok_or("nothing to undo".into()),
            Action::Redo => self.history.redo().then_some(()).ok_or("nothing to redo".into()),
            Action::Switch | Action::Remove | Action::MoveDown | Action::MoveUp => {
                self.rearrange(action, dialog)
            }
            Action::SetValue
            | Action::ForceBranch
            | Action::ReturnHere
            | Action::ShowValue
            | Action::StripDebug => self.edit_code(action, dialog),
            Action::Graft => match &project.launch.good {
                Some((path, _)) => self.graft(path),
                None => self
                    .function_in_sight()
                    .map(|_| dialog.prompt(Purpose::GoodBuild, Field::default())),
            },
            _ => Ok(()),
        };
        self.steps_changed();
        dialog.refuse(attempt);
    }

    /// New steps go where the module on the screen is: before a step that gave none.
    pub fn insert(&mut self, steps: Vec<Step>, dialog: &mut Dialog) {
        self.retreat_to_shown();
        self.history.insert(steps);
        self.show_result();
        self.warn_of_retargeting(dialog);
    }

    fn retreat_to_shown(&mut self) {
        let (chain, shown) = (&self.progress.chain, self.scene_key().count);
        if shown < chain.count_at(self.history.cursor()) {
            self.history.select(chain.cursor_of(shown));
        }
    }

    fn show_result(&mut self) {
        self.steps_changed();
        self.functions.found.clear();
        // With values, the source shows what the step has changed.
        if self.viewer.is_source() && self.viewer.values.is_on {
            self.viewer.mode = Mode::Listing;
        } else if self.viewer.mode == Mode::Listing {
            self.viewer.mode = Mode::Diff;
        }
    }

    pub(super) fn finish_edit(&mut self, edit: Edit, dialog: &mut Dialog) {
        match edit {
            Edit::Insert(step) => {
                dialog.say(Tone::Plain, "a nop cannot be on trial, so it went before the pipeline");
                self.insert(vec![step], dialog);
            }
            Edit::Refused(refusal) => dialog.say(Tone::Warning, refusal),
            Edit::Prepare { step, count, has_moved } => {
                self.prepare(step, count, has_moved, dialog)
            }
            Edit::Offer(title, choices) => dialog.offer(title, choices),
            Edit::Inputs(engine) => {
                self.new_bindings = Some(engine.settings.bindings.clone());
                self.progress.change_inputs(engine);
                self.provenance.is_changed = true;
                dialog.say(Tone::Plain, "the input is changed; w saves it in the run: section");
            }
            Edit::Split { at, parts } => {
                self.history.run_split(at, parts);
                self.show_result();
            }
        }
    }

    fn prepare(&mut self, step: Step, count: usize, has_moved: bool, dialog: &mut Dialog) {
        let at = self.progress.chain.cursor_of(count);
        if !step.changes_behaviour() && at > self.history.pipeline_start() {
            self.history.select(at);
            self.history.insert(vec![step]);
            return self.show_result();
        }
        if has_moved {
            dialog.say(Tone::Plain, "an edit cannot be on trial, so it went before the pipeline");
        } else if at > self.history.pipeline_start() {
            dialog.say(
                Tone::Plain,
                "this edits what the passes above made, so they are no longer on trial",
            );
        }
        self.history.insert_preparing(at, step);
        self.show_result();
    }

    /// Behind the steps that have run, `s` catches up with them first.
    fn step(&mut self, project: &Project, dialog: &mut Dialog) -> Attempt {
        let cursor = self.history.cursor();
        let has_run = |it: &&usize| **it > cursor && **it <= self.history.pending_start();
        let later =
            self.step_rows.iter().filter(has_run).find(|&&it| self.history.slots()[it - 1].is_on);
        if let Some(&later) = later {
            self.history.select(later);
            return Ok(());
        }
        let at = self.history.pending().next().ok_or("no step is pending; p picks a pass")?;
        let Step::Inline(target @ InlineTarget { call: None, .. }) =
            &*self.history.slots()[at].step
        else {
            return self.run_until(at + 1, project, dialog);
        };
        let (engine, chain) = (self.progress.engine.clone(), self.progress.chain.clone());
        if self.progress.reach() < chain.steps.len() {
            return self.run_until(at + 1, project, dialog);
        }
        let target = target.clone();
        // If the step cannot be split, running it whole shows why.
        self.edits.spawn(move |_| {
            let module = engine.module(&chain, chain.steps.len());
            let parts = module.and_then(|module| single_sites(&target, &module, &engine.tools));
            Edit::Split { at, parts: parts.unwrap_or_default() }
        });
        Ok(())
    }

    pub(super) fn run_until(
        &mut self,
        end: usize,
        project: &Project,
        dialog: &mut Dialog,
    ) -> Attempt {
        self.history.pending().next().ok_or("no step is pending")?;
        self.history.run_until(end);
        self.show_result();
        self.ask_to_allow(end, project, dialog);
        Ok(())
    }

    /// Asks about the first command before `end` that may not run yet, and says if there is one.
    pub(super) fn ask_to_allow(&self, end: usize, project: &Project, dialog: &mut Dialog) -> bool {
        let mut enabled = self.history.slots()[..end].iter().filter(|slot| slot.is_on);
        let unallowed = enabled.find_map(|slot| project.unallowed_command(&slot.step));
        let Some(line) = unallowed else { return false };
        let text = "The options file wants to run this shell line, with your rights:";
        let shown = Tone::Warning.says(printable(line));
        dialog.confirm(Question::Allow(line.to_owned()), vec![Tone::Plain.says(text), shown]);
        true
    }

    pub(super) fn open_step(&mut self, project: &Project, dialog: &mut Dialog) {
        let cursor = self.history.cursor();
        match self.status(cursor) {
            Status::Pending => drop(self.run_until(cursor, project, dialog)),
            Status::NotAllowed(_) => drop(self.ask_to_allow(cursor, project, dialog)),
            _ => {
                let mut remarks = self.remarks();
                let step = self.history.selected().map(|slot| slot.step.to_string());
                remarks.insert(0, Tone::Plain.says(step.unwrap_or_else(|| "input".into())));
                dialog.show("Step", remarks);
            }
        }
    }

    fn rearrange(&mut self, action: Action, dialog: &mut Dialog) -> Attempt {
        let at = self.history.cursor().checked_sub(1).ok_or("the input is not a step")?;
        let before = (self.history.cursor(), self.history.pipeline_start());
        match action {
            Action::Switch => self.history.toggle(at),
            Action::Remove => self.history.remove(at),
            _ => {
                self.history.shift(at, action == Action::MoveDown).map_err(|it| it.to_string())?;
                match self.history.pipeline_start() {
                    start if start < before.1 => {
                        dialog.say(Tone::Plain, "now in the pipeline, on trial")
                    }
                    start if start > before.1 => {
                        dialog.say(Tone::Plain, "now before the pipeline, not on trial")
                    }
                    _ if self.history.cursor() == before.0 => return Ok(()),
                    _ => {}
                }
            }
        }
        self.warn_of_retargeting(dialog);
        Ok(())
    }

    fn warn_of_retargeting(&self, dialog: &mut Dialog) {
        let loose = self.history.retargeted(self.original.header.bound);
        let Some(&first) = loose.first() else { return };
        let more =
            if loose.len() > 1 { format!(" and {} more", loose.len() - 1) } else { String::new() };
        let step = &self.history.slots()[first].step;
        let why = "its position or its id depends on the steps before it";
        dialog.say(Tone::Warning, format!("`{step}`{more} may now mean another call: {why}"));
    }
}
