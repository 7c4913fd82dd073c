//! Why some outputs of a shader cannot be held against a compiler.

use std::fmt;

use serde::Serialize;

use super::comparison::Comparison;
use crate::host::wording::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The same run gave other values.
    Unrepeatable,
    /// The invocations gave other values in another order.
    Racy,
    /// The values depend on something that was never written, or on an index out of bounds.
    Undefined,
    /// Floats moved past the tolerance when arithmetic rounded differently.
    Rounding,
}

impl Cause {
    /// A race may reach further than the values that it was seen to change, so the others are
    /// suspect too. With the other causes, the rest can be judged.
    pub fn is_race(self) -> bool {
        matches!(self, Self::Unrepeatable | Self::Racy)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Doubt {
    pub cause: Cause,
    /// The first run against the one that differed.
    pub evidence: Comparison,
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verdict, change) = match self.cause {
            Cause::Unrepeatable => ("is racy", "when it ran again"),
            Cause::Racy => ("is racy", "when its invocations ran in another order"),
            Cause::Undefined => (
                "uses undefined values",
                "when unwritten variables were preset and stray indices wrapped",
            ),
            Cause::Rounding => ("magnifies rounding errors", "when its arithmetic was nudged"),
        };
        let values = counted(self.evidence.count, "value");
        write!(formatter, "the shader {verdict}: {values} changed {change}")?;
        self.evidence.first.first().map_or(Ok(()), |first| write!(formatter, " ({first})"))
    }
}
