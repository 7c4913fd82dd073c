//! Brings a module into the form whose boundary is logged. Its own ids stay as they are.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{Editor, EntryPoint, Globals, Id, IdMap, Index, Instruction, Module, Words, words};
use crate::passes::remove_dead_functions;

pub struct Prepared {
    /// It has one entry point, and only the functions of that.
    pub module: Module,
    /// The loads that were added to read the stage's outputs as they leave, each with whether
    /// whatever comes after the stage is sure to read that output.
    pub output_loads: IdMap<bool>,
}

/// Whether a stage's output variables belong to one invocation, as its private ones do.
pub fn owns_outputs(entry: &EntryPoint) -> bool {
    !entry.is(ExecutionModel::TessellationControl) && !entry.is(ExecutionModel::MeshEXT)
}

fn with_one_entry_point(module: &Module, entry: &EntryPoint) -> Result<Module, String> {
    let mut editor = Editor::new(module);
    for (position, global) in module.globals.instructions().iter().enumerate() {
        let is_for_another = match global.op() {
            Op::EntryPoint => global.arg(0) != entry.model || global.string_arg(2).0 != entry.name,
            Op::ExecutionMode | Op::ExecutionModeId => global.id(0) != entry.function,
            _ => false,
        };
        if is_for_another {
            editor.set_global(position, Vec::new());
        }
    }
    let narrowed = editor.finish().map_err(|error| error.to_string())?;
    Ok(remove_dead_functions(&narrowed).map_err(|error| error.to_string())?.module)
}

/// The output variables that the code uses. Of a block of built-ins only the members that it uses
/// are listed, since touching another may need a capability.
fn used_outputs(module: &Module, entry: &EntryPoint) -> BTreeMap<Id, BTreeSet<Option<Id>>> {
    let globals = &*module.globals;
    let is_output = |id: Id| {
        let definition = globals.definition(id).filter(|it| it.is(Op::Variable));
        definition.is_some_and(|variable| variable.arg(0) == StorageClass::Output as u32)
    };
    let mut used = BTreeMap::<Id, BTreeSet<Option<Id>>>::new();
    if !owns_outputs(entry) {
        return used;
    }
    let code = module.functions.iter().flat_map(|function| function.code());
    for instruction in code.filter(|instruction| !instruction.is_non_semantic()) {
        instruction.for_each_use(|id| {
            if is_output(id) {
                let is_block = globals.op_of(pointee_of(globals, id)) == Op::TypeStruct;
                let selects = is_block && instruction.is_chain() && instruction.args().len() > 1;
                used.entry(id).or_default().insert(selects.then(|| instruction.id(1)));
            }
        });
    }
    used
}

fn pointee_of(globals: &Globals, variable: Id) -> Id {
    let pointer_type = globals.definition(variable).and_then(Instruction::result_type);
    pointer_type.and_then(|it| globals.pointee(it)).unwrap_or(Id::INVALID)
}

/// Loads an output, or the member that a constant selects. Gives the load, and whether the output
/// is sure to be read.
fn load_output(
    editor: &mut Editor,
    code: &mut Vec<Instruction>,
    entry: &EntryPoint,
    (variable, selector): (Id, Option<Id>),
) -> Option<(Id, bool)> {
    let globals = editor.globals;
    let (mut pointer, mut type_id) = (variable, pointee_of(globals, variable));
    let (mut decorated, mut member) = (variable, None);
    if let Some(selector) = selector {
        (decorated, member) = (type_id, Some(globals.integer_value(selector)? as u32));
        type_id = globals.scalar_offset(type_id, member.as_slice())?.1;
        let class = StorageClass::Output as u32;
        let pointer_type = editor.intern(Op::TypePointer, None, &words![class, type_id]);
        pointer = editor.emit(code, Op::AccessChain, pointer_type, &words![variable, selector]);
    }
    let is_position = globals.decorations(decorated).any(|it| {
        it.member == member
            && it.decoration == Decoration::BuiltIn as u32
            && it.parameters == [BuiltIn::Position as u32]
    });
    let load = editor.emit(code, Op::Load, type_id, &words![pointer]);
    Some((load, is_position || entry.is(ExecutionModel::Fragment)))
}

/// An output may be stored and then overwritten, so it counts only as it is when it leaves.
pub fn prepare(module: &Module, entry: &EntryPoint) -> Result<Prepared, String> {
    let module = with_one_entry_point(module, entry)?;
    let (outputs, index) = (used_outputs(&module, entry), Index::of(&module));
    let (mut editor, mut output_loads) = (Editor::new(&module), IdMap::default());
    for (position, function) in module.functions.iter().enumerate() {
        let mut code = Vec::with_capacity(function.code().len());
        for instruction in function.code() {
            let sends_outputs = if entry.is(ExecutionModel::Geometry) {
                instruction.is(Op::EmitVertex) || instruction.is(Op::EmitStreamVertex)
            } else {
                instruction.is(Op::Return) && function.id() == entry.function
            };
            if sends_outputs {
                for (&variable, selectors) in &outputs {
                    for &selector in selectors {
                        let output = (variable, selector);
                        output_loads.extend(load_output(&mut editor, &mut code, entry, output));
                    }
                }
            }
            let source_type = index.type_of(instruction.id(1));
            match module.globals.pointee(source_type) {
                // The first memory operands are for both sides, unless a second set follows them.
                Some(copied) if instruction.is(Op::CopyMemory) => {
                    let alignment = instruction.args_from(2).get(..2).filter(|it| it[0] & 2 != 0);
                    let operands = alignment.map_or(Vec::new(), |it| vec![2, it[1]]);
                    let source = words![instruction.id(1), operands];
                    let value = editor.emit(&mut code, Op::Load, copied, source.as_words());
                    let target = words![instruction.id(0), value, operands];
                    code.push(Instruction::new(Op::Store, target.as_words()));
                }
                _ => code.push(instruction.clone()),
            }
        }
        if code.len() != function.code().len() {
            editor.set_code(position, code);
        }
    }
    Ok(Prepared { module: editor.finish().map_err(|error| error.to_string())?, output_loads })
}
