//! The loads that a store has to wait for.
//!
//! A store cannot happen before the loads that its value is computed from. If a subgroup operation
//! hands it what another invocation loaded, then that load cannot see the store, although no
//! barrier lies between them. In-place reductions across a quad or a subgroup rely on this.

use std::sync::Arc;

/// A value remembers only this many of its latest loads. Forgetting one can only add a race.
const REMEMBERED_LOADS: usize = 64;

/// One execution of a load by a warp. It is the same in every run of the same inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadId {
    /// The warp, as its workgroup and its first invocation there. Without the latter, each lane is
    /// a workgroup of its own.
    pub group: u32,
    pub first_invocation: Option<u16>,
    /// How many loads the warp has run before.
    pub number: u32,
}

/// Loads in ascending order, each with a bit for every lane whose result is needed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loads(Option<Arc<[(LoadId, u64)]>>);

impl Loads {
    pub fn one(load: LoadId, lane: usize) -> Self {
        Self(Some(Arc::new([(load, 1 << lane)])))
    }

    fn entries(&self) -> &[(LoadId, u64)] {
        self.0.as_deref().unwrap_or_default()
    }

    fn lanes_of(&self, load: LoadId) -> u64 {
        let entries = self.entries();
        entries.binary_search_by_key(&load, |entry| entry.0).map_or(0, |at| entries[at].1)
    }

    pub fn contains(&self, load: LoadId, lane: usize) -> bool {
        self.lanes_of(load) >> lane & 1 != 0
    }

    pub fn union(self, other: &Self) -> Self {
        match (&self.0, &other.0) {
            (_, None) => self,
            (None, _) => other.clone(),
            (Some(own), Some(others)) if own == others => self,
            (Some(own), Some(others)) => {
                let mut all = [&own[..], &others[..]].concat();
                all.sort_by_key(|entry| entry.0);
                all.dedup_by(|later, earlier| {
                    let is_same = later.0 == earlier.0;
                    if is_same {
                        earlier.1 |= later.1;
                    }
                    is_same
                });
                Self(Some(all[all.len().saturating_sub(REMEMBERED_LOADS)..].into()))
            }
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let common = self.entries().iter().map(|&(id, lanes)| (id, lanes & other.lanes_of(id)));
        let common: Vec<_> = common.filter(|&(_, lanes)| lanes != 0).collect();
        if common.is_empty() { Self(None) } else { Self(Some(common.into())) }
    }

    /// The most memory that one takes.
    pub const MOST_BYTES: usize = REMEMBERED_LOADS * size_of::<(LoadId, u64)>();
}

/// What the machine tells the memory of the operation that is running, while it follows loads.
#[derive(Debug, Default)]
pub struct Causality {
    /// The warp that runs it, and the number that it has if it is a load.
    pub load: LoadId,
    pub is_load: bool,
    /// If it is a store: for each lane, the loads that it waits for.
    pub awaited: Vec<Loads>,
}

impl Causality {
    /// The lane of an invocation of the running warp.
    pub fn lane(&self, group: u32, invocation: u16) -> usize {
        let lane = match self.load.first_invocation {
            Some(first) => invocation.wrapping_sub(first).into(),
            None => group.wrapping_sub(self.load.group),
        };
        (lane % u64::BITS) as usize
    }
}
