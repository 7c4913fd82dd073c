//! A hunt: proposes variants of a module, asks a judge about each, and writes the report.

mod call_site;
mod case;
mod commands;
mod confirm;
mod court;
mod culprit;
mod dump;
mod exhibit;
mod folder;
mod functions;
mod hunt;
mod journal;
mod markdown;
mod observer;
mod pipeline;
mod prober;
mod processor;
mod report;
mod reproducer;
mod settings;
mod survey;
mod variants;
mod workaround;
mod writing;

pub use folder::bisect_folder;
pub use hunt::bisect_module;
pub use observer::{Answer, ManualQuestion, Observer, Phase, Progress};
pub use report::{Conclusion, Report};
pub use settings::{HuntSettings, JudgeChoice};

use crate::judge::JudgeError;
use crate::passes::PassError;
use crate::session::{PlanError, StepError, StepFailure};

/// Why a hunt ended without a report.
pub type HuntError = JudgeError;

type Result<T> = std::result::Result<T, HuntError>;

fn abort<T>(message: impl Into<String>) -> Result<T> {
    Err(HuntError::Abort(message.into()))
}

impl From<StepFailure> for JudgeError {
    fn from(failure: StepFailure) -> Self {
        if matches!(failure.error, StepError::Cancelled) {
            Self::Cancelled
        } else {
            Self::Abort(failure.to_string())
        }
    }
}

impl From<PassError> for JudgeError {
    fn from(error: PassError) -> Self {
        Self::Abort(error.to_string())
    }
}

impl From<PlanError> for JudgeError {
    fn from(error: PlanError) -> Self {
        Self::Abort(error.to_string())
    }
}
