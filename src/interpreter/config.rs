//! What a run may take, and what is known of the device that it stands for.

use std::time::Duration;

use crate::host::process::Cancel;

#[derive(Clone, Copy, Debug)]
pub struct Config<'a> {
    /// `None`, here and below, allows whatever any device may choose.
    pub subgroup_size: Option<u32>,
    /// Vulkan's `subTexelPrecisionBits`.
    pub sub_texel_bits: Option<u32>,
    /// The integer operations that each of 64 invocations may run; slower ones count as several.
    /// A workgroup shares this out, so that fewer invocations get up to 16 times as much each.
    pub step_budget: u64,
    /// Runs only the workgroup of this invocation, or in a stage without workgroups only its warp.
    pub only_around: Option<[u32; 3]>,
    /// 0 for as many as there are cores.
    pub threads: usize,
    pub timeout: Duration,
    pub cancel: &'a Cancel,
}

impl<'a> Config<'a> {
    pub const STEP_BUDGET: u64 = 1 << 25;

    pub fn new(timeout: Duration, cancel: &'a Cancel) -> Self {
        let step_budget = Self::STEP_BUDGET;
        Self {
            subgroup_size: None,
            sub_texel_bits: None,
            step_budget,
            only_around: None,
            threads: 0,
            timeout,
            cancel,
        }
    }
}
