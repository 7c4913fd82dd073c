//! A hunt through the switches of a command, an application or a folder's test, with no shader changed.

use std::sync::Arc;

use super::context::{Context, with_journal};
use super::cures::Variations;
use super::findings::{Bug, Commentary, Outcome};
use super::progress::Observer;
use super::report::{self, FolderFindings, Report};
use super::settings::HuntSettings;
use super::verdicts::Certainty;
use crate::judge::{
    Candidate, Filling, Judge, JudgeError, JudgeOptions, Observation, Result, abort,
};
use crate::session::ExternalTools;
use crate::session::options::Options;

/// For a test that needs no module.
pub fn bisect_command(
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Report> {
    let judge = settings.judge.build(&settings.run);
    judge.check(false)?;
    report::check_output(settings)?;
    with_journal(settings, tools, &judge, observer, |context: Context| {
        let judge_for =
            |options: &JudgeOptions| (settings.judge.kind.build)(options, &settings.run);
        search_switches(context, &Candidate::Nothing, &judge_for, FolderFindings::default())
    })
}

pub fn search_switches(
    context: Context,
    candidate: &Candidate,
    judge_for: &(dyn Fn(&JudgeOptions) -> Arc<dyn Judge> + Sync),
    mut found: FolderFindings,
) -> Result<Report> {
    let time_limit = context.time_limit();
    let observe = |options: &JudgeOptions, certainty| {
        context.consult(&*judge_for(options), candidate, &time_limit, certainty)
    };
    let plain = context.settings.judge.options.filled(&Filling::default());
    let search = || {
        let mut commentary = Commentary::default();
        match observe(&plain, Certainty::Current)? {
            Observation::Bad(failure) => {
                let bug = Bug { failure, judge: None };
                if (Variations { context, bug: &bug, observe: &observe }).search()?.is_none() {
                    commentary.doubts.append(&mut context.remedies.lock().notes);
                }
            }
            seen if seen.is_good() => {
                commentary.notes.push("it is good with no switch and no limit".to_owned());
            }
            seen => commentary
                .doubts
                .push(format!("there is no evidence either way: {}", seen.reason())),
        }
        Ok(commentary)
    };
    let outcome = match context.verdicts.restarting(search) {
        Err(JudgeError::Contradiction(doubt)) => Outcome::uncertain(doubt),
        commentary => Outcome::NoBug(commentary?),
    };
    found.is_folder = matches!(candidate, Candidate::Folder(_));
    report::write(context, None, outcome, found)
}

pub fn refuse_steps(options: &Options, has_pipeline: bool) -> Result<()> {
    if has_pipeline || options.enabled_steps().next().is_some() {
        return abort(
            "with {limit} or {switches}, an application or a folder is judged as it is, with no steps; \
             bisect one of its modules to use both",
        );
    }
    Ok(())
}
