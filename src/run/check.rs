//! What comes of checking a suspect against a reference.

use std::fmt;

use super::comparison::Comparison;
use super::doubt::Doubt;
use crate::workload::Fault;

#[derive(Clone, Debug)]
pub enum Check {
    Same,
    /// The suspect gives what the reference cannot.
    Differs(Mismatch),
    /// They differ only where the reference leaves the values open.
    Undetermined {
        comparison: Comparison,
        doubts: Vec<Doubt>,
    },
    /// The reference races, and a race may reach further than it was seen to.
    Racy {
        comparison: Comparison,
        doubt: Doubt,
    },
    /// The suspect crashed or hung.
    Failed(Fault),
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    pub comparison: Comparison,
}

impl Check {
    pub fn comparison(&self) -> Option<&Comparison> {
        match self {
            Self::Differs(Mismatch { comparison, .. })
            | Self::Undetermined { comparison, .. }
            | Self::Racy { comparison, .. } => Some(comparison),
            Self::Same | Self::Failed(_) => None,
        }
    }

    /// Why the differences convict nobody.
    pub fn doubts(&self) -> &[Doubt] {
        match self {
            Self::Undetermined { doubts, .. } => doubts,
            Self::Racy { doubt, .. } => std::slice::from_ref(doubt),
            Self::Same | Self::Differs(_) | Self::Failed(_) => &[],
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.comparison.fmt(formatter)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => write!(formatter, "the results are the same"),
            Self::Differs(mismatch) => mismatch.fmt(formatter),
            Self::Undetermined { doubts, .. } => {
                write!(formatter, "the results differ")?;
                doubts.first().map_or(Ok(()), |doubt| write!(formatter, ", but {doubt}"))
            }
            Self::Racy { doubt, .. } => doubt.fmt(formatter),
            Self::Failed(fault) => fault.fmt(formatter),
        }
    }
}
