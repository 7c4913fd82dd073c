//! Reduces two builds of one shader that are too unlike to be given the same edits.
//!
//! Each build is edited by itself, under one rule: it still writes exactly what it wrote. So the
//! pair never differs by our doing. Both builds are run on the interpreter, for the one invocation
//! that goes wrong, and a value counts as shared if its bits occur in both runs. Values that both
//! builds compute give way to constants or to a buffer that both read, and the code that computes
//! any other value stays.

mod alone;
mod course;
mod descent;
mod first_round;
mod inputs;
mod launch;
mod outputs;
mod pair;
mod stores;

pub use course::reduce_builds;
