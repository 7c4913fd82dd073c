//! Finds the invocations that do something else in the bad build, earliest first.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::blame::dataflow::{Place, Value};

/// About 100 MB. Later effects are not looked at.
const MOST_EFFECTS: usize = 1 << 20;

pub type Invocation = [u32; 3];

/// What each invocation stored where others can see it, with the time of each store.
#[derive(Default)]
pub struct Effects {
    seen: FxHashMap<(Invocation, Place), Vec<(usize, Value)>>,
    count: usize,
    pub is_cut_short: bool,
}

impl Effects {
    /// A mutant's run is cut short once it strays from the bad build's. `models` are the effects of
    /// the good build and the bad.
    pub fn record(&mut self, key: (Invocation, Place), value: Value, models: Option<[&Self; 2]>) {
        let values = self.seen.entry(key).or_default();
        values.push((self.count, value));
        self.count += 1;
        let strays = |models: [&Self; 2]| match models.map(|it| it.seen.get(&key)) {
            [Some(good), Some(bad)] if good.len() == bad.len() => {
                bad.get(values.len() - 1).is_some_and(|(_, wanted)| !are_alike(wanted, &value))
            }
            [_, bad] => bad.is_none() && !matches!(key.1, Place::Operand { .. }),
        };
        self.is_cut_short |= self.count > MOST_EFFECTS || models.is_some_and(strays);
    }

    /// Whether both leave the same values. An optimiser may merge or drop an instruction that
    /// shows its operands, so those count only where they are as many.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let agrees = |key: &(Invocation, Place)| match [self, other].map(|it| it.seen.get(key)) {
            [Some(own), Some(others)] if own.len() == others.len() => {
                own.iter().zip(others).all(|((_, own), (_, other))| are_alike(own, other))
            }
            _ if matches!(key.1, Place::Operand { .. }) => true,
            [Some(own), Some(others)] => own
                .last()
                .zip(others.last())
                .is_some_and(|(own, other)| are_alike(&own.1, &other.1)),
            _ => false,
        };
        !self.is_cut_short && self.seen.keys().chain(other.seen.keys()).all(agrees)
    }

    /// Those that stored a forbidden value come first, then those that did more or less than they
    /// should, then those whose values merely moved.
    pub fn differing(&self, bad: &Self) -> Vec<Invocation> {
        let mut ranks = FxHashMap::<Invocation, (u8, usize)>::default();
        let mut rank = |invocation, rank| {
            let known = ranks.entry(invocation).or_insert(rank);
            *known = rank.min(*known);
        };
        for (key @ (invocation, _), own) in &self.seen {
            let Some(other) = bad.seen.get(key) else {
                own.first()
                    .filter(|_| !bad.is_cut_short)
                    .inspect(|(time, _)| rank(*invocation, (1, *time)));
                continue;
            };
            // A pass may drop a store that is overwritten, so then only the last ones compare.
            let compared = if own.len() == other.len() { own.len() } else { 1 };
            for ((time, good), (_, bad)) in own.iter().rev().zip(other.iter().rev()).take(compared)
            {
                if good.is_far_from(bad) {
                    rank(*invocation, (if good.forbids(bad) { 0 } else { 2 }, *time));
                }
            }
        }
        for (key @ (invocation, _), extra) in &bad.seen {
            if let Some((time, _)) =
                extra.first().filter(|_| !self.seen.contains_key(key) && !self.is_cut_short)
            {
                rank(*invocation, (1, *time));
            }
        }
        // One that reads outside an image, as at its edge, shows little of what went wrong.
        let is_spoilt = |values: &[(usize, Value)]| values.iter().any(|(_, it)| it.is_undefined());
        let spoilt =
            FxHashSet::from_iter(self.seen.iter().filter(|it| is_spoilt(it.1)).map(|it| it.0.0));
        let order =
            |(invocation, (kind, time))| ((kind, spoilt.contains(&invocation), time), invocation);
        let mut ranked = Vec::from_iter(ranks.into_iter().map(order));
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, invocation)| invocation).collect()
    }
}

fn are_alike(one: &Value, other: &Value) -> bool {
    !one.is_far_from(other) && !other.is_far_from(one)
}
