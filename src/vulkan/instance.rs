//! Loads Vulkan and finds its devices.

use std::ffi::{CStr, c_void};

use ash::{ext, khr, vk};
use parking_lot::Mutex;

use super::failure::failed;
use super::features::{API_VERSION, Features, dotted};
use super::job::Selector;
use crate::workload::{DeviceInfo, Result, RunError};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const INSTALL: &str = "Install your GPU's driver. On Debian and Ubuntu, libvulkan1 and \
                       mesa-vulkan-drivers give lavapipe, which needs no GPU";

static API_ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub struct Instance {
    pub entry: &'static ash::Entry,
    pub handle: ash::Instance,
}

fn no_vulkan(cause: impl std::fmt::Display) -> RunError {
    RunError::NoVulkan(format!("{cause}. {INSTALL}"))
}

impl Instance {
    pub fn new(validate_api: bool) -> Result<Self> {
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| no_vulkan(format!("Vulkan is needed to run shaders: {error}")))?;
        // Dropping it would unload the library.
        let entry: &ash::Entry = Box::leak(Box::new(entry));
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) };
        let is_portability = |it: &vk::ExtensionProperties| {
            it.extension_name_as_c_str() == Ok(khr::portability_enumeration::NAME)
        };
        let (mut layers, mut extensions) = (Vec::new(), Vec::new());
        let mut flags = vk::InstanceCreateFlags::empty();
        if offered.unwrap_or_default().iter().any(is_portability) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        if validate_api {
            layers.push(VALIDATION_LAYER.as_ptr());
            extensions.push(ext::debug_utils::NAME.as_ptr());
        }
        let application =
            vk::ApplicationInfo::default().application_name(c"spvsect").api_version(API_VERSION);
        let info = vk::InstanceCreateInfo::default()
            .flags(flags)
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
        let handle = unsafe { entry.create_instance(&info, None) }.map_err(|code| match code {
            vk::Result::ERROR_LAYER_NOT_PRESENT => RunError::Unavailable(
                "Khronos's validation layer is missing; install the package \
                 vulkan-validationlayers, or the Vulkan SDK"
                    .into(),
            ),
            _ => failed(code, "start", |_| {
                no_vulkan(format!("no Vulkan driver could be loaded (VK_{code:?})"))
            }),
        })?;
        if validate_api {
            listen(entry, &handle)?;
        }
        Ok(Self { entry, handle })
    }

    /// At least one.
    pub fn devices(&self, selector: &Selector) -> Result<Vec<(vk::PhysicalDevice, DeviceInfo)>> {
        let physical = unsafe { self.handle.enumerate_physical_devices() }.unwrap_or_default();
        let all =
            physical.into_iter().enumerate().map(|(index, it)| (it, self.describe(index, it)));
        let (mut chosen, others): (Vec<_>, Vec<_>) = all.partition(|(_, it)| selector.matches(it));
        // One device's name may be the start of another's.
        chosen.sort_by_key(|(_, info)| *selector != Selector::Name(info.name.clone()));
        let others: Vec<_> =
            others.iter().map(|(_, info)| format!("{}: {}", info.index, info.name)).collect();
        let wanted = match selector {
            _ if !chosen.is_empty() => return Ok(chosen),
            Selector::Index(index) if !others.is_empty() => format!("has the index {index}"),
            Selector::Name(name) if !others.is_empty() => format!("has `{name}` in its name"),
            _ => return Err(no_vulkan("Vulkan has no device")),
        };
        Err(RunError::NoSuchDevice(format!("no device {wanted}; there are {}", others.join(", "))))
    }

    fn describe(&self, index: usize, physical: vk::PhysicalDevice) -> DeviceInfo {
        let properties = unsafe { self.handle.get_physical_device_properties(physical) };
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        if properties.api_version >= vk::API_VERSION_1_2 {
            let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
            unsafe { self.handle.get_physical_device_properties2(physical, &mut chain) };
        }
        let text = |text: Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
        let stated_version = Some(text(driver.driver_info_as_c_str())).filter(|it| !it.is_empty());
        let features = Features::new(&self.handle, physical, vk::ShaderStageFlags::COMPUTE, false);
        let (subgroup_sizes, robustness) =
            features.map(|mut it| (it.subgroup_sizes(), it.robustness())).unwrap_or_default();
        DeviceInfo {
            index,
            name: text(properties.device_name_as_c_str()),
            kind: format!("{:?}", properties.device_type).to_lowercase(),
            driver: text(driver.driver_name_as_c_str()),
            driver_version: stated_version.unwrap_or_else(|| dotted(properties.driver_version)),
            vulkan_version: dotted(properties.api_version),
            subgroup_size: subgroup_sizes.only(),
            subgroup_sizes,
            sub_texel_bits: Some(properties.limits.sub_texel_precision_bits),
            robustness,
        }
    }
}

fn listen(entry: &ash::Entry, instance: &ash::Instance) -> Result<()> {
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(note_error));
    let utilities = ext::debug_utils::Instance::new(entry, instance);
    unsafe { utilities.create_debug_utils_messenger(&info, None) }.map(drop).map_err(|code| {
        RunError::Unavailable(format!("cannot listen to the validation layer: VK_{code:?}"))
    })
}

unsafe extern "system" fn note_error(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes its data, and the message in it, for the length of the call.
    if let Some(message) = unsafe { data.as_ref().and_then(|data| data.message_as_c_str()) } {
        let message = message.to_string_lossy().into_owned();
        // The parent shows this if the driver dies next.
        eprintln!("{message}");
        API_ERRORS.lock().push(message);
    }
    vk::FALSE
}

pub fn api_errors() -> Vec<String> {
    API_ERRORS.lock().clone()
}
