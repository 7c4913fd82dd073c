//! What a way of running shaders must offer.

use std::time::Duration;

use crate::host::process::Cancel;
use crate::ir::Module;
use crate::vulkan::Vulkan;
use crate::workload::{DeviceInfo, Inputs, Outputs, Result, Work};

/// What ends a run early.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// For compiling and running together.
    pub timeout: Duration,
    pub cancel: &'a Cancel,
}

pub trait BackEnd {
    fn devices(&self) -> Result<Vec<DeviceInfo>>;

    fn run(
        &self,
        module: &Module,
        inputs: &Inputs,
        work: &Work,
        limits: Limits<'_>,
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
        limits: Limits<'_>,
    ) -> Result<Outputs> {
        self.run(module, inputs, work, limits.timeout, limits.cancel)
    }
}
