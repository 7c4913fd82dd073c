//! Access chains, and other arithmetic on pointers.

use super::pointer::{Base, Pointer, Space};
use super::shape::TypeShape;
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::IntegerOp;
use crate::interpreter::program::{self, Action, Register};
use crate::interpreter::value::sign_extend;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Id, Instruction};

impl Lowering<'_> {
    pub(super) fn access_chain(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let op = instruction.op();
        let is_untyped = !matches!(
            op,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain
        );
        let base = instruction.id(is_untyped.into());
        let mut indices = instruction.ids_from(1 + usize::from(is_untyped));
        let mut pointer = self.pointer(base)?;
        if is_untyped {
            pointer.pointee = instruction.id(0);
        }
        let is_heap = pointer.space == Space::Descriptors
            && matches!(pointer.base, Base::Static(bits) if program::pointer_parts(bits).0 == self.work.slots.len());
        if is_heap {
            pointer.base = Base::Static(program::pointer(self.heap_slot(pointer.pointee)?, 0));
            self.non_uniform.extend(instruction.result());
        }
        if matches!(
            op,
            PtrAccessChain
                | InBoundsPtrAccessChain
                | UntypedPtrAccessChainKHR
                | UntypedInBoundsPtrAccessChainKHR
        ) {
            let (&element, rest) =
                indices.split_first().ok_or_else(|| malformed("it has no element"))?;
            pointer = self.advance(pointer, self.type_of_value(base)?, element)?;
            indices = rest;
        }
        let is_non_uniform =
            instruction.result().iter().chain(indices).any(|id| self.non_uniform.contains(id));
        if is_non_uniform {
            self.non_uniform.extend(instruction.result());
        }
        for &index in indices {
            pointer = self.step(pointer, index)?;
            let is_buffer = pointer.class != StorageClass::UniformConstant;
            if pointer.space == Space::Descriptors
                && is_buffer
                && !self.is_array_of_blocks(pointer.pointee)
            {
                let base = Base::Computed(self.bind(pointer, is_non_uniform));
                pointer = Pointer { base, offset: 0, space: Space::Bytes, ..pointer };
            }
        }
        self.define_pointer(instruction, pointer, if is_heap { Id::INVALID } else { base });
        Ok(())
    }

    fn heap_slot(&self, array: Id) -> Result<usize> {
        let TypeShape::Array(element, _) = self.shape(array)? else {
            return Err(refuse("descriptor heaps that are not indexed as arrays"));
        };
        let slot = self.work.heap_slot(self.globals, element);
        slot.ok_or_else(|| malformed("the run's heap has no such descriptors"))
    }

    pub(super) fn buffer_pointer(&mut self, instruction: &Instruction) -> Result<()> {
        let descriptor = self.pointer(instruction.id(0))?;
        let buffer = self.bind(descriptor, true);
        self.define(instruction, &[buffer])
    }

    pub(super) fn bind(&mut self, pointer: Pointer, is_non_uniform: bool) -> Register {
        let must_be_uniform = !is_non_uniform && matches!(pointer.base, Base::Computed(_));
        self.program.traits.has_uniform_indices |= must_be_uniform;
        let place = self.pointer_register(pointer);
        self.emit_one(Action::Bind { must_be_uniform }, &[place])
    }

    fn advance(&mut self, pointer: Pointer, pointer_type: Id, element: Id) -> Result<Pointer> {
        let (index, width) = (self.scalar(element)?, self.width_of(element)?);
        if self.exact_value(index) == Some(0) {
            return Ok(pointer);
        }
        let stride = self.pointer_stride(pointer, pointer_type)?;
        let start = self.pointer_register(pointer);
        let base =
            Base::Computed(self.emit_one(Action::Advance { width, stride }, &[start, index]));
        Ok(Pointer { base, offset: 0, ..pointer })
    }

    fn pointer_stride(&self, pointer: Pointer, pointer_type: Id) -> Result<u32> {
        let stride = match pointer.space {
            Space::Bytes => self.decorated_number(pointer_type, Decoration::ArrayStride),
            Space::Descriptors => Some(1),
            _ => Some(self.type_of(pointer.pointee)?.scalars),
        };
        stride.filter(|&it| it != 0).ok_or_else(|| malformed("its pointer type has no ArrayStride"))
    }

    fn step(&mut self, pointer: Pointer, index: Id) -> Result<Pointer> {
        if let TypeShape::Struct(members) = self.shape(pointer.pointee)? {
            let member = members
                .get(self.literal(index)? as usize)
                .ok_or_else(|| malformed("it names no member"))?;
            return Ok(Pointer {
                offset: pointer.offset.saturating_add(member.start(pointer.space == Space::Bytes)?),
                pointee: member.type_id,
                matrix: member.matrix,
                is_relaxed: pointer.is_relaxed || member.is_relaxed,
                ..pointer
            });
        }
        let mut elements = self.elements(pointer.pointee, pointer.layout())?;
        if pointer.space == Space::Descriptors {
            elements.stride = self.descriptor_count(elements.type_id);
        }
        let (mut register, mut width) = (self.scalar(index)?, self.width_of(index)?);
        if let Some(matrix) = self.as_matrix(pointer.pointee) {
            (register, width) = (self.element_position(matrix, register), 32);
        }
        let constant =
            self.exact_value(register).and_then(|it| u32::try_from(sign_extend(it, width)).ok());
        let within = constant.filter(|&it| elements.length.is_none_or(|length| it < length));
        let offset =
            within.and_then(|it| it.checked_mul(elements.stride)?.checked_add(pointer.offset));
        let (base, offset) = offset.map(|offset| (pointer.base, offset)).unwrap_or_else(|| {
            let (stride, length, start) =
                (elements.stride, elements.length, self.base_register(pointer));
            (
                Base::Computed(
                    self.emit_one(Action::Index { width, stride, length }, &[start, register]),
                ),
                pointer.offset,
            )
        });
        Ok(Pointer { base, offset, pointee: elements.type_id, matrix: elements.matrix, ..pointer })
    }

    fn descriptor_count(&self, type_id: Id) -> u32 {
        match self.shape(type_id) {
            Ok(TypeShape::Array(element, length)) => {
                self.descriptor_count(element).saturating_mul(length.unwrap_or(1))
            }
            _ => 1,
        }
    }

    pub(super) fn array_length(&mut self, instruction: &Instruction) -> Result<()> {
        let skipped = usize::from(instruction.is(Op::UntypedArrayLengthKHR));
        let mut pointer = self.pointer(instruction.id(skipped))?;
        let block = if skipped == 1 { instruction.id(0) } else { pointer.pointee };
        let TypeShape::Struct(members) = self.shape(block)? else {
            return Err(malformed("it needs a block"));
        };
        let member = members
            .get(instruction.arg(skipped + 1) as usize)
            .ok_or_else(|| malformed("it names no member"))?;
        pointer.offset = pointer.offset.saturating_add(member.start(true)?);
        let stride = self.elements(member.type_id, Some(member.matrix))?.stride;
        let start = self.pointer_register(pointer);
        let length = self.emit_one(Action::Length { stride }, &[start]);
        let width = self.component(instruction.type_id())?.0.width();
        let length = self.resize(length, 32, width, false);
        self.define(instruction, &[length])
    }

    pub(super) fn pointer_difference(&mut self, instruction: &Instruction) -> Result<()> {
        let (first, second) = (instruction.id(0), instruction.id(1));
        let pointer = self.pointer(first)?;
        let stride = self.pointer_stride(pointer, self.type_of_value(first)?)?;
        let operands = [self.scalar(first)?, self.scalar(second)?];
        let distance = self.integer(IntegerOp::Subtract, 64, &operands);
        let count = self.integer_with(IntegerOp::SDivide, 64, distance, stride.into());
        let width = self.component(instruction.type_id())?.0.width();
        let count = self.resize(count, 64, width, true);
        self.define(instruction, &[count])
    }
}
