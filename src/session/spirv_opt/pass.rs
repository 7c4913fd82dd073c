//! One pass of spirv-opt.

use std::sync::Arc;

use super::flags::RECIPES;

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
