//! Reduces the reproducer.

mod oracle;
mod phase;

pub use phase::find;
