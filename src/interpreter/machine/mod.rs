//! Runs a lowered program for the invocations of a warp.

mod access;
mod control;
mod detail;
mod execute;
mod filter;
mod images;
mod pointers;
mod quads;
mod record;
mod sampling;
mod speculation;
mod state;
mod subgroups;
mod texture;
mod tracing;
mod warp;

pub use record::{Halt, Reach, Record};
pub use state::{Machine, Setting};
pub use texture::Texture;
pub use warp::{WARP_SIZE, Warp, lanes};
