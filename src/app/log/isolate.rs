//! Cuts a shader off from everything outside the invocation.
//!
//! Each logged value gets a placeholder, an `OpCopyObject`, where it entered or left, and so does the
//! condition of each branch. Handles and
//! pointers to the outside become structures that hold nothing of interest, so that the code which
//! passes them about can stay. The shader's own ids and lines stay as they are.

use std::sync::Arc;

use super::boundary::{Boundary, Role, Sides};
use crate::ir::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass,
};
use crate::ir::{
    Editor, Globals, Id, IdMap, Instruction, Module, OutOfIds, Site, string_words, words,
};
use crate::passes::code::DebugPart;
use crate::passes::remove_unused_globals;
use crate::session::{CodeEdit, Keep};

/// It has storage buffers without an extension.
const SPIRV_1_3: u32 = 0x1_03_00;

/// Parts of the names of the extensions that arithmetic may need.
const KEPT_EXTENSIONS: [&str; 11] = [
    "bit_storage",
    "float_controls",
    "no_integer_wrap",
    "integer_dot_product",
    "trinary_minmax",
    "expect_assume",
    "replicated_composites",
    "_fma",
    "gpu_shader_",
    "terminate_invocation",
    "demote_to_helper",
];

/// Its numbers are positions in the boundary's records, and in that record's values.
#[derive(Clone, Copy, Debug)]
pub enum Placeholder {
    Start {
        record: usize,
    },
    Value {
        record: usize,
        value: usize,
    },
    /// The condition of a branch, or the selector of a switch.
    Condition,
}

pub struct Isolated {
    /// It has no entry point yet.
    module: Module,
    entry: Id,
    pub placeholders: IdMap<Placeholder>,
}

impl Isolated {
    pub fn of(boundary: &Boundary) -> Result<Self, String> {
        let sides = Sides::new(&boundary.module, &boundary.entry);
        let mut placeholders = IdMap::default();
        let (mut module, uint) =
            with_placeholders(boundary, &sides, &mut placeholders).map_err(|it| it.to_string())?;
        module.globals = Arc::new(Globals::new(inner_globals(&module.globals, &sides, uint)));
        module.trailer = Arc::default();
        module.header.version = module.header.version.max(SPIRV_1_3);
        let keep = vec![DebugPart::Names, DebugPart::Lines, DebugPart::Paths, DebugPart::Source];
        module = CodeEdit::StripDebug(Keep(keep)).edited(&module).map_err(|it| it.to_string())?;
        module = remove_unused_globals(&module).map_err(|it| it.to_string())?.module;
        Ok(Self { module, entry: boundary.entry.function, placeholders })
    }

    /// The module as a shader of some stage. A compute shader gets workgroups of `width`.
    pub fn as_stage(&self, model: ExecutionModel, width: u32) -> Result<Module, OutOfIds> {
        let mut editor = Editor::new(&self.module);
        let variables = self.module.globals.instructions().iter().filter(|it| it.is_variable());
        let mut words = words![model as u32, self.entry, string_words("main")];
        if editor.must_list(StorageClass::Private) {
            words.extend(variables.filter_map(Instruction::result).map(Id::word));
        }
        editor.declare(Instruction::new(Op::EntryPoint, &words));
        let mode: &[u32] = match model {
            ExecutionModel::Vertex => return editor.finish(),
            ExecutionModel::Fragment => &[ExecutionMode::OriginUpperLeft as u32],
            _ => &[ExecutionMode::LocalSize as u32, width, 1, 1],
        };
        editor.declare(Instruction::new(Op::ExecutionMode, &words![self.entry, mode]));
        editor.finish()
    }
}

/// Rewrites the functions. Also gives the module's type for a word.
fn with_placeholders(
    boundary: &Boundary,
    sides: &Sides,
    placeholders: &mut IdMap<Placeholder>,
) -> Result<(Module, Id), OutOfIds> {
    let mut editor = Editor::new(&boundary.module);
    let (uint, zero) = (editor.uint_type(32), editor.uint(0));
    let mut records = boundary.records.iter().enumerate().peekable();
    for (position, function) in boundary.module.functions.iter().enumerate() {
        let mut code = Vec::with_capacity(function.code().len());
        for (index, instruction) in (0..).zip(function.code()) {
            let site = Site { function: Some(position as u32), index };
            let is_outside = sides.gives_outside_value(instruction);
            let is_cut = is_outside || sides.crosses(instruction);
            // The load of an output is what gives the value that leaves.
            let is_output =
                instruction.result().is_some_and(|it| boundary.output_loads.contains_key(&it));
            if is_output {
                code.push(instruction.clone());
            }
            if let Some(&(record, logged)) = records.peek().filter(|(_, it)| it.first <= site) {
                if logged.first == site {
                    let start = editor.emit(&mut code, Op::CopyObject, uint, &words![zero]);
                    placeholders.insert(start, Placeholder::Start { record });
                }
                let here = logged.values.iter().enumerate().filter(|(_, it)| it.site == site);
                for (number, value) in here {
                    let is_incoming = value.role == Role::Incoming;
                    let source = if is_incoming { editor.undef(value.type_id) } else { value.id };
                    let copy =
                        editor.emit(&mut code, Op::CopyObject, value.type_id, &words![source]);
                    placeholders.insert(copy, Placeholder::Value { record, value: number });
                    // The result's own decorations then apply to what is supplied.
                    if is_incoming {
                        code.push(Instruction::new(
                            Op::CopyObject,
                            &words![value.type_id, value.id, copy],
                        ));
                    }
                }
                records.next_if(|(_, it)| it.last == site);
            }
            let is_supplied = code.last().is_some_and(|it| it.result() == instruction.result());
            match (instruction.result_type(), instruction.result()) {
                _ if is_output => {}
                _ if instruction.ends_invocation()
                    && !matches!(instruction.op(), Op::Kill | Op::TerminateInvocation) =>
                {
                    let is_entry = function.id() == boundary.entry.function;
                    code.push(Instruction::new(
                        if is_entry { Op::Return } else { Op::Unreachable },
                        &[],
                    ));
                }
                (Some(type_id), Some(id)) if is_cut => {
                    if !is_supplied && sides.globals.op_of(type_id) != Op::TypeVoid {
                        editor.declare(Instruction::new(Op::ConstantNull, &words![type_id, id]));
                    }
                }
                _ if is_cut
                    && !instruction.is_terminator()
                    && !instruction.is(Op::DemoteToHelperInvocation) => {}
                _ if is_note(instruction) => {}
                _ if instruction.is(Op::BranchConditional) || instruction.is(Op::Switch) => {
                    let (merge, condition) = (code.pop_if(|it| it.is_merge()), instruction.id(0));
                    let type_id = sides.index.type_of(condition);
                    let copy = editor.emit(&mut code, Op::CopyObject, type_id, &words![condition]);
                    placeholders.insert(copy, Placeholder::Condition);
                    let mut branch = instruction.clone();
                    branch.set_id(0, copy);
                    code.extend(merge.into_iter().chain([branch]));
                }
                _ => code.push(instruction.clone()),
            }
        }
        editor.set_code(position, code);
    }
    Ok((editor.finish()?, uint))
}

/// A non-semantic instruction that says nothing about lines, such as a `printf`.
fn is_note(instruction: &Instruction) -> bool {
    instruction.is_non_semantic() && !instruction.is_line() && instruction.debug_info().is_none()
}

fn is_kept_capability(capability: Capability) -> bool {
    use Capability::*;
    let is_within = |first, last| (first as u32..=last as u32).contains(&(capability as u32));
    is_within(StorageBuffer16BitAccess, StorageInputOutput16)
        || is_within(StorageBuffer8BitAccess, StoragePushConstant8)
        || is_within(DenormPreserve, RoundingModeRTZ)
        || is_within(DotProductInputAll, DotProduct)
        || matches!(capability, Matrix | Shader | Float16 | Float64 | Int64 | Int16 | Int8)
        || matches!(capability, FloatControls2 | FMAKHR | ExpectAssumeKHR | ReplicatedCompositesEXT)
        || capability == DemoteToHelperInvocation
}

fn is_about_arithmetic(instruction: &Instruction) -> bool {
    use Decoration::*;
    use ExecutionMode::*;
    match instruction.op() {
        Op::Capability => Capability::from_u32(instruction.arg(0)).is_some_and(is_kept_capability),
        Op::Extension => {
            let name = instruction.string_arg(0).0;
            KEPT_EXTENSIONS.iter().any(|part| name.contains(part))
        }
        Op::ExecutionMode | Op::ExecutionModeId => {
            (DenormPreserve as u32..=RoundingModeRTZ as u32).contains(&instruction.arg(1))
                || instruction.arg(1) == FPFastMathDefault as u32
        }
        Op::Decorate => {
            [RelaxedPrecision, NoContraction, FPFastMathMode, NoSignedWrap, NoUnsignedWrap]
                .into_iter()
                .any(|decoration| instruction.arg(1) == decoration as u32)
        }
        Op::DecorationGroup | Op::GroupDecorate => true,
        Op::MemberDecorate => instruction.arg(2) == RelaxedPrecision as u32,
        _ => false,
    }
}

/// The module scope without anything that refers to the outside.
fn inner_globals(globals: &Globals, sides: &Sides, uint: Id) -> Vec<Instruction> {
    let (mut head, mut declarations) = (Vec::new(), Vec::new());
    let mut stand_ins = Vec::from_iter(globals.definition(uint).cloned());
    let shader = Instruction::new(Op::Capability, &words![Capability::Shader as u32]);
    if !globals.instructions().contains(&shader) {
        head.push(shader);
    }
    for global in globals.instructions() {
        let (op, id) = (global.op(), global.result_id());
        let is_output = global.arg(0) == StorageClass::Output as u32;
        match op {
            _ if id == uint || is_note(global) => {}
            Op::EntryPoint | Op::TypeForwardPointer | Op::ConstantSizeOfEXT => {}
            Op::MemoryModel => {
                let words = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
                head.push(global.with_words(&words));
            }
            Op::ExtInstImport => {
                let name = global.string_arg(0).0;
                let is_debug_info = name.contains("DebugInfo");
                if is_debug_info || name == "GLSL.std.450" || name.contains("trinary_minmax") {
                    head.push(global.clone());
                }
            }
            Op::Capability | Op::Extension | Op::ExecutionMode | Op::ExecutionModeId => {
                if is_about_arithmetic(global) {
                    head.push(global.clone());
                }
            }
            _ if op.is_annotation() => {
                if is_about_arithmetic(global) {
                    head.push(global.clone());
                }
            }
            _ if op.is_debug() && !global.is_line() => head.push(global.clone()),
            _ if op.is_type() && sides.is_outside_type(id) => {
                stand_ins.push(Instruction::new(Op::TypeStruct, &words![id, uint]));
            }
            _ if sides.gives_outside_value(global) => {
                let type_id = global.type_id();
                declarations.push(Instruction::new(Op::ConstantNull, &words![type_id, id]));
            }
            Op::TypePointer | Op::Variable if is_output => {
                let mut private = global.clone();
                private.set_arg(0, StorageClass::Private as u32);
                declarations.push(private);
            }
            _ => declarations.push(global.clone()),
        }
    }
    [head, stand_ins, declarations].concat()
}
