//! Puts a full barrier before and after each dispatch or ray launch of a shader that is to be
//! serialised, and after each render pass in which one is bound.
//!
//! No barrier may stand inside a render pass, and what one will draw is not known at its start.

use super::abi::{Handle, Hook, Opaque, hooks};
use super::device::{Device, device_of};
use super::staging::full_barrier;
use crate::recording::{GRAPHICS, RAY_TRACING};

pub const HOOKS: &[Hook] = hooks! {
    end_render_pass c"vkCmdEndRenderPass",
    end_render_pass_2 c"vkCmdEndRenderPass2" c"vkCmdEndRenderPass2KHR",
    end_rendering c"vkCmdEndRendering" c"vkCmdEndRenderingKHR",
    trace_rays c"vkCmdTraceRaysKHR",
    trace_rays_indirect c"vkCmdTraceRaysIndirectKHR",
    trace_rays_indirect_2 c"vkCmdTraceRaysIndirect2KHR",
};

/// `run` records the application's command.
pub unsafe fn around(device: &Device, commands: Handle, bind_point: u32, run: impl FnOnce()) {
    let serializes = device.config.sets_driver
        && device
            .track(|it| it.recordings.get(&commands).is_some_and(|it| it.serializes(bind_point)));
    if serializes {
        full_barrier(device, commands, &[]);
    }
    run();
    if serializes {
        full_barrier(device, commands, &[]);
    }
}

unsafe fn after_pass(device: &Device, commands: Handle) {
    let mut serializes = false;
    device.record(commands, |recording, _| {
        if !recording.uses.is_suspended {
            serializes = recording.pass_serializes;
            recording.pass_serializes = recording.serializes(GRAPHICS);
        }
    });
    if serializes {
        full_barrier(device, commands, &[]);
    }
}

unsafe extern "system" fn end_render_pass(commands: Handle) {
    let device = device_of!(commands);
    device.next.end_render_pass(commands);
    after_pass(&device, commands);
}

unsafe extern "system" fn end_render_pass_2(commands: Handle, info: Opaque) {
    let device = device_of!(commands);
    device.next.end_render_pass_2(commands, info);
    after_pass(&device, commands);
}

unsafe extern "system" fn end_rendering(commands: Handle) {
    let device = device_of!(commands);
    device.next.end_rendering(commands);
    after_pass(&device, commands);
}

unsafe extern "system" fn trace_rays(
    commands: Handle,
    generation: Opaque,
    miss: Opaque,
    hit: Opaque,
    callable: Opaque,
    x: u32,
    y: u32,
    z: u32,
) {
    let device = device_of!(commands);
    let run = || device.next.trace_rays(commands, generation, miss, hit, callable, x, y, z);
    around(&device, commands, RAY_TRACING, run);
}

unsafe extern "system" fn trace_rays_indirect(
    commands: Handle,
    generation: Opaque,
    miss: Opaque,
    hit: Opaque,
    callable: Opaque,
    address: u64,
) {
    let device = device_of!(commands);
    let run =
        || device.next.trace_rays_indirect(commands, generation, miss, hit, callable, address);
    around(&device, commands, RAY_TRACING, run);
}

unsafe extern "system" fn trace_rays_indirect_2(commands: Handle, address: u64) {
    let device = device_of!(commands);
    around(&device, commands, RAY_TRACING, || device.next.trace_rays_indirect_2(commands, address));
}
