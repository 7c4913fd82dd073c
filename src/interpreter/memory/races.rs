//! Which accesses to a place are unordered.
//!
//! Two accesses are ordered if one invocation made both, or if a fence and a barrier lie between
//! them; see `visibility`. Nothing orders two workgroups. Invocations run in one fixed order, so a
//! read can come before the write that it races with. Such a write is a hazard, and the shader is
//! run again with its hazards known. Barriers divide a workgroup's run into epochs, and a hazard is
//! kept under the epoch of the read.
//!
//! A read does not race with a store that has to wait for it; see `causality`.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::allowance::{Allowance, Charge};
use super::causality::Loads;
use crate::interpreter::arithmetic::Operation;
use crate::interpreter::value::{Reason, Site, Value};

/// With this many hazards at one place, any access to it may race with one that was not kept.
const HAZARDS_PER_PLACE: usize = 32;

/// An invocation at some point of its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Moment {
    pub group: u32,
    pub invocation: u16,
    pub subgroup: u16,
    pub epoch: u32,
    pub subgroup_epoch: u32,
    /// How many fences for this class of memory the invocation has run.
    pub fences: u32,
}

impl Moment {
    fn shares_invocation(self, other: Self) -> bool {
        self.group == other.group && self.invocation == other.invocation
    }

    /// This moment, as if no barrier had come since an earlier one that it races with.
    pub fn brought_back_to(mut self, earlier: Self) -> Self {
        if self.group == earlier.group {
            self.epoch = earlier.epoch;
            if self.subgroup == earlier.subgroup {
                self.subgroup_epoch = earlier.subgroup_epoch;
            }
        }
        self
    }

    /// For a hazard.
    #[inline]
    fn is_ordered_with(self, other: Self) -> bool {
        self.group == other.group
            && (self.invocation == other.invocation
                || self.epoch != other.epoch
                || self.subgroup == other.subgroup && self.subgroup_epoch != other.subgroup_epoch)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    /// A store of the value that was there, which no read can tell from none.
    Rewrite,
    Write,
    /// A store through a pointer that may lead elsewhere, for this reason.
    PerhapsWrite(Reason),
    AtomicRead,
    /// With its operation, if any order of them leaves the same value.
    AtomicWrite(Option<Commuting>),
}

/// Tells commuting operations apart, in less room than they take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Commuting(u8);

impl Commuting {
    pub fn of(operation: Operation) -> Self {
        use crate::interpreter::arithmetic::FloatOp;
        Self(match operation {
            Operation::Integer(op, _) => op as u8,
            Operation::Float(FloatOp::Min, _) => u8::MAX - 2,
            Operation::Float(FloatOp::Max, _) => u8::MAX - 1,
            _ => u8::MAX,
        })
    }
}

impl Touch {
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite(_))
    }

    pub fn changes(self) -> bool {
        matches!(self, Self::Write | Self::PerhapsWrite(_) | Self::AtomicWrite(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub moment: Moment,
    pub touch: Touch,
    pub site: Site,
}

/// Two accesses of each sort are enough: whoever comes next differs from one of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    changes: [Option<Access>; 2],
    others: [Option<Access>; 2],
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.changes[0].is_none() && self.others[0].is_none()
    }

    /// The earlier accesses that are unordered with this one, where either changes the place.
    #[inline]
    pub fn conflicts(
        &self,
        access: Access,
        is_ordered: impl Fn(Moment) -> bool,
    ) -> impl Iterator<Item = &Access> {
        let others = if access.touch.changes() { &self.others[..] } else { &[] };
        let earlier = self.changes.iter().chain(others).flatten();
        earlier.filter(move |it| !is_ordered(it.moment))
    }

    #[inline]
    pub fn note(&mut self, access: Access, is_ordered: impl Fn(Moment) -> bool) {
        let kept = if access.touch.changes() { &mut self.changes } else { &mut self.others };
        // An atomic does not stand in for a plain access of the same epoch, as it races with less.
        let stands_in = |old: &Access| {
            is_ordered(old.moment)
                && (old.touch == access.touch
                    || old.moment.epoch != access.moment.epoch
                    || access.touch == Touch::Write)
        };
        let repeats = |old: &Access| old.moment.shares_invocation(access.moment);
        let place = match kept {
            [first, _] if first.as_ref().is_none_or(stands_in) => 0,
            [_, second] if second.as_ref().is_none_or(stands_in) => 1,
            [Some(first), Some(second)] if first.moment.shares_invocation(second.moment) => 1,
            [_, Some(second)] if second.touch != access.touch && !repeats(second) => 1,
            _ => return,
        };
        kept[place] = Some(access);
    }
}

/// A store that may have gone anywhere in an object, and the value that made it so.
#[derive(Clone, Copy, Debug)]
pub struct Smear {
    pub moment: Moment,
    pub doubt: Value,
}

/// An object and a cell; and if it is shared, a workgroup and an epoch, which no race can leave.
pub type SharedCell = [u32; 4];

#[derive(Debug)]
pub struct Hazards {
    charge: Charge,
    accesses: FxHashMap<SharedCell, SmallVec<[Access; 2]>>,
    /// By object and workgroup.
    smears: FxHashMap<(u32, u32), SmallVec<[Smear; 2]>>,
    /// The loads that every store of one invocation to a place waits for.
    awaited: FxHashMap<(SharedCell, Moment), Loads>,
    /// Whether runs are to follow each loaded value, which is too slow to do without a reason.
    pub follows_loads: bool,
}

impl Hazards {
    pub fn new(allowance: &Arc<Allowance>) -> Self {
        let charge = Charge::new(allowance);
        Self {
            charge,
            accesses: FxHashMap::default(),
            smears: FxHashMap::default(),
            awaited: FxHashMap::default(),
            follows_loads: false,
        }
    }

    /// Notes the loads that a store waits for, and returns whether it is news.
    pub fn add_awaited(&mut self, store: (SharedCell, Moment), loads: Loads) -> bool {
        match self.awaited.entry(store) {
            Entry::Occupied(mut known) => {
                let common = known.get().intersection(&loads);
                known.insert(common) != *known.get()
            }
            Entry::Vacant(entry) => {
                self.charge.add(Loads::MOST_BYTES);
                entry.insert(loads);
                true
            }
        }
    }

    pub fn awaited_by(&self, store: (SharedCell, Moment)) -> Option<&Loads> {
        self.awaited.get(&store)
    }

    pub fn is_empty(&self) -> bool {
        self.accesses.is_empty() && self.smears.is_empty()
    }

    /// Returns whether it is news.
    pub fn add(&mut self, place: SharedCell, access: Access) -> bool {
        let known = self.accesses.entry(place).or_default();
        let alike = known
            .iter()
            .filter(|it| is_alike(it.moment, access.moment) && it.touch == access.touch);
        let is_news = known.len() < HAZARDS_PER_PLACE
            && alike.clone().count() < 2
            && !alike.clone().any(|it| it.moment == access.moment);
        if is_news {
            // Tables and lists grow by doubling.
            let entry = size_of::<(SharedCell, SmallVec<[Access; 2]>)>();
            self.charge.add(2 * if known.is_empty() { entry } else { size_of::<Access>() });
            known.push(access);
        }
        is_news
    }

    pub fn add_smear(&mut self, object: (u32, u32), smear: Smear) -> bool {
        let known = self.smears.entry(object).or_default();
        let is_news = known.len() < HAZARDS_PER_PLACE
            && known.iter().filter(|it| is_alike(it.moment, smear.moment)).count() < 2
            && !known.iter().any(|it| it.moment == smear.moment);
        if is_news {
            known.push(smear);
        }
        is_news
    }

    /// Takes in what a run found, and returns whether any of it is news.
    pub fn absorb(&mut self, found: &mut Self) -> bool {
        let mut has_news = false;
        found.charge.release();
        if found.follows_loads && !self.follows_loads {
            // The next run finds the same hazards, along with the loads that they wait for.
            self.follows_loads = true;
            return true;
        }
        for (store, loads) in std::mem::take(&mut found.awaited) {
            has_news |= self.add_awaited(store, loads);
        }
        for (place, accesses) in std::mem::take(&mut found.accesses) {
            for access in accesses {
                has_news |= self.add(place, access);
            }
        }
        for (object, smears) in std::mem::take(&mut found.smears) {
            for smear in smears {
                has_news |= self.add_smear(object, smear);
            }
        }
        has_news
    }

    pub fn against(&self, place: SharedCell, moment: Moment) -> impl Iterator<Item = Access> {
        let known = self.accesses.get(&place).map_or(&[][..], |known| known);
        let unordered = move |it: &Access| !it.moment.is_ordered_with(moment);
        let touch = Touch::PerhapsWrite(Reason::AtomicOrder);
        let unkept = known.get(HAZARDS_PER_PLACE - 1).map(|&last| Access { touch, ..last });
        let unkept = if unkept.is_some() && known.iter().any(unordered) { None } else { unkept };
        known.iter().copied().filter(unordered).chain(unkept)
    }

    pub fn smear_against(&self, object: (u32, u32), moment: Moment) -> Option<&Value> {
        let known = self.smears.get(&object)?;
        let is_full = known.len() == HAZARDS_PER_PLACE;
        known.iter().find(|it| is_full || !it.moment.is_ordered_with(moment)).map(|it| &it.doubt)
    }
}

fn is_alike(first: Moment, second: Moment) -> bool {
    (first.group, first.epoch, first.subgroup_epoch)
        == (second.group, second.epoch, second.subgroup_epoch)
}
