//! Gives fixed values to undefined results, so that what follows from them is defined.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::state::{Machine, Pinning};
use super::warp::{Warp, lanes};
use crate::interpreter::arithmetic::Operation;
use crate::interpreter::program::{Action, ImageOp, Op, pointer_parts};
use crate::interpreter::value::{Reason, Value, decode, encode};

/// Once a thread has pinned this many different results, it leaves the rest undefined.
const PINNED_LIMIT: usize = 1 << 20;

impl Machine<'_> {
    /// Whether the stores past the end of a buffer are pinned, to being dropped.
    pub(super) fn pins_stray_stores(&mut self, object: usize) -> bool {
        let key = object as u64;
        let is_pinned = self
            .setting
            .pinning
            .is_some_and(|it| it.only.is_none_or(|only| only.contains_key(&key)));
        if is_pinned {
            self.record.pinned.insert(key, u32::MAX);
        }
        is_pinned
    }

    /// Call it after an operation has run.
    #[cold]
    pub(super) fn pin_undefined(&mut self, warp: &mut Warp, op: &Op, pinning: Pinning<'_>) {
        if self.speculation.is_some() {
            return;
        }
        for (position, &result) in op.results.iter().enumerate() {
            for lane in lanes(warp.active) {
                let Some(key) = identify(warp, op, position, lane) else { continue };
                let pinned = &mut self.record.pinned;
                if pinning.only.is_some_and(|only| !only.contains_key(&key))
                    || pinned.len() >= PINNED_LIMIT
                {
                    continue;
                }
                let count = pinned.entry(key).or_default();
                *count = count.saturating_add(1);
                let mut bits = warp.get(result, lane).bits;
                if let Action::Compute(Operation::Float(_, precision)) = op.action
                    && !decode(precision.width, bits).is_finite()
                {
                    bits = encode(precision.width, pinning.stand_in);
                }
                warp.set(result, lane, Value::exact(bits));
            }
        }
    }
}

/// A name for an undefined result that has just arisen, which another build of the shader gives to
/// the same event. `None` for any other result.
fn identify(warp: &Warp, op: &Op, position: usize, lane: usize) -> Option<u64> {
    let value = warp.get(op.results[position], lane);
    if !value.is_undefined() {
        return None;
    }
    let reason = value.cause().reason();
    let mut operands = op.operands.iter().map(|&operand| warp.get(operand, lane));
    let mut hasher = DefaultHasher::new();
    (warp.ids[lane], reason, value.bits).hash(&mut hasher);
    match &op.action {
        // A compiler may rewrite other code on the promise that there is no overflow.
        _ if matches!(reason, Reason::SignedOverflow | Reason::UnsignedOverflow) => return None,
        Action::Compute(_) if !operands.clone().any(Value::is_undefined) => {
            operands.for_each(|operand| operand.bits.hash(&mut hasher));
        }
        // Builds lay their own variables out differently, so the place is no part of the name.
        Action::Read | Action::LoadLocal(_)
            if reason == Reason::Uninitialized && value.cause().site() == op.site => {}
        Action::Load { parts, .. } => {
            let (_, offset) = pointer_parts(operands.next()?.bits);
            offset.wrapping_add(parts.get(position)?.offset).hash(&mut hasher);
        }
        Action::Image(ImageOp::Read { .. }) => {
            position.hash(&mut hasher);
            operands.for_each(|operand| operand.bits.hash(&mut hasher));
        }
        _ => return None,
    }
    Some(hasher.finish())
}
