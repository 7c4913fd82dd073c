//! Why a hunt cannot go on as it is.

use crate::host::files::FileError;
use crate::host::process::ProcessError;
use crate::session::{PlanError, StepError, StepFailure};
use crate::workload::RunError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum JudgeError {
    /// A mistake of the user's or a fault of the machine's, which would spoil every verdict.
    #[error("{0}")]
    Abort(String),
    /// The steps or the settings do not suit this module, though they may suit others.
    #[error("{0}")]
    Unfit(String),
    /// The judge cannot take this module, though it may take others.
    #[error("{0}")]
    CannotRun(String),
    #[error("stopped; the same command resumes the bisect")]
    Cancelled,
    /// A person has taken an answer back, so the search starts over from the other answers.
    #[error("an answer was taken back")]
    TakenBack,
    /// Further runs have reversed a verdict, so the search starts over with the right one.
    #[error("a verdict was overturned")]
    Overturned,
    /// The judge disagrees with itself too much for any answer.
    #[error("{0}")]
    Contradiction(String),
}

pub type Result<T, E = JudgeError> = std::result::Result<T, E>;

pub fn abort<T>(message: impl Into<String>) -> Result<T> {
    Err(JudgeError::Abort(message.into()))
}

impl From<FileError> for JudgeError {
    fn from(error: FileError) -> Self {
        Self::Abort(error.to_string())
    }
}

impl From<ProcessError> for JudgeError {
    fn from(error: ProcessError) -> Self {
        match error {
            ProcessError::Cancelled => Self::Cancelled,
            other => Self::Abort(other.to_string()),
        }
    }
}

impl From<StepError> for JudgeError {
    fn from(error: StepError) -> Self {
        match error {
            StepError::Cancelled => Self::Cancelled,
            StepError::NoMatch { .. }
            | StepError::BadTarget(_)
            | StepError::Pass(_)
            | StepError::Tool(_) => Self::Unfit(error.to_string()),
            _ => Self::Abort(error.to_string()),
        }
    }
}

impl From<StepFailure> for JudgeError {
    fn from(failure: StepFailure) -> Self {
        failure.error.into()
    }
}

impl From<PlanError> for JudgeError {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::Step(error) => error.into(),
            PlanError::BadFlags(_) => Self::Abort(error.to_string()),
            _ => Self::Unfit(error.to_string()),
        }
    }
}

impl From<RunError> for JudgeError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Cancelled => Self::Cancelled,
            RunError::Settings(_) => Self::Unfit(error.to_string()),
            RunError::Refused(_) | RunError::NoVulkan(_) => Self::CannotRun(error.to_string()),
            other => Self::Abort(other.to_string()),
        }
    }
}
