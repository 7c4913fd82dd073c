//! One scalar of a run, and how it compares with one of another run.

use crate::interpreter::{Allowed, Determinacy, Traced};
use crate::workload::{Kind, Scalar};

/// Both builds run on the same arithmetic, so only rearranged floats differ, and by little.
const SAME_FLOAT: f64 = 4e-6;
/// Past this, floats differ even if their ranges are too wide to say so.
const OTHER_FLOAT: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Boolean,
    Integer,
    Float,
    /// A pointer or a handle, whose bits mean nothing in another build.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub class: Class,
    scalar: Scalar,
    bits: u64,
    allowed: Option<Allowed>,
}

impl Value {
    pub const OPAQUE: Self =
        Self { class: Class::Opaque, scalar: Scalar::WORD, bits: 0, allowed: None };

    pub fn new(traced: &Traced, (class, scalar): (Class, Scalar)) -> Self {
        if class == Class::Opaque {
            return Self::OPAQUE;
        }
        Self { class, scalar, bits: traced.bits(), allowed: Some(traced.allowed(scalar)) }
    }

    /// The product within a fused multiply-add.
    pub fn times(&self, other: &Self) -> Self {
        self.with_bits(self.scalar.nearest(self.number() * other.number()))
    }

    pub fn with_bits(&self, bits: u64) -> Self {
        Self { bits, allowed: None, ..*self }
    }

    pub fn bits(&self) -> u64 {
        self.bits
    }

    /// Orders the values of a class. A signed and an unsigned integer of the same bits are equal.
    pub fn number(&self) -> f64 {
        match self.class {
            _ if self.is_undefined() => f64::NAN,
            Class::Float => self.scalar.to_float(self.bits),
            _ => self.bits as f64,
        }
    }

    /// The numbers that a value must lie between to be the same as this one.
    pub fn neighbourhood(&self) -> [f64; 2] {
        let (number, is_float) = (self.number(), self.class == Class::Float);
        let margin =
            if is_float && number.is_finite() { number.abs() * self.rounding() } else { 0.0 };
        [number - margin, number + margin]
    }

    fn rounding(&self) -> f64 {
        if self.scalar.bits < 32 { 2e-3 } else { SAME_FLOAT }
    }

    pub fn is_undefined(&self) -> bool {
        self.allowed.is_some_and(|it| it.determinacy() == Determinacy::Undefined)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let [low, high] = self.neighbourhood();
        match self.class {
            _ if self.class != other.class || self.is_undefined() != other.is_undefined() => false,
            _ if self.is_undefined() || self.bits == other.bits => true,
            Class::Float => {
                (low..=high).contains(&other.number())
                    || self.number().is_nan() && other.number().is_nan()
            }
            _ => false,
        }
    }

    /// Whether the specification forbids the bad build's value in the place of this good one.
    pub fn forbids(&self, bad: &Self) -> bool {
        let is_comparable = self.scalar.bits == bad.scalar.bits && self.class == bad.class;
        let permits =
            |allowed: Allowed| is_comparable && !bad.is_undefined() && allowed.permits(bad.bits);
        !self.is_undefined() && !self.is_same(bad) && self.allowed.is_some_and(|it| !permits(it))
    }

    pub fn is_close_to(&self, other: &Self) -> bool {
        let (own, other) = (self.number(), other.number());
        self.class == Class::Float
            && (own - other).abs() <= OTHER_FLOAT * own.abs().max(other.abs())
    }

    /// Whether the bad build's value is more than a rearrangement's rounding away from this one.
    pub fn is_far_from(&self, bad: &Self) -> bool {
        self.forbids(bad) || !self.is_undefined() && !self.is_same(bad) && !self.is_close_to(bad)
    }

    /// Whether two unrelated instructions are unlikely to give this same value.
    pub fn is_distinctive(&self) -> bool {
        match self.class {
            _ if self.is_undefined() => false,
            Class::Integer => {
                let magnitude = self.scalar.sign_extended(self.bits).unsigned_abs();
                magnitude > 1 << 14 && (3..30).contains(&magnitude.count_ones())
            }
            Class::Float => {
                self.number().is_finite() && self.number().to_bits().trailing_zeros() < 43
            }
            Class::Boolean | Class::Opaque => false,
        }
    }

    pub fn show(&self) -> String {
        match self.class {
            _ if self.is_undefined() => "an undefined value".to_owned(),
            Class::Boolean => (self.bits != 0).to_string(),
            Class::Opaque => "another place".to_owned(),
            Class::Integer | Class::Float => self.scalar.show(self.bits),
        }
    }
}

impl Class {
    pub fn of(scalar: Scalar) -> Self {
        if scalar.kind == Kind::Float { Self::Float } else { Self::Integer }
    }
}
