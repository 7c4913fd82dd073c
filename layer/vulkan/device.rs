//! What the layer keeps for each instance and device.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::abi::{GetFunction, Handle, Status, dispatch_key};
use super::functions::{DeviceFunctions, InstanceFunctions, UncapturedDraws};
use crate::capture::Plan;
use crate::descriptors::Descriptors;
use crate::holds::Holds;
use crate::protocol::Orders;
use crate::recording::Recording;
use crate::resources::{Image, Resources};
use crate::shaders::Shaders;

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
    /// Settled at the start, since a device's extensions must not change.
    pub hides_binaries: bool,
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
    pub uncaptured: UncapturedDraws,
    pub orders: Orders,
    pub features: Features,
    pub state: Mutex<State>,
}

/// A buffer that the host can read.
#[derive(Clone, Copy, Default)]
pub struct Staging {
    pub buffer: u64,
    pub memory: u64,
    pub mapped: usize,
    pub size: u64,
    /// Set once the copies into it are done.
    pub event: u64,
}

#[derive(Default)]
pub struct State {
    pub shaders: Shaders,

    pub resources: Resources,
    pub holds: Holds,
    pub descriptors: Descriptors,
    pub recordings: HashMap<Handle, Recording>,
    /// Groups of shaders that spvsect wants no more of.
    pub unwanted: HashSet<Vec<u64>>,
    /// Draws whose inputs are copied when their command buffer's render pass ends.
    pub draws: HashMap<Handle, Vec<Plan>>,
    /// Captures that are recorded, and wait for the device.
    pub pending: Vec<(Plan, Staging)>,
    /// They last as long as the device, since a command buffer may be submitted again.
    pub stagings: Vec<Staging>,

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
        if self.orders.captures {
            self.track(|it| action(it.recordings.entry(commands).or_default(), &it.descriptors));
        }
    }
}
