//! spvsect's own passes. Each takes a module and explicit targets, and says what it did.
//!
//! Ids that survive a pass never change, and untouched functions stay shared with its input.

mod call_arguments;
mod dead_functions;
mod editor;
mod hoist;
mod inline;
mod inline_control;
mod linkage;
mod nop;
mod pointers;
mod removal;
mod surgery;
mod unused_globals;
mod variables;

pub use call_arguments::fix_call_args;
pub use dead_functions::remove_dead_functions;
pub use hoist::hoist_variables;
pub use inline::{GROWTH_LIMIT, inline_all, inline_callees, inline_opaque, inline_sites};
pub use inline_control::dont_inline;
pub use linkage::finalize_linkage;
pub use nop::{Stub, StubValue, nop};
pub use surgery::{define_imports, hide_result, stub_calls, transplant};
pub use unused_globals::remove_unused_globals;

use crate::host::wording::listed;
use crate::ir::{ID_BOUND_LIMIT, Id, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    Changed,
    /// Something that the pass left alone, with the reason.
    Left,
    Warning,
}

/// The text holds names from the module: escape it before it reaches a terminal.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
}

impl Note {
    pub fn changed(text: impl Into<String>) -> Self {
        Self { kind: NoteKind::Changed, text: text.into() }
    }

    pub fn left(text: impl Into<String>) -> Self {
        Self { kind: NoteKind::Left, text: text.into() }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { kind: NoteKind::Warning, text: text.into() }
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub module: Module,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PassError {
    #[error(
        "the result would need ids above SPIR-V's limit of {ID_BOUND_LIMIT}; if the module's ids \
         are sparse, run `spirv-opt: --compact-ids` first"
    )]
    OutOfIds,
    #[error(
        "inlining into {0} would add more than the limit of {GROWTH_LIMIT} instructions; inline \
         fewer calls, or nop some callees first"
    )]
    TooMuchGrowth(String),
}

/// `a, b, c and 12 more`: function names for a note.
pub fn name_list(module: &Module, functions: &[Id]) -> String {
    listed(functions.iter().map(|&id| module.globals.function_name(id)), 6)
}
