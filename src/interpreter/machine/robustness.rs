//! What becomes of an access past the end of a buffer.
//!
//! With `robustBufferAccess2`, a read gives zero and a store is dropped. With less, a read gives
//! anything, and a store may land anywhere in the buffer.

use super::state::Machine;
use super::warp::Warp;
use crate::interpreter::program::{Op, Part};
use crate::interpreter::value::{Cause, Reason, Value};

impl Machine<'_> {
    pub(super) fn is_robust_buffer(&self, object: usize) -> bool {
        let resource = self.setting.work.resources.get(object);
        self.robustness().buffers
            && resource.is_some_and(|it| it.descriptor.is_some() && it.image.is_none())
    }

    /// Whether an access at a known place ends past the end of its object.
    #[inline]
    pub(super) fn overruns(&self, object: usize, pointer: &Value, parts: &[Part]) -> bool {
        let (Some(object), Some(last)) = (self.memory.objects.get(object), parts.last()) else {
            return false;
        };
        let end = u64::from(pointer.bits as u32) + u64::from(last.offset) + u64::from(last.size);
        end > object.size.into() && pointer.is_exact()
    }

    /// For a load that has overrun. A device may treat its scalars within bounds like the others.
    #[cold]
    pub(super) fn bound_load(
        &self,
        (warp, lane): (&mut Warp, usize),
        op: &Op,
        parts: &[Part],
        object: usize,
        offset: u32,
    ) {
        let (is_robust, choice) =
            (self.is_robust_buffer(object), Cause::new(Reason::DeviceChoice, op.site));
        for (part, &result) in parts.iter().zip(&op.results) {
            let loaded = *warp.get(result, lane);
            let fault =
                self.memory.objects[object].fault(offset.saturating_add(part.offset), part.size);
            let value = match (fault, is_robust) {
                (Some(Reason::OutOfBounds), true) => Value::ZERO,
                (Some(_), _) => loaded,
                (None, true) => loaded.join(&Value::ZERO, part.domain, choice),
                (None, false) => loaded.depending_on(&Value::anything(0, choice)),
            };
            warp.set(result, lane, value);
        }
    }

    /// For a store past the end of an object, which has been reported as undefined.
    pub(super) fn drops_stray_store(&mut self, object: usize, pointer: &Value) -> bool {
        let reason = if pointer.is_undefined() { Some(pointer.cause().reason()) } else { None };
        // Vulkan drops an atomic on a texel that the image lacks.
        if reason == Some(Reason::TexelOutOfRange) {
            return true;
        }
        let is_surely_stray = pointer.is_exact() || reason == Some(Reason::IndexOutOfRange);
        is_surely_stray
            && !self.memory.objects[object].is_shared()
            && (self.setting.config.drops_stray_stores
                || self.is_robust_buffer(object)
                || self.pins_stray_stores(object))
    }
}
