//! Tells a run that was refused from one that must end the hunt.

use crate::judge::{JudgeError, Result};
use crate::workload::RunError;

/// A shader that the interpreter or the device will not take is no reason to stop.
pub fn unless_refused<T>(result: Result<T, RunError>) -> Result<Result<T, RunError>> {
    match result {
        Err(error @ (RunError::Cancelled | RunError::Exhausted(_))) => Err(JudgeError::from(error)),
        other => Ok(other),
    }
}
