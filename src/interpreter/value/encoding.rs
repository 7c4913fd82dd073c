//! The bits of integers and floats of each width.

use half::f16;

/// `width` is from 1 to 64.
#[inline]
pub fn mask(width: u8) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline]
pub fn sign_extend(bits: u64, width: u8) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

#[inline]
pub fn decode(width: u8, bits: u64) -> f64 {
    match width {
        32 => f32::from_bits(bits as u32).into(),
        64 => f64::from_bits(bits),
        _ => f16::from_bits(bits as u16).into(),
    }
}

/// Rounds to nearest, ties to even.
#[inline]
pub fn encode(width: u8, value: f64) -> u64 {
    match width {
        32 => (value as f32).to_bits().into(),
        64 => value.to_bits(),
        _ => f16::from_f32(round_to_odd(value)).to_bits().into(),
    }
}

/// Keeps a trace of the lost bits, so that rounding again gives what rounding once would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(towards_zero | 1)
}

/// The floats of a width that lie just below and just above a number, or the number twice.
pub fn neighbours(width: u8, value: f64) -> [f64; 2] {
    let bits = encode(width, value.abs());
    let nearest = decode(width, bits);
    let [low, high] = match nearest.partial_cmp(&value.abs()) {
        Some(std::cmp::Ordering::Less) => [nearest, decode(width, bits + 1)],
        Some(std::cmp::Ordering::Greater) => [decode(width, bits - 1), nearest],
        _ => [nearest; 2],
    };
    if value.is_sign_negative() { [-high, -low] } else { [low, high] }
}
