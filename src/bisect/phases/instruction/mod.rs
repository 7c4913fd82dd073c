//! Which instruction goes wrong first.

mod grafting;
mod naming;
mod phase;

pub use phase::find;
