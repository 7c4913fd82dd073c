//! The JSON of a run that gave no outputs.

use serde::Serialize;

use crate::workload::{FaultKind, RunError};

#[derive(Serialize)]
pub struct Failure<'a> {
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    message: &'a str,
}

impl<'a> Failure<'a> {
    pub fn of(error: &'a RunError) -> Self {
        let (outcome, cause, message) = match error {
            RunError::Fault(fault) => {
                let (outcome, cause) = match fault.kind {
                    FaultKind::CompilerCrash => ("crashed", "compiling"),
                    FaultKind::RunCrash => ("crashed", "running"),
                    FaultKind::DeviceLost => ("crashed", "device_lost"),
                    FaultKind::CompilerHang => ("hung", "compiling"),
                    FaultKind::RunHang => ("hung", "running"),
                };
                (outcome, Some(cause), fault.message.as_str())
            }
            RunError::Refused(message) => ("refused", None, &**message),
            RunError::Settings(message) => ("settings", None, &**message),
            RunError::NoVulkan(message) => ("unavailable", Some("no_vulkan"), &**message),
            RunError::NoSuchDevice(message) => ("unavailable", Some("no_such_device"), &**message),
            RunError::Exhausted(message) => ("unavailable", Some("exhausted"), &**message),
            RunError::Unavailable(message) => ("unavailable", None, &**message),
            RunError::Cancelled => ("cancelled", None, "cancelled"),
        };
        Self { outcome, cause, message }
    }
}
