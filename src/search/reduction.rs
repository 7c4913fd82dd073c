//! Finds a small set of items that is still bad, by binary reduction.
//!
//! The kept items and the remaining candidates are always bad together. Each round bisects for the
//! shortest prefix of the candidates that preserves this, keeps its last item and forgets the
//! rest, so k items among n cost about k(log₂ n + 1) probes. A skip counts as "not bad": the set
//! may then hold an item that only makes it judgeable, but it never stops being bad.

use std::collections::BTreeSet;

use super::{Oracle, Question, Search, Verdict, halvings};

/// Items are numbers from 0, and all of them together are taken to be bad.
/// A candidate is a sorted list of items.
#[derive(Clone, Debug, Default)]
pub struct Reduction {
    pub count: usize,
    /// Items that are in every candidate.
    pub fixed: Vec<usize>,
    /// For each item, an earlier one without which it has no effect. May be empty.
    pub dominators: Vec<Option<usize>>,
    /// For each item, the ones through which it can have an effect. May be empty.
    pub callers: Vec<Vec<usize>>,
    /// After this many rounds the search settles for what it has.
    pub most_rounds: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needed {
    /// Sorted, and bad together.
    pub items: Vec<usize>,
    /// Those whose removal could not be judged.
    pub unsure: Vec<usize>,
    /// False if the search ran out of rounds.
    pub is_minimal: bool,
}

fn joined(kept: &BTreeSet<usize>, more: &[usize]) -> Vec<usize> {
    let mut items: Vec<usize> = kept.iter().chain(more).copied().collect();
    items.sort_unstable();
    items
}

impl Search for Reduction {
    type Candidate = Vec<usize>;
    type Answer = Needed;

    fn run(&self, oracle: &mut Oracle) -> Result<Needed, Question<Vec<usize>>> {
        let mut kept: BTreeSet<usize> = self.fixed.iter().copied().collect();
        let mut candidates: Vec<usize> =
            (0..self.count).filter(|item| !kept.contains(item)).collect();
        for round in 0.. {
            let mut is_bad = |more: &[usize], doubtful: &[usize]| {
                let question = || Question {
                    candidate: joined(&kept, more),
                    suspects: joined(&kept, doubtful),
                    remaining: halvings(doubtful.len()) + 2,
                };
                oracle.ask(question).map(|verdict| verdict == Verdict::Bad)
            };
            // Often all that the kept items lack is a way to be reached, and any will do.
            let path = self.path_to(&kept, &candidates);
            if candidates.len() == path.len() || is_bad(&path, &candidates)? {
                kept.extend(path);
                break;
            }
            if round == self.most_rounds {
                return Ok(Needed {
                    items: joined(&kept, &candidates),
                    unsure: Vec::new(),
                    is_minimal: false,
                });
            }
            // Or one way in particular.
            let above = self.ancestors(&kept, &candidates);
            if !above.is_empty()
                && above.len() * 4 <= candidates.len()
                && is_bad(&above, &candidates)?
            {
                candidates = above;
            }
            let (mut low, mut high) = (0, candidates.len());
            while high > low + 1 {
                let middle = low.midpoint(high);
                if is_bad(&candidates[..middle], &candidates[low..high])? {
                    high = middle
                } else {
                    low = middle
                }
            }
            kept.extend(std::iter::successors(Some(candidates[high - 1]), |&item| {
                self.dominator(item)
            }));
            candidates.truncate(high);
            candidates.retain(|item| !kept.contains(item));
        }
        self.drop_leaves(kept, oracle)
    }
}

impl Reduction {
    pub fn of(count: usize, most_rounds: usize) -> Self {
        Self { count, most_rounds, ..Self::default() }
    }

    fn dominator(&self, item: usize) -> Option<usize> {
        self.dominators.get(item).copied().flatten()
    }

    fn callers_of(&self, item: usize) -> &[usize] {
        self.callers.get(item).map_or(&[], Vec::as_slice)
    }

    /// Candidates that give every kept item a kept caller.
    fn path_to(&self, kept: &BTreeSet<usize>, candidates: &[usize]) -> Vec<usize> {
        let (mut path, mut pending) = (Vec::new(), kept.iter().copied().collect::<Vec<_>>());
        while let Some(item) = pending.pop() {
            let callers = self.callers_of(item);
            if !callers.iter().any(|caller| kept.contains(caller) || path.contains(caller)) {
                let nearest_root = callers
                    .iter()
                    .copied()
                    .filter(|caller| candidates.binary_search(caller).is_ok())
                    .min();
                path.extend(nearest_root);
                pending.extend(nearest_root);
            }
        }
        path
    }

    /// The kept item without which another would have no effect.
    fn support(&self, item: usize, kept: &BTreeSet<usize>) -> Option<usize> {
        match self
            .callers_of(item)
            .iter()
            .filter(|&&caller| caller != item && kept.contains(&caller))
            .collect::<Vec<_>>()[..]
        {
            [&only] if only < item => Some(only),
            _ => self.dominator(item),
        }
    }

    fn ancestors(&self, kept: &BTreeSet<usize>, candidates: &[usize]) -> Vec<usize> {
        let mut reached = kept.clone();
        let mut pending: Vec<usize> = kept.iter().copied().collect();
        while let Some(item) = pending.pop() {
            pending.extend(self.callers_of(item).iter().filter(|&&caller| reached.insert(caller)));
        }
        candidates.iter().copied().filter(|item| reached.contains(item)).collect()
    }

    /// Real bugs are not monotone, so an item that was needed earlier may not be any longer.
    fn drop_leaves(
        &self,
        mut kept: BTreeSet<usize>,
        oracle: &mut Oracle,
    ) -> Result<Needed, Question<Vec<usize>>> {
        'start: loop {
            let required: BTreeSet<usize> = kept
                .iter()
                .filter_map(|&item| self.support(item, &kept))
                .chain(self.fixed.iter().copied())
                .collect();
            let leaves: Vec<usize> = kept.difference(&required).copied().collect();
            let mut unsure = Vec::new();
            for (tried, &leaf) in leaves.iter().enumerate() {
                let without = kept.iter().copied().filter(|&item| item != leaf).collect();
                match oracle.ask(|| Question {
                    candidate: without,
                    suspects: joined(&kept, &[]),
                    remaining: leaves.len() - tried,
                })? {
                    Verdict::Good => {}
                    Verdict::Skip => unsure.push(leaf),
                    Verdict::Bad => {
                        kept.remove(&leaf);
                        continue 'start;
                    }
                }
            }
            return Ok(Needed { items: joined(&kept, &[]), unsure, is_minimal: true });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::solve;
    use super::*;

    fn verdict(is_bad: bool) -> Verdict {
        if is_bad { Verdict::Bad } else { Verdict::Good }
    }

    fn all_of(culprits: &[usize]) -> impl Fn(&Vec<usize>) -> Verdict {
        |items| verdict(culprits.iter().all(|culprit| items.binary_search(culprit).is_ok()))
    }

    /// The first probe of a hunt, which finds everything bad, comes on top of these.
    #[test]
    fn one_among_10_000_takes_16_probes_and_a_pair_32() {
        let mut rng = fastrand::Rng::with_seed(1);
        for culprits in [vec![0], vec![9_999], vec![9_998, 9_999], vec![0, 9_999]]
            .into_iter()
            .chain((0..12).map(|round| {
                let mut culprits = rng.choose_multiple(0..10_000, 1 + round % 2);
                culprits.sort_unstable();
                culprits
            }))
        {
            let (needed, probes) = solve(Reduction::of(10_000, 8), all_of(&culprits));
            assert_eq!(needed.items, culprits);
            assert!(probes <= 16 * culprits.len(), "{probes} probes for {culprits:?}");
        }
    }

    #[test]
    fn either_of_two_is_enough() {
        let (needed, _) = solve(Reduction::of(100, 8), |items| {
            verdict(items.contains(&20) || items.contains(&70))
        });
        assert_eq!(needed.items, [20]);
    }

    #[test]
    fn dominators_come_for_free() {
        let dominators = (0..1024_usize).map(|item| item.checked_sub(1).map(|it| it / 2)).collect();
        let path = [0, 2, 6, 14, 30, 61, 124, 249, 499, 1000];
        let (needed, probes) =
            solve(Reduction { dominators, ..Reduction::of(1024, 8) }, all_of(&path));
        assert_eq!((needed.items, probes), (path.to_vec(), 13));
    }

    #[test]
    fn a_second_caller_is_looked_for_among_the_callers() {
        let mut callers = vec![Vec::new(); 1024];
        callers[1000] = vec![300, 700];
        let is_reached = |items: &Vec<usize>| {
            verdict(items.contains(&1000) && (items.contains(&300) || items.contains(&700)))
        };
        let search = Reduction { callers, ..Reduction::of(1024, 8) };
        let (needed, probes) = solve(search.clone(), is_reached);
        assert_eq!((needed.items, probes), (vec![300, 1000], 13));
        let only_one_way = all_of(&[700, 1000]);
        let (needed, probes) = solve(search, only_one_way);
        assert_eq!(needed.items, [700, 1000]);
        assert!(probes <= 17, "{probes}");
    }

    #[test]
    fn an_item_that_only_avoids_skips_is_marked_unsure() {
        let judge = |items: &Vec<usize>| {
            if items.contains(&5) && !items.contains(&50) {
                Verdict::Skip
            } else {
                verdict(items.contains(&5) && items.contains(&30))
            }
        };
        let (needed, _) = solve(Reduction::of(64, 8), judge);
        assert_eq!((needed.items, needed.unsure), (vec![5, 30, 50], vec![50]));
    }

    #[test]
    fn the_answer_is_bad_and_minimal_for_any_formula() {
        for seed in 0..200 {
            let judge = |items: &Vec<usize>| {
                let bits: u64 = items.iter().map(|item| 1 << item).sum();
                verdict(
                    items.len() == 10 || fastrand::Rng::with_seed(seed << 10 | bits).u8(..3) == 0,
                )
            };
            let (needed, _) = solve(Reduction::of(10, 10), judge);
            assert_eq!(judge(&needed.items), Verdict::Bad);
            for item in &needed.items {
                assert_eq!(
                    judge(&needed.items.iter().copied().filter(|other| other != item).collect()),
                    Verdict::Good
                );
            }
        }
    }

    #[test]
    fn gives_up_when_everything_is_needed() {
        let (needed, probes) = solve(Reduction::of(500, 4), |items| verdict(items.len() == 500));
        assert!(!needed.is_minimal && needed.items.len() == 500 && probes <= 41);
    }
}
