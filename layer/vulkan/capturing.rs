//! Copies the inputs of a dispatch or a draw, in the application's own command buffer.
//!
//! A dispatch has copies before and after it. A render pass allows none, so a draw's inputs are
//! copied when the pass ends. The layer never waits for the device: it looks for finished copies
//! whenever the application has waited or submitted.

use super::abi::{Handle, Hook, Opaque, Status, array, hooks};
use super::buffers;
use super::device::{Device, Staging, State, device_of};
use super::staging::Copier;
use super::structures::*;
use crate::capture::{Moment, Plan};
use crate::client::{ask, tell};
use crate::protocol::{BufferRange, Command, CommandKind, Request, Wish};
use crate::recording::{COMPUTE, GRAPHICS};

pub const HOOKS: &[Hook] = hooks! {
    begin_commands c"vkBeginCommandBuffer",
    free_commands c"vkFreeCommandBuffers",
    execute_commands c"vkCmdExecuteCommands",
    end_rendering c"vkCmdEndRendering" c"vkCmdEndRenderingKHR",
    end_render_pass c"vkCmdEndRenderPass",
    end_render_pass_2 c"vkCmdEndRenderPass2" c"vkCmdEndRenderPass2KHR",
    dispatch c"vkCmdDispatch",
    dispatch_base c"vkCmdDispatchBase" c"vkCmdDispatchBaseKHR",
    dispatch_indirect c"vkCmdDispatchIndirect",
    draw c"vkCmdDraw",
    draw_indexed c"vkCmdDrawIndexed",
    draw_indirect c"vkCmdDrawIndirect",
    draw_indexed_indirect c"vkCmdDrawIndexedIndirect",
    submit c"vkQueueSubmit",
    submit_2 c"vkQueueSubmit2" c"vkQueueSubmit2KHR",
    wait_for_queue c"vkQueueWaitIdle",
    wait_for_device c"vkDeviceWaitIdle",
    wait_for_fences c"vkWaitForFences",
    fence_status c"vkGetFenceStatus",
    wait_for_semaphores c"vkWaitSemaphores" c"vkWaitSemaphoresKHR",
    semaphore_value c"vkGetSemaphoreCounterValue" c"vkGetSemaphoreCounterValueKHR",
};

/// The shaders that are bound, and what spvsect wants of them, if anything.
fn wish(state: &mut State, commands: Handle, bind_point: u32) -> Option<(Vec<u64>, Wish)> {
    let stages = &state.recordings.get(&commands)?.points.get(&bind_point)?.stages;
    let shaders = Vec::from_iter(stages.values().map(|stage| stage.shader));
    if state.unwanted.contains(&shaders) {
        return None;
    }
    let Some(Some(wish)) = ask(&Request::Running { stages: stages.values().cloned().collect() })
    else {
        state.unwanted.insert(shaders);
        return None;
    };
    Some((shaders, wish))
}

/// For a command that cannot be captured.
pub fn refuse(device: &Device, commands: Handle, bind_point: u32, reason: impl FnOnce() -> String) {
    if let Some((shaders, _)) = device.track(|it| wish(it, commands, bind_point)) {
        tell(&Request::NotCaptured { shaders, reason: reason() });
    }
}

/// What to copy for a command, if spvsect wants it.
fn plan(device: &Device, commands: Handle, command: Command) -> Option<Plan> {
    let bind_point = if command.kind == CommandKind::Dispatch { COMPUTE } else { GRAPHICS };
    device.track(|state| {
        let (shaders, wish) = wish(state, commands, bind_point)?;
        let recording = state.recordings.get(&commands)?;
        let point = recording.points.get(&bind_point)?;
        Plan::new(&state.resources, &state.descriptors, (recording, point), command, &wish)
            .map_err(|reason| tell(&Request::NotCaptured { shaders, reason }))
            .inspect(|plan| state.holds.hold(commands, &plan.sources))
            .ok()
    })
}

/// Copies the inputs, and what may have changed once `run` has recorded its command.
unsafe fn copy_around(device: &Device, commands: Handle, plan: Plan, run: impl FnOnce()) {
    match Staging::new(device, plan.size) {
        Ok(staging) => {
            let copier = Copier { device, commands, staging };
            copier.copy(&plan, Moment::Before);
            run();
            copier.copy(&plan, Moment::After);
            copier.signal();
            device.track(|it| it.pending.push((plan, staging)));
        }
        Err(reason) => {
            tell(&Request::NotCaptured { shaders: plan.shaders(), reason });
            run();
        }
    }
}

unsafe fn dispatching(device: &Device, commands: Handle, command: Command, run: impl FnOnce()) {
    match plan(device, commands, command) {
        Some(plan) => copy_around(device, commands, plan, run),
        None => run(),
    }
}

fn note_draw(device: &Device, commands: Handle, command: Command) {
    if let Some(plan) = plan(device, commands, command) {
        device.track(|it| it.draws.entry(commands).or_default().push(plan));
    }
}

unsafe fn copy_for_draws(device: &Device, commands: Handle) {
    let (plans, is_suspending) = device.track(|it| {
        let recording = it.recordings.entry(commands).or_default();
        let mut plans = it.draws.remove(&commands).unwrap_or_default();
        let attachments = std::mem::take(&mut recording.attachments);
        plans.iter_mut().for_each(|plan| plan.omit_attachments(&attachments));
        (plans, std::mem::take(&mut recording.is_suspending))
    });
    for plan in plans {
        if is_suspending {
            let reason = "its render pass is suspended, and resumed later".to_owned();
            tell(&Request::NotCaptured { shaders: plan.shaders(), reason });
        } else {
            copy_around(device, commands, plan, || {});
        }
    }
}

/// Sends the captures that the device has finished.
unsafe fn collect(device: &Device) {
    device.track(|it| {
        for (plan, staging) in it.pending.extract_if(.., |(_, staging)| staging.is_filled(device)) {
            let capture = Box::new(plan.finish(&it.descriptors, staging.bytes()));
            tell(&Request::Captured { capture });
        }
    });
}

/// For a device that is being destroyed.
pub unsafe fn finish(device: &Device) {
    collect(device);
    for staging in device.track(|it| std::mem::take(&mut it.stagings)) {
        staging.destroy(device);
    }
    buffers::destroy(device, device.track(|it| std::mem::take(&mut it.holds).abandoned));
}

/// For a command buffer whose commands are gone.
unsafe fn forget(device: &Device, commands: Handle) {
    let released = device.track(|it| {
        it.recordings.remove(&commands);
        it.draws.remove(&commands);
        it.holds.release(commands)
    });
    buffers::destroy(device, released);
}

fn direct(kind: CommandKind, parameters: [u32; 5]) -> Command {
    Command { kind, parameters, indirect: None }
}

fn indirect(kind: CommandKind, buffer: u64, offset: u64) -> Command {
    let size = size_of::<[u32; 5]>() as u64;
    Command { kind, parameters: [0; 5], indirect: Some(BufferRange { buffer, offset, size }) }
}

unsafe extern "system" fn begin_commands(
    commands: Handle,
    info: *const CommandBufferBeginInfo,
) -> Status {
    let device = device_of!(commands);
    forget(&device, commands);
    device.next.begin_commands(commands, info)
}

unsafe extern "system" fn free_commands(
    handle: Handle,
    pool: u64,
    count: u32,
    buffers: *const Handle,
) {
    let device = device_of!(handle);
    array(buffers, count).iter().for_each(|&commands| forget(&device, commands));
    device.next.free_commands(handle, pool, count, buffers);
}

unsafe extern "system" fn execute_commands(commands: Handle, count: u32, buffers: *const Handle) {
    let device = device_of!(commands);
    device.track(|it| {
        let draws = array(buffers, count).iter().filter_map(|inner| it.draws.remove(inner));
        let draws = Vec::from_iter(draws.flatten());
        it.draws.entry(commands).or_default().extend(draws);
    });
    device.next.execute_commands(commands, count, buffers);
}

unsafe extern "system" fn dispatch(commands: Handle, x: u32, y: u32, z: u32) {
    let (device, command) = (device_of!(commands), direct(CommandKind::Dispatch, [x, y, z, 0, 0]));
    dispatching(&device, commands, command, || device.next.dispatch(commands, x, y, z));
}

unsafe extern "system" fn dispatch_base(
    commands: Handle,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) {
    let (device, command) = (device_of!(commands), direct(CommandKind::Dispatch, [x, y, z, 0, 0]));
    let run = || device.next.dispatch_base(commands, base_x, base_y, base_z, x, y, z);
    if [base_x, base_y, base_z] == [0; 3] {
        return dispatching(&device, commands, command, run);
    }
    refuse(&device, commands, COMPUTE, || "its workgroups do not start at 0".to_owned());
    run();
}

unsafe extern "system" fn dispatch_indirect(commands: Handle, buffer: u64, offset: u64) {
    let (device, command) = (device_of!(commands), indirect(CommandKind::Dispatch, buffer, offset));
    dispatching(&device, commands, command, || {
        device.next.dispatch_indirect(commands, buffer, offset)
    });
}

unsafe extern "system" fn draw(
    commands: Handle,
    count: u32,
    instances: u32,
    first: u32,
    first_instance: u32,
) {
    let (device, parameters) = (device_of!(commands), [count, instances, first, first_instance, 0]);
    note_draw(&device, commands, direct(CommandKind::Draw, parameters));
    device.next.draw(commands, count, instances, first, first_instance);
}

unsafe extern "system" fn draw_indexed(
    commands: Handle,
    count: u32,
    instances: u32,
    first: u32,
    vertex_offset: i32,
    first_instance: u32,
) {
    let device = device_of!(commands);
    let parameters = [count, instances, first, vertex_offset as u32, first_instance];
    note_draw(&device, commands, direct(CommandKind::DrawIndexed, parameters));
    device.next.draw_indexed(commands, count, instances, first, vertex_offset, first_instance);
}

/// Of the draws in the buffer, the first is captured.
macro_rules! indirect_draws {
    ($($function:ident: $kind:ident,)*) => {$(
        unsafe extern "system" fn $function(
            commands: Handle,
            buffer: u64,
            offset: u64,
            count: u32,
            stride: u32,
        ) {
            let device = device_of!(commands);
            if count > 0 {
                note_draw(&device, commands, indirect(CommandKind::$kind, buffer, offset));
            }
            device.next.$function(commands, buffer, offset, count, stride);
        }
    )*};
}

indirect_draws! {
    draw_indirect: Draw,
    draw_indexed_indirect: DrawIndexed,
}

/// Hooks that call down, and then do one thing.
macro_rules! afterwards {
    ($then:expr; $($function:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        unsafe extern "system" fn $function(handle: Handle, $($argument: $type),*) -> $result {
            let device = device_of!(handle);
            let result = device.next.$function(handle, $($argument),*);
            $then(&device, handle);
            result
        }
    )*};
}

afterwards! { copy_for_draws;
    end_rendering() -> ();
    end_render_pass() -> ();
    end_render_pass_2(info: Opaque) -> ();
}

afterwards! { |device, _| collect(device);
    submit(count: u32, infos: *const SubmitInfo, fence: u64) -> Status;
    submit_2(count: u32, infos: Opaque, fence: u64) -> Status;
    wait_for_queue() -> Status;
    wait_for_device() -> Status;
    wait_for_fences(count: u32, fences: Opaque, all: u32, timeout: u64) -> Status;
    fence_status(fence: u64) -> Status;
    wait_for_semaphores(info: Opaque, timeout: u64) -> Status;
    semaphore_value(semaphore: u64, out: *mut u64) -> Status;
}
