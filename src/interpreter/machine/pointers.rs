//! Operations that make one pointer from another.

use super::record::Reach;
use super::state::{Machine, Setting};
use super::warp::{WARP_SIZE, Warp, around, lanes};
use crate::interpreter::program::{Op, pointer, pointer_parts};
use crate::interpreter::value::{Reason, Site, Value, sign_extend};
use crate::workload::Descriptor;

/// A pointer within the same target. The offset wraps round as it does on devices.
#[inline]
fn moved(pointer: u64, distance: i128) -> u64 {
    pointer & !u64::from(u32::MAX) | u64::from((pointer as u32).wrapping_add(distance as u32))
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// `allowed` holds the indices that are in range.
#[inline]
fn element(
    base: &Value,
    index: &Value,
    width: u8,
    stride: u32,
    allowed: [i128; 2],
    site: Site,
) -> Value {
    let number = i128::from(sign_extend(index.bits, width));
    let bits = moved(base.bits, number * i128::from(stride));
    let offset =
        |pointer: u64, number: i128| i128::from(pointer as u32) + number * i128::from(stride);
    let is_within = |pointer, number| {
        (allowed[0]..=allowed[1]).contains(&number)
            && u32::try_from(offset(pointer, number)).is_ok()
    };
    let vaguest = base.vaguest(index);
    if !vaguest.is_unbounded() && !is_within(base.bits, number) {
        return Value::because(bits, Reason::IndexOutOfRange, site);
    }
    if vaguest.is_exact() {
        return Value::exact(bits);
    }
    match (base.places(), index.bounds(width, true)) {
        (Some(([first, last], step)), Some([low, high]))
            if is_within(first, low) && is_within(last, high) =>
        {
            let range =
                [moved(first, low * i128::from(stride)), moved(last, high * i128::from(stride))];
            let step = greatest_common_divisor(step, if low == high { 0 } else { stride });
            if step == 0 {
                Value::exact(bits)
            } else {
                Value::addresses(bits, range, step, vaguest.cause())
            }
        }
        _ => vaguest.spread(bits),
    }
}

impl Machine<'_> {
    pub(super) fn offset(&mut self, warp: &mut Warp, op: &Op, offset: u32) {
        for lane in lanes(warp.active) {
            let pointer = element(
                warp.get(op.operands[0], lane),
                &Value::exact(1),
                32,
                offset,
                [1, 1],
                op.site,
            );
            warp.set(op.results[0], lane, pointer);
        }
    }

    pub(super) fn index(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        width: u8,
        stride: u32,
        length: Option<u32>,
    ) {
        self.elements(
            warp,
            op,
            width,
            stride,
            [0, length.map_or(i128::MAX, |it| i128::from(it) - 1)],
        );
    }

    pub(super) fn advance(&mut self, warp: &mut Warp, op: &Op, width: u8, stride: u32) {
        self.elements(warp, op, width, stride, [i128::MIN, i128::MAX]);
    }

    #[inline]
    fn elements(&mut self, warp: &mut Warp, op: &Op, width: u8, stride: u32, allowed: [i128; 2]) {
        // The indices that are in range, not negative, and too small to overflow 64 bits.
        let plain = allowed[1].saturating_add(1).min(1 << (width.min(32) - 1)) as u64;
        for lane in lanes(warp.active) {
            let index = warp.get(op.operands[1], lane);
            if index.is_undefined() {
                self.report(warp, lane, *index, Reach::Address);
            }
            let base = warp.get(op.operands[0], lane);
            let offset = index
                .bits
                .wrapping_mul(stride.into())
                .wrapping_add(base.bits & u64::from(u32::MAX));
            if index.bits < plain
                && offset <= u32::MAX.into()
                && base.is_exact()
                && index.is_exact()
            {
                warp.set(op.results[0], lane, Value::exact(base.bits >> 32 << 32 | offset));
            } else {
                warp.set(
                    op.results[0],
                    lane,
                    element(base, index, width, stride, allowed, op.site),
                );
            }
        }
    }

    pub(super) fn bind(&mut self, warp: &mut Warp, op: &Op, must_be_uniform: bool) {
        // With non-uniform indexing, Vulkan asks only that each subgroup agree.
        let Setting { program, formation, .. } = self.setting;
        let span =
            if program.traits.indexes_by_subgroup { formation.lanes as usize } else { WARP_SIZE };
        let diverges = must_be_uniform
            && (0..WARP_SIZE).step_by(span).any(|first| {
                let places = lanes(warp.active & around(first, span))
                    .map(|lane| warp.get(op.operands[0], lane));
                let mut places = places.filter(|it| it.is_exact()).map(|it| it.bits);
                places.next().is_some_and(|first| places.any(|other| other != first))
            });
        for lane in lanes(warp.active) {
            let place = warp.get(op.operands[0], lane);
            if must_be_uniform && !place.is_exact() && place.cause().reason() == Reason::FlatInput {
                let divergent = Value::because(0, Reason::DivergentDescriptor, op.site);
                self.report(
                    warp,
                    lane,
                    divergent.with_origin(place.cause().site()),
                    Reach::Address,
                );
            }
            let (number, element) = pointer_parts(place.bits);
            let bound = match self.setting.work.slots.get(number) {
                Some(slot) => {
                    // A sampler has no resource, and so gets a target that no object has.
                    let resource = (element as usize)
                        .checked_rem(slot.resources.len())
                        .map(|it| slot.resources.start + it);
                    let sampler = match slot.descriptor {
                        Descriptor::UniformBuffer | Descriptor::StorageBuffer => 0,
                        _ => (number as u32) << 16 | (element % slot.samplers.len().max(1) as u32),
                    };
                    let bits = pointer(resource.unwrap_or(u32::MAX as usize - 1), sampler);
                    if !place.is_exact() {
                        place.spread(bits)
                    } else if element >= slot.count {
                        Value::because(bits, Reason::IndexOutOfRange, op.site)
                    } else if diverges {
                        Value::because(bits, Reason::DivergentDescriptor, op.site)
                    } else {
                        Value::exact(bits)
                    }
                }
                None => Value::because(0, Reason::IndexOutOfRange, op.site),
            };
            warp.set(op.results[0], lane, bound);
        }
    }

    pub(super) fn length(&mut self, warp: &mut Warp, op: &Op, stride: u32) {
        for lane in lanes(warp.active) {
            let start = warp.get(op.operands[0], lane);
            let (object, offset) = pointer_parts(start.bits);
            let size = self.memory.objects.get(object).map_or(0, |object| object.size);
            let length =
                Value::exact((size.saturating_sub(offset) / stride).into()).depending_on(start);
            warp.set(op.results[0], lane, length);
        }
    }
}
