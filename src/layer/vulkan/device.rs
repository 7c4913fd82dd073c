//! What the layer keeps for each instance and device.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::abi::{GetFunction, Handle, Status, dispatch_key};
use super::functions::{DeviceFunctions, DrawFunctions, InstanceFunctions, NamingFunctions};
use crate::capture::StagedCopy;
use crate::descriptors::Descriptors;
use crate::holds::Holds;
use crate::protocol::{LayerConfig, SubgroupControl};
use crate::recording::Recording;
use crate::resources::{Image, Resources};
use crate::shaders::Shaders;
use crate::submissions::Submissions;

pub struct Registry<T>(RwLock<BTreeMap<usize, Arc<T>>>);

impl<T> Registry<T> {
    pub unsafe fn get(&self, handle: Handle) -> Option<Arc<T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&dispatch_key(handle)).cloned()
    }

    pub unsafe fn insert(&self, handle: Handle, value: T) {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        all.insert(dispatch_key(handle), Arc::new(value));
    }

    pub unsafe fn remove(&self, handle: Handle) -> Option<Arc<T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner).remove(&dispatch_key(handle))
    }
}

pub static INSTANCES: Registry<Instance> = Registry(RwLock::new(BTreeMap::new()));
pub static DEVICES: Registry<Device> = Registry(RwLock::new(BTreeMap::new()));

/// The device behind a hook's first argument.
macro_rules! device_of {
    ($handle:expr) => {
        match $crate::vulkan::device::DEVICES.get($handle) {
            Some(device) => device,
            None => return $crate::vulkan::functions::Missing::RESULT,
        }
    };
}

pub(super) use device_of;

pub struct Instance {
    pub handle: Handle,
    pub get: GetFunction,
    pub next: InstanceFunctions,
    pub naming: NamingFunctions,
    /// Settled at the start, since a device's extensions must not change.
    pub hides_binaries: bool,
    pub follows_uses: bool,
    /// Whether it has Vulkan 1.2, or else what the application asked for.
    pub is_raised: bool,
}

/// Gives a command buffer of the layer's own its dispatch table.
pub type SetLoaderData = unsafe extern "system" fn(Handle, Handle) -> Status;

/// Those that the application enabled, and that change what the layer may do.
pub struct Features {
    pub imageless_framebuffers: bool,
    /// For depth and for stencil.
    pub separate_layouts: bool,
}

pub struct Device {
    pub handle: Handle,
    pub physical: Handle,
    pub instance: Arc<Instance>,
    pub get: GetFunction,
    pub set_loader_data: Option<SetLoaderData>,
    pub next: DeviceFunctions,
    pub draws: DrawFunctions,
    /// spvsect's number for it.
    pub number: u32,
    /// Absent unless uses are followed.
    pub log: Option<Staging>,
    pub config: LayerConfig,
    pub features: Features,
    /// Absent unless the layer has enabled it.
    pub subgroup_control: Option<SubgroupControl>,
    pub state: Mutex<State>,
}

/// A buffer that the host can read.
#[derive(Clone, Copy, Default)]
pub struct Staging {
    pub buffer: u64,
    pub memory: u64,
    pub mapped: usize,
    pub size: u64,
    /// For a buffer that shaders can reach.
    pub address: Option<u64>,
    /// The host's own pages, if the memory was imported from those.
    pub pages: Option<usize>,
}

/// What lasts of a command buffer from one recording to the next.
pub struct CommandBuffer {
    pub pool: u64,
    pub is_secondary: bool,
    pub name: String,
}

#[derive(Default)]
pub struct State {
    pub shaders: Shaders,

    pub resources: Resources,
    pub holds: Holds,
    pub descriptors: Descriptors,
    pub recordings: HashMap<Handle, Recording>,
    pub command_buffers: HashMap<Handle, CommandBuffer>,
    pub render_pass_names: HashMap<u64, String>,
    /// For each compute variant, how many dispatches to record before spvsect is asked again.
    pub skipped_dispatches: HashMap<u32, u32>,
    /// Each staging buffer lasts until no command buffer has its copy any more.
    pub copies: Vec<(Arc<StagedCopy>, Staging)>,
    pub submissions: Submissions,

    pub queue_families: HashMap<Handle, u32>,
    /// What the images of each are like, and their handles.
    pub swapchains: HashMap<u64, (Image, Vec<u64>)>,
}

impl Device {
    /// A fault in the bookkeeping must not take the application down.
    pub fn track<T: Default>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        catch_unwind(AssertUnwindSafe(|| action(&mut state))).unwrap_or_default()
    }

    pub fn record(&self, commands: Handle, action: impl FnOnce(&mut Recording, &Descriptors)) {
        if self.log.is_some() || self.config.sets_driver {
            self.track(|it| action(it.recordings.entry(commands).or_default(), &it.descriptors));
        }
    }
}
