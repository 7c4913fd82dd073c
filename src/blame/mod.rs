//! Finds the instruction at which a shader goes wrong: against a good build, or on a driver.

mod builds;
mod dataflow;
mod device_log;
mod divergence;
mod hunks;
mod mixture;
mod suspect;
mod tracing;

pub use builds::Builds;
pub use device_log::{Confirmation, Logged, WrongRun, first_forbidden_value};
pub use divergence::{divergence_in, first_divergence};
pub use mixture::Mixer;
pub use suspect::{Grounds, Suspect, Suspects};
