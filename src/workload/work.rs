//! What a back end is to launch, and the resources that it binds.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::data::{Image, Role};
use super::reflect::{Descriptor, Sampling};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Work {
    pub entry_point: String,
    pub launch: Launch,
    pub shared_bytes: u64,
    pub slots: Vec<Slot>,
    pub resources: Vec<Resource>,
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "stage")]
pub enum Launch {
    GLCompute {
        dispatch: [u32; 3],
        workgroup: [u32; 3],
    },
    Fragment {
        size: [u32; 2],
        /// Draws the pixels from last to first.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        backwards: bool,
    },
}

/// One binding of the pipeline's layout.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub descriptor: Descriptor,
    pub count: u32,
    /// Whether `count` is our own choice, which the device's limits may lower.
    pub open: bool,
    pub sampling: Sampling,
    /// The elements take these in turn, starting over if there are more elements.
    pub resources: Range<usize>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Resource {
    pub role: Role,
    pub descriptor: Option<Descriptor>,
    pub image: Option<Image>,
    /// Within all the resources' bytes, laid end to end.
    pub bytes: Range<usize>,
    /// Whether the shader's code writes it.
    pub written: bool,
}

impl Resource {
    /// A miscompiled shader may write what the original does not, so this asks only if it can.
    pub fn is_output(&self) -> bool {
        self.descriptor.map_or(self.role != Role::PushConstants, Descriptor::is_storage)
    }
}

/// A place in one resource that holds the device address of another.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Link {
    pub holder: usize,
    pub offset: usize,
    pub target: usize,
}
