//! Tags each dispatch, and on request copies its resources before and after it.
//!
//! The copies are in the application's own command buffer, so each submission makes them anew.

use std::sync::Arc;

use super::abi::{Handle, Hook, hooks};
use super::commands::set_log_word;
use super::device::{Device, Staging, State, device_of};
use super::serializing;
use super::staging::Copier;
use crate::capture::{Moment, Plan, StagedCopy};
use crate::client::ask;
use crate::protocol::log_layout::dispatch_tag;
use crate::protocol::{BufferRange, CaptureRequest, CopyOrder, Dispatch, Request};
use crate::recording::COMPUTE;
use crate::shaders::ProgramStage;
use crate::submissions::FRAMES;

pub const HOOKS: &[Hook] = hooks! {
    dispatch c"vkCmdDispatch",
    dispatch_base c"vkCmdDispatchBase" c"vkCmdDispatchBaseKHR",
    dispatch_indirect c"vkCmdDispatchIndirect",
};

/// The staging buffers of all command buffers together may take this many times what one may.
const COPIES_AT_LIMIT: u64 = 4;

/// The bound compute shader, with its pipeline's name.
fn bound(state: &State, commands: Handle) -> Option<(ProgramStage, String)> {
    let point = state.recordings.get(&commands)?.points.get(&COMPUTE)?;
    Some((point.stages.values().next()?.clone(), point.pipeline_name.clone()))
}

/// What spvsect wants copied of this dispatch, if anything.
fn capture_request(state: &mut State, variant: u32) -> Option<CaptureRequest> {
    let skipped = state.skipped_dispatches.entry(variant).or_default();
    if *skipped > 0 {
        *skipped -= 1;
        return None;
    }
    let order = ask(&Request::Dispatching { variant, frame: FRAMES.current() });
    let order = order.unwrap_or(CopyOrder { capture_request: None, skipped: u32::MAX });
    *skipped = order.skipped;
    order.capture_request
}

unsafe fn prepare_copy(
    device: &Device,
    commands: Handle,
    dispatch: Dispatch,
    request: &CaptureRequest,
) -> Result<(Arc<StagedCopy>, Staging), String> {
    let plan = device.track(|state| {
        let staged: u64 = state.copies.iter().map(|(_, staging)| staging.size).sum();
        if staged > request.byte_limit.saturating_mul(COPIES_AT_LIMIT) {
            return Some(Err("too many copies are waiting in command buffers".to_owned()));
        }
        let point = state.recordings.get(&commands)?.points.get(&COMPUTE)?;
        Some(Plan::new(&state.resources, &state.descriptors, point, dispatch, request))
    });
    let plan = plan.ok_or("the layer lost track of what is bound")??;
    let staging = Staging::new(device, plan.size)?;
    let copy = Arc::new(StagedCopy { plan, bytes: staging.bytes() });
    device.track(|state| {
        state.holds.hold(commands, &copy.plan.sources);
        state.copies.push((copy.clone(), staging));
    });
    Ok((copy, staging))
}

/// `run` records the application's command. A dispatch that cannot be copied says why.
unsafe fn follow(
    device: &Device,
    commands: Handle,
    dispatch: Result<Dispatch, &str>,
    run: impl FnOnce(),
) {
    let run = || serializing::around(device, commands, COMPUTE, run);
    let Some((stage, pipeline)) = device.track(|state| bound(state, commands)) else {
        return run();
    };
    let Some(variant) = stage.variant else { return run() };
    let (tag, request) =
        device.track(|state| (state.submissions.log.new_tag(), capture_request(state, variant)));
    if stage.has_log {
        set_log_word(device, commands, dispatch_tag(variant), tag);
    }
    let counts = dispatch.as_ref().map_or([0; 3], |dispatch| dispatch.workgroups);
    let workgroups = counts.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    let copy = request.map(|request| prepare_copy(device, commands, dispatch?, &request));
    if let Some(Ok((copy, staging))) = &copy {
        let copier = Copier { device, commands, staging: *staging };
        copier.copy(&copy.plan, Moment::Before);
        run();
        copier.copy(&copy.plan, Moment::After);
    } else {
        run();
    }
    let copy = copy.map(|prepared| prepared.map(|(copy, _)| copy));
    device.record(commands, |recording, _| {
        recording.uses.dispatch(tag, (&stage, &pipeline), workgroups, copy);
    });
}

unsafe extern "system" fn dispatch(commands: Handle, x: u32, y: u32, z: u32) {
    let device = device_of!(commands);
    let dispatch = Dispatch { workgroups: [x, y, z], indirect: None };
    follow(&device, commands, Ok(dispatch), || device.next.dispatch(commands, x, y, z));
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
    let device = device_of!(commands);
    let dispatch = if [base_x, base_y, base_z] == [0; 3] {
        Ok(Dispatch { workgroups: [x, y, z], indirect: None })
    } else {
        Err("its workgroups do not start at 0")
    };
    let run = || device.next.dispatch_base(commands, base_x, base_y, base_z, x, y, z);
    follow(&device, commands, dispatch, run);
}

unsafe extern "system" fn dispatch_indirect(commands: Handle, buffer: u64, offset: u64) {
    let device = device_of!(commands);
    let indirect = Some(BufferRange { buffer, offset, size: size_of::<[u32; 3]>() as u64 });
    let run = || device.next.dispatch_indirect(commands, buffer, offset);
    follow(&device, commands, Ok(Dispatch { workgroups: [0; 3], indirect }), run);
}
