//! A value that may be either of two.

use super::{Cause, Form, Value};

/// How a scalar's bits are read, and how many there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Integer(u8),
    Float(u8),
    /// A pointer or a handle.
    Opaque,
}

impl Domain {
    pub const BOOLEAN: Self = Self::Integer(1);

    pub fn width(self) -> u8 {
        match self {
            Self::Integer(width) | Self::Float(width) => width,
            Self::Opaque => 64,
        }
    }
}

impl Value {
    /// Keeps this value's bits, and allows the other's too. `cause` is why either may be chosen.
    pub fn join(self, other: &Self, domain: Domain, cause: Cause) -> Self {
        if self.is_surely(other) {
            return Self::exact(self.bits);
        }
        if self.is_undefined() {
            return self.spread(self.bits);
        }
        let hull = match domain {
            _ if cause.reason().is_undefined() => None,
            // Integers may be floats that were cast to be stored.
            Domain::Integer(width @ (16 | 32 | 64))
                if self.vaguest(other).form() == Form::Floats =>
            {
                self.float_hull(other, width, cause)
            }
            Domain::Integer(width) => self.integer_hull(other, width, cause),
            Domain::Float(width) => self.float_hull(other, width, cause),
            Domain::Opaque => None,
        };
        hull.unwrap_or_else(|| Self::anything(self.bits, cause))
    }

    fn float_hull(&self, other: &Self, width: u8, cause: Cause) -> Option<Self> {
        let (own, others) = (self.float_range(width)?, other.float_range(width)?);
        let range = [own[0].min(others[0]), own[1].max(others[1])];
        let is_finite = own.iter().chain(&others).all(|end| end.is_finite());
        is_finite.then(|| Self::floats(self.bits, range, self.scale().max(other.scale()), cause))
    }

    fn integer_hull(&self, other: &Self, width: u8, cause: Cause) -> Option<Self> {
        let hull = |signed| {
            let (own, others) = (self.bounds(width, signed)?, other.bounds(width, signed)?);
            Some([own[0].min(others[0]), own[1].max(others[1])])
        };
        let hulls = [hull(false)?, hull(true)?];
        let tightest = hulls.into_iter().min_by_key(|[low, high]| high - low)?;
        Some(Self::between(self.bits, tightest, width, cause))
    }

    /// An integer of some width that is congruent to a number within the bounds.
    pub fn between(bits: u64, [low, high]: [i128; 2], width: u8, cause: Cause) -> Self {
        let mask = super::mask(width);
        if high.saturating_sub(low) >= mask.into() {
            return Self::integers(bits, [0, mask], cause);
        }
        Self::integers(bits, [low as u64 & mask, high as u64 & mask], cause)
    }
}
