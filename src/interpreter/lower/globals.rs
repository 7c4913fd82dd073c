//! Types, constants and variables at module scope.

use super::pointer::{Base, Pointer, Space};
use super::shape::{MatrixLayout, TypeShape};
use super::{Lowered, Lowering, Result, malformed, refuse};
use crate::interpreter::program::{
    self, Action, Home, MemoryClass, Port, Position, Register, Shared, Target, Variable,
};
use crate::interpreter::value::{Value, mask};
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Id, IdSet, Instruction, Words};
use crate::workload::{Launch, Role};

/// What the interpreter says that any descriptor in a heap takes.
const DESCRIPTOR_SIZE: u64 = 64;

impl Lowering<'_> {
    /// Variables that are not `used` are left out.
    pub(super) fn declarations(&mut self, used: &IdSet) -> Result<()> {
        for (index, instruction) in (0..).zip(self.globals.instructions()) {
            if instruction.is(Op::TypeForwardPointer) {
                let pointer = self.measure(TypeShape::Pointer)?;
                self.types.insert(instruction.id(0), pointer);
            }
            if instruction.is_non_semantic() {
                continue;
            }
            let Some(id) = instruction.result() else {
                continue;
            };
            if instruction.is_variable() && !used.contains(&id) {
                continue;
            }
            let position = Position { function: None, index };
            match self.at(position, |it| it.declaration(id, instruction)) {
                Err(refusal) if instruction.is_variable() => return Err(refusal),
                Err(refusal) => drop(self.failures.insert(id, refusal)),
                Ok(()) if used.contains(&id) || instruction.is(Op::SpecConstantOp) => {
                    if instruction.result_type().is_some() {
                        self.trace(instruction)?;
                    }
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn declaration(&mut self, id: Id, instruction: &Instruction) -> Result<()> {
        let Some(type_id) = instruction.result_type() else {
            let declared = self.declare_type(instruction)?;
            // A type that is declared again could be made to contain itself.
            self.types.entry(id).or_insert(declared);
            return Ok(());
        };
        let bits = match instruction.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => 0,
            Op::Constant | Op::SpecConstant => {
                let words = u64::from(instruction.arg(1)) << 32 | u64::from(instruction.arg(0));
                words & mask(self.component(type_id)?.0.width())
            }
            Op::ConstantSizeOfEXT => DESCRIPTOR_SIZE,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return self.construct(instruction);
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                return self.replicate(instruction);
            }
            Op::Undef => return self.undefined(instruction),
            Op::SpecConstantOp => {
                let op = Op::from_u32(instruction.arg(0))
                    .ok_or_else(|| refuse("that OpSpecConstantOp"))?;
                let words = [&[type_id, id], instruction.ids_from(1)].concat();
                let first = self.program.ops.len();
                let lowered = self.instruction(&Instruction::new(op, words.as_words()));
                // What follows from the length of a cooperative matrix is computed as the run starts.
                let is_late = self.program.traits.matrix_element_site.is_some();
                if !is_late && self.program.ops.drain(first..).count() > 0 {
                    self.values.remove(&id);
                    return Err(malformed("its operands are not constants"));
                }
                return lowered;
            }
            Op::Variable | Op::UntypedVariableKHR => return self.variable(instruction, true),
            _ => return Err(refuse(instruction.name())),
        };
        let register = self.bits(bits);
        self.define(instruction, &vec![register; self.scalars(type_id)?])
    }

    pub(super) fn undefined(&mut self, instruction: &Instruction) -> Result<()> {
        let (type_id, id) = (instruction.type_id(), instruction.result_id());
        self.values.insert(id, (type_id, Lowered::Undefined(self.site)));
        Ok(())
    }

    pub(super) fn variable(&mut self, instruction: &Instruction, is_global: bool) -> Result<()> {
        use StorageClass::*;
        let (id, pointer_type) = (instruction.result_id(), instruction.type_id());
        let is_untyped = instruction.is(Op::UntypedVariableKHR);
        let pointee = if is_untyped {
            instruction.id(1)
        } else {
            self.globals.pointee(pointer_type).unwrap_or(Id::INVALID)
        };
        let initializer = instruction.ids().get(1 + usize::from(is_untyped)).copied();
        let class = StorageClass::from_u32(instruction.arg(0))
            .ok_or_else(|| refuse("that storage class"))?;
        let space = self.space(class, pointee)?;
        let (target, roots) = match (class, space) {
            (_, Space::Local) => {
                let number = self.local(id, pointee, initializer, is_global, class == Input)?;
                (number, vec![Target::Variable(number)])
            }
            (Workgroup | TaskPayloadWorkgroupEXT | Output, _) => {
                let class =
                    if class == Output { MemoryClass::Output } else { MemoryClass::Workgroup };
                let object =
                    self.shared(id, class, pointee, initializer.is_some(), space == Space::Bytes)?;
                (object, vec![Target::Object(object)])
            }
            (PushConstant, _) => {
                let pushed =
                    self.work.resources.iter().position(|it| it.role == Role::PushConstants);
                (pushed.ok_or_else(|| malformed("the run has no push constants"))?, Vec::new())
            }
            // A heap has no slot until it is known what is taken from it.
            _ if self.globals.decoration(id, Decoration::BuiltIn).is_some() => {
                (self.work.slots.len(), Vec::new())
            }
            _ => {
                let slot = self.slot(id)?;
                let resources = self.work.slots[slot].resources.clone();
                let target = if space == Space::Descriptors { slot } else { resources.start };
                (target, resources.map(Target::Object).collect())
            }
        };
        if matches!(class, Input | Output | TaskPayloadWorkgroupEXT) {
            let home =
                if space == Space::Local { Home::Variable(target) } else { Home::Object(target) };
            let domains = self.domains(pointee)?;
            let element = match self.shape(pointee)? {
                TypeShape::Array(element, _) => self.scalars(element)?,
                _ => domains.len(),
            };
            let (mut flat, mut relaxed) = (Vec::new(), Vec::new());
            if self.is_relaxed(instruction) {
                relaxed.push(0..domains.len());
            }
            if let TypeShape::Struct(members) = self.shape(pointee)? {
                for member in members.iter() {
                    let first = member.first as usize;
                    let scalars = first..first + self.scalars(member.type_id)?;
                    if member.is_flat {
                        flat.push(scalars.clone());
                    }
                    if member.is_relaxed {
                        relaxed.push(scalars);
                    }
                }
            }
            self.program.ports.push(Port {
                id,
                class,
                home,
                site: self.site,
                domains,
                flat,
                relaxed,
                is_used: false,
                element,
            });
        }
        let pointer = Pointer {
            base: Base::Static(program::pointer(target, 0)),
            offset: 0,
            pointee,
            class,
            space,
            matrix: MatrixLayout::default(),
            is_relaxed: self.is_relaxed(instruction),
        };
        self.values.insert(id, (pointer_type, Lowered::Pointer(pointer)));
        self.roots.insert(id, roots.into());
        Ok(())
    }

    fn slot(&self, variable: Id) -> Result<usize> {
        let place = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|it| self.decorated_number(variable, it));
        let slot =
            self.work.slots.iter().position(|slot| place == [Some(slot.set), Some(slot.binding)]);
        slot.ok_or_else(|| malformed("the run has nothing at its set and binding"))
    }

    fn local(
        &mut self,
        id: Id,
        pointee: Id,
        initializer: Option<Id>,
        is_global: bool,
        is_input: bool,
    ) -> Result<usize> {
        let count = self.scalars(pointee)?;
        self.spend(count)?;
        let start = self.known.len() as Register;
        let registers = self.fresh(count);
        let number = self.program.variables.len();
        let range = start..start + count as Register;
        self.program.variables.push(Variable { id, registers: range, site: self.site, is_global });
        match initializer {
            Some(initializer) => {
                let value = self.sized(initializer, count)?;
                self.push(Action::Copy, &registers, &value);
            }
            None if is_input => {}
            None => self.push(Action::Reset(number), &[], &[]),
        }
        Ok(number)
    }

    /// Blocks with a layout all start at the same place.
    fn shared(
        &mut self,
        id: Id,
        class: MemoryClass,
        pointee: Id,
        is_zeroed: bool,
        has_layout: bool,
    ) -> Result<usize> {
        let parts = self.parts(pointee, 0, has_layout.then(MatrixLayout::default))?;
        let size = parts
            .iter()
            .map(|part| part.offset.saturating_add(part.size.into()))
            .max()
            .unwrap_or(0);
        let initial = if is_zeroed { Value::ZERO } else { Value::unset(self.site) };
        let all = &mut self.program.shared;
        let number = all.iter().position(|it| has_layout && it.has_layout).unwrap_or_else(|| {
            all.push(Shared { id, size, has_layout, class, initial });
            all.len() - 1
        });
        all[number].size = all[number].size.max(size);
        if is_zeroed {
            all[number].initial = initial;
        }
        Ok(self.program.resource_count + number)
    }

    /// Where pointers of a class lead.
    pub(super) fn space(&self, class: StorageClass, pointee: Id) -> Result<Space> {
        use StorageClass::*;
        let shares_outputs =
            matches!(self.work.launch, Launch::TessellationControl { .. } | Launch::Mesh { .. });
        Ok(match class {
            Output if shares_outputs => Space::Cells,
            Function | Private | Input | Output => Space::Local,
            Workgroup
                if self.is_block(pointee) || self.program.shared.iter().any(|it| it.has_layout) =>
            {
                Space::Bytes
            }
            Workgroup | TaskPayloadWorkgroupEXT | Image => Space::Cells,
            UniformConstant => Space::Descriptors,
            Uniform | StorageBuffer if self.is_array_of_blocks(pointee) => Space::Descriptors,
            Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer => Space::Bytes,
            _ => return Err(refuse(format!("the storage class {class:?}"))),
        })
    }

    fn is_block(&self, type_id: Id) -> bool {
        [Decoration::Block, Decoration::BufferBlock]
            .iter()
            .any(|&it| self.globals.decoration(type_id, it).is_some())
    }

    pub(super) fn is_array_of_blocks(&self, type_id: Id) -> bool {
        match self.shape(type_id) {
            Ok(TypeShape::Array(element, _)) => {
                self.is_block(element) || self.is_array_of_blocks(element)
            }
            _ => false,
        }
    }
}
