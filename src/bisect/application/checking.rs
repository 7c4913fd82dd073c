//! Checks an application's shaders first, where no pipeline is on trial.
//!
//! A stub changes what a shader computes, so it can hide a wrong result that began anywhere. Only
//! the values themselves can say which shader is at fault.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::app::protocol::OpenedDevice;
use crate::app::{Launcher, file_name};
use crate::bisect::check::{Check, CheckReport, Finding, origin_note};
use crate::bisect::context::Context;
use crate::bisect::cures::Hint;
use crate::bisect::findings::Commentary;
use crate::bisect::phases::{ALL_PHASES, investigate};
use crate::bisect::prepared::PreparedModule;
use crate::bisect::prober::Prober;
use crate::bisect::report::{self, FolderFindings, Report};
use crate::bisect::settings::HuntSettings;
use crate::check::{FindingKind, Focus};
use crate::host::scratch::Scratch;
use crate::host::wording::counted;
use crate::ir::ShaderHash;
use crate::judge::application::Starter;
use crate::judge::{Candidate, PipelineSide, Reliability, Result};

pub struct Checked {
    report: CheckReport,
    /// The shaders of which the application submitted a use.
    pub ran: BTreeSet<ShaderHash>,
    pub devices: Vec<Arc<OpenedDevice>>,
}

pub fn check(context: Context, starter: &Starter) -> Result<Checked> {
    let Context { tools, judge, progress, .. } = context;
    // A shader that logs takes longer to compile.
    let mut timeout = tools.settings.timeout.saturating_mul(4);
    progress.announce("starting the application again, to check what its shaders compute");
    if judge.reliability() == Reliability::Person {
        progress.announce("go to where the bug shows, and close it");
        timeout = Duration::MAX;
    }
    let scratch = Scratch::new()?;
    let check = Check::new(Focus::default(), scratch.path().to_owned(), tools.clone(), |_| {});
    let launcher = Launcher { inspector: Some(check.inspector()), ..Launcher::default() };
    let nothing = Candidate::Folder(Vec::new());
    let start =
        starter.start(launcher, &nothing, PipelineSide::Reference, timeout, [&tools.cancel; 2])?;
    let report = check.report(&start.activity.bound);
    let bound = start.activity.bound.iter().map(|variant| variant.shader());
    let ran = bound.filter(|shader| !report.coverage.idle.contains(&shader.to_string())).collect();
    Ok(Checked { report, ran, devices: start.activity.devices })
}

impl Checked {
    pub fn hints(&self) -> Vec<Hint> {
        let hints = |finding: &Finding| {
            let places = (finding.instruction.as_ref(), finding.origin.as_ref());
            let fault = finding.decided.then(|| finding.message.clone());
            Hint::of_finding(finding.occasion.variant.shader(), finding.reason, places, fault)
        };
        self.report.findings.iter().flat_map(hints).collect()
    }

    /// What a report should say of the check, besides the finding that it is about.
    pub fn notes(&self, subject: Option<&Finding>) -> Vec<String> {
        let CheckReport { findings, coverage, .. } = &self.report;
        let (checked, ran) = (coverage.checked, counted(coverage.shaders, "shader"));
        let mut notes = vec![format!(
            "samples of {checked} of the {ran} that ran were compared with the interpreter"
        )];
        let others =
            findings.iter().filter(|it| !subject.is_some_and(|subject| std::ptr::eq(*it, subject)));
        notes.extend(others.map(|finding| format!("the check also says: {}", finding.sentence())));
        notes
    }

    /// Goes on inside the likeliest finding that shows without the application, if there is one.
    pub fn hunt(
        &self,
        context: Context,
        starter: &Arc<Starter>,
        commentary: &Commentary,
    ) -> Result<Option<Report>> {
        // Undefined behaviour is often harmless on the device at hand; the other kinds were seen there.
        let shown = self
            .report
            .findings
            .iter()
            .filter_map(|it| Some((it, (it.reproducer.as_ref()?, it.shown_by.as_ref()?))));
        // A fault of the shader's that a cure does not touch is not why the application fails.
        let cure = context.remedies.lock().cures.first().cloned();
        let is_relevant = |finding: &Finding| {
            cure.as_ref().is_none_or(|cure| match &cure.fault {
                Some(fault) => *fault == finding.message,
                None => {
                    let shader = finding.occasion.variant.shader();
                    finding.kind == FindingKind::WrongValue
                        && cure.shaders.iter().any(|it| it.0 == shader)
                }
            })
        };
        let likeliest = shown
            .filter(|(finding, _)| is_relevant(finding))
            .min_by_key(|(finding, _)| finding.kind == FindingKind::Undefined);
        let Some((finding, (reproducer, choice))) = likeliest else { return Ok(None) };
        context.progress.announce(&finding.sentence());
        let (judge, run) = (choice.build(&reproducer.run), reproducer.run.clone());
        let settings = HuntSettings {
            judge: choice.clone(),
            run,
            real_fault: finding.real_fault(),
            ..context.settings.clone()
        };
        let context = Context { settings: &settings, judge: &judge, ..context };
        let (input, module) = (reproducer.module.clone(), reproducer.module.clone());
        let prepared = PreparedModule { input, steps: Vec::new(), module, pipeline: Vec::new() };
        let shader = finding.occasion.variant.shader();
        let mut prober = Prober::new(context, &prepared, None);
        prober.guilty_shaders = vec![(file_name(shader), shader)];
        let mut outcome = investigate(&prober, ALL_PHASES)?;
        if outcome.findings().is_none() {
            return Ok(None);
        }
        let notes = &mut outcome.commentary().notes;
        notes.push(origin_note(finding, reproducer));
        notes.push(
            "the application showed this fault, which is probably why it goes wrong".to_owned(),
        );
        notes.extend(commentary.notes.iter().cloned().chain(self.notes(Some(finding))));
        let found = FolderFindings {
            guilty: prober.guilty_shaders.clone(),
            starter: Some(starter.clone()),
            is_stand_in: true,
            ..FolderFindings::default()
        };
        report::write(context, Some(&prober), outcome, found).map(Some)
    }
}
