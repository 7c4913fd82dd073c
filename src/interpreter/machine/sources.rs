//! Follows each loaded value through the registers, to find the loads that a store waits for.
//!
//! Only data is followed. What a branch decides, or what goes through memory, counts as waiting for
//! nothing, which errs towards reporting a race.

use super::state::Machine;
use super::warp::{Warp, lanes};
use crate::interpreter::arithmetic::Operation;
use crate::interpreter::memory::{LoadId, Loads};
use crate::interpreter::program::{Action, ImageOp, Op, Register, pointer_parts};

impl Warp {
    fn sources_of(&self, registers: &[Register], lane: usize) -> Loads {
        let each = registers.iter().map(|&register| register as usize * self.width + lane);
        each.fold(Loads::default(), |all, index| all.union(&self.sources[index]))
    }

    fn set_sources(&mut self, register: Register, lane: usize, loads: Loads) {
        self.sources[register as usize * self.width + lane] = loads;
    }
}

impl Machine<'_> {
    /// Call it before an operation runs.
    #[cold]
    pub(super) fn follow_loads(&mut self, warp: &mut Warp, op: &Op) {
        let Some(causality) = &mut self.memory.causality else { return };
        causality.awaited.clear();
        causality.is_load = false;
        if self.speculation.is_some() {
            return;
        }
        warp.sources.resize(warp.registers.len(), Loads::default());
        let load = LoadId {
            group: warp.group,
            first_invocation: warp.first_invocation,
            number: warp.loads_run,
        };
        causality.load = load;
        match op.action {
            Action::Load { .. } | Action::Image(ImageOp::Read { .. }) => {
                causality.is_load = true;
                warp.loads_run = warp.loads_run.wrapping_add(1);
            }
            Action::Store { .. } | Action::Image(ImageOp::Write { .. }) => {
                let awaited = (0..warp.width).map(|lane| warp.sources_of(&op.operands, lane));
                causality.awaited.extend(awaited);
            }
            _ => {}
        }
        for lane in lanes(warp.active) {
            self.pass_sources_on(warp, op, lane, load);
        }
    }

    fn pass_sources_on(&self, warp: &mut Warp, op: &Op, lane: usize, load: LoadId) {
        let first = op.operands.first().map_or(0, |&operand| warp.get(operand, lane).bits);
        let (target, offset) = pointer_parts(first);
        let loads = match &op.action {
            Action::Copy | Action::Read => {
                for (&to, &from) in op.results.iter().zip(&op.operands) {
                    warp.set_sources(to, lane, warp.sources_of(&[from], lane));
                }
                return;
            }
            Action::LoadLocal(parts) => {
                for (&part, &to) in parts.iter().zip(&op.results) {
                    let from = self.register_at(target, offset, part);
                    warp.set_sources(to, lane, warp.sources_of(from.as_slice(), lane));
                }
                return;
            }
            Action::StoreLocal(parts) => {
                for (&part, &from) in parts.iter().zip(&op.operands[1..]) {
                    if let Some(to) = self.register_at(target, offset, part) {
                        warp.set_sources(to, lane, warp.sources_of(&[from], lane));
                    }
                }
                return;
            }
            _ if op.results.is_empty() => return,
            Action::Compute(Operation::Select(_)) => {
                let chosen = op.operands[if first != 0 { 1 } else { 2 }];
                warp.sources_of(&[op.operands[0], chosen], lane)
            }
            // A load from memory that never changes races with nothing, and is not worth a place.
            Action::Load { .. }
                if self.memory.objects.get(target).is_none_or(|object| !object.is_mutable) =>
            {
                warp.sources_of(&op.operands, lane)
            }
            Action::Load { .. } | Action::Image(ImageOp::Read { .. }) => {
                warp.sources_of(&op.operands, lane).union(&Loads::one(load, lane))
            }
            &Action::Subgroup(subgroup_op) => lanes(self.contributors(warp, op, subgroup_op, lane))
                .map(|peer| warp.sources_of(&op.operands[..1], peer))
                .fold(Loads::default(), |all, loads| all.union(&loads)),
            _ => warp.sources_of(&op.operands, lane),
        };
        for &result in &op.results {
            warp.set_sources(result, lane, loads.clone());
        }
    }
}
