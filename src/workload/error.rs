//! Why a run gave no outputs.

use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use crate::host::files::FileError;
use crate::host::process::ProcessError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// The driver died or gave up while it compiled the module.
    CompilerCrash,
    RunCrash,
    /// Any stray access or long loop can lose a device, so this says nothing of its compiler.
    DeviceLost,
    CompilerHang,
    RunHang,
}

/// A crash or a hang, which is a verdict on the shader or on the driver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Deserialize, Serialize)]
#[error("{message}")]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// Whether the driver returned an error, and its process neither died nor was stopped.
    pub is_result_code: bool,
}

impl Fault {
    pub fn is_hang(&self) -> bool {
        matches!(self.kind, FaultKind::CompilerHang | FaultKind::RunHang)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Deserialize, Serialize)]
pub enum RunError {
    #[error(transparent)]
    Fault(Fault),
    /// The device cannot run this module.
    #[error("cannot run this shader: {0}")]
    Refused(String),
    /// The `run:` section does not fit the module.
    #[error("run: {0}")]
    Settings(String),
    /// There is no loader, no driver or no device at all.
    #[error("{0}")]
    NoVulkan(String),
    /// The device that the user named is not there.
    #[error("{0}")]
    NoSuchDevice(String),
    /// The machine has run out of memory or of disk space.
    #[error("{0}")]
    Exhausted(String),
    /// Something else keeps any shader from running.
    #[error("{0}")]
    Unavailable(String),
    #[error("cancelled")]
    Cancelled,
}

impl RunError {
    pub fn fault(kind: FaultKind, message: impl Into<String>) -> Self {
        Self::Fault(Fault { kind, message: message.into(), is_result_code: false })
    }

    /// Says which of several modules or devices a verdict or a refusal is on.
    pub fn about(mut self, subject: &str) -> Self {
        if let Self::Fault(Fault { message, .. }) | Self::Refused(message) = &mut self {
            message.insert_str(0, &format!("with {subject}, "));
        }
        self
    }
}

pub type Result<T, E = RunError> = std::result::Result<T, E>;

pub fn refused(reason: impl Into<String>) -> RunError {
    RunError::Refused(reason.into())
}

fn of_host(kind: ErrorKind, message: String) -> RunError {
    use ErrorKind::*;
    match kind {
        StorageFull | QuotaExceeded | FileTooLarge | OutOfMemory => RunError::Exhausted(message),
        _ => RunError::Unavailable(message),
    }
}

impl From<FileError> for RunError {
    fn from(error: FileError) -> Self {
        of_host(error.cause.kind(), error.to_string())
    }
}

impl From<ProcessError> for RunError {
    fn from(error: ProcessError) -> Self {
        match &error {
            ProcessError::Cancelled => Self::Cancelled,
            ProcessError::Exhausted { .. } => Self::Exhausted(error.to_string()),
            ProcessError::Start { cause, .. } => of_host(cause.kind(), error.to_string()),
        }
    }
}
