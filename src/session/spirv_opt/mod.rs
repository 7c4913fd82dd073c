//! spirv-opt's flags as steps, one for each pass.
//!
//! `flags` sorts the user's words, and `recipes` expands `-O` and its kin by asking the user's own
//! spirv-opt. Each pass is then an `OptPass` that also carries the settings.
//!
//! No list of passes is built in, since it differs between versions. Passes that follow each other
//! must run in one process to give spirv-opt's own bytes.

mod check;
mod flags;
mod pass;
mod recipes;

use std::process::Command;
use std::sync::Arc;

pub use check::empty_shader;
use flags::{RECIPES, is_setting, rest_of_recipe};
pub use flags::{normalize_flags, settings_in};
pub use pass::OptPass;

use super::external_tools::BEFORE_LEGALIZATION;
use super::{ExternalTools, StepError};
use crate::ir::Module;

impl ExternalTools {
    /// The passes that some normalised flags stand for.
    pub fn expand(
        &self,
        flags: &[String],
        settings: &Arc<[String]>,
    ) -> Result<Vec<OptPass>, StepError> {
        let mut passes = Vec::new();
        for flag in flags.iter().filter(|flag| !is_setting(flag)) {
            let expanded = match rest_of_recipe(flag) {
                Some(recipe) => vec![recipe.to_owned()],
                None if RECIPES.contains(&flag.as_str()) => self.recipe(flag)?,
                None => vec![flag.clone()],
            };
            passes.extend(
                expanded.into_iter().map(|flag| OptPass { flag, settings: settings.clone() }),
            );
        }
        Ok(passes)
    }

    /// The passes for a line such as `-O --ccp`, as a user types it.
    pub fn parse_opt_flags(&self, words: &[String]) -> Result<Vec<OptPass>, StepError> {
        let flags = normalize_flags(words).map_err(StepError::BadTarget)?;
        self.check_flags(&flags)?;
        self.expand(&flags, &settings_in(&flags))
    }

    /// The shortest command line for some passes.
    pub fn opt_flags(&self, passes: &[&OptPass]) -> Vec<String> {
        self.collapse(passes, |_, _| true)
    }

    /// The flags that tell spirv-opt how to read a module.
    pub fn opt_input_flags(&self, module: &Module) -> Vec<String> {
        let environment = self.settings.target_env.iter().map(|it| format!("--target-env={it}"));
        environment
            .chain(module.needs_legalization().then(|| BEFORE_LEGALIZATION.to_owned()))
            .collect()
    }

    /// Fails if spirv-opt will not even read the module, which is then no pass's fault.
    pub fn check_accepted(&self, pass: &OptPass, module: &Module) -> Result<(), StepError> {
        self.run_optimizer(pass.settings.to_vec(), module).map(drop)
    }

    /// Runs passes in one process: one each would give other ids, and reject invalid interim
    /// modules.
    pub(super) fn optimize(
        &self,
        passes: &[&OptPass],
        module: &Module,
    ) -> Result<(Module, String), StepError> {
        let ends_in_itself = |recipe: &str, expansion: &[String]| {
            expansion.last().is_some_and(|last| last == recipe)
        };
        let flags = self.collapse(passes, ends_in_itself);
        if let Some(recipe) = flags.iter().find_map(|flag| rest_of_recipe(flag)) {
            return Err(StepError::BadTarget(format!(
                "the last passes of {recipe} have no flags, so they run only with the whole \
                 recipe, but some of that is switched off, moved or removed; restore it, or find \
                 the step `{}` (the rest) and switch it off too",
                recipe.trim_start_matches('-')
            )));
        }
        self.run_optimizer(flags, module)
    }

    fn run_optimizer(
        &self,
        flags: Vec<String>,
        module: &Module,
    ) -> Result<(Module, String), StepError> {
        let mut command = Command::new(self.optimizer()?);
        let result = self.transform("spirv-opt", module, false, |source, target| {
            command
                .args(self.opt_input_flags(module))
                .args(&flags)
                .arg(source)
                .arg("-o")
                .arg(target);
            command
        });
        // A step that was switched on later has not been checked yet.
        if let Err(StepError::Tool(_)) = result {
            self.check_flags(&flags)?;
        }
        result
    }
}
