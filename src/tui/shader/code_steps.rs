//! The keys that make a step for the instruction under the cursor.
//!
//! Each step is tried and validated before it joins the list, so that a refusal leaves no trace.

use std::path::Path;

use super::ShaderScreen;
use super::chain::Chain;
use super::editing::Attempt;
use super::engine::Engine;
use super::scene::{Scene, Spot};
use super::screen::Edit;
use crate::diff::Side;
use crate::host::text::list_words;
use crate::ir::spirv::Op;
use crate::ir::{Id, Index, Instruction, Module, Site};
use crate::passes::code::{CodeRef, Literal};
use crate::session::{CodeEdit, Graft, Keep, Step, apply_all};
use crate::tui::field::Field;
use crate::tui::keys::{Action, Pane};
use crate::tui::overlay::{Choice, Dialog, Pick, Purpose};
use crate::tui::workarounds::Sight;

/// The instruction under the cursor, in the module after `count` steps.
struct Target<'a> {
    scene: &'a Scene,
    spot: Spot,
    module: &'a Module,
    count: usize,
    instruction: &'a Instruction,
}

impl Target<'_> {
    fn value(&self) -> Result<Id, String> {
        // A line of source stands for its store, and so for the value that is stored.
        let given = match self.instruction.op() {
            Op::Store => Some(self.instruction.arg(1)),
            Op::ReturnValue | Op::BranchConditional => Some(self.instruction.arg(0)),
            _ => None,
        };
        if let Some(id) = given.filter(|&id| self.module.globals.definition(id).is_none()) {
            return Ok(id);
        }
        let is_value = |it: &&Instruction| it.result_type().is_some() && !it.is(Op::Function);
        let id = Some(self.instruction).filter(is_value).and_then(Instruction::result);
        id.ok_or_else(|| "this line gives no value".to_owned())
    }
}

fn reference(module: &Module, site: Site) -> Option<CodeRef> {
    CodeRef::all(module).find(|it| it.1 == site).map(|it| it.0)
}

/// Whether an earlier module has the instruction that a later one has at a site.
fn has_counterpart(earlier: &Module, later: &Module, site: Site) -> bool {
    let wanted = reference(later, site);
    let found = CodeRef::all(earlier).find(|it| Some(it.0) == wanted);
    found.is_some_and(|(it, _, own)| {
        it.after == 0 || later.at(site).is_some_and(|it| it.op() == own.op())
    })
}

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

impl ShaderScreen {
    fn target_instruction(&self) -> Result<Target<'_>, String> {
        const NONE: &str = "put the cursor on an instruction first; 3 goes to the code";
        if !self.shows_code() {
            return Err("this step shows no code; select one that has run".to_owned());
        }
        let (scene, spot) = self.progress.scene.as_deref().zip(self.viewer.spot()).ok_or(NONE)?;
        let count = match (spot.side, &scene.before) {
            (Side::Before, Some((_, count))) => {
                count.ok_or("this line is the good build's; T takes its function")?
            }
            _ => scene.scene_key.count,
        };
        let module = scene.module_on(spot.side);
        Ok(Target { scene, spot, module, count, instruction: module.at(spot.site).ok_or(NONE)? })
    }

    pub(super) fn edit_code(&mut self, action: Action, dialog: &mut Dialog) -> Attempt {
        if action == Action::StripDebug {
            let shown = self.scene_key().count;
            let cure = self.progress.engine.debug_cure().map(|step| (0, step.clone()));
            let (count, step) =
                cure.unwrap_or((shown, Step::Code(CodeEdit::StripDebug(Keep(Vec::new())))));
            self.try_step(step, count, None);
            return Ok(());
        }
        let target = self.target_instruction()?;
        let (count, site) = (target.count, target.spot.site);
        match action {
            Action::SetValue => {
                let id = target.value()?;
                let twin = if target.spot.side == Side::After {
                    target.scene.twin(target.spot)
                } else {
                    None
                };
                let spots = twin.map(Spot::before).into_iter().chain([target.spot]);
                let known = spots.filter_map(|it| self.viewer.values.reading(it)).next();
                let suggestion = known.map_or("0".to_owned(), |it| it.numbers().join(", "));
                dialog.prompt(Purpose::SetValue(id), Field::suggesting(suggestion));
            }
            Action::ForceBranch => dialog.offer("Always go to", successors(&target)?),
            Action::ReturnHere => {
                let at = reference(target.module, site)
                    .ok_or("a debug instruction is no place to return")?;
                self.try_step(Step::Code(CodeEdit::ReturnAt(at)), count, Some(site));
            }
            _ => self.try_step(Step::ShowValue(target.value()?), count, None),
        }
        Ok(())
    }

    pub fn set_value(&mut self, id: Id, typed: &str) -> Attempt {
        let words = list_words(typed);
        let parse = |word: &str| {
            word.parse::<Literal>().map_err(|()| format!("`{word}` is not a number, true or false"))
        };
        let value = words.map(parse).collect::<Result<_, _>>()?;
        self.edit_at_cursor(Step::Code(CodeEdit::SetValue(vec![(id, value)])))
    }

    pub fn edit_at_cursor(&mut self, step: Step) -> Attempt {
        let Target { count, spot, .. } = self.target_instruction()?;
        self.try_step(step, count, Some(spot.site));
        Ok(())
    }

    /// The function that the cursor is in, or else the selected one.
    pub fn function_in_sight(&self) -> Result<Id, String> {
        let scene = self.progress.scene.as_deref().ok_or("there is no module yet")?;
        let at_cursor = if self.focus == Pane::Code { self.viewer.nearest_spot() } else { None };
        let id = at_cursor
            .and_then(|it| scene.subject_of(it))
            .or(self.functions.selected().map(|it| it.function));
        let function = id.and_then(|id| scene.table.get(id)).ok_or("no function is selected")?;
        function.has_body.then_some(function.id).ok_or(format!("{} is an import", function.name))
    }

    pub fn sight(&self) -> Option<Sight<'_>> {
        let scene = self.progress.scene.as_deref()?;
        let cursor =
            self.viewer.spot().filter(|it| self.focus == Pane::Code && it.side == Side::After);
        let function = self.function_in_sight().ok().and_then(|id| {
            Some((
                scene.module.functions.iter().position(|it| it.id() == id)?,
                scene.table.selector_for(id),
            ))
        });
        Some(Sight { module: &scene.module, cursor: cursor.map(|it| it.site), function })
    }

    pub fn graft(&mut self, from: &Path) -> Attempt {
        let (function, scene) =
            (self.function_in_sight()?, self.scene().ok_or("there is no module yet")?);
        let from = std::path::absolute(from).map_err(|error| error.to_string())?;
        let step = Step::Graft(Graft { from, functions: vec![scene.table.selector_for(function)] });
        self.try_step(step, scene.scene_key.count, None);
        Ok(())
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
                    both.is_some_and(|(earlier, later)| has_counterpart(&earlier, &later, site))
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

/// Where the cursor's block can go.
fn successors(target: &Target) -> Result<Vec<Choice>, String> {
    let Spot { site, .. } = target.spot;
    let code = target.module.function_at(site).ok_or("the cursor is in no function")?.code();
    let label = code[..=site.index as usize]
        .iter()
        .rfind(|it| it.is(Op::Label))
        .and_then(Instruction::result);
    let branch = code[site.index as usize..].iter().find(|it| it.is_terminator());
    let (block, branch) = label
        .zip(branch)
        .filter(|it| it.1.successors().len() > 1)
        .ok_or("this block ends in no choice of branches")?;
    let width = branch.args_from(2).len().checked_div(branch.successors().len() - 1).unwrap_or(2);
    let selector =
        target.module.globals.definition(Index::of(target.module).type_of(branch.arg(0)));
    let case = |at: usize| {
        let high = if width > 2 { u64::from(branch.arg(at + 1)) << 32 } else { 0 };
        let (bits, is_signed) =
            (high | u64::from(branch.arg(at)), selector.is_some_and(|it| it.arg(1) == 1));
        match width {
            _ if !is_signed => bits.to_string(),
            2 => (bits as i32).to_string(),
            _ => (bits as i64).to_string(),
        }
    };
    let choice = |(position, to): (usize, Id)| Choice {
        name: match (branch.op(), position) {
            (Op::Switch, 0) => "default".to_owned(),
            (Op::Switch, _) => format!("case {}", case(2 + (position - 1) * width)),
            _ => (position == 0).to_string(),
        },
        detail: format!("%{to}"),
        pick: Pick::Step(Step::Code(CodeEdit::ForceBranch(vec![(block, to)]))),
    };
    Ok(branch.successors().into_iter().enumerate().map(choice).collect())
}
