//! The layer's place in the loader's chains: instances, devices, and which functions are hooked.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::Mutex;

use super::abi::{
    Function, GetFunction, Handle, Hook, Opaque, Status, array, chained, chained_as, hooks, text,
};
use super::constants::{PIPELINE_BINARY_EXTENSION, PIPELINE_BINARY_FEATURES, status, structure};
use super::device::{DEVICES, Device, Features, INSTANCES, Instance, SetLoaderData};
use super::functions::{DeviceFunctions, InstanceFunctions, UncapturedDraws};
use super::structures::*;
use super::{
    binding, buffers, capturing, frames, objects, passes, pipelines, sets, substitution,
    uncaptured, views,
};
use crate::client::{ask, is_served};
use crate::protocol::{Orders, Request};

const INTERFACE_VERSION: u32 = 2;
const LINK_INFO: u32 = 0;
const DATA_CALLBACK: u32 = 1;

/// `VkNegotiateLayerInterface`. ash lacks the structures of vk_layer.h.
#[repr(C)]
struct Negotiation {
    s_type: u32,
    p_next: Opaque,
    version: u32,
    get_instance_function: GetFunction,
    get_device_function: GetFunction,
    get_physical_device_function: Option<GetFunction>,
}

/// `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`, up to the first word of their union.
#[repr(C)]
struct LoaderInfo {
    s_type: u32,
    p_next: Opaque,
    function: u32,
    value: Opaque,
}

/// `VkLayerDeviceLink`. An instance's link has another function last, which is not read.
#[repr(C)]
#[derive(Clone, Copy)]
struct Link {
    next: Opaque,
    get_instance_function: GetFunction,
    get_device_function: Option<GetFunction>,
}

/// `VkPhysicalDevicePipelineBinaryFeaturesKHR`.
#[repr(C)]
struct PipelineBinaryFeatures {
    s_type: u32,
    p_next: Opaque,
    pipeline_binaries: u32,
}

#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
unsafe extern "system" fn negotiate(negotiation: *mut Negotiation) -> Status {
    if (*negotiation).version < INTERFACE_VERSION {
        return status::ERROR_INITIALIZATION_FAILED;
    }
    (*negotiation).version = INTERFACE_VERSION;
    (*negotiation).get_instance_function = get_instance_function;
    (*negotiation).get_device_function = get_device_function;
    (*negotiation).get_physical_device_function = None;
    status::SUCCESS
}

const GLOBAL_HOOKS: &[Hook] = hooks! {
    get_instance_function c"vkGetInstanceProcAddr",
    create_instance c"vkCreateInstance",
    create_device c"vkCreateDevice",
};

const INSTANCE_HOOKS: &[Hook] = hooks! {
    get_device_function c"vkGetDeviceProcAddr",
    destroy_instance c"vkDestroyInstance",
    extensions c"vkEnumerateDeviceExtensionProperties",
    features c"vkGetPhysicalDeviceFeatures2",
    features_khr c"vkGetPhysicalDeviceFeatures2KHR",
};

const DEVICE_HOOKS: &[Hook] = hooks! {
    get_device_function c"vkGetDeviceProcAddr",
    destroy_device c"vkDestroyDevice",
};

unsafe fn find(lists: &[&[Hook]], name: *const c_char) -> Function {
    let name = CStr::from_ptr(name);
    let &(_, hook) = lists.iter().copied().flatten().find(|(names, _)| names.contains(&name))?;
    transmute::<*const (), Function>(hook)
}

/// The loader sends a device's functions through the device's own table, so only those of
/// instances and physical devices are hooked here.
unsafe extern "system" fn get_instance_function(handle: Handle, name: *const c_char) -> Function {
    find(&[GLOBAL_HOOKS], name).or_else(|| {
        let next = (INSTANCES.get(handle)?.get)(handle, name)?;
        find(&[INSTANCE_HOOKS], name).or(Some(next))
    })
}

/// A function that the orders do not need is left unhooked, and so costs nothing.
unsafe extern "system" fn get_device_function(handle: Handle, name: *const c_char) -> Function {
    let device = DEVICES.get(handle)?;
    let next = (device.get)(handle, name)?;
    let mut lists = vec![DEVICE_HOOKS, substitution::HOOKS, pipelines::HOOKS];
    if device.orders.captures {
        lists.extend([
            buffers::HOOKS,
            objects::HOOKS,
            sets::HOOKS,
            binding::HOOKS,
            capturing::HOOKS,
            passes::HOOKS,
            uncaptured::HOOKS,
        ]);
    }
    if device.orders.captures || device.orders.frame.is_some() {
        lists.push(views::HOOKS);
    }
    lists.extend(device.orders.frame.map(|_| frames::HOOKS));
    find(&lists, name).or(Some(next))
}

unsafe fn loader_info(chain: Opaque, s_type: u32, function: u32) -> Option<*mut LoaderInfo> {
    let mut all = chained_as(chain, s_type).map(|it| it.cast::<LoaderInfo>().cast_mut());
    all.find(|&info| (*info).function == function)
}

/// Takes the next layer's link, and leaves the one after it for that layer.
unsafe fn take_link(chain: Opaque, s_type: u32) -> Option<Link> {
    let info = loader_info(chain, s_type, LINK_INFO)?;
    let link = *(*info).value.cast::<Link>().as_ref()?;
    (*info).value = link.next;
    Some(link)
}

unsafe extern "system" fn create_instance(
    info: *const InstanceCreateInfo,
    allocator: Opaque,
    out: *mut Handle,
) -> Status {
    type Create = unsafe extern "system" fn(Opaque, Opaque, *mut Handle) -> Status;
    if let Some(link) = take_link((*info).p_next, structure::LOADER_INSTANCE_CREATE_INFO)
        && let get = link.get_instance_function
        && let Some(create) =
            transmute::<Function, Option<Create>>(get(0, c"vkCreateInstance".as_ptr()))
    {
        let result = create(info.cast(), allocator, out);
        if result == status::SUCCESS {
            let next = InstanceFunctions::load(|name| get(*out, name.as_ptr()));
            INSTANCES
                .insert(*out, Instance { handle: *out, get, next, hides_binaries: is_served() });
        }
        return result;
    }
    status::ERROR_INITIALIZATION_FAILED
}

unsafe extern "system" fn destroy_instance(handle: Handle, allocator: Opaque) {
    if let Some(instance) = INSTANCES.remove(handle) {
        instance.next.destroy_instance(handle, allocator);
    }
}

unsafe fn enabled_features(chain: Opaque) -> Features {
    let core = chained::<PhysicalDeviceVulkan12Features>(chain).copied().unwrap_or_default();
    let imageless = chained::<PhysicalDeviceImagelessFramebufferFeatures>(chain)
        .map_or(core.imageless_framebuffer, |it| it.imageless_framebuffer);
    let separate = chained::<PhysicalDeviceSeparateDepthStencilLayoutsFeatures>(chain)
        .map_or(core.separate_depth_stencil_layouts, |it| it.separate_depth_stencil_layouts);
    Features { imageless_framebuffers: imageless != 0, separate_layouts: separate != 0 }
}

unsafe extern "system" fn create_device(
    physical: Handle,
    info: *const DeviceCreateInfo,
    allocator: Opaque,
    out: *mut Handle,
) -> Status {
    type Create = unsafe extern "system" fn(Handle, Opaque, Opaque, *mut Handle) -> Status;
    let (chain, s_type) = ((*info).p_next, structure::LOADER_DEVICE_CREATE_INFO);
    let (Some(instance), Some(link)) = (INSTANCES.get(physical), take_link(chain, s_type)) else {
        return status::ERROR_INITIALIZATION_FAILED;
    };
    let create = (link.get_instance_function)(instance.handle, c"vkCreateDevice".as_ptr());
    let (Some(create), Some(get)) =
        (transmute::<Function, Option<Create>>(create), link.get_device_function)
    else {
        return status::ERROR_INITIALIZATION_FAILED;
    };
    let mut properties = PhysicalDeviceProperties::default();
    instance.next.properties(physical, &mut properties);
    let name = text(properties.device_name.as_ptr());
    let orders: Orders = ask(&Request::Device { name }).unwrap_or_default();
    let set_loader_data = loader_info(chain, s_type, DATA_CALLBACK)
        .and_then(|info| transmute::<Opaque, Option<SetLoaderData>>((*info).value));
    let result = create(physical, info.cast(), allocator, out);
    if result == status::SUCCESS {
        let (handle, state) = (*out, Mutex::default());
        let features = enabled_features(chain);
        let find = |name: &CStr| get(handle, name.as_ptr());
        let device = Device {
            handle,
            physical,
            instance,
            get,
            set_loader_data,
            next: DeviceFunctions::load(find),
            uncaptured: UncapturedDraws::load(find),
            orders,
            features,
            state,
        };
        DEVICES.insert(handle, device);
    }
    result
}

unsafe extern "system" fn destroy_device(handle: Handle, allocator: Opaque) {
    if let Some(device) = DEVICES.remove(handle) {
        capturing::finish(&device);
        device.next.destroy_device(handle, allocator);
    }
}

/// A pipeline binary takes the place of the code, so the extension is hidden.
unsafe extern "system" fn extensions(
    physical: Handle,
    layer: *const c_char,
    count: *mut u32,
    out: *mut ExtensionProperties,
) -> Status {
    let Some(instance) = INSTANCES.get(physical) else {
        return status::ERROR_INITIALIZATION_FAILED;
    };
    let mut length = 0;
    instance.next.extensions(physical, layer, &mut length, null_mut());
    let mut all = vec![ExtensionProperties::default(); length as usize];
    let result = instance.next.extensions(physical, layer, &mut length, all.as_mut_ptr());
    if result < 0 {
        return result;
    }
    let is_shown = |it: &&ExtensionProperties| {
        !instance.hides_binaries
            || CStr::from_ptr(it.extension_name.as_ptr()) != PIPELINE_BINARY_EXTENSION
    };
    let shown = Vec::from_iter(array(all.as_ptr(), length).iter().filter(is_shown).copied());
    let given = if out.is_null() { shown.len() } else { shown.len().min(*count as usize) };
    *count = given as u32;
    if !out.is_null() {
        out.copy_from_nonoverlapping(shown.as_ptr(), given);
    }
    if given < shown.len() { status::INCOMPLETE } else { status::SUCCESS }
}

unsafe fn hide_pipeline_binaries(instance: &Instance, features: Opaque) {
    for found in chained_as(features, PIPELINE_BINARY_FEATURES).filter(|_| instance.hides_binaries)
    {
        (*found.cast::<PipelineBinaryFeatures>().cast_mut()).pipeline_binaries = 0;
    }
}

unsafe extern "system" fn features(physical: Handle, out: Opaque) {
    let Some(instance) = INSTANCES.get(physical) else { return };
    instance.next.features(physical, out);
    hide_pipeline_binaries(&instance, out);
}

unsafe extern "system" fn features_khr(physical: Handle, out: Opaque) {
    let Some(instance) = INSTANCES.get(physical) else { return };
    instance.next.features_khr(physical, out);
    hide_pipeline_binaries(&instance, out);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A driver that has pipeline binaries, between two other extensions.
    unsafe extern "system" fn driver(_: Handle, name: *const c_char) -> Function {
        unsafe extern "system" fn list(
            _: Handle,
            _: Opaque,
            count: *mut u32,
            out: *mut ExtensionProperties,
        ) -> Status {
            *count = 3;
            let names = [c"first", PIPELINE_BINARY_EXTENSION, c"last"];
            for (at, name) in names.into_iter().enumerate().filter(|_| !out.is_null()) {
                let to = (*out.add(at)).extension_name.as_mut_ptr();
                to.copy_from(name.as_ptr(), name.count_bytes() + 1);
            }
            status::SUCCESS
        }
        unsafe extern "system" fn support(_: Handle, out: *mut PipelineBinaryFeatures) {
            (*out).pipeline_binaries = 1;
        }
        let functions: &[Hook] = hooks! {
            list c"vkEnumerateDeviceExtensionProperties",
            support c"vkGetPhysicalDeviceFeatures2",
        };
        find(&[functions], name)
    }

    #[test]
    fn pipeline_binaries_are_hidden_only_for_spvsect() {
        let key = 1_usize;
        let (handle, null) = (&raw const key as Handle, std::ptr::null());
        unsafe {
            let next = InstanceFunctions::load(|name| driver(0, name.as_ptr()));
            INSTANCES.insert(handle, Instance { handle, get: driver, next, hides_binaries: true });
            let (mut count, mut list) = (0, [ExtensionProperties::default(); 2]);
            extensions(handle, null, &mut count, null_mut());
            assert_eq!(extensions(handle, null, &mut count, list.as_mut_ptr()), status::SUCCESS);
            assert_eq!(list.map(|it| text(it.extension_name.as_ptr())), ["first", "last"]);
            assert_eq!(extensions(handle, null, &mut 1, list.as_mut_ptr()), status::INCOMPLETE);
            let (s_type, p_next) = (PIPELINE_BINARY_FEATURES, null.cast());
            let mut asked = PipelineBinaryFeatures { s_type, p_next, pipeline_binaries: 7 };
            features(handle, (&raw mut asked).cast());
            assert_eq!(asked.pipeline_binaries, 0);

            let next = InstanceFunctions::load(|name| driver(0, name.as_ptr()));
            INSTANCES.insert(handle, Instance { handle, get: driver, next, hides_binaries: false });
            extensions(handle, null, &mut count, null_mut());
            features(handle, (&raw mut asked).cast());
            assert_eq!((count, asked.pipeline_binaries), (3, 1));
        }
    }
}
