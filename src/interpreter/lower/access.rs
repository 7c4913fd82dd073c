//! Access chains, loads and stores.

use std::rc::Rc;

use super::lowering::Access;
use super::pointer::{Base, Pointer, Space};
use super::shape::{MatrixLayout, Shape};
use super::{Lowered, Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{IntegerOp, Operation};
use crate::interpreter::program::{self, Action, Part, Register, Registers, Target};
use crate::interpreter::value::{Domain, sign_extend};
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Id, Instruction};

impl Lowering<'_> {
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        if let Some(&(_, Lowered::Pointer(pointer))) = self.values.get(&id) {
            return Ok(pointer);
        }
        let (register, type_id) = (self.scalar(id)?, self.type_of_value(id)?);
        self.computed(register, type_id)
    }

    fn computed(&self, register: Register, type_id: Id) -> Result<Pointer> {
        let class =
            self.globals.storage_class(type_id).ok_or_else(|| malformed("it needs a pointer"))?;
        let pointee = self.globals.pointee(type_id).unwrap_or(0);
        let (space, matrix) = (self.space(class, pointee)?, MatrixLayout::default());
        Ok(Pointer {
            base: Base::Computed(register),
            offset: 0,
            pointee,
            class,
            space,
            matrix,
            is_relaxed: false,
        })
    }

    pub(super) fn base_register(&mut self, pointer: Pointer) -> Register {
        match pointer.base {
            Base::Static(bits) => self.bits(bits),
            Base::Computed(register) => register,
        }
    }

    pub(super) fn pointer_register(&mut self, pointer: Pointer) -> Register {
        match pointer.base {
            Base::Static(bits) => self.bits(bits + u64::from(pointer.offset)),
            Base::Computed(register) if pointer.offset == 0 => register,
            Base::Computed(register) => self.emit_one(Action::Offset(pointer.offset), &[register]),
        }
    }

    /// The result leads to whatever `source` does.
    pub(super) fn inherit_roots(&mut self, instruction: &Instruction, source: Id) {
        if let (Some(id), Some(roots)) = (instruction.result(), self.roots.get(&source)) {
            self.roots.insert(id, roots.clone());
        }
    }

    pub(super) fn define_pointer(
        &mut self,
        instruction: &Instruction,
        pointer: Pointer,
        source: Id,
    ) {
        let (type_id, id) =
            (instruction.result_type().unwrap_or(0), instruction.result().unwrap_or(0));
        self.values.insert(id, (type_id, Lowered::Pointer(pointer)));
        self.inherit_roots(instruction, source);
    }

    /// Notes that the block may store through a pointer or to an image.
    pub(super) fn note_write(&mut self, id: Id, class: StorageClass, space: Space) {
        let unknown = match class {
            _ if space == Space::Local => Target::AnyVariable,
            StorageClass::PhysicalStorageBuffer => Target::AnyPointee,
            StorageClass::Workgroup
            | StorageClass::TaskPayloadWorkgroupEXT
            | StorageClass::Output => Target::AnyShared,
            _ => Target::AnyResource,
        };
        let roots = self.roots.get(&id).cloned().unwrap_or_else(|| Rc::new([unknown]));
        self.size += roots.len();
        self.writes.extend(roots.iter());
    }

    pub(super) fn access_chain(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let op = instruction.op();
        let is_untyped = !matches!(
            op,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain
        );
        let base = instruction.arg(is_untyped.into());
        let mut indices = instruction.args_from(1 + usize::from(is_untyped));
        let mut pointer = self.pointer(base)?;
        if is_untyped {
            pointer.pointee = instruction.arg(0);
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
        self.non_uniform.extend(instruction.result().filter(|_| is_non_uniform));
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
        self.define_pointer(instruction, pointer, if is_heap { 0 } else { base });
        Ok(())
    }

    fn heap_slot(&self, array: Id) -> Result<usize> {
        let Shape::Array(element, _) = self.shape(array)? else {
            return Err(refuse("descriptor heaps that are not indexed as arrays"));
        };
        let slot = self.work.heap_slot(self.globals, element);
        slot.ok_or_else(|| malformed("the run's heap has no such descriptors"))
    }

    pub(super) fn buffer_pointer(&mut self, instruction: &Instruction) -> Result<()> {
        let descriptor = self.pointer(instruction.arg(0))?;
        let buffer = self.bind(descriptor, true);
        self.define(instruction, &[buffer])
    }

    pub(super) fn bind(&mut self, pointer: Pointer, is_non_uniform: bool) -> Register {
        let must_be_uniform = !is_non_uniform && matches!(pointer.base, Base::Computed(_));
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
        if let Shape::Struct(members) = self.shape(pointer.pointee)? {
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
        let (register, width) = (self.scalar(index)?, self.width_of(index)?);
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
            Ok(Shape::Array(element, length)) => {
                self.descriptor_count(element).saturating_mul(length.unwrap_or(1))
            }
            _ => 1,
        }
    }

    /// The registers of a variable that a pointer is known to point to.
    pub(super) fn variable_registers(&self, pointer: Pointer, count: usize) -> Option<Registers> {
        let (Space::Local, Base::Static(bits)) = (pointer.space, pointer.base) else { return None };
        let all = self.program.variables.get(program::pointer_parts(bits).0)?.registers.clone();
        let own: Registers = all.skip(pointer.offset as usize).take(count).collect();
        (own.len() == count).then_some(own)
    }

    pub(super) fn parts_behind(&mut self, pointer: Pointer, type_id: Id) -> Result<Box<[Part]>> {
        let parts = self.parts(type_id, pointer.offset, pointer.layout())?;
        if pointer.space == Space::Bytes {
            self.program.granule =
                parts.iter().map(|part| part.size).fold(self.program.granule, u8::min);
        }
        Ok(parts.into())
    }

    pub(super) fn load(&mut self, id: Id, type_id: Id) -> Result<Registers> {
        let (pointer, count) = (self.pointer(id)?, self.scalars(type_id)?);
        self.last_access = Some(Access { pointer, type_id, stored: Registers::new() });
        let loaded = if let Some(own) = self.variable_registers(pointer, count) {
            self.read(&own)
        } else if pointer.space == Space::Descriptors {
            let Shape::Handle(_) = self.shape(type_id)? else {
                return Err(refuse("loads of whole descriptor arrays"));
            };
            Registers::from_elem(self.bind(pointer, self.non_uniform.contains(&id)), count)
        } else {
            let (parts, base) = (self.parts_behind(pointer, type_id)?, self.base_register(pointer));
            let action = match pointer.space {
                Space::Local => Action::LoadLocal(parts.clone()),
                _ => Action::Load { parts: parts.clone(), is_physical: pointer.is_physical() },
            };
            let loaded = self.emit(action, count, &[base]);
            self.convert_pointers(pointer, &parts, &loaded, Operation::ToPointer)
        };
        Ok(if pointer.is_relaxed { self.relax_all(&loaded, type_id) } else { loaded })
    }

    fn read(&mut self, own: &[Register]) -> Registers {
        let unknown: Registers =
            own.iter().copied().filter(|it| !self.forwarded.contains_key(it)).collect();
        if !unknown.is_empty() {
            let copies = self.emit(Action::Read, unknown.len(), &unknown);
            self.forwarded.extend(unknown.into_iter().zip(copies));
        }
        own.iter().map(|register| self.forwarded[register]).collect()
    }

    /// In a buffer, a pointer is an integer like any other.
    fn convert_pointers(
        &mut self,
        pointer: Pointer,
        parts: &[Part],
        registers: &[Register],
        operation: Operation,
    ) -> Registers {
        let is_address =
            |part: &Part| part.domain == Domain::Opaque && pointer.space == Space::Bytes;
        let pairs = parts.iter().zip(registers);
        pairs
            .map(|(part, &it)| if is_address(part) { self.compute(operation, &[it]) } else { it })
            .collect()
    }

    pub(super) fn store(&mut self, id: Id, type_id: Id, value: &[Register]) -> Result<()> {
        let pointer = self.pointer(id)?;
        self.spend(value.len())?;
        let value = if pointer.is_relaxed { self.relax_all(value, type_id) } else { value.into() };
        self.last_access = Some(Access { pointer, type_id, stored: value.clone() });
        if let Some(own) = self.variable_registers(pointer, value.len()) {
            self.push(Action::Copy, &own, &value);
            self.forwarded.extend(own.into_iter().zip(value));
            return Ok(());
        }
        let (parts, base) = (self.parts_behind(pointer, type_id)?, self.base_register(pointer));
        if parts.len() != value.len() || pointer.space == Space::Descriptors {
            return Err(malformed("its value does not fit its pointer"));
        }
        let mut operands = self.convert_pointers(pointer, &parts, &value, Operation::FromPointer);
        operands.insert(0, base);
        let action = if pointer.space == Space::Local {
            self.forwarded.clear();
            Action::StoreLocal(parts)
        } else {
            Action::Store { parts, is_physical: pointer.is_physical() }
        };
        self.note_write(id, pointer.class, pointer.space);
        self.push(action, &[], &operands);
        Ok(())
    }

    pub(super) fn copy_memory(&mut self, instruction: &Instruction) -> Result<()> {
        let (to, from) = (instruction.arg(0), instruction.arg(1));
        let types = [self.pointer(to)?.pointee, self.pointer(from)?.pointee];
        let either = |own: usize| if types[own] == 0 { types[1 - own] } else { types[own] };
        let value = self.load(from, either(1))?;
        self.store(to, either(0), &value)
    }

    pub(super) fn array_length(&mut self, instruction: &Instruction) -> Result<()> {
        let skipped = usize::from(instruction.is(Op::UntypedArrayLengthKHR));
        let mut pointer = self.pointer(instruction.arg(skipped))?;
        let block = if skipped == 1 { instruction.arg(0) } else { pointer.pointee };
        let Shape::Struct(members) = self.shape(block)? else {
            return Err(malformed("it needs a block"));
        };
        let member = members
            .get(instruction.arg(skipped + 1) as usize)
            .ok_or_else(|| malformed("it names no member"))?;
        pointer.offset = pointer.offset.saturating_add(member.start(true)?);
        let stride = self.elements(member.type_id, Some(member.matrix))?.stride;
        let start = self.pointer_register(pointer);
        let length = self.emit_one(Action::Length { stride }, &[start]);
        let width = self.component(instruction.result_type().unwrap_or(0))?.0.width();
        let length = self.resize(length, 32, width, false);
        self.define(instruction, &[length])
    }

    pub(super) fn pointer_difference(&mut self, instruction: &Instruction) -> Result<()> {
        let (first, second) = (instruction.arg(0), instruction.arg(1));
        let pointer = self.pointer(first)?;
        let stride = self.pointer_stride(pointer, self.type_of_value(first)?)?;
        let operands = [self.scalar(first)?, self.scalar(second)?];
        let distance = self.integer(IntegerOp::Subtract, 64, &operands);
        let count = self.integer_with(IntegerOp::SDivide, 64, distance, stride.into());
        let width = self.component(instruction.result_type().unwrap_or(0))?.0.width();
        let count = self.resize(count, 64, width, true);
        self.define(instruction, &[count])
    }
}
