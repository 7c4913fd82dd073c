//! `remove-unused-globals`, which keeps a reproducer small.

use super::{Note, Notes, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Editor, Globals, Id, IdSet, Instruction, Module};

/// Removes the types, constants and private variables that nothing uses.
/// The shader's interface stays, so that the same application or harness can still run it.
pub fn remove_unused_globals(module: &Module) -> Result<Outcome, PassError> {
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    let globals = editor.globals;
    let used = needed_ids(module, Vec::new(), |it| !is_removable(globals, it));
    let removable = globals.instructions().iter().filter(|it| is_removable(globals, it));
    let unused: Vec<Id> =
        removable.filter_map(Instruction::result).filter(|id| !used.contains(id)).collect();
    for &id in unused.iter() {
        editor.remove(id);
    }
    if !unused.is_empty() {
        notes.push(Note::changed(format!(
            "removed {}",
            counted(unused.len(), "unused declaration")
        )));
    }
    notes.finish(editor)
}

/// `roots`, the ids of the instructions that stay whatever happens, and all that those lead to.
/// An entry point's list, a name or a decoration keeps nothing by itself.
pub(super) fn needed_ids(
    module: &Module,
    roots: Vec<Id>,
    stays: impl Fn(&Instruction) -> bool,
) -> IdSet {
    let (globals, mut pending, mut needed) = (&module.globals, roots, IdSet::default());
    let mut listed = module.instructions();
    loop {
        while let Some(id) = pending.pop() {
            if needed.insert(id) {
                let decorations = globals.decorations(id).map(|it| it.instruction);
                for instruction in globals.definition(id).into_iter().chain(decorations) {
                    instruction.for_each_possible_use(|id| pending.push(id));
                }
            }
        }
        match listed.next() {
            None => return needed,
            Some(it) if it.is(Op::GroupDecorate) => pending.push(it.id(0)),
            Some(it) if it.annotated_id().is_some() || it.is(Op::EntryPoint) || !stays(it) => {}
            Some(it) => {
                pending.extend(it.result());
                it.for_each_possible_use(|id| pending.push(id));
            }
        }
    }
}

fn is_removable(globals: &Globals, instruction: &Instruction) -> bool {
    let op = instruction.op();
    let is_private = instruction.is_variable()
        && [StorageClass::Private as u32, StorageClass::Workgroup as u32]
            .contains(&instruction.arg(0));
    let is_visible = |id| {
        [Decoration::BuiltIn, Decoration::LinkageAttributes]
            .into_iter()
            .any(|it| globals.decoration(id, it).is_some())
    };
    (op.is_type() || op.is_constant() || is_private || op == Op::Undef)
        && instruction
            .result()
            .is_some_and(|id| globals.definition(id).is_some() && !is_visible(id))
}
