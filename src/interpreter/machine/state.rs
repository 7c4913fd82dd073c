//! What the warps of one thread share.

use std::sync::Arc;
use std::time::Instant;

use super::distribution::Distribution;
use super::formation::Formation;
use super::record::{Occurrences, Reach, Record};
use super::texture::Texture;
use super::warp::Warp;
use crate::interpreter::config::Config;
use crate::interpreter::memory::{Allowance, Memory, Moment};
use crate::interpreter::program::{BlockNumber, Program};
use crate::interpreter::tracer::Tracer;
use crate::interpreter::value::Value;
use crate::workload::{Robustness, Work};

/// What stays the same throughout a run.
#[derive(Clone)]
pub struct Setting<'a> {
    pub program: &'a Program,
    pub work: &'a Work,
    pub config: &'a Config<'a>,
    pub deadline: Option<Instant>,
    /// By resource, the levels of those that are images.
    pub textures: &'a [Vec<Texture>],
    pub allowance: Arc<Allowance>,
    pub formation: Formation,
    /// Whether a fragment shader's flat inputs are taken to differ between the primitives of a draw.
    pub varies_flat_inputs: bool,
    pub distribution: Distribution,
    pub pinning: Option<Pinning<'a>>,
}

/// Has a run give fixed values to undefined results, as one particular device would.
#[derive(Clone, Copy)]
pub struct Pinning<'a> {
    /// Which of them to pin; `None` for all.
    pub only: Option<&'a Occurrences>,
    /// What a float gets in place of a NaN or an infinity, from which nothing would follow.
    pub stand_in: f64,
}

/// The paths of a lane that are being run only to see where they store.
pub(super) struct Speculation {
    pub doubt: Value,
    pub paths: Vec<(Warp, BlockNumber)>,
    /// Of the budget.
    pub limit: u64,
}

pub struct Machine<'a> {
    pub setting: &'a Setting<'a>,
    pub memory: Memory<'a>,
    pub record: Record,
    pub tracer: Option<&'a mut dyn Tracer>,
    /// What the current workgroup has spent of its budget, and when the limits are next checked.
    pub(super) spent: u64,
    pub(super) next_check: u64,
    /// By block: what had been spent when it was last entered from outside its loop.
    pub(super) entered: Vec<u64>,
    pub(super) speculation: Option<Speculation>,
    pub(super) spare_record: Option<Record>,
}

impl<'a> Machine<'a> {
    pub fn new(setting: &'a Setting<'a>, memory: Memory<'a>) -> Self {
        let (record, entered) =
            (Record::new(setting.program), vec![0; setting.program.blocks.len()]);
        Self {
            setting,
            memory,
            record,
            tracer: None,
            spent: 0,
            next_check: 0,
            entered,
            speculation: None,
            spare_record: None,
        }
    }

    /// Renews the budget and the shared memory.
    pub fn start_group(&mut self) {
        (self.spent, self.next_check) = (0, 0);
        self.memory.visibility.start_group();
        for it in self.memory.objects[self.setting.program.resource_count..].iter_mut() {
            it.clear();
        }
    }

    #[inline]
    pub(super) fn moment(&self, warp: &Warp, lane: usize, object: usize) -> Moment {
        let (group, invocation) = warp.place_of(lane);
        let (epoch, fences) =
            self.memory.visibility.stamp(invocation, self.memory.objects[object].class);
        let subgroup = invocation >> self.setting.formation.lanes.trailing_zeros();
        Moment { group, invocation, subgroup, epoch, subgroup_epoch: warp.subgroup_epoch, fences }
    }

    /// What the device defines of accesses out of bounds, unless the run has switched that off.
    pub(super) fn robustness(&self) -> Robustness {
        if self.setting.work.is_robust {
            self.setting.config.robustness
        } else {
            Robustness::default()
        }
    }

    /// A helper's undefined values reach nothing by themselves.
    pub fn report(&mut self, warp: &Warp, lane: usize, value: Value, reach: Reach) {
        if warp.helpers >> lane & 1 == 0 {
            self.record.report(value.leaving(warp.ids[lane]), reach);
        }
    }

    /// Leaves whole objects in doubt, as a lane may have stored anywhere in them.
    pub fn smear(&mut self, warp: &Warp, lane: usize, objects: &[usize], doubt: Value) {
        let doubt = self.speculation.as_ref().map_or(doubt, |it| it.doubt);
        if warp.helpers >> lane & 1 == 0 {
            for &object in objects.iter() {
                let moment = self.moment(warp, lane, object);
                self.memory.smear(object, doubt.leaving(warp.ids[lane]), moment);
            }
        }
    }

    /// Leaves all that a lane can give in doubt.
    pub fn doubt_everything(&mut self, warp: &mut Warp, lane: usize, doubt: Value) {
        if doubt.form() > warp.fates[lane].form() {
            warp.fates[lane] = doubt.leaving(warp.ids[lane]);
            self.smear(warp, lane, &self.setting.program.everything().objects, doubt);
        }
    }
}
