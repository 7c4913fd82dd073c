//! Finds the functions and calls that a step names, and hands them to its pass.
//!
//! A step names functions as a user would: by name, glob or id. `Targets` resolves those against
//! the module that the step is applied to, calls the pass, and adds its own warnings to the pass's
//! notes.
//!
//! A name that matches nothing is an error, except over a folder, where it need match only in some
//! module.

mod calls;
mod functions;
mod resolver;
mod workarounds;

pub use calls::InlineTarget;
pub use resolver::Targets;
