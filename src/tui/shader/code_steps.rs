//! The keys that make a step for the instruction under the cursor.
//!
//! Each step is tried and validated before it joins the list, so that a refusal leaves no trace.

use std::path::Path;

use super::panes::Panes;
use super::scene::{Scene, Spot};
use super::step_list::StepList;
use super::viewer::Mode;
use crate::diff::Side;
use crate::host::text::list_words;
use crate::ir::{Id, Module};
use crate::passes::code::{CodeRef, Literal};
use crate::session::{CodeEdit, Graft, Keep, Step};
use crate::tui::field::Field;
use crate::tui::keys::Action;
use crate::tui::overlay::{Attempt, Choice, Dialog, Pick, Purpose};

/// The instruction under the cursor, in the module after `count` steps.
struct Target<'a> {
    scene: &'a Scene,
    spot: Spot,
    module: &'a Module,
    count: usize,
}

impl Target<'_> {
    fn value(&self) -> Result<Id, String> {
        self.module.value_at(self.spot.site).ok_or_else(|| "this line gives no value".to_owned())
    }
}

/// A step that is pending, off or failed has no diff.
pub fn shows_code(steps: &StepList, panes: &Panes) -> bool {
    steps.status(steps.history.cursor()).has_module() || panes.viewer.mode == Mode::Listing
}

/// It adds steps, and only reads the panes.
pub struct CodeSteps<'a> {
    pub steps: &'a mut StepList,
    pub panes: &'a Panes,
}

impl CodeSteps<'_> {
    fn target_instruction(&self) -> Result<Target<'_>, String> {
        const NONE: &str = "put the cursor on an instruction first; 3 goes to the code";
        if !shows_code(self.steps, self.panes) {
            return Err("this step shows no code; select one that has run".to_owned());
        }
        let (scene, spot) =
            self.steps.progress.scene.as_deref().zip(self.panes.viewer.spot()).ok_or(NONE)?;
        let count = match (spot.side, &scene.before) {
            (Side::Before, Some((_, count))) => {
                count.ok_or("this line is the good build's; T takes its function")?
            }
            _ => scene.scene_key.count,
        };
        let module = scene.module_on(spot.side);
        module.at(spot.site).ok_or(NONE)?;
        Ok(Target { scene, spot, module, count })
    }

    pub fn edit_code(&mut self, action: Action, dialog: &mut Dialog) -> Attempt {
        if action == Action::StripDebug {
            let shown = self.steps.scene_key().count;
            let cure = self.steps.progress.engine.debug_cure().map(|step| (0, step.clone()));
            let (count, step) =
                cure.unwrap_or((shown, Step::Code(CodeEdit::StripDebug(Keep(Vec::new())))));
            self.steps.try_step(step, count, None);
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
                let known = spots.filter_map(|it| self.panes.viewer.values.reading(it)).next();
                let suggestion = known.map_or("0".to_owned(), |it| it.numbers().join(", "));
                dialog.prompt(Purpose::SetValue(id), Field::suggesting(suggestion));
            }
            Action::ForceBranch => dialog.offer("Always go to", successors(&target)?),
            Action::ReturnHere => {
                let at = CodeRef::at(target.module, site)
                    .ok_or("a debug instruction is no place to return")?;
                self.steps.try_step(Step::Code(CodeEdit::ReturnAt(at)), count, Some(site));
            }
            _ => self.steps.try_step(Step::ShowValue(target.value()?), count, None),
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
        self.steps.try_step(step, count, Some(spot.site));
        Ok(())
    }

    pub fn graft(&mut self, from: &Path) -> Attempt {
        let (function, scene) =
            (self.panes.function_in_sight()?, self.steps.scene().ok_or("there is no module yet")?);
        let from = std::path::absolute(from).map_err(|error| error.to_string())?;
        let step = Step::Graft(Graft { from, functions: vec![scene.table.selector_for(function)] });
        self.steps.try_step(step, scene.scene_key.count, None);
        Ok(())
    }
}

/// Where the cursor's block can go.
fn successors(target: &Target) -> Result<Vec<Choice>, String> {
    target.module.function_at(target.spot.site).ok_or("the cursor is in no function")?;
    let (block, ways) = target
        .module
        .ways_out(target.spot.site)
        .ok_or("this block ends in no choice of branches")?;
    let choice = |(name, to)| Choice {
        name,
        detail: format!("%{to}"),
        pick: Pick::Step(Step::Code(CodeEdit::ForceBranch(vec![(block, to)]))),
    };
    Ok(ways.into_iter().map(choice).collect())
}
