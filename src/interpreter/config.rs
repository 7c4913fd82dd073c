//! What a run may take, and what is known of the device that it stands for.

use std::time::Duration;

use crate::host::process::Cancel;
use crate::workload::{Robustness, SubgroupSizes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subgroups {
    /// The result allows for every way in which a device with these sizes may form them.
    Among(SubgroupSizes),
    /// They have this size, and are filled with consecutive invocations.
    Fixed(u32),
}

impl Subgroups {
    /// One of the ways that these allow.
    pub fn fixed(self) -> Self {
        match self {
            Self::Among(sizes) => Self::Fixed(sizes.stated),
            Self::Fixed(_) => self,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Config<'a> {
    pub subgroups: Subgroups,
    /// Vulkan's `subTexelPrecisionBits`. `None` allows whatever any device may have.
    pub sub_texel_bits: Option<u32>,
    pub robustness: Robustness,
    /// Whether a store past a buffer's end changes nothing, although it is reported as undefined.
    pub drops_stray_stores: bool,
    /// The integer operations that each of 64 invocations may run; slower ones count as several.
    /// A workgroup shares this out, so that fewer invocations get up to 16 times as much each.
    pub step_budget: u64,
    /// Runs only the workgroup of this invocation, or in a stage without workgroups only its warp.
    pub only_around: Option<[u32; 3]>,
    /// How many of those run, counting on from that one.
    pub groups_around: u64,
    /// 0 for as many as there are cores.
    pub threads: usize,
    pub timeout: Duration,
    pub cancel: &'a Cancel,
}

impl<'a> Config<'a> {
    pub const STEP_BUDGET: u64 = 1 << 25;

    /// It allows whatever any device may do.
    pub fn new(timeout: Duration, cancel: &'a Cancel) -> Self {
        Self {
            subgroups: Subgroups::Among(SubgroupSizes::ANY),
            sub_texel_bits: None,
            robustness: Robustness::default(),
            drops_stray_stores: false,
            step_budget: Self::STEP_BUDGET,
            only_around: None,
            groups_around: 1,
            threads: 0,
            timeout,
            cancel,
        }
    }

    /// For a run that follows what one ordinary device does, and gives no verdict on any other.
    pub fn on_one_device(self) -> Self {
        Self { subgroups: self.subgroups.fixed(), drops_stray_stores: true, ..self }
    }
}
