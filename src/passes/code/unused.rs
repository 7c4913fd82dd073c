//! Removes the module-scope declarations that nothing needs, the interface's among them.

use super::rewriter::Result;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Editor, Globals, Id, IdSet, Instruction, Module};

fn is_visible(globals: &Globals, declaration: &Instruction, keeps_interface: bool) -> bool {
    let id = declaration.result().unwrap_or(0);
    let is_private = [StorageClass::Private, StorageClass::Workgroup]
        .iter()
        .any(|&class| declaration.arg(0) == class as u32);
    match declaration.is_variable() {
        true => keeps_interface && !is_private || globals.linkage(id).is_exported(),
        // The workgroup's size takes effect without being used.
        false => globals.decoration(id, Decoration::BuiltIn).is_some(),
    }
}

pub fn remove_unused(module: &Module, keeps_interface: bool, kept: &IdSet) -> Result<Module> {
    let (mut editor, globals) = (Editor::new(module), &*module.globals);
    let mut pending: Vec<Id> = kept.iter().copied().collect();
    for instruction in module.instructions() {
        let declared = instruction.result().filter(|&id| globals.definition(id).is_some());
        let only_mentions = instruction.annotated_id().is_some()
            || matches!(instruction.op(), Op::EntryPoint | Op::TypeForwardPointer);
        match declared {
            Some(id) if is_visible(globals, instruction, keeps_interface) => pending.push(id),
            None if instruction.is(Op::GroupDecorate) => pending.push(instruction.arg(0)),
            None if !only_mentions => instruction.for_each_possible_use(|id| pending.push(id)),
            _ => {}
        }
        pending.extend(instruction.result().filter(|_| declared.is_none()));
    }
    let mut used = IdSet::default();
    while let Some(id) = pending.pop() {
        if used.insert(id) {
            let decorations = globals.decorations(id).map(|it| it.instruction);
            for needed in globals.definition(id).into_iter().chain(decorations) {
                needed.for_each_possible_use(|id| pending.push(id));
            }
        }
    }
    let is_unused = |it: &Instruction| it.result().is_some_and(|id| !used.contains(&id));
    let declarations = globals.instructions();
    for (position, instruction) in declarations.iter().enumerate() {
        let covers_nothing = |next: &Instruction| next.is_line() || is_unused(next);
        if is_unused(instruction) {
            editor.remove(instruction.result().unwrap_or(0));
        } else if instruction.is(Op::TypeForwardPointer) && !used.contains(&instruction.arg(0))
            || instruction.is_line() && declarations.get(position + 1).is_some_and(covers_nothing)
        {
            editor.set_global(position, Vec::new());
        }
    }
    Ok(editor.finish()?)
}
