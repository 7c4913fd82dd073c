//! The log of a shader's boundary: all that an invocation takes from outside, and all that it
//! gives.
//!
//! Loads, image accesses, derivatives and subgroup operations all count as outside. An invocation
//! can therefore be run again from its log alone, however its resources were bound.
//!
//! `prepare` narrows a module to one entry point, and `boundary` lists what is logged where.
//! `instrument` adds the code that logs. The log buffer is divided into `slots`, each with room for
//! one invocation. A sampled invocation claims one, and logs nothing if none is left. Every
//! invocation also raises `alarms`: it marks its part of the picture if it makes a NaN, divides by
//! zero or the like, so that later logs are taken there.
//!
//! `isolate` cuts the shader off from the outside, for the interpreter to run beside logs, and
//! `replay` turns that into a module that any device can run.
//!
//! The log trusts what comes in, so it cannot show a wrong fetch, filter or interpolation, or a
//! race.

mod alarms;
mod boundary;
mod instrument;
mod isolate;
mod prepare;
mod replay;
mod slots;
#[cfg(test)]
mod tests;

pub use boundary::{Bound, Boundary, Destination, Length, LoggedValue, Role};
pub use instrument::instrumented;
pub use isolate::{Isolated, Placeholder};
pub use replay::{Emphasis, Replay};
