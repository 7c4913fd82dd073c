//! Opens a binary, or compiles a source file with the user's own compilers.

mod compilers;
mod error;
mod language;
mod opening;

pub use error::OpenError;
pub use language::Language;
pub use opening::{open, open_for};
