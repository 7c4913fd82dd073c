//! Float operations that add no error of their own, but jump or bend at a threshold.

use super::precision::{Precision, greatest, least};
use crate::interpreter::value::{Cause, Reason, Site, Value};

/// The range of an operand that may also be an exact infinity. Vulkan lets a compiler assume that
/// there is none, but shaders start searches from one and every device orders it rightly.
fn ordered(precision: Precision, value: &Value) -> Option<[f64; 2]> {
    let number = precision.decode(value);
    if value.is_exact() && number.is_infinite() {
        return Some([number; 2]);
    }
    precision.real(value).map(|real| real.ends())
}

/// Why an operand has a range; an exact one has it from being a denormal.
fn doubt(precision: Precision, value: &Value, site: Site) -> Cause {
    if value.is_exact() { precision.own_error(site) } else { value.cause() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
}

impl Relation {
    /// The answer, if it is the same throughout both ranges.
    pub(super) fn decide<T: PartialOrd>(self, a: [T; 2], b: [T; 2]) -> Option<bool> {
        let (always, never) = match self {
            Self::Equal => (a[0] >= b[1] && a[1] <= b[0], a[1] < b[0] || b[1] < a[0]),
            Self::NotEqual => return Self::Equal.decide(a, b).map(|equal| !equal),
            Self::Less => (a[1] < b[0], a[0] >= b[1]),
            Self::LessOrEqual => (a[1] <= b[0], a[0] > b[1]),
        };
        (always || never).then_some(always)
    }

    pub(super) fn evaluate(
        self,
        precision: Precision,
        unordered: bool,
        a: &Value,
        b: &Value,
        site: Site,
    ) -> Value {
        let (x, y) = (precision.decode(a), precision.decode(b));
        let nominal = self.decide([x; 2], [y; 2]).unwrap_or(unordered);
        let are_kept = precision.keeps_specials && a.is_exact() && b.is_exact();
        match (ordered(precision, a), ordered(precision, b)) {
            (Some(x), Some(y)) if x[0].is_finite() || y[0].is_finite() => {
                let wider = if x[1] - x[0] >= y[1] - y[0] || b.is_exact() { a } else { b };
                match self.decide(x, y) {
                    Some(_) => Value::exact(nominal.into()),
                    None => {
                        Value::either(nominal, doubt(precision, wider, site).at_threshold(site))
                    }
                }
            }
            _ if are_kept => Value::exact(nominal.into()),
            _ => precision.unbounded(nominal.into(), a, b, site),
        }
    }
}

pub fn classify(precision: Precision, test: fn(f64) -> bool, a: &Value, site: Site) -> Value {
    let bits = test(precision.decode(a)).into();
    if precision.real(a).is_some() || a.is_exact() && precision.keeps_specials {
        Value::exact(bits)
    } else {
        precision.unbounded(bits, a, a, site)
    }
}

pub fn abs(precision: Precision, a: &Value, site: Site) -> Value {
    let bits = a.bits & !(1 << (precision.width - 1));
    match ordered(precision, a) {
        Some([low, high]) if low == high && a.is_exact() => Value::exact(bits),
        Some([low, high]) => {
            let range = [greatest(greatest(low, -high), 0.0), greatest(-low, high)];
            Value::floats(bits, range, a.scale(), doubt(precision, a, site)).with_terms(a.terms())
        }
        None => precision.unbounded(bits, a, a, site),
    }
}

pub fn extreme(precision: Precision, is_max: bool, a: &Value, b: &Value, site: Site) -> Value {
    let (first, second) = (precision.decode(a), precision.decode(b));
    let takes_second = first.is_nan() || if is_max { first < second } else { second < first };
    let chosen = if takes_second { b } else { a };
    let (Some(x), Some(y)) = (ordered(precision, a), ordered(precision, b)) else {
        return precision.unbounded(chosen.bits, a, b, site);
    };
    let pick = if is_max { greatest } else { least };
    let range = [pick(x[0], y[0]), pick(x[1], y[1])];
    if range == [0.0; 2] && first == second && a.bits != b.bits {
        Value::floats(chosen.bits, range, 0.0, Cause::new(Reason::SignOfZero, site))
    } else if chosen.is_exact() && range[0] == range[1] {
        Value::exact(chosen.bits)
    } else {
        let inexact = if chosen.is_exact() { a.vaguest(b) } else { chosen };
        Value::floats(chosen.bits, range, chosen.scale(), doubt(precision, inexact, site))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whole {
    Floor,
    Ceil,
    Trunc,
    /// A half goes either way.
    Round,
    RoundEven,
}

impl Whole {
    fn apply(self, number: f64) -> f64 {
        match self {
            Self::Floor => number.floor(),
            Self::Ceil => number.ceil(),
            Self::Trunc => number.trunc(),
            Self::Round | Self::RoundEven => number.round_ties_even(),
        }
    }

    pub(super) fn evaluate(self, precision: Precision, a: &Value, site: Site) -> Value {
        let nominal = self.apply(precision.decode(a));
        let bits = precision.encode(nominal);
        let Some(x) = precision.real(a) else { return precision.unbounded(bits, a, a, site) };
        let mut range = x.ends().map(|end| self.apply(end));
        if self == Self::Round {
            let is_half = |end: f64| end - end.floor() == 0.5;
            range[0] = if is_half(x.low) { x.low.floor() } else { range[0] };
            range[1] = if is_half(x.high) { x.high.ceil() } else { range[1] };
        }
        if range[0] != range[1] {
            Value::floats(bits, range, 0.0, doubt(precision, a, site).at_threshold(site))
        } else if nominal == 0.0 && (x.low < 0.0 || nominal.is_sign_negative()) {
            Value::floats(bits, [0.0; 2], 0.0, Cause::new(Reason::SignOfZero, site))
        } else {
            Value::exact(bits)
        }
    }
}

pub fn fract(precision: Precision, a: &Value, site: Site) -> Value {
    let number = precision.decode(a);
    let bits = precision.encode(number - number.floor());
    let Some(x) = precision.real(a) else { return precision.unbounded(bits, a, a, site) };
    let (whole, cause) = (x.low.floor(), doubt(precision, a, site));
    if whole != x.high.floor() {
        Value::floats(bits, [0.0, 1.0], 0.0, cause.at_threshold(site))
    } else if a.is_exact() && x.spread() == 0.0 && whole != -1.0 {
        Value::exact(bits)
    } else {
        // Only a small negative number has more fraction bits than the result can hold.
        let error = if whole == -1.0 { precision.epsilon() } else { 0.0 };
        precision.within(bits, [x.low - whole, x.high - whole], error, 0.0, cause, site)
    }
}
