//! Integer and Boolean operations. A Boolean is an integer of one bit.

use super::steps::Relation;
use crate::interpreter::value::{Reason, mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    Add,
    Subtract,
    Multiply,
    UMultiplyHigh,
    SMultiplyHigh,
    UDivide,
    SDivide,
    URemainder,
    /// With the dividend's sign.
    SRemainder,
    /// With the divisor's sign.
    SModulo,
    ShiftLeft,
    ShiftRight,
    ShiftRightArithmetic,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    Equal,
    NotEqual,
    ULess,
    ULessOrEqual,
    SLess,
    SLessOrEqual,
    Reverse,
    Count,
    /// The position of the lowest bit that is set, or -1.
    Lowest,
    Highest,
    /// As many low bits as the operand says.
    Mask,
}

impl IntegerOp {
    /// The bits, and why they are undefined if they are.
    #[inline(always)]
    pub fn apply(self, width: u8, a: u64, b: u64) -> (u64, Option<Reason>) {
        let (x, y) = (sign_extend(a, width), sign_extend(b, width));
        let shift = b as u32 & u32::from(width - 1);
        let bits = match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::UMultiplyHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
            Self::SMultiplyHigh => ((i128::from(x) * i128::from(y)) >> width) as u64,
            Self::UDivide => a.checked_div(b).unwrap_or(u64::MAX),
            Self::SDivide => x.checked_div(y).unwrap_or(x) as u64,
            Self::URemainder => a.checked_rem(b).unwrap_or(u64::MAX),
            Self::SRemainder => x.checked_rem(y).unwrap_or(0) as u64,
            Self::SModulo => match x.checked_rem(y).unwrap_or(0) {
                rest if rest != 0 && (rest < 0) != (y < 0) => (rest + y) as u64,
                rest => rest as u64,
            },
            Self::ShiftLeft => a << shift,
            Self::ShiftRight => a >> shift,
            Self::ShiftRightArithmetic => (x >> shift) as u64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::UMin => a.min(b),
            Self::UMax => a.max(b),
            Self::SMin => x.min(y) as u64,
            Self::SMax => x.max(y) as u64,
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::ULess => (a < b).into(),
            Self::ULessOrEqual => (a <= b).into(),
            Self::SLess => (x < y).into(),
            Self::SLessOrEqual => (x <= y).into(),
            Self::Reverse => a.reverse_bits() >> (64 - width),
            Self::Count => a.count_ones().into(),
            Self::Lowest if a == 0 => u64::MAX,
            Self::Lowest => a.trailing_zeros().into(),
            Self::Highest => a.checked_ilog2().map_or(u64::MAX, u64::from),
            Self::Mask if a >= 64 => u64::MAX,
            Self::Mask => (1 << a) - 1,
        };
        let fault = match self {
            _ if self.divides() && b == 0 => Some(Reason::DivisionByZero),
            Self::SDivide if y == -1 && a == 1 << (width - 1) => Some(Reason::SignedOverflow),
            Self::SRemainder | Self::SModulo if x < 0 || y < 0 => Some(Reason::NegativeRemainder),
            _ if self.shifts() && b >= width.into() => Some(Reason::ShiftOutOfRange),
            _ => None,
        };
        (bits & mask(width), fault)
    }

    #[inline(always)]
    pub(super) fn divides(self) -> bool {
        use IntegerOp::*;
        matches!(self, UDivide | SDivide | URemainder | SRemainder | SModulo)
    }

    #[inline(always)]
    pub(super) fn shifts(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight | Self::ShiftRightArithmetic)
    }

    /// The relation that it tests, and whether it takes its operands as signed.
    pub fn relation(self) -> Option<(Relation, bool)> {
        Some(match self {
            Self::Equal => (Relation::Equal, false),
            Self::NotEqual => (Relation::NotEqual, false),
            Self::ULess => (Relation::Less, false),
            Self::ULessOrEqual => (Relation::LessOrEqual, false),
            Self::SLess => (Relation::Less, true),
            Self::SLessOrEqual => (Relation::LessOrEqual, true),
            _ => return None,
        })
    }
}
