//! What a pass gives back: the next module and notes about it, or an error.

use crate::host::wording::listed;
use crate::ir::{Editor, Id, Module, OutOfIds};

/// The most instructions that one step may add. The id bound usually binds first.
pub const GROWTH_LIMIT: u64 = 8_000_000;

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

/// The notes of one pass, which name ids as its input does.
pub struct Notes<'a> {
    input: &'a Module,
    list: Vec<Note>,
}

impl<'a> Notes<'a> {
    pub fn on(input: &'a Module) -> Self {
        Self { input, list: Vec::new() }
    }

    pub fn push(&mut self, note: Note) {
        self.list.push(note);
    }

    pub fn extend(&mut self, notes: impl IntoIterator<Item = Note>) {
        self.list.extend(notes);
    }

    /// Adds a note that ends in the names of some ids, unless there are none.
    pub fn about(&mut self, note: fn(String) -> Note, text: &str, ids: &[Id]) {
        if !ids.is_empty() {
            self.push(note(format!("{text}: {}", name_list(self.input, ids))));
        }
    }

    pub fn finish(self, editor: Editor) -> Result<Outcome, PassError> {
        Ok(Outcome { module: editor.finish()?, notes: self.list })
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub module: Module,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PassError {
    #[error(transparent)]
    OutOfIds(#[from] OutOfIds),
    #[error(
        "inlining into {0} would add more than the limit of {GROWTH_LIMIT} instructions; inline \
         fewer calls, or nop some callees first"
    )]
    TooMuchGrowth(String),
    /// The edit does not suit what it names, for this reason.
    #[error("{0}")]
    Refused(String),
}

/// `a, b, c and 12 more`: function names for a note.
pub fn name_list(module: &Module, functions: &[Id]) -> String {
    listed(functions.iter().map(|&id| module.globals.function_name(id)), 6)
}
