//! What another order of a sum or of a product can do to its result.
//!
//! Every addition of a sum may round at the size of all its terms together. Some of the factors of
//! a product may overflow or underflow by themselves, although the whole does not.

use super::precision::{Precision, Real, greatest, least};
use crate::interpreter::value::{Terms, Value};

/// When two long sums meet, a term is taken to move past no more than this many of the other's.
/// Without a limit, the count would double in each round of `x += x * y`.
const NEARBY_ROUNDINGS: u16 = 8;

/// One operand, with what it remembers.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub real: Real,
    terms: Terms,
    /// How many of its roundings its range already allows for.
    allowed_for: u16,
}

impl Operand {
    #[inline(always)]
    pub fn of(precision: Precision, value: &Value) -> Option<Self> {
        let terms = value.terms();
        let allowed_for = if value.is_exact() { 0 } else { terms.roundings };
        Some(Self { real: precision.real(value)?, terms, allowed_for })
    }

    /// The most that it can multiply the other factors of a product by.
    #[inline(always)]
    fn gain(&self) -> f64 {
        let own = greatest(self.real.size, 1.0);
        if self.terms.is_sum { own } else { greatest(own, self.terms.peak) }
    }

    /// The same, if the other factors are multiplied into each of its terms.
    #[inline(always)]
    fn gain_within(&self) -> f64 {
        greatest(greatest(self.real.size, 1.0), self.terms.peak)
    }

    /// The same, if a small factor that those terms share is also taken out of their sum.
    #[inline(always)]
    fn gain_of_all_terms(&self) -> f64 {
        let count = f64::from(self.terms.roundings + 1);
        greatest(self.real.scale, greatest(self.terms.peak, 1.0) * count)
    }
}

/// What an operation adds to the range, and what its result remembers.
#[derive(Clone, Copy)]
pub(super) struct Reordering {
    pub rounding: f64,
    /// The most that a part which underflows can change the result by, or 0 if none can.
    pub underflow: f64,
    pub may_overflow: bool,
    pub terms: Terms,
}

impl Reordering {
    /// `size` is the greatest magnitude of the sum.
    #[inline(always)]
    pub fn of_sum(precision: Precision, x: &Operand, y: &Operand, size: f64) -> Self {
        let (first, second) = (x.terms.roundings, y.terms.roundings);
        let roundings = (first.max(second) + (first.min(second) + 1).min(NEARBY_ROUNDINGS))
            .min(Terms::MOST_ROUNDINGS);
        let share = |it: &Operand| f64::from((roundings - it.allowed_for).max(1)) * it.real.scale;
        let peak = greatest(x.terms.peak, y.terms.peak);
        let has_other_orders = roundings > 1;
        // The terms of one sign may all come first.
        let one_sign =
            if has_other_orders { (x.real.scale + y.real.scale + size) / 2.0 } else { 0.0 };
        let flushes = has_other_orders && !precision.keeps_denormals;
        Self {
            rounding: (share(x) + share(y)) * precision.epsilon(),
            underflow: if flushes { precision.least_normal() } else { 0.0 },
            may_overflow: greatest(one_sign, peak * f64::from(roundings + 1)) > precision.largest(),
            terms: Terms { roundings, is_sum: true, peak },
        }
    }

    /// `range` and `scale` are those of the product.
    #[inline(always)]
    pub fn of_product(
        precision: Precision,
        [x, y]: [&Operand; 2],
        range: [f64; 2],
        scale: f64,
    ) -> Self {
        let peak = greatest(x.gain_within() * y.gain(), x.gain() * y.gain_within());
        let worst = greatest(x.gain_of_all_terms() * y.gain(), x.gain() * y.gain_of_all_terms());
        let roundings = x.terms.roundings + y.terms.roundings;
        let owed = (1 + roundings - x.allowed_for - y.allowed_for).min(NEARBY_ROUNDINGS + 1);
        let size = greatest(-range[0], range[1]);
        Self {
            rounding: f64::from(owed) * scale * precision.epsilon(),
            underflow: underflow(precision, peak, range, scale, roundings > 0),
            may_overflow: worst > precision.largest(),
            terms: Terms {
                roundings: roundings.min(NEARBY_ROUNDINGS),
                is_sum: false,
                peak: if peak > greatest(size, 1.0) { peak } else { 0.0 },
            },
        }
    }

    /// A quotient is a product with the inverse of each factor of the divisor, whose least magnitude
    /// is `smallest`.
    pub fn of_quotient(
        precision: Precision,
        [x, y]: [&Operand; 2],
        smallest: f64,
        range: [f64; 2],
        scale: f64,
    ) -> Self {
        let size = 1.0 / smallest;
        let inverse = Operand {
            real: Real { low: size, high: size, size, scale: size },
            terms: Terms { peak: y.gain() / smallest, ..Terms::default() },
            allowed_for: 0,
        };
        let mut product = Self::of_product(precision, [x, &inverse], range, scale);
        // Divisors may be multiplied first. Their product is flushed before its inverse overflows.
        product.may_overflow |= x.gain() * inverse.gain() * precision.least_normal() > 1.0;
        product
    }

    /// Whether a result of exact operands whose terms are multiples of `grain` loses nothing.
    #[inline(always)]
    pub fn keeps(&self, precision: Precision, grain: f64, scale: f64) -> bool {
        let peak = greatest(self.terms.peak, scale);
        let is_normal =
            self.underflow == 0.0 || self.terms.is_sum || grain >= peak * precision.least_normal();
        scale * precision.epsilon() <= 2.0 * grain
            && scale <= precision.largest()
            && grain >= precision.least_normal()
            && is_normal
    }

    /// What an exact result remembers. However long its sum is, it has yet to round once.
    #[inline(always)]
    pub fn exact_terms(&self) -> Terms {
        Terms { roundings: self.terms.roundings.min(NEARBY_ROUNDINGS), ..self.terms }
    }
}

/// The small factors may be multiplied first. What is lost then, the large ones multiply by `peak`.
#[inline(always)]
fn underflow(precision: Precision, peak: f64, range: [f64; 2], scale: f64, has_terms: bool) -> f64 {
    let threshold = peak * precision.least_normal();
    if scale == 0.0 || !has_terms && greatest(range[0], -range[1]) >= threshold {
        return 0.0;
    }
    let flushed = if precision.keeps_denormals { 0.0 } else { least(scale, threshold) };
    flushed + threshold * precision.epsilon()
}
