//! The list of steps: its history, what is known about each step, and the keys that change it.

use std::sync::Arc;

use super::chain::{Chain, SceneKey};
use super::engine::Engine;
use super::progress::{Demand, Progress};
use super::scene::Scene;
use super::status::Status;
use crate::host::text::printable;
use crate::ir::{Id, Site};
use crate::passes::code::CodeRef;
use crate::session::{History, InlineTarget, Plan, Selector, Step, apply_all, single_sites};
use crate::tui::cursor::{Cursor, Motion};
use crate::tui::jobs::{Jobs, Waker};
use crate::tui::keys::Action;
use crate::tui::overlay::{Attempt, Choice, Dialog, Question, Tone};
use crate::tui::project::Project;
use crate::workload::BindingSettings;

/// An edit that had to look at a module first.
pub enum Edit {
    Insert(Step),
    Split {
        at: usize,
        parts: Vec<Step>,
    },
    /// A step for the module after `count` steps, which may be earlier than the one that is shown.
    Prepare {
        step: Step,
        count: usize,
        has_moved: bool,
    },
    Refused(String),
    Offer(&'static str, Vec<Choice>),
    Inputs(Arc<Engine>),
}

pub struct StepList {
    pub history: History,
    pub progress: Progress,
    /// The places of the history's cursor that the list shows.
    pub rows: Vec<usize>,
    pub cursor: Cursor,
    pub hides_unchanged: bool,
    /// Whether the diff covers all the steps so far, and not only the selected one.
    pub is_total: bool,
    /// Exports that a `finalize-linkage` yet to be picked will keep.
    pub kept: Vec<Selector>,
    /// Changed inputs, which the options file has yet to take over.
    pub new_bindings: Option<Vec<BindingSettings>>,
    /// Whether a step has just run, whose result the panes have yet to turn to.
    pub has_new_result: bool,
    pub edits: Jobs<Edit>,
    /// The input's id bound. Steps hand out the ids from here on.
    first_new_id: u32,
    is_chain_stale: bool,
}

impl StepList {
    pub fn new(plan: Plan, first_new_id: u32, project: &Project, waker: &Waker) -> Self {
        let history = History::new(&plan);
        let chain = Chain::of(&history, project);
        Self {
            progress: Progress::new(Engine::new(plan, project), chain, waker),
            history,
            rows: Vec::new(),
            cursor: Cursor::default(),
            hides_unchanged: false,
            is_total: false,
            kept: Vec::new(),
            new_bindings: None,
            has_new_result: false,
            edits: Jobs::new(waker),
            first_new_id,
            is_chain_stale: true,
        }
    }

    /// Forgets all that was worked out, since the input or the tools may have changed.
    pub fn restart(&mut self, engine: Engine, project: &Project, waker: &Waker) {
        self.progress = Progress::new(engine, Chain::of(&self.history, project), waker);
    }

    pub fn note_change(&mut self) {
        self.is_chain_stale = true;
    }

    fn note_new_result(&mut self) {
        self.note_change();
        self.has_new_result = true;
    }

    /// Takes in finished edits, and says whether the steps may have changed.
    pub fn follow_edits(&mut self, project: &Project, dialog: &mut Dialog) -> bool {
        while let Some(edit) = self.edits.next() {
            self.finish_edit(edit, dialog);
        }
        let is_stale = std::mem::take(&mut self.is_chain_stale);
        if is_stale {
            self.progress.follow(Chain::of(&self.history, project));
        }
        is_stale
    }

    /// Works out the rows. The list scrolls to `in_sight`, or else to the selected step.
    pub fn list(&mut self, in_sight: Option<usize>) {
        let selected = self.history.cursor();
        let is_hidden = |cursor: usize| {
            self.hides_unchanged
                && cursor != selected
                && matches!(self.status(cursor), Status::Done(counts) if !counts.is_changed)
        };
        self.rows = (0..=self.history.slots().len()).filter(|&cursor| !is_hidden(cursor)).collect();
        self.cursor.row =
            self.rows.partition_point(|&cursor| cursor < in_sight.unwrap_or(selected));
    }

    /// Starts the jobs that the rows in sight and the selected step need.
    pub fn schedule(&mut self, shows_output: bool) {
        // Before the first frame the list has no height yet.
        let reach = usize::from(self.cursor.area.height).max(24);
        let count_at = |row: usize| {
            let cursor = self.rows.get(row).copied().unwrap_or(usize::MAX);
            self.progress.chain.count_at(cursor)
        };
        let row = self.cursor.row;
        let visible = count_at(row.saturating_sub(reach))..count_at(row + reach) + 1;
        self.progress.schedule(&Demand { scene_key: self.scene_key(), shows_output, visible });
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor.go(motion, self.rows.len());
        self.history.select(self.rows.get(self.cursor.row).copied().unwrap_or(0));
    }

    pub fn scene(&self) -> Option<Arc<Scene>> {
        self.progress.scene.clone()
    }

    /// The module of the selected step, or of the last step before it that gives one.
    pub fn scene_key(&self) -> SceneKey {
        let chain = &self.progress.chain;
        let count = chain.count_at(self.history.cursor()).min(self.progress.reach());
        SceneKey { key: chain.keys[count], count, is_total: self.is_total && count > 0 }
    }

    /// Whether the panes have caught up with the selected step.
    pub fn is_current(&self) -> bool {
        self.progress.shows(self.scene_key())
    }

    pub fn is_editing(&self) -> bool {
        self.edits.is_busy()
    }

    pub fn steps_to_write(&self, is_final: bool) -> usize {
        self.progress.chain.count_at(if is_final { usize::MAX } else { self.history.cursor() })
    }

    /// Whether only its debug info makes the input invalid, and no step strips that yet.
    pub fn offers_to_strip(&self) -> bool {
        let is_missing = |cure: &Step| {
            !self.history.slots().iter().any(|it| it.is_on && it.step.key() == cure.key())
        };
        self.progress.engine.debug_cure().is_some_and(is_missing)
    }

    /// For a place of the history's cursor.
    pub fn status(&self, cursor: usize) -> Status<'_> {
        let Some(slot) = self.history.slots().get(cursor.wrapping_sub(1)) else {
            return Status::Input;
        };
        let count = self.progress.chain.count_at(cursor);
        match (self.progress.counts(count), &*slot.step) {
            _ if !slot.is_on => Status::Off,
            _ if cursor > self.history.pending_start() => Status::Pending,
            _ if count > self.progress.reach() + 1 => Status::Unreached,
            (_, Step::Command(line)) if count > self.progress.chain.allowed => {
                Status::NotAllowed(line)
            }
            (Some(Ok(counts)), _) => Status::Done(*counts),
            (Some(Err(error)), _) => Status::Failed(error),
            (None, _) => Status::Working,
        }
    }

    /// New steps go where the module on the screen is: before a step that gave none.
    pub fn insert(&mut self, steps: Vec<Step>, dialog: &mut Dialog) {
        self.retreat_to_shown();
        self.history.insert(steps);
        self.note_new_result();
        self.warn_of_retargeting(dialog);
    }

    fn retreat_to_shown(&mut self) {
        let (chain, shown) = (&self.progress.chain, self.scene_key().count);
        if shown < chain.count_at(self.history.cursor()) {
            self.history.select(chain.cursor_of(shown));
        }
    }

    fn finish_edit(&mut self, edit: Edit, dialog: &mut Dialog) {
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
                dialog.say(Tone::Plain, "the input is changed; w saves it in the run: section");
            }
            Edit::Split { at, parts } => {
                self.history.run_split(at, parts);
                self.note_new_result();
            }
        }
    }

    fn prepare(&mut self, step: Step, count: usize, has_moved: bool, dialog: &mut Dialog) {
        let at = self.progress.chain.cursor_of(count);
        if !step.changes_behaviour() && at > self.history.pipeline_start() {
            self.history.select(at);
            self.history.insert(vec![step]);
            return self.note_new_result();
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
        self.note_new_result();
    }

    /// Behind the steps that have run, `s` catches up with them first.
    pub fn step(&mut self, project: &Project, dialog: &mut Dialog) -> Attempt {
        let cursor = self.history.cursor();
        let has_run = |it: &&usize| **it > cursor && **it <= self.history.pending_start();
        let later =
            self.rows.iter().filter(has_run).find(|&&it| self.history.slots()[it - 1].is_on);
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

    pub fn run_until(&mut self, end: usize, project: &Project, dialog: &mut Dialog) -> Attempt {
        self.history.pending().next().ok_or("no step is pending")?;
        self.history.run_until(end);
        self.note_new_result();
        self.ask_to_allow(end, project, dialog);
        Ok(())
    }

    /// Asks about the first command before `end` that may not run yet, and says if there is one.
    pub fn ask_to_allow(&self, end: usize, project: &Project, dialog: &mut Dialog) -> bool {
        let mut enabled = self.history.slots()[..end].iter().filter(|slot| slot.is_on);
        let unallowed = enabled.find_map(|slot| project.unallowed_command(&slot.step));
        let Some(line) = unallowed else { return false };
        let text = "The options file wants to run this shell line, with your rights:";
        let shown = Tone::Warning.says(printable(line));
        dialog.confirm(Question::Allow(line.to_owned()), vec![Tone::Plain.says(text), shown]);
        true
    }

    pub fn rearrange(&mut self, action: Action, dialog: &mut Dialog) -> Attempt {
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
        let loose = self.history.retargeted(Id(self.first_new_id));
        let Some(&first) = loose.first() else { return };
        let more =
            if loose.len() > 1 { format!(" and {} more", loose.len() - 1) } else { String::new() };
        let step = &self.history.slots()[first].step;
        let why = "its position or its id depends on the steps before it";
        dialog.say(Tone::Warning, format!("`{step}`{more} may now mean another call: {why}"));
    }

    /// The step is for the module after `count` steps. If its instruction, at `site` there, is
    /// older than the pipeline, it goes before that instead, which keeps every pass on trial.
    pub fn try_step(&mut self, step: Step, count: usize, site: Option<Site>) {
        let (engine, chain) = (self.progress.engine.clone(), self.progress.chain.clone());
        let start = chain.count_at(self.history.pipeline_start());
        self.edits.spawn(move |_| {
            let keeps_ids =
                start < count && !chain.steps[start..count].iter().any(Step::may_renumber);
            let is_older = keeps_ids
                && site.is_some_and(|site| {
                    let both =
                        engine.module(&chain, start).ok().zip(engine.module(&chain, count).ok());
                    both.is_some_and(|(earlier, later)| CodeRef::is_in_both(&earlier, &later, site))
                });
            if is_older && attempt(&engine, &chain, start, &step).is_ok() {
                return Edit::Prepare { step, count: start, has_moved: true };
            }
            match attempt(&engine, &chain, count, &step) {
                Ok(()) => Edit::Prepare { step, count, has_moved: false },
                Err(refusal) => Edit::Refused(refusal),
            }
        });
    }
}

/// Tries a step on the module after `count` steps.
fn attempt(engine: &Engine, chain: &Chain, count: usize, step: &Step) -> Result<(), String> {
    let module = engine.module(chain, count).map_err(|error| error.to_string())?;
    let outcome = apply_all(std::slice::from_ref(step), &module, &engine.tools);
    let edited = outcome.map_err(|failure| failure.error.to_string())?.module;
    match engine.validator.regression(&edited) {
        _ if edited.has_same_instructions(&module) => Err(format!("{step} would change nothing")),
        Some(message) if engine.validator.check(&module).is_valid() => {
            Err(format!("{step} would make the module invalid: {message}"))
        }
        _ => Ok(()),
    }
}
