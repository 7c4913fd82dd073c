//! Operations that may be neither contracted nor rearranged, and so round once.

use super::precision::{Precision, Rounding};
use crate::interpreter::value::{Cause, Site, Value};

/// `range` is that of the result, computed in doubles. `is_lossless` says that those did not round.
pub(super) fn rounded_once(
    precision: Precision,
    (bits, range): (u64, [f64; 2]),
    is_lossless: bool,
    cause: Cause,
    site: Site,
) -> Value {
    let [mut low, mut high] = range;
    if !is_lossless && precision.rounding != Rounding::Nearest {
        low = if low == 0.0 { low } else { low.next_down() };
        high = if high == 0.0 { high } else { high.next_up() };
    }
    let [low, high] = precision.flush([low, high]);
    let [low, high] = [precision.rounded(low)[0], precision.rounded(high)[1]];
    if low == high && low.is_finite() {
        Value::exact(if low == 0.0 { bits } else { precision.encode(low) })
    } else {
        precision.within(bits, [low, high], 0.0, 0.0, cause, site)
    }
}

/// What rounding took from the sum of two doubles.
pub(super) fn lost_in_sum(first: f64, second: f64) -> f64 {
    let sum = first + second;
    let second_part = sum - first;
    (first - (sum - second_part)) + (second - second_part)
}

/// Whether the product of two doubles is one.
pub(super) fn is_product_lossless(first: f64, second: f64) -> bool {
    let digits = |number: f64| 53 - number.to_bits().trailing_zeros().min(52);
    let is_in_range = (first * second).is_normal() || first == 0.0 || second == 0.0;
    is_in_range && (digits(first) + digits(second) <= 53 || digits(first).min(digits(second)) == 1)
}

/// `a * b + c`, as a double that rounds to the narrower floats as the infinitely precise result does.
pub(super) fn fused(width: u8, [a, b, c]: [f64; 3]) -> f64 {
    if width == 64 {
        return a.mul_add(b, c);
    }
    let (sum, lost) = (a * b + c, lost_in_sum(a * b, c));
    if lost == 0.0 || !sum.is_finite() || sum.to_bits() & 1 == 1 {
        sum
    } else if lost > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}
