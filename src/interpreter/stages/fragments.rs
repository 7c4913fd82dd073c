//! The fragment stage: one triangle over the whole target, in quads.

use std::ops::Range;

use half::f16;
use smallvec::smallvec;

use super::built_ins::{self, words};
use super::ports::{self, Connection, Ports};
use crate::interpreter::arithmetic::{FloatOp, Operation, Precision};
use crate::interpreter::machine::{Halt, Machine, Reach, WARP_SIZE, Warp, lanes};
use crate::interpreter::memory::{CHANNELS, to_channel};
use crate::interpreter::value::{Cause, Domain, Reason, Site, Value, decode, encode};
use crate::ir::spirv::BuiltIn;
use crate::workload::{Rate, Role};

/// What interpolation may be off by, in ULPs of the largest value at a corner. Vulkan states no
/// bound; this allows for the setup of a plane and a division by w.
const INTERPOLATION_ULPS: f64 = 8.0;
/// The same in halves: one for rounding the corners, and one for the arithmetic.
const RELAXED_ULPS: f64 = 2.0;

pub fn warp_count([width, height]: [u32; 2]) -> u64 {
    (u64::from(width.div_ceil(2)) * u64::from(height.div_ceil(2)) * 4).div_ceil(WARP_SIZE as u64)
}

/// The warp that shades a pixel.
pub fn warp_of([width, _]: [u32; 2], [x, y, _]: [u32; 3]) -> u64 {
    let quad = u64::from(y / 2) * u64::from(width.div_ceil(2)) + u64::from(x / 2);
    quad * 4 / WARP_SIZE as u64
}

/// `weights` are those of the second and the third corner.
#[inline(always)]
fn interpolate(corners: [f64; 3], weights: [f64; 2], width: u8, site: Site) -> Value {
    let [first, second, third] = corners;
    let number = first + (second - first) * weights[0] + (third - first) * weights[1];
    let epsilon = if width == 16 { 2f64.powi(-13) } else { f32::EPSILON.into() };
    let error = first.abs().max(second.abs()).max(third.abs()) * INTERPOLATION_ULPS * epsilon;
    if !(number + error).is_finite() {
        return Value::because(encode(width, number), Reason::NotFiniteOperand, site);
    }
    let low = if corners.iter().all(|&it| it >= 0.0) {
        (number - error).max(0.0)
    } else {
        number - error
    };
    Value::floats(
        encode(width, number),
        [low, number + error],
        0.0,
        Cause::new(Reason::Interpolation, site),
    )
}

/// A device may keep the corners of an input with RelaxedPrecision as halves, and work on those.
fn relaxed(value: Value, corners: [f64; 3], site: Site) -> Value {
    let largest = corners.into_iter().map(f64::abs).fold(0.0, f64::max);
    let Some([low, high]) = value.float_range(32) else { return value };
    if largest > f16::MAX.to_f64() {
        return Value::because(value.bits, Reason::RelaxedOverflow, site);
    }
    let error = RELAXED_ULPS * f16::EPSILON.to_f64() * largest + f16::MIN_POSITIVE.to_f64();
    let least = if corners.iter().all(|&corner| corner >= 0.0) { 0.0 } else { f64::MIN };
    let range = [(low - error).max(least), high + error];
    Value::floats(value.bits, range, 0.0, Cause::new(Reason::RelaxedPrecision, site))
}

fn weights([x, y, _]: [u32; 3], size: [u32; 2]) -> [f64; 2] {
    [(x, size[0]), (y, size[1])].map(|(at, size)| (f64::from(at) + 0.5) / f64::from(size) / 2.0)
}

fn depth(weights: [f64; 2], site: Site) -> Value {
    interpolate([0.25, 0.75, 0.5], weights, 32, site)
}

pub fn run(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    warp: &mut Warp,
    size: [u32; 2],
    number: u64,
) -> Result<(), Halt> {
    let (across, first) = (u64::from(size[0].div_ceil(2)), number * WARP_SIZE as u64);
    let count = (across * u64::from(size[1].div_ceil(2)) * 4 - first).min(WARP_SIZE as u64);
    warp.start(count as usize, first as u32, None);
    for lane in lanes(warp.launched) {
        let quad = (first + lane as u64) / 4;
        let (x, y) = (
            (quad % across) as u32 * 2 + (lane as u32 & 1),
            (quad / across) as u32 * 2 + (lane as u32 >> 1 & 1),
        );
        warp.ids[lane] = [x, y, 0];
        warp.helpers |= u64::from(x >= size[0] || y >= size[1]) << lane;
        feed_built_ins(ports, machine, warp, lane, size);
    }
    feed_varyings(ports, machine, warp, size);
    let covered = warp.launched & !warp.helpers;
    while machine.run(warp)?.is_some() {}
    finish(ports, machine, warp, covered, size);
    Ok(())
}

fn feed_built_ins(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    warp: &mut Warp,
    lane: usize,
    size: [u32; 2],
) {
    let (pixel, is_helper) = (warp.ids[lane], (warp.helpers >> lane & 1) as u32);
    let weights = weights(pixel, size);
    let float = |number: f64| Value::exact(encode(32, number));
    built_ins::fill(ports, machine, (warp, lane), 1, |built_in, site| match built_in {
        BuiltIn::FragCoord => {
            let [x, y, _] = pixel.map(|at| float(f64::from(at) + 0.5));
            Some(smallvec![x, y, depth(weights, site), interpolate([1.0; 3], weights, 32, site)])
        }
        BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => {
            let corners = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
            Some(corners.into_iter().map(|it| interpolate(it, weights, 32, site)).collect())
        }
        BuiltIn::SamplePosition => Some(smallvec![float(0.5); 2]),
        BuiltIn::HelperInvocation => words(&[is_helper]),
        BuiltIn::SampleMask => words(&[1 - is_helper]),
        BuiltIn::FrontFacing | BuiltIn::FragSizeEXT | BuiltIn::FragInvocationCountEXT => {
            words(&[1, 1])
        }
        BuiltIn::SampleId
        | BuiltIn::PrimitiveId
        | BuiltIn::Layer
        | BuiltIn::ViewportIndex
        | BuiltIn::ShadingRateKHR => words(&[0]),
        _ => None,
    });
}

fn feed_varyings(ports: &Ports<'_>, machine: &mut Machine<'_>, warp: &mut Warp, size: [u32; 2]) {
    let weights = Vec::from_iter(lanes(warp.launched).map(|lane| weights(warp.ids[lane], size)));
    for input in &ports.inputs {
        let (Some(wire), port) = (input.wire, input.port) else { continue };
        if wire.rate == Rate::PerVertex {
            for lane in lanes(warp.launched) {
                input.fill(machine, warp, lane, |_, corner| (corner < 3).then_some(corner));
            }
            continue;
        }
        for (scalar, (&domain, &cell)) in port.domains.iter().zip(&wire.cells).enumerate() {
            let bits = [0, 1, 2].map(|row| ports::read(machine, cell, row, domain));
            let corners = bits.map(|bits| decode(domain.width(), bits));
            let is_among = |ranges: &[Range<usize>]| ranges.iter().any(|it| it.contains(&scalar));
            let (is_flat, is_relaxed) =
                (input.is_flat || is_among(&port.flat), is_among(&port.relaxed));
            for (lane, &weights) in weights.iter().enumerate() {
                let value = match domain {
                    Domain::Float(32) if !is_flat && is_relaxed => {
                        relaxed(interpolate(corners, weights, 32, port.site), corners, port.site)
                    }
                    Domain::Float(width @ (16 | 32)) if !is_flat => {
                        interpolate(corners, weights, width, port.site)
                    }
                    _ if machine.setting.varies_flat_inputs => {
                        Value::because(bits[0], Reason::FlatInput, port.site)
                    }
                    _ => Value::exact(bits[0]),
                };
                input.set(machine, warp, lane, scalar, value);
            }
        }
    }
}

/// The covered lanes whose fragments are not discarded.
fn kept(ports: &Ports<'_>, machine: &mut Machine<'_>, warp: &mut Warp, covered: u64) -> u64 {
    let mut kept = covered & !(warp.killed | warp.helpers);
    if let Some(mask) = ports.used_output(BuiltIn::SampleMask) {
        for lane in lanes(kept) {
            let mask = mask.given(machine, (warp, lane), 0, true);
            kept &= !((!mask.bits & 1) << lane);
            machine.report(warp, lane, mask, Reach::Output);
            warp.fates[lane] = Value::ZERO.depending_on(&mask);
        }
    }
    kept
}

fn finish(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    warp: &mut Warp,
    covered: u64,
    size: [u32; 2],
) {
    let (kept, work) = (kept(ports, machine, warp, covered), machine.setting.work);
    for (object, resource) in work.resources.iter().enumerate() {
        let (Role::Color { .. } | Role::Depth, Some(image)) = (resource.role, resource.image)
        else {
            continue;
        };
        for ((scalar, _), channel) in
            image.format.channels().zip(0..).filter(|(_, at)| image.channels >> at & 1 != 0)
        {
            let source = match resource.role {
                Role::Color { location } => {
                    ports.outputs.iter().find_map(|it| Some((it, feeds(it, location, channel)?)))
                }
                _ => ports.used_output(BuiltIn::FragDepth).map(|output| (output, 0)),
            };
            let plain = source
                .filter(|&(output, at)| {
                    resource.role != Role::Depth && output.port.domains[at].width() == scalar.bits
                })
                .and_then(|(output, at)| output.register(machine, at));
            for lane in lanes(covered) {
                let (pixel @ [x, y, _], fate) = (warp.ids[lane], &warp.fates[lane]);
                let cell = (y * size[0] + x) * CHANNELS + channel;
                // Nearly every value leaves the shader as it is.
                if let Some(value) = plain.map(|register| warp.get(register, lane))
                    && !value.is_unbounded()
                    && fate.is_exact()
                    && kept >> lane & 1 != 0
                {
                    machine.memory.objects[object].set(cell, 1, *value, pixel);
                    continue;
                }
                let value = match (resource.role, source) {
                    (Role::Depth, _) if ports.tests_depth_early => depth(weights(pixel, size), 0),
                    _ if kept >> lane & 1 == 0 && fate.is_exact() => continue,
                    _ if kept >> lane & 1 == 0 => {
                        fate.spread(machine.memory.objects[object].initial(cell, 1).bits)
                    }
                    (Role::Depth, Some((output, _))) => {
                        clamp_depth(output.given(machine, (warp, lane), 0, true))
                    }
                    (Role::Depth, None) => depth(weights(pixel, size), 0).depending_on(fate),
                    (_, Some((output, at))) => {
                        let value = output.given(
                            machine,
                            (warp, lane),
                            at,
                            channel == 0 && output.port.is_used,
                        );
                        match output.port.domains[at].width() {
                            width if width == scalar.bits => value,
                            width => to_channel(&value, width, scalar, output.port.site),
                        }
                    }
                    (_, None) => continue,
                };
                machine.memory.objects[object].set(cell, 1, value, pixel);
            }
        }
    }
}

/// The scalar of an output that goes to one channel of a render target.
fn feeds(output: &Connection<'_>, location: u32, channel: u32) -> Option<usize> {
    let element = location.checked_sub(output.location?)? as usize;
    let component = channel.checked_sub(output.component)? as usize;
    let scalar = element * output.port.element + component;
    (component < output.port.element && scalar < output.port.domains.len()).then_some(scalar)
}

fn clamp_depth(depth: Value) -> Value {
    [(FloatOp::Max, 0.0), (FloatOp::Min, 1.0)].into_iter().fold(depth, |depth, (op, limit)| {
        Operation::Float(op, Precision::of(32))
            .evaluate([&depth, &Value::exact(encode(32, limit)), &depth], 0)
    })
}
