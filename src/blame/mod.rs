//! Finds the instruction at which a shader goes wrong: against a good build, or on a driver.
//!
//! Against a good build, one invocation that goes wrong is recorded in both. `alignment` pairs the
//! two recordings, which is a guess. Where they part, `hypotheses` proposes changes to the good
//! build, and `experiment` runs each: a hypothesis is confirmed if the good build then gives the
//! bad one's outputs. `search`, `examination` and `trials` drive this for a whole dispatch or draw,
//! an invocation and a group of hypotheses. `conclusion` decides an instruction only if no other is
//! confirmed as well.
//!
//! This assumes one fault, which the interpreter can see. With several, or with one that no small
//! change imitates, the answer is a guess and says so.
//!
//! A test command says only good or bad, and shows no values. For that, `hunks` splits the change
//! between the builds into small parts, and `mixture` builds modules that have only some of them,
//! so that a search can find the part that brings the bug. For a driver's fault there is no good
//! build, and `device_log` has the driver log its values instead.

mod alignment;
mod builds;
mod conclusion;
mod device_log;
mod examination;
mod experiment;
mod hunks;
mod hypotheses;
mod mixture;
mod normal_form;
mod search;
mod suspect;
#[cfg(test)]
mod tests;
mod trials;

pub use builds::Builds;
pub use device_log::{Confirmation, Logged, WrongRun, first_forbidden_value};
pub use mixture::Mixer;
pub use search::{divergence_in, first_divergence};
pub use suspect::{Grounds, Suspect, Suspects, without_result};
