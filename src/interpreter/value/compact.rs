//! A value in half the room, for the millions of channels that a large render target has.

use super::{Form, Value};

/// It has lost what only further arithmetic would need.
#[derive(Clone, Copy, Debug)]
pub struct Compact {
    bits: u32,
    ends: [f32; 2],
    tag: u32,
}

impl Default for Compact {
    /// Holds nothing.
    fn default() -> Self {
        Self { bits: 0, ends: [0.0; 2], tag: Form::Unset as u32 }
    }
}

impl Compact {
    /// `None` for a value that does not fit.
    #[inline]
    pub fn of(value: &Value) -> Option<Self> {
        let ends = match value.form() {
            Form::Exact | Form::Open => [0.0; 2],
            Form::Floats => {
                let [low, high] = value.float_ends();
                let [near_low, near_high] = [low as f32, high as f32];
                [
                    if f64::from(near_low) > low { near_low.next_down() } else { near_low },
                    if f64::from(near_high) < high { near_high.next_up() } else { near_high },
                ]
            }
            _ => return None,
        };
        Some(Self { bits: value.bits.try_into().ok()?, ends, tag: value.tag })
    }

    #[inline]
    pub fn value(&self) -> Option<Value> {
        if self.tag == Form::Unset as u32 {
            return None;
        }
        let [low, high] = self.ends.map(|end| f64::from(end).to_bits());
        Some(Value { bits: self.bits.into(), low, high, detail: 0, tag: self.tag })
    }
}
