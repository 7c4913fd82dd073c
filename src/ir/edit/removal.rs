//! Deletes ids without leaving a name, a decoration or debug info that points at them.

use std::sync::Arc;

use crate::ir::spirv::Op;
use crate::ir::{Function, Globals, Id, IdMap, IdSet, Instruction, Module, debug_info, words};

pub fn remove(module: &mut Module, mut removed: IdSet, mut fresh_id: impl FnMut() -> Id) {
    if removed.is_empty() {
        return;
    }
    remove_functions(module, &mut removed);
    remove_dependent_notes(module, &mut removed);
    let old = module.globals.instructions();
    let is_affected = |instruction: &Instruction| {
        let mentions_ids = instruction.annotated_id().is_some()
            || is_list(instruction)
            || instruction.debug_info().is_some();
        defines(instruction, &removed) || mentions_ids && uses(instruction, &removed)
    };
    if !old.iter().any(is_affected) {
        return;
    }
    let mut globals = Vec::with_capacity(old.len());
    // The `DebugInfoNone` of each imported set, once one has been seen or made.
    let mut nothing = IdMap::default();
    for instruction in old {
        if !is_affected(instruction) {
            if let (Some(debug_info::INFO_NONE), Some(id)) =
                (instruction.debug_info(), instruction.result())
            {
                nothing.insert(instruction.id(0), id);
            }
            globals.push(instruction.clone());
        } else if is_list(instruction) {
            globals.extend(shortened(instruction, &removed));
        } else if instruction.debug_info().is_some() && !defines(instruction, &removed) {
            let (void, set) = (instruction.type_id(), instruction.id(0));
            let none = *nothing.entry(set).or_insert_with(|| {
                let id = fresh_id();
                globals.push(instruction.with_words(&words![void, id, set, debug_info::INFO_NONE]));
                id
            });
            let mut kept = instruction.clone();
            kept.map_ids(|id| if removed.contains(&id) { none } else { id });
            globals.push(kept);
        }
    }
    module.globals = Arc::new(Globals::new(globals));
}

fn defines(instruction: &Instruction, ids: &IdSet) -> bool {
    instruction.result().is_some_and(|id| ids.contains(&id))
}

fn uses(instruction: &Instruction, ids: &IdSet) -> bool {
    if instruction.is(Op::Name) {
        return ids.contains(&instruction.id(0));
    }
    let mut found = false;
    instruction.for_each_use(|id| found |= ids.contains(&id));
    found
}

fn is_list(instruction: &Instruction) -> bool {
    matches!(instruction.op(), Op::GroupDecorate | Op::GroupMemberDecorate | Op::EntryPoint)
}

/// A list of targets or interface variables without the removed ones.
fn shortened(list: &Instruction, removed: &IdSet) -> Option<Instruction> {
    let is_entry_point = list.is(Op::EntryPoint);
    let start = if is_entry_point { list.string_arg(2).1 } else { 1 };
    let (head, items) = list.words().split_at_checked(start)?;
    let items = items.chunks(if list.is(Op::GroupMemberDecorate) { 2 } else { 1 });
    let kept: Vec<u32> =
        items.filter(|item| !removed.contains(&Id(item[0]))).flatten().copied().collect();
    (is_entry_point || !kept.is_empty()).then(|| list.with_words(&words![head, kept]))
}

/// Non-semantic instructions that stood before a removed function pass to the next one.
fn remove_functions(module: &mut Module, removed: &mut IdSet) {
    let mut orphans = Vec::new();
    for function in std::mem::take(&mut module.functions) {
        if removed.contains(&function.id()) {
            removed.extend(function.code().iter().filter_map(Instruction::result));
            orphans.extend(function.preamble().iter().filter(|it| !it.is_line()).cloned());
        } else if orphans.is_empty() {
            module.functions.push(function);
        } else {
            orphans.extend_from_slice(function.preamble());
            module.functions.push(Arc::new(Function::new(
                std::mem::take(&mut orphans),
                function.code().to_vec(),
            )));
        }
    }
    if !orphans.is_empty() {
        orphans.extend_from_slice(&module.trailer);
        module.trailer = Arc::new(orphans);
    }
}

/// Non-semantic instructions about a removed id go too, and so do those about them.
fn remove_dependent_notes(module: &mut Module, removed: &mut IdSet) {
    let is_note = |instruction: &&Instruction| {
        instruction.is_non_semantic() && instruction.result().is_some()
    };
    let in_globals = module.globals.instructions().iter().filter(|it| it.debug_info().is_none());
    let between = module
        .functions
        .iter()
        .flat_map(|function| function.preamble())
        .chain(module.trailer.iter());
    if !in_globals.chain(between).filter(is_note).any(|note| uses(note, removed)) {
        return;
    }
    for note in module.globals.instructions().iter().filter(is_note) {
        if note.debug_info().is_none() && uses(note, removed) {
            removed.extend(note.result());
        }
    }
    let mut surviving = |instructions: &[Instruction]| -> Vec<Instruction> {
        let mut survives = |instruction: &&Instruction| {
            let goes = is_note(instruction) && uses(instruction, removed);
            if goes {
                removed.extend(instruction.result());
            }
            !goes
        };
        instructions.iter().filter(&mut survives).cloned().collect()
    };
    for function in &mut module.functions {
        let cleaned = Function::new(surviving(function.preamble()), surviving(function.code()));
        if cleaned != **function {
            *function = Arc::new(cleaned);
        }
    }
    module.trailer = Arc::new(surviving(&module.trailer));
}
