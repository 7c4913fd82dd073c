//! The stages whose invocations work in groups: compute, task, mesh and tessellation control.

use super::built_ins::{self, words};
use super::ports::{self, Ports};
use crate::interpreter::machine::{Halt, Machine, Numbering, Reach, WARP_SIZE, Warp, lanes};
use crate::interpreter::program::{Event, Op};
use crate::interpreter::value::{Reason, Value, decode};
use crate::ir::spirv::BuiltIn;
use crate::workload::{Launch, Rate};

/// The number of groups and the size of each, for a stage that has them.
pub fn shape(launch: Launch) -> Option<([u32; 3], [u32; 3])> {
    match launch {
        Launch::GLCompute { dispatch, workgroup }
        | Launch::Mesh { dispatch, workgroup, .. }
        | Launch::Task { dispatch, workgroup } => Some((dispatch, workgroup)),
        Launch::TessellationControl { patches, output_vertices, .. } => {
            Some(([patches, 1, 1], [output_vertices, 1, 1]))
        }
        _ => None,
    }
}

/// The number of the group that an invocation belongs to.
pub fn group_of(launch: Launch, invocation: [u32; 3]) -> u64 {
    if matches!(launch, Launch::TessellationControl { .. }) {
        return invocation[1].into();
    }
    let Some((dispatch, size)) = shape(launch) else { return 0 };
    (0..3).rev().fold(0, |number: u64, axis| {
        let position = invocation[axis] / size[axis].max(1);
        number.saturating_mul(dispatch[axis].into()).saturating_add(position.into())
    })
}

/// A workgroup is `slices` units, of a warp each if there are several.
pub fn run(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    warps: &mut [Warp],
    unit: u64,
    slices: u64,
) -> Result<(), Halt> {
    let launch = machine.setting.work.launch;
    let Some((dispatch, size)) = shape(launch) else { return Ok(()) };
    let count = size.iter().product::<u32>() as usize;
    let (number, start) = (unit / slices, (unit % slices) as usize * WARP_SIZE);
    let end = if slices == 1 { count } else { start + 1 };
    let mut counts = [Value::ZERO; 3];
    // Without barriers, one warp serves for all in turn.
    for first in (start..end).step_by(warps.len() * WARP_SIZE) {
        for (warp, first) in warps.iter_mut().zip((first..).step_by(WARP_SIZE)) {
            warp.start((count - first).min(WARP_SIZE), number as u32, Some(first as u16));
            lanes(warp.launched).for_each(|lane| {
                feed(ports, machine, (warp, lane), first + lane, number, (dispatch, size))
            });
        }
        run_together(machine, warps, &mut counts)?;
        for warp in warps.iter() {
            let fate = warp.fates.iter().fold(&counts[0], |all, fate| all.vaguest(fate));
            counts[0] = counts[0].depending_on(fate);
        }
    }
    finish(ports, machine, &mut warps[0], number as usize, counts);
    Ok(())
}

fn feed(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    (warp, lane): (&mut Warp, usize),
    position: usize,
    number: u64,
    (dispatch, size): ([u32; 3], [u32; 3]),
) {
    let (group, numbering) =
        (Numbering::Rows.coordinates(number, dispatch), machine.setting.formation.numbering);
    let mut local = numbering.coordinates(position as u64, size);
    if machine.setting.program.traits.has_square_quads && size[0] % 2 == 0 && size[1] % 2 == 0 {
        let [x, y, z] =
            numbering.coordinates(position as u64 / 4, [size[0] / 2, size[1] / 2, size[2]]);
        local = [2 * x + (position as u32 & 1), 2 * y + (position as u32 >> 1 & 1), z];
    }
    let global =
        [0, 1, 2].map(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]));
    let input_vertices = match machine.setting.work.launch {
        Launch::TessellationControl { input_vertices, .. } => input_vertices,
        _ => 0,
    };
    warp.ids[lane] = if input_vertices == 0 { global } else { [local[0], group[0], 0] };
    built_ins::fill(ports, machine, (warp, lane), size.iter().product(), |built_in, _| {
        match built_in {
            BuiltIn::NumWorkgroups => words(&dispatch),
            BuiltIn::WorkgroupSize => words(&size),
            BuiltIn::WorkgroupId | BuiltIn::PrimitiveId => words(&group),
            BuiltIn::LocalInvocationId | BuiltIn::InvocationId => words(&local),
            BuiltIn::GlobalInvocationId => words(&global),
            BuiltIn::LocalInvocationIndex => {
                words(&[(local[2] * size[1] + local[1]) * size[0] + local[0]])
            }
            BuiltIn::PatchVertices => words(&[input_vertices]),
            _ => None,
        }
    });
    let (number, input_vertices) = (number as usize, input_vertices as usize);
    for input in ports.inputs.iter().filter(|it| position == 0 || !it.is_shared()) {
        input.fill(machine, warp, lane, |rate, vertex| match rate {
            Rate::PerVertex => {
                (vertex < input_vertices).then_some(number * input_vertices + vertex)
            }
            _ => Some(number),
        });
    }
}

/// Runs each warp up to the next barrier, until all have ended.
fn run_together(
    machine: &mut Machine<'_>,
    warps: &mut [Warp],
    counts: &mut [Value; 3],
) -> Result<(), Halt> {
    let mut barriers: Vec<Option<&Op>> = vec![None; warps.len()];
    loop {
        for (warp, barrier) in warps.iter_mut().zip(&mut barriers) {
            *barrier = loop {
                match machine.run(warp)? {
                    Some((Event::Barrier, op)) => break Some(op),
                    Some((_, op)) => {
                        set_counts(machine.setting.work.launch, warp, op, counts);
                    }
                    None => break None,
                }
            };
        }
        let Some((first, barrier)) =
            barriers.iter().enumerate().find_map(|(at, it)| Some((at, (*it)?)))
        else {
            return Ok(());
        };
        let has_arrived = |(warp, own): (&Warp, &Option<&Op>)| {
            warp.active == warp.launched && own.is_some_and(|own| own.site == barrier.site)
        };
        if !warps.iter().zip(&barriers).all(has_arrived) {
            // A branch that could go either way may have parted them in this run only.
            let doubt = warps.iter().find_map(|warp| warp.doubt_among(u64::MAX));
            let doubt = doubt.unwrap_or(Value::because(0, Reason::DivergentBarrier, barrier.site));
            let lane = warps[first].active.trailing_zeros() as usize;
            machine.report(&warps[first], lane, doubt, Reach::Barrier);
            machine.doubt_everything(&mut warps[first], lane, doubt);
        }
        machine.memory.visibility.workgroup_barrier();
    }
}

fn set_counts(launch: Launch, warp: &Warp, op: &Op, counts: &mut [Value; 3]) {
    let most = match launch {
        Launch::Mesh { max_vertices, max_primitives, .. } => [max_vertices, max_primitives, 0],
        _ => [u32::MAX; 3],
    };
    let lane = warp.active.trailing_zeros() as usize;
    for ((count, &operand), most) in counts.iter_mut().zip(&op.operands).zip(most) {
        let mut own = *warp.get(operand, lane);
        if own.bits > most.into() && !own.is_unbounded() {
            own = Value::because(own.bits, Reason::TooManyOutputs, op.site);
        }
        *count = own.leaving(warp.ids[lane]).depending_on(count);
    }
}

fn finish(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    warp: &mut Warp,
    number: usize,
    counts: [Value; 3],
) {
    let (most, used) = match machine.setting.work.launch {
        Launch::Mesh { max_vertices, max_primitives, .. } => (
            [max_vertices, max_primitives].map(|it| it as usize),
            [0, 1].map(|it| counts[it].bits as usize),
        ),
        Launch::TessellationControl { output_vertices, .. } => {
            ([output_vertices as usize, 0], [output_vertices as usize, 0])
        }
        _ => ([0; 2], [0; 2]),
    };
    let doubt = *counts[0].vaguest(&counts[1]).vaguest(&counts[2]);
    warp.fates[0] = Value::ZERO.depending_on(&doubt);
    for (cell, count) in ports.wiring.counts.into_iter().flatten().zip(counts) {
        ports::write(machine, cell, number, count.depending_on(&doubt), warp.ids[0]);
    }
    let is_used = !is_patch_discarded(ports, machine, warp);
    for output in &ports.outputs {
        let (most, used) = match output.wire.map(|wire| wire.rate) {
            Some(Rate::PerVertex) => (most[0], used[0]),
            Some(Rate::PerPrimitive) => (most[1], used[1]),
            _ => (1, 1),
        };
        for element in 0..most {
            if element < used {
                output.emit(machine, (warp, 0), element, number * most + element, is_used);
            } else if !doubt.is_exact() {
                output.doubt(machine, number * most + element, doubt);
            }
        }
    }
}

/// An outer level that is not positive discards a patch, and then nothing reads the other levels.
fn is_patch_discarded(ports: &Ports<'_>, machine: &Machine<'_>, warp: &Warp) -> bool {
    ports.used_output(BuiltIn::TessLevelOuter).is_some_and(|outer| {
        let levels = (0..outer.port.domains.len()).map(|level| outer.get(machine, warp, 0, level));
        levels.filter(|level| !level.is_unbounded()).any(|level| decode(32, level.bits) <= 0.0)
    })
}
