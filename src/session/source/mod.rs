//! Opens a binary, or compiles a source file with the user's own compilers.
//!
//! A file with SPIR-V's magic number is a module, whatever its name. For any other, the extension
//! or `--language` chooses a compiler, which runs without optimisation so that functions and names
//! survive.
//!
//! spvsect has no compiler of its own. A file is compiled by itself, without the defines and
//! include paths of its project, unless `--compiler-flags` gives them.

mod binary_name;
mod compilers;
mod error;
mod language;
mod opening;

pub use binary_name::check_binary_name;
pub use error::OpenError;
pub use language::Language;
pub use opening::{open, open_for};
