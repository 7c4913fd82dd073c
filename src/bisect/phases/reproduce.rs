//! The first probes: is there a bug, and is it the pipeline's?

use std::sync::Arc;

use super::interim::first_invalid_prefix;
use crate::bisect::findings::{Bug, Commentary, Findings, Outcome};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::host::wording::counted;
use crate::judge::{Failure, Judge, JudgeError, Observation, Result, Signature, Symptom, abort};
use crate::session::{Step, StepError};

pub fn reproduce(prober: &Prober) -> Result<Outcome> {
    prober.context.progress.enter(Phase::Confirming, 2);
    let outcome = look_for_bug(prober)?;
    if let Some(Findings { bug, .. }) = outcome.findings() {
        prober.context.progress.announce(&format!("confirmed: {}", bug.failure.describe()));
        if bug.failure.symptom == Symptom::Hang {
            prober.time_limit_for(bug).expect_hangs();
        }
    }
    Ok(outcome)
}

fn look_for_bug(prober: &Prober) -> Result<Outcome> {
    let pipeline = &prober.prepared.pipeline;
    let in_pipeline = |failure| Box::new(Findings::new(Bug { failure, judge: None }, pipeline));
    match prober.pipeline_failure(&Probe::new(&[], pipeline), Certainty::Current)? {
        Some(Observation::Bad(failure)) => {
            check_input_is_accepted(prober, &failure)?;
            return Ok(Outcome::Bug(in_pipeline(failure)));
        }
        Some(skip) => {
            let reason = skip.reason();
            return Err(JudgeError::Unfit(format!(
                "the pipeline does not apply to the module: {reason}"
            )));
        }
        None => {}
    }
    // The user's own complaint comes first.
    let judged = ask_judges(prober);
    if !matches!(judged, Ok(Outcome::NoBug(_)) | Err(JudgeError::CannotRun(_))) {
        return judged;
    }
    let Some((length, failure)) = first_invalid_prefix(prober, pipeline)? else { return judged };
    let mut findings = in_pipeline(failure);
    findings.stop_after(length);
    findings.is_masked = true;
    findings.commentary.notes.push(
        "later passes make the module valid again, so only a build that stops earlier sees this"
            .to_owned(),
    );
    Ok(Outcome::Bug(findings))
}

/// An error that spirv-opt gives with no passes at all is about the input.
fn check_input_is_accepted(prober: &Prober, failure: &Failure) -> Result<()> {
    if let Some(pass) = prober.prepared.pipeline.first().and_then(Step::as_opt_pass)
        && let (Symptom::Crash, Signature::Complaint { .. }) = (failure.symptom, &failure.signature)
        && let Err(StepError::Tool(refusal)) =
            prober.context.tools.check_accepted(pass, prober.module())
    {
        return Err(JudgeError::Unfit(format!(
            "spirv-opt rejects the input before any pass runs; add the flag that it needs, such \
             as --opt=--scalar-block-layout or --opt=--skip-validation. {refusal}"
        )));
    }
    Ok(())
}

fn ask_judges(prober: &Prober) -> Result<Outcome> {
    let (whole, first) = (Probe::new(&[], &prober.prepared.pipeline), prober.first_judge()?);
    let record = first.run_record();
    let obstacle = match record.as_ref() {
        _ if !whole.pipeline.is_empty() => None,
        Some(_) if prober.module().needs_legalization() => Some(
            "no driver may be given this shader until it has been through spirv-opt --legalize-hlsl",
        ),
        Some(record) if record.has_one_device() => Some("there is no driver to try this shader on"),
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        prober.searched_judges()?;
        return Ok(Outcome::uncertain(format!(
            "{obstacle}, so only the shader itself was checked"
        )));
    }
    let mut seen = Vec::new();
    if let Some(outcome) = ask(prober, &first, &mut seen)? {
        return Ok(outcome);
    }
    for judge in prober.searched_judges()? {
        if let Some(outcome) = ask(prober, &judge, &mut seen)? {
            return Ok(outcome);
        }
        // Floats that the search has stretched can show a bug. What they leave open casts no doubt,
        // since they are far from what the shader was written for.
        if float_ranges(&*judge) > float_ranges(&*first)
            && let Some(last @ Observation::AllowedDifference(..)) = seen.last_mut()
        {
            *last = Observation::Empty(last.reason());
        }
    }
    Ok(Outcome::NoBug(explain_nothing(&seen, record.is_some())))
}

/// How many resources have a range for their made-up floats.
fn float_ranges(judge: &dyn Judge) -> usize {
    let bindings = judge.run_record().map(|record| record.settings.bindings).unwrap_or_default();
    bindings.iter().filter(|binding| binding.floats.is_some()).count()
}

/// What settles nothing is added to `seen`.
fn ask(
    prober: &Prober,
    judge: &Arc<dyn Judge>,
    seen: &mut Vec<Observation>,
) -> Result<Option<Outcome>> {
    let whole = Probe::new(&[], &prober.prepared.pipeline);
    let observation = prober.observe(&whole, Some(&**judge), Certainty::Current)?;
    if let Some(findings) = fault_in_module(prober, &**judge, &observation)? {
        return Ok(Some(Outcome::Bug(Box::new(findings))));
    }
    let outcome = match &observation {
        Observation::Bad(failure) => Some(blame(prober, judge, failure.clone())?),
        Observation::BadReference(failure) if judge.blames_only_the_pipeline() => {
            return abort(format!(
                "the first probe, the whole module, cannot be judged: on the reference, {}",
                failure.detail
            ));
        }
        // A crash on the module as it is can only be the driver's; a hang may be our inputs'.
        Observation::BadReference(failure)
            if failure.symptom == Symptom::Crash && seen.is_empty() =>
        {
            bug_without_pipeline(prober, judge, Symptom::Crash)?
        }
        _ => None,
    };
    seen.push(observation);
    Ok(outcome)
}

/// If the interpreter too finds the pipeline's output wrong, it judges the rest of the hunt. It is
/// quicker than a driver, sharper, and has none of that driver's own bugs.
fn fault_in_module(
    prober: &Prober,
    judge: &dyn Judge,
    seen: &Observation,
) -> Result<Option<Findings>> {
    let pipeline = &prober.prepared.pipeline;
    let is_open = seen.shows(Symptom::WrongResult) || seen.why_unblamed().is_some();
    if !is_open || pipeline.is_empty() {
        return Ok(None);
    }
    let Some(interpreter) = judge.without_driver() else {
        return Ok(None);
    };
    let failure =
        match prober.observe(&Probe::new(&[], pipeline), Some(&*interpreter), Certainty::Current) {
            Ok(Observation::Bad(failure)) => failure,
            Ok(_) | Err(JudgeError::CannotRun(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
    let mut findings = Findings::new(Bug { failure, judge: Some(interpreter) }, pipeline);
    let driver = judge.run_record().and_then(|record| record.devices.into_iter().next());
    if seen.failure().is_some()
        && let Some((_, device)) = driver
    {
        findings.commentary.evidence.push(format!(
            "The interpreter finds the same module wrong, so the fault is not in {device}."
        ));
    }
    Ok(Some(findings))
}

/// A judge that looks at one side alone may object to the module as it was before the pipeline.
fn blame(prober: &Prober, judge: &Arc<dyn Judge>, failure: Failure) -> Result<Outcome> {
    let pipeline = &prober.prepared.pipeline;
    if !pipeline.is_empty()
        && !judge.blames_only_the_pipeline()
        && let Some(outcome) = bug_without_pipeline(prober, judge, failure.symptom)?
    {
        return Ok(outcome);
    }
    let bug = Bug { failure, judge: Some(judge.clone()) };
    Ok(Outcome::Bug(Box::new(Findings::new(bug, pipeline))))
}

fn bug_without_pipeline(
    prober: &Prober,
    judge: &Arc<dyn Judge>,
    symptom: Symptom,
) -> Result<Option<Outcome>> {
    let observe = |certainty| prober.observe(&Probe::default(), Some(&**judge), certainty);
    let seen = observe(Certainty::Provisional)?;
    if !seen.shows(symptom) {
        let is_unjudged = prober.prepared.is_two_builds() && !seen.is_good();
        let doubt = || format!("the good build could not be judged: {}", seen.reason());
        return Ok(is_unjudged.then(|| Outcome::uncertain(doubt())));
    }
    let Observation::Bad(failure) = observe(Certainty::Final)? else { return Ok(None) };
    if prober.prepared.is_two_builds() {
        let doubt = format!("the judge objects to the good build too: {}", failure.detail);
        return Ok(Some(Outcome::uncertain(doubt)));
    }
    let mut findings = Findings::new(Bug { failure, judge: Some(judge.clone()) }, &[]);
    let note = "the bug shows without the pipeline, so no pass is at fault";
    findings.commentary.notes.push(note.to_owned());
    Ok(Some(Outcome::Bug(Box::new(findings))))
}

/// Only a run that had something to compare is evidence that there is no bug.
fn explain_nothing(seen: &[Observation], has_made_up_inputs: bool) -> Commentary {
    let mut reasons: Vec<String> = Vec::new();
    for reason in seen.iter().filter(|it| **it != Observation::Good).map(Observation::reason) {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    let good = seen.iter().filter(|it| **it == Observation::Good).count();
    let advice = "other inputs can be given in the options file's `run:` section, and a bug that \
                  needs the application can be judged with --test";
    let mut commentary = Commentary::default();
    if let Some(reason) = seen.iter().find_map(Observation::why_unblamed) {
        commentary.doubts.push(format!("nothing can be blamed: {reason}"));
        return commentary;
    }
    if good == 0 {
        let doubt = |reason| format!("there is no evidence either way: {reason}");
        commentary.doubts.extend(reasons.into_iter().map(doubt));
        if has_made_up_inputs {
            commentary.notes.push(advice.to_owned());
        }
    } else if has_made_up_inputs {
        let sets = counted(good, "set");
        commentary.notes.push(format!("{sets} of made-up inputs showed no difference; {advice}"));
        commentary.notes.extend(reasons.into_iter().map(|it| format!("with other inputs, {it}")));
    } else {
        commentary.notes.push("the judge finds the module good".to_owned());
    }
    commentary
}

#[cfg(test)]
mod tests {
    use super::super::fake::{self, FakeJudge, has_code, is_marked};
    use super::*;

    fn outcome(judge: FakeJudge) -> Outcome {
        fake::with_prober(judge, &fake::pipeline(), |prober| reproduce(prober).unwrap())
    }

    #[test]
    fn the_pipeline_is_blamed_only_for_a_bug_that_needs_it() {
        let passes = |judge| outcome(judge).findings().unwrap().pipeline.len();
        assert_eq!(passes(FakeJudge::bad_if(|_, suspect| is_marked(suspect))), 4);
        assert_eq!(passes(FakeJudge::bad_if(|_, suspect| has_code(suspect, "hash"))), 0);
    }

    #[test]
    fn a_skipped_or_empty_run_is_no_evidence() {
        let doubts = |seen: Observation| {
            outcome(FakeJudge::new(move |_, _| seen.clone())).commentary().doubts.concat()
        };
        assert_eq!(doubts(Observation::Good), "");
        assert!(doubts(Observation::Empty("it wrote nothing".into())).contains("it wrote nothing"));
        assert!(doubts(Observation::Skip("no device".into())).contains("no device"));
    }
}
