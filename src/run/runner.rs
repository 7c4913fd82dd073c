//! Runs a module and its variants on one device.

use std::time::Duration;

use super::device::Device;
use crate::host::process::Cancel;
use crate::ir::Module;
use crate::workload::{Inputs, Outputs, Result, Work};

/// What all the runs of a comparison share.
pub struct Runner<'a> {
    pub inputs: &'a Inputs,
    pub device: &'a Device,
    /// For compiling and running together.
    pub timeout: Duration,
    pub cancel: &'a Cancel,
}

impl Runner<'_> {
    pub fn run(&self, module: &Module) -> Result<Outputs> {
        self.perform(module, self.inputs.work_for(module)?)
    }

    pub(super) fn perform(&self, module: &Module, work: Work) -> Result<Outputs> {
        self.device.back_end().run(module, self.inputs, &work, self.timeout, self.cancel)
    }
}
