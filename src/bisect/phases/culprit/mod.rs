//! Tells the guilty function from its callers, and from functions that merely feed it.
//!
//! The bug needs several functions, but most only call the guilty one or give it a value.
//! `examination` tries each by itself, by keeping it out of line, by stubbing it with other values,
//! or by grafting it: copying its code from the bad module into the good one. `ranking` orders them
//! by the results.
//!
//! A function is called isolated only if a probe showed the bug in it alone. Functions that fail
//! only together stay undecided.

mod examination;
mod guesses;
mod imports;
mod phase;
mod ranking;

pub use phase::find;
