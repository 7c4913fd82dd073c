//! Opens a binary, or compiles a source file with the user's own compilers.

mod binary_name;
mod compilers;
mod error;
mod language;
mod opening;

pub use binary_name::check_binary_name;
pub use error::OpenError;
pub use language::Language;
pub use opening::{open, open_for};
