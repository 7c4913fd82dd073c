//! Tells the guilty function from its callers, and from functions that merely feed it.

mod examination;
mod guesses;
mod imports;
mod phase;
mod ranking;

pub use phase::find;
