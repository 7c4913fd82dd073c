//! Shows instructions to a tracer.

use super::lowering::Access;
use super::pointer::Space;
use super::{Lowered, Lowering, Result};
use crate::interpreter::program::{Action, MatrixOp, Registers, Watch};
use crate::ir::Instruction;
use crate::ir::spirv::Op;

impl Lowering<'_> {
    /// Call it once an instruction is lowered; for a terminator, just before.
    pub(super) fn trace(&mut self, instruction: &Instruction) -> Result<()> {
        let access = self.last_access.take();
        if instruction.is_merge() || !self.tracer.is_some_and(|tracer| tracer.wants(instruction)) {
            return Ok(());
        }
        let position = self.program.positions[self.site as usize];
        let result = instruction.result().and_then(|id| Some((id, self.values.get(&id)?.clone())));
        let own =
            |it: &mut Self, registers: &[u32]| it.emit(Action::Copy, registers.len(), registers);
        // The tracer may change what it is shown, so it is shown registers that nothing else shares.
        let mut operands = match (result, &access) {
            (Some((id, (type_id, Lowered::Registers(registers)))), _) => {
                let action = match self.as_matrix(type_id) {
                    Some(matrix) => Action::Matrix(MatrixOp::Show(matrix)),
                    None => Action::Copy,
                };
                let copies = self.emit(action, registers.len(), &registers);
                if position.function.is_some() {
                    self.values.insert(id, (type_id, Lowered::Registers(copies.as_slice().into())));
                }
                copies
            }
            (None, Some(Access::Value { stored, .. } | Access::Lines { stored, .. })) => {
                own(self, stored)
            }
            _ if matches!(
                instruction.op(),
                Op::BranchConditional | Op::Switch | Op::ReturnValue
            ) =>
            {
                let value = self.value(instruction.id(0))?;
                own(self, &value)
            }
            _ => Registers::new(),
        };
        self.spend(operands.len())?;
        let mut watch = Watch { position, pointers: 0, places: Vec::new(), is_local: false };
        match access {
            Some(Access::Value { pointer, type_id, .. }) if pointer.space != Space::Descriptors => {
                let parts = self.parts(type_id, pointer.offset, pointer.layout())?;
                watch.pointers = 1;
                watch.places = parts.iter().map(|part| (0, part.offset)).collect();
                watch.is_local = pointer.space == Space::Local;
                operands.push(self.base_register(pointer));
            }
            Some(Access::Lines { starts, places, .. }) => {
                watch.pointers = starts.len();
                watch.places = places;
                operands.extend(starts);
            }
            _ => {}
        }
        self.push(Action::Trace(Box::new(watch)), &[], &operands);
        Ok(())
    }
}
