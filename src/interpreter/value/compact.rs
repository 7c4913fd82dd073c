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
    #[inline(always)]
    pub fn of(value: &Value) -> Option<Self> {
        let ends = match value.form() {
            Form::Exact | Form::Open => [0.0; 2],
            Form::Floats => {
                let [low, high] = value.float_ends();
                [float_at_most(low), -float_at_most(-high)]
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

/// Half of all numbers round up, so a branch here would be mispredicted half of the time.
#[inline(always)]
fn float_at_most(number: f64) -> f32 {
    let nearest = number as f32;
    let step_down = if nearest.is_sign_negative() { 1 } else { -1 };
    let step = i32::from(f64::from(nearest) > number) * step_down;
    f32::from_bits(nearest.to_bits().wrapping_add_signed(step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_moves_to_the_next_float_below_it() {
        for number in [0.0, 1e-60, 0.1, 0.7, 1.0, 1e300].into_iter().flat_map(|it| [it, -it]) {
            let float = float_at_most(number);
            assert!(f64::from(float) <= number && number < float.next_up().into(), "{number}");
        }
    }
}
