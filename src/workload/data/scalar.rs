//! One number in memory: how it is encoded, shown and compared.

use std::fmt;

use half::f16;
use serde::{Deserialize, Serialize};

use super::number::{Number, Tolerance};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Kind {
    Unsigned,
    Signed,
    /// Floats of 10 and 11 bits are those of packed texels: halves without sign or low bits.
    Float,
    Unorm,
    Snorm,
}

impl Kind {
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Unsigned | Self::Signed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Scalar {
    pub kind: Kind,
    /// From 2 to 64.
    pub bits: u8,
}

impl Scalar {
    pub const WORD: Self = Self { kind: Kind::Unsigned, bits: 32 };
    pub const FLOAT: Self = Self { kind: Kind::Float, bits: 32 };

    pub fn is_integer(self) -> bool {
        self.kind.is_integer()
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The bytes that hold a scalar which starts at some bit.
    fn span(self, bit: u64) -> std::ops::Range<usize> {
        (bit / 8) as usize..(bit + u64::from(self.bits)).div_ceil(8) as usize
    }

    fn window(self, bytes: &[u8], bit: u64) -> u128 {
        let span = bytes.get(self.span(bit)).unwrap_or_default();
        let mut window = [0; 16];
        window[..span.len()].copy_from_slice(span);
        u128::from_le_bytes(window)
    }

    #[inline(always)]
    pub fn load(self, bytes: &[u8], bit: u64) -> u64 {
        let window = bytes.get((bit / 8) as usize..).and_then(<[u8]>::first_chunk);
        match window {
            Some(&window) if bit % 8 + u64::from(self.bits) <= 64 => {
                u64::from_le_bytes(window) >> (bit % 8) & self.mask()
            }
            _ => (self.window(bytes, bit) >> (bit % 8)) as u64 & self.mask(),
        }
    }

    /// Stores the low bits of `raw`.
    #[inline(always)]
    pub fn store(self, bytes: &mut [u8], bit: u64, raw: u64) {
        match (self.bits, bit % 8, bytes.get_mut(self.span(bit))) {
            (32, 0, Some(span @ [_, _, _, _])) => span.copy_from_slice(&(raw as u32).to_le_bytes()),
            (8, 0, Some([byte])) => *byte = raw as u8,
            _ => self.store_among_others(bytes, bit, raw),
        }
    }

    fn store_among_others(self, bytes: &mut [u8], bit: u64, raw: u64) {
        let kept = self.window(bytes, bit) & !(u128::from(self.mask()) << (bit % 8));
        let window = kept | u128::from(raw & self.mask()) << (bit % 8);
        if let Some(span) = bytes.get_mut(self.span(bit)) {
            span.copy_from_slice(&window.to_le_bytes()[..span.len()]);
        }
    }

    pub fn sign_extended(self, raw: u64) -> i64 {
        (raw << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    #[inline(always)]
    pub fn to_float(self, raw: u64) -> f64 {
        match (self.kind, self.bits) {
            (Kind::Unsigned, _) => raw as f64,
            (Kind::Signed, _) => self.sign_extended(raw) as f64,
            (Kind::Unorm, _) => raw as f64 / self.mask() as f64,
            (Kind::Snorm, _) => {
                (self.sign_extended(raw) as f64 / (self.mask() >> 1) as f64).max(-1.0)
            }
            (Kind::Float, 64) => f64::from_bits(raw),
            (Kind::Float, 32) => f32::from_bits(raw as u32).into(),
            (Kind::Float, bits) => f16::from_bits((raw as u16) << 15u8.saturating_sub(bits)).into(),
        }
    }

    /// The nearest value that this type has.
    #[inline(always)]
    pub fn nearest(self, value: f64) -> u64 {
        let raw = match (self.kind, self.bits) {
            (Kind::Unsigned | Kind::Signed, _) => value.round() as i64 as u64,
            (Kind::Unorm, _) => (value.clamp(0.0, 1.0) * self.mask() as f64).round() as u64,
            (Kind::Snorm, _) => {
                (value.clamp(-1.0, 1.0) * (self.mask() >> 1) as f64).round() as i64 as u64
            }
            (Kind::Float, 64) => value.to_bits(),
            (Kind::Float, 32) => (value as f32).to_bits().into(),
            (Kind::Float, 16) => f16::from_f64(value).to_bits().into(),
            (Kind::Float, bits) => {
                u64::from(f16::from_f64(value.max(0.0)).to_bits()) >> 15u8.saturating_sub(bits)
            }
        };
        raw & self.mask()
    }

    /// A user's number. Either signedness is taken, since SPIR-V's is only a hint.
    pub fn encode(self, number: Number) -> Result<u64, String> {
        let whole: i128 = match number {
            Number::Bool(value) => value.into(),
            Number::Unsigned(value) => value.into(),
            Number::Signed(value) => value.into(),
            Number::Float(value) if !self.is_integer() => return Ok(self.nearest(value)),
            Number::Float(value) if value.fract() == 0.0 => value as i128,
            Number::Float(_) => i128::MAX,
        };
        if !self.is_integer() {
            Ok(self.nearest(whole as f64))
        } else if (-(1 << (self.bits - 1))..1 << self.bits).contains(&whole) {
            Ok(whole as u64 & self.mask())
        } else {
            Err(format!("{number} is not a value of type {self}"))
        }
    }

    pub fn show(self, raw: u64) -> String {
        match (self.kind, self.bits) {
            (Kind::Unsigned, _) => raw.to_string(),
            (Kind::Signed, _) => self.sign_extended(raw).to_string(),
            (Kind::Float, 64) => format!("{:?}", self.to_float(raw)),
            _ => format!("{:?}", self.to_float(raw) as f32),
        }
    }

    /// Integers agree only if equal. A narrow type may also round the other way, unless the
    /// tolerance is 0.
    pub fn agree(self, first: u64, second: u64, tolerance: Tolerance) -> bool {
        if first == second || self.is_integer() {
            return first == second;
        }
        let (first, second) = (self.to_float(first), self.to_float(second));
        if !first.is_finite() || !second.is_finite() {
            return first.is_nan() && second.is_nan();
        }
        let scale = first.abs().max(second.abs()).max(1.0);
        (first - second).abs() <= self.leeway(tolerance) * scale
    }

    /// The relative difference at which two floats still agree.
    pub fn leeway(self, tolerance: Tolerance) -> f64 {
        let rounding = match (self.kind, self.bits) {
            _ if tolerance.value() == 0.0 => 0.0,
            (Kind::Float, 32..) => 0.0,
            // A half is also computed in, so it gathers several roundings.
            (Kind::Float, 16) => 4.0 * f64::from(f16::EPSILON),
            (Kind::Float, bits) => 0.5f64.powi(i32::from(bits) - 5),
            _ => self.to_float(1),
        };
        tolerance.value() + rounding
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.kind {
            Kind::Unsigned => "u",
            Kind::Signed => "i",
            Kind::Float => "f",
            Kind::Unorm => "unorm",
            Kind::Snorm => "snorm",
        };
        write!(formatter, "{prefix}{}", self.bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(kind: Kind, bits: u8, first: f64, second: f64) -> bool {
        let scalar = Scalar { kind, bits };
        scalar.agree(scalar.nearest(first), scalar.nearest(second), Tolerance::default())
    }

    #[test]
    fn only_floats_and_texels_get_a_tolerance() {
        assert!(!agree(Kind::Unsigned, 32, 1e9, 1e9 + 1.0));
        assert!(agree(Kind::Float, 32, 1e9, 1.0001e9) && agree(Kind::Float, 32, 0.0, -1e-7));
        assert!(!agree(Kind::Float, 32, 0.5, 0.502));
        assert!(agree(Kind::Float, 16, 1.0, 1.002) && !agree(Kind::Float, 16, 1.0, 1.01));
        assert!(agree(Kind::Unorm, 8, 0.2, 0.204) && !agree(Kind::Unorm, 8, 0.2, 0.208));
    }

    #[test]
    fn nan_equals_only_nan() {
        assert!(agree(Kind::Float, 32, f64::NAN, -f64::NAN));
        assert!(!agree(Kind::Float, 32, f64::NAN, 0.0));
        assert!(!agree(Kind::Float, 32, f64::INFINITY, 3e38));
        assert!(!agree(Kind::Float, 64, f64::INFINITY, f64::NEG_INFINITY));
    }

    #[test]
    fn a_packed_float_leaves_its_neighbours_alone() {
        let (green, mut texel) = (Scalar { kind: Kind::Float, bits: 11 }, [0xff; 4]);
        green.store(&mut texel, 11, green.nearest(1.0));
        assert_eq!(u32::from_le_bytes(texel), 0xffc0_07ff | 0x3c0 << 11);
        assert_eq!(green.show(green.load(&texel, 11)), "1.0");
    }

    #[test]
    fn a_number_that_does_not_fit_is_refused() {
        let byte = Scalar { kind: Kind::Signed, bits: 8 };
        assert_eq!(byte.encode(Number::Signed(-2)), Ok(0xfe));
        assert!(byte.encode(Number::Unsigned(256)).is_err());
        assert!(byte.encode(Number::Float(0.5)).is_err());
    }
}
