//! Makes a module smaller for as long as it is valid, stays well defined and shows its bug.
//!
//! The large cuts come first: one output, one invocation, and the earliest value that shows the
//! bug. Sweeps of small edits then finish the work. Every edit is a step.
//!
//! It asks an oracle whether each candidate still shows the bug, and assumes that the answers are
//! repeatable. It stops at a budget of questions, so the result is small but need not be the
//! smallest.

mod agreement;
mod behaviour;
mod builds;
mod candidate;
mod counterparts;
mod course;
mod descent;
mod finishing;
mod inputs;
mod invocation;
mod opening;
mod opportunities;
mod reducer;
mod repetition;
mod safety;
mod sweep;
mod task;
mod twin;

pub use builds::reduce_builds;
pub use candidate::{Candidate, size};
pub use counterparts::Counterparts;
pub use course::{Reduced, reduce};
pub use task::{Budget, BugShown, Interface, Oracle, Task};
