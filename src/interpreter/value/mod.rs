//! One scalar: the bits that an ordinary device computes, and what else a device may compute.
//!
//! Those bits are called *nominal*. A value is exact, lies within a range, is *open*, or is
//! undefined. An open value may be anything through no fault of the shader's, as the sine of a
//! large angle may. An undefined one is the shader's fault, as a read of an unset variable is.
//! Unless it is exact, it names the instruction and the reason that made it so. A report follows
//! those back.
//!
//! A range may be wider than the truth, but must never be narrower. So a driver can be let off
//! wrongly, and is never blamed wrongly.

mod compact;
mod encoding;
mod join;
mod partial;
mod reason;
mod terms;

pub use compact::Compact;
pub use encoding::{decode, encode, mask, neighbours, sign_extend};
pub use join::Domain;
pub use partial::BitKnowledge;
pub use reason::Reason;
pub use terms::Terms;

/// The bits of each end of a float's range that hold no part of the number.
const SPARE_BITS: u64 = 0xffff;
/// The bits of `high` that hold an undefined value's origin.
const ORIGIN_BITS: u64 = (1 << 24) - 1;
/// Set in `high` where an undefined value arises, and cleared by whatever computes with it.
const IS_UNCHANGED: u64 = 1 << 26;
/// Set in `high` of a value without a range when a float is cast to an integer.
const WAS_FLOAT: u64 = 1 << 27;

/// An instruction of the module, by its position in the program's table of them.
pub type Site = u32;
pub const SITE_LIMIT: usize = 1 << 23;

/// The instruction at which a value stopped being exact, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause(u32);

impl Cause {
    #[inline]
    pub(super) fn new(reason: Reason, site: Site) -> Self {
        Self(site << 9 | (reason as u32) << 3)
    }

    #[inline]
    pub fn reason(self) -> Reason {
        Reason::ALL[(self.0 >> 3 & 63) as usize]
    }

    pub(super) fn site(self) -> Site {
        self.0 >> 9
    }

    /// The cause of a NaN or an infinity, whether or not that has become an integer since.
    pub fn before_conversion(self) -> Self {
        match self.reason() {
            Reason::ConvertedNotFinite => Self::new(Reason::NotFinite, self.site()),
            _ => self,
        }
    }

    /// What to blame when the instruction at `site` makes a jump of this doubt. Plain rounding is
    /// everywhere, so the jump says more; any other cause says more than the jump.
    pub(super) fn at_threshold(self, site: Site) -> Self {
        match self.reason() {
            Reason::Rounding | Reason::Interpolation => Self::new(Reason::Discontinuity, site),
            _ => self,
        }
    }
}

/// What is known of a value. From `Open` on, each says less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Exact,
    /// From `low` up to `high`, wrapping round if need be.
    Integers,
    Floats,
    /// A pointer to one of several evenly spaced places.
    Addresses,
    /// Any bits, through no fault of the shader's.
    Open,
    /// A variable that nothing has been stored to. Loading it gives an undefined value.
    Unset,
    Undefined,
}

/// A bit cast leaves a value as it is, so an instruction may meet the range of another type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    /// Zero-extended.
    pub bits: u64,
    /// The ends of a range. An exact float keeps its grain in `low`. An undefined value keeps its
    /// invocation in `low`, and the site of its origin in `high`, each plus one. `terms` and
    /// `partial` use the bits that are left over.
    low: u64,
    high: u64,
    /// The high half of a float's scale, an integer's field width, a pointer's stride, or the bits
    /// of an undefined value that are defined; 0 if it has none.
    detail: u32,
    /// A [`Cause`], with the [`Form`] in its low bits.
    tag: u32,
}

impl Value {
    pub const ZERO: Self = Self::exact(0);

    #[inline]
    pub const fn exact(bits: u64) -> Self {
        Self { bits, low: 0, high: 0, detail: 0, tag: 0 }
    }

    #[inline]
    fn new(form: Form, bits: u64, [low, high]: [u64; 2], detail: u32, cause: Cause) -> Self {
        Self { bits, low, high, detail, tag: cause.0 | form as u32 }
    }

    /// A float that is exact however its expression is rearranged: every term is a multiple of
    /// `grain`, and their magnitudes add up to `scale`, which may be left 0 if none cancel.
    #[inline]
    pub fn exact_float(bits: u64, grain: f64, scale: f64) -> Self {
        Self { bits, low: grain.to_bits(), high: 0, detail: narrow(scale), tag: 0 }
    }

    #[inline]
    pub fn floats(bits: u64, [low, high]: [f64; 2], scale: f64, cause: Cause) -> Self {
        let scale = if scale > high && scale > -low { narrow(scale) } else { 0 };
        Self::new(Form::Floats, bits, outwards([low, high]), scale, cause)
    }

    pub fn integers(bits: u64, range: [u64; 2], cause: Cause) -> Self {
        Self::fields(bits, range, 0, cause)
    }

    /// Packed integers of `field` bits, each between its own parts of the two ends.
    pub fn fields(bits: u64, range: [u64; 2], field: u8, cause: Cause) -> Self {
        if range[0] == range[1] {
            return Self::exact(bits);
        }
        Self::new(Form::Integers, bits, range, field.into(), cause)
    }

    /// A Boolean that may be either.
    pub fn either(nominal: bool, cause: Cause) -> Self {
        Self::integers(nominal.into(), [0, 1], cause)
    }

    pub fn addresses(bits: u64, range: [u64; 2], stride: u32, cause: Cause) -> Self {
        if stride == 0 {
            return Self::anything(bits, cause);
        }
        Self::new(Form::Addresses, bits, range, stride, cause)
    }

    /// Open or undefined, as the cause has it.
    #[inline]
    pub fn anything(bits: u64, cause: Cause) -> Self {
        let form = if cause.reason().is_undefined() { Form::Undefined } else { Form::Open };
        Self::new(form, bits, [0, 0], 0, cause)
    }

    #[inline]
    pub fn because(bits: u64, reason: Reason, site: Site) -> Self {
        Self::anything(bits, Cause::new(reason, site))
    }

    pub fn unset(variable: Site) -> Self {
        Self::new(Form::Unset, 0, [0, 0], 0, Cause::new(Reason::Unwritten, variable))
    }

    #[inline]
    pub fn is_exact(&self) -> bool {
        self.tag == 0
    }

    #[inline]
    pub fn form(&self) -> Form {
        match self.tag & 7 {
            0 => Form::Exact,
            1 => Form::Integers,
            2 => Form::Floats,
            3 => Form::Addresses,
            4 => Form::Open,
            5 => Form::Unset,
            _ => Form::Undefined,
        }
    }

    #[inline]
    pub fn is_undefined(&self) -> bool {
        self.form() == Form::Undefined
    }

    #[inline]
    pub fn is_unset(&self) -> bool {
        self.tag & 7 == Form::Unset as u32
    }

    /// Whether it has no range at all.
    #[inline]
    pub fn is_unbounded(&self) -> bool {
        self.form() >= Form::Open
    }

    /// Whether both are exact and equal.
    pub fn is_surely(&self, other: &Self) -> bool {
        self.is_exact() && other.is_exact() && self.bits == other.bits
    }

    /// Meaningless for an exact value.
    #[inline]
    pub fn cause(&self) -> Cause {
        Cause(self.tag & !7)
    }

    pub fn with_cause(self, cause: Cause) -> Self {
        if self.is_exact() || self.is_unbounded() {
            return self;
        }
        Self { tag: cause.0 | self.tag & 7, ..self }
    }

    /// What a load at `site` gets from a place that holds this.
    #[inline]
    pub fn loaded(self, site: Site) -> Self {
        if !self.is_unset() {
            return self;
        }
        Self::because(0, Reason::Uninitialized, site).with_origin(self.cause().site())
    }

    /// An unbounded value that depends on this inexact one.
    pub fn spread(&self, bits: u64) -> Self {
        if self.is_undefined() {
            Self { bits, high: self.high & ORIGIN_BITS, detail: 0, ..*self }
        } else {
            Self::anything(bits, self.cause())
        }
    }

    /// The operand of which least is known.
    #[inline]
    pub fn vaguest<'a>(&'a self, other: &'a Self) -> &'a Self {
        if other.form() > self.form() { other } else { self }
    }

    /// This value, if whether it is the right one at all depends on `doubt`.
    #[inline]
    pub fn depending_on(self, doubt: &Self) -> Self {
        if doubt.is_exact() {
            self
        } else if self.is_undefined() {
            self.spread(self.bits)
        } else {
            doubt.spread(self.bits)
        }
    }

    /// This float as the bits of an integer, which are to be shown as the float that they were.
    pub fn cast_from_float(self) -> Self {
        if self.is_exact() || self.is_unbounded() {
            Self { high: self.high | WAS_FLOAT, ..self }
        } else {
            self
        }
    }

    pub fn was_float(&self) -> bool {
        self.form() == Form::Floats
            || (self.is_exact() || self.is_unbounded()) && self.high & WAS_FLOAT != 0
    }

    pub fn with_origin(self, origin: Site) -> Self {
        Self { high: (u64::from(origin) + 1) | IS_UNCHANGED, ..self }
    }

    /// The variable that was unset, or the other side of a race.
    pub fn origin(&self) -> Option<Site> {
        if !self.is_undefined() {
            return None;
        }
        ((self.high & ORIGIN_BITS) as Site).checked_sub(1)
    }

    /// Notes the invocation in which an undefined value arose, as it first leaves it.
    #[inline]
    pub fn leaving(self, [x, y, z]: [u32; 3]) -> Self {
        if !self.is_undefined() || self.low != 0 {
            return self;
        }
        let packed = u64::from(x) | u64::from(y & 0xffff) << 32 | u64::from(z & 0x7fff) << 48;
        Self { low: packed + 1, ..self }
    }

    pub fn invocation(&self) -> [u32; 3] {
        let packed = self.low.saturating_sub(1);
        [packed as u32, (packed >> 32) as u32 & 0xffff, (packed >> 48) as u32]
    }

    #[inline]
    pub fn scale(&self) -> f64 {
        if self.is_exact() || self.tag & 7 == Form::Floats as u32 {
            f64::from_bits(u64::from(self.detail) << 32)
        } else {
            0.0
        }
    }

    /// Of an exact float, or 0 if it is no result of arithmetic.
    #[inline]
    pub fn grain(&self) -> f64 {
        f64::from_bits(self.low & !SPARE_BITS)
    }

    /// The width of the fields that an integer range is made of, if it is.
    pub fn field_width(&self) -> Option<u8> {
        (self.form() == Form::Integers && self.detail != 0).then_some(self.detail as u8)
    }

    /// The first and last place that a pointer may point to, and the distance between places.
    pub fn places(&self) -> Option<([u64; 2], u32)> {
        match self.form() {
            Form::Exact => Some(([self.bits; 2], 0)),
            Form::Addresses => Some(([self.low, self.high], self.detail)),
            _ => None,
        }
    }

    /// The ends of a float's own range.
    #[inline]
    pub fn float_ends(&self) -> [f64; 2] {
        [f64::from_bits(self.low & !SPARE_BITS), f64::from_bits(self.high & !SPARE_BITS)]
    }

    /// As a float of some width. Only an exact value can give a NaN.
    #[inline(always)]
    pub fn float_range(&self, width: u8) -> Option<[f64; 2]> {
        if self.tag & 7 == Form::Floats as u32 {
            Some(self.float_ends())
        } else if self.is_exact() {
            Some([decode(width, self.bits); 2])
        } else {
            self.cast_range(width)
        }
    }

    #[cold]
    fn cast_range(&self, width: u8) -> Option<[f64; 2]> {
        match self.form() {
            Form::Integers => {
                let [first, last] = [self.low, self.high].map(|bits| decode(width, bits));
                let has_one_sign =
                    self.low < self.high && (self.low ^ self.high) >> (width - 1) == 0;
                (has_one_sign && last.is_finite()).then(|| [first.min(last), first.max(last)])
            }
            _ => None,
        }
    }

    /// As an integer of some width: from the first up to the second, which may wrap round.
    pub fn integer_range(&self, width: u8) -> Option<[u64; 2]> {
        match self.form() {
            Form::Exact => Some([self.bits & mask(width); 2]),
            Form::Integers => Some([self.low & mask(width), self.high & mask(width)]),
            Form::Floats => {
                let [low, high] = self.float_ends();
                let [first, last] = [low, high].map(|end| encode(width, end) & mask(width));
                let has_one_sign = low > 0.0 || high < 0.0;
                Some(if has_one_sign {
                    [first.min(last), first.max(last)]
                } else {
                    [0, mask(width)]
                })
            }
            _ => None,
        }
    }

    /// The least and the greatest number that it may be.
    pub fn bounds(&self, width: u8, signed: bool) -> Option<[i128; 2]> {
        let number = |bits| if signed { sign_extend(bits, width).into() } else { i128::from(bits) };
        let [low, high] = self.integer_range(width)?.map(number);
        let least = if signed { -(1 << (width - 1)) } else { 0 };
        Some(if low <= high { [low, high] } else { [least, least + i128::from(mask(width))] })
    }
}

/// The high half of a double, rounded up.
#[inline]
fn narrow(scale: f64) -> u32 {
    scale.to_bits().div_ceil(1 << 32) as u32
}

/// The bits of a range's ends, each moved outwards until its spare bits are free.
#[inline(always)]
fn outwards([low, high]: [f64; 2]) -> [u64; 2] {
    let (low, high) = (low.to_bits(), high.to_bits());
    [
        low.wrapping_add((low >> 63) * SPARE_BITS) & !SPARE_BITS,
        high.wrapping_add((!high >> 63) * SPARE_BITS) & !SPARE_BITS,
    ]
}
