//! Saves a use of a shader so that it runs without the application.
//!
//! A dispatch becomes a `run:` section with copies of its resources. A draw becomes a module that
//! replays the logs of some invocations, as does a dispatch whose resources cannot be copied.
//!
//! `collector` is the inspector that asks for the first few uses, and writes their files. An input
//! that cannot be copied is named in a warning, and a later run makes it up.

mod addresses;
mod collector;
mod descriptors;
mod dispatch;
mod draft;

pub use collector::{Captured, Collector, FRAMES_AHEAD, Wanted};
pub use dispatch::CopiedDispatch;
