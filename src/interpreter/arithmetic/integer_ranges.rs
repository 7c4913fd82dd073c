//! Integer operations on values, which may be inexact or undefined.

use super::{IntegerOp, fields, partial};
use crate::interpreter::value::{Cause, Form, Reason, Site, Value, mask, sign_extend};

/// Up to this many pairs of operands are each tried.
const TRIED_PAIRS: u128 = 16;

impl IntegerOp {
    #[inline]
    pub fn evaluate(self, width: u8, a: &Value, b: &Value, site: Site) -> Value {
        match self.apply(width, a.bits, b.bits) {
            (bits, None) if a.is_exact() && b.is_exact() => Value::exact(bits),
            _ => self.evaluate_in_doubt(width, a, b, site),
        }
    }

    #[cold]
    fn evaluate_in_doubt(self, width: u8, a: &Value, b: &Value, site: Site) -> Value {
        let (bits, fault) = self.apply(width, a.bits, b.bits);
        let vaguest = a.vaguest(b);
        let is = |value: &Value, bits| value.is_exact() && value.bits == bits;
        let absorbing = match self {
            Self::And | Self::Multiply | Self::UMin => Some(0),
            Self::Or | Self::UMax => Some(mask(width)),
            _ => None,
        };
        if absorbing.is_some_and(|bits| is(a, bits) || is(b, bits)) {
            return Value::exact(bits);
        }
        if !vaguest.is_undefined()
            && let Some(reason) = fault
        {
            let culprit =
                if self.shifts() || reason == Reason::DivisionByZero { b } else { vaguest };
            if !culprit.is_unbounded() {
                return Value::because(bits, reason, site);
            }
        }
        if is_address(a) || is_address(b) {
            return self.on_address(bits, a, b);
        }
        if vaguest.is_undefined() {
            return partial::evaluate(self, width, bits, [a, b], site);
        }
        in_ranges(self, width, bits, a, b, site)
    }

    /// Within one buffer, distances and order are the same wherever it lies.
    fn on_address(self, bits: u64, a: &Value, b: &Value) -> Value {
        let (address, other) = if is_address(a) { (a, b) } else { (b, a) };
        if !other.is_exact() && !is_address(other) {
            return other.spread(bits);
        }
        // The high half numbers the buffer, so an address that was cut to 32 bits has none.
        let are_whole = is_address(other) && a.bits >> 32 != 0 && b.bits >> 32 != 0;
        let share_a_buffer = are_whole && a.bits >> 32 == b.bits >> 32;
        let is_identity_test = are_whole && matches!(self, Self::Equal | Self::NotEqual);
        let is_null_test = other.bits == 0 && address.bits >> 32 != 0;
        match self.relation() {
            Some(_) if share_a_buffer || is_identity_test || is_null_test => Value::exact(bits),
            None if self == Self::Subtract && share_a_buffer => Value::exact(bits),
            _ => address.spread(bits),
        }
    }
}

/// Whether its only doubt is where the device puts a buffer.
pub fn is_address(value: &Value) -> bool {
    value.form() == Form::Open && value.cause().reason() == Reason::DeviceAddress
}

/// `bits` is the result of the operands' own bits. An open operand counts as any integer.
fn in_ranges(op: IntegerOp, width: u8, bits: u64, a: &Value, b: &Value, site: Site) -> Value {
    let vaguest = a.vaguest(b);
    let cause = vaguest.cause();
    let bounded = |value: &Value| match value.integer_range(width) {
        Some(_) => *value,
        None => Value::integers(value.bits, [0, mask(width)], cause),
    };
    let (a, b) = (&bounded(a), &bounded(b));
    let result = fields::evaluate(op, width, bits, a, b, cause)
        .or_else(|| try_each(op, width, bits, [a, b], cause, site))
        .or_else(|| Some(Value::between(bits, bound(op, width, a, b)?, width, cause)));
    match result {
        Some(result) if op.relation().is_some() => result.with_cause(cause.at_threshold(site)),
        Some(result) if width == 1 || result.integer_range(width) != Some([0, mask(width)]) => {
            result
        }
        _ => vaguest.spread(bits),
    }
}

fn try_each(
    op: IntegerOp,
    width: u8,
    bits: u64,
    operands: [&Value; 2],
    cause: Cause,
    site: Site,
) -> Option<Value> {
    let [first, second] = operands.map(|operand| operand.integer_range(width));
    let (first, second) = (first?, second?);
    let span = |[low, high]: [u64; 2]| high.wrapping_sub(low) & mask(width);
    let count = |range| u128::from(span(range)) + 1;
    if count(first).saturating_mul(count(second)) > TRIED_PAIRS {
        return None;
    }
    let each =
        |range: [u64; 2]| (0..=span(range)).map(move |it| range[0].wrapping_add(it) & mask(width));
    // Distances from the nominal result keep a range tight where it wraps round.
    let mut distances = [0, 0];
    for (a, b) in each(first).flat_map(|a| each(second).map(move |b| (a, b))) {
        let (result, fault) = op.apply(width, a, b);
        if fault.is_some() {
            return Some(Value::because(bits, Reason::DomainEdge, site));
        }
        let distance = i128::from(sign_extend(result.wrapping_sub(bits), width));
        distances = [distances[0].min(distance), distances[1].max(distance)];
    }
    Some(Value::between(bits, distances.map(|it| it + i128::from(bits)), width, cause))
}

/// Bounds on the result, as an unlimited integer.
fn bound(op: IntegerOp, width: u8, a: &Value, b: &Value) -> Option<[i128; 2]> {
    use IntegerOp::*;
    let both = |signed| Some((a.bounds(width, signed)?, b.bounds(width, signed)?));
    if let Some((relation, signed)) = op.relation() {
        let (x, y) = both(signed)?;
        return Some(relation.decide(x, y).map_or([0, 1], |answer| [answer.into(); 2]));
    }
    let tightest = |value: &Value| {
        let views = [value.bounds(width, true)?, value.bounds(width, false)?];
        views.into_iter().min_by_key(|[low, high]| high - low)
    };
    let (x, y) = match op {
        Add | Subtract | Multiply => (tightest(a)?, tightest(b)?),
        _ => {
            both(matches!(op, SDivide | SRemainder | SModulo | ShiftRightArithmetic | SMin | SMax))?
        }
    };
    let is_safe =
        if op.shifts() { y[0] >= 0 && y[1] < width.into() } else { !op.divides() || y[0] > 0 };
    let corners = |function: fn(i128, i128) -> Option<i128>| {
        let results = [
            function(x[0], y[0])?,
            function(x[0], y[1])?,
            function(x[1], y[0])?,
            function(x[1], y[1])?,
        ];
        Some([results.into_iter().min()?, results.into_iter().max()?])
    };
    match op {
        _ if !is_safe => None,
        Add => corners(i128::checked_add),
        Subtract => corners(i128::checked_sub),
        Multiply => corners(i128::checked_mul),
        UDivide | SDivide => corners(i128::checked_div),
        ShiftLeft => corners(|x, y| x.checked_mul(1 << y)),
        ShiftRight | ShiftRightArithmetic => corners(|x, y| Some(x >> y)),
        UMin | SMin => corners(|x, y| Some(x.min(y))),
        UMax | SMax => corners(|x, y| Some(x.max(y))),
        URemainder | SRemainder | SModulo if x[0] >= 0 => {
            let stays_in_one_round = y[0] == y[1] && x[0] / y[0] == x[1] / y[0];
            Some(if stays_in_one_round { [x[0] % y[0], x[1] % y[0]] } else { [0, y[1] - 1] })
        }
        And | Or | Xor => Some(bitwise(op, x, y)),
        Count => Some([0, width.into()]),
        Lowest | Highest => Some([-1, i128::from(width) - 1]),
        _ => None,
    }
}

/// The bits above the highest one that differs between a range's ends are known.
fn bitwise(op: IntegerOp, x: [i128; 2], y: [i128; 2]) -> [i128; 2] {
    let known = |[low, high]: [i128; 2]| {
        let unknown = (low ^ high).checked_ilog2().map_or(0, |top| (2 << top) - 1);
        (low & !unknown, unknown)
    };
    let ((x_ones, x_unknown), (y_ones, y_unknown)) = (known(x), known(y));
    let keeps = |unknown: i128, other: [i128; 2]| {
        other[0] == other[1] && other[0] & unknown == if op == IntegerOp::And { unknown } else { 0 }
    };
    let apply = |a: i128, b: i128| match op {
        IntegerOp::And => a & b,
        IntegerOp::Or => a | b,
        _ => a ^ b,
    };
    if keeps(x_unknown, y) || keeps(y_unknown, x) {
        return [apply(x[0], y[0]), apply(x[1], y[1])];
    }
    let unknown = x_unknown | y_unknown;
    match op {
        IntegerOp::Xor => [(x_ones ^ y_ones) & !unknown, (x_ones ^ y_ones) | unknown],
        _ => [apply(x_ones, y_ones), apply(x_ones | x_unknown, y_ones | y_unknown)],
    }
}

/// Whether a sum, a difference, a product or a left shift stays within its type.
pub fn fits(op: IntegerOp, width: u8, signed: bool, a: &Value, b: &Value) -> Value {
    let number =
        |it: &Value| if signed { sign_extend(it.bits, width).into() } else { i128::from(it.bits) };
    let (x, y) = (number(a), number(b));
    let result = match op {
        IntegerOp::Add => x.checked_add(y),
        IntegerOp::Subtract => x.checked_sub(y),
        IntegerOp::Multiply => x.checked_mul(y),
        _ => x.checked_mul(1 << (b.bits & 63)),
    };
    let wrapped = number(&Value::exact(op.apply(width, a.bits, b.bits).0));
    let answer = Value::exact((result == Some(wrapped)).into());
    if answer.bits == 1 { answer } else { answer.depending_on(a.vaguest(b)) }
}
