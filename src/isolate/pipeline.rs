//! Which pass is the first bad one, and which others it needs.

use super::hunt::Hunt;
use super::processor::Trial;
use super::report::BadPass;
use super::{Phase, Result};
use crate::ir::Module;
use crate::judge::{Failure, Observation, Symptom};
use crate::search::{Boundary, Bracket, Question, Reduction, Verdict};
use crate::session::Step;

/// More passes than this are no help to a reader, and not worth the probes.
const MOST_PASSES: usize = 10;

impl Hunt<'_> {
    fn observe_prefix(&self, length: usize) -> Result<Observation> {
        self.prober.observe_for(Trial::new(self.module, &self.pipeline[..length]), &self.bug)
    }

    /// One invalid instruction can draw different first errors as later passes move it about.
    fn is_same_bug(&self, seen: &Failure) -> bool {
        let is_same_kind =
            (seen.symptom, seen.in_pipeline) == (self.bug.symptom, self.bug.in_pipeline);
        is_same_kind
            && (seen.symptom == Symptom::InvalidOutput || seen.signature == self.bug.signature)
    }

    /// Also narrows the hunt to the passes up to that one, so that it stays on one bug.
    pub fn find_first_bad_pass(&mut self) -> Result<()> {
        self.report.detail = Some(self.bug.detail.clone());
        if self.pipeline.is_empty() {
            return Ok(());
        }
        let court = self.prober.court;
        let show = |question: &Question<usize>| {
            court.show(|progress| progress.passes = Some(question.suspects.clone()));
            self.enter(Phase::FirstBadPass, question.remaining);
        };
        let Bracket { good, bad } =
            court.search(Boundary { length: self.pipeline.len() }, show, |&length| {
                Ok(match self.observe_prefix(length)? {
                    Observation::Good => Verdict::Good,
                    Observation::Bad(seen) if self.is_same_bug(&seen) => Verdict::Bad,
                    _ => Verdict::Skip,
                })
            })?;
        court.show(|progress| progress.passes = Some((good..bad).collect()));
        if let Observation::Bad(first) = self.observe_prefix(bad)? {
            self.bug = first;
        }
        self.passes = &self.pipeline[..bad];
        let mut index = bad;
        if good + 1 < bad {
            let reason = match self.observe_prefix(good + 1)? {
                Observation::Bad(other) => {
                    // Whatever follows an invalid module may be no more than its consequence.
                    index = if other.symptom == Symptom::InvalidOutput { good + 1 } else { bad };
                    format!(
                        "pass {} gives {} instead: {}",
                        good + 1,
                        other.symptom.describe(),
                        other.detail
                    )
                }
                Observation::Skip(reason) | Observation::Unsteady(reason) => reason,
                Observation::Good => String::new(),
            };
            self.report.doubt(format!(
                "the first bad pass is one of {} to {bad}, because the probes between were \
                 skipped; {reason}",
                good + 1
            ));
        }
        let name = self.pipeline[index - 1].pass_name().to_owned();
        self.announce(&format!("first bad pass: {index} of {}, {name}", self.pipeline.len()));
        self.report.first_bad_pass =
            Some(BadPass { index, name, range: (good + 1 < bad).then_some([good + 1, bad]) });
        self.report.detail = Some(self.bug.detail.clone());
        Ok(())
    }

    /// Passes that reproduce the bug, in the reduced module and the whole one alike.
    pub fn minimize_passes(&mut self, reduced: &Module) -> Result<Vec<Step>> {
        let mut items = self.reduce_passes(reduced, vec![0])?;
        if !self.passes.is_empty() && !self.is_bad(self.module, &self.passes_at(&items))? {
            let for_both = self.reduce_passes(self.module, items.clone())?;
            if self.is_bad(reduced, &self.passes_at(&for_both))? {
                items = for_both;
            } else {
                self.report.notes.push(
                    "the minimal passes show the bug in repro.spv, but not in the whole input"
                        .to_owned(),
                );
            }
        }
        let minimal = self.passes_at(&items);
        self.report.minimal_passes =
            minimal.iter().map(|step| step.pass_name().to_owned()).collect();
        Ok(minimal)
    }

    /// Items count back from the first bad pass, since what it needs tends to run just before it.
    fn passes_at(&self, items: &[usize]) -> Vec<Step> {
        items.iter().rev().filter_map(|&item| self.passes.iter().rev().nth(item)).cloned().collect()
    }

    fn reduce_passes(&self, module: &Module, fixed: Vec<usize>) -> Result<Vec<usize>> {
        if self.passes.is_empty() {
            return Ok(Vec::new());
        }
        let search = Reduction { fixed, ..Reduction::of(self.passes.len(), MOST_PASSES) };
        let show =
            |question: &Question<Vec<usize>>| self.enter(Phase::MinimalPasses, question.remaining);
        Ok(self
            .prober
            .court
            .search(search, show, |items| self.judge(Trial::new(module, &self.passes_at(items))))?
            .items)
    }
}
