//! Observations by content, written down as they come so that a hunt can be resumed.
//!
//! A verdict is filed under a digest of the candidate and of the judge. So a resumed hunt simply
//! starts over, and finds its earlier answers here. A record is on the disk before the judge
//! starts, which tells a later run what the machine died on.
//!
//! The journal cannot know that a bug has been fixed since. The hunt checks that with its first
//! probe.

mod file;
pub mod version_1;

pub use file::{FILE_NAME, Journal, JudgeRun};
