//! GLSL.std.450. A function whose precision is inherited from a formula becomes that formula.

use std::f64::consts::PI;

use super::packing::Packing;
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{Derived, Elementary, FloatOp, Operation, Relation, Whole};
use crate::interpreter::program::{Register, Registers};
use crate::interpreter::value::Reason;
use crate::ir::spirv::GlslStd450Op::{self, *};
use crate::ir::{Id, Instruction};

/// The functions that are one operation, with the number of their operands.
fn single(op: GlslStd450Op) -> Option<(FloatOp, usize)> {
    let unary = match op {
        Round => FloatOp::Whole(Whole::Round),
        RoundEven => FloatOp::Whole(Whole::RoundEven),
        Trunc => FloatOp::Whole(Whole::Trunc),
        Floor => FloatOp::Whole(Whole::Floor),
        Ceil => FloatOp::Whole(Whole::Ceil),
        FAbs => FloatOp::Abs,
        Fract => FloatOp::Fract,
        Sin => FloatOp::Elementary(Elementary::Sin),
        Cos => FloatOp::Elementary(Elementary::Cos),
        Exp => FloatOp::Elementary(Elementary::Exp),
        Exp2 => FloatOp::Elementary(Elementary::Exp2),
        Log => FloatOp::Elementary(Elementary::Log),
        Log2 => FloatOp::Elementary(Elementary::Log2),
        Sqrt => FloatOp::Elementary(Elementary::Sqrt),
        InverseSqrt => FloatOp::Elementary(Elementary::InverseSqrt),
        Atan2 => return Some((FloatOp::Atan2, 2)),
        Pow => return Some((FloatOp::Pow, 2)),
        FMin | NMin => return Some((FloatOp::Min, 2)),
        FMax | NMax => return Some((FloatOp::Max, 2)),
        _ => return None,
    };
    Some((unary, 1))
}

fn derived(op: GlslStd450Op) -> Option<Derived> {
    Some(match op {
        Tan => Derived::Tan,
        Asin => Derived::Asin,
        Acos => Derived::Acos,
        Sinh => Derived::Sinh,
        Cosh => Derived::Cosh,
        Tanh => Derived::Tanh,
        Asinh => Derived::Asinh,
        Acosh => Derived::Acosh,
        Atanh => Derived::Atanh,
        _ => return None,
    })
}

fn packing(op: GlslStd450Op) -> Packing {
    match op {
        PackHalf2x16 | UnpackHalf2x16 => Packing::Half,
        PackSnorm4x8 | UnpackSnorm4x8 => Packing::Normalized { bits: 8, signed: true },
        PackUnorm4x8 | UnpackUnorm4x8 => Packing::Normalized { bits: 8, signed: false },
        PackSnorm2x16 | UnpackSnorm2x16 => Packing::Normalized { bits: 16, signed: true },
        _ => Packing::Normalized { bits: 16, signed: false },
    }
}

impl Lowering<'_> {
    pub(super) fn glsl(&mut self, instruction: &Instruction, number: u32) -> Result<()> {
        let op = GlslStd450Op::from_u32(number).ok_or_else(|| refuse(instruction.name()))?;
        let (ids, first) = (instruction.ids_from(2), instruction.id(2));
        let result_type = instruction.type_id();
        let results = match op {
            SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb | FindSMsb
            | FindUMsb => self.integer_function(instruction, op)?,
            PackDouble2x32 => self.sized(first, 2).map(|halves| self.regroup(&halves, 32, 64))?,
            UnpackDouble2x32 => self.scalar(first).map(|whole| self.split(whole, 64, 32))?,
            UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 | UnpackSnorm4x8
            | UnpackUnorm4x8 => {
                self.follow_float(instruction, result_type)?;
                self.scalar(first).map(|whole| self.unpack(packing(op), whole))?
            }
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.follow_float(instruction, result_type)?;
                self.interpolate(instruction, op)?
            }
            _ => {
                self.follow_float(instruction, self.type_of_value(first)?)?;
                self.precision.is_accurate = self.modes.agreed.has(op);
                self.float_function(instruction, op, ids)?
            }
        };
        self.define(instruction, &results)
    }

    fn float_function(
        &mut self,
        instruction: &Instruction,
        op: GlslStd450Op,
        ids: &[Id],
    ) -> Result<Registers> {
        let count = match op {
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => {
                return self.vector_function(op, ids);
            }
            Determinant | MatrixInverse => return self.square_matrix(op, ids[0]),
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => {
                return self.floats(ids[0]).map(|floats| self.pack(packing(op), &floats));
            }
            Modf | ModfStruct | Frexp | FrexpStruct => return self.take_apart(instruction, op),
            Ldexp => {
                let (operands, width) = (self.operands(ids, 2)?, self.width_of(instruction.id(3))?);
                return self.componentwise(&operands, |it, x| {
                    let exponent = it.resize(x[1], width, 32, true);
                    it.float(FloatOp::Ldexp, &[x[0], exponent])
                });
            }
            FSign | Radians | Degrees | Atan => 1,
            Step => 2,
            FClamp | NClamp | FMix | SmoothStep | Fma => 3,
            _ if derived(op).is_some() => 1,
            _ => single(op).ok_or_else(|| refuse(instruction.name()))?.1,
        };
        let operands = self.operands(ids, count)?;
        self.componentwise(&operands, |it, x| match (single(op), derived(op)) {
            (Some((op, _)), _) => it.float(op, x),
            (_, Some(function)) => {
                let formula = it.derived(function, x[0]);
                it.float(FloatOp::Derived(function), &[x[0], formula])
            }
            _ => it.formula(op, x),
        })
    }

    fn formula(&mut self, op: GlslStd450Op, x: &[Register]) -> Register {
        let [zero, one] = [0.0, 1.0].map(|it| self.number(it));
        match op {
            FSign => {
                let minus_one = self.number(-1.0);
                let (is_below, is_above) = (
                    self.relate(x[0], Relation::Less, zero),
                    self.relate(zero, Relation::Less, x[0]),
                );
                // A zero may keep its sign.
                let nothing = self.multiply(x[0], zero);
                let not_above = self.choose(is_below, minus_one, nothing);
                self.choose(is_above, one, not_above)
            }
            Radians | Degrees => {
                let factor = if op == Radians { PI / 180.0 } else { 180.0 / PI };
                let ulp = factor / if self.precision.width == 16 { 1024.0 } else { 8_388_608.0 };
                let operands = [factor, ulp].map(|it| self.number(it));
                let factor = self.float(FloatOp::Widen(Reason::Rounding), &operands);
                self.multiply(x[0], factor)
            }
            Atan => self.float(FloatOp::Atan2, &[x[0], one]),
            Step => {
                let is_below = self.relate(x[1], Relation::Less, x[0]);
                self.choose(is_below, zero, one)
            }
            FMix => {
                let rest = self.subtract(one, x[2]);
                let kept = self.multiply(x[0], rest);
                self.multiply_add(x[1], x[2], kept)
            }
            SmoothStep => {
                let (past, span) = (self.subtract(x[2], x[0]), self.subtract(x[1], x[0]));
                let quotient = self.divide(past, span);
                let t = self.clamp(quotient, zero, one);
                let [minus_two, three] = [-2.0, 3.0].map(|it| self.number(it));
                let (square, rest) = (self.multiply(t, t), self.multiply_add(minus_two, t, three));
                let (result, is_ordered) =
                    (self.multiply(square, rest), self.relate(x[0], Relation::Less, x[1]));
                self.require(Reason::OutsideDomain, is_ordered, result)
            }
            Fma => self.multiply_add(x[0], x[1], x[2]),
            _ => {
                let (result, is_ordered) =
                    (self.clamp(x[0], x[1], x[2]), self.relate(x[1], Relation::LessOrEqual, x[2]));
                self.require(Reason::OutsideDomain, is_ordered, result)
            }
        }
    }

    pub(super) fn clamp(&mut self, x: Register, least: Register, most: Register) -> Register {
        let raised = self.float(FloatOp::Max, &[x, least]);
        self.float(FloatOp::Min, &[raised, most])
    }

    pub(super) fn in_own_width(&mut self, float: Register, from: u8) -> Register {
        if from == self.precision.width {
            return float;
        }
        self.compute(Operation::FloatToFloat { from, to: self.precision }, &[float])
    }

    /// The two parts of Modf or Frexp. The second may go through a pointer.
    fn take_apart(&mut self, instruction: &Instruction, op: GlslStd450Op) -> Result<Registers> {
        let (floats, pointer) = (self.floats(instruction.id(2))?, instruction.id(3));
        let second_type = match (op, self.shape(instruction.type_id())?) {
            (Modf | Frexp, _) => self.pointer(pointer)?.pointee,
            (_, super::shape::TypeShape::Struct(members)) if members.len() == 2 => {
                members[1].type_id
            }
            _ => return Err(malformed("it needs a struct of two members")),
        };
        let width = self.component(second_type)?.0.width();
        let part = |&x: &Register| {
            if matches!(op, Modf | ModfStruct) {
                let whole = self.float(FloatOp::Whole(Whole::Trunc), &[x]);
                return (self.subtract(x, whole), whole);
            }
            let exponent = self.float(FloatOp::Exponent, &[x]);
            (self.float(FloatOp::Significand, &[x]), self.resize(exponent, 32, width, true))
        };
        let (mut firsts, seconds): (Registers, Registers) = floats.iter().map(part).unzip();
        match op {
            Modf | Frexp => self.store(pointer, second_type, &seconds)?,
            _ => firsts.extend(seconds),
        }
        Ok(firsts)
    }
}
