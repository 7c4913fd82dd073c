//! The Vulkan back end. A driver is loaded only in a child process, so that its crash or hang is
//! an answer: `parent` starts the child, `job` is what they exchange, and the rest runs in it.
//!
//! `execute` is the course of one run: choose the features, check the limits, create the resources
//! and the pipeline, submit, and read everything back. A module that asks for more than the device
//! has is refused, since it would look like a bug in the driver.
//!
//! One run is one dispatch or one draw. Comparing the results is left to `run`.

mod attachments;
mod child;
mod convert;
mod cooperative;
mod demands;
mod descriptors;
mod execute;
mod failure;
mod features;
mod formatless;
mod gpu;
mod graphics;
mod idle_capabilities;
mod images;
mod instance;
mod job;
mod limits;
mod losses;
mod paint;
mod parent;
mod prerequisites;
mod promoted;
mod requirements;
mod sampling;
mod scene;
mod vertices;

pub use child::serve;
pub use job::INVALID_USE;
pub use job::Selector;
pub use losses::LOSSES_PER_MINUTE;
pub use parent::{CACHES_OFF, CHILD_COMMAND, Vulkan};
pub use prerequisites::Prerequisites;
