//! Whether the values in a report come from the user's inputs, or from ones that were made up.

use serde::Serialize;

use crate::ir::Module;
use crate::workload::{BindingSettings, Inputs, RunSettings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum InputSource {
    MadeUp,
    PartlyMadeUp,
    Given,
}

impl InputSource {
    pub fn of(module: &Module, settings: &RunSettings) -> Self {
        let has_data =
            |binding: &BindingSettings| binding.file.is_some() || binding.values.is_some();
        if !settings.bindings.iter().any(has_data) {
            return Self::MadeUp;
        }
        let inputs = Inputs::new(module, settings, 0);
        if inputs.is_ok_and(|inputs| !inputs.given_items(module, settings).contains(&false)) {
            Self::Given
        } else {
            Self::PartlyMadeUp
        }
    }

    /// `None` for inputs that need no warning.
    pub fn warning(self) -> Option<&'static str> {
        match self {
            Self::MadeUp => Some("made-up inputs"),
            Self::PartlyMadeUp => Some("partly made-up inputs"),
            Self::Given => None,
        }
    }
}
