//! The instruction behind a bug that has no wrong value to trace, such as a crash or a hang.
//!
//! Each instruction of the smallest reproducer is knocked out in turn. The bug also disappears
//! without the instructions that feed the guilty one, and without those that keep it alive. Two
//! more tests tell them apart: a value that only feeds it does not show the bug when nothing else
//! uses it, and removing an instruction that only keeps it alive leaves the guilty one as dead
//! code.

mod knockout;
mod phase;
mod search;

pub use phase::find;
pub use search::cures;
