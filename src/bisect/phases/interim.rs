//! Finds a pass whose invalid output a later pass mends.

use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::judge::{Failure, Observation, Result, Symptom};
use crate::search::{Boundary, Verdict};
use crate::session::Step;

/// How many passes it takes, and the validator's complaint. The whole pipeline must work.
pub fn first_invalid_prefix(
    prober: &Prober,
    pipeline: &[Step],
) -> Result<Option<(usize, Failure)>> {
    if pipeline.len() < 2 || !prober.validator.input_validity().is_valid() {
        return Ok(None);
    }
    // spirv-opt then fails if any of its passes leaves the module invalid, even for a while.
    let flags = prober.validator.flags();
    let validating = |step: &Step| {
        step.as_opt_pass().map_or(step.clone(), |it| Step::SpirvOpt(it.validating(&flags)))
    };
    let checked: Vec<Step> = pipeline.iter().map(validating).collect();
    let fails = |length: usize| {
        let failure = prober
            .pipeline_failure(&Probe::new(&[], &checked[..length]), Certainty::Provisional)?;
        Ok(if failure.is_some_and(|it| it.failure().is_some()) {
            Verdict::Bad
        } else {
            Verdict::Good
        })
    };
    let mut start = 0;
    for run in checked.chunk_by(Step::shares_run_with) {
        if fails(start + run.len())? == Verdict::Bad {
            let search = Boundary { length: run.len() };
            let length = start
                + prober
                    .search(Phase::FirstBadPass, search, |_| {}, |more| fails(start + more))?
                    .bad;
            // The user's own validator has the last word.
            match prober.observe(&Probe::new(&[], &pipeline[..length]), None, Certainty::Current)? {
                Observation::Bad(failure) if failure.symptom == Symptom::InvalidOutput => {
                    return Ok(Some((length, failure)));
                }
                _ => {}
            }
        }
        start += run.len();
    }
    Ok(None)
}
