//! Requires a subgroup size of a shader, and enables the feature that this needs.

use std::ffi::CStr;

use super::abi::{Handle, Opaque, Status, array};
use super::chains::ChainEditor;
use super::device::{Device, Instance};
use super::structures::*;
use crate::protocol::SubgroupControl;
use crate::shaders::ProgramStage;

const EXTENSION: &CStr = c"VK_EXT_subgroup_size_control";

/// `None` if no size can be required of this device.
pub unsafe fn control(
    instance: &Instance,
    physical: Handle,
    offered: &[ExtensionProperties],
) -> Option<SubgroupControl> {
    offered.iter().find(|it| CStr::from_ptr(it.extension_name.as_ptr()) == EXTENSION)?;
    let mut sizes = PhysicalDeviceSubgroupSizeControlProperties::default();
    let p_next = (&raw mut sizes).cast_const().cast();
    instance
        .next
        .properties_2(physical, &mut PhysicalDeviceProperties2 { p_next, ..Default::default() });
    (sizes.required_subgroup_size_stages != 0).then_some(SubgroupControl {
        least: sizes.min_subgroup_size,
        most: sizes.max_subgroup_size,
        stages: sizes.required_subgroup_size_stages,
    })
}

/// Calls `create` with a create-info that has the extension and its feature too.
pub unsafe fn enabling(
    info: &DeviceCreateInfo,
    create: impl FnOnce(&DeviceCreateInfo) -> Status,
) -> Status {
    let mut names = array(info.pp_enabled_extension_names, info.enabled_extension_count).to_vec();
    if !names.iter().any(|&name| CStr::from_ptr(name) == EXTENSION) {
        names.push(EXTENSION.as_ptr());
    }
    let mut info = DeviceCreateInfo {
        enabled_extension_count: names.len() as u32,
        pp_enabled_extension_names: names.as_ptr(),
        ..*info
    };
    let (mut chain, head) = (ChainEditor::default(), &mut info.p_next);
    // Vulkan forbids having both of these.
    if let Some(of_1_3) = chain.take::<PhysicalDeviceVulkan13Features>(head) {
        chain.prepend(head, PhysicalDeviceVulkan13Features { subgroup_size_control: 1, ..of_1_3 });
    } else {
        let mut own =
            chain.take::<PhysicalDeviceSubgroupSizeControlFeatures>(head).unwrap_or_default();
        own.subgroup_size_control = 1;
        chain.prepend(head, own);
    }
    create(&info)
}

/// The size that a shader is to have, if its stage can be given that.
pub fn chosen_size(device: &Device, shader: &ProgramStage) -> Option<u32> {
    let (control, size) = device.subgroup_control.zip(shader.settings.subgroup_size)?;
    (control.has_size(size) && control.stages & shader.stage != 0).then_some(size)
}

/// It takes the place of any size that the application requires.
pub unsafe fn require(chain: &mut ChainEditor, head: &mut Opaque, size: u32) {
    let mut required =
        chain.take::<PipelineShaderStageRequiredSubgroupSizeCreateInfo>(head).unwrap_or_default();
    required.required_subgroup_size = size;
    chain.prepend(head, required);
}
