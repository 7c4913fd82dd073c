//! One pass of spirv-opt.

use std::sync::Arc;

use super::flags::{RECIPES, normalize_flags, settings_in};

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

    /// Whether it is one of the two passes whose documented job is to renumber ids.
    pub fn renumbers(&self) -> bool {
        matches!(self.name(), "compact-ids" | "canonicalize-ids")
    }

    /// The same pass, in a run that fails as soon as the module is invalid by spirv-val's flags.
    pub fn validating(&self, validator_flags: &[String]) -> Self {
        let more = normalize_flags(validator_flags).unwrap_or_default();
        let check = "--validate-after-all".to_owned();
        let settings = settings_in(self.settings.iter().chain(&more).chain([&check]));
        Self { flag: self.flag.clone(), settings }
    }

    /// Whether this stands for the end of a recipe, whose passes have no flags of their own.
    pub fn is_rest(&self) -> bool {
        RECIPES.contains(&self.flag.as_str())
    }
}
