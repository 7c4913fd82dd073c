//! The number that a stub puts in every scalar of its result.

use std::fmt;
use std::str::FromStr;

use crate::ir::Instruction;
use crate::ir::spirv::Op;

/// Above this, a double skips some whole numbers.
const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A finite number, held as the bits of a double so that steps can be compared and hashed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StubValue(u64);

impl StubValue {
    pub const ZERO: Self = Self::whole(0);

    pub const fn whole(value: i32) -> Self {
        Self((value as f64).to_bits())
    }

    fn number(self) -> f64 {
        f64::from_bits(self.0)
    }

    /// The literal for a scalar type. An integer drops the fraction and wraps to the type's width.
    pub(super) fn literal(self, scalar: &Instruction) -> Option<Vec<u32>> {
        let (number, width) = (self.number(), scalar.arg(0));
        let integer = (number % 2_f64.powi(64)) as i128 as i64;
        let bits = match (scalar.op(), scalar.args()) {
            (Op::TypeInt, &[1..=64, 0]) => (integer as u64) << (64 - width) >> (64 - width),
            (Op::TypeInt, &[1..=64, _]) => (integer << (64 - width) >> (64 - width)) as u64,
            (Op::TypeFloat, &[16]) => half::f16::from_f64(number).to_bits().into(),
            (Op::TypeFloat, &[32]) => (number as f32).to_bits().into(),
            (Op::TypeFloat, &[64]) => self.0,
            _ => return None,
        };
        Some([bits as u32, (bits >> 32) as u32][..width.div_ceil(32) as usize].to_vec())
    }
}

impl FromStr for StubValue {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let number = text.parse::<f64>().ok().filter(|it| it.is_finite()).ok_or(())?;
        let is_rounded = text.parse::<i128>().is_ok_and(|typed| typed != number as i128);
        // Adding zero turns -0 into 0.
        if is_rounded { Err(()) } else { Ok(Self((number + 0.0).to_bits())) }
    }
}

/// Text that reads back as the same value.
impl fmt::Display for StubValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.number() {
            whole if whole.fract() == 0.0 && whole.abs() <= EXACT_INTEGERS => {
                write!(out, "{whole}")
            }
            other => write!(out, "{other:?}"),
        }
    }
}

impl fmt::Debug for StubValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn literal(text: &str, op: Op, args: &[u32]) -> Vec<u32> {
        let scalar = Instruction::new(op, &[&[1], args].concat());
        text.parse::<StubValue>().unwrap().literal(&scalar).unwrap()
    }

    #[test]
    fn floats_round_and_integers_drop_the_fraction_and_wrap() {
        assert_eq!(literal("0.5", Op::TypeFloat, &[16]), [0x3800]);
        assert_eq!(literal("0.1", Op::TypeFloat, &[32]), [0.1_f32.to_bits()]);
        assert_eq!(literal("-2", Op::TypeFloat, &[64]), [0, 0xc000_0000]);
        assert_eq!(literal("-2.9", Op::TypeInt, &[16, 1]), [0xffff_fffe]);
        assert_eq!(literal("-2.9", Op::TypeInt, &[16, 0]), [0xfffe]);
        assert_eq!(literal("4294967295", Op::TypeInt, &[32, 0]), [u32::MAX]);
        assert_eq!(literal("1e300", Op::TypeInt, &[64, 1]), [0, 0]);
    }

    #[test]
    fn what_is_written_reads_back() {
        for text in ["3", "-123456789", "0.1", "1e30", "1e-30", "9007199254740992", "9.5e15"] {
            let value: StubValue = text.parse().unwrap();
            assert_eq!(value.to_string().parse(), Ok(value), "{text}");
        }
        assert_eq!(StubValue::whole(-3).to_string(), "-3");
        assert_eq!("-0".parse(), Ok(StubValue::ZERO));
        for text in ["nan", "inf", "1e999", "9007199254740993", "half"] {
            assert_eq!(text.parse::<StubValue>(), Err(()), "{text}");
        }
    }
}
