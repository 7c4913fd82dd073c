//! What the specifications allow one scalar of the output to be.

use std::fmt;

use crate::interpreter::value::{Cause, Form, Value, decode, mask};
use crate::workload::{Kind, Scalar};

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
        let (value, scalar) = (&self.value, self.scalar);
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
