//! Which instruction goes wrong first.

mod grafting;
mod naming;
mod on_device;
mod phase;
mod refusal;

pub use phase::find;
