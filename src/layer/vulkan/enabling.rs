//! Reads what an application enables on a device, and adds what the log needs.
//!
//! A shader reaches the log by a device address, and stores to it in every stage.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use super::abi::{Handle, Header, Opaque, Status, array, chained, chained_as};
use super::chains::ChainEditor;
use super::constants::{device_type, queue_flag};
use super::device::{Features, Instance};
use super::structures::*;

pub const VULKAN_1_1: u32 = 1 << 22 | 1 << 12;
pub const VULKAN_1_2: u32 = 1 << 22 | 2 << 12;
const ADDRESS_EXTENSION: &CStr = c"VK_KHR_buffer_device_address";
const OLD_ADDRESS_EXTENSION: &CStr = c"VK_EXT_buffer_device_address";
const HOST_MEMORY_EXTENSION: &CStr = c"VK_EXT_external_memory_host";
/// `VkPhysicalDeviceVulkan14Features` is newer than ash. `pipelineRobustness` is its 19th feature.
const VULKAN_1_4_FEATURES: u32 = 55;
const PIPELINE_ROBUSTNESS: usize = 18;

pub unsafe fn enabled_features(chain: Opaque) -> Features {
    let core = chained::<PhysicalDeviceVulkan12Features>(chain).copied().unwrap_or_default();
    let imageless = chained::<PhysicalDeviceImagelessFramebufferFeatures>(chain)
        .map_or(core.imageless_framebuffer, |it| it.imageless_framebuffer);
    let separate = chained::<PhysicalDeviceSeparateDepthStencilLayoutsFeatures>(chain)
        .map_or(core.separate_depth_stencil_layouts, |it| it.separate_depth_stencil_layouts);
    Features { imageless_framebuffers: imageless != 0, separate_layouts: separate != 0 }
}

unsafe fn core_features(info: &DeviceCreateInfo) -> CoreFeatures {
    let in_chain = chained::<PhysicalDeviceFeatures2>(info.p_next).map(|it| &it.features);
    in_chain.or(info.p_enabled_features.as_ref()).copied().unwrap_or_default()
}

/// Whether accesses out of bounds may be defined for buffers, and for images. With pipeline
/// robustness each pipeline chooses, so it counts as both.
pub unsafe fn robustness(info: &DeviceCreateInfo) -> [bool; 2] {
    let chain = info.p_next;
    let in_1_4 = chained_as(chain, VULKAN_1_4_FEATURES)
        .any(|it| *it.cast::<Header>().add(1).cast::<u32>().add(PIPELINE_ROBUSTNESS) != 0);
    let by_pipeline = in_1_4
        || chained::<PhysicalDevicePipelineRobustnessFeaturesEXT>(chain)
            .is_some_and(|it| it.pipeline_robustness != 0);
    let image_features = [
        chained::<PhysicalDeviceRobustness2FeaturesEXT>(chain).map(|it| it.robust_image_access2),
        chained::<PhysicalDeviceImageRobustnessFeatures>(chain).map(|it| it.robust_image_access),
        chained::<PhysicalDeviceVulkan13Features>(chain).map(|it| it.robust_image_access),
    ];
    let for_images = image_features.into_iter().flatten().any(|feature| feature != 0);
    [by_pipeline || core_features(info).robust_buffer_access != 0, by_pipeline || for_images]
}

pub struct Queues {
    pub families: Vec<u32>,
    pub count: u32,
    pub all_have_graphics: bool,
}

pub unsafe fn queues(instance: &Instance, physical: Handle, info: &DeviceCreateInfo) -> Queues {
    let mut count = 0;
    instance.next.queue_families(physical, &mut count, null_mut());
    let mut offered = vec![QueueFamilyProperties::default(); count as usize];
    instance.next.queue_families(physical, &mut count, offered.as_mut_ptr());
    let wanted = array(info.p_queue_create_infos, info.queue_create_info_count);
    let mut families = Vec::from_iter(wanted.iter().map(|it| it.queue_family_index));
    families.sort_unstable();
    families.dedup();
    let has_graphics = |family: &u32| {
        offered.get(*family as usize).is_some_and(|it| it.queue_flags & queue_flag::GRAPHICS != 0)
    };
    Queues {
        count: wanted.iter().map(|it| it.queue_count).sum(),
        all_have_graphics: families.iter().all(has_graphics),
        families,
    }
}

/// The application's create-info, and what has to be added to it.
pub struct WithLog {
    info: DeviceCreateInfo,
    extensions: Vec<*const c_char>,
    core: CoreFeatures,
    /// Whether the log is to lie in the layer's own `pages`.
    pub imports_pages: bool,
}

impl WithLog {
    /// The error says what the device lacks.
    pub unsafe fn new(
        instance: &Instance,
        physical: Handle,
        info: &DeviceCreateInfo,
        (properties, offered): (&PhysicalDeviceProperties, &[ExtensionProperties]),
    ) -> Result<Self, String> {
        let mut extensions =
            array(info.pp_enabled_extension_names, info.enabled_extension_count).to_vec();
        let enables = |name| extensions.iter().any(|&it| CStr::from_ptr(it) == name);
        let offers =
            |name| offered.iter().any(|it| CStr::from_ptr(it.extension_name.as_ptr()) == name);
        let (version, has_extension) = (properties.api_version, offers(ADDRESS_EXTENSION));
        let no_addresses = || Err("the device has no buffer device addresses".to_owned());
        if version < VULKAN_1_1 || version < VULKAN_1_2 && !has_extension {
            return no_addresses();
        }
        if enables(OLD_ADDRESS_EXTENSION) {
            return Err("the application uses VK_EXT_buffer_device_address".to_owned());
        }
        let mut addresses = PhysicalDeviceBufferDeviceAddressFeatures::default();
        let p_next = (&raw mut addresses).cast_const().cast();
        let mut supported = PhysicalDeviceFeatures2 { p_next, ..Default::default() };
        instance.next.features(physical, (&raw mut supported).cast_const().cast());
        if addresses.buffer_device_address == 0 {
            return no_addresses();
        }
        let imports_pages =
            properties.device_type == device_type::CPU && offers(HOST_MEMORY_EXTENSION);
        let needed = [(ADDRESS_EXTENSION, has_extension), (HOST_MEMORY_EXTENSION, imports_pages)];
        let added =
            needed.map(|(name, is_needed)| (is_needed && !enables(name)).then_some(name.as_ptr()));
        extensions.extend(added.into_iter().flatten());
        let mut core = core_features(info);
        core.vertex_pipeline_stores_and_atomics =
            supported.features.vertex_pipeline_stores_and_atomics;
        core.fragment_stores_and_atomics = supported.features.fragment_stores_and_atomics;
        Ok(Self { info: *info, extensions, core, imports_pages })
    }

    /// Whether shaders can store before rasterisation, and in the fragment stage.
    pub fn can_store(&self) -> [bool; 2] {
        [self.core.vertex_pipeline_stores_and_atomics, self.core.fragment_stores_and_atomics]
            .map(|feature| feature != 0)
    }

    /// Calls `create` with the widened create-info.
    pub unsafe fn create(&self, create: impl FnOnce(&DeviceCreateInfo) -> Status) -> Status {
        let mut info = DeviceCreateInfo {
            enabled_extension_count: self.extensions.len() as u32,
            pp_enabled_extension_names: self.extensions.as_ptr(),
            p_enabled_features: &self.core,
            ..self.info
        };
        let (mut chain, head) = (ChainEditor::default(), &mut info.p_next);
        if let Some(features) = chain.take::<PhysicalDeviceFeatures2>(head) {
            chain.prepend(head, PhysicalDeviceFeatures2 { features: self.core, ..features });
            info.p_enabled_features = null();
        }
        // Vulkan forbids having both of these.
        let of_1_2 = chain.take::<PhysicalDeviceVulkan12Features>(head);
        let mut addresses =
            chain.take::<PhysicalDeviceBufferDeviceAddressFeatures>(head).unwrap_or_default();
        if let Some(of_1_2) = of_1_2 {
            chain.prepend(
                head,
                PhysicalDeviceVulkan12Features { buffer_device_address: 1, ..of_1_2 },
            );
        } else {
            addresses.buffer_device_address = 1;
            chain.prepend(head, addresses);
        }
        create(&info)
    }
}
