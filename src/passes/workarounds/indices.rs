//! `clamp-indices`: no dynamic index leaves its array, vector or matrix.

use super::definition::Definition;
use super::shader::{LONGEST_CHAIN, Shader, decorate, ids_of};
use super::target::Target;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Editor, Id, Instruction, Module, OutOfIds, ScalarKind, Words, words};

pub const DEFINITION: Definition = Definition {
    key: "clamp-indices",
    summary: "Keep dynamic indices inside their arrays",
    example: "clamp-indices: {functions: toneMap}",
    noun: "dynamically indexed access",
    verb: "clamped",
    advice: "keep this index inside its array, with a test or a clamp",
    targets,
    apply,
};

enum Length {
    Literal(u32),
    Constant(Id),
    /// Of the last member of the block that some leading indices select.
    OfBuffer {
        block: Id,
        leading: usize,
        member: u32,
    },
}

/// An access as a path from a variable, through any chains that it continues.
struct Access {
    base: Id,
    indices: Vec<Id>,
    /// How many of the indices are those of earlier chains.
    inherited: usize,
    /// The position among the instruction's arguments of its first own index.
    first_argument: usize,
    /// For each index that needs clamping, its position among `indices` and its limit.
    limits: Vec<(usize, Length)>,
}

fn access(shader: &Shader, instruction: &Instruction) -> Option<Access> {
    let globals = shader.globals;
    let first_argument = if instruction.is(Op::VectorInsertDynamic) { 2 } else { 1 };
    let (mut base, mut indices) =
        (instruction.id(0), instruction.ids_from(first_argument).to_vec());
    let own = indices.len();
    let mut type_id = shader.index.type_of(base);
    if instruction.is_chain() {
        // A stage that shares its outputs must index them by the invocation's own number.
        shader.class_of(base).filter(|&class| class != StorageClass::Output)?;
        for _ in 0..LONGEST_CHAIN {
            let Some(outer) = shader.index.definition(base).filter(|it| it.is_chain()) else {
                break;
            };
            (base, indices) = (outer.id(0), [outer.ids_from(1), &indices].concat());
        }
        type_id = shader.pointee_of(base)?;
    } else if !matches!(instruction.op(), Op::VectorExtractDynamic | Op::VectorInsertDynamic) {
        return None;
    }
    let has_length = shader.class_of(base) != Some(StorageClass::PhysicalStorageBuffer);
    let (inherited, mut limits, mut in_block) = (indices.len() - own, Vec::new(), None);
    for (position, &index) in indices.iter().enumerate() {
        let (composite, constant) = (globals.definition(type_id)?, globals.integer_value(index));
        let length = match composite.op() {
            Op::TypeStruct => {
                in_block = Some((type_id, constant? as u32));
                type_id = composite.id(constant? as usize);
                continue;
            }
            Op::TypeVector | Op::TypeMatrix => Some(Length::Literal(composite.arg(1))),
            Op::TypeArray => Some(Length::Constant(composite.id(1))),
            // An array of descriptors has no length in the module.
            Op::TypeRuntimeArray if !has_length => None,
            Op::TypeRuntimeArray => in_block.map(|(block, member)| Length::OfBuffer {
                block,
                leading: position - 1,
                member,
            }),
            _ => None,
        };
        if position >= inherited && globals.op_of(index) != Op::Constant {
            limits.extend(length.map(|length| (position, length)));
        }
        (type_id, in_block) = (composite.id(0), None);
    }
    (!limits.is_empty()).then_some(Access { base, indices, inherited, first_argument, limits })
}

fn targets(shader: &Shader) -> Vec<Target> {
    shader.results(|instruction| access(shader, instruction).is_some())
}

fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let (chosen, mut editor) = (ids_of(targets), Editor::new(shader.module));
    shader.rewrite(&mut editor, |editor, _, instruction, code| {
        let mut clamped = instruction.clone();
        if let Some(id) = instruction.result().filter(|id| chosen.contains(id))
            && let Some(mut access) = access(shader, instruction)
        {
            let is_non_uniform = shader.has(id, Decoration::NonUniform);
            for (position, length) in std::mem::take(&mut access.limits) {
                let mut clamper = Clamper { shader, editor, code, is_non_uniform };
                let index = clamper.clamp(access.indices[position], &length, &access);
                access.indices[position] = index;
                clamped.set_id(access.first_argument + position - access.inherited, index);
            }
        }
        code.push(clamped);
    });
    editor.finish()
}

struct Clamper<'a, 'm> {
    shader: &'a Shader<'m>,
    editor: &'a mut Editor<'m>,
    code: &'a mut Vec<Instruction>,
    is_non_uniform: bool,
}

impl Clamper<'_, '_> {
    fn emit(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        self.editor.emit(self.code, op, type_id, &words![operands])
    }

    fn width_of(&self, value: Id) -> u32 {
        match self.shader.globals.scalar_kind(self.shader.index.type_of(value)) {
            ScalarKind::Integer { width, .. } => width.into(),
            _ => 32,
        }
    }

    /// An integer of the module's, as an unsigned one of some width.
    fn unsigned(&mut self, value: Id, width: u32) -> Id {
        let type_id = self.editor.uint_type(width);
        if self.width_of(value) != width {
            self.emit(Op::SConvert, type_id, &words![value])
        } else if self.shader.index.type_of(value) != type_id {
            self.emit(Op::Bitcast, type_id, &words![value])
        } else {
            value
        }
    }

    fn length(&mut self, length: &Length, access: &Access, width: u32) -> Id {
        let uint = self.editor.uint_type(32);
        let narrow = match *length {
            Length::Constant(id) => return self.unsigned(id, width),
            Length::Literal(count) => self.editor.uint(count),
            Length::OfBuffer { block, leading, member } => {
                let mut buffer = access.base;
                if leading > 0
                    && let Some(class) = self.shader.class_of(buffer)
                {
                    let pointer =
                        self.editor.intern(Op::TypePointer, None, &words![class as u32, block]);
                    let path = [&[buffer], &access.indices[..leading]].concat();
                    buffer = self.emit(Op::AccessChain, pointer, path.as_words());
                    if self.is_non_uniform {
                        decorate(self.editor, buffer, Decoration::NonUniform);
                    }
                }
                self.emit(Op::ArrayLength, uint, &words![buffer, member])
            }
        };
        let type_id = self.editor.uint_type(width);
        if width == 32 { narrow } else { self.emit(Op::UConvert, type_id, &words![narrow]) }
    }

    /// SPIR-V takes every index as signed, so one that has wrapped below zero becomes zero.
    fn clamp(&mut self, index: Id, length: &Length, access: &Access) -> Id {
        let width = self.width_of(index).max(32);
        let (number, boolean) =
            (self.editor.uint_type(width), self.editor.intern(Op::TypeBool, None, &[]));
        let [zero, one] = [0, 1].map(|low| {
            let words = if width > 32 { &[low, 0][..] } else { &[low] };
            self.editor.intern(Op::Constant, Some(number), words)
        });
        let (value, length) = (self.unsigned(index, width), self.length(length, access, width));
        let last = self.emit(Op::ISub, number, &words![length, one]);
        let is_negative = self.emit(Op::SLessThan, boolean, &words![value, zero]);
        let raised = self.emit(Op::Select, number, &words![is_negative, zero, value]);
        let is_past = self.emit(Op::UGreaterThan, boolean, &words![raised, last]);
        let clamped = self.emit(Op::Select, number, &words![is_past, last, raised]);
        if self.shader.has(index, Decoration::NonUniform) {
            decorate(self.editor, clamped, Decoration::NonUniform);
        }
        clamped
    }
}
