//! What a judge saw, and whether two failures are the same bug.

use serde::{Deserialize, Serialize};

use crate::ir::Id;
use crate::workload::FaultKind;

/// Past this many, neighbouring places are merged, so that a verdict stays small.
const MOST_RANGES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    WrongResult,
    InvalidOutput,
    Crash,
    Hang,
    TestFailed,
    /// The shader itself does something undefined, or makes a NaN or an infinity.
    ShaderFault,
}

impl Symptom {
    /// `returned_error` is as in [`Failure`].
    pub fn describe(self, returned_error: bool) -> &'static str {
        match self {
            Self::Crash if returned_error => "an error from the tool or the driver",
            Self::WrongResult => "a wrong result",
            Self::InvalidOutput => "invalid output",
            Self::Crash => "a crash",
            Self::Hang => "a hang",
            Self::TestFailed => "a failed test",
            Self::ShaderFault => "undefined behaviour or a NaN in the shader itself",
        }
    }
}

/// What tells a bug from another with the same symptom.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signature {
    /// It may be any bug with this symptom.
    #[default]
    Unknown,
    ExitStatus,
    /// Memory corruption shows as one signal or another, so all count as one bug.
    Signal,
    TimedOut,
    Driver(FaultKind),
    Unreadable,
    /// An error from spirv-val or from a step's tool.
    Complaint {
        /// Without ids, names and offsets, which differ between candidates.
        words: String,
        opcode: Option<String>,
        /// Only an id from the user's module: others differ between candidates too.
        result: Option<Id>,
    },
    /// Inclusive ranges that cover the places of the wrong values.
    WrongAt(Vec<[u64; 2]>),
}

impl Signature {
    pub fn wrong_at(places: &[u64]) -> Self {
        let mut places = places.to_vec();
        places.sort_unstable();
        let chunks = places.chunks(places.len().div_ceil(MOST_RANGES).max(1));
        Self::WrongAt(chunks.map(|chunk| [chunk[0], chunk[chunk.len() - 1]]).collect())
    }

    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            // A suspect that only became undefined has no wrong place.
            _ if self == other => true,
            // Stubs change the values, and may hide some of them, but one wrong place must stay.
            (Self::WrongAt(own), Self::WrongAt(others)) => own
                .iter()
                .any(|[first, last]| others.iter().any(|[low, high]| first <= high && low <= last)),
            (
                Self::Complaint { words, opcode, result },
                Self::Complaint { words: other_words, opcode: other_opcode, result: other_result },
            ) => {
                (words, opcode) == (other_words, other_opcode)
                    && result.zip(*other_result).is_none_or(|(own, other)| own == other)
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub symptom: Symptom,
    /// Whether the pipeline itself failed, so that no judge is needed to see it.
    pub in_pipeline: bool,
    /// Whether a tool ended with an exit status, or a driver returned a `VkResult`. Saved files and
    /// JSON have that under the symptom `crash`, but it is never called one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub returned_error: bool,
    /// In version 1 of the journal, `signature` is a text.
    #[serde(default, rename = "kind")]
    pub signature: Signature,
    /// For people. It holds a tool's output: escape it before it reaches a terminal.
    pub detail: String,
}

impl Failure {
    /// One that a judge saw, after a pipeline that worked.
    pub fn new(symptom: Symptom, signature: Signature, detail: impl Into<String>) -> Self {
        Self {
            symptom,
            in_pipeline: false,
            returned_error: false,
            signature,
            detail: detail.into(),
        }
    }

    pub fn describe(&self) -> &'static str {
        self.symptom.describe(self.returned_error)
    }

    /// Whether each probe that shows it resets the device.
    pub fn loses_device(&self) -> bool {
        self.signature == Signature::Driver(FaultKind::DeviceLost)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.symptom, self.in_pipeline) == (other.symptom, other.in_pipeline)
            && self.signature.is_like(&other.signature)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Observation {
    Good,
    /// Not bad, but there was nothing to compare, for this reason. Stubs often leave it so.
    Empty(String),
    Bad(Failure),
    /// The candidate says nothing about the bug, for this reason.
    Skip(String),
    /// The reference does not determine its own result, for this reason.
    #[serde(alias = "unsteady")]
    Undetermined(String),
    /// The two differ only at these places, whose values the reference leaves open.
    #[serde(rename = "excused")]
    AllowedDifference(Signature, String),
    /// The reference itself failed.
    BadReference(Failure),
}

impl Observation {
    /// A failure that a judge saw, after a pipeline that worked.
    pub fn bad(symptom: Symptom, signature: Signature, detail: impl Into<String>) -> Self {
        Self::Bad(Failure::new(symptom, signature, detail))
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Bad(failure) = self { Some(failure) } else { None }
    }

    /// Why a difference proves nothing.
    pub fn why_unblamed(&self) -> Option<&str> {
        if let Self::Undetermined(reason) | Self::AllowedDifference(_, reason) = self {
            Some(reason)
        } else {
            None
        }
    }

    /// Whether it shows that a known bug is absent.
    pub fn rules_out(&self, bug: &Failure) -> bool {
        self.is_good()
            || matches!(self, Self::AllowedDifference(places, _) if !places.is_like(&bug.signature))
    }

    pub fn is_good(&self) -> bool {
        matches!(self, Self::Good | Self::Empty(_))
    }

    pub fn shows(&self, symptom: Symptom) -> bool {
        self.failure().is_some_and(|failure| failure.symptom == symptom)
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self.failure(), other.failure()) {
            (Some(own), Some(other)) => own.is_like(other),
            (None, None) => self.is_good() == other.is_good(),
            _ => false,
        }
    }

    /// Completes "it was ...".
    pub fn word(&self) -> &'static str {
        match self {
            Self::Good | Self::Empty(_) => "good",
            Self::Bad(_) => "bad",
            Self::Skip(_)
            | Self::Undetermined(_)
            | Self::AllowedDifference(..)
            | Self::BadReference(_) => "skipped",
        }
    }

    /// What there is to tell a person besides [`Self::word`].
    pub fn reason(&self) -> String {
        match self {
            Self::Good => String::new(),
            Self::Bad(failure) => format!("{}: {}", failure.describe(), failure.detail),
            Self::Empty(reason)
            | Self::Skip(reason)
            | Self::Undetermined(reason)
            | Self::AllowedDifference(_, reason) => reason.clone(),
            Self::BadReference(failure) => {
                format!("the reference does not run: {}", failure.detail)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_results_are_one_bug_while_a_wrong_place_stays() {
        let are_alike = |own: &[u64], other: &[u64]| {
            Signature::wrong_at(own).is_like(&Signature::wrong_at(other))
        };
        assert!(are_alike(&[3, 100], &[100]) && !are_alike(&[3, 100], &[50, 101]));
        let many: Vec<u64> = (0..10_000).map(|at| at * 7).collect();
        assert!(many.iter().all(|&place| are_alike(&many, &[place])));
        assert!(!are_alike(&many, &[70_000]));
    }

    #[test]
    fn a_lost_device_is_not_a_compiler_s_crash() {
        let [lost, crash] =
            [FaultKind::DeviceLost, FaultKind::CompilerCrash].map(Signature::Driver);
        assert!(!lost.is_like(&crash) && lost.is_like(&lost.clone()));
    }
}
