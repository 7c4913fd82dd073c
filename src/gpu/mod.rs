//! Runs compute and fragment shaders on Vulkan, with inputs made up from their interface.
//!
//! [`specialize`] the module, make [`Inputs`] from it once, [`Runner::run`] it and any variant of
//! it on those, and [`compare`] the [`Outputs`]. Before blaming a difference on anything,
//! [`Runner::vet`] the reference. Only the child process, in `vulkan`, loads a driver.

mod data;
mod device;
mod error;
mod inputs;
mod job;
mod outputs;
mod reflect;
mod runner;
mod settings;
mod specialize;
mod vet;
mod vulkan;

pub use data::{ItemSummary, Picture};
pub use device::{Device, DeviceInfo};
pub use error::RunError;
pub use inputs::{Inputs, InputsSummary};
pub use outputs::{ComparedPictures, Comparison, Outputs, compare, compare_pictures};
pub use runner::{CHILD_COMMAND, Runner, list_devices};
pub use settings::{RunSettings, Tolerance};
pub use specialize::{specialize, specialize_where_present};
pub use vet::{Cause, Doubt};
pub use vulkan::serve;
