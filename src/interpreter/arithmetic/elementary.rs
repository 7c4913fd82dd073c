//! The functions that Vulkan lets a device approximate.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::precision::{Precision, Real, greatest, hull};
use crate::interpreter::value::{Cause, Reason, Site, Value};

/// What a function may be off by where it is known to be accurate, as when a compiler folds it.
const ACCURATE_ULPS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elementary {
    Exp,
    Exp2,
    Log,
    Log2,
    Sqrt,
    InverseSqrt,
    Sin,
    Cos,
}

impl Elementary {
    fn apply(self, number: f64) -> f64 {
        match self {
            Self::Exp => number.exp(),
            Self::Exp2 => number.exp2(),
            Self::Log => number.ln(),
            Self::Log2 => number.log2(),
            Self::Sqrt => number.sqrt(),
            Self::InverseSqrt => 1.0 / number.sqrt(),
            Self::Sin => number.sin(),
            Self::Cos => number.cos(),
        }
    }

    fn accepts(self, number: f64) -> bool {
        match self {
            Self::Log | Self::Log2 | Self::InverseSqrt => number > 0.0,
            Self::Sqrt => number >= 0.0,
            _ => true,
        }
    }

    pub(super) fn evaluate(self, precision: Precision, a: &Value, site: Site) -> Value {
        let number = precision.decode(a);
        let nominal = self.apply(number);
        let bits = precision.encode(nominal);
        let Some(x) = precision.real(a) else { return precision.unbounded_float(bits, a, a, site) };
        if !self.accepts(x.low) {
            return outside_domain(bits, self.accepts(number), site);
        }
        let [first, last] =
            x.ends().map(|end| if end == number { nominal } else { self.apply(end) });
        let mut range = [first.min(last), first.max(last)];
        let ulp = greatest(-range[0], range[1]) * precision.epsilon();
        let error = match self {
            Self::Exp | Self::Exp2 => exp_ulps(precision, x.size) * ulp,
            Self::Log | Self::Log2 => log_error(precision, &x, ulp),
            // It is inherited from 1 / inversesqrt.
            Self::Sqrt => 4.5 * ulp,
            Self::InverseSqrt => 2.0 * ulp,
            Self::Sin | Self::Cos => return self.wave(precision, bits, a, &x, range, site),
        };
        if precision.is_half() && range[1] > precision.largest() {
            range[1] = f64::INFINITY;
        }
        approximate(precision, bits, range, error, a, site)
    }

    fn wave(
        self,
        precision: Precision,
        bits: u64,
        a: &Value,
        x: &Real,
        mut range: [f64; 2],
        site: Site,
    ) -> Value {
        let crest = if self == Self::Sin { FRAC_PI_2 } else { 0.0 };
        let passes =
            |phase: f64| ((x.high - phase) / TAU).floor() >= ((x.low - phase) / TAU).ceil();
        range[0] = if passes(crest + PI) { -1.0 } else { range[0] };
        range[1] = if passes(crest) { 1.0 } else { range[1] };
        let error = if precision.is_half() {
            1.0 / 128.0
        } else if precision.is_accurate {
            ACCURATE_ULPS * precision.epsilon()
        } else {
            1.0 / 2048.0
        };
        if x.size > f64::from(std::f32::consts::PI) && !precision.is_accurate {
            let cause = Cause::new(Reason::UnboundedError, site);
            return Value::floats(bits, [-1.0 - error, 1.0 + error], 0.0, cause);
        }
        let cause = blame(precision, range, error, a, site);
        Value::floats(bits, [range[0] - error, range[1] + error], 0.0, cause)
    }
}

fn exp_ulps(precision: Precision, exponent: f64) -> f64 {
    2.0 * exponent + if precision.is_half() { 1.0 } else { 3.0 }
}

fn log_error(precision: Precision, x: &Real, ulp: f64) -> f64 {
    let near_one = if precision.is_half() { 2f64.powi(-7) } else { 2f64.powi(-21) };
    greatest(3.0 * ulp, if x.low <= 2.0 && x.high >= 0.5 { near_one } else { 0.0 })
}

/// `is_inside` says whether only a rounding error would take the operand outside.
fn outside_domain(bits: u64, is_inside: bool, site: Site) -> Value {
    Value::because(bits, if is_inside { Reason::DomainEdge } else { Reason::OutsideDomain }, site)
}

fn blame(precision: Precision, range: [f64; 2], error: f64, operand: &Value, site: Site) -> Cause {
    match precision.is_relaxed {
        _ if range[1] - range[0] > error && !operand.is_exact() => operand.cause(),
        true => Cause::new(Reason::RelaxedPrecision, site),
        false => Cause::new(Reason::Approximation, site),
    }
}

fn approximate(
    precision: Precision,
    bits: u64,
    range: [f64; 2],
    error: f64,
    operand: &Value,
    site: Site,
) -> Value {
    let cause = blame(precision, range, error, operand, site);
    // An absolute error can change the sign, which a relative one cannot.
    if error > range[0].abs().min(range[1].abs()) && range[0] != 0.0 || range == [0.0; 2] {
        return precision.within(bits, [range[0] - error, range[1] + error], 0.0, 0.0, cause, site);
    }
    precision.within(bits, range, error, 0.0, cause, site)
}

/// Inherited from `exp2(y * log2(x))`.
pub fn pow(precision: Precision, a: &Value, b: &Value, site: Site) -> Value {
    let (base, exponent) = (precision.decode(a), precision.decode(b));
    let bits = precision.encode(if base < 0.0 { f64::NAN } else { base.powf(exponent) });
    let (Some(x), Some(y)) = (precision.real(a), precision.real(b)) else {
        return precision.unbounded_float(bits, a, b, site);
    };
    let accepts = |base: f64, exponent: f64| base > 0.0 || base == 0.0 && exponent > 0.0;
    if !accepts(x.low, y.low) {
        return outside_domain(bits, accepts(base, exponent), site);
    }
    let cause = |range, error| blame(precision, range, error, a.vaguest(b), site);
    if x.high == 0.0 {
        return Value::floats(bits, [0.0; 2], 0.0, cause([0.0; 2], 0.0));
    }
    let logarithms = x.ends().map(|end| greatest(end, f64::MIN_POSITIVE).log2());
    let [low, high] = logarithms.map(|logarithm| {
        let error = log_error(precision, &x, logarithm.abs() * precision.epsilon());
        [logarithm - error, logarithm + error]
    });
    let powers = hull([low[0] * y.low, low[0] * y.high, high[1] * y.low, high[1] * y.high]);
    // The product is rounded too, which is worth less than one more ULP for each unit of it.
    let error = |power: f64| (exp_ulps(precision, power.abs()) + power.abs()) * precision.epsilon();
    let range = [
        if x.low == 0.0 { 0.0 } else { powers[0].exp2() * greatest(1.0 - error(powers[0]), 0.0) },
        powers[1].exp2() * (1.0 + error(powers[1])),
    ];
    let own = 4.0 * range[1] * (error(powers[1]) + y.size * (high[1] - high[0]));
    precision.within(bits, range, f64::MIN_POSITIVE, 0.0, cause(range, own), site)
}

pub fn atan2(precision: Precision, a: &Value, b: &Value, site: Site) -> Value {
    let (rise, run) = (precision.decode(a), precision.decode(b));
    let bits = precision.encode(rise.atan2(run));
    let (Some(y), Some(x)) = (precision.real(a), precision.real(b)) else {
        return precision.unbounded(bits, a, b, site);
    };
    let may_be_level = y.low <= 0.0 && y.high >= 0.0;
    if may_be_level && x.low <= 0.0 && x.high >= 0.0 {
        return outside_domain(bits, rise != 0.0 || run != 0.0, site);
    }
    let range = if may_be_level && x.high < 0.0 {
        [-PI, PI]
    } else {
        hull([y.low.atan2(x.low), y.low.atan2(x.high), y.high.atan2(x.low), y.high.atan2(x.high)])
    };
    let ulps = if precision.is_half() {
        5.0
    } else if precision.is_accurate {
        ACCURATE_ULPS
    } else {
        4096.0
    };
    let error = ulps * precision.epsilon() * greatest(-range[0], range[1]);
    approximate(precision, bits, range, error, a.vaguest(b), site)
}

/// A function whose range comes from a formula that would give poor bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derived {
    Tan,
    Asin,
    Acos,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}

impl Derived {
    pub(super) fn refine(self, precision: Precision, operand: &Value, formula: &Value) -> Value {
        let function = match self {
            Self::Tan => f64::tan,
            Self::Asin => f64::asin,
            Self::Acos => f64::acos,
            Self::Sinh => f64::sinh,
            Self::Cosh => f64::cosh,
            Self::Tanh => f64::tanh,
            Self::Asinh => f64::asinh,
            Self::Acosh => f64::acosh,
            Self::Atanh => f64::atanh,
        };
        let mut refined = *formula;
        if !formula.is_exact() {
            refined.bits = precision.encode(function(precision.decode(operand)));
        }
        refined
    }
}
