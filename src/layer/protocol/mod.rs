//! What the layer and spvsect say to each other. Both are compiled from these files.
//!
//! Each request is a connection of its own, so threads and forked children share nothing.

pub mod log_layout;
mod messages;
pub mod transport;
mod wire;

pub use messages::*;
pub use wire::Wire;
