//! Pointers as values, loads and stores.

use std::rc::Rc;

use super::lowering::Access;
use super::pointer::{Base, Pointer, Space};
use super::shape::{MatrixLayout, TypeShape};
use super::{Lowered, Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::Operation;
use crate::interpreter::program::{self, Action, Part, Register, Registers, Target};
use crate::interpreter::value::Domain;
use crate::ir::spirv::{BuiltIn, Decoration, StorageClass};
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
        let pointee = self.globals.pointee(type_id).unwrap_or(Id::INVALID);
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
        let (type_id, id) = (instruction.type_id(), instruction.result_id());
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
        self.last_access = Some(Access::Value { pointer, type_id, stored: Registers::new() });
        let built_in = self.globals.decoration(id, Decoration::BuiltIn);
        let loaded = if count == 1 && built_in == Some(&[BuiltIn::HelperInvocation as u32]) {
            // A demotion changes it.
            self.emit(Action::IsHelper, 1, &[])
        } else if let Some(own) = self.variable_registers(pointer, count) {
            self.read(&own)
        } else if pointer.space == Space::Descriptors {
            let TypeShape::Handle(_) = self.shape(type_id)? else {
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
        let loaded = self.through_subgroup_built_in(id, loaded);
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
        self.last_access = Some(Access::Value { pointer, type_id, stored: value.clone() });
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
        let (to, from) = (instruction.id(0), instruction.id(1));
        let types = [self.pointer(to)?.pointee, self.pointer(from)?.pointee];
        let either =
            |own: usize| if types[own] == Id::INVALID { types[1 - own] } else { types[own] };
        let value = self.load(from, either(1))?;
        self.store(to, either(0), &value)
    }
}
