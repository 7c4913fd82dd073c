//! The life of a command buffer, from its pool to its end.

use std::sync::Arc;

use super::abi::{Handle, Hook, Opaque, Status, array, hooks};
use super::buffers;
use super::constants::{command_level, status};
use super::device::{CommandBuffer, Device, device_of};
use super::staging::Copier;
use super::structures::*;
use super::submitting::report_finished;

pub const HOOKS: &[Hook] = hooks! {
    allocate_commands c"vkAllocateCommandBuffers",
    begin_commands c"vkBeginCommandBuffer",
    execute_commands c"vkCmdExecuteCommands",
    end_commands c"vkEndCommandBuffer",
    reset_commands c"vkResetCommandBuffer",
    free_commands c"vkFreeCommandBuffers",
    reset_pool c"vkResetCommandPool",
    destroy_pool c"vkDestroyCommandPool",
};

/// Records a write to the log buffer.
pub unsafe fn set_log_word(device: &Device, commands: Handle, position: u32, word: u32) {
    if let Some(staging) = device.log {
        Copier { device, commands, staging }.set_word(position, word);
    }
}

/// Lets go of all that was kept for some command buffers, whose commands are gone.
unsafe fn forget(device: &Device, buffers: &[Handle]) {
    report_finished(device);
    let (objects, copies) = device.track(|state| {
        let mut objects = Vec::new();
        for commands in buffers {
            if let Some(marker) = state.recordings.remove(commands).and_then(|it| it.marker) {
                state.submissions.forget(marker);
            }
            objects.extend(state.holds.release(*commands));
        }
        let unshared = state.copies.extract_if(.., |(copy, _)| Arc::strong_count(copy) == 1);
        (objects, Vec::from_iter(unshared))
    });
    buffers::destroy(device, objects);
    for (_, staging) in copies {
        staging.destroy(device);
    }
}

unsafe fn remove(device: &Device, buffers: &[Handle]) {
    forget(device, buffers);
    device.track(|state| buffers.iter().for_each(|it| drop(state.command_buffers.remove(it))));
}

fn buffers_of(device: &Device, pool: u64) -> Vec<Handle> {
    device.track(|state| {
        let own = state.command_buffers.iter().filter(|(_, buffer)| buffer.pool == pool);
        own.map(|(&handle, _)| handle).collect()
    })
}

/// For a device that is being destroyed.
pub unsafe fn finish(device: &Device) {
    forget(device, &device.track(|state| Vec::from_iter(state.recordings.keys().copied())));
    device.track(|state| state.submissions = Default::default());
    if let Some(log) = device.log {
        log.destroy(device);
    }
}

unsafe extern "system" fn allocate_commands(
    handle: Handle,
    info: *const CommandBufferAllocateInfo,
    out: *mut Handle,
) -> Status {
    let (device, info) = (device_of!(handle), &*info);
    let result = device.next.allocate_commands(handle, info, out);
    if result == status::SUCCESS {
        let is_secondary = info.level == command_level::SECONDARY;
        for &commands in array(out, info.command_buffer_count) {
            let buffer =
                CommandBuffer { pool: info.command_pool, is_secondary, name: String::new() };
            device.track(|state| drop(state.command_buffers.insert(commands, buffer)));
        }
    }
    result
}

unsafe extern "system" fn begin_commands(
    commands: Handle,
    info: *const CommandBufferBeginInfo,
) -> Status {
    let device = device_of!(commands);
    forget(&device, &[commands]);
    device.next.begin_commands(commands, info)
}

unsafe extern "system" fn execute_commands(commands: Handle, count: u32, buffers: *const Handle) {
    let device = device_of!(commands);
    device.track(|state| {
        for inner in array(buffers, count) {
            let Some(inner) = state.recordings.get(inner) else { continue };
            let (pass_serializes, inner) = (inner.pass_serializes, &inner.uses);
            let (list, pass_tag) = (inner.list.clone(), inner.pass_tag);
            let suspension =
                (pass_tag.is_some() || inner.has_resumed).then_some(inner.is_suspended);
            let outer = state.recordings.entry(commands).or_default();
            outer.pass_serializes |= pass_serializes;
            let outer = &mut outer.uses;
            outer.execute(list, pass_tag);
            outer.is_suspended = suspension.unwrap_or(outer.is_suspended);
        }
    });
    device.next.execute_commands(commands, count, buffers);
}

unsafe extern "system" fn end_commands(commands: Handle) -> Status {
    let device = device_of!(commands);
    let marker = device.track(|state| {
        let recording = state.recordings.get_mut(&commands)?;
        let has_work = !recording.uses.list.is_empty() || recording.uses.has_resumed;
        let is_primary = !state.command_buffers.get(&commands)?.is_secondary;
        if has_work && is_primary && !recording.uses.is_suspended {
            recording.marker = state.submissions.log.new_marker();
        }
        recording.marker
    });
    if let Some(marker) = marker {
        set_log_word(&device, commands, marker, 1);
    }
    device.next.end_commands(commands)
}

unsafe extern "system" fn reset_commands(commands: Handle, flags: u32) -> Status {
    let device = device_of!(commands);
    let result = device.next.reset_commands(commands, flags);
    forget(&device, &[commands]);
    result
}

unsafe extern "system" fn free_commands(
    handle: Handle,
    pool: u64,
    count: u32,
    buffers: *const Handle,
) {
    let device = device_of!(handle);
    remove(&device, array(buffers, count));
    device.next.free_commands(handle, pool, count, buffers);
}

unsafe extern "system" fn reset_pool(handle: Handle, pool: u64, flags: u32) -> Status {
    let device = device_of!(handle);
    let result = device.next.reset_pool(handle, pool, flags);
    forget(&device, &buffers_of(&device, pool));
    result
}

unsafe extern "system" fn destroy_pool(handle: Handle, pool: u64, allocator: Opaque) {
    let device = device_of!(handle);
    remove(&device, &buffers_of(&device, pool));
    device.next.destroy_pool(handle, pool, allocator);
}
