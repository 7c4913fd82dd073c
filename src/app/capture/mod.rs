//! Turns what the layer copied of a dispatch or a draw into a `run:` section.

mod addresses;
mod collector;
mod descriptors;
mod draft;
mod vertices;

pub use collector::{Captured, Collector, Wanted};
