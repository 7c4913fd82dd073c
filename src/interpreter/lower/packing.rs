//! Bit casts, and floats packed into integers.

use super::{Lowered, Lowering, Result, malformed};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp, Operation, Precision, Whole};
use crate::interpreter::program::{Register, Registers};
use crate::interpreter::value::{Domain, mask};
use crate::ir::{Id, Instruction};

/// How a float is held in a field.
#[derive(Clone, Copy)]
pub enum Packing {
    Half,
    Normalized { bits: u8, signed: bool },
}

impl Packing {
    fn bits(self) -> u8 {
        match self {
            Self::Half => 16,
            Self::Normalized { bits, .. } => bits,
        }
    }
}

impl Lowering<'_> {
    pub(super) fn bitcast(&mut self, instruction: &Instruction) -> Result<()> {
        let source = instruction.id(0);
        let from = self.component(self.type_of_value(source)?)?.0;
        let to = self.component(instruction.type_id())?.0;
        if let (Some(&(_, Lowered::Pointer(mut pointer))), Domain::Opaque) =
            (self.values.get(&source), to)
        {
            pointer.pointee = self.globals.pointee(instruction.type_id()).unwrap_or(Id::INVALID);
            self.define_pointer(instruction, pointer, source);
            return Ok(());
        }
        if from.width() < 8 || to.width() < 8 {
            return Err(malformed("it casts a Boolean"));
        }
        let mut registers: Registers = (*self.value(source)?).into();
        if from == Domain::Opaque && to != Domain::Opaque {
            registers =
                registers.iter().map(|&it| self.compute(Operation::FromPointer, &[it])).collect();
        }
        registers = if instruction.is(crate::ir::spirv::Op::Bitcast) {
            self.regroup(&registers, from.width(), to.width())
        } else {
            registers.iter().map(|&it| self.resize(it, from.width(), to.width(), false)).collect()
        };
        if from == Domain::Float(to.width()) && matches!(to, Domain::Integer(_)) {
            registers =
                registers.iter().map(|&it| self.compute(Operation::FromFloat, &[it])).collect();
        }
        if to == Domain::Opaque && from != Domain::Opaque {
            registers =
                registers.iter().map(|&it| self.compute(Operation::ToPointer, &[it])).collect();
        }
        self.define(instruction, &registers)
    }

    /// The same bits, in scalars of another width.
    pub(super) fn regroup(&mut self, registers: &[Register], from: u8, to: u8) -> Registers {
        if from >= to {
            return registers.iter().flat_map(|&it| self.split(it, from, to)).collect();
        }
        registers.chunks((to / from).into()).map(|parts| self.join(parts, from, to)).collect()
    }

    /// Lowest first.
    pub(super) fn split(&mut self, whole: Register, from: u8, to: u8) -> Registers {
        let part = |shift: u8| {
            let low = if shift == 0 {
                whole
            } else {
                self.integer_with(IntegerOp::ShiftRight, from, whole, shift.into())
            };
            self.resize(low, from, to, false)
        };
        (0..from).step_by(to.into()).map(part).collect()
    }

    fn join(&mut self, parts: &[Register], from: u8, to: u8) -> Register {
        let mut whole = self.resize(parts[0], from, to, false);
        for (position, &part) in (1..).zip(&parts[1..]) {
            let wide = self.resize(part, from, to, false);
            let placed =
                self.integer_with(IntegerOp::ShiftLeft, to, wide, position * u64::from(from));
            whole = self.integer(IntegerOp::Or, to, &[whole, placed]);
        }
        whole
    }

    pub(super) fn pack(&mut self, packing: Packing, floats: &[Register]) -> Registers {
        let field = |&float: &Register| match packing {
            Packing::Half => {
                self.compute(Operation::FloatToFloat { from: 32, to: Precision::of(16) }, &[float])
            }
            Packing::Normalized { bits, signed } => {
                let [least, one, most] =
                    [if signed { -1.0 } else { 0.0 }, 1.0, mask(bits - u8::from(signed)) as f64]
                        .map(|it| self.number(it));
                let clamped = self.clamp(float, least, one);
                let scaled = self.multiply(clamped, most);
                let whole = self.float(FloatOp::Whole(Whole::Round), &[scaled]);
                self.compute(
                    Operation::FloatToInteger { from: self.precision, to: bits, signed },
                    &[whole],
                )
            }
        };
        let fields: Registers = floats.iter().map(field).collect();
        self.regroup(&fields, packing.bits(), 32)
    }

    pub(super) fn unpack(&mut self, packing: Packing, whole: Register) -> Registers {
        let fields = self.split(whole, 32, packing.bits());
        let float = |field: Register| match packing {
            Packing::Half => {
                self.compute(Operation::FloatToFloat { from: 16, to: self.precision }, &[field])
            }
            Packing::Normalized { bits, signed } => {
                let whole = self.compute(
                    Operation::IntegerToFloat { from: bits, to: self.precision, signed },
                    &[field],
                );
                let [least, most] =
                    [-1.0, mask(bits - u8::from(signed)) as f64].map(|it| self.number(it));
                let quotient = self.divide(whole, most);
                if signed { self.float(FloatOp::Max, &[quotient, least]) } else { quotient }
            }
        };
        fields.into_iter().map(float).collect()
    }
}
