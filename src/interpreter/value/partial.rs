//! An undefined value of which some bits are defined, as when a packed word has one unset field.
//!
//! Each of the low 32 bits is followed by itself, and the high 32 bits together.

use super::{Cause, Form, IS_UNCHANGED, ORIGIN_BITS, Reason, Site, Value, mask};

const HIGH_HALF_DEFINED: u64 = 1 << 24;
const HIGH_HALF_EXACT: u64 = 1 << 25;
const HIGH_HALF: u64 = u64::MAX << 32;

/// What is known of each bit of a scalar. The bits above its width count as exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitKnowledge {
    pub defined: u64,
    /// The defined bits that are the same on every device.
    pub exact: u64,
}

impl BitKnowledge {
    pub fn map(self, function: impl Fn(u64) -> u64) -> Self {
        Self { defined: function(self.defined), exact: function(self.exact) }
    }
}

impl Value {
    /// Whether it is what an unset variable held, or `OpUndef`, and has only been copied since.
    pub fn is_copy_of_unset(&self) -> bool {
        self.is_undefined()
            && self.high & IS_UNCHANGED != 0
            && matches!(self.cause().reason(), Reason::Uninitialized | Reason::UndefinedValue)
    }

    pub fn bit_knowledge(&self, width: u8) -> BitKnowledge {
        let own = match self.form() {
            Form::Undefined => {
                let high_half = |flag| if self.high & flag != 0 { HIGH_HALF } else { 0 };
                BitKnowledge {
                    defined: u64::from(self.detail) | high_half(HIGH_HALF_DEFINED),
                    exact: self.high >> 32 | high_half(HIGH_HALF_EXACT),
                }
            }
            Form::Unset => BitKnowledge { defined: 0, exact: 0 },
            _ => {
                let range = self.integer_range(width).filter(|[low, high]| low <= high);
                let differing = range.map_or(u64::MAX, |[low, high]| low ^ high);
                let exact = !u64::MAX.checked_shr(differing.leading_zeros()).unwrap_or(0);
                BitKnowledge { defined: u64::MAX, exact }
            }
        };
        own.map(|bits| bits | !mask(width))
    }

    /// A result that the instruction at `site` makes from this undefined value.
    pub fn in_part(&self, bits: u64, known: BitKnowledge, width: u8, site: Site) -> Self {
        let BitKnowledge { defined, exact } = known.map(|bits| bits | !mask(width));
        if exact == u64::MAX {
            return Self::exact(bits);
        }
        if defined == u64::MAX {
            return Self::anything(bits, Cause::new(Reason::BesideUndefined, site));
        }
        let flag = |bits: u64, flag| if bits & HIGH_HALF == HIGH_HALF { flag } else { 0 };
        let flags = flag(defined, HIGH_HALF_DEFINED) | flag(exact, HIGH_HALF_EXACT);
        let high = self.high & ORIGIN_BITS | flags | exact << 32;
        Self { bits, high, detail: defined as u32, ..*self }
    }
}
