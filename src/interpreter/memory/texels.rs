//! Between a shader's values and an image's channels.
//!
//! A channel's value has the format's bits. Its range is of the numbers that those stand for.

use crate::interpreter::arithmetic::{Operation, Precision};
use crate::interpreter::value::{Cause, Form, Reason, Site, Value, decode, encode, mask};
use crate::workload::{Kind, Scalar};

/// `value` is a 32-bit float, or an integer of `width` bits.
pub fn to_channel(value: &Value, width: u8, channel: Scalar, site: Site) -> Value {
    let signed = channel.kind == Kind::Signed;
    match (channel.kind, channel.bits) {
        _ if value.form() == Form::Unset => *value,
        (Kind::Float, 32) => *value,
        (Kind::Float, 16) => {
            Operation::FloatToFloat { from: 32, to: Precision::of(16) }.evaluate([value; 3], site)
        }
        (Kind::Unsigned | Kind::Signed, to) => {
            let narrow = Operation::Resize { from: width, to, signed }.evaluate([value; 3], site);
            // Some devices clamp what does not fit, and others cut it.
            let fits = width <= to || narrow.bounds(to, signed) == value.bounds(width, signed);
            if fits {
                narrow
            } else {
                narrow.depending_on(&Value::because(0, Reason::DeviceChoice, site))
            }
        }
        _ => quantize(value, channel, site),
    }
}

/// To a normalised integer or a packed float, either of whose neighbours a device may take.
fn quantize(value: &Value, channel: Scalar, site: Site) -> Value {
    let bits = channel.nearest(decode(32, value.bits));
    let Some([low, high]) = value.float_range(32) else { return value.spread(bits) };
    if low.is_nan() || channel.kind == Kind::Float && high > 64512.0 {
        return Value::because(bits, Reason::NotFiniteOperand, site);
    }
    let neighbour = |end: f64, round: fn(f64) -> f64| match channel.kind {
        Kind::Float => {
            let step =
                end.max(2f64.powi(-14)).log2().floor().exp2() / f64::from(1 << (channel.bits - 5));
            round(end.max(0.0) / step) * step
        }
        kind => {
            let (least, most) = match kind {
                Kind::Snorm => (-1.0, (mask(channel.bits) >> 1) as f64),
                _ => (0.0, mask(channel.bits) as f64),
            };
            round(end.clamp(least, 1.0) * most) / most
        }
    };
    let mut range = [neighbour(low, f64::floor), neighbour(high, f64::ceil)];
    if channel.kind == Kind::Float && range[0] < 2f64.powi(-14) {
        range[0] = 0.0;
    }
    if range[0] == range[1] {
        return Value::exact(bits);
    }
    let is_inherited = !value.is_exact() && 2.0 * (high - low) > range[1] - range[0];
    let cause = if is_inherited { value.cause() } else { Cause::new(Reason::Rounding, site) };
    Value::floats(bits, range, 0.0, cause)
}

/// Gives a 32-bit float, or an integer of `width` bits.
pub fn from_channel(value: &Value, channel: Scalar, width: u8, site: Site) -> Value {
    let (from, signed) = (channel.bits, channel.kind == Kind::Signed);
    match (channel.kind, from) {
        (Kind::Float, 32) => *value,
        (Kind::Float, 16) => {
            Operation::FloatToFloat { from, to: Precision::of(32) }.evaluate([value; 3], site)
        }
        (Kind::Unsigned | Kind::Signed, _) => {
            Operation::Resize { from, to: width, signed }.evaluate([value; 3], site)
        }
        _ => {
            let number = channel.to_float(value.bits);
            let bits = encode(32, number);
            let ([low, high], cause) = match value.form() {
                Form::Exact if decode(32, bits) == number => return Value::exact(bits),
                Form::Exact => ([number; 2], Cause::new(Reason::Rounding, site)),
                Form::Floats => (value.float_ends(), value.cause()),
                _ => return value.spread(bits),
            };
            // Devices multiply by a rounded reciprocal.
            let error = |end: f64| end.abs() * 2.0 * f64::from(f32::EPSILON);
            Value::floats(bits, [low - error(low), high + error(high)], 0.0, cause)
        }
    }
}
