//! spirv-opt's flags as steps, one for each pass.

mod flags;
mod recipes;

use std::process::Command;
use std::sync::Arc;

use flags::{RECIPES, is_setting};
pub use flags::{normalize_flags, settings_in};
pub use recipes::Expansions;

use super::{ExternalTools, StepError};
use crate::ir::Module;

/// One pass, and the settings of the run that it is part of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OptPass {
    pub flag: String,
    pub settings: Arc<[String]>,
}

impl OptPass {
    pub fn name(&self) -> &str {
        self.flag.trim_start_matches('-')
    }

    /// Whether this stands for the end of a recipe, whose passes have no flags of their own.
    pub fn is_rest(&self) -> bool {
        RECIPES.contains(&self.flag.as_str())
    }
}

impl ExternalTools {
    /// The passes that some normalised flags stand for.
    pub fn expand(
        &self,
        flags: &[String],
        settings: &Arc<[String]>,
    ) -> Result<Vec<OptPass>, StepError> {
        let mut passes = Vec::new();
        for flag in flags.iter().filter(|flag| !is_setting(flag)) {
            let expanded = if RECIPES.contains(&flag.as_str()) {
                self.recipe(flag)?
            } else {
                vec![flag.clone()]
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
        self.expand(&flags, &settings_in(&flags))
    }

    /// The shortest command line for some passes.
    pub fn opt_flags(&self, passes: &[&OptPass]) -> Vec<String> {
        self.collapse(passes, |_, _| true)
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
        self.run_optimizer(self.collapse(passes, ends_in_itself), module)
    }

    fn run_optimizer(
        &self,
        flags: Vec<String>,
        module: &Module,
    ) -> Result<(Module, String), StepError> {
        let mut command = Command::new(self.optimizer()?);
        command
            .args(
                self.settings
                    .target_env
                    .iter()
                    .map(|environment| format!("--target-env={environment}")),
            )
            .args(flags);
        let result = self.transform("spirv-opt", module, false, |source, target| {
            command.arg(source).arg("-o").arg(target);
            command
        });
        match result {
            Err(StepError::Tool(failure)) if failure.output.contains("Unknown flag") => {
                Err(StepError::BadTarget(format!("spirv-opt: {}", failure.output)))
            }
            other => other,
        }
    }
}
