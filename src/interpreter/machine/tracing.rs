//! Hands an instruction's values to the tracer.

use smallvec::SmallVec;

use super::record::Halt;
use super::state::Machine;
use super::warp::{Warp, lanes};
use crate::interpreter::program::{Op, Part, Watch, pointer_parts};
use crate::interpreter::tracer::{Location, Step, Traced};

impl Machine<'_> {
    pub(super) fn trace(&mut self, warp: &mut Warp, op: &Op, watch: &Watch) -> Result<(), Halt> {
        let (Some(tracer), Some((&pointer, registers))) =
            (&mut self.tracer, op.operands.split_last())
        else {
            return Ok(());
        };
        let program = self.setting.program;
        for lane in lanes(warp.active) {
            let invocation = warp.ids[lane];
            if !tracer.follows(invocation) {
                continue;
            }
            let (target, start) = pointer_parts(warp.get(pointer, lane).bits);
            let locate = |part: &Part| {
                let offset = start.saturating_add(part.offset);
                let id = match target.checked_sub(program.resource_count) {
                    _ if watch.is_local => program.variables.get(target).map(|it| it.id),
                    Some(shared) => program.shared.get(shared).map(|it| it.id),
                    None => return Location::Resource { resource: target, offset },
                };
                id.map_or(Location::Nowhere, |id| Location::Variable { id, offset })
            };
            let locations: SmallVec<[_; 4]> = watch.parts.iter().map(locate).collect();
            let traced = |&register| Traced { value: *warp.get(register, lane), site: op.site };
            let mut scalars: SmallVec<[_; 4]> = registers.iter().map(traced).collect();
            tracer.step(&mut Step {
                invocation,
                site: watch.position,
                scalars: &mut scalars,
                locations: &locations,
            });
            registers
                .iter()
                .zip(scalars)
                .for_each(|(&register, it)| warp.set(register, lane, it.value));
        }
        if tracer.is_done() { Err(Halt::Done) } else { Ok(()) }
    }
}
