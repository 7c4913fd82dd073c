//! The extended instructions on integers, and AMD's on three operands.

use super::{Lowering, Result, refuse};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp, Operation};
use crate::interpreter::program::Registers;
use crate::interpreter::value::Reason;
use crate::ir::Instruction;
use crate::ir::spirv::GlslStd450Op::{self, *};

impl Lowering<'_> {
    pub(super) fn integer_function(
        &mut self,
        instruction: &Instruction,
        op: GlslStd450Op,
    ) -> Result<Registers> {
        let count = match op {
            UMin | SMin | UMax | SMax => 2,
            UClamp | SClamp => 3,
            _ => 1,
        };
        let width = self.width_of(instruction.id(2))?;
        let to = self.component(instruction.type_id())?.0.width();
        let operands = self.integer_operands(instruction, instruction.ids_from(2), count)?;
        let (min, max, ordered) = match op {
            UMin | UMax | UClamp => (IntegerOp::UMin, IntegerOp::UMax, IntegerOp::ULessOrEqual),
            _ => (IntegerOp::SMin, IntegerOp::SMax, IntegerOp::SLessOrEqual),
        };
        self.componentwise(&operands, |it, x| {
            let result = match op {
                UMin | SMin => it.integer(min, width, x),
                UMax | SMax => it.integer(max, width, x),
                UClamp | SClamp => {
                    let raised = it.integer(max, width, &x[..2]);
                    let (result, is_ordered) = (
                        it.integer(min, width, &[raised, x[2]]),
                        it.integer(ordered, width, &x[1..]),
                    );
                    it.require(Reason::OutsideDomain, is_ordered, result)
                }
                SAbs => {
                    let zero = it.bits(0);
                    let negated = it.integer(IntegerOp::Subtract, width, &[zero, x[0]]);
                    it.integer(max, width, &[x[0], negated])
                }
                SSign => {
                    let lowered = it.integer_with(min, width, x[0], 1);
                    it.integer_with(max, width, lowered, u64::MAX)
                }
                FindILsb => it.integer(IntegerOp::Lowest, width, x),
                FindUMsb => it.integer(IntegerOp::Highest, width, x),
                _ => {
                    let sign = it.integer_with(
                        IntegerOp::ShiftRightArithmetic,
                        width,
                        x[0],
                        u64::from(width) - 1,
                    );
                    let differing = it.integer(IntegerOp::Xor, width, &[x[0], sign]);
                    it.integer(IntegerOp::Highest, width, &[differing])
                }
            };
            it.resize(result, width, to, true)
        })
    }

    /// They are numbered from 1: minimum, maximum and median, each of floats, unsigned and signed.
    pub(super) fn trinary(&mut self, instruction: &Instruction, number: u32) -> Result<()> {
        let number =
            number.checked_sub(1).filter(|&it| it < 9).ok_or_else(|| refuse(instruction.name()))?;
        let width = self.width_of(instruction.id(2))?;
        self.set_precision(instruction, width);
        let [min, max] = match number % 3 {
            0 => [FloatOp::Min, FloatOp::Max].map(|op| Operation::Float(op, self.precision)),
            1 => [IntegerOp::UMin, IntegerOp::UMax].map(|op| Operation::Integer(op, width)),
            _ => [IntegerOp::SMin, IntegerOp::SMax].map(|op| Operation::Integer(op, width)),
        };
        let operands = self.operands(instruction.ids_from(2), 3)?;
        let results = self.componentwise(&operands, |it, x| {
            let [low, high] = [min, max].map(|operation| it.compute(operation, &x[..2]));
            match number / 3 {
                0 => it.compute(min, &[low, x[2]]),
                1 => it.compute(max, &[high, x[2]]),
                _ => {
                    let capped = it.compute(min, &[high, x[2]]);
                    it.compute(max, &[low, capped])
                }
            }
        })?;
        self.define(instruction, &results)
    }
}
