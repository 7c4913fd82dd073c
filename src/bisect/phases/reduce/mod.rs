//! Reduces the reproducer, and names the instructions that a crash or invalid output needs.

mod blame;
mod oracle;
mod phase;

pub use phase::find;
