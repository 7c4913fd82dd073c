//! Buffers of single values, which edits add to a shader's interface.

use super::constants::components;
use super::rewriter::{Result, Rewriter, refuse};
use crate::ir::spirv::{Capability, Decoration, Op, StorageClass};
use crate::ir::{Globals, Id, Instruction, Words, words};

/// SPIR-V, "Universal Limits".
const MOST_MEMBERS: usize = 16_383;

/// A binding's number in descriptor set 0.
pub type Binding = u32;

fn variable_at(globals: &Globals, binding: Binding) -> Option<&Instruction> {
    globals.instructions().iter().filter(|it| it.is_variable()).find(|variable| {
        let has = |decoration, value| {
            globals.decoration(variable.result_id(), decoration) == Some(&[value])
        };
        has(Decoration::DescriptorSet, 0) && has(Decoration::Binding, binding)
    })
}

pub fn free_binding(globals: &Globals, is_reserved: impl Fn(Binding) -> bool) -> Binding {
    (0..).find(|&it| variable_at(globals, it).is_none() && !is_reserved(it)).unwrap_or(0)
}

struct Member {
    index: u32,
    /// The value's type, and that of the member. Booleans and narrow numbers are kept in 32 bits.
    value_type: Id,
    stored_type: Id,
}

/// The members that one edit has added to a buffer.
pub struct Buffer {
    variable: Id,
    class: StorageClass,
    members: Vec<Member>,
}

impl Buffer {
    /// A new uniform buffer, or more members for the one that the binding has.
    pub fn for_reading(rewriter: &mut Rewriter, binding: Binding, types: &[Id]) -> Result<Self> {
        match variable_at(rewriter.globals, binding) {
            Some(variable) => Self::extend(rewriter, variable, types),
            None => {
                Self::create(rewriter, binding, types, StorageClass::Uniform, Decoration::Block)
            }
        }
    }

    pub fn for_writing(rewriter: &mut Rewriter, type_id: Id) -> Result<Self> {
        let (class, kind) = if rewriter.input.version() < (1, 3) {
            (StorageClass::Uniform, Decoration::BufferBlock)
        } else {
            (StorageClass::StorageBuffer, Decoration::Block)
        };
        Self::create(rewriter, free_binding(rewriter.globals, |_| false), &[type_id], class, kind)
    }

    fn create(
        rewriter: &mut Rewriter,
        binding: Binding,
        types: &[Id],
        class: StorageClass,
        kind: Decoration,
    ) -> Result<Self> {
        if rewriter.globals.declares(Capability::Kernel) {
            return refuse("a kernel has no descriptor bindings");
        }
        let block = rewriter.editor.fresh_id();
        let members = declare_block(rewriter, block, &[], 0, types)?;
        let variable = rewriter.add_global(class, block, None);
        for words in [
            &words![block, kind as u32],
            &words![variable, Decoration::DescriptorSet as u32, 0],
            &words![variable, Decoration::Binding as u32, binding],
        ] {
            rewriter.editor.declare(Instruction::new(Op::Decorate, words));
        }
        Ok(Self { variable, class, members })
    }

    fn extend(rewriter: &mut Rewriter, variable: &Instruction, types: &[Id]) -> Result<Self> {
        let globals = rewriter.globals;
        let describe = || {
            let pointer = globals.definition(variable.result_type()?)?;
            let block = globals.definition(pointer.id(1)).filter(|it| it.is(Op::TypeStruct))?;
            let mut end = 0;
            for offset in globals.decorations(block.result()?) {
                if offset.decoration == Decoration::Offset as u32 {
                    let member = *block.ids().get(offset.member? as usize)?;
                    end = offset
                        .parameters
                        .first()?
                        .checked_add(layout(globals, member)?.0)?
                        .max(end);
                }
            }
            let is_unshared = [block, pointer]
                .iter()
                .all(|it| it.result().is_some_and(|id| rewriter.index.users(id).len() == 1));
            is_unshared.then_some((pointer, block, end, globals.storage_class(pointer.result()?)?))
        };
        let Some((pointer, block, end, class)) = describe() else {
            return refuse("the binding is taken by something else than a buffer of single values");
        };
        // They move to the end, since the new members' types may be declared after them.
        let members = declare_block(rewriter, block.result_id(), block.ids(), end, types)?;
        for (position, declaration) in globals.instructions().iter().enumerate() {
            if [block, pointer, variable].contains(&declaration) {
                rewriter.editor.set_global(position, Vec::new());
            }
        }
        for it in [pointer, variable] {
            rewriter.editor.declare(it.clone());
        }
        Ok(Self { variable: variable.result_id(), class, members })
    }

    fn address(&self, rewriter: &mut Rewriter, code: &mut Vec<Instruction>, member: usize) -> Id {
        let Member { index, stored_type, .. } = self.members[member];
        let pointer = rewriter.pointer_type(self.class, stored_type);
        // glslang indexes with signed integers, so such a constant may be there already.
        let is_signed = |it: &&Instruction| it.is(Op::TypeInt) && it.args() == [32, 1];
        let index = match rewriter.globals.instructions().iter().find(is_signed) {
            Some(int) => rewriter.editor.intern(Op::Constant, int.result(), &words![index]),
            None => rewriter.editor.uint(index),
        };
        rewriter.emit(code, Op::AccessChain, pointer, &words![self.variable, index])
    }

    pub fn load(
        &self,
        rewriter: &mut Rewriter,
        code: &mut Vec<Instruction>,
        member: usize,
    ) -> Result<Id> {
        let Member { value_type, stored_type, .. } = self.members[member];
        let address = self.address(rewriter, code, member);
        let stored = rewriter.emit(code, Op::Load, stored_type, &words![address]);
        Ok(match cast(rewriter.globals, value_type) {
            None => stored,
            Some(Op::Select) => {
                let nothing = rewriter.editor.null(stored_type);
                rewriter.emit(code, Op::INotEqual, value_type, &words![stored, nothing])
            }
            Some(op) => rewriter.emit(code, op, value_type, &words![stored]),
        })
    }

    /// Stores to the first of the new members.
    pub fn store(
        &self,
        rewriter: &mut Rewriter,
        code: &mut Vec<Instruction>,
        value: Id,
    ) -> Result<()> {
        let Member { value_type, stored_type, .. } = self.members[0];
        let stored = match cast(rewriter.globals, value_type) {
            None => value,
            Some(Op::Select) if rewriter.globals.op_of(value_type) != Op::TypeBool => {
                return refuse("a vector of Booleans cannot be stored");
            }
            Some(Op::Select) => {
                let choices = [value, rewriter.editor.uint(1), rewriter.editor.uint(0)];
                rewriter.emit(code, Op::Select, stored_type, choices.as_words())
            }
            Some(op) => rewriter.emit(code, op, stored_type, &words![value]),
        };
        let address = self.address(rewriter, code, 0);
        code.push(Instruction::new(Op::Store, &words![address, stored]));
        Ok(())
    }
}

/// The operation between a value and what a buffer holds of it, if they differ.
fn cast(globals: &Globals, value_type: Id) -> Option<Op> {
    let (scalar, _) = components(globals, value_type)?;
    match (scalar.op(), scalar.args()) {
        (Op::TypeBool, _) => Some(Op::Select),
        (_, [32 | 64, ..]) => None,
        (Op::TypeFloat, _) => Some(Op::FConvert),
        (_, [_, 0]) => Some(Op::UConvert),
        _ => Some(Op::SConvert),
    }
}

/// The size and the alignment in bytes of what a buffer holds of a type.
fn layout(globals: &Globals, type_id: Id) -> Option<(u32, u32)> {
    let (scalar, count) = components(globals, type_id).filter(|(_, count)| *count <= 4)?;
    let bytes = scalar.arg(0).clamp(32, 64) / 8;
    Some((bytes * count, bytes * count.next_power_of_two()))
}

fn declare_block(
    rewriter: &mut Rewriter,
    block: Id,
    existing: &[Id],
    mut end: u32,
    types: &[Id],
) -> Result<Vec<Member>> {
    let (globals, editor) = (rewriter.globals, &mut rewriter.editor);
    let mut members = Vec::new();
    for (index, &value_type) in (existing.len() as u32..).zip(types) {
        let described = components(globals, value_type).zip(layout(globals, value_type));
        let Some(((scalar, count), (size, alignment))) = described else {
            return refuse("a buffer of single values holds only scalars and vectors");
        };
        let mut stored_type = match (cast(globals, value_type), scalar.op()) {
            (None, _) => value_type,
            (_, Op::TypeFloat) => editor.intern(Op::TypeFloat, None, &words![32]),
            _ => editor.intern(Op::TypeInt, None, &words![32, scalar.id(1)]),
        };
        if stored_type != value_type && count > 1 {
            stored_type = editor.intern(Op::TypeVector, None, &words![stored_type, count]);
        }
        let offset = end.checked_next_multiple_of(alignment).unwrap_or(end);
        let words = words![block, index, Decoration::Offset as u32, offset];
        editor.declare(Instruction::new(Op::MemberDecorate, &words));
        end = offset.saturating_add(size);
        members.push(Member { index, value_type, stored_type });
    }
    if existing.len() + types.len() > MOST_MEMBERS {
        return refuse("there are more values than a structure may have members");
    }
    let added = members.iter().map(|it| it.stored_type);
    let words: Vec<u32> =
        [block].into_iter().chain(existing.iter().copied()).chain(added).map(Id::word).collect();
    editor.declare(Instruction::new(Op::TypeStruct, &words));
    Ok(members)
}
