//! The layer's place in the loader's chains: instances, devices, and which functions are hooked.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::Mutex;

use super::abi::{
    Function, GetFunction, Handle, Hook, Opaque, Status, array, chained_as, hooks, text,
};
use super::constants::{PIPELINE_BINARY_EXTENSION, PIPELINE_BINARY_FEATURES, status, structure};
use super::device::{DEVICES, Device, INSTANCES, Instance, SetLoaderData, Staging};
use super::enabling::{self, Queues, VULKAN_1_2, WithLog};
use super::functions::{DeviceFunctions, DrawFunctions, InstanceFunctions, NamingFunctions};
use super::structures::*;
use super::{
    binding, buffers, commands, dispatches, draws, frames, names, objects, pages, pipelines,
    serializing, sets, subgroups, submitting, substitution, views,
};
use crate::client::{ask, config};
use crate::log::LogBuffer;
use crate::protocol::{OpenedDevice, Request, log_layout};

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
        let instance = INSTANCES.get(handle)?;
        let next = (instance.get)(handle, name)?;
        let naming = if instance.follows_uses { names::NAMING_HOOKS } else { &[] };
        find(&[INSTANCE_HOOKS, naming], name).or(Some(next))
    })
}

/// The manifests that the application's environment names. Its working folder may not be spvsect's,
/// so a relative path is made absolute.
fn chosen_drivers() -> Option<String> {
    let list = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].into_iter().find_map(std::env::var_os)?;
    let manifests = std::env::split_paths(&list).map(|path| {
        if path.is_relative() && path.exists() {
            std::path::absolute(&path).unwrap_or(path)
        } else {
            path
        }
    });
    std::env::join_paths(manifests).ok()?.into_string().ok()
}

/// A function that the configuration does not need is left unhooked, and so costs nothing.
unsafe extern "system" fn get_device_function(handle: Handle, name: *const c_char) -> Function {
    let device = DEVICES.get(handle)?;
    let next = (device.get)(handle, name)?;
    let mut lists = vec![DEVICE_HOOKS, substitution::HOOKS, pipelines::HOOKS];
    if device.log.is_some() {
        lists.extend([buffers::HOOKS, objects::HOOKS, sets::HOOKS, binding::HOOKS]);
        lists.extend([draws::DRAW_HOOKS, submitting::HOOKS, names::HOOKS, names::NAMING_HOOKS]);
    }
    if device.log.is_some() || device.config.sets_driver {
        lists.extend([commands::HOOKS, dispatches::HOOKS, draws::PASS_HOOKS]);
    }
    if device.config.sets_driver {
        lists.push(serializing::HOOKS);
    }
    if device.log.is_some() || device.config.watches_frames {
        lists.extend([views::HOOKS, frames::HOOKS]);
    }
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
        let (config, mut info) = (config(), *info);
        let follows_uses = config.is_some_and(|config| config.follows_uses);
        let mut application = info.p_application_info.as_ref().copied().unwrap_or_default();
        let is_raised = follows_uses || config.is_some_and(|config| config.sets_driver);
        if is_raised {
            // Some drivers have device addresses, which the log needs, only as part of Vulkan 1.2.
            // The subgroup sizes cannot be asked for in Vulkan 1.0.
            application.api_version = application.api_version.max(VULKAN_1_2);
            info.p_application_info = &application;
        }
        let result = create((&raw const info).cast(), allocator, out);
        if result == status::SUCCESS {
            let find = |name: &CStr| get(*out, name.as_ptr());
            let (next, naming) = (InstanceFunctions::load(find), NamingFunctions::load(find));
            let (handle, hides_binaries) = (*out, config.is_some());
            INSTANCES.insert(
                handle,
                Instance { handle, get, next, naming, hides_binaries, follows_uses, is_raised },
            );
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
    let mut config = config().unwrap_or_default();
    config.follows_uses &= instance.follows_uses;
    let set_loader_data = loader_info(chain, s_type, DATA_CALLBACK)
        .and_then(|info| transmute::<Opaque, Option<SetLoaderData>>((*info).value));
    let (features, queues) =
        (enabling::enabled_features(chain), enabling::queues(&instance, physical, &*info));
    let [has_robust_buffers, has_robust_images] = enabling::robustness(&*info);
    let offered =
        instance.is_raised.then(|| offered_extensions(&instance, physical, std::ptr::null()));
    let offered = offered.and_then(Result::ok).unwrap_or_default();
    let with_log = config
        .follows_uses
        .then(|| WithLog::new(&instance, physical, &*info, (&properties, &offered)));
    let offered_control = subgroups::control(&instance, physical, &offered);
    let subgroup_control = if config.sets_driver { offered_control } else { None };
    let create =
        |info: &DeviceCreateInfo| create(physical, (&raw const *info).cast(), allocator, out);
    let create = |info: &DeviceCreateInfo| {
        if subgroup_control.is_some() { subgroups::enabling(info, create) } else { create(info) }
    };
    let result = match &with_log {
        Some(Ok(with_log)) => with_log.create(create),
        _ => create(&*info),
    };
    if result != status::SUCCESS {
        return result;
    }
    let handle = *out;
    let find = |name: &CStr| get(handle, name.as_ptr());
    let mut device = Device {
        handle,
        physical,
        instance,
        get,
        set_loader_data,
        next: DeviceFunctions::load(find),
        draws: DrawFunctions::load(find),
        number: 0,
        log: None,
        config,
        features,
        subgroup_control,
        state: Mutex::default(),
    };
    let mut opened = OpenedDevice {
        name: text(properties.device_name.as_ptr()),
        drivers: chosen_drivers(),
        has_robust_buffers,
        has_robust_images,
        subgroup_control: offered_control,
        ..OpenedDevice::default()
    };
    if let Some(with_log) = with_log {
        let failure = create_log(&mut device, &queues, with_log.as_ref().ok()).err();
        [opened.has_vertex_stores, opened.has_fragment_stores] =
            with_log.as_ref().map_or([false; 2], WithLog::can_store);
        opened.no_log_reason = with_log.err().or(failure);
    }
    device.number = ask(&Request::Device { device: opened }).unwrap_or_default();
    DEVICES.insert(handle, device);
    result
}

/// Without an address, the buffer still holds the markers that copies of dispatches need.
unsafe fn create_log(
    device: &mut Device,
    queues: &Queues,
    with_log: Option<&WithLog>,
) -> Result<(), String> {
    let has_address = with_log.is_some();
    let words = if has_address { log_layout::WORDS } else { log_layout::FIRST_REGION };
    let size = u64::from(words) * 4;
    let create = |pages| Staging::shared(device, size, &queues.families, has_address, pages);
    let own_pages = with_log.filter(|it| it.imports_pages).and_then(|_| pages::reserve(size));
    let imported = own_pages.and_then(|start| create(Some(start)).ok());
    let log = imported.map_or_else(|| create(None), Ok)?;
    device.log = Some(log);
    device.track(|state| {
        state.submissions.log = LogBuffer::new(array(log.mapped as *const _, words));
        state.resources.has_several_queues = queues.count > 1;
        state.resources.has_queue_without_graphics = !queues.all_have_graphics;
    });
    Ok(())
}

unsafe extern "system" fn destroy_device(handle: Handle, allocator: Opaque) {
    if let Some(device) = DEVICES.remove(handle) {
        commands::finish(&device);
        device.next.destroy_device(handle, allocator);
    }
}

unsafe fn offered_extensions(
    instance: &Instance,
    physical: Handle,
    layer: *const c_char,
) -> Result<Vec<ExtensionProperties>, Status> {
    let mut length = 0;
    instance.next.extensions(physical, layer, &mut length, null_mut());
    let mut all = vec![ExtensionProperties::default(); length as usize];
    let result = instance.next.extensions(physical, layer, &mut length, all.as_mut_ptr());
    all.truncate(length as usize);
    if result < 0 { Err(result) } else { Ok(all) }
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
    let all = match offered_extensions(&instance, physical, layer) {
        Ok(all) => all,
        Err(result) => return result,
    };
    let is_shown = |it: &&ExtensionProperties| {
        !instance.hides_binaries
            || CStr::from_ptr(it.extension_name.as_ptr()) != PIPELINE_BINARY_EXTENSION
    };
    let shown = Vec::from_iter(all.iter().filter(is_shown).copied());
    let given = if out.is_null() { shown.len() } else { shown.len().min(*count as usize) };
    *count = given as u32;
    if !out.is_null() {
        out.copy_from_nonoverlapping(shown.as_ptr(), given);
    }
    if given < shown.len() { status::INCOMPLETE } else { status::SUCCESS }
}

unsafe fn hide_pipeline_binaries(instance: &Instance, features: Opaque) {
    if instance.hides_binaries {
        for found in chained_as(features, PIPELINE_BINARY_FEATURES) {
            (*found.cast::<PipelineBinaryFeatures>().cast_mut()).pipeline_binaries = 0;
        }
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
            if !out.is_null() {
                for (at, name) in names.into_iter().enumerate() {
                    let to = (*out.add(at)).extension_name.as_mut_ptr();
                    to.copy_from(name.as_ptr(), name.count_bytes() + 1);
                }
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
            let instance = |hides_binaries| Instance {
                handle,
                get: driver,
                next: InstanceFunctions::load(|name| driver(0, name.as_ptr())),
                naming: NamingFunctions::load(|_| None),
                hides_binaries,
                follows_uses: false,
                is_raised: false,
            };
            INSTANCES.insert(handle, instance(true));
            let (mut count, mut list) = (0, [ExtensionProperties::default(); 2]);
            extensions(handle, null, &mut count, null_mut());
            assert_eq!(extensions(handle, null, &mut count, list.as_mut_ptr()), status::SUCCESS);
            assert_eq!(list.map(|it| text(it.extension_name.as_ptr())), ["first", "last"]);
            assert_eq!(extensions(handle, null, &mut 1, list.as_mut_ptr()), status::INCOMPLETE);
            let (s_type, p_next) = (PIPELINE_BINARY_FEATURES, null.cast());
            let mut asked = PipelineBinaryFeatures { s_type, p_next, pipeline_binaries: 7 };
            features(handle, (&raw mut asked).cast());
            assert_eq!(asked.pipeline_binaries, 0);

            INSTANCES.insert(handle, instance(false));
            extensions(handle, null, &mut count, null_mut());
            features(handle, (&raw mut asked).cast());
            assert_eq!((count, asked.pipeline_binaries), (3, 1));
        }
    }
}
