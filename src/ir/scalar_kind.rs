//! What one scalar is, and how a constant of it is encoded.

use rspirv::spirv::Op;

use super::Instruction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Bool,
    /// SPIR-V's signedness is only a hint: each instruction says how it reads its operands.
    Integer {
        width: u8,
        is_signed: bool,
    },
    /// An IEEE 754 float. A float in another encoding is opaque.
    Float {
        width: u8,
    },
    Opaque,
}

impl ScalarKind {
    /// What a type declaration declares, if it is taken as one scalar.
    pub fn of(declaration: &Instruction) -> Self {
        match (declaration.op(), declaration.args()) {
            (Op::TypeBool, _) => Self::Bool,
            (Op::TypeInt, &[width @ 1..=64, signedness]) => {
                Self::Integer { width: width as u8, is_signed: signedness != 0 }
            }
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Self::Float { width: width as u8 },
            _ => Self::Opaque,
        }
    }

    /// Drops the bits above the width, and extends the sign of a signed integer to 64 bits.
    pub fn extend(self, bits: u64) -> u64 {
        match self {
            Self::Bool => u64::from(bits != 0),
            Self::Integer { width, is_signed: true } => {
                ((bits << (64 - width)) as i64 >> (64 - width)) as u64
            }
            Self::Integer { width, .. } | Self::Float { width } => {
                bits << (64 - width) >> (64 - width)
            }
            Self::Opaque => bits,
        }
    }

    /// The bits of the nearest float, if this is a float.
    pub fn nearest_float(self, number: f64) -> Option<u64> {
        match self {
            Self::Float { width: 16 } => Some(half::f16::from_f64(number).to_bits().into()),
            Self::Float { width: 32 } => Some((number as f32).to_bits().into()),
            Self::Float { .. } => Some(number.to_bits()),
            _ => None,
        }
    }

    /// The opcode and operands of a scalar constant. A Boolean is true unless the bits are 0.
    pub fn encode(self, bits: u64) -> Option<(Op, Vec<u32>)> {
        // SPIR-V wants a narrow signed integer sign-extended to its word, and the rest zero-extended.
        let bits = self.extend(bits);
        match self {
            Self::Bool if bits == 0 => Some((Op::ConstantFalse, Vec::new())),
            Self::Bool => Some((Op::ConstantTrue, Vec::new())),
            Self::Integer { width: ..=32, .. } | Self::Float { width: ..=32 } => {
                Some((Op::Constant, vec![bits as u32]))
            }
            Self::Integer { .. } | Self::Float { .. } => {
                Some((Op::Constant, vec![bits as u32, (bits >> 32) as u32]))
            }
            Self::Opaque => None,
        }
    }
}
