//! The `edit` step: one function as assembly, written by hand and put in the place of the old one.
//!
//! The user edits the function as `spvsect show` prints it. Each name in the text is mapped to the
//! id that it had, new names get new ids, and spirv-as assembles the result.
//!
//! This needs spirv-as. It replaces one function, and can add declarations but not change them.

mod assemble;
mod words;

pub use assemble::{TextMistake, apply_file, apply_text, text_of};
