//! Notes the names and labels that the application gives through `VK_EXT_debug_utils`.

use std::sync::Arc;

use super::abi::{Handle, Hook, Opaque, Status, hooks, text};
use super::constants::object;
use super::device::{State, device_of};
use super::structures::*;

/// The loader asks for these through the instance as well as through the device.
pub const NAMING_HOOKS: &[Hook] = hooks! {
    set_name c"vkSetDebugUtilsObjectNameEXT",
    begin_label c"vkCmdBeginDebugUtilsLabelEXT",
    end_label c"vkCmdEndDebugUtilsLabelEXT",
};

pub const HOOKS: &[Hook] = hooks! {
    destroy_render_pass c"vkDestroyRenderPass",
};

/// `None` for an object whose name says nothing about a shader's use.
fn name_of(state: &mut State, object_type: u32, handle: u64) -> Option<&mut String> {
    let shaders = &mut state.shaders;
    Some(match object_type {
        object::COMMAND_BUFFER => &mut state.command_buffers.get_mut(&(handle as Handle))?.name,
        object::RENDER_PASS => state.render_pass_names.entry(handle).or_default(),
        object::SHADER_MODULE => &mut shaders.modules.get_mut(&handle)?.name,
        object::PIPELINE => &mut Arc::make_mut(shaders.pipelines.get_mut(&handle)?).name,
        object::SHADER_EXT => {
            &mut Arc::make_mut(shaders.objects.get_mut(&handle)?).stages.first_mut()?.name
        }
        _ => return None,
    })
}

unsafe extern "system" fn set_name(
    handle: Handle,
    info: *const DebugUtilsObjectNameInfoEXT,
) -> Status {
    let (device, info) = (device_of!(handle), &*info);
    device.track(|state| {
        if let Some(name) = name_of(state, info.object_type, info.object_handle) {
            *name = text(info.p_object_name);
        }
    });
    device.instance.naming.set_name(handle, info)
}

unsafe extern "system" fn begin_label(commands: Handle, label: *const DebugUtilsLabelEXT) {
    let device = device_of!(commands);
    device.record(commands, |recording, _| recording.uses.labels.push(text((*label).p_label_name)));
    device.instance.naming.begin_label(commands, label);
}

unsafe extern "system" fn end_label(commands: Handle) {
    let device = device_of!(commands);
    device.record(commands, |recording, _| drop(recording.uses.labels.pop()));
    device.instance.naming.end_label(commands);
}

unsafe extern "system" fn destroy_render_pass(handle: Handle, pass: u64, allocator: Opaque) {
    let device = device_of!(handle);
    device.track(|state| state.render_pass_names.remove(&pass));
    device.next.destroy_render_pass(handle, pass, allocator);
}
