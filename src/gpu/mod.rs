//! Runs shaders on Vulkan.

mod settings;

pub use settings::{RunSettings, Tolerance};
