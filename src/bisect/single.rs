//! A hunt in one module.

use std::sync::Arc;

use super::context::{Context, with_journal};
use super::phases::{ALL_PHASES, TWO_BUILDS, investigate};
use super::prepared::PreparedModule;
use super::prober::Prober;
use super::progress::Observer;
use super::remarks::with_remarks;
use super::report::{self, FolderFindings, Report};
use super::settings::HuntSettings;
use crate::host::scratch::Scratch;
use crate::judge::{Result, abort};
use crate::session::options::Entry;
use crate::session::{ExternalTools, Plan, Step};

/// Finds the pass and the function behind a bug in one module, and writes the report.
pub fn bisect_module(
    plan: &Plan,
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Report> {
    let has_pipeline =
        plan.pipeline.iter().any(|entry| entry.is_on && !entry.step.changes_behaviour());
    let judge = settings.judge.build(&settings.run);
    judge.check(has_pipeline)?;
    report::check_output(settings)?;
    with_journal(settings, tools, &judge, observer, |context: Context| {
        let prepared = PreparedModule::of(plan, tools)?;
        prepared.check_names(tools)?;
        report::check_own_copy(settings, &prepared.input)?;
        let prober = Prober::new(context, &prepared, None);
        let phases = if prepared.is_two_builds() { TWO_BUILDS } else { ALL_PHASES };
        let outcome = context.verdicts.restarting(|| investigate(&prober, phases))?;
        report::write(
            context,
            Some(&prober),
            with_remarks(&prober, outcome)?,
            FolderFindings::default(),
        )
    })
}

/// Finds where a bad build of a shader parts from a good one. Both get their plans' steps.
pub fn bisect_builds(
    [good, bad]: [&Plan; 2],
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Report> {
    let prepared = PreparedModule::of(bad, tools)?;
    if !prepared.pipeline.is_empty() || good.pipeline.iter().any(|entry| entry.is_on) {
        return abort(
            "--good puts two builds on trial, so there can be no pipeline; steps for both belong in `steps`",
        );
    }
    let scratch = Scratch::new()?;
    let replace = Step::Replace(scratch.write("bad.spv", &prepared.module.to_bytes())?);
    bisect_module(
        &Plan { pipeline: vec![Entry::new(replace)], ..good.clone() },
        settings,
        tools,
        observer,
    )
}
