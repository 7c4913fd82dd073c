//! For a capture: notes push constants.

use super::abi::{Handle, Hook, array, hooks};
use super::device::device_of;
use super::structures::*;

pub const HOOKS: &[Hook] = hooks! {
    push_constants c"vkCmdPushConstants",
    push_constants_2 c"vkCmdPushConstants2" c"vkCmdPushConstants2KHR",
};

unsafe extern "system" fn push_constants(
    commands: Handle,
    layout: u64,
    stages: u32,
    offset: u32,
    size: u32,
    values: *const u8,
) {
    let device = device_of!(commands);
    device.record(commands, |it, _| it.push_constants(stages, offset, array(values, size)));
    device.next.push_constants(commands, layout, stages, offset, size, values);
}

unsafe extern "system" fn push_constants_2(commands: Handle, info: *const PushConstantsInfoKHR) {
    let (device, info) = (device_of!(commands), &*info);
    let values = array(info.p_values, info.size);
    device.record(commands, |it, _| it.push_constants(info.stage_flags, info.offset, values));
    device.next.push_constants_2(commands, info);
}
