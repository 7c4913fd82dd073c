//! The keys that make a step for the selected function.

use super::functions::FunctionList;
use super::scene::{Mark, Scene};
use super::step_list::{Edit, StepList};
use crate::ir::{CallGraph, FunctionSummary, Module};
use crate::passes::Stub;
use crate::session::{FunctionTable, InlineTarget, Keep, PassInfo, Selector, Step, Stubs};
use crate::tui::overlay::{Attempt, Dialog, Tone};

/// It adds steps, and only reads the function list.
pub struct FunctionSteps<'a> {
    pub steps: &'a mut StepList,
    pub functions: &'a FunctionList,
    /// The module before any step.
    pub original: &'a Module,
}

impl FunctionSteps<'_> {
    pub fn pick(&mut self, pass: &PassInfo, dialog: &mut Dialog) {
        let step = match (pass.about.name, &pass.bare) {
            (_, Some(Step::FinalizeLinkage(_))) => {
                Ok(Some(Step::FinalizeLinkage(Keep(std::mem::take(&mut self.steps.kept)))))
            }
            (_, Some(step)) => Ok(Some(step.clone())),

            ("nop", _) => self.nop(Stub::default(), dialog).map(|()| None),
            ("inline", _) => self.inline_every(dialog).map(|()| None),
            ("hide-result", _) => self.selector().map(|it| Some(Step::HideResult(vec![it]))),
            ("define-imports", _) => self.selector().map(|it| {
                Some(Step::DefineImports(Stubs { functions: vec![it], stub: Stub::default() }))
            }),
            ("dont-inline", _) => self.selector().map(|it| Some(Step::DontInline(vec![it]))),
            _ => Err(format!("e edits the options file; there, write `{}`", pass.about.example)),
        };
        match step {
            Ok(step) => step.into_iter().for_each(|step| self.steps.insert(vec![step], dialog)),
            Err(refusal) => dialog.say(Tone::Warning, refusal),
        }
    }

    fn selector(&self) -> Result<Selector, String> {
        self.target().map(|(scene, it)| scene.table.selector_for(it.id))
    }

    fn target(&self) -> Result<(&Scene, &FunctionSummary), String> {
        if self.functions.selected().is_some_and(|row| row.inlined.is_some()) {
            return Err("this was inlined, so only its code is left; Enter goes there".to_owned());
        }
        let scene = self.steps.progress.scene.as_deref();
        let found =
            scene.and_then(|it| Some((it, it.table.get(self.functions.selected()?.function)?)));
        found.ok_or_else(|| "no function is selected".to_owned())
    }

    pub fn nop(&mut self, stub: Stub, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        let name = &function.name;
        if !function.has_body {
            return Err(format!("{name} is an import, so it has no body to nop; nop its callers"));
        }
        if scene.marks.get(&function.id) == Some(&Mark::Nop) {
            return Err(format!("{name} is already a nop; switch that step off to get it back"));
        }
        let nop = move |selector| Step::Nop(Stubs { functions: vec![selector], stub });
        let step = nop(scene.table.selector_for(function.id));
        let (chain, shown) = (self.steps.progress.chain.clone(), scene.scene_key.count);
        let count = chain.count_at(self.steps.history.place_for(&step));
        if count >= shown {
            self.steps.insert(vec![step], dialog);
            return Ok(());
        }
        let (engine, function) = (self.steps.progress.engine.clone(), function.clone());
        self.steps.edits.spawn(move |_| {
            let module = engine.module(&chain, count).map_err(|error| error.to_string());
            let keeps_ids = !chain.steps[count..shown].iter().any(Step::may_renumber);
            let name = &function.name;
            let lost = || {
                format!(
                    "{name} cannot be traced back through the pipeline; nop it at an earlier step"
                )
            };
            let selector = module.and_then(|it| {
                FunctionTable::of(&it).trace_back(&function, keeps_ids).ok_or_else(lost)
            });
            selector.map(nop).map_or_else(Edit::Refused, Edit::Insert)
        });
        Ok(())
    }

    pub fn inline_next(&mut self, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        let graph = CallGraph::of(&scene.module);
        let sites = graph.sites_of(function.id);
        // A call that is still there after its step was refused, and would be again.
        let tried: Vec<_> = (self.steps.progress.chain.steps[..scene.scene_key.count].iter().rev())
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
        self.steps
            .insert(vec![Step::Inline(InlineTarget::of_site(site, &graph, &scene.table))], dialog);
        Ok(())
    }

    pub fn inline_every(&mut self, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        if function.call_sites == 0 {
            return Err(format!("nothing calls {}", function.name));
        }
        let callees = vec![scene.table.selector_for(function.id)];
        self.steps
            .insert(vec![Step::Inline(InlineTarget { callees, ..Default::default() })], dialog);
        Ok(())
    }

    /// Changes the list's `finalize-linkage` if it has one, and else the one yet to be picked.
    pub fn toggle_keep(&mut self, dialog: &mut Dialog) -> Attempt {
        let (scene, function) = self.target()?;
        let name = function.name.clone();
        if !self.original.globals.linkage(function.id).is_exported()
            && !function.linkage.is_exported()
        {
            return Err(format!(
                "{name} is not an export, so finalize-linkage has nothing to keep"
            ));
        }
        let mut slots = self.steps.history.slots().iter().enumerate();
        let found = slots.find_map(|(at, slot)| match &*slot.step {
            Step::FinalizeLinkage(Keep(keep)) if slot.is_on => Some((at, keep)),
            _ => None,
        });
        let (at, old) = (found.map(|it| it.0), found.map_or(&self.steps.kept, |it| it.1));
        let others = old.iter().filter(|it| scene.table.matches(it).ids != [function.id]);
        let mut keep: Vec<Selector> = others.cloned().collect();
        let is_kept = keep.len() == old.len();
        if is_kept {
            keep.push(scene.table.selector_for(function.id));
        }
        match at {
            Some(at) => self.steps.history.replace(at, Step::FinalizeLinkage(Keep(keep))),
            None => self.steps.kept = keep,
        }
        let verb = if is_kept { "keeps" } else { "no longer keeps" };
        dialog.say(Tone::Plain, format!("finalize-linkage {verb} {name}"));
        Ok(())
    }
}
