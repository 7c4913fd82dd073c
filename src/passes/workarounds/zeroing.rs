//! `zero-variables`: nothing is read before it has a value.

use std::collections::BTreeSet;

use super::barriers::workgroup_barrier;
use super::definition::Definition;
use super::shader::{Shader, ids_of, operands};
use super::target::Target;
use crate::ir::spirv::{
    BuiltIn, Capability, Decoration, ExecutionModel, MemoryAccess, Op, Scope, StorageClass,
};
use crate::ir::{
    Editor, EntryPoint, Globals, Id, IdSet, Instruction, Module, OutOfIds, Words, words,
};
use crate::passes::EntryEditor;
use crate::passes::pointers::base_pointer;
use crate::passes::variables::end_of_variables;

pub const DEFINITION: Definition = Definition {
    key: "zero-variables",
    summary: "Start unset variables at zero",
    example: "zero-variables",
    noun: "unset variable",
    verb: "zeroed",
    advice: "give the variable that is read here a value first; for a shared one, store it before \
             a barrier",
    targets,
    apply,
};

fn can_be_null(globals: &Globals, type_id: Id) -> bool {
    let has_no_null = |part| {
        globals.is_handle(part)
            || globals.storage_class(part).is_some()
            || matches!(globals.op_of(part), Op::TypeRuntimeArray | Op::TypeVoid)
    };
    !globals.type_contains(type_id, false, has_no_null) && !globals.is_storage_only(type_id)
}

/// Only where each invocation has its own outputs, and never a built-in, whose absence has a meaning.
fn is_plain_output(shader: &Shader, variable: Id) -> bool {
    use ExecutionModel::{Fragment, TessellationEvaluation, Vertex};
    let is_own = |entry: &EntryPoint| {
        [Vertex, TessellationEvaluation, Fragment].into_iter().any(|model| entry.is(model))
    };
    shader.has(variable, Decoration::Location) && shader.globals.entry_points().iter().all(is_own)
}

fn is_unset(shader: &Shader, id: Id) -> bool {
    let Some(definition) = shader.index.definition(id) else { return false };
    if definition.is(Op::Undef) {
        return can_be_null(shader.globals, shader.index.type_of(id));
    }
    let is_the_shader_s = match shader.class_of(id) {
        Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup) => true,
        Some(StorageClass::Output) => is_plain_output(shader, id),
        _ => false,
    };
    definition.is(Op::Variable)
        && definition.args().len() == 1
        && is_the_shader_s
        && shader.pointee_of(id).is_some_and(|pointee| can_be_null(shader.globals, pointee))
}

fn targets(shader: &Shader) -> Vec<Target> {
    let read_by = |instruction: &Instruction| match instruction.op() {
        Op::Store => {
            let target = shader.root(instruction.id(0));
            // An output is read by whatever comes after the stage.
            let is_output = shader.class_of(target) == Some(StorageClass::Output);
            Vec::from_iter([instruction.id(1)].into_iter().chain(is_output.then_some(target)))
        }
        _ if base_pointer(instruction).is_some()
            && instruction.result().and_then(|id| shader.class_of(id)).is_some() =>
        {
            Vec::new()
        }
        _ => operands(instruction).into_iter().map(|id| shader.root(id)).collect(),
    };
    shader.first_mentions(read_by, |id| is_unset(shader, id))
}

fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let is_shared = |id: &Id| shader.class_of(*id) == Some(StorageClass::Workgroup);
    let (shared, own): (IdSet, IdSet) = ids_of(targets).into_iter().partition(is_shared);
    let mut editor = Editor::new(shader.module);
    let zeroed = |editor: &mut Editor, instruction: &Instruction| {
        let id = instruction.result().filter(|id| own.contains(id))?;
        let type_id = instruction.result_type()?;
        Some(match shader.pointee_of(id) {
            Some(pointee) => {
                instruction.with_words(&words![instruction.words(), editor.null(pointee)])
            }
            None if shader.globals.definition(id).is_some() => {
                Instruction::new(Op::ConstantNull, &words![type_id, id])
            }
            None => Instruction::new(Op::CopyObject, &words![type_id, id, editor.null(type_id)]),
        })
    };
    for (position, global) in shader.globals.instructions().iter().enumerate() {
        if let Some(zeroed) = editor.before_global(position, |editor| zeroed(editor, global)) {
            editor.set_global(position, vec![zeroed]);
        }
    }
    shader.rewrite(&mut editor, |editor, _, instruction, code| {
        code.push(zeroed(editor, instruction).unwrap_or_else(|| instruction.clone()));
    });
    let mut module = editor.finish()?;
    let entries = shader.globals.entry_points().iter().map(|entry| entry.function);
    for function in BTreeSet::from_iter(entries) {
        let reached = shader.graph.reachable([function]);
        let code = reached.iter().filter_map(|&id| shader.graph.function(id));
        let used = code.flat_map(|it| it.code()).filter(|it| !it.is_non_semantic());
        let variables =
            BTreeSet::from_iter(used.flat_map(operands).filter(|id| shared.contains(id)));
        if !variables.is_empty() {
            module = clear_on_entry(&module, function, &variables)?;
        }
    }
    Ok(module)
}

/// An initialiser in shared memory needs a feature of the device. So the first invocation stores
/// zeros, and the others wait for it.
fn clear_on_entry(
    module: &Module,
    entry_function: Id,
    variables: &BTreeSet<Id>,
) -> Result<Module, OutOfIds> {
    let globals = &module.globals;
    let position = module.functions.iter().position(|function| function.id() == entry_function);
    let Some((entry, position)) = globals.first_entry_point(entry_function).zip(position) else {
        return Ok(module.clone());
    };
    let mut shader = EntryEditor::new(module, entry);
    let (clearing, _) = shader.begin_function(0);
    let invocation = shader.built_in(BuiltIn::LocalInvocationIndex, shader.out.uint);
    let out = &mut shader.out;
    out.editor.name(clearing, "zeroSharedMemory");
    let [storing, merge] = [(); 2].map(|()| out.editor.fresh_id());
    let first = out.editor.uint(0);
    let is_first = out.test(Op::IEqual, &[invocation, first]);
    out.push(Op::SelectionMerge, &words![merge, 0]);
    out.push(Op::BranchConditional, &words![is_first, storing, merge]);
    out.push(Op::Label, &words![storing]);
    for &variable in variables {
        let pointer = globals.definition(variable).and_then(Instruction::result_type);
        let Some(pointee) = pointer.and_then(|it| globals.pointee(it)) else { continue };
        let mut store = words![variable, out.editor.null(pointee)];
        if globals.declares(Capability::VulkanMemoryModel) {
            let access = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::NON_PRIVATE_POINTER;
            store.extend([access.bits(), out.editor.uint(Scope::Workgroup as u32).word()]);
        }
        out.push(Op::Store, store.as_words());
    }
    out.push(Op::Branch, &words![merge]);
    out.push(Op::Label, &words![merge]);
    let barrier = workgroup_barrier(&mut out.editor);
    out.code.push(barrier);
    shader.end_function();
    shader.call(clearing, &[]);
    let mut code = module.functions[position].code().to_vec();
    let start = end_of_variables(&code);
    code.splice(start..start, std::mem::take(&mut shader.out.code));
    shader.out.editor.set_code(position, code);
    shader.finish(entry_function)
}
