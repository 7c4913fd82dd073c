//! The keys that change the list of steps.

use super::scene::{Mark, Scene};
use super::{ShaderScreen, Status, viewer::Mode};
use crate::ir::{CallGraph, FunctionSummary, Module};
use crate::passes::Stub;
use crate::session::{FunctionTable, InlineTarget, PassInfo, Selector, Step, single_sites};
use crate::tui::keys::Action;
use crate::tui::overlay::{Dialog, Question, Tone};
use crate::tui::project::Project;

/// An edit that had to look at a module first.
pub enum Edit {
    Insert(Result<Step, String>),
    Split { at: usize, parts: Vec<Step> },
}

/// A refusal, in words for the user.
type Attempt = Result<(), String>;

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
            _ => Ok(()),
        };
        self.steps_changed();
        attempt.unwrap_or_else(|refusal| dialog.say(Tone::Warning, refusal));
    }

    pub fn pick(&mut self, pass: &PassInfo, dialog: &mut Dialog) {
        let step = match (pass.name, &pass.bare) {
            (_, Some(Step::FinalizeLinkage { .. })) => {
                Ok(Some(Step::FinalizeLinkage { keep: std::mem::take(&mut self.kept) }))
            }
            (_, Some(step)) => Ok(Some(step.clone())),

            ("nop", _) => self.nop(Stub::default(), dialog).map(|()| None),
            ("inline", _) => self.inline_every(dialog).map(|()| None),
            _ => self
                .target()
                .map(|(scene, it)| Some(Step::DontInline(vec![scene.table.selector_for(it.id)]))),
        };
        match step {
            Ok(step) => step.into_iter().for_each(|step| self.insert(vec![step], dialog)),
            Err(refusal) => dialog.say(Tone::Warning, refusal),
        }
    }

    /// New steps go where the module on the screen is: before a step that gave none.
    pub fn insert(&mut self, steps: Vec<Step>, dialog: &mut Dialog) {
        self.retreat_to_shown();
        self.history.insert(steps);
        self.show_result();
        self.warn_of_retargeting(dialog);
    }

    fn retreat_to_shown(&mut self) {
        let (chain, shown) = (&self.progress.chain, self.shot().count);
        if shown < chain.count_at(self.history.cursor()) {
            self.history.select(chain.cursor_of(shown));
        }
    }

    fn show_result(&mut self) {
        self.steps_changed();
        if self.viewer.mode == Mode::Listing {
            self.viewer.mode = Mode::Diff;
        }
    }

    pub(super) fn finish_edit(&mut self, edit: Edit, dialog: &mut Dialog) {
        match edit {
            Edit::Insert(Ok(step)) => {
                dialog.say(Tone::Plain, "a nop cannot be on trial, so it went before the pipeline");
                self.insert(vec![step], dialog);
            }
            Edit::Insert(Err(refusal)) => dialog.say(Tone::Warning, refusal),
            Edit::Split { at, parts } => {
                self.history.run_split(at, parts);
                self.show_result();
            }
        }
    }

    fn target(&self) -> Result<(&Scene, &FunctionSummary), String> {
        let scene = self.progress.scene.as_deref();
        let found =
            scene.and_then(|it| Some((it, it.table.get(self.functions.selected()?.function)?)));
        found.ok_or_else(|| "no function is selected".to_owned())
    }

    fn nop(&mut self, stub: Stub, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        let name = &function.name;
        if !function.has_body {
            return Err(format!("{name} is an import, so it has no body to nop; nop its callers"));
        }
        if scene.marks.get(&function.id) == Some(&Mark::Nop) {
            return Err(format!("{name} is already a nop; switch that step off to get it back"));
        }
        let nop = move |selector| Step::Nop { functions: vec![selector], stub };
        let step = nop(scene.table.selector_for(function.id));
        let (chain, shown) = (self.progress.chain.clone(), scene.shot.count);
        let count = chain.count_at(self.history.place_for(&step));
        if count >= shown {
            self.insert(vec![step], dialog);
            return Ok(());
        }
        let (engine, function) = (self.progress.engine.clone(), function.clone());
        self.edits.spawn(move |_| {
            let module = engine.module(&chain, count).map_err(|error| error.to_string());
            let passed = &chain.steps[count..shown];
            Edit::Insert(module.and_then(|it| selector_before(&it, passed, &function)).map(nop))
        });
        Ok(())
    }

    fn inline_next(&mut self, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        let graph = CallGraph::of(&scene.module);
        let sites = graph.sites_of(function.id);
        // A call that is still there after its step was refused, and would be again.
        let tried: Vec<_> = (self.progress.chain.steps[..scene.shot.count].iter().rev())
            .take_while(|step| !step.is_outside())
            .filter_map(|step| if let Step::Inline(target) = step { target.call } else { None })
            .collect();
        let untried = || sites.iter().copied().find(|site| !tried.contains(&site.call));
        let site = match self.functions.selected().and_then(|row| row.site).or_else(untried) {
            Some(site) => site,
            None if sites.is_empty() => return Err(format!("nothing calls {}", function.name)),
            None => {
                return Err(format!(
                    "every call of {} was refused; its step says why",
                    function.name
                ));
            }
        };
        self.insert(vec![Step::Inline(InlineTarget::of_site(site, &graph, &scene.table))], dialog);
        Ok(())
    }

    fn inline_every(&mut self, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        if function.call_sites == 0 {
            return Err(format!("nothing calls {}", function.name));
        }
        let callees = vec![scene.table.selector_for(function.id)];
        self.insert(vec![Step::Inline(InlineTarget { callees, ..Default::default() })], dialog);
        Ok(())
    }

    /// Changes the list's `finalize-linkage` if it has one, and else the one yet to be picked.
    fn toggle_keep(&mut self, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        let name = function.name.clone();
        if !self.original.globals.linkage(function.id).is_exported()
            && !function.linkage.is_exported()
        {
            return Err(format!(
                "{name} is not an export, so finalize-linkage has nothing to keep"
            ));
        }
        let mut slots = self.history.slots().iter().enumerate();
        let found = slots.find_map(|(at, slot)| match &*slot.step {
            Step::FinalizeLinkage { keep } if slot.is_on => Some((at, keep)),
            _ => None,
        });
        let (at, old) = (found.map(|it| it.0), found.map_or(&self.kept, |it| it.1));
        let others = old.iter().filter(|it| scene.table.matches(it).ids != [function.id]);
        let mut keep: Vec<Selector> = others.cloned().collect();
        let is_kept = keep.len() == old.len();
        keep.extend(is_kept.then(|| scene.table.selector_for(function.id)));
        match at {
            Some(at) => self.history.replace(at, Step::FinalizeLinkage { keep }),
            None => self.kept = keep,
        }
        let verb = if is_kept { "keeps" } else { "no longer keeps" };
        dialog.say(Tone::Plain, format!("finalize-linkage {verb} {name}"));
        Ok(())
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
            let parts = module.and_then(|module| single_sites(&target, &module, &engine.toolbox));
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
        let barred = self.history.slots()[..end].iter().find_map(|slot| match &*slot.step {
            Step::Command(line) if slot.is_on && !project.allows(line) => Some(line),
            _ => None,
        });
        let Some(line) = barred else { return false };
        let text = "The options file wants to run this shell line, with your rights:";
        let shown = Tone::Warning.says(crate::host::text::printable(line));
        dialog.confirm(Question::Allow(line.clone()), vec![Tone::Plain.says(text), shown]);
        true
    }

    pub(super) fn open_step(&mut self, project: &Project, dialog: &mut Dialog) {
        let cursor = self.history.cursor();
        match self.status(cursor) {
            Status::Pending => drop(self.run_until(cursor, project, dialog)),
            Status::Barred(_) => drop(self.ask_to_allow(cursor, project, dialog)),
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

/// Names a function in the module before the pipeline, given the passes since.
fn selector_before(
    module: &Module,
    passed: &[Step],
    function: &FunctionSummary,
) -> Result<Selector, String> {
    let table = FunctionTable::of(module);

    let has_name = !function.full_name.starts_with('%');
    let namesakes = || table.functions().iter().filter(|it| it.full_name == function.full_name);
    let id = match (namesakes().count(), namesakes().next()) {
        (1, Some(only)) if has_name => Some(only.id),
        _ => table
            .get(function.id)
            .map(|it| it.id)
            .filter(|_| !passed.iter().any(Step::may_renumber)),
    };
    id.map(|id| table.selector_for(id)).ok_or_else(|| {
        format!(
            "{} cannot be traced back through the pipeline; nop it at an earlier step",
            function.name
        )
    })
}
