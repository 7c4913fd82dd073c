//! What a way of running shaders must offer.

use std::time::Duration;

use crate::host::process::Cancel;
use crate::ir::Module;
use crate::vulkan::Vulkan;
use crate::workload::{DeviceInfo, Inputs, Outputs, Result, Work};

pub trait BackEnd {
    fn devices(&self) -> Result<Vec<DeviceInfo>>;

    fn run(
        &self,
        module: &Module,
        inputs: &Inputs,
        work: &Work,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Outputs>;
}

impl BackEnd for Vulkan {
    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        self.devices()
    }

    fn run(
        &self,
        module: &Module,
        inputs: &Inputs,
        work: &Work,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Outputs> {
        self.run(module, inputs, work, timeout, cancel)
    }
}
