//! Which instruction goes wrong first.
//!
//! The work is done in `blame`, and this chooses which of its methods applies. If the runner
//! judges, the two sides' values can be compared, or a driver's can be logged. If a command or a
//! person judges, only mixing the two sides is left.
//!
//! An instruction is decided only if an experiment upholds it. A crash or a hang has no values, and
//! is left to `needed`.

mod grafting;
mod naming;
mod on_device;
mod phase;
mod refusal;

pub use phase::find;
