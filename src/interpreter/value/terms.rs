//! What a float remembers of its expression, so that any order of that can be allowed for.
//!
//! A range needs fewer bits than a double has, so this lives in the lowest bits of its two ends.

use super::{Form, SPARE_BITS, Value};

const IS_SUM: u64 = 0x8000;
/// A peak keeps a double's exponent and five bits of its fraction.
const PEAK_SHIFT: u32 = 47;

#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    /// How many more times a term may be rounded in the worst order: once for each addition, and
    /// once for each multiplication that happened to be exact.
    pub roundings: u16,
    /// Whether the last operation was an addition.
    pub is_sum: bool,
    /// The most that some of the factors of a product in it may come to by themselves. It is 0 if
    /// that is no more than 1, or than the value itself.
    pub peak: f64,
}

impl Terms {
    pub const MOST_ROUNDINGS: u16 = 0x7fff;
}

impl Value {
    #[inline(always)]
    pub fn terms(&self) -> Terms {
        if !self.is_exact() && self.tag & 7 != Form::Floats as u32 {
            return Terms::default();
        }
        Terms {
            roundings: self.low as u16 & Terms::MOST_ROUNDINGS,
            is_sum: self.low & IS_SUM != 0,
            peak: f64::from_bits((self.high & SPARE_BITS) << PEAK_SHIFT),
        }
    }

    /// For a float that has just been made. One without bounds stays as it is.
    #[inline(always)]
    pub fn with_terms(mut self, terms: Terms) -> Self {
        if !self.is_unbounded() {
            self.low |= u64::from(terms.roundings) | (u64::from(terms.is_sum) * IS_SUM);
            self.high |= terms.peak.to_bits().div_ceil(1 << PEAK_SHIFT);
        }
        self
    }
}
