//! Runs a lowered program for the invocations of a warp.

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
