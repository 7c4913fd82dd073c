//! A hunt in one module.

use std::sync::Arc;

use super::context::{Context, with_journal};
use super::findings::Outcome;
use super::phases::{ALL_PHASES, investigate};
use super::prepared::PreparedModule;
use super::prober::Prober;
use super::progress::Observer;
use super::report::{self, FolderFindings, Report};
use super::settings::HuntSettings;
use crate::judge::Result;
use crate::session::{ExternalTools, Plan};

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
    with_journal(settings, tools, &judge, observer, has_pipeline, |context: Context| {
        let prepared = PreparedModule::of(plan, tools)?;
        prepared.check_names(tools)?;
        let prober = Prober::new(context, &prepared, None);
        let outcome = context.verdicts.restarting(|| investigate(&prober, ALL_PHASES))?;
        report::write(
            context,
            Some(&prober),
            with_remarks(&prober, outcome)?,
            FolderFindings::default(),
        )
    })
}

/// What the module leaves to chance may be the bug that its user is after.
fn with_remarks(prober: &Prober, mut outcome: Outcome) -> Result<Outcome> {
    if let Outcome::NoBug(commentary) = &mut outcome
        && let Ok([judge, ..]) = prober.judges()
    {
        let remarks = judge.remarks(prober.module(), prober.context.limits())?;
        let is_new = |note: &String| !commentary.doubts.iter().any(|doubt| doubt.contains(note));
        let notes: Vec<String> = remarks.notes.into_iter().filter(is_new).collect();
        commentary.notes.extend(notes);
    }
    Ok(outcome)
}
