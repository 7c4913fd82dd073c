//! Tries a saved finding again, with the tools and the devices of today.

use std::sync::Arc;

use serde::Serialize;

use super::context::Context;
use super::findings::Bug;
use super::journal::Journal;
use super::prepared::PreparedModule;
use super::probe::Probe;
use super::prober::Prober;
use super::progress::{Observer, ProgressSink};
use super::report::{Given, SavedFinding};
use super::settings::HuntSettings;
use super::verdicts::{Certainty, Verdicts};
use crate::judge::{Candidate, JudgeError, Observation, Result, Symptom};
use crate::search::Verdict;
use crate::session::{ExternalTools, Plan};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecheckOutcome {
    Gone,
    Present,
    CannotTell,
}

/// The detail holds tools' output: escape it before it reaches a terminal.
#[derive(Serialize)]
pub struct Recheck {
    pub outcome: RecheckOutcome,
    pub symptom: Symptom,
    pub detail: String,
}

impl Recheck {
    pub fn cannot_tell(saved: &SavedFinding, detail: impl Into<String>) -> Self {
        Self {
            outcome: RecheckOutcome::CannotTell,
            symptom: saved.failure.symptom,
            detail: detail.into(),
        }
    }
}

/// `plan` is that of the finding's options file, and `settings.output` is its folder.
pub fn recheck(
    saved: &SavedFinding,
    plan: &Plan,
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Recheck> {
    let pipeline: Vec<_> =
        plan.pipeline.iter().filter(|it| it.is_on).map(|it| it.step.clone()).collect();
    tools.check_allowed(&pipeline)?;
    let (input, module) = (plan.input.clone(), SavedFinding::reproducer(&settings.output)?);
    let prepared = PreparedModule { input, steps: Vec::new(), module, pipeline };
    let progress = &ProgressSink::new(Some(observer));
    let verdicts = &Verdicts::new(Journal::default(), progress, true);
    let context = Context {
        settings,
        tools,
        judge: &settings.judge.build(&settings.run),
        verdicts,
        progress,
        remedies: &Default::default(),
    };
    let prober = Prober::new(context, &prepared, saved.surroundings(&settings.output)?);
    match progress.pulsing(|| verdicts.restarting(|| judge(saved, &prober))) {
        Err(JudgeError::CannotRun(reason) | JudgeError::Contradiction(reason)) => {
            Ok(Recheck::cannot_tell(saved, reason))
        }
        Err(JudgeError::Cancelled) => Ok(Recheck::cannot_tell(saved, "no answer was given")),
        result => result,
    }
}

/// For a finding that has no module: whether its command or its application still fails.
pub fn recheck_command(
    saved: &SavedFinding,
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Recheck> {
    let progress = &ProgressSink::new(Some(observer));
    let (verdicts, judge) =
        (&Verdicts::new(Journal::default(), progress, true), &settings.judge.build(&settings.run));
    let context =
        Context { settings, tools, judge, verdicts, progress, remedies: &Default::default() };
    let candidate = match saved.given {
        Some(Given::EmptyFolder) => Candidate::Folder(Vec::new()),
        _ => Candidate::Nothing,
    };
    let observe =
        || context.consult(&**judge, &candidate, &context.time_limit(), Certainty::Current);
    let seen = match progress.pulsing(|| verdicts.restarting(observe)) {
        Err(JudgeError::Contradiction(reason)) => return Ok(Recheck::cannot_tell(saved, reason)),
        seen => seen?,
    };
    let outcome = match (Bug { failure: saved.failure.clone(), judge: None }).verdict(&seen) {
        Verdict::Bad => RecheckOutcome::Present,
        Verdict::Good => RecheckOutcome::Gone,
        Verdict::Skip => RecheckOutcome::CannotTell,
    };
    Ok(Recheck { outcome, symptom: saved.failure.symptom, detail: seen.reason() })
}

fn judge(saved: &SavedFinding, prober: &Prober) -> Result<Recheck> {
    let (failure, pipeline) = (saved.failure.clone(), &prober.prepared.pipeline);
    let symptom = failure.symptom;
    if symptom == Symptom::InvalidOutput && !prober.validator.try_check(prober.module())?.is_valid()
    {
        return Ok(Recheck::cannot_tell(
            saved,
            "spirv-val is missing, or does not pass repro.spv itself",
        ));
    }
    if !failure.in_pipeline {
        prober.context.judge.check(!pipeline.is_empty())?;
    }
    let judge = if failure.in_pipeline { None } else { Some(prober.first_judge()?) };
    if pipeline.is_empty()
        && judge.iter().flat_map(|it| it.run_record()).any(|it| it.has_one_device())
    {
        return Ok(Recheck::cannot_tell(saved, "there is no driver to try the shader on"));
    }
    let bug = Bug { failure, judge };
    let seen = prober.observe_for(&Probe::new(&[], pipeline), &bug, Certainty::Current)?;
    // A test that lacks something on this machine fails, too.
    let can_blame_either = bug.judge.as_ref().is_some_and(|it| !it.blames_only_the_pipeline());
    let outcome = match bug.verdict(&seen) {
        Verdict::Bad
            if can_blame_either
                && !pipeline.is_empty()
                && prober.is_bad(&Probe::default(), &bug)? =>
        {
            return Ok(Recheck::cannot_tell(
                saved,
                "the judge now objects even without the pipeline",
            ));
        }
        Verdict::Bad => RecheckOutcome::Present,
        Verdict::Good if seen == Observation::Good || symptom != Symptom::WrongResult => {
            RecheckOutcome::Gone
        }
        Verdict::Good | Verdict::Skip => RecheckOutcome::CannotTell,
    };
    Ok(Recheck { outcome, symptom, detail: seen.reason() })
}
