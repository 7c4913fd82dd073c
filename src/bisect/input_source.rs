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
    /// An input that changes with the seed is made up.
    pub fn of(module: &Module, settings: &RunSettings) -> Self {
        let has_data =
            |binding: &BindingSettings| binding.file.is_some() || binding.values.is_some();
        if !settings.bindings.iter().any(has_data) {
            return Self::MadeUp;
        }
        let [Ok(first), Ok(second)] = [1, 2].map(|seed| Inputs::new(module, settings, seed)) else {
            return Self::PartlyMadeUp;
        };
        let mut pairs = first.items.iter().zip(&second.items);
        if pairs.all(|(own, other)| own.bytes == other.bytes) {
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
