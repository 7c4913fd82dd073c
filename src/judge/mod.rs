//! Judges say whether one candidate shows the bug: the validator, a command, or the Vulkan runner.

mod commands;
mod outputs;
mod pipeline;
mod runner;

pub use commands::{Compare, Paths, Test};
pub use outputs::Tolerances;
pub use pipeline::{Processed, process, validate};
pub use runner::RunnerJudge;

use serde::{Deserialize, Serialize};

use crate::host::files::FileError;
use crate::host::process::ProcessError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    WrongResult,
    InvalidOutput,
    Crash,
    Hang,
    TestFailed,
}

impl Symptom {
    pub fn describe(self) -> &'static str {
        match self {
            Self::WrongResult => "a wrong result",
            Self::InvalidOutput => "invalid output",
            Self::Crash => "a crash",
            Self::Hang => "a hang",
            Self::TestFailed => "a failed test",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub symptom: Symptom,
    /// Whether the pipeline itself failed, so that no other judge is needed to see it.
    pub in_pipeline: bool,
    /// What tells this bug from another with the same symptom.
    pub signature: String,
    /// For people. It holds a tool's output: escape it before it reaches a terminal.
    pub detail: String,
}

impl Failure {
    pub fn judged(symptom: Symptom, detail: impl Into<String>) -> Self {
        Self { symptom, in_pipeline: false, signature: String::new(), detail: detail.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Observation {
    Good,
    Bad(Failure),
    /// The candidate says nothing about the bug, for this reason.
    Skip(String),
    /// The reference does not determine its own result, for this reason.
    Unsteady(String),
}

impl Observation {
    pub fn shows(&self, symptom: Symptom) -> bool {
        matches!(self, Self::Bad(failure) if failure.symptom == symptom)
    }
}

/// A reason to stop the whole hunt.
#[derive(Clone, Debug, thiserror::Error)]
pub enum JudgeError {
    #[error("{0}")]
    Abort(String),
    /// The built-in runner cannot run this module at all.
    #[error("{0}")]
    CannotRun(String),
    #[error("stopped; the same command resumes the bisect")]
    Cancelled,
    /// A person has taken an answer back, so the search starts over from the other answers.
    #[error("an answer was taken back")]
    TakenBack,
}

impl From<FileError> for JudgeError {
    fn from(error: FileError) -> Self {
        Self::Abort(error.to_string())
    }
}

impl From<ProcessError> for JudgeError {
    fn from(error: ProcessError) -> Self {
        if matches!(error, ProcessError::Cancelled) {
            Self::Cancelled
        } else {
            Self::Abort(error.to_string())
        }
    }
}
