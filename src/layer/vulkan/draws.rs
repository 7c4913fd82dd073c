//! Tags each render pass, and notes which shaders are drawn with in it.

use super::abi::{Handle, Hook, Opaque, hooks};
use super::commands::set_log_word;
use super::constants::rendering_flag;
use super::device::{Device, device_of};
use super::functions::with_draws;
use super::structures::*;
use crate::protocol::log_layout::TAGS;
use crate::recording::GRAPHICS;

pub const PASS_HOOKS: &[Hook] = hooks! {
    begin_render_pass c"vkCmdBeginRenderPass",
    begin_render_pass_2 c"vkCmdBeginRenderPass2" c"vkCmdBeginRenderPass2KHR",
    begin_rendering c"vkCmdBeginRendering" c"vkCmdBeginRenderingKHR",
};

/// `render_pass` is null for dynamic rendering.
unsafe fn tag_pass(device: &Device, commands: Handle, render_pass: u64) {
    let tag = device.track(|state| {
        let tag = state.submissions.log.new_tag();
        let name = state.render_pass_names.get(&render_pass).cloned().unwrap_or_default();
        state.recordings.entry(commands).or_default().uses.begin_pass(tag, name);
        tag
    });
    set_log_word(device, commands, TAGS, tag);
}

unsafe extern "system" fn begin_render_pass(
    commands: Handle,
    info: *const RenderPassBeginInfo,
    contents: u32,
) {
    let device = device_of!(commands);
    tag_pass(&device, commands, (*info).render_pass);
    device.next.begin_render_pass(commands, info, contents);
}

unsafe extern "system" fn begin_render_pass_2(
    commands: Handle,
    info: *const RenderPassBeginInfo,
    subpass: Opaque,
) {
    let device = device_of!(commands);
    tag_pass(&device, commands, (*info).render_pass);
    device.next.begin_render_pass_2(commands, info, subpass);
}

unsafe extern "system" fn begin_rendering(commands: Handle, info: *const RenderingInfo) {
    let device = device_of!(commands);
    let is_resuming = (*info).flags & rendering_flag::RESUMING != 0;
    if !is_resuming {
        tag_pass(&device, commands, 0);
    }
    device.record(commands, |recording, _| {
        recording.uses.is_suspended = (*info).flags & rendering_flag::SUSPENDING != 0;
        recording.uses.has_resumed |= is_resuming;
    });
    device.next.begin_rendering(commands, info);
}

fn note_draw(device: &Device, commands: Handle) {
    device.record(commands, |recording, _| {
        let Some(point) = recording.points.get(&GRAPHICS) else { return };
        for stage in point.stages.values() {
            recording.uses.draw(stage, &point.pipeline_name);
        }
    });
}

macro_rules! draw_hooks {
    ($table:ident { $($function:ident $($name:literal)+ ($($argument:ident: $type:ty),*);)* }) => {
        pub const DRAW_HOOKS: &[Hook] = hooks! { $($function $($name)+,)* };

        $(unsafe extern "system" fn $function(commands: Handle, $($argument: $type),*) {
            let device = device_of!(commands);
            note_draw(&device, commands);
            device.draws.$function(commands, $($argument),*);
        })*
    };
}

with_draws!(draw_hooks);
