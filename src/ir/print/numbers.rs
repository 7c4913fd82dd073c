//! Typed literals, spelled so that spirv-as gives back the same bits.

use rspirv::spirv::{FPEncoding, Op};

use crate::ir::Instruction;

#[derive(Clone, Copy)]
pub enum NumberType {
    Integer { width: u32, signed: bool },
    Float { exponent_bits: u32, fraction_bits: u32, ieee: bool },
}

impl NumberType {
    pub const FLOAT: Self = Self::Float { exponent_bits: 8, fraction_bits: 23, ieee: true };

    pub fn of(definition: &Instruction) -> Option<Self> {
        let width = definition.arg(0);
        if definition.is(Op::TypeInt) && (1..=64).contains(&width) {
            return Some(Self::Integer { width, signed: definition.arg(1) != 0 });
        }
        let encoding = definition.args().get(1).map(|&word| FPEncoding::from_u32(word));
        let exponent_bits = match (definition.op(), width, encoding) {
            (Op::TypeFloat, 16, None)
            | (Op::TypeFloat, 8, Some(Some(FPEncoding::Float8E5M2EXT))) => 5,
            (Op::TypeFloat, 32, None)
            | (Op::TypeFloat, 16, Some(Some(FPEncoding::BFloat16KHR))) => 8,
            (Op::TypeFloat, 64, None) => 11,
            (Op::TypeFloat, 8, Some(Some(FPEncoding::Float8E4M3EXT))) => 4,
            _ => return None,
        };
        Some(Self::Float {
            exponent_bits,
            fraction_bits: width - 1 - exponent_bits,
            ieee: encoding.is_none(),
        })
    }

    /// `None` if the words are not the one right encoding of a value of this type.
    pub fn format(self, words: &[u32]) -> Option<String> {
        let (width, signed) = match self {
            Self::Integer { width, signed } => (width, signed),
            Self::Float { exponent_bits, fraction_bits, .. } => {
                (1 + exponent_bits + fraction_bits, false)
            }
        };
        let bits = match *words {
            [low] if width <= 32 && signed => i64::from(low as i32) as u64,
            [low] if width <= 32 => low.into(),
            [low, high] if width > 32 => u64::from(high) << 32 | u64::from(low),
            _ => return None,
        };
        let spare = 64 - width;
        match self {
            _ if signed => {
                ((bits as i64) << spare >> spare == bits as i64).then(|| (bits as i64).to_string())
            }
            _ if bits << spare >> spare != bits => None,
            Self::Integer { .. } => Some(bits.to_string()),
            Self::Float { exponent_bits, fraction_bits, ieee } => {
                float(bits, exponent_bits, fraction_bits, ieee)
            }
        }
    }
}

fn float(bits: u64, exponent_bits: u32, fraction_bits: u32, ieee: bool) -> Option<String> {
    let sign = if bits >> (exponent_bits + fraction_bits) == 0 { "" } else { "-" };
    let all_ones = (1 << exponent_bits) - 1;
    let (exponent, bias) = ((bits >> fraction_bits) as i32 & all_ones, all_ones >> 1);
    let fraction = bits << (64 - fraction_bits);
    if exponent == 0 && fraction == 0 {
        return Some(format!("{sign}0"));
    }
    if exponent != 0 && exponent != all_ones {
        let magnitude = f64::from_bits(((exponent - bias + 1023) as u64) << 52 | fraction >> 12);
        // spirv-as reads narrower floats through an f32, which holds each of them exactly.
        let digits = if fraction_bits > 23 {
            format!("{magnitude:?}")
        } else {
            format!("{:?}", magnitude as f32)
        };
        return Some(format!("{sign}{}", digits.trim_end_matches(".0")));
    }
    // Infinities, NaNs and subnormals have only a hexadecimal spelling.
    let (power, fraction) = match exponent {
        0 => (-bias - fraction.leading_zeros() as i32, fraction << fraction.leading_zeros() << 1),
        _ => (bias + 1, fraction),
    };
    let digits = format!(".{fraction:016x}");
    ieee.then(|| {
        format!("{sign}0x1{}p{power:+}", digits.trim_end_matches('0').trim_end_matches('.'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_every_bit() {
        let text = |bits| NumberType::FLOAT.format(&[bits]).unwrap();
        assert_eq!(text(0.1_f32.to_bits()), "0.1");
        assert_eq!(text(100_f32.to_bits()), "100");
        assert_eq!(text(0x8000_0000), "-0");
        assert_eq!(text(0x7f80_0000), "0x1p+128");
        assert_eq!(text(0x7fa0_0000), "0x1.4p+128");
        assert_eq!(text(1), "0x1p-149");
    }

    #[test]
    fn stray_high_bits_are_not_hidden() {
        assert_eq!(
            NumberType::Integer { width: 16, signed: true }.format(&[0xffff_fffe]).unwrap(),
            "-2"
        );
        assert_eq!(NumberType::Integer { width: 16, signed: false }.format(&[0xffff_fffe]), None);
        assert_eq!(NumberType::Integer { width: 32, signed: false }.format(&[1, 2]), None);
    }
}
