//! What a failed Vulkan call means.

use ash::prelude::VkResult;
use ash::vk;

use crate::workload::{Result, RunError, refused};

pub trait Doing<T> {
    /// Says what a failed call was for. Running out of memory is no fault of the driver.
    fn doing(self, what: &str) -> Result<T>;
}

impl<T> Doing<T> for VkResult<T> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|code| match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_TOO_MANY_OBJECTS => {
                refused(format!("the device has too little memory to {what}"))
            }
            _ => RunError::Crashed(format!("the driver failed to {what}: VK_{code:?}")),
        })
    }
}
