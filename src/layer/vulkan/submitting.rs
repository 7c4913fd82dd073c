//! Tells spvsect what is submitted, and sends it the logs and copies of what has finished.

use super::abi::{Handle, Hook, Opaque, Status, array, hooks};
use super::device::{Device, device_of};
use super::structures::*;
use crate::client::tell;
use crate::protocol::Request;

pub const HOOKS: &[Hook] = hooks! {
    submit c"vkQueueSubmit",
    submit_2 c"vkQueueSubmit2" c"vkQueueSubmit2KHR",
    wait_for_queue c"vkQueueWaitIdle",
    wait_for_device c"vkDeviceWaitIdle",
    wait_for_fences c"vkWaitForFences",
    fence_status c"vkGetFenceStatus",
    wait_for_semaphores c"vkWaitSemaphores" c"vkWaitSemaphoresKHR",
    semaphore_value c"vkGetSemaphoreCounterValue" c"vkGetSemaphoreCounterValueKHR",
};

pub fn report_finished(device: &Device) {
    device.track(|state| {
        let reports = state.submissions.finished(&state.descriptors);
        if !reports.is_empty() {
            tell(&Request::Finished { reports });
        }
    });
}

fn announce(device: &Device, buffers: impl Iterator<Item = Handle>) {
    report_finished(device);
    device.track(|state| {
        let named = |commands| {
            let name = state.command_buffers.get(&commands).map_or("", |it| it.name.as_str());
            Some((state.recordings.get(&commands)?, name))
        };
        state.submissions.submit(&Vec::from_iter(buffers.filter_map(named)));
    });
}

unsafe extern "system" fn submit(
    queue: Handle,
    count: u32,
    infos: *const SubmitInfo,
    fence: u64,
) -> Status {
    let device = device_of!(queue);
    let buffers = |info: &SubmitInfo| array(info.p_command_buffers, info.command_buffer_count);
    announce(&device, array(infos, count).iter().flat_map(buffers).copied());
    device.next.submit(queue, count, infos, fence)
}

unsafe extern "system" fn submit_2(
    queue: Handle,
    count: u32,
    infos: *const SubmitInfo2,
    fence: u64,
) -> Status {
    let device = device_of!(queue);
    let buffers =
        |info: &SubmitInfo2| array(info.p_command_buffer_infos, info.command_buffer_info_count);
    announce(&device, array(infos, count).iter().flat_map(buffers).map(|it| it.command_buffer));
    device.next.submit_2(queue, count, infos, fence)
}

/// The ways in which an application learns that work has finished.
macro_rules! waits {
    ($($function:ident($($argument:ident: $type:ty),*);)*) => {$(
        unsafe extern "system" fn $function(handle: Handle, $($argument: $type),*) -> Status {
            let device = device_of!(handle);
            let result = device.next.$function(handle, $($argument),*);
            report_finished(&device);
            result
        }
    )*};
}

waits! {
    wait_for_queue();
    wait_for_device();
    wait_for_fences(count: u32, fences: Opaque, all: u32, timeout: u64);
    fence_status(fence: u64);
    wait_for_semaphores(info: Opaque, timeout: u64);
    semaphore_value(semaphore: u64, out: *mut u64);
}
