//! What the specifications allow one scalar of the output to be.

use std::fmt;

use crate::interpreter::value::{Cause, Form, Reason, Value, decode, mask};
use crate::workload::{Kind, Scalar, Tolerance};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Determinacy {
    Exact,
    Range,
    /// Any value, through no fault of the shader's.
    Open,
    Undefined,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowed {
    pub(super) value: Value,
    pub(super) scalar: Scalar,
    /// Whether the sign of a zero counts.
    pub(super) keeps_sign: bool,
}

impl Allowed {
    #[inline]
    pub fn determinacy(&self) -> Determinacy {
        match self.value.form() {
            Form::Exact => Determinacy::Exact,
            Form::Integers | Form::Floats => Determinacy::Range,
            Form::Addresses | Form::Open | Form::Unset => Determinacy::Open,
            Form::Undefined => Determinacy::Undefined,
        }
    }

    /// What the interpreter itself computed.
    pub fn bits(&self) -> u64 {
        self.value.bits
    }

    /// `None` if it is exact.
    pub fn cause(&self) -> Option<Cause> {
        (!self.value.is_exact()).then(|| self.value.cause())
    }

    /// Whether it is an output that was left unset, and that nothing need read.
    #[inline]
    pub fn is_unread(&self) -> bool {
        self.cause().is_some_and(|cause| cause.reason() == Reason::UnreadOutput)
    }

    /// Whether it comes straight from a variable that was never set, or from `OpUndef`.
    pub fn is_copy_of_unset(&self) -> bool {
        self.value.is_copy_of_unset()
    }

    /// The type by which to show it. An integer that was cast from a float is that float.
    pub fn meaning(&self) -> Scalar {
        let float = Scalar { kind: Kind::Float, ..self.scalar };
        if self.scalar.is_integer() && matches!(float.bits, 16 | 32 | 64) && self.value.was_float()
        {
            float
        } else {
            self.scalar
        }
    }

    /// Whether two values that it permits differ by no more than a tolerance. Bytes that were packed
    /// from floats are taken as normalised, and wider fields as halves.
    pub fn finds_close(&self, first: u64, second: u64, tolerance: Tolerance) -> bool {
        let field = match self.value.field_width() {
            Some(8) if self.scalar.bits > 8 => Scalar { kind: Kind::Unorm, bits: 8 },
            Some(16) if self.scalar.bits > 16 => Scalar { kind: Kind::Float, bits: 16 },
            _ => return self.meaning().agree(first, second, tolerance),
        };
        let [first, second] = [first, second].map(u64::to_le_bytes);
        let mut starts = (0..self.scalar.bits.into()).step_by(field.bits.into());
        starts.all(|bit| field.agree(field.load(&first, bit), field.load(&second, bit), tolerance))
    }

    /// Floats may be stored as integers, by a cast.
    fn number(&self, raw: u64) -> f64 {
        if self.scalar.is_integer() {
            decode(self.scalar.bits, raw)
        } else {
            self.scalar.to_float(raw)
        }
    }

    /// The least and the greatest value of a float, if it has bounds.
    pub fn float_range(&self) -> Option<[f64; 2]> {
        match self.value.form() {
            Form::Exact => Some([self.number(self.value.bits); 2]),
            Form::Floats => Some(self.value.float_ends()),
            _ => None,
        }
    }

    /// The two ends of an integer's range, if it has one.
    pub fn integer_ends(&self) -> Option<[u64; 2]> {
        self.value.integer_range(self.scalar.bits)
    }

    /// The same, unless the integer is packed from fields that each have a range of their own.
    pub fn whole_integer_ends(&self) -> Option<[u64; 2]> {
        let is_whole = self.value.form() == Form::Integers && self.value.field_width().is_none();
        if is_whole { self.integer_ends() } else { None }
    }

    pub fn permits(&self, raw: u64) -> bool {
        let (value, width) = (&self.value, self.scalar.bits);
        match value.form() {
            _ if raw == value.bits => true,
            Form::Exact if self.scalar.is_integer() => false,
            Form::Exact => {
                let (own, other) = (self.number(value.bits), self.number(raw));
                let is_signed_zero =
                    self.keeps_sign && self.scalar.kind == Kind::Float && own == 0.0;
                own == other && !is_signed_zero || own.is_nan() && other.is_nan()
            }
            Form::Floats => {
                let [low, high] = value.float_ends();
                (low..=high).contains(&self.number(raw))
            }
            Form::Integers => value.integer_range(width).is_none_or(|[low, high]| {
                let field = value.field_width().unwrap_or(width).min(width);
                (0..width).step_by(field.into()).all(|shift| {
                    let past = |bits: u64| (bits >> shift).wrapping_sub(low >> shift) & mask(field);
                    past(raw) <= past(high)
                })
            }),
            _ => true,
        }
    }
}

/// `0.25`, `0.2499 to 0.2501` or `anything`.
impl fmt::Display for Allowed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, scalar) = (&self.value, self.meaning());
        let ends = match value.form() {
            Form::Exact => return formatter.write_str(&scalar.show(value.bits)),
            Form::Floats if !scalar.is_integer() => {
                Some(value.float_ends().map(|end| scalar.nearest(end)))
            }
            _ => value.integer_range(scalar.bits),
        };
        match ends.map(|ends| ends.map(|end| scalar.show(end))) {
            Some([low, high]) if low == high => formatter.write_str(&low),
            Some([low, high]) => write!(formatter, "{low} to {high}"),
            None => formatter.write_str("anything"),
        }
    }
}
