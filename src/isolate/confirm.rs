//! The first probes: is there a bug, and is it the pipeline's?

use super::prober::Prober;
use super::processor::Trial;
use super::{HuntError, JudgeChoice, Result, abort};
use crate::ir::Module;
use crate::judge::{Failure, Observation, RunnerJudge, Symptom};
use crate::session::{Step, StepError};

/// How many sets of inputs the runner tries before it says that it found nothing.
const SEEDS: u64 = 4;

pub enum Confirmation {
    /// With whether the bug needs the pipeline.
    Bug(Failure, bool),
    /// With what the user should know.
    Nothing(Vec<String>),
    Unsteady(String),
}

pub fn confirm(prober: &mut Prober, module: &Module, passes: &[Step]) -> Result<Confirmation> {
    let whole = Trial::new(module, passes);
    match prober.pipeline_failure(whole)? {
        Some(Observation::Bad(failure)) => return check_accepted(prober, module, passes, failure),
        Some(Observation::Skip(reason)) => {
            return abort(format!("the pipeline does not apply to the module: {reason}"));
        }
        _ => {}
    }
    if let JudgeChoice::Runner { .. } = prober.court.settings.judge {
        return confirm_by_running(prober, module, passes);
    }
    match prober.observe(whole)? {
        Observation::Good => {
            Ok(Confirmation::Nothing(vec!["the judge finds the module good".to_owned()]))
        }
        Observation::Skip(reason) => {
            abort(format!("the first probe, the whole module, cannot be judged: {reason}"))
        }
        Observation::Unsteady(reason) => Ok(Confirmation::Unsteady(reason)),
        Observation::Bad(failure) => blame(prober, module, passes, failure),
    }
}

/// An error that spirv-opt gives with no passes at all is about the input.
fn check_accepted(
    prober: &Prober,
    module: &Module,
    passes: &[Step],
    failure: Failure,
) -> Result<Confirmation> {
    if let Some(pass) = passes
        .first()
        .and_then(Step::as_opt_pass)
        .filter(|_| failure.signature.starts_with("error"))
        && let Err(StepError::Tool(refusal)) = prober.court.tools.check_accepted(pass, module)
    {
        let hint = "add the flag that it needs, such as --opt=--scalar-block-layout or \
                    --opt=--skip-validation";
        return abort(format!(
            "spirv-opt rejects the input before any pass runs; {hint}. {refusal}"
        ));
    }
    Ok(Confirmation::Bug(failure, true))
}

/// A judge that looks at one side alone may object to the module as it was before the pipeline.
fn blame(
    prober: &Prober,
    module: &Module,
    passes: &[Step],
    failure: Failure,
) -> Result<Confirmation> {
    if passes.is_empty() || matches!(prober.court.settings.judge, JudgeChoice::Compare(..)) {
        return Ok(Confirmation::Bug(failure, !passes.is_empty()));
    }
    Ok(match prober.observe(Trial::new(module, &[]))? {
        Observation::Bad(without) if without.symptom == failure.symptom => {
            Confirmation::Bug(without, false)
        }
        _ => Confirmation::Bug(failure, true),
    })
}

/// Gives the prober the built-in runner, if that is the judge.
pub fn equip(prober: &mut Prober, module: &Module, seed: u64) -> Result<()> {
    let (settings, timeout) = (prober.court.settings, prober.court.tools.settings.timeout);
    if let JudgeChoice::Runner { device, reference_device } = &settings.judge {
        let (device, reference) = (device.clone().unwrap_or_default(), reference_device.clone());
        prober.runner =
            Some(RunnerJudge::new(module, &settings.run, seed, device, reference, timeout)?);
    }
    Ok(())
}

fn confirm_by_running(
    prober: &mut Prober,
    module: &Module,
    passes: &[Step],
) -> Result<Confirmation> {
    let first_seed = prober.court.settings.run.seed.unwrap_or(0);
    let (mut skips, mut race) = (Vec::new(), None);
    for seed in (0..SEEDS).map(|offset| first_seed.wrapping_add(offset)) {
        equip(prober, module, seed)?;
        match prober.observe(Trial::new(module, passes))? {
            Observation::Good => {}
            Observation::Bad(failure) => return blame(prober, module, passes, failure),
            Observation::Unsteady(reason) => race = race.or(Some(reason)),
            Observation::Skip(reason)
                if reason.starts_with(RunnerJudge::REFERENCE_FAILS) && seed == first_seed =>
            {
                // A crash on the module as it is can only be the driver's; a hang may be our
                // inputs'.
                return match prober.observe(Trial::new(module, &[]))? {
                    Observation::Bad(failure) if failure.symptom == Symptom::Crash => {
                        Ok(Confirmation::Bug(failure, false))
                    }
                    _ => Err(HuntError::CannotRun(format!(
                        "{reason}; set its inputs in the options file's `run:` section, or judge \
                         it with --test"
                    ))),
                };
            }
            Observation::Skip(reason) => skips.push(format!("seed {seed}: {reason}")),
        }
    }
    if let Some(reason) = race {
        return Ok(Confirmation::Unsteady(reason));
    }
    let found = if skips.is_empty() {
        "no difference"
    } else {
        "no difference that a compiler can be blamed for"
    };
    let advice = "a bug that needs other inputs can be given them in the options file's `run:` \
                  section, or judged with --test";
    skips.insert(0, format!("{SEEDS} sets of made-up inputs showed {found}; {advice}"));
    Ok(Confirmation::Nothing(skips))
}
