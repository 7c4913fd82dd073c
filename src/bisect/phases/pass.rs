//! Which pass is the first bad one.

use crate::bisect::findings::{BadPass, Findings};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::judge::{Observation, Result, Signature, Symptom, abort, pipeline};
use crate::search::{Boundary, Bracket, Verdict};
use crate::session::{Step, StepError, empty_shader};

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    if findings.passes.is_empty() {
        return Ok(findings);
    }
    let (progress, bug, passes) =
        (prober.context.progress, findings.bug.clone(), findings.passes.clone());
    let observe = |length, certainty| {
        prober.observe_for(&Probe::new(&[], &passes[..length]), &bug, certainty)
    };
    let show = |suspects: &[usize]| progress.update(|it| it.passes = Some(suspects.to_vec()));
    let search = Boundary { length: passes.len() };
    let Bracket { good, bad } = prober.search(Phase::FirstBadPass, search, show, |&length| {
        let seen = observe(length, Certainty::Provisional)?;
        // One invalid instruction can draw different first errors as later passes move it about.
        let is_also_invalid =
            bug.failure.symptom == Symptom::InvalidOutput && seen.shows(Symptom::InvalidOutput);
        Ok(if is_also_invalid { Verdict::Bad } else { bug.verdict(&seen) })
    })?;
    show(&Vec::from_iter(good..bad));
    // Only a final verdict waits for the whole timeout.
    let is_hang = bug.failure.symptom == Symptom::Hang;
    let certainty = if is_hang { Certainty::Final } else { Certainty::Confirmed };
    if let Observation::Bad(first) = observe(bad, certainty)? {
        findings.bug.failure = first;
    }
    // A judge that compares the two sides has nothing to say when they are one.
    if good > 0 || bug.judge.as_ref().is_some_and(|it| !it.blames_only_the_pipeline()) {
        let before = observe(good, Certainty::Confirmed)?;
        if good == 0 && bug.verdict(&before) == Verdict::Skip {
            findings.commentary.doubts.push(format!(
                "the bug may be there before the first pass, where {}",
                before.reason()
            ));
        }
    }
    if is_hang && good > 0 && bug.judge.is_none() {
        prober.time_limit_for(&bug).settle();
    }
    findings.stop_after(bad);
    findings.is_unconditional = ignores_its_input(prober, &findings)?;
    let (mut index, range) = (bad, (good + 1 < bad).then_some([good + 1, bad]));
    if let Some([first, _]) = range {
        let between = observe(first, Certainty::Confirmed)?;
        // Whatever follows an invalid module may be no more than its consequence.
        index = if between.shows(Symptom::InvalidOutput) { first } else { bad };
        findings.commentary.doubts.push(format!(
            "the first bad pass is one of {first} to {bad}, because the probes between were \
             skipped; after pass {first}, {}",
            between.reason()
        ));
    }
    let name = passes[index - 1].pass_name().to_owned();
    progress.announce(&format!("first bad pass: {index} of {}, {name}", findings.pipeline.len()));
    findings.bad_pass = Some(BadPass { index, name, range });
    Ok(findings)
}

/// Gives the passes an empty shader. If they do the same with that, the user's is not the cause:
/// an error or a fixed output is a mistake in the step, and a crash is the tool's on any module.
fn ignores_its_input(prober: &Prober, findings: &Findings) -> Result<bool> {
    let (passes, tools) = (&findings.passes, prober.context.tools);
    if !passes.iter().any(Step::is_outside) {
        return Ok(false);
    }
    let step = format!("pass {} of the pipeline ({})", passes.len(), passes[passes.len() - 1]);
    let tools = tools.lenient(prober.pipeline_timeout());
    match pipeline::process(&empty_shader().map_err(StepError::from)?, passes, &tools)? {
        Ok(output) if prober.output(&findings.reproducer)?.as_ref() == Ok(&output) => {
            abort(format!(
                "{step} ignores its input: it gives the same module for an empty shader as for yours"
            ))
        }
        Err(Observation::Bad(failure)) if failure.is_like(&findings.bug.failure) => {
            match failure.signature {
                Signature::Signal | Signature::TimedOut => Ok(true),
                _ => abort(format!("{step} fails even on an empty shader: {}", failure.detail)),
            }
        }
        _ => Ok(false),
    }
}

#[cfg(test)]
mod tests {
    use super::super::fake::{self, FakeJudge, is_marked};
    use super::*;

    #[test]
    fn the_first_bad_pass_ends_the_passes() {
        let findings = fake::after(FakeJudge::bad_if(|_, it| is_marked(it)), &[find], |_, it| it);
        let expected = BadPass { index: fake::BAD_PASS, name: "dont-inline".into(), range: None };
        assert_eq!((findings.bad_pass, findings.passes.len()), (Some(expected), fake::BAD_PASS));
    }

    #[test]
    fn another_wrong_output_before_it_leaves_a_range() {
        let judge = FakeJudge::new(|_, suspect| {
            let place = if fake::is_finished(suspect) { 7 } else { 8 };
            let wrong = Observation::bad(Symptom::WrongResult, Signature::wrong_at(&[place]), "");
            if is_marked(suspect) { wrong } else { Observation::Good }
        });
        let findings = fake::after(judge, &[find], |_, it| it);
        assert_eq!(findings.bad_pass.unwrap().range, Some([fake::BAD_PASS, 4]));
        assert_eq!(findings.commentary.doubts.len(), 1);
    }
}
