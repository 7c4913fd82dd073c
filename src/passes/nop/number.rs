//! The number that a stub puts in every scalar of its result.

use std::fmt;
use std::str::FromStr;

use crate::ir::ScalarKind;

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

    /// Its bits as a scalar. An integer drops the fraction and wraps, and a Boolean is true.
    pub(super) fn bits(self, kind: ScalarKind) -> Option<u64> {
        match kind {
            ScalarKind::Bool => Some(1),
            ScalarKind::Integer { .. } => Some((self.number() % 2_f64.powi(64)) as i128 as u64),
            _ => kind.nearest_float(self.number()),
        }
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
    use crate::ir::spirv::Op;
    use crate::ir::{Instruction, words};

    fn literal(text: &str, op: Op, args: &[u32]) -> Vec<u32> {
        let scalar = Instruction::new(op, &words![1, args]);
        let kind = ScalarKind::of(&scalar);
        kind.encode(text.parse::<StubValue>().unwrap().bits(kind).unwrap()).unwrap().1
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
