//! The first wrong value, wrong branch or lost store of a bad build, from two interpreted runs.
//!
//! Ids are not relied on, since a pass renames and an optimised build shares none. The runs are
//! lined up by their values instead:
//!
//! 1. `effects` finds the invocations whose stores differ first.
//! 2. `matching` marks the values of one run that the other computes too. They are right.
//! 3. `twins` finds the earliest of the rest that leads to a wrong store and has a counterpart:
//!    a node of the other run with the same operands, or the same id, and another value.
//! 4. `descent` follows that pair's operands for as long as they differ, and `routing` takes over
//!    where a right value has gone to the wrong place.
//! 5. `omissions` takes over where the bad run simply lacks something.
//! 6. `reenactment` tries `mutations` of the good build, for a fault that was folded away.

mod descent;
mod effects;
mod matching;
mod mutations;
mod omissions;
mod recorder;
mod reenactment;
mod routing;
mod runs;
mod twins;
mod vote;
mod watcher;

pub use vote::{divergence_in, first_divergence};
