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
    #[serde(default)]
    pub subgroup_sizes: SubgroupSizes,
    /// The precision of filter weights.
    pub sub_texel_bits: Option<u32>,
    #[serde(default)]
    pub robustness: Robustness,
}

/// How many invocations a device may put in a subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct SubgroupSizes {
    pub least: u32,
    /// What a shader is told, even if fewer of its invocations run together.
    pub stated: u32,
    pub most: u32,
}

impl SubgroupSizes {
    pub const ANY: Self = Self { least: 4, stated: 32, most: 128 };

    pub fn only(self) -> Option<u32> {
        if self.least == self.most { Some(self.least) } else { None }
    }
}

impl Default for SubgroupSizes {
    fn default() -> Self {
        Self::ANY
    }
}

/// The accesses out of bounds whose result a device defines: reads give zero, and stores are dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Robustness {
    /// `robustBufferAccess2`.
    pub buffers: bool,
    /// `robustImageAccess2`.
    pub images: bool,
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
