//! The machine that spvsect runs on: files, child processes, outside tools and the terminal's text.

pub mod digest;
pub mod exhaustion;
pub mod files;
pub mod process;
pub mod recent;
pub mod scratch;
pub mod shell;
pub mod shutdown;
pub mod text;
pub mod tools;
pub mod wording;
