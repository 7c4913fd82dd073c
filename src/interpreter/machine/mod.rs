//! Runs a lowered program for the invocations of a warp.
//!
//! `execute` is the main loop. It applies one operation to every active lane, and passes anything
//! but arithmetic to the file for that subject. A lane branches on the nominal bits of its values,
//! which are those that an ordinary device computes. Where a condition is not exact, `speculation`
//! notes what the other path could have changed.
//!
//! This assumes a program from `lower`. It follows one schedule of the invocations, and leaves the
//! others to the race detector in `memory`.

mod access;
mod control;
mod cooperative;
mod detail;
mod distribution;
mod execute;
mod filter;
mod formation;
mod images;
mod pinning;
mod pointers;
mod quads;
mod reconvergence;
mod record;
mod robustness;
mod sampling;
mod sources;
mod speculation;
mod state;
mod subgroups;
mod texture;
mod tracing;
mod warp;

pub use distribution::Distribution;
pub use formation::{Formation, Numbering};
pub use record::{Halt, Occurrences, Reach, Record};
pub use state::{Machine, Pinning, Setting};
pub use texture::Texture;
pub use warp::{WARP_SIZE, Warp, lanes};
