//! What a back end says about the device that it ran on.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct DeviceInfo {
    pub index: usize,
    pub name: String,
    /// Such as `discrete_gpu` or `cpu`.
    pub kind: String,
    pub driver: String,
    pub driver_version: String,
    /// Empty for the interpreter.
    pub vulkan_version: String,
    /// `None` where it may vary from shader to shader.
    pub subgroup_size: Option<u32>,
    /// The precision of filter weights.
    pub sub_texel_bits: Option<u32>,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, driver, driver_version, vulkan_version, .. } = self;
        if vulkan_version.is_empty() {
            return write!(formatter, "the {name} of {driver} {driver_version}");
        }
        write!(formatter, "{name}, driver {driver} {driver_version}, Vulkan {vulkan_version}")
    }
}
