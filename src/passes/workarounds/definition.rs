//! What each workaround declares.

use super::shader::Shader;
use super::target::Target;
use crate::ir::{Module, OutOfIds};

/// What each file of this folder declares.
pub struct Definition {
    pub key: &'static str,
    /// For `spvsect passes`.
    pub summary: &'static str,
    pub example: &'static str,
    /// What one target is, and what is done to it.
    pub noun: &'static str,
    pub verb: &'static str,
    /// What to change in the source, to the same effect.
    pub advice: &'static str,
    pub targets: fn(&Shader) -> Vec<Target>,
    pub apply: fn(&Shader, &[Target]) -> Result<Module, OutOfIds>,
}
