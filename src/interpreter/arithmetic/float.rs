//! Sums, products and quotients.
//!
//! A range lies around the infinitely precise result, so it covers contraction. Its error is
//! reckoned from the operands' scales, not from the result, so it covers reassociation and
//! distribution too.

use super::precision::{Precision, Real, greatest, hull, least};
use crate::interpreter::value::{Cause, Form, Reason, Site, Value, decode};

/// A factor from which a product, and no longer its inexact operand, takes the blame.
const AMPLIFYING_FACTOR: f64 = 1024.0;
/// Two factors of this size overflow a float.
const HUGE_FACTOR: f64 = (1u128 << 64) as f64;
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
fn unrounded(precision: Precision, bits: u64, grain: f64, scale: f64) -> Option<Value> {
    let fits = scale * precision.epsilon() <= 2.0 * grain && scale <= precision.largest();
    (fits && grain >= precision.least_normal()).then(|| Value::exact_float(bits, grain, scale))
}

/// Allows either zero where a negative one is involved, as compilers fold `x + 0` and `x * 0`.
#[inline(always)]
fn signed_zero(precision: Precision, result: Value, operands: [&Value; 2], site: Site) -> Value {
    let negative_zero = 1 << (precision.width - 1);
    let is_involved = result.bits == negative_zero
        || result.bits == 0 && operands.iter().any(|it| it.bits == negative_zero);
    if is_involved && result.is_exact() && !(precision.keeps_specials && precision.is_precise) {
        return Value::floats(result.bits, [0.0; 2], 0.0, Cause::new(Reason::SignOfZero, site));
    }
    result
}

/// With NoContraction, devices round each operation to nearest.
fn rounded_once(
    precision: Precision,
    bits: u64,
    range: [f64; 2],
    cause: Cause,
    site: Site,
) -> Value {
    let [low, high] =
        precision.flush(range).map(|end| decode(precision.width, precision.encode(end)));
    if low == high && low.is_finite() {
        Value::exact(bits)
    } else {
        precision.within(bits, [low, high], 0.0, 0.0, cause, site)
    }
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
    let bits = precision.encode(precision.decode(a) + sign * precision.decode(b));
    let (Some(x), Some(y)) = (precision.real(a), precision.real(b)) else {
        return precision.unbounded(bits, a, b, site);
    };
    let [low, high] = if sign > 0.0 {
        [x.low + y.low, x.high + y.high]
    } else {
        [x.low - y.high, x.high - y.low]
    };
    let scale = x.scale + y.scale;
    let error = scale * precision.epsilon();
    let cause = blame([(a, x.spread()), (b, y.spread())], error, precision.own_error(site));
    // `0 - x` may become `-x`, so a zero that is subtracted counts as a negative one.
    let term =
        &Value::exact(b.bits ^ u64::from(sign < 0.0 && b.bits == 0) << (precision.width - 1));
    if precision.is_precise {
        return signed_zero(
            precision,
            rounded_once(precision, bits, [low, high], cause, site),
            [a, term],
            site,
        );
    }
    if a.is_exact() && b.is_exact() {
        let grain = least(grain(precision, a), grain(precision, b));
        if let Some(exact) = unrounded(precision, bits, grain, scale) {
            return signed_zero(precision, exact, [a, term], site);
        }
    }
    // Terms that cancel may round to either side of zero in another order.
    let is_one_sided = x.low >= 0.0 && sign * y.low >= 0.0 && sign * y.high >= 0.0;
    if is_one_sided || low > error {
        precision.within(bits, [low, high], error, scale, cause, site)
    } else {
        precision.within(bits, [low - error, high + error], 0.0, scale, cause, site)
    }
}

#[inline(always)]
pub fn multiply(precision: Precision, a: &Value, b: &Value, site: Site) -> Value {
    let bits = precision.encode(precision.decode(a) * precision.decode(b));
    let (Some(x), Some(y)) = (precision.real(a), precision.real(b)) else {
        return precision.unbounded(bits, a, b, site);
    };
    let mut range = hull([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high]);
    // Operands that agree in everything are one value, and its square is not negative.
    if range[0] < 0.0 && a == b {
        range[0] = 0.0;
    }
    let scale = greatest(x.scale * y.size, x.size * y.scale);
    let error = scale * precision.epsilon();
    let shares = [(a, x.spread() * y.size), (b, y.spread() * x.size)];
    let mut cause = blame(shares, error, precision.own_error(site));
    if amplifies(a, &x, &y) || amplifies(b, &y, &x) {
        cause = Cause::new(Reason::Amplification, site);
    }
    if precision.is_precise {
        return signed_zero(
            precision,
            rounded_once(precision, bits, range, cause, site),
            [a, b],
            site,
        );
    }
    // A compiler may multiply any two factors of a longer product first, and `x + x` is a product.
    // Even a zero may then meet an infinity.
    if greatest(x.size, y.size) >= HUGE_FACTOR && precision.width == 32 {
        return Value::because(bits, Reason::HugeFactor, site);
    }
    if a.is_exact() && b.is_exact() {
        let grain = grain(precision, a) * grain(precision, b);
        if let Some(exact) = unrounded(precision, bits, grain, x.scale * y.scale) {
            return signed_zero(precision, exact, [a, b], site);
        }
    }
    // A factor whose terms cancel to nothing leaves an error of either sign if it is distributed.
    if range == [0.0; 2] {
        return precision.within(bits, [-error, error], 0.0, scale, cause, site);
    }
    precision.within(bits, range, error, scale, cause, site)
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
    let (Some(x), Some(y)) = (precision.real(a), precision.real(b)) else {
        return precision.unbounded(bits, a, b, site);
    };
    let smallest = greatest(y.low, -y.high);
    if smallest <= 0.0 {
        return Value::because(bits, Reason::NotFinite, site);
    }
    if smallest < precision.least_normal() || y.size * precision.least_normal() > 1.0 {
        return Value::because(bits, Reason::UnboundedError, site);
    }
    let range = hull([x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high]);
    let scale = x.scale / smallest;
    let error = DIVISION_ULPS * scale * precision.epsilon();
    let shares = [(a, x.spread() / smallest), (b, y.spread() * x.size / (smallest * smallest))];
    let range = if range == [0.0; 2] { [-error, error] } else { range };
    let cause = blame(shares, error, precision.own_error(site));
    precision.within(bits, range, error, scale, cause, site)
}

pub fn negate(precision: Precision, a: &Value, site: Site) -> Value {
    let bits = a.bits ^ 1 << (precision.width - 1);
    match precision.real(a) {
        Some(x) if a.is_exact() && x.spread() == 0.0 => {
            signed_zero(precision, Value::exact_float(bits, a.grain(), x.scale), [a, a], site)
        }
        Some(x) => {
            let cause = if a.is_exact() { precision.own_error(site) } else { a.cause() };
            Value::floats(bits, [-x.high, -x.low], x.scale, cause)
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
