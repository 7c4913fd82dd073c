//! What a float operation may get wrong, given its type, decorations and execution modes.

use crate::interpreter::value::{Cause, Form, Reason, Site, Value, decode, encode, neighbours};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To either neighbour.
    Unstated,
    Nearest,
    Zero,
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    pub width: u8,
    pub is_relaxed: bool,
    /// Whether it may be neither contracted nor rearranged.
    pub is_precise: bool,
    /// Whether NaN, infinity and the sign of zero count.
    pub keeps_specials: bool,
    pub keeps_denormals: bool,
    /// Whether an approximated function is known to be as good as the interpreter's own.
    pub is_accurate: bool,
    pub rounding: Rounding,
}

/// A finite operand.
#[derive(Clone, Copy)]
pub(super) struct Real {
    pub low: f64,
    pub high: f64,
    /// The greatest magnitude in the range.
    pub size: f64,
    /// The size that its expression would have if no terms cancelled. Rearranging the expression
    /// can make rounding errors in proportion to this.
    pub scale: f64,
}

impl Real {
    #[inline]
    pub fn spread(&self) -> f64 {
        self.high - self.low
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.low, self.high]
    }
}

/// These need not mind NaN, and so are one instruction each.
#[inline]
pub fn least(first: f64, second: f64) -> f64 {
    if first < second { first } else { second }
}

#[inline]
pub fn greatest(first: f64, second: f64) -> f64 {
    if first > second { first } else { second }
}

#[inline]
pub(super) fn hull([a, b, c, d]: [f64; 4]) -> [f64; 2] {
    [least(least(a, b), least(c, d)), greatest(greatest(a, b), greatest(c, d))]
}

impl Precision {
    pub const fn of(width: u8) -> Self {
        Self {
            width,
            is_relaxed: false,
            is_precise: false,
            keeps_specials: false,
            keeps_denormals: false,
            is_accurate: false,
            rounding: Rounding::Unstated,
        }
    }

    #[inline]
    pub(super) fn is_half(self) -> bool {
        self.width == 16 || self.is_relaxed
    }

    /// The most that one ULP can be, relative to the value. Vulkan asks no more of doubles than
    /// of floats.
    #[inline]
    pub(super) fn epsilon(self) -> f64 {
        if self.is_half() { 1.0 / 1024.0 } else { f32::EPSILON.into() }
    }

    #[inline]
    pub(super) fn least_normal(self) -> f64 {
        match self.width {
            _ if self.is_half() => 1.0 / 16384.0,
            64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        }
    }

    #[inline]
    pub(super) fn largest(self) -> f64 {
        match self.width {
            _ if self.is_half() => 65504.0,
            64 => f64::MAX,
            _ => f32::MAX.into(),
        }
    }

    #[inline]
    pub(super) fn decode(self, value: &Value) -> f64 {
        decode(self.width, value.bits)
    }

    #[inline]
    pub(super) fn encode(self, number: f64) -> u64 {
        encode(self.width, number)
    }

    pub(super) fn is_finite(self, bits: u64) -> bool {
        decode(self.width, bits).is_finite()
    }

    /// The least and the greatest float that a number may be rounded to.
    pub(super) fn rounded(self, number: f64) -> [f64; 2] {
        let [below, above] = neighbours(self.width, number);
        match self.rounding {
            Rounding::Unstated => [below, above],
            Rounding::Nearest => [decode(self.width, self.encode(number)); 2],
            Rounding::Zero => [if number < 0.0 { above } else { below }; 2],
            Rounding::Up => [above; 2],
            Rounding::Down => [below; 2],
        }
    }

    /// Allows a denormal at either end to be flushed to zero.
    #[inline]
    pub(super) fn flush(self, [low, high]: [f64; 2]) -> [f64; 2] {
        let tiny = self.least_normal();
        if low >= tiny || high <= -tiny || self.keeps_denormals {
            return [low, high];
        }
        [least(low, 0.0), greatest(high, 0.0)]
    }

    #[inline(always)]
    pub(super) fn real(self, value: &Value) -> Option<Real> {
        let range = value.float_range(self.width)?;
        let size = greatest(-range[0], range[1]);
        let ([low, high], scale) = (self.flush(range), greatest(size, value.scale()));
        (size <= self.largest()).then_some(Real { low, high, size, scale })
    }

    /// The result of an operation whose operands are not all finite and bounded.
    #[cold]
    pub(super) fn unbounded(self, bits: u64, a: &Value, b: &Value, site: Site) -> Value {
        // Of all that leaves a value open, a user most wants to know where a NaN began.
        let is_from_nan = b.form() == Form::Open && b.cause().reason() == Reason::NotFinite;
        let vaguest =
            if is_from_nan && self.is_finite(a.bits) { b.vaguest(a) } else { a.vaguest(b) };
        let is_infinite = |value: &Value| self.decode(value).is_infinite();
        let stays_infinite = is_infinite(&Value::exact(bits)) && (is_infinite(a) || is_infinite(b));
        if vaguest.is_unbounded() {
            vaguest.spread(bits)
        } else if self.keeps_specials && vaguest.is_exact() && stays_infinite {
            Value::exact(bits)
        } else {
            Value::because(bits, Reason::NotFiniteOperand, site)
        }
    }

    /// The same for a result that is a float of this width, which may be the first to overflow.
    #[cold]
    pub(super) fn unbounded_float(self, bits: u64, a: &Value, b: &Value, site: Site) -> Value {
        let is_first = self.is_finite(a.bits) && self.is_finite(b.bits) && !self.is_finite(bits);
        if is_first && !a.vaguest(b).is_undefined() {
            return Value::because(bits, Reason::NotFinite, site);
        }
        self.unbounded(bits, a, b, site)
    }

    /// The result of finite operands, where some device may give an infinity.
    #[cold]
    pub(super) fn overflowing(self, bits: u64, site: Site) -> Value {
        let reason = if !self.is_finite(bits) {
            Reason::NotFinite
        } else if self.is_relaxed {
            Reason::RelaxedOverflow
        } else {
            Reason::PossibleOverflow
        };
        Value::because(bits, reason, site)
    }

    #[inline]
    pub(super) fn own_error(self, site: Site) -> Cause {
        Cause::new(if self.is_relaxed { Reason::RelaxedPrecision } else { Reason::Rounding }, site)
    }

    /// A result within `error` of a range of infinitely precise ones. No error changes a sign.
    #[inline(always)]
    pub(super) fn within(
        self,
        bits: u64,
        [low, high]: [f64; 2],
        error: f64,
        scale: f64,
        cause: Cause,
        site: Site,
    ) -> Value {
        // Denormals are evenly spaced, so their ULP does not shrink with them.
        let error = if error > 0.0 { error + self.least_normal() * self.epsilon() } else { 0.0 };
        let wider = [
            if low >= 0.0 { greatest(low - error, 0.0) } else { low - error },
            if high <= 0.0 { least(high + error, 0.0) } else { high + error },
        ];
        if wider[0] >= -self.largest() && wider[1] <= self.largest() {
            Value::floats(bits, self.flush(wider), scale, cause)
        } else {
            self.overflowing(bits, site)
        }
    }
}
