//! Searches for inputs that matter: ones that reach more blocks, write something, end and stay
//! defined. The interpreter's coverage guides it.
//!
//! `explorer` starts from the made-up inputs, changes a few `knobs` at a time, and keeps each set
//! that reaches a new block. `choice` then picks a few sets that together cover the most.
//!
//! It never changes a value that the user gave. It has a fixed budget and no solver, so code behind
//! a rare condition may never run; `unreached` reports that.

mod choice;
mod explorer;
mod knobs;
mod recipe;
mod trial;
mod unreached;

pub use choice::{InputSearch, search_inputs};
pub use unreached::NeverRan;
