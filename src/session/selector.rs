//! How a user names functions.

use crate::ir::Id;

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

    pub(super) fn id(&self) -> Option<Id> {
        self.0.strip_prefix('%')?.parse().ok()
    }
}
