//! What any back end is given and returns: a shader's interface, its inputs and its outputs.
//!
//! [`specialize`] the module and make [`Inputs`] from it once. They give the [`Work`] for it and
//! for any variant of it, which a back end turns into [`Outputs`].
//!
//! `reflect` reads what the module needs, `inputs` fills that, and `data` holds the bytes. Nothing
//! here runs a shader, and no Vulkan type appears.

mod data;
mod device;
mod error;
mod inputs;
mod outputs;
mod reflect;
mod settings;
mod specialize;
mod stages;
mod wiring;
mod work;

pub use data::{
    Address, Attribute, Compare, Filter, Format, Image, Item, ItemSummary, Kind, Leaf, Number,
    Part, Picture, Port, Rate, Role, SAMPLES, Sampler, Scalar, Tolerance, View,
};
pub use device::{DeviceInfo, Robustness, SubgroupSizes};
pub use error::{Fault, FaultKind, Result, RunError, refused};
pub use inputs::{ITEM_BYTE_LIMIT, Inputs, InputsSummary, TOTAL_BYTE_LIMIT};
pub use outputs::{Output, Outputs};
pub use reflect::{Descriptor, NESTING_LIMIT, Sampling, Variable, scalar_type, spec_id};
pub use reflect::{resource_needs, workgroup_invocations};
pub use settings::{BindingSettings, Extent, Key, RunSettings, SlotName, Values};
pub use specialize::{
    conflicting_defaults, specialize, specialize_builds, specialize_where_present, unify_defaults,
};
pub use stages::{Reader, painter};
pub use wiring::{Cell, Wire, Wiring};
pub use work::{Launch, Resource, SCENE, Slot, Work};
