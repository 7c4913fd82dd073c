//! Conversions between widths, and between integers and floats.

use super::precision::{Precision, greatest};
use super::{fields, float, partial};
use crate::interpreter::value::{Cause, Form, Reason, Site, Value, mask, neighbours, sign_extend};

pub fn resize(a: &Value, from: u8, to: u8, signed: bool, site: Site) -> Value {
    let bits = if signed { sign_extend(a.bits, from) as u64 } else { a.bits } & mask(to);
    if a.is_exact() {
        return Value::exact(bits);
    }
    if a.is_undefined() {
        return partial::resize(a, bits, [from, to], signed, site);
    }
    let by_fields = (to <= from || !signed).then(|| fields::resize(a, bits, from, to)).flatten();
    by_fields.unwrap_or_else(|| match a.bounds(from, signed) {
        Some(bounds) => Value::between(bits, bounds, to, a.cause()),
        None => a.spread(bits),
    })
}

pub fn to_integer(a: &Value, from: Precision, to: u8, signed: bool, site: Site) -> Value {
    let least = if signed { -(1i128 << (to - 1)) } else { 0 };
    let allowed = least..=least + i128::from(mask(to));
    let number = from.decode(a);
    let bits = (number as i128).clamp(least, *allowed.end()) as u64 & mask(to);
    let Some(x) = from.real(a) else {
        if a.is_exact() && !number.is_finite() {
            return Value::because(bits, Reason::ConversionOutOfRange, site);
        }
        // The integer no longer shows what it was made from, so its reason must.
        if !number.is_finite() && a.cause().reason() == Reason::NotFinite {
            return Value::because(bits, Reason::ConvertedNotFinite, a.cause().site());
        }
        return from.unbounded(bits, a, a, site);
    };
    let bounds = x.ends().map(|end| end as i128);
    if !allowed.contains(&(number as i128)) {
        Value::because(bits, Reason::ConversionOutOfRange, site)
    } else if !bounds.iter().all(|end| allowed.contains(end)) {
        Value::because(bits, Reason::DomainEdge, site)
    } else {
        Value::between(bits, bounds, to, a.cause().at_threshold(site))
    }
}

/// `a` is the operand, whose value is `number` and whose range is `ends`.
fn round(to: Precision, a: &Value, number: f64, ends: [f64; 2], site: Site) -> Value {
    let [below, above] = to.rounded(number);
    let bits = to.encode(if below == above { below } else { number });
    let range = to.flush([to.rounded(ends[0])[0], to.rounded(ends[1])[1]]);
    if range[0] == range[1] && range[0].is_finite() && (a.is_exact() || range[0] != 0.0) {
        return Value::exact(bits);
    }
    let is_inherited = !a.is_exact() && 2.0 * (ends[1] - ends[0]) >= range[1] - range[0];
    let cause = if is_inherited { a.cause() } else { to.own_error(site) };
    to.within(bits, range, 0.0, 0.0, cause, site)
}

pub fn from_integer(a: &Value, from: u8, to: Precision, signed: bool, site: Site) -> Value {
    let whole = if signed { sign_extend(a.bits, from).into() } else { i128::from(a.bits) };
    let Some([low, high]) = a.bounds(from, signed) else {
        return a.spread(to.encode(whole as f64));
    };
    // A double cannot hold every 64-bit integer either.
    let step = |end: i128, step: fn(f64) -> f64| match end as f64 {
        number if number as i128 == end => number,
        number => step(number),
    };
    let number = if to.width == 32 && whole.unsigned_abs() >> 53 != 0 {
        (whole as f32).into()
    } else {
        whole as f64
    };
    round(to, a, number, [step(low, f64::next_down), step(high, f64::next_up)], site)
}

pub fn between_floats(a: &Value, from: u8, to: Precision, site: Site) -> Value {
    let from = Precision { width: from, is_relaxed: false, ..to };
    let number = from.decode(a);
    match from.real(a) {
        Some(x) => round(to, a, number, x.ends(), site),
        None if a.is_exact() && number.is_infinite() => Value::exact(to.encode(number)),
        None if a.form() == Form::Open
            && number.is_finite()
            && !to.is_finite(to.encode(number)) =>
        {
            Value::because(to.encode(number), Reason::NotFinite, site)
        }
        None => from.unbounded(to.encode(number), a, a, site),
    }
}

/// For a 32-bit float, which keeps its bits.
pub fn relax(a: &Value, site: Site) -> Value {
    let Some([low, high]) = a.float_range(32).filter(|[low, _]| low.is_finite()) else {
        return *a;
    };
    let half = Precision::of(16);
    let range = half.flush([neighbours(16, low)[0], neighbours(16, high)[1]]);
    if range == [low, high] {
        return *a;
    }
    let is_inherited = !a.is_exact() && 2.0 * (high - low) >= range[1] - range[0];
    let cause = if is_inherited { a.cause() } else { Cause::new(Reason::RelaxedPrecision, site) };
    if greatest(-range[0], range[1]) > half.largest() {
        return Value::because(a.bits, Reason::RelaxedOverflow, site);
    }
    Value::floats(a.bits, range, a.scale(), cause).with_terms(a.terms())
}

pub fn ldexp(precision: Precision, a: &Value, exponent: &Value, site: Site) -> Value {
    let power = sign_extend(exponent.bits, 32).clamp(-2100, 2100) as i32;
    let factor = 2f64.powi(power);
    let nominal = precision.decode(a) * 2f64.powi(power / 2) * 2f64.powi(power - power / 2);
    let bits = precision.encode(nominal);
    let highest = precision.largest().log2().round() as i32;
    if exponent.is_unbounded() || a.is_unbounded() || !exponent.is_exact() {
        return a.vaguest(exponent).spread(bits);
    }
    if power > highest || precision.real(a).is_some() && nominal.abs() > precision.largest() {
        return Value::because(bits, Reason::OutsideDomain, site);
    }
    if factor < precision.least_normal() || factor > precision.largest() {
        // The result may be flushed to zero, whatever the first operand is.
        let Some(x) = precision.real(a) else { return precision.unbounded(bits, a, a, site) };
        let range = [(x.low * factor).min(0.0), (x.high * factor).max(0.0)];
        let error = x.size * factor * precision.epsilon();
        return precision.within(bits, range, error, 0.0, precision.own_error(site), site);
    }
    float::multiply(precision, a, &Value::exact(precision.encode(factor)), site)
}

/// The significand and the exponent.
pub fn frexp(precision: Precision, a: &Value, site: Site) -> [Value; 2] {
    let exponent_of = |number: f64| match number.abs().to_bits() >> 52 {
        0 => 0,
        biased => biased as i32 - 1022,
    };
    let number = precision.decode(a);
    let exponent = exponent_of(number);
    let scaled = |end: f64| end * 0.5f64.powi(exponent - 1) * 0.5;
    let bits = [precision.encode(scaled(number)), u64::from(exponent as u32)];
    match precision.real(a) {
        Some(x) if a.is_exact() && x.spread() == 0.0 && number.abs().to_bits() >> 52 != 0 => {
            bits.map(Value::exact)
        }
        Some(_) if a.is_exact() && number == 0.0 => bits.map(Value::exact),
        Some(x) if x.low * x.high > 0.0 && exponent_of(x.low) == exponent_of(x.high) => {
            [Value::floats(bits[0], x.ends().map(scaled), 0.0, a.cause()), Value::exact(bits[1])]
        }
        Some(_) => bits.map(|bits| Value::because(bits, Reason::Discontinuity, site)),
        None if a.is_exact() => bits.map(|bits| Value::because(bits, Reason::OutsideDomain, site)),
        None => bits.map(|bits| precision.unbounded(bits, a, a, site)),
    }
}
