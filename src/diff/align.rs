//! Aligns two sequences of keys in near-linear time.
//!
//! Histogram alignment is quadratic at worst, and a deadline would make the result depend on the
//! machine. So it only ever sees short stretches: long ones are cut at keys that occur once on each
//! side, or failing that into windows.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp};

/// The most keys per side that Histogram is given.
const WINDOW: usize = 256;
/// How often a stretch between cuts is cut again.
const CUT_DEPTH: usize = 6;

/// A position on each side.
pub type Link = (usize, usize);
/// A stretch of each side.
pub type Gap = (Range<usize>, Range<usize>);

pub fn key_of(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Positions with equal keys, rising on both sides.
pub fn align(before: &[u64], after: &[u64]) -> Vec<Link> {
    let is_long = before.len().max(after.len()) > WINDOW && before != after;
    let links = if is_long { align_shared(before, after) } else { align_all(before, after) };
    // Where lines were only edited in place, a shifted alignment that is no better would mislead.
    let in_place = (0..before.len()).filter(|&it| after.get(it) == Some(&before[it]));
    if before.len() == after.len() && in_place.clone().count() >= links.len() {
        return in_place.map(|it| (it, it)).collect();
    }
    links
}

fn align_all(before: &[u64], after: &[u64]) -> Vec<Link> {
    let mut aligner = Aligner { before, after, links: Vec::new() };
    aligner.stretch((0..before.len(), 0..after.len()), CUT_DEPTH);
    aligner.links
}

/// Leaves out the keys that one side lacks, which after inlining are nearly all.
fn align_shared(before: &[u64], after: &[u64]) -> Vec<Link> {
    if before.len() > after.len() {
        return align_shared(after, before).into_iter().map(|(new, old)| (old, new)).collect();
    }
    let also_in = |keys: &[u64], other: &[u64]| -> (Vec<usize>, Vec<u64>) {
        let other: FxHashSet<u64> = other.iter().copied().collect();
        keys.iter().copied().enumerate().filter(|(_, key)| other.contains(key)).unzip()
    };
    let (new_positions, after) = also_in(after, before);
    let (old_positions, before) = also_in(before, &after);
    let links = align_all(&before, &after).into_iter();
    links.map(|(old, new)| (old_positions[old], new_positions[new])).collect()
}

/// Aligns a stretch by keys that are worked out only for it.
pub fn align_by(
    (before, after): Gap,
    before_key: impl FnMut(usize) -> u64,
    after_key: impl FnMut(usize) -> u64,
) -> Vec<Link> {
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    let start = (before.start, after.start);
    let (before, after): (Vec<_>, Vec<_>) =
        (before.map(before_key).collect(), after.map(after_key).collect());
    align(&before, &after).into_iter().map(|(old, new)| (start.0 + old, start.1 + new)).collect()
}

/// Each link with the gap that precedes it, and last the gap that remains.
pub fn gaps(links: &[Link], whole: Gap) -> impl Iterator<Item = (Gap, Option<Link>)> {
    let mut start = (whole.0.start, whole.1.start);
    links.iter().copied().map(Some).chain([None]).map(move |link| {
        let end = link.unwrap_or((whole.0.end, whole.1.end));
        let gap = (start.0..end.0, start.1..end.1);
        start = (end.0 + 1, end.1 + 1);
        (gap, link)
    })
}

struct Aligner<'a> {
    before: &'a [u64],
    after: &'a [u64],
    links: Vec<Link>,
}

impl Aligner<'_> {
    fn stretch(&mut self, (mut old, mut new): Gap, depth: usize) {
        let (before, after) = (self.before, self.after);
        let equal = |&(old, new): &Link| before[old] == after[new];
        let prefix = old.clone().zip(new.clone()).take_while(equal).count();
        self.links.extend(old.by_ref().take(prefix).zip(new.by_ref().take(prefix)));
        let suffix = old.clone().rev().zip(new.clone().rev()).take_while(equal).count();
        let middle = (old.start..old.end - suffix, new.start..new.end - suffix);
        let tail = (middle.0.end..old.end).zip(middle.1.end..new.end);
        if !middle.0.is_empty() && !middle.1.is_empty() {
            self.middle(middle, depth);
        }
        self.links.extend(tail);
    }

    fn middle(&mut self, gap: Gap, depth: usize) {
        let is_long = gap.0.len().max(gap.1.len()) > WINDOW;
        let cuts = if is_long && depth > 0 { rising(&self.unique_links(&gap)) } else { Vec::new() };
        if cuts.is_empty() {
            return self.windows(gap);
        }
        for (gap, cut) in gaps(&cuts, gap) {
            self.stretch(gap, depth - 1);
            self.links.extend(cut);
        }
    }

    /// The keys that occur once on each side, in the earlier side's order.
    fn unique_links(&self, (old, new): &Gap) -> Vec<Link> {
        let mut seen = FxHashMap::<u64, (usize, usize, usize)>::default();
        for &key in self.before[old.clone()].iter() {
            seen.entry(key).or_default().0 += 1;
        }
        for position in new.clone() {
            if let Some((_, count, last)) = seen.get_mut(&self.after[position]) {
                (*count, *last) = (*count + 1, position);
            }
        }
        let link = |position: usize| match seen.get(&self.before[position]) {
            Some(&(1, 1, other)) => Some((position, other)),
            _ => None,
        };
        old.clone().filter_map(link).collect()
    }

    fn windows(&mut self, (mut old, mut new): Gap) {
        while !old.is_empty() && !new.is_empty() {
            let cut = |range: &Range<usize>| range.start..range.end.min(range.start + WINDOW);
            let window = (cut(&old), cut(&new));
            let links = self.histogram(window.clone());
            if window == (old.clone(), new.clone()) {
                return self.links.extend(links);
            }
            // Links near a window's end were chosen without seeing what follows.
            let early = |link: &&Link| (link.0 - old.start).max(link.1 - new.start) < WINDOW / 2;
            let kept = &links[..links.iter().take_while(early).count().max(1).min(links.len())];
            self.links.extend(kept);
            match kept.last() {
                Some(last) => (old.start, new.start) = (last.0 + 1, last.1 + 1),
                None if old.len() > new.len() => old.start = window.0.end,
                None => new.start = window.1.end,
            }
        }
    }

    fn histogram(&self, (old, new): Gap) -> Vec<Link> {
        let mut links = Vec::new();
        for step in similar::capture_diff(Algorithm::Histogram, self.before, old, self.after, new) {
            if let DiffOp::Equal { old_index, new_index, len } = step {
                links.extend((old_index..old_index + len).zip(new_index..));
            }
        }
        links
    }
}

/// The longest selection of links that rises on the later side too.
fn rising(links: &[Link]) -> Vec<Link> {
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(links.len());
    for (index, link) in links.iter().enumerate() {
        let length = ends.partition_point(|&end| links[end].1 < link.1);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chosen: Vec<Link> = chain.map(|index| links[index]).collect();
    chosen.reverse();
    chosen
}
