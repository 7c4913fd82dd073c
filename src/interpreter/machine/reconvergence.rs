//! Which invocations are sure to run an operation across a subgroup together.
//!
//! Here, lanes meet again as early as they can. Unless a shader asks for maximal reconvergence, a
//! device need do that only where the whole subgroup had been together. So each lane keeps a hash
//! of the branches that it has taken since then, and only lanes with one hash count as together.

use super::state::Machine;
use super::warp::{Mask, Warp, around, lanes};

impl Machine<'_> {
    /// Call it at a branch that parts the active lanes. `way` tells the ways that they take apart.
    #[inline]
    pub(super) fn note_ways(&self, warp: &mut Warp, way: impl Fn(&Warp, usize) -> u64) {
        if !self.setting.program.traits.may_stay_diverged {
            return;
        }
        for lane in lanes(warp.active) {
            let subgroup = around(lane, self.setting.formation.lanes as usize);
            let path = if warp.has_all_of(subgroup) { 0 } else { warp.paths[lane] };
            let mixed = path.rotate_left(5) ^ way(warp, lane).wrapping_add(1);
            warp.paths[lane] = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }

    /// Whether some active lanes of a subgroup or a quad run this operation together on every device.
    pub(super) fn are_together(&self, warp: &Warp, group: Mask, members: Mask) -> bool {
        if !self.setting.program.traits.may_stay_diverged || warp.has_all_of(group) {
            return true;
        }
        let first = warp.paths[members.trailing_zeros() as usize];
        lanes(members).all(|lane| warp.paths[lane] == first)
    }

    /// Whether lanes that leave a loop in other rounds may run this operation with the active ones.
    pub(super) fn may_be_joined(&self, warp: &Warp, group: Mask) -> bool {
        let mut blocks = warp.frames.iter().map(|frame| frame.block).chain([warp.block]);
        !warp.has_all_of(group)
            && blocks.any(|block| self.setting.program.blocks[block as usize].leaves_loop)
    }
}

impl Warp {
    fn has_all_of(&self, group: Mask) -> bool {
        self.active & group == self.launched & group
    }
}
