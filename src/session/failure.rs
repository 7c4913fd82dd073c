//! The ways in which a step can fail.

use std::sync::Arc;

use super::Selector;
use crate::host::files::FileError;
use crate::host::process::ProcessError;
use crate::host::tools::MissingTool;
use crate::passes::PassError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolFault {
    Crashed,
    Hung,
    /// It exited with an error of its own.
    Refused,
    Unreadable,
}

/// An outside tool ran, and gave no module.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{summary}{}{output}", if output.is_empty() { "" } else { ":\n" })]
pub struct ToolFailure {
    pub fault: ToolFault,
    pub summary: String,
    /// What the tool printed.
    pub output: String,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StepError {
    #[error("no function matches `{}`; {hint}", selector.as_str())]
    NoMatch { selector: Selector, hint: String },
    /// The step names something that cannot be acted on.
    #[error("{0}")]
    BadTarget(String),
    /// spirv-opt's own complaint about a flag or its argument, whatever the module.
    #[error("spirv-opt rejects its flags: {0}")]
    RejectedFlags(String),
    #[error(transparent)]
    Pass(#[from] PassError),
    #[error(transparent)]
    Tool(#[from] ToolFailure),
    #[error(transparent)]
    MissingTool(#[from] MissingTool),
    #[error(
        "the step wants to run `{0}`; options files get shared, so read it first, then allow it \
         with --allow-commands"
    )]
    CommandNotAllowed(String),
    /// A program or a library that the step needs is missing, or may not be run as it was asked to.
    #[error("{0}")]
    NotStarted(String),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Host(Arc<dyn std::error::Error + Send + Sync>),
}

impl From<FileError> for StepError {
    fn from(error: FileError) -> Self {
        Self::Host(Arc::new(error))
    }
}

impl From<ProcessError> for StepError {
    fn from(error: ProcessError) -> Self {
        match error {
            ProcessError::Cancelled => Self::Cancelled,
            other => Self::Host(Arc::new(other)),
        }
    }
}

/// A failure within a list of steps.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{error}")]
pub struct StepFailure {
    /// The step's position in the list. For one run of several spirv-opt passes, the last of them.
    pub index: usize,
    pub error: StepError,
}
