//! A reference interpreter: runs a shader with no driver, and knows what else Vulkan allows.
//!
//! `lower` turns an entry point into a `program` of operations on scalars. The `machine` runs that
//! for 64 invocations at a time, and `stages` gives each its inputs. Each scalar is a `value` that
//! carries its range through `arithmetic` and `memory`, and `verdict` says what Vulkan allows for
//! those that reach the outputs.
//!
//! It runs one stage on one set of inputs, so it says nothing of code that those do not reach. It
//! refuses ray stages and OpenCL kernels. Where Vulkan sets no bound on an error, it accepts any
//! value, and so cannot see a fault there. docs/interpreter.md has the whole model.

mod allowed;
mod arithmetic;
mod config;
mod formations;
mod interpret;
mod lower;
mod machine;
mod memory;
mod program;
mod stages;
#[cfg(test)]
mod tests;
mod tracer;
mod value;
mod verdict;

pub use allowed::{Allowed, Determinacy};
pub use config::{Config, Subgroups};
pub use interpret::{interpret, interpret_beside, interpret_pinned, trace};
pub use machine::{Reach, WARP_SIZE};
pub use tracer::{Location, Step, Traced, Tracer};
pub use value::{Cause, Reason};
pub use verdict::{
    Coverage, Explanation, InstructionLocation, Interpretation, OneWay, StopReason, Stopped,
    Undefined,
};
