//! Sums, products and quotients.
//!
//! A range lies around the infinitely precise result, so it covers contraction. Its error is
//! reckoned from the operands' scales, not from the result, so it covers distribution. `reordering`
//! adds what any other order of the terms or of the factors can do.

use super::precise::{self, rounded_once};
use super::precision::{Precision, Real, greatest, hull, least};
use super::reordering::{Operand, Reordering};
use crate::interpreter::value::{Cause, Form, Reason, Site, Value};

/// A factor from which a product, and no longer its inexact operand, takes the blame.
const AMPLIFYING_FACTOR: f64 = 1024.0;
/// 2.5 ULP for the quotient, and one for `x * (1 / y)`.
const DIVISION_ULPS: f64 = 3.5;

/// The largest power of two that divides every term of an exact value.
#[inline(always)]
fn grain(precision: Precision, value: &Value) -> f64 {
    let number = precision.decode(value).abs();
    if value.grain() != 0.0 {
        value.grain()
    } else if number == 0.0 {
        f64::INFINITY
    } else if number.to_bits() << 12 == 0 {
        number
    } else {
        number - f64::from_bits(number.to_bits() & (number.to_bits() - 1))
    }
}

/// The result of exact operands, if no order of evaluation has to round.
#[inline(always)]
fn unrounded(
    precision: Precision,
    bits: u64,
    [grain, scale, size]: [f64; 3],
    reordering: &Reordering,
) -> Option<Value> {
    if !reordering.keeps(precision, grain, scale) {
        return None;
    }
    let scale = if scale > size { scale } else { 0.0 };
    Some(Value::exact_float(bits, grain, scale).with_terms(reordering.exact_terms()))
}

/// Allows either zero where a negative one is involved, as compilers fold `x + 0` and `x * 0`.
#[inline(always)]
fn signed_zero(precision: Precision, result: Value, operands: [&Value; 2], site: Site) -> Value {
    let negative_zero = 1 << (precision.width - 1);
    let is_involved = result.bits == negative_zero
        || result.bits == 0 && operands.iter().any(|it| it.bits == negative_zero);
    if is_involved && result.is_exact() && !(precision.keeps_specials && precision.is_precise) {
        let either =
            Value::floats(result.bits, [0.0; 2], 0.0, Cause::new(Reason::SignOfZero, site));
        return either.with_terms(result.terms());
    }
    result
}

/// The operand that adds most to the range, unless this operation's own error is larger.
#[inline(always)]
fn blame(shares: [(&Value, f64); 2], error: f64, own: Cause) -> Cause {
    let (operand, share) = if shares[0].1 >= shares[1].1 { shares[0] } else { shares[1] };
    if share > error && !operand.is_exact() { operand.cause() } else { own }
}

#[inline(always)]
pub fn add(precision: Precision, a: &Value, b: &Value, site: Site) -> Value {
    sum(precision, a, b, 1.0, site)
}

#[inline(always)]
pub fn subtract(precision: Precision, a: &Value, b: &Value, site: Site) -> Value {
    sum(precision, a, b, -1.0, site)
}

#[inline(always)]
fn sum(precision: Precision, a: &Value, b: &Value, sign: f64, site: Site) -> Value {
    let numbers = [precision.decode(a), sign * precision.decode(b)];
    let bits = precision.encode(numbers[0] + numbers[1]);
    let (Some(first), Some(second)) = (Operand::of(precision, a), Operand::of(precision, b)) else {
        return precision.unbounded_float(bits, a, b, site);
    };
    let (x, y) = (first.real, second.real);
    let [low, high] = if sign > 0.0 {
        [x.low + y.low, x.high + y.high]
    } else {
        [x.low - y.high, x.high - y.low]
    };
    let (scale, size) = (x.scale + y.scale, greatest(-low, high));
    let reordering = Reordering::of_sum(precision, &first, &second, size);
    let shares = [(a, x.spread()), (b, y.spread())];
    let cause = blame(shares, scale * precision.epsilon(), precision.own_error(site));
    // `0 - x` may become `-x`, so a zero that is subtracted counts as a negative one.
    let term =
        &Value::exact(b.bits ^ u64::from(sign < 0.0 && b.bits == 0) << (precision.width - 1));
    if precision.is_precise {
        let is_lossless = low == high && precise::lost_in_sum(numbers[0], numbers[1]) == 0.0;
        let result = rounded_once(precision, (bits, [low, high]), is_lossless, cause, site);
        return signed_zero(precision, result, [a, term], site);
    }
    if reordering.may_overflow {
        return precision.overflowing(bits, site);
    }
    if a.is_exact() && b.is_exact() {
        let grain = least(grain(precision, a), grain(precision, b));
        if let Some(exact) = unrounded(precision, bits, [grain, scale, size], &reordering) {
            return signed_zero(precision, exact, [a, term], site);
        }
    }
    // Terms that cancel may round to either side of zero in another order.
    let is_one_sided = x.low >= 0.0 && sign * y.low >= 0.0 && sign * y.high >= 0.0;
    let error = reordering.rounding + least(reordering.underflow, scale);
    let result = if is_one_sided || low > error {
        precision.within(bits, [low, high], error, scale, cause, site)
    } else {
        precision.within(bits, [low - error, high + error], 0.0, scale, cause, site)
    };
    result.with_terms(reordering.terms)
}

#[inline(always)]
pub fn multiply(precision: Precision, a: &Value, b: &Value, site: Site) -> Value {
    let numbers = [precision.decode(a), precision.decode(b)];
    let bits = precision.encode(numbers[0] * numbers[1]);
    let (Some(first), Some(second)) = (Operand::of(precision, a), Operand::of(precision, b)) else {
        return precision.unbounded_float(bits, a, b, site);
    };
    let (x, y) = (first.real, second.real);
    let mut range = hull([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high]);
    // Operands that agree in everything are one value, and its square is not negative.
    if range[0] < 0.0 && a == b {
        range[0] = 0.0;
    }
    let scale = unless_zero(greatest(x.scale * y.size, x.size * y.scale), least(x.size, y.size));
    let shares = [(a, x.spread() * y.size), (b, y.spread() * x.size)];
    let mut cause = blame(shares, scale * precision.epsilon(), precision.own_error(site));
    if amplifies(a, &x, &y) || amplifies(b, &y, &x) {
        cause = Cause::new(Reason::Amplification, site);
    }
    if precision.is_precise {
        let is_lossless =
            range[0] == range[1] && precise::is_product_lossless(numbers[0], numbers[1]);
        let result = rounded_once(precision, (bits, range), is_lossless, cause, site);
        return signed_zero(precision, result, [a, b], site);
    }
    let reordering = Reordering::of_product(precision, [&first, &second], range, scale);
    if a.is_exact() && b.is_exact() && !reordering.may_overflow {
        // With a further factor taken first, this product would round, unless it only scales.
        let is_scaling = numbers.iter().any(|number| number.to_bits() << 12 == 0);
        let mut reordering = reordering;
        reordering.terms.roundings += u16::from(!is_scaling);
        let grain = grain(precision, a) * grain(precision, b);
        let measures = [grain, x.scale * y.scale, x.size * y.size];
        if let Some(exact) = unrounded(precision, bits, measures, &reordering) {
            return signed_zero(precision, exact, [a, b], site);
        }
    }
    reordered_product(precision, (bits, range), scale, &reordering, cause, site)
}

/// The scale of a product of doubles may itself underflow, although no factor is zero.
#[inline(always)]
fn unless_zero(scale: f64, least_factor: f64) -> f64 {
    if least_factor == 0.0 { scale } else { greatest(scale, f64::MIN_POSITIVE) }
}

#[inline(always)]
fn reordered_product(
    precision: Precision,
    (bits, range): (u64, [f64; 2]),
    scale: f64,
    reordering: &Reordering,
    mut cause: Cause,
    site: Site,
) -> Value {
    if reordering.may_overflow {
        return precision.overflowing(bits, site);
    }
    if reordering.underflow > reordering.rounding + range[1] - range[0] {
        cause = Cause::new(Reason::Underflow, site);
    }
    let error = reordering.rounding + reordering.underflow;
    // A factor whose terms cancel to nothing leaves an error of either sign if it is distributed.
    let result = if range == [0.0; 2] {
        precision.within(bits, [-error, error], 0.0, scale, cause, site)
    } else {
        precision.within(bits, range, error, scale, cause, site)
    };
    result.with_terms(reordering.terms)
}

/// A compiler may take it apart again, unless it is precise.
pub fn fused(precision: Precision, [a, b, c]: [&Value; 3], site: Site) -> Value {
    let numbers = [a, b, c].map(|operand| precision.decode(operand));
    let number = precise::fused(precision.width, numbers);
    let (bits, loose) = (precision.encode(number), Precision { is_precise: false, ..precision });
    let is_point = |value: &Value| {
        value.is_exact() && precision.real(value).is_some_and(|it| it.spread() == 0.0)
    };
    if precision.is_precise && [a, b, c].into_iter().all(is_point) {
        let cause = precision.own_error(site);
        return rounded_once(precision, (bits, [number; 2]), precision.width < 64, cause, site);
    }
    let mut result = add(loose, &multiply(loose, a, b, site), c, site);
    result.bits = bits;
    result
}

#[inline(always)]
fn amplifies(value: &Value, own: &Real, factor: &Real) -> bool {
    factor.size >= AMPLIFYING_FACTOR
        && own.spread() * factor.size > factor.spread() * own.size
        && !value.is_exact()
        && matches!(
            value.cause().reason(),
            Reason::Rounding | Reason::Approximation | Reason::Interpolation
        )
}

pub fn divide(precision: Precision, a: &Value, b: &Value, site: Site) -> Value {
    let bits = precision.encode(precision.decode(a) / precision.decode(b));
    let (Some(first), Some(second)) = (Operand::of(precision, a), Operand::of(precision, b)) else {
        return precision.unbounded_float(bits, a, b, site);
    };
    let (x, y) = (first.real, second.real);
    let smallest = greatest(y.low, -y.high);
    if !precision.is_finite(bits) {
        return Value::because(bits, Reason::NotFinite, site);
    }
    if smallest <= 0.0 {
        return Value::because(bits, Reason::DomainEdge, site);
    }
    if smallest < precision.least_normal() || y.size * precision.least_normal() > 1.0 {
        return Value::because(bits, Reason::UnboundedError, site);
    }
    let range = hull([x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high]);
    let scale = unless_zero(x.scale / smallest, x.size);
    let error = DIVISION_ULPS * scale * precision.epsilon();
    let shares = [(a, x.spread() / smallest), (b, y.spread() * x.size / (smallest * smallest))];
    let cause = blame(shares, error, precision.own_error(site));
    let mut reordering =
        Reordering::of_quotient(precision, [&first, &second], smallest, range, scale);
    reordering.rounding += error - scale * precision.epsilon();
    reordered_product(precision, (bits, range), scale, &reordering, cause, site)
}

pub fn negate(precision: Precision, a: &Value, site: Site) -> Value {
    let bits = a.bits ^ 1 << (precision.width - 1);
    match precision.real(a) {
        Some(x) if a.is_exact() && x.spread() == 0.0 => {
            let negated = Value::exact_float(bits, a.grain(), a.scale()).with_terms(a.terms());
            signed_zero(precision, negated, [a, a], site)
        }
        Some(x) => {
            let cause = if a.is_exact() { precision.own_error(site) } else { a.cause() };
            Value::floats(bits, [-x.high, -x.low], x.scale, cause).with_terms(a.terms())
        }
        None if a.is_exact() && precision.decode(a).is_infinite() => Value::exact(bits),
        None => precision.unbounded(bits, a, a, site),
    }
}

pub fn widen(precision: Precision, a: &Value, error: &Value, cause: Cause) -> Value {
    let (Some(x), Some(error)) = (precision.real(a), precision.real(error)) else {
        return precision.unbounded(a.bits, a, error, cause.site());
    };
    let cause = if a.form() == Form::Floats && x.spread() > error.size { a.cause() } else { cause };
    Value::floats(a.bits, [x.low - error.size, x.high + error.size], x.scale, cause)
}
