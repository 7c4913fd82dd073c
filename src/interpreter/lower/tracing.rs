//! Shows instructions to a tracer.

use super::pointer::Space;
use super::{Lowered, Lowering, Result};
use crate::interpreter::program::{Action, Registers, Watch};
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
                let copies = own(self, &registers);
                if position.function.is_some() {
                    self.values.insert(id, (type_id, Lowered::Registers(copies.as_slice().into())));
                }
                copies
            }
            (None, Some(access)) => own(self, &access.stored),
            _ if matches!(
                instruction.op(),
                Op::BranchConditional | Op::Switch | Op::ReturnValue
            ) =>
            {
                let value = self.value(instruction.arg(0))?;
                own(self, &value)
            }
            _ => Registers::new(),
        };
        self.spend(operands.len())?;
        let mut watch = Watch { position, parts: Vec::new(), is_local: false };
        if let Some(access) = access.filter(|it| it.pointer.space != Space::Descriptors) {
            watch.parts =
                self.parts(access.type_id, access.pointer.offset, access.pointer.layout())?;
            watch.is_local = access.pointer.space == Space::Local;
            operands.push(self.base_register(access.pointer));
        } else {
            operands.push(self.bits(0));
        }
        self.push(Action::Trace(Box::new(watch)), &[], &operands);
        Ok(())
    }
}
