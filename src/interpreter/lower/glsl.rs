//! GLSL.std.450. A function whose precision is inherited from a formula becomes that formula.

use std::f64::consts::PI;

use super::packing::Packing;
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{
    Derived, Elementary, FloatOp, IntegerOp, Operation, Relation, Whole,
};
use crate::interpreter::program::{Action, Axis, Difference, Register, Registers};
use crate::interpreter::value::{Domain, Reason};
use crate::ir::spirv::GlslStd450Op::{self, *};
use crate::ir::{Id, Instruction};

/// The coarsest grid to which a device may snap an interpolation's offset.
const OFFSET_STEP: f64 = 1.0 / 16.0;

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
        let (ids, first) = (instruction.args_from(2), instruction.arg(2));
        let result_type = instruction.result_type().unwrap_or(0);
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
                let (operands, width) =
                    (self.operands(ids, 2)?, self.width_of(instruction.arg(3))?);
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

    pub(super) fn to_own_width(&mut self, float: Register, from: u8) -> Register {
        if from == self.precision.width {
            return float;
        }
        self.compute(Operation::FloatToFloat { from, to: self.precision }, &[float])
    }

    fn elementary(&mut self, function: Elementary, x: Register) -> Register {
        self.float(FloatOp::Elementary(function), &[x])
    }

    fn derived(&mut self, function: Derived, x: Register) -> Register {
        let [half, one] = [0.5, 1.0].map(|it| self.number(it));
        match function {
            Derived::Tan => {
                let [sine, cosine] =
                    [Elementary::Sin, Elementary::Cos].map(|it| self.elementary(it, x));
                self.divide(sine, cosine)
            }
            Derived::Asin | Derived::Acos => {
                let square = self.multiply(x, x);
                let rest = self.subtract(one, square);
                let other = self.root(rest);
                let angle = self.float(
                    FloatOp::Atan2,
                    &if function == Derived::Asin { [x, other] } else { [other, x] },
                );
                let size = self.float(FloatOp::Abs, &[x]);
                let is_within = self.relate(size, Relation::LessOrEqual, one);
                self.require(Reason::OutsideDomain, is_within, angle)
            }
            Derived::Sinh | Derived::Cosh | Derived::Tanh => {
                let negated = self.float(FloatOp::Negate, &[x]);
                let [rising, falling] = [x, negated].map(|it| self.elementary(Elementary::Exp, it));
                let (odd, even) = (self.subtract(rising, falling), self.add(rising, falling));
                match function {
                    Derived::Sinh => self.multiply(odd, half),
                    Derived::Cosh => self.multiply(even, half),
                    _ => self.divide(odd, even),
                }
            }
            Derived::Asinh | Derived::Acosh => {
                let unit = self.number(if function == Derived::Asinh { 1.0 } else { -1.0 });
                let square = self.multiply_add(x, x, unit);
                let root = self.root(square);
                let sum = self.add(x, root);
                let result = self.elementary(Elementary::Log, sum);
                if function == Derived::Asinh {
                    // Cancellation can take the sum to zero, which is no fault of the shader's.
                    let zero = self.number(0.0);
                    let is_positive = self.relate(zero, Relation::Less, sum);
                    return self.require(Reason::UnboundedError, is_positive, result);
                }
                let is_within = self.relate(one, Relation::LessOrEqual, x);
                self.require(Reason::OutsideDomain, is_within, result)
            }
            Derived::Atanh => {
                let (above, below) = (self.add(one, x), self.subtract(one, x));
                let ratio = self.divide(above, below);
                let logarithm = self.elementary(Elementary::Log, ratio);
                let (result, size) =
                    (self.multiply(logarithm, half), self.float(FloatOp::Abs, &[x]));
                let is_within = self.relate(size, Relation::Less, one);
                self.require(Reason::OutsideDomain, is_within, result)
            }
        }
    }

    /// The two parts of Modf or Frexp. The second may go through a pointer.
    fn take_apart(&mut self, instruction: &Instruction, op: GlslStd450Op) -> Result<Registers> {
        let (floats, pointer) = (self.floats(instruction.arg(2))?, instruction.arg(3));
        let second_type = match (op, self.shape(instruction.result_type().unwrap_or(0))?) {
            (Modf | Frexp, _) => self.pointer(pointer)?.pointee,
            (_, super::shape::Shape::Struct(members)) if members.len() == 2 => members[1].type_id,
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

    fn integer_function(
        &mut self,
        instruction: &Instruction,
        op: GlslStd450Op,
    ) -> Result<Registers> {
        let count = match op {
            UMin | SMin | UMax | SMax => 2,
            UClamp | SClamp => 3,
            _ => 1,
        };
        let width = self.width_of(instruction.arg(2))?;
        let to = self.component(instruction.result_type().unwrap_or(0))?.0.width();
        let operands = self.integer_operands(instruction, instruction.args_from(2), count)?;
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

    /// A fragment has one sample, at its centre, and is wholly covered.
    fn interpolate(&mut self, instruction: &Instruction, op: GlslStd450Op) -> Result<Registers> {
        let (input, type_id) = (instruction.arg(2), instruction.result_type().unwrap_or(0));
        let centre = self.load(input, type_id)?;
        if op == InterpolateAtCentroid {
            return Ok(centre);
        }
        if op == InterpolateAtSample {
            let sample = self.word(instruction.arg(3))?;
            let is_first = self.integer_with(IntegerOp::Equal, 32, sample, 0);
            return Ok(centre
                .iter()
                .map(|&it| self.require(Reason::SampleOutOfRange, is_first, it))
                .collect());
        }
        self.need_quads(instruction)?;
        let pointer = self.pointer(input)?;
        let own = self.variable_registers(pointer, centre.len());
        let own = own.ok_or_else(|| refuse("InterpolateAtOffset through a computed index"))?;
        let Domain::Float(width) = self.component(self.type_of_value(instruction.arg(3))?)?.0
        else {
            return Err(malformed("it needs floats"));
        };
        let (offset, step) = (self.sized(instruction.arg(3), 2)?, self.number(OFFSET_STEP));
        let offset = [offset[0], offset[1]].map(|along| {
            let along = self.to_own_width(along, width);
            self.float(FloatOp::Widen(Reason::Interpolation), &[along, step])
        });
        let moved = |(centre, input): (Register, Register)| {
            [Axis::X, Axis::Y].into_iter().zip(offset).fold(centre, |sum, (axis, along)| {
                let slope = self.emit_one(
                    Action::Derivative(axis, Difference::Slope, self.precision),
                    &[input],
                );
                self.multiply_add(slope, along, sum)
            })
        };
        Ok(centre.into_iter().zip(own).map(moved).collect())
    }
}
