//! What the layer and spvsect say to each other. Both are compiled from these files.
//!
//! Each request is a connection of its own, so threads and forked children share nothing.
//!
//! The layer asks and spvsect answers. `messages` declares both, and `wire` encodes them.
//!
//! There is no version, since both ends come from one build. Only the standard library may be used
//! here, because the layer is compiled without Cargo.

pub mod log_layout;
mod messages;
pub mod transport;
mod wire;

pub use messages::*;
pub use wire::Wire;
