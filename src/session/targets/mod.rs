//! Finds the functions and calls that a step names, and hands them to its pass.

mod calls;
mod functions;
mod resolver;
mod workarounds;

pub use calls::InlineTarget;
pub use resolver::Targets;
