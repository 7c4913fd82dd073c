//! `remove-dead-functions`.

use super::{Note, Notes, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::{CallGraph, Editor, Id, Module};

/// Removes the functions that no entry point, export or function pointer leads to.
pub fn remove_dead_functions(module: &Module) -> Result<Outcome, PassError> {
    let live = CallGraph::of(module).live();
    let dead: Vec<Id> =
        module.functions.iter().map(|it| it.id()).filter(|id| !live.contains(id)).collect();
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    for &id in dead.iter() {
        editor.remove(id);
    }
    let removed = format!("removed {}", counted(dead.len(), "dead function"));
    notes.about(Note::changed, &removed, &dead);
    notes.finish(editor)
}
