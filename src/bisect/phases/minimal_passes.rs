//! Which earlier passes the bad one needs.

use crate::bisect::findings::Findings;
use crate::bisect::guide;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::judge::Result;
use crate::search::Reduction;
use crate::session::Step;

/// More passes than this are no help to a reader, and not worth the probes.
const MOST_PASSES: usize = 10;

/// They should reproduce the bug in the reduced module and the whole one alike.
pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    let (passes, bug, reduced) = (&findings.passes, &findings.bug, &findings.reproducer);
    if passes.is_empty() {
        return Ok(findings);
    }
    // Items count back from the bad pass, since what it needs tends to run just before it.
    let passes_at = |items: &[usize]| -> Vec<Step> {
        items.iter().rev().filter_map(|&item| passes.iter().rev().nth(item)).cloned().collect()
    };
    let reduce = |module: &Probe, fixed| -> Result<Vec<usize>> {
        let search = Reduction { fixed, ..Reduction::of(passes.len(), MOST_PASSES) };
        let probe = |items: &[usize]| module.under(&passes_at(items));
        Ok(guide::reduce(prober, &findings, (Phase::MinimalPasses, search), |_| {}, probe)?.items)
    };
    let (whole, mut items) = (Probe::default(), reduce(reduced, vec![0])?);
    if !prober.is_bad(&whole.under(&passes_at(&items)), bug)? {
        let for_both = reduce(&whole, items.clone())?;
        if prober.is_bad(&reduced.under(&passes_at(&for_both)), bug)? {
            items = for_both;
        } else {
            let note = "the minimal passes show the bug in repro.spv, but not in the whole input";
            findings.commentary.notes.push(note.to_owned());
        }
    }
    findings.reproducer.pipeline = passes_at(&items);
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::super::fake::{self, FakeJudge, is_finished, is_marked};
    use super::*;

    #[test]
    fn only_the_passes_that_matter_stay() {
        let judge = FakeJudge::bad_if(|_, it| is_marked(it) && is_finished(it));
        let minimal = fake::after(judge, &[find], |_, findings| findings.reproducer.pipeline);
        let all = fake::pipeline();
        assert_eq!(minimal, [all[fake::BAD_PASS - 1].clone(), all[3].clone()]);
    }
}
