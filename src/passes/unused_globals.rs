//! `remove-unused-globals`, which keeps a reproducer small.

use super::{Note, Notes, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Editor, Globals, Id, IdMap, IdSet, Instruction, Module};

/// Removes the types, constants and private variables that nothing uses.
/// The shader's interface stays, so that the same application or harness can still run it.
pub fn remove_unused_globals(module: &Module) -> Result<Outcome, PassError> {
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    let globals = editor.globals;
    let mut used = IdSet::default();
    let mut pending = Vec::new();
    // The ids that a decoration names are needed only as long as its target is.
    let mut named_by_decorations = IdMap::<Vec<Id>>::default();
    for instruction in module.instructions() {
        if let Some(target) = instruction.annotated_id() {
            if instruction.is(Op::DecorateId) || instruction.is(Op::MemberDecorateIdEXT) {
                let named = if globals.definition(target).is_some() {
                    named_by_decorations.entry(target).or_default()
                } else {
                    &mut pending
                };
                instruction.for_each_possible_use(|id| named.push(id));
            }
        } else if instruction.is(Op::GroupDecorate) {
            pending.push(instruction.arg(0));
        } else if !instruction.is(Op::EntryPoint) && !is_removable(globals, instruction) {
            instruction.for_each_possible_use(|id| pending.extend(used.insert(id).then_some(id)));
            pending.extend(instruction.result().filter(|id| named_by_decorations.contains_key(id)));
        }
    }
    while let Some(id) = pending.pop() {
        used.insert(id);
        pending.extend(named_by_decorations.remove(&id).into_iter().flatten());
        if let Some(definition) = globals.definition(id) {
            definition
                .for_each_possible_use(|next| pending.extend(used.insert(next).then_some(next)));
        }
    }
    let removable = globals.instructions().iter().filter(|it| is_removable(globals, it));
    let unused: Vec<Id> =
        removable.filter_map(Instruction::result).filter(|id| !used.contains(id)).collect();
    unused.iter().for_each(|&id| editor.remove(id));
    if !unused.is_empty() {
        notes.push(Note::changed(format!(
            "removed {}",
            counted(unused.len(), "unused declaration")
        )));
    }
    notes.finish(editor)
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
