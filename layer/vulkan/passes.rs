//! For a capture: notes what a render pass will allow to be copied when it ends.

use super::abi::{Handle, Hook, Opaque, Status, array, chained, hooks};
use super::constants::{framebuffer_flag, rendering_flag, status};
use super::device::{Device, device_of};
use super::structures::*;

pub const HOOKS: &[Hook] = hooks! {
    create_framebuffer c"vkCreateFramebuffer",
    begin_render_pass c"vkCmdBeginRenderPass",
    begin_render_pass_2 c"vkCmdBeginRenderPass2" c"vkCmdBeginRenderPass2KHR",
    begin_rendering c"vkCmdBeginRendering" c"vkCmdBeginRenderingKHR",
};

unsafe extern "system" fn create_framebuffer(
    handle: Handle,
    info: *const FramebufferCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let (result, info) = (device.next.create_framebuffer(handle, info, allocator, out), &*info);
    if result == status::SUCCESS {
        let is_imageless = info.flags & framebuffer_flag::IMAGELESS != 0;
        let views = array(info.p_attachments, if is_imageless { 0 } else { info.attachment_count });
        device.track(|it| it.resources.framebuffers.insert(*out, views.to_vec()));
    }
    result
}

unsafe fn note_attachments(device: &Device, commands: Handle, info: &RenderPassBeginInfo) {
    let given = chained::<RenderPassAttachmentBeginInfo>(info.p_next);
    let given = given.map_or(&[][..], |it| array(it.p_attachments, it.attachment_count));
    device.track(|it| {
        let views = it.resources.framebuffers.get(&info.framebuffer).into_iter().flatten();
        let views = views.chain(given).filter_map(|view| it.resources.views.get(view));
        it.recordings.entry(commands).or_default().attachments = views.copied().collect();
    });
}

unsafe extern "system" fn begin_render_pass(
    commands: Handle,
    info: *const RenderPassBeginInfo,
    contents: u32,
) {
    let device = device_of!(commands);
    note_attachments(&device, commands, &*info);
    device.next.begin_render_pass(commands, info, contents);
}

unsafe extern "system" fn begin_render_pass_2(
    commands: Handle,
    info: *const RenderPassBeginInfo,
    subpass: Opaque,
) {
    let device = device_of!(commands);
    note_attachments(&device, commands, &*info);
    device.next.begin_render_pass_2(commands, info, subpass);
}

unsafe extern "system" fn begin_rendering(commands: Handle, info: *const RenderingInfo) {
    let device = device_of!(commands);
    let is_suspending = (*info).flags & rendering_flag::SUSPENDING != 0;
    device.record(commands, |it, _| it.is_suspending = is_suspending);
    device.next.begin_rendering(commands, info);
}
