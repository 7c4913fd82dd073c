//! Removes the module-scope declarations that nothing needs, the interface's among them.

use super::rewriter::Result;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Editor, Globals, IdSet, Instruction, Module};
use crate::passes::unused_globals::needed_ids;

fn is_visible(globals: &Globals, declaration: &Instruction, keeps_interface: bool) -> bool {
    let id = declaration.result_id();
    let is_private = [StorageClass::Private, StorageClass::Workgroup]
        .iter()
        .any(|&class| declaration.arg(0) == class as u32);
    if declaration.is_variable() {
        keeps_interface && !is_private || globals.linkage(id).is_exported()
    } else {
        // The workgroup's size takes effect without being used.
        globals.decoration(id, Decoration::BuiltIn).is_some()
    }
}

pub fn remove_unused(module: &Module, keeps_interface: bool, kept: &IdSet) -> Result<Module> {
    let (mut editor, globals) = (Editor::new(module), &*module.globals);
    let stays = |instruction: &Instruction| match instruction.result() {
        Some(id) if globals.definition(id).is_some() => {
            is_visible(globals, instruction, keeps_interface)
        }
        _ => !instruction.is(Op::TypeForwardPointer),
    };
    let used = needed_ids(module, kept.iter().copied().collect(), stays);
    let is_unused = |it: &Instruction| it.result().is_some_and(|id| !used.contains(&id));
    let declarations = globals.instructions();
    for (position, instruction) in declarations.iter().enumerate() {
        let covers_nothing = |next: &Instruction| next.is_line() || is_unused(next);
        if is_unused(instruction) {
            editor.remove(instruction.result_id());
        } else if instruction.is(Op::TypeForwardPointer) && !used.contains(&instruction.id(0))
            || instruction.is_line() && declarations.get(position + 1).is_some_and(covers_nothing)
        {
            editor.set_global(position, Vec::new());
        }
    }
    Ok(editor.finish()?)
}
