//! Why a compiler cannot be blamed for some outputs of a shader.

use std::fmt;

use serde::Serialize;

use super::comparison::Comparison;
use crate::host::wording::counted;
use crate::interpreter::{Explanation, Reason};

/// In the order in which a user wants to hear of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The reference device gave what the specification forbids.
    WrongReference,
    /// The same run gave other values.
    Unrepeatable,
    /// The values depend on the order of the invocations.
    Racy,
    Undefined,
    /// An instruction makes a NaN or an infinity, or is given one.
    NotFinite,
    /// The interpreter ran out of steps, although the driver came to an end.
    Endless,
    /// The values depend on something that each device chooses, such as the size of a subgroup.
    DeviceChoice,
    /// A float may overflow or underflow on a device, although it does not on the interpreter.
    FloatRange,
    /// The allowed rounding errors grow past the tolerance.
    Rounding,
}

impl Cause {
    pub(super) fn of(reason: Reason) -> Self {
        match reason {
            Reason::DataRace | Reason::AtomicOrder => Self::Racy,
            _ if reason.is_undefined() => Self::Undefined,
            Reason::Unwritten => Self::Undefined,
            Reason::Derivative
            | Reason::Subgroup
            | Reason::SubgroupSize
            | Reason::Reconvergence
            | Reason::DeviceAddress
            | Reason::DeviceChoice => Self::DeviceChoice,
            Reason::NotFinite | Reason::ConvertedNotFinite | Reason::NotFiniteOperand => {
                Self::NotFinite
            }
            Reason::PossibleOverflow | Reason::RelaxedOverflow | Reason::Underflow => {
                Self::FloatRange
            }
            _ => Self::Rounding,
        }
    }
}

/// How a doubt came to light.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "shown_by", rename_all = "snake_case")]
pub enum Grounds {
    /// A rerun changed the values.
    Trial,
    /// The interpreter could not go on.
    Stop {
        message: String,
    },
    Interpreter {
        explanation: Option<Explanation>,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct Doubt {
    pub cause: Cause,
    /// The values in doubt, against the other run or against what is allowed.
    pub evidence: Comparison,
    #[serde(flatten)]
    pub grounds: Grounds,
}

impl Doubt {
    /// Why the interpreter leaves the values open, if it was the interpreter that did.
    pub fn reason(&self) -> Option<Reason> {
        match &self.grounds {
            Grounds::Interpreter { explanation } => explanation.as_ref().map(|it| it.reason),
            Grounds::Trial | Grounds::Stop { .. } => None,
        }
    }
}

/// It holds the module's own text: escape it before it reaches a terminal.
impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.cause {
            Cause::DeviceChoice if self.reason() == Some(Reason::SubgroupSize) => {
                "the result depends on the subgroup size"
            }
            Cause::Rounding if self.reason() == Some(Reason::Filtering) => {
                "the result depends on how precisely the device filters"
            }
            Cause::NotFinite => "the shader computes with a NaN or an infinity",
            Cause::FloatRange => "the shader's floats may overflow or underflow",
            Cause::WrongReference => {
                "the reference device itself gives what the specification forbids"
            }
            Cause::Unrepeatable | Cause::Racy => "the shader is racy",
            Cause::Undefined => "the shader uses undefined values",
            Cause::Endless => "the shader seems never to end",
            Cause::DeviceChoice => "the shader depends on a choice that devices make differently",
            Cause::Rounding => "the shader magnifies rounding errors",
        })?;
        let values = counted(self.evidence.count, "value");
        match &self.grounds {
            Grounds::Trial => {
                let change = match self.cause {
                    Cause::Racy => "its invocations ran in another order",
                    Cause::Undefined => "unwritten variables were preset and stray indices wrapped",
                    Cause::Rounding => "its arithmetic was nudged",
                    _ => "it ran again",
                };
                write!(formatter, ": {values} changed when {change}")?;
            }
            Grounds::Stop { message } => write!(formatter, ": {message}")?,
            Grounds::Interpreter { explanation } => {
                explanation.iter().try_for_each(|it| write!(formatter, ": {it}"))?;
                if self.evidence.count > 0 {
                    write!(formatter, "; this touches {values}")?;
                }
            }
        }
        self.evidence.first.first().map_or(Ok(()), |first| write!(formatter, " ({first})"))
    }
}
