//! The `edit` step: one function as assembly, written by hand and put in the place of the old one.

mod assemble;
mod words;

pub use assemble::{TextMistake, apply_file, apply_text, text_of};
