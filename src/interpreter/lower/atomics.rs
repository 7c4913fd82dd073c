//! Atomics and barriers.

use super::lowering::Access;
use super::pointer::Space;
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp, Operation};
use crate::interpreter::program::{Action, Atomic, Event, Fence, MemoryClass};
use crate::ir::spirv::{MemorySemantics, Op, Scope};
use crate::ir::{Id, Instruction};

const ORDERING: MemorySemantics = MemorySemantics::ACQUIRE
    .union(MemorySemantics::RELEASE)
    .union(MemorySemantics::ACQUIRE_RELEASE)
    .union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const RESOURCES: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::IMAGE_MEMORY);
/// In the order of [`MemoryClass`].
const CLASSES: [MemorySemantics; 4] = [
    MemorySemantics::UNIFORM_MEMORY,
    MemorySemantics::IMAGE_MEMORY,
    MemorySemantics::WORKGROUP_MEMORY,
    MemorySemantics::OUTPUT_MEMORY,
];

impl Lowering<'_> {
    fn semantics(&mut self, id: Id) -> Result<MemorySemantics> {
        Ok(MemorySemantics::from_bits_retain(self.literal(id)? as u32))
    }

    pub(super) fn barrier(&mut self, instruction: &Instruction) -> Result<()> {
        let is_control = instruction.is(Op::ControlBarrier);
        let semantics = self.semantics(instruction.id(1 + usize::from(is_control)))?;
        let scope = Scope::from_u32(self.literal(instruction.id(is_control.into()))? as u32);
        if semantics.intersects(RESOURCES) {
            self.program.traits.fences_resources |=
                matches!(scope, Some(Scope::Device | Scope::QueueFamily));
        }
        if semantics.intersects(ORDERING) && scope != Some(Scope::Invocation) {
            let classes = CLASSES.map(|class| semantics.contains(class));
            let reaches_workgroup = scope != Some(Scope::Subgroup);
            self.push(Action::Fence(Fence { classes, reaches_workgroup }), &[], &[]);
        }
        if !is_control {
            return Ok(());
        }
        if self.literal(instruction.id(0))? == Scope::Subgroup as u64 {
            self.program.traits.subgroup_site.get_or_insert(self.site);
            self.push(Action::SubgroupBarrier, &[], &[]);
        } else {
            self.program.traits.has_barriers = true;
            // A control barrier orders a stage's outputs without being told to.
            if self.program.shared.iter().any(|shared| shared.class == MemoryClass::Output) {
                let classes = CLASSES.map(|class| class == MemorySemantics::OUTPUT_MEMORY);
                self.push(Action::Fence(Fence { classes, reaches_workgroup: true }), &[], &[]);
            }
            self.push(Action::Pause(Event::Barrier), &[], &[]);
        }
        Ok(())
    }

    /// A memory barrier with no control barrier after it may be a release or an acquire for an atomic.
    pub(super) fn lone_fence(&mut self, instruction: &Instruction) -> Result<()> {
        let semantics = self.semantics(instruction.id(1))?;
        let traits = &mut self.program.traits;
        traits.fences_shared |= semantics.contains(MemorySemantics::WORKGROUP_MEMORY);
        traits.fences_resources |= semantics.intersects(RESOURCES);
        self.barrier(instruction)
    }

    pub(super) fn atomic(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let (op, id) = (instruction.op(), instruction.id(0));
        let pointer = self.pointer(id)?;
        if matches!(pointer.space, Space::Local | Space::Descriptors) {
            return Err(refuse(format!("atomics in the storage class {:?}", pointer.class)));
        }
        let type_id = match instruction.result_type() {
            Some(type_id) => type_id,
            None => self.type_of_value(instruction.id(3))?,
        };
        let &[part] = &*self.parts_behind(pointer, type_id)? else {
            return Err(refuse("atomics on vectors"));
        };
        let width = part.domain.width();
        let integer = |op| Atomic::Update(Operation::Integer(op, width));
        let atomic = match op {
            AtomicLoad => Atomic::Load,
            AtomicStore | AtomicExchange => Atomic::Exchange,
            AtomicCompareExchange | AtomicCompareExchangeWeak => Atomic::CompareExchange,
            AtomicIIncrement | AtomicIDecrement | AtomicIAdd | AtomicISub => {
                integer(IntegerOp::Add)
            }
            AtomicSMin => integer(IntegerOp::SMin),
            AtomicUMin => integer(IntegerOp::UMin),
            AtomicSMax => integer(IntegerOp::SMax),
            AtomicUMax => integer(IntegerOp::UMax),
            AtomicAnd => integer(IntegerOp::And),
            AtomicOr => integer(IntegerOp::Or),
            AtomicXor => integer(IntegerOp::Xor),
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
                self.follow_float(instruction, type_id)?;
                let op = match op {
                    AtomicFAddEXT => FloatOp::Add,
                    AtomicFMinEXT => FloatOp::Min,
                    _ => FloatOp::Max,
                };
                Atomic::Update(Operation::Float(op, self.precision))
            }
            _ => return Err(malformed("it is no atomic")),
        };
        let (zero, one) = (self.bits(0), self.bits(1));
        let (mut value, comparator) = match op {
            AtomicLoad => (zero, zero),
            AtomicIIncrement | AtomicIDecrement => (one, zero),
            _ if atomic == Atomic::CompareExchange => {
                (self.scalar(instruction.id(4))?, self.scalar(instruction.id(5))?)
            }
            _ => (self.scalar(instruction.id(3))?, zero),
        };
        // As a sum, a difference commutes with other sums.
        if matches!(op, AtomicIDecrement | AtomicISub) {
            value = self.integer(IntegerOp::Subtract, width, &[zero, value]);
        }
        let orders = self.semantics(instruction.id(2))?.intersects(ORDERING);
        let traits = &mut self.program.traits;
        traits.has_atomics = true;
        traits.fences_resources |= orders;
        traits.fences_shared |= orders;
        if atomic != Atomic::Load {
            self.note_write(id, pointer.class, pointer.space);
        }
        self.last_access = Some(Access::Value { pointer, type_id, stored: [value][..].into() });
        let (base, is_physical) = (self.base_register(pointer), pointer.is_physical());
        let old =
            self.emit_one(Action::Atomic { atomic, part, is_physical }, &[base, value, comparator]);
        if op == AtomicStore { Ok(()) } else { self.define(instruction, &[old]) }
    }
}
