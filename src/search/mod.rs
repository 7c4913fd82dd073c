//! Searches that know nothing of what they search: no I/O and no SPIR-V.
//!
//! `boundary` is a binary search for the shortest bad prefix of a list, such as the first bad pass.
//! `reduction` finds a small bad subset by repeating that search, and keeps one item each time.
//!
//! A search is a pure function of the verdicts so far. A [`Machine`] holds those verdicts, so it
//! can be driven by a script, a person or a journal alike, and can look ahead for parallel probes.
//!
//! A search assumes that the verdicts are consistent. It can work around skips, but repeating a
//! doubtful verdict is the job of its caller.

mod boundary;
mod reduction;

use std::collections::VecDeque;

pub use boundary::{Boundary, Bracket};
pub use reduction::{Needed, Reduction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Good,
    Bad,
    Skip,
}

/// The next thing that a search wants to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question<C> {
    pub candidate: C,
    /// The items that are still in doubt.
    pub suspects: Vec<usize>,
    /// About how many questions are left, this one included.
    pub remaining: usize,
}

/// Hands out the verdicts that are known, in order.
pub struct Oracle<'a>(std::slice::Iter<'a, Verdict>);

impl Oracle<'_> {
    fn ask<C>(&mut self, question: impl FnOnce() -> Question<C>) -> Result<Verdict, Question<C>> {
        self.0.next().copied().ok_or_else(question)
    }
}

pub trait Search {
    type Candidate;
    type Answer;

    /// The answer, or the first question that the oracle cannot answer.
    fn run(&self, oracle: &mut Oracle) -> Result<Self::Answer, Question<Self::Candidate>>;
}

pub struct Machine<S> {
    search: S,
    verdicts: Vec<Verdict>,
}

impl<S: Search> Machine<S> {
    pub fn new(search: S) -> Self {
        Self { search, verdicts: Vec::new() }
    }

    pub fn state(&self) -> Result<S::Answer, Question<S::Candidate>> {
        self.search.run(&mut Oracle(self.verdicts.iter()))
    }

    pub fn record(&mut self, verdict: Verdict) {
        self.verdicts.push(verdict);
    }

    /// The next candidate, then those that may follow it, nearest first.
    pub fn upcoming(&self, count: usize) -> Vec<S::Candidate> {
        let mut futures = VecDeque::from([self.verdicts.clone()]);
        let mut candidates = Vec::new();
        while let Some(verdicts) = futures.pop_front()
            && candidates.len() < count
        {
            if let Err(question) = self.search.run(&mut Oracle(verdicts.iter())) {
                candidates.push(question.candidate);
                futures.extend(
                    [Verdict::Good, Verdict::Bad].map(|next| [&verdicts[..], &[next]].concat()),
                );
            }
        }
        candidates
    }
}

/// How many halvings bring `count` down to one.
fn halvings(count: usize) -> usize {
    count.next_power_of_two().trailing_zeros() as usize
}

/// Runs a search on a formula, and counts the distinct candidates.
#[cfg(test)]
fn solve<S: Search<Candidate: PartialEq>>(
    search: S,
    judge: impl Fn(&S::Candidate) -> Verdict,
) -> (S::Answer, usize) {
    let (mut machine, mut seen) = (Machine::new(search), Vec::new());
    loop {
        match machine.state() {
            Ok(answer) => return (answer, seen.len()),
            Err(Question { candidate, .. }) => {
                machine.record(judge(&candidate));
                if !seen.contains(&candidate) {
                    seen.push(candidate);
                }
            }
        }
    }
}
