//! What comes of checking a suspect against a reference.

use std::fmt;

use super::comparison::Comparison;
use super::doubt::Doubt;
use crate::interpreter::Undefined;
use crate::workload::Fault;

#[derive(Clone, Debug)]
pub enum Check {
    Same,
    /// The suspect gives what the reference cannot.
    Differs(Box<Mismatch>),
    /// They differ only where the reference leaves the values open.
    Undetermined {
        comparison: Comparison,
        doubts: Vec<Doubt>,
    },
    /// The reference raced in a trial run, and a race may reach further than it was seen to.
    Racy {
        comparison: Comparison,
        doubt: Box<Doubt>,
    },
    /// The suspect crashed or hung.
    Failed(Fault),
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    pub comparison: Comparison,
    /// What the suspect leaves undefined, although the reference defines it.
    pub undefined: Vec<Undefined>,
    /// Whether the interpreter finds the suspect module right, and only its device wrong.
    pub blames_device: bool,
}

impl Check {
    pub fn comparison(&self) -> Option<&Comparison> {
        match self {
            Self::Differs(mismatch) => Some(&mismatch.comparison),
            Self::Undetermined { comparison, .. } | Self::Racy { comparison, .. } => {
                Some(comparison)
            }
            Self::Same | Self::Failed(_) => None,
        }
    }

    /// Why the differences blame nobody.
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
        self.comparison.fmt(formatter)?;
        if let Some(undefined) = self.undefined.first() {
            write!(
                formatter,
                "\nthe suspect has undefined behaviour that the reference lacks: {undefined}"
            )?;
        }
        if self.blames_device {
            write!(
                formatter,
                "\nthe interpreter gets it right from the same module, so the driver is at fault"
            )?;
        }
        Ok(())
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
