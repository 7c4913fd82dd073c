//! How a user names functions.

use crate::ir::Id;
use crate::passes::code::CodeRef;

/// A short, full, linkage or entry-point name; a glob over those; or an id such as `%42`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Selector(String);

impl Selector {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn everything() -> Self {
        Self::new("*")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// In an Options.txt, one list holds both the functions and the instructions of a workaround.
    pub(super) fn as_code(&self) -> Option<CodeRef> {
        self.0.strip_prefix('%')?.parse().ok()
    }

    pub(super) fn id(&self) -> Option<Id> {
        self.0.strip_prefix('%')?.parse().ok()
    }
}
