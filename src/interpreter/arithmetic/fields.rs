//! Ranges for integers that several inexact values are packed into. One range for the whole would
//! let every field but the highest hold anything.

use super::IntegerOp;
use crate::interpreter::value::{Cause, Value, mask};

/// The ends of a range, and the narrowest fields that each lie between their own parts of them.
/// That then holds for all wider fields too.
fn split(value: &Value, width: u8) -> Option<([u64; 2], u8)> {
    let [low, high] = value.integer_range(width).filter(|[low, high]| low <= high)?;
    let lowest = || [8, 16, 32].into_iter().find(|&field| low >> field == high >> field);
    Some(([low, high], value.field_width().or_else(lowest)?))
}

fn each_field(field: u8, width: u8) -> impl Iterator<Item = u64> {
    (0..width).step_by(field.into()).map(move |shift| mask(field) << shift)
}

pub fn evaluate(
    op: IntegerOp,
    width: u8,
    bits: u64,
    a: &Value,
    b: &Value,
    cause: Cause,
) -> Option<Value> {
    let ((x, first), (y, second)) = (split(a, width)?, split(b, width)?);
    let field = first.max(second);
    let is_whole = |ends: [u64; 2], part: u64| ends[1] & part == 0 || ends[0] & part == part;
    let keeps_fields = match op {
        IntegerOp::ShiftLeft | IntegerOp::ShiftRight => {
            b.is_exact() && b.bits.is_multiple_of(u64::from(field)) && b.bits < width.into()
        }
        IntegerOp::And => {
            each_field(field, width).all(|part| is_whole(x, part) || is_whole(y, part))
        }
        IntegerOp::Or | IntegerOp::Xor | IntegerOp::Add => {
            each_field(field, width).all(|part| x[1] & part == 0 || y[1] & part == 0)
        }
        _ => false,
    };
    let range = [0, 1].map(|end| op.apply(width, x[end], y[end]).0);
    (keeps_fields && field < width).then(|| Value::fields(bits, range, field, cause))
}

/// Cuts off high fields, or adds zeros.
pub fn resize(a: &Value, bits: u64, from: u8, to: u8) -> Option<Value> {
    let (ends, field) = split(a, from).filter(|&(_, field)| field <= to)?;
    Some(Value::fields(bits, ends.map(|end| end & mask(to)), field, a.cause()))
}
