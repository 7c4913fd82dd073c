//! A one-to-one matching, and the ways to add to it.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::keys;
use crate::diff::section::{Side, Sides};
use crate::ir::Id;

/// What one line that uses two ids in the same place says for them.
pub const USE: u32 = 2;
/// More than one use, so that a switched operand shows where it is.
pub const DEFINITION: u32 = 3;
/// Only breaks ties.
pub const HINT: u32 = 1;

/// It pairs ids, or else the positions of the lines that define them.
#[derive(Default)]
pub struct Pairs<K = Id>(Sides<FxHashMap<K, K>>);

impl<K: Copy + Hash + Ord + Into<u32>> Pairs<K> {
    /// Pairs two ids, unless either is taken.
    pub fn link(&mut self, before: K, after: K) -> bool {
        let free = self.are_free(before, after);
        if free {
            self.0.before.insert(before, after);
            self.0.after.insert(after, before);
        }
        free
    }

    pub fn are_free(&self, before: K, after: K) -> bool {
        !self.has(Side::Before, before) && !self.has(Side::After, after)
    }

    pub fn has(&self, side: Side, id: K) -> bool {
        self.0[side].contains_key(&id)
    }

    /// A number for a paired id that is the same on both sides: the later one's.
    pub fn shared(&self, side: Side, id: K) -> Option<K> {
        self.0[side].get(&id).map(|&other| if side == Side::Before { other } else { id })
    }

    /// Equal for the two ids of a pair, and for all free ids.
    pub fn key(&self, side: Side, id: K) -> u64 {
        self.shared(side, id).map_or(0, |shared| keys::paired(Id(shared.into())))
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, K)> {
        self.0.before.iter().map(|(&before, &after)| (before, after))
    }

    /// Groups the free ids by key, in the order given, and keeps the groups that both sides have.
    pub fn lookalikes(
        &self,
        ids: &Sides<Vec<K>>,
        mut key: impl FnMut(Side, K) -> Option<u64>,
    ) -> Vec<Sides<Vec<K>>> {
        let free = |side: Side| ids[side].iter().copied().filter(move |&id| !self.has(side, id));
        if Side::BOTH.into_iter().any(|side| free(side).next().is_none()) {
            return Vec::new();
        }
        let mut groups: Vec<Sides<Vec<K>>> = Vec::new();
        let mut positions = FxHashMap::default();
        for (id, key) in free(Side::Before).filter_map(|id| Some((id, key(Side::Before, id)?))) {
            let position = *positions.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Sides::default);
            groups[position].before.push(id);
        }
        for id in free(Side::After) {
            if let Some(&position) = key(Side::After, id).and_then(|key| positions.get(&key)) {
                groups[position].after.push(id);
            }
        }
        groups.retain(|group| !group.after.is_empty());
        groups
    }

    /// The pairs of free ids whose key no other free id has.
    pub fn unique(
        &self,
        ids: &Sides<Vec<K>>,
        key: impl FnMut(Side, K) -> Option<u64>,
    ) -> Vec<(K, K)> {
        let only = |group: Sides<Vec<K>>| match (&group.before[..], &group.after[..]) {
            (&[before], &[after]) => Some((before, after)),
            _ => None,
        };
        self.lookalikes(ids, key).into_iter().filter_map(only).collect()
    }

    /// Pairs lookalikes first with first. `follow` may pair more after each, and those are skipped.
    pub fn link_in_order(
        &mut self,
        groups: Vec<Sides<Vec<K>>>,
        mut follow: impl FnMut(&mut Self, (K, K)),
    ) {
        for group in groups {
            let (mut before, mut after) = (group.before.into_iter(), group.after.into_iter());
            while let Some(old) = before.find(|&id| !self.has(Side::Before, id))
                && let Some(new) = after.find(|&id| !self.has(Side::After, id))
            {
                self.link(old, new);
                follow(self, (old, new));
            }
        }
    }
}

#[derive(Default)]
pub struct Votes<K = Id>(FxHashMap<(K, K), u32>);

impl<K: Copy + Hash + Ord + Into<u32>> Votes<K> {
    pub fn add(&mut self, pair: (K, K), weight: u32) {
        let total = self.0.entry(pair).or_default();
        *total = total.saturating_add(weight);
    }

    /// Links the candidates that are free and allowed, strongest first, and returns them.
    pub fn elect(self, pairs: &mut Pairs<K>, allowed: impl Fn(K, K) -> bool) -> Vec<(K, K)> {
        let mut ranked: Vec<_> =
            self.0.into_iter().map(|(pair, weight)| (Reverse(weight), pair)).collect();
        ranked.sort_unstable();
        let candidates = ranked.into_iter().map(|(_, pair)| pair);
        candidates.filter(|&(old, new)| allowed(old, new) && pairs.link(old, new)).collect()
    }
}
