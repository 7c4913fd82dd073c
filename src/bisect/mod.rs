//! A hunt: proposes probes, asks a judge about each, and writes the report.
//!
//! A probe is a list of steps. The `prober` applies it, validates the result and passes it to the
//! judge, and `verdicts` remembers and confirms the answers. The `phases` choose the probes, and
//! each adds to the `findings`, from which `report` is written. `single`, `folder`, `application`
//! and `command` are the ways to start.
//!
//! A search believes each verdict once, and only those that the answer rests on are repeated. One
//! hunt follows one bug: a candidate that fails in another way is skipped.

mod application;
mod check;
mod command;
mod context;
mod cures;
mod findings;
mod folder;
mod guide;
mod guilty;
mod input_source;
mod journal;
mod origins;
mod phases;
mod prepared;
mod probe;
mod prober;
mod progress;
mod recheck;
mod remarks;
mod remedies;
mod report;
mod scheduler;
mod settings;
mod single;
mod time_limit;
mod verdicts;

pub use application::{SHADERS, bisect_application, settings_for};
pub use check::{
    Check, CheckOutcome, CheckReport, Finding, SHADER_FILE, SavedCheck, SavedInstruction,
};
pub use command::bisect_command;
pub use cures::known_switches;
pub use folder::bisect_folder;
pub use input_source::InputSource;
pub use progress::{Observer, Progress};
pub use recheck::{Recheck, RecheckOutcome, recheck, recheck_command};
pub use report::{Conclusion, INPUT_FILE, OPTIONS_FILE, Report, SavedFinding};
pub use settings::{Course, HuntSettings};
pub use single::{bisect_builds, bisect_module};
