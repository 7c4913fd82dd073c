//! The value that one execution of an instruction gave, stored or branched on, as it is shown.

use std::fmt;

use smallvec::SmallVec;

use super::value::Value;
use crate::interpreter::Determinacy;
use crate::workload::Tolerance;

/// Of a larger value, only the start is shown.
pub const MOST_SCALARS: usize = 16;

/// A float gets so many digits, if any number is given.
fn text_of(value: Value, digits: Option<usize>) -> String {
    let mut number = value.number();
    if let (Some(float), Some(digits)) = (value.float(), digits)
        && float.is_finite()
        && let Ok(rounded) = format!("{float:.*e}", digits - 1).parse::<f64>()
    {
        number = format!("{rounded:?}");
    }
    match value.determinacy {
        Determinacy::Undefined => "undefined".to_owned(),
        Determinacy::Open => number + "?",
        Determinacy::Exact | Determinacy::Range => number,
    }
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub(super) scalars: SmallVec<[Value; 4]>,
    pub(super) has_more: bool,
}

impl Reading {
    pub fn is_undefined(&self) -> bool {
        self.scalars.iter().any(|it| it.is_undefined())
    }

    pub fn has_nan(&self) -> bool {
        self.scalars.iter().any(|it| it.is_nan())
    }

    pub fn is_finite(&self) -> bool {
        self.scalars.iter().all(|it| !it.is_undefined() && it.float().is_none_or(f64::is_finite))
    }

    pub fn agrees_with(&self, other: &Self, tolerance: Tolerance) -> bool {
        let agree = |(own, other): (&Value, &Value)| match own.encoding() {
            _ if own.is_undefined() || other.is_undefined() => own.determinacy == other.determinacy,
            None => (own.bits != 0) == (other.bits != 0),
            Some(scalar) => scalar.agree(own.bits, other.bits, tolerance),
        };
        self.scalars.len() == other.scalars.len()
            && self.scalars.iter().zip(&other.scalars).all(agree)
    }

    /// Each scalar in full, as a step or an options file takes it.
    pub fn numbers(&self) -> Vec<String> {
        self.scalars.iter().map(|it| it.number()).collect()
    }

    /// With floats rounded, to fit beside the code.
    pub fn brief(&self) -> String {
        self.text(Some(if self.scalars.len() > 1 { 3 } else { 6 }))
    }

    fn text(&self, digits: Option<usize>) -> String {
        let mut parts: Vec<_> = self.scalars.iter().map(|it| text_of(*it, digits)).collect();
        if self.has_more {
            parts.push("…".to_owned());
        }
        if parts.len() == 1 || self.scalars.iter().all(|it| it.is_undefined()) {
            return parts.swap_remove(0);
        }
        format!("({})", parts.join(", "))
    }
}

/// `12`, `(1.0, 0.5)`, `undefined`, or `7?` where a device may give any value.
impl fmt::Display for Reading {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text(None))
    }
}
