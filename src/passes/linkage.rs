//! `finalize-linkage`, after LLVM's DXILFinalizeLinkage.

use super::{Note, Notes, Outcome, PassError, remove_dead_functions};
use crate::ir::spirv::{Capability, Op};
use crate::ir::{Editor, Id, IdSet, Index, Instruction, Linkage, Module};

/// Leaves only entry points and `keep` visible, and removes what that makes dead.
pub fn finalize_linkage(module: &Module, keep: &IdSet) -> Result<Outcome, PassError> {
    let mut outcome = internalize(module, keep)?;
    for pass in [remove_dead_functions, remove_unused_imports, remove_linkage_support] {
        let next = pass(&outcome.module)?;
        outcome.module = next.module;
        outcome.notes.extend(next.notes);
    }
    Ok(outcome)
}

fn internalize(module: &Module, keep: &IdSet) -> Result<Outcome, PassError> {
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    let globals = editor.globals;
    let entry_points: IdSet = globals.entry_points().iter().map(|entry| entry.function).collect();
    let is_plain_library = entry_points.is_empty() && keep.is_empty();
    let (mut kept, mut hidden) = (Vec::new(), Vec::new());
    for (position, id) in
        module.globals.linked().filter(|&(_, id)| globals.linkage(id).is_exported())
    {
        if is_plain_library || keep.contains(&id) && !entry_points.contains(&id) {
            kept.push(id);
        } else {
            editor.set_global(position, Vec::new());
            hidden.push(id);
        }
    }
    let mut never_exported: Vec<Id> = keep
        .iter()
        .copied()
        .filter(|id| !globals.linkage(*id).is_exported() && !entry_points.contains(id))
        .collect();
    never_exported.sort_unstable();
    let why_kept = if is_plain_library {
        "a library keeps every export unless `keep` names some"
    } else {
        "kept as exports"
    };
    notes.about(Note::changed, "made internal", &hidden);
    notes.about(Note::left, why_kept, &kept);
    notes.about(Note::warning, "named in `keep` but not exported", &never_exported);
    notes.finish(editor)
}

fn remove_unused_imports(module: &Module) -> Result<Outcome, PassError> {
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    let mut imports: Vec<Id> = module
        .globals
        .linked()
        .map(|(_, id)| id)
        .filter(|&id| module.globals.linkage(id) == Linkage::Import)
        .collect();
    let index = std::cell::LazyCell::new(|| Index::of(module));
    let is_unused = |id: &mut Id| {
        module.globals.definition(*id).is_some_and(Instruction::is_variable)
            && index.users(*id).is_empty()
    };
    let removed: Vec<Id> = imports.extract_if(.., is_unused).collect();
    for &id in removed.iter() {
        editor.remove(id);
    }
    notes.about(Note::changed, "removed unused imported variables", &removed);
    notes.about(Note::left, "imports that are still used", &imports);
    notes.finish(editor)
}

/// Vulkan rejects the capability even when nothing uses it.
fn remove_linkage_support(module: &Module) -> Result<Outcome, PassError> {
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    let globals = editor.globals;
    let needs_capability =
        module.globals.linked().next().is_some() || globals.entry_points().is_empty();
    let needs_extension =
        module.globals.linked().any(|(_, id)| globals.linkage(id) == Linkage::LinkOnceOdr);
    for (position, instruction) in globals.instructions().iter().enumerate() {
        let what = match instruction.op() {
            Op::Capability
                if !needs_capability && instruction.arg(0) == Capability::Linkage as u32 =>
            {
                "capability Linkage"
            }
            Op::Extension
                if !needs_extension && instruction.string_arg(0).0 == "SPV_KHR_linkonce_odr" =>
            {
                "extension SPV_KHR_linkonce_odr"
            }
            _ => continue,
        };
        editor.set_global(position, Vec::new());
        notes.push(Note::changed(format!("dropped the {what}")));
    }
    notes.finish(editor)
}
