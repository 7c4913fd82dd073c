//! Numbers as a user states them.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a number, true or false")]
pub enum Number {
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(formatter, "{value}"),
            Self::Unsigned(value) => write!(formatter, "{value}"),
            Self::Signed(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}

/// Two floats agree if they differ by at most this times the larger of 1 and their magnitudes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub struct Tolerance(f64);

impl Tolerance {
    pub const NONE: Self = Self(0.0);
    /// Two steps of an 8-bit colour, which nobody sees.
    pub const INVISIBLE: Self = Self(2.0 / 255.0);
    /// What nobody sees in a few scattered pixels.
    pub const FAINT: Self = Self(1.0 / 16.0);

    pub fn value(self) -> f64 {
        self.0
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self(1e-3)
    }
}

impl TryFrom<f64> for Tolerance {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        (value.is_finite() && value >= 0.0)
            .then_some(Self(value))
            .ok_or("a tolerance is a finite number, 0 or more")
    }
}
