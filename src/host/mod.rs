//! The machine that spvsect runs on: files, child processes, outside tools and the terminal's text.
//!
//! Everything that differs between systems is in `unix` and `windows`, which offer the same
//! functions under the name `system`. Only the Vulkan layer, which cannot use this folder, has such
//! code of its own.
//!
//! Child processes start only in `process`, so that a tool or a test has a time limit and does not
//! outlive spvsect. Only what the user runs in the foreground, such as an editor or an application,
//! has no limit. Nothing here reads SPIR-V; `tools` only finds and starts the programs that do.

pub mod allocator;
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
#[cfg(unix)]
pub mod unix;
#[cfg(windows)]
pub mod windows;
pub mod wording;

/// All that differs between systems. Both folders have the same files, with the same items.
#[cfg(unix)]
pub use unix as system;
#[cfg(windows)]
pub use windows as system;
