//! Finds the shortest bad prefix of a sequence.

use std::collections::BTreeSet;

use super::{Oracle, Question, Search, Verdict, halvings};

/// A run of skips up to this long is tried to the last prefix; of a longer one, only the ends.
const SHORT_RUN: usize = 8;

/// The empty prefix is taken to be good, and the whole sequence bad. A candidate is a length.
pub struct Boundary {
    pub length: usize,
}

/// The lengths between these two, if any, could not be judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bracket {
    pub good: usize,
    pub bad: usize,
}

impl Search for Boundary {
    type Candidate = usize;
    type Answer = Bracket;

    fn run(&self, oracle: &mut Oracle) -> Result<Bracket, Question<usize>> {
        let (mut good, mut bad) = (0, self.length);
        let mut skipped = BTreeSet::new();
        while let Some(length) = next_length(good, bad, &skipped) {
            let question = || Question {
                candidate: length,
                suspects: (good..bad).collect(),
                remaining: halvings(bad - good),
            };
            match oracle.ask(question)? {
                Verdict::Good => good = length,
                Verdict::Bad => bad = length,
                Verdict::Skip => _ = skipped.insert(length),
            }
        }
        Ok(Bracket { good, bad })
    }
}

fn next_length(good: usize, bad: usize, skipped: &BTreeSet<usize>) -> Option<usize> {
    let middle = |low: usize, high: usize| (high > low + 1).then(|| low.midpoint(high));
    let inside: Vec<usize> = skipped.range(good..bad).copied().collect();
    let (Some(&first), Some(&last)) = (inside.first(), inside.last()) else {
        return middle(good, bad);
    };
    let among_skips = || {
        if inside.len() < SHORT_RUN {
            inside.windows(2).find_map(|pair| middle(pair[0], pair[1]))
        } else {
            None
        }
    };
    middle(good, first).or_else(|| middle(last, bad)).or_else(among_skips)
}

#[cfg(test)]
mod tests {
    use super::super::{Machine, solve};
    use super::*;

    fn from(first_bad: usize, skips: std::ops::Range<usize>) -> impl Fn(&usize) -> Verdict {
        move |length| match length {
            _ if skips.contains(length) => Verdict::Skip,
            _ if *length >= first_bad => Verdict::Bad,
            _ => Verdict::Good,
        }
    }

    #[test]
    fn finds_each_of_44_passes_in_6_probes() {
        for first_bad in 1..=44 {
            let (bracket, probes) = solve(Boundary { length: 44 }, from(first_bad, 0..0));
            assert_eq!(bracket, Bracket { good: first_bad - 1, bad: first_bad });
            assert!(probes <= 6);
        }
    }

    #[test]
    fn skips_matter_only_next_to_the_boundary() {
        assert_eq!(
            solve(Boundary { length: 44 }, from(30, 18..26)).0,
            Bracket { good: 29, bad: 30 }
        );
        assert_eq!(
            solve(Boundary { length: 44 }, from(22, 20..24)).0,
            Bracket { good: 19, bad: 24 }
        );
    }

    #[test]
    fn a_long_run_of_skips_is_not_walked() {
        let (bracket, probes) = solve(Boundary { length: 1000 }, from(500, 100..900));
        assert_eq!(bracket, Bracket { good: 99, bad: 900 });
        assert!(probes <= 20, "{probes}");
    }

    #[test]
    fn looks_ahead_on_both_sides() {
        assert_eq!(Machine::new(Boundary { length: 8 }).upcoming(3), [4, 6, 2]);
    }
}
