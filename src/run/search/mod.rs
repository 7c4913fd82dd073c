//! Searches for inputs that matter: ones that reach more blocks, write something, end and stay
//! defined. The interpreter's coverage guides it.

mod choice;
mod explorer;
mod knobs;
mod recipe;
mod trial;
mod unreached;

pub use choice::{InputSearch, search_inputs};
pub use unreached::NeverRan;
