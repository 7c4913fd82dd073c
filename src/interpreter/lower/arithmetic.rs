//! The core instructions on floats, and conversions.

use super::{Lowering, Result, malformed};
use crate::interpreter::arithmetic::{FloatOp, Operation, Precision, Relation, Whole};
use crate::interpreter::program::{Register, Registers};
use crate::interpreter::value::{Domain, Reason};
use crate::ir::Instruction;
use crate::ir::spirv::Op;
use crate::workload::Kind;

/// The relation, whether its operands are swapped, and what a NaN gives.
fn comparison(op: Op) -> Option<(Relation, bool, bool)> {
    let number = (op as u32).checked_sub(Op::FOrdEqual as u32)?;
    let (relation, is_swapped) = match number / 2 {
        0 => (Relation::Equal, false),
        1 => (Relation::NotEqual, false),
        2 => (Relation::Less, false),
        3 => (Relation::Less, true),
        4 => (Relation::LessOrEqual, false),
        5 => (Relation::LessOrEqual, true),
        _ => return None,
    };
    Some((relation, is_swapped, number % 2 == 1))
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let op = instruction.op();
        let results = match op {
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert
            | FConvert | QuantizeToF16 => self.conversion(instruction)?,
            FNegate => {
                self.float_instruction(instruction, 1, |it, x| it.float(FloatOp::Negate, x))?
            }
            IsNan => self.float_instruction(instruction, 1, |it, x| it.float(FloatOp::IsNan, x))?,
            IsInf => self.float_instruction(instruction, 1, |it, x| it.float(FloatOp::IsInf, x))?,
            FAdd => self.float_instruction(instruction, 2, |it, x| it.add(x[0], x[1]))?,
            FSub => self.float_instruction(instruction, 2, |it, x| it.subtract(x[0], x[1]))?,
            FMul | VectorTimesScalar | MatrixTimesScalar => {
                self.float_instruction(instruction, 2, |it, x| it.multiply(x[0], x[1]))?
            }
            FDiv => self.float_instruction(instruction, 2, |it, x| it.divide(x[0], x[1]))?,
            FRem => self.float_instruction(instruction, 2, |it, x| {
                it.remainder(Whole::Trunc, x[0], x[1])
            })?,
            FMod => self.float_instruction(instruction, 2, |it, x| {
                it.remainder(Whole::Floor, x[0], x[1])
            })?,
            FmaKHR => {
                self.float_instruction(instruction, 3, |it, x| it.float(FloatOp::Fused, x))?
            }
            _ => match comparison(op) {
                Some((relation, is_swapped, unordered)) => {
                    self.float_instruction(instruction, 2, |it, x| {
                        let operation =
                            Operation::Float(FloatOp::Compare(relation, unordered), it.precision);
                        let operands = if is_swapped { [x[1], x[0]] } else { [x[0], x[1]] };
                        it.compare(operation, Kind::Float, it.precision.width, &operands)
                    })?
                }
                None => self.integer_instruction(instruction)?,
            },
        };
        self.define(instruction, &results)
    }

    /// Sets the precision by the type of an operand, which must be a float.
    pub(super) fn follow_float(
        &mut self,
        instruction: &Instruction,
        type_id: crate::ir::Id,
    ) -> Result<()> {
        let Domain::Float(width) = self.component(type_id)?.0 else {
            return Err(malformed("it needs floats"));
        };
        self.set_precision(instruction, width);
        Ok(())
    }

    pub(super) fn float_instruction(
        &mut self,
        instruction: &Instruction,
        count: usize,
        each: impl FnMut(&mut Self, &[Register]) -> Register,
    ) -> Result<Registers> {
        self.follow_float(instruction, self.type_of_value(instruction.id(0))?)?;
        let operands = self.operands(instruction.ids(), count)?;
        self.componentwise(&operands, each)
    }

    pub(super) fn multiply_add(&mut self, a: Register, b: Register, c: Register) -> Register {
        let product = self.multiply(a, b);
        self.add(product, c)
    }

    fn remainder(&mut self, whole: Whole, x: Register, y: Register) -> Register {
        let quotient = self.divide(x, y);
        let times = self.float(FloatOp::Whole(whole), &[quotient]);
        let taken = self.multiply(y, times);
        let rest = self.subtract(x, taken);
        let zero = self.number(0.0);
        let is_defined = self.relate(y, Relation::NotEqual, zero);
        self.require(Reason::DivisionByZero, is_defined, rest)
    }

    fn conversion(&mut self, instruction: &Instruction) -> Result<Registers> {
        let (op, source) = (instruction.op(), self.type_of_value(instruction.id(0))?);
        let target = instruction.type_id();
        let (from, to) = (self.component(source)?.0.width(), self.component(target)?.0.width());
        let signed = matches!(op, Op::ConvertFToS | Op::ConvertSToF | Op::SConvert);
        let operation = match op {
            Op::UConvert | Op::SConvert => Operation::Resize { from, to, signed },
            Op::ConvertFToU | Op::ConvertFToS => {
                self.follow_float(instruction, source)?;
                Operation::FloatToInteger { from: self.precision, to, signed }
            }
            Op::ConvertSToF | Op::ConvertUToF => {
                self.follow_float(instruction, target)?;
                Operation::IntegerToFloat { from, to: self.precision, signed }
            }
            _ => {
                self.follow_float(instruction, source)?;
                self.follow_float(instruction, target)?;
                Operation::FloatToFloat { from, to: self.precision }
            }
        };
        let operands = self.operands(instruction.ids(), 1)?;
        self.componentwise(&operands, |it, x| match op {
            Op::QuantizeToF16 => {
                let half = it.compute(Operation::FloatToFloat { from, to: Precision::of(16) }, x);
                it.compute(Operation::FloatToFloat { from: 16, to: Precision::of(to) }, &[half])
            }
            _ => it.compute(operation, x),
        })
    }
}
