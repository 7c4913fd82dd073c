use serde::{Deserialize, Serialize};

use crate::host::files::FileError;
use crate::host::process::ProcessError;

/// Why a shader gave no outputs. Only `Crashed` and `Hung` are verdicts on a shader or a driver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Deserialize, Serialize)]
#[serde(tag = "outcome", content = "message", rename_all = "snake_case")]
pub enum RunError {
    /// The driver died, lost its device, or failed to compile the module.
    #[error("{0}")]
    Crashed(String),
    #[error("{0}")]
    Hung(String),
    /// The runner or the device cannot run this module.
    #[error("cannot run this shader: {0}")]
    Refused(String),
    /// The `run:` section does not fit the module.
    #[error("run: {0}")]
    Settings(String),
    /// Nothing can run: there is no Vulkan, no such device, or no scratch space.
    #[error("{0}")]
    Unavailable(String),
    #[error("cancelled")]
    Cancelled,
}

impl RunError {
    /// Says which of several modules a verdict or a refusal is on.
    pub fn about(mut self, module: &str) -> Self {
        if let Self::Crashed(message) | Self::Hung(message) | Self::Refused(message) = &mut self {
            message.insert_str(0, &format!("with {module}, "));
        }
        self
    }
}

pub type Result<T, E = RunError> = std::result::Result<T, E>;

pub fn refused(reason: impl Into<String>) -> RunError {
    RunError::Refused(reason.into())
}

impl From<FileError> for RunError {
    fn from(error: FileError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<ProcessError> for RunError {
    fn from(error: ProcessError) -> Self {
        match error {
            ProcessError::Cancelled => Self::Cancelled,
            other => Self::Unavailable(other.to_string()),
        }
    }
}
