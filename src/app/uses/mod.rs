//! Follows the uses of an application's shaders: each dispatch, and a shader's draws in a render
//! pass.
//!
//! An [`Inspector`] says which uses it wants logs or copies of. The [`Tracker`] turns that into the
//! layer's terms, with `sampling` to share out the log buffer, and hands back what the layer sends.
//! For the terminal interface, a [`Stepper`] keeps the [`Timeline`], pauses the application between
//! frames, and picks pixels.
//!
//! This decides nothing about right and wrong. It sees only what is submitted, and logs only a
//! sample of the invocations.

mod inspector;
mod sampling;
mod stepper;
mod timeline;
mod tracker;
mod variant;

pub use inspector::{CopyChoice, Inspector, Interest, SubmittedUse};
pub use stepper::{Pick, Picked, Stepper, Stop};
pub use timeline::Timeline;
pub use tracker::Tracker;
pub use variant::Variant;
