//! Observations by content, written down as they come so that a hunt can be resumed.

mod file;
pub mod version_1;

pub use file::{FILE_NAME, Journal, JudgeRun};
