//! Which instruction goes wrong first.
//!
//! The work is done in `blame`, and this chooses which of its methods applies. The two sides are
//! the good module and the bad one, such as those before and after a pass. If the built-in runner
//! judges, their values can be compared, or a driver's can be logged. If a command or a person
//! judges, no values are seen. The hunt then judges good modules into which parts of the bad one
//! have been copied.
//!
//! An instruction is decided only if an experiment upholds it. A crash or a hang has no values, and
//! is left to `needed`.

mod grafting;
mod naming;
mod on_device;
mod phase;
mod refusal;

pub use phase::find;
