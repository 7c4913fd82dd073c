//! The core instructions on integers and Booleans.

use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{IntegerOp, Operation};
use crate::interpreter::program::{Register, Registers};
use crate::interpreter::value::{Domain, Reason, mask};
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Id, Instruction};
use crate::workload::Kind;

/// The operation, and whether its operands are swapped.
fn binary(op: Op) -> Option<(IntegerOp, bool)> {
    use IntegerOp::*;
    let plain = match op {
        Op::IAdd => Add,
        Op::ISub => Subtract,
        Op::IMul => Multiply,
        Op::UDiv => UDivide,
        Op::SDiv => SDivide,
        Op::UMod => URemainder,
        Op::SRem => SRemainder,
        Op::SMod => SModulo,
        Op::ShiftLeftLogical => ShiftLeft,
        Op::ShiftRightLogical => ShiftRight,
        Op::ShiftRightArithmetic => ShiftRightArithmetic,
        Op::BitwiseAnd | Op::LogicalAnd => And,
        Op::BitwiseOr | Op::LogicalOr => Or,
        Op::BitwiseXor => Xor,
        Op::IEqual | Op::LogicalEqual => Equal,
        Op::INotEqual | Op::LogicalNotEqual => NotEqual,
        Op::ULessThan => ULess,
        Op::ULessThanEqual => ULessOrEqual,
        Op::SLessThan => SLess,
        Op::SLessThanEqual => SLessOrEqual,
        Op::UGreaterThan => return Some((ULess, true)),
        Op::UGreaterThanEqual => return Some((ULessOrEqual, true)),
        Op::SGreaterThan => return Some((SLess, true)),
        Op::SGreaterThanEqual => return Some((SLessOrEqual, true)),
        _ => return None,
    };
    Some((plain, false))
}

impl Lowering<'_> {
    pub(super) fn integer_instruction(&mut self, instruction: &Instruction) -> Result<Registers> {
        use Op::*;
        let op = instruction.op();
        let count = match op {
            SNegate | Not | LogicalNot | BitReverse | BitCount | Any | All => 1,
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended | SDot | UDot | SUDot => 2,
            BitFieldSExtract | BitFieldUExtract | SDotAccSat | UDotAccSat | SUDotAccSat => 3,
            BitFieldInsert => 4,
            _ if binary(op).is_some() => 2,
            _ => return Err(refuse(instruction.name())),
        };
        let width = self.width_of(instruction.id(0))?;
        let mut operands = self.integer_operands(instruction, instruction.ids(), count)?;
        match op {
            SNegate => {
                let zero = self.bits(0);
                self.componentwise(&operands, |it, x| {
                    it.unwrapped(instruction, IntegerOp::Subtract, width, &[zero, x[0]])
                })
            }
            Not | LogicalNot => self.componentwise(&operands, |it, x| {
                it.integer_with(IntegerOp::Xor, width, x[0], u64::MAX)
            }),
            BitReverse => {
                self.componentwise(&operands, |it, x| it.integer(IntegerOp::Reverse, width, x))
            }
            BitCount => {
                let to = self.component(instruction.type_id())?.0.width();
                self.componentwise(&operands, |it, x| {
                    let count = it.integer(IntegerOp::Count, width, x);
                    it.resize(count, width, to, false)
                })
            }
            Any | All => {
                let op = if op == Any { IntegerOp::Or } else { IntegerOp::And };
                Ok(operands[0]
                    .iter()
                    .copied()
                    .reduce(|a, b| self.integer(op, 1, &[a, b]))
                    .into_iter()
                    .collect())
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                self.extended(op, width, &operands)
            }
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
                for (position, operand) in
                    operands.iter_mut().enumerate().take(count).skip(count - 2)
                {
                    let word = self.word(instruction.id(position))?;
                    let small = self.integer_with(IntegerOp::UMin, 32, word, 127);
                    *operand = [self.resize(small, 32, width, false)][..].into();
                }
                self.componentwise(&operands, |it, x| it.bit_field(op, width, x))
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
                self.integer_dot(instruction, width, &operands)
            }
            _ => self.binary(instruction, width, &operands),
        }
    }

    pub(super) fn integer_operands(
        &mut self,
        instruction: &Instruction,
        ids: &[Id],
        count: usize,
    ) -> Result<Vec<Registers>> {
        let mut operands = self.operands(ids, count)?;
        if self.is_relaxed(instruction) {
            for (operand, &id) in operands.iter_mut().zip(ids) {
                *operand = self.relax_all(operand, self.type_of_value(id)?);
            }
        }
        Ok(operands)
    }

    fn binary(
        &mut self,
        instruction: &Instruction,
        width: u8,
        operands: &[Registers],
    ) -> Result<Registers> {
        let (op, is_swapped) =
            binary(instruction.op()).ok_or_else(|| refuse(instruction.name()))?;
        let second_width = self.width_of(instruction.id(1))?;
        self.componentwise(operands, |it, x| {
            let second = it.saturate(x[1], second_width, width);
            let x = if is_swapped { [second, x[0]] } else { [x[0], second] };
            match op.relation() {
                Some((_, signed)) if width > 1 => {
                    let kind = if signed { Kind::Signed } else { Kind::Unsigned };
                    it.compare(Operation::Integer(op, width), kind, width, &x)
                }
                _ => it.unwrapped(instruction, op, width, &x),
            }
        })
    }

    /// An operation whose decorations may promise that it does not wrap round.
    fn unwrapped(
        &mut self,
        instruction: &Instruction,
        op: IntegerOp,
        width: u8,
        x: &[Register],
    ) -> Register {
        let mut result = self.integer(op, width, x);
        for decorated in self.globals.decorations(instruction.result_id()) {
            let (signed, reason) = match Decoration::from_u32(decorated.decoration) {
                Some(Decoration::NoSignedWrap) => (true, Reason::SignedOverflow),
                Some(Decoration::NoUnsignedWrap) => (false, Reason::UnsignedOverflow),
                _ => continue,
            };
            let fits = self.compute(Operation::Fits { op, width, signed }, x);
            result = self.require(reason, fits, result);
        }
        result
    }

    /// The low halves, and then the high ones.
    fn extended(&mut self, op: Op, width: u8, operands: &[Registers]) -> Result<Registers> {
        let low = match op {
            Op::IAddCarry => IntegerOp::Add,
            Op::ISubBorrow => IntegerOp::Subtract,
            _ => IntegerOp::Multiply,
        };
        let mut results = self.componentwise(operands, |it, x| it.integer(low, width, x))?;
        let operands = [operands, std::slice::from_ref(&results)].concat();
        results.extend(self.componentwise(&operands, |it, x| {
            let carry = match op {
                Op::IAddCarry => it.integer(IntegerOp::ULess, width, &[x[2], x[0]]),
                Op::ISubBorrow => it.integer(IntegerOp::ULess, width, &x[..2]),
                Op::UMulExtended => return it.integer(IntegerOp::UMultiplyHigh, width, &x[..2]),
                _ => return it.integer(IntegerOp::SMultiplyHigh, width, &x[..2]),
            };
            it.resize(carry, 1, width, false)
        })?);
        Ok(results)
    }

    fn bit_field(&mut self, op: Op, width: u8, x: &[Register]) -> Register {
        use IntegerOp::*;
        let (offset, count) = (x[x.len() - 2], x[x.len() - 1]);
        let end = self.integer(Add, width, &[offset, count]);
        let is_within = self.integer_with(ULessOrEqual, width, end, width.into());
        // An empty field may start at the width, which no shift may equal.
        let offset = self.integer_with(UMin, width, offset, u64::from(width) - 1);
        let ones = self.integer(Mask, width, &[count]);
        let result = if op == Op::BitFieldInsert {
            let field = self.integer(And, width, &[x[1], ones]);
            let [field, place] =
                [field, ones].map(|it| self.integer(ShiftLeft, width, &[it, offset]));
            let elsewhere = self.integer_with(Xor, width, place, u64::MAX);
            let kept = self.integer(And, width, &[x[0], elsewhere]);
            self.integer(Or, width, &[kept, field])
        } else {
            let shifted = self.integer(ShiftRight, width, &[x[0], offset]);
            let field = self.integer(And, width, &[shifted, ones]);
            if op == Op::BitFieldSExtract {
                let lower = self.integer_with(ShiftRight, width, ones, 1);
                let sign = self.integer(Xor, width, &[ones, lower]);
                let flipped = self.integer(Xor, width, &[field, sign]);
                self.integer(Subtract, width, &[flipped, sign])
            } else {
                field
            }
        };
        self.require(Reason::BitFieldOutOfRange, is_within, result)
    }

    fn integer_dot(
        &mut self,
        instruction: &Instruction,
        width: u8,
        operands: &[Registers],
    ) -> Result<Registers> {
        use IntegerOp::*;
        let op = instruction.op();
        let to = self.component(instruction.type_id())?.0.width();
        let signs =
            [!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat)];
        let widened = [0, 1].map(|side| {
            let is_packed = operands[side].len() == 1;
            let parts = if is_packed {
                self.split(operands[side][0], width, 8)
            } else {
                operands[side].clone()
            };
            parts
                .iter()
                .map(|&it| self.resize(it, if is_packed { 8 } else { width }, to, signs[side]))
                .collect()
        });
        let products = self.componentwise(&widened, |it, x| it.integer(Multiply, to, x))?;
        let sum = products.into_iter().reduce(|a, b| self.integer(Add, to, &[a, b]));
        let sum = sum.ok_or_else(|| malformed("it has no components"))?;
        let Some(&[accumulator]) = operands.get(2).map(|it| it.as_slice()) else {
            return Ok([sum][..].into());
        };
        let fits = self
            .compute(Operation::Fits { op: Add, width: to, signed: signs[0] }, &[sum, accumulator]);
        let limit = if signs[0] {
            let sign = self.integer_with(ShiftRightArithmetic, to, accumulator, u64::from(to) - 1);
            self.integer_with(Xor, to, sign, mask(to) >> 1)
        } else {
            self.bits(mask(to))
        };
        let total = self.integer(Add, to, &[sum, accumulator]);
        Ok([self.compute(Operation::Select(Domain::Integer(to)), &[fits, total, limit])][..].into())
    }
}
