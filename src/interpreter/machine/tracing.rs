//! Hands an instruction's values to the tracer.

use smallvec::SmallVec;

use super::record::Halt;
use super::state::Machine;
use super::warp::{Warp, lanes};
use crate::interpreter::program::{Op, Watch, pointer_parts};
use crate::interpreter::tracer::{Location, Step, Traced};

impl Machine<'_> {
    pub(super) fn trace(&mut self, warp: &mut Warp, op: &Op, watch: &Watch) -> Result<(), Halt> {
        let Some(tracer) = &mut self.tracer else { return Ok(()) };
        let (registers, pointers) = op.operands.split_at(op.operands.len() - watch.pointers);
        let program = self.setting.program;
        let mut ended = 0;
        for lane in lanes(warp.active) {
            let invocation = warp.ids[lane];
            if !tracer.follows(invocation) {
                continue;
            }
            let locate = |&(pointer, offset): &(usize, u32)| {
                let (target, start) = pointer_parts(warp.get(pointers[pointer], lane).bits);
                let offset = start.saturating_add(offset);
                let id = match target.checked_sub(program.resource_count) {
                    _ if watch.is_local => program.variables.get(target).map(|it| it.id),
                    Some(shared) => program.shared.get(shared).map(|it| it.id),
                    None => return Location::Resource { resource: target, offset },
                };
                id.map_or(Location::Nowhere, |id| Location::Variable { id, offset })
            };
            let locations: SmallVec<[_; 4]> = watch.places.iter().map(locate).collect();
            let traced = |&register| Traced { value: *warp.get(register, lane), site: op.site };
            let mut scalars: SmallVec<[_; 4]> = registers.iter().map(traced).collect();
            let mut step = Step {
                invocation,
                site: watch.position,
                scalars: &mut scalars,
                locations: &locations,
                ends_invocation: false,
            };
            tracer.step(&mut step);
            ended |= u64::from(step.ends_invocation) << lane;
            registers
                .iter()
                .zip(scalars)
                .for_each(|(&register, it)| warp.set(register, lane, it.value));
        }
        if tracer.is_done() {
            return Err(Halt::Done);
        }
        if ended == warp.active {
            return self.kill(warp);
        }
        warp.killed |= ended;
        warp.active &= !ended;
        Ok(())
    }
}
