//! The course of a hunt in one module.

use std::sync::Arc;

use super::case::Case;
use super::confirm::{Confirmation, confirm};
use super::court::Court;
use super::prober::{Prober, Surroundings, verdict};
use super::processor::Trial;
use super::report::{Conclusion, Report};
use super::reproducer::Reproducer;
use super::workaround::Workaround;
use super::{HuntSettings, JudgeChoice, Observer, Phase, Result, abort, writing};
use crate::host::wording::counted;
use crate::ir::Module;
use crate::judge::{Failure, Observation, Symptom};
use crate::search::Verdict;
use crate::session::{ExternalTools, Plan, Step, Validity};
use crate::workload::Inputs;

/// Past this many probes, no search starts that would only polish the result.
pub const THRIFT: usize = 55;

/// What a hunt leaves, before it is written.
pub struct Finding {
    pub report: Report,
    /// `None` for a folder in which no shader was found guilty.
    pub case: Option<Case>,
    pub reproducer: Option<Reproducer>,
    pub workaround: Option<Workaround>,
    /// The built-in runner's inputs.
    pub inputs: Option<Inputs>,
}

impl Finding {
    pub fn nothing(report: Report) -> Self {
        Self { report, case: None, reproducer: None, workaround: None, inputs: None }
    }
}

/// Finds the pass and the function behind a bug in one module, and writes the report.
pub fn bisect_module(
    plan: &Plan,
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Report> {
    let case = Case::of(plan, tools)?;
    check_judge(settings, !case.pipeline.is_empty())?;
    case.check_names(tools)?;
    writing::check_output(settings)?;
    let court = Court::open(settings, tools, observer)?;
    let finding = court.hear(|| investigate(&court, &case, None))?;
    writing::write(finding, &court, None)
}

pub fn check_judge(settings: &HuntSettings, has_pipeline: bool) -> Result<()> {
    match &settings.judge {
        JudgeChoice::Compare(..) if !has_pipeline => abort(
            "--compare needs a pipeline, such as --opt=-O, to have two sides to compare; for a \
             bug in a driver use --test",
        ),
        JudgeChoice::Runner { device: None, reference_device: None } if !has_pipeline => abort(
            "nothing is on trial: give a pipeline (--opt=-O), or for a bug in a driver --test, \
             --manual, or --device with --reference-device",
        ),
        _ => Ok(()),
    }
}

/// One confirmed bug, and what is known of it so far.
pub struct Hunt<'a> {
    pub prober: Prober<'a>,
    pub module: &'a Module,
    /// Empty if the bug shows without it.
    pub pipeline: &'a [Step],
    /// The pipeline up to its first bad pass.
    pub passes: &'a [Step],
    pub bug: Failure,
    pub report: Report,
}

pub fn investigate(
    court: &Court,
    case: &Case,
    surroundings: Option<Surroundings>,
) -> Result<Finding> {
    let mut prober = Prober::new(court, &case.module, surroundings);
    let mut report = Report::default();
    court.show(|progress| {
        (progress.phase, progress.left) =
            (Phase::Confirming, 1 + Phase::Confirming.probes_after(!case.pipeline.is_empty()))
    });
    match prober.processor.validator.input_validity() {
        Validity::Valid { .. } => {}
        Validity::Invalid { message } => report.notes.push(format!(
            "the input is itself invalid, which may be the bug; no candidate was validated: \
             {message}"
        )),
        Validity::Unchecked { reason } => report.notes.push(format!(
            "no candidate was validated, so invalid output went unnoticed: {reason}"
        )),
    }
    report.notes.iter().for_each(|note| court.observer.announce(note));
    let (mut reproducer, mut workaround) = (None, None);
    match confirm(&mut prober, &case.module, &case.pipeline)? {
        Confirmation::Nothing(notes) => {
            report.notes.extend(notes);
            if let Some(runner) = &prober.runner {
                report.notes.extend(runner.doubts(&case.module, &court.tools.cancel)?);
            }
        }
        Confirmation::Unsteady(reason) => {
            report.doubt(format!("nothing can be blamed while {reason}"))
        }
        Confirmation::Bug(bug, needs_pipeline) => {
            if !needs_pipeline && !case.pipeline.is_empty() {
                report
                    .notes
                    .push("the bug shows without the pipeline, so no pass is at fault".to_owned());
            }
            let mut hunt = Hunt::new(prober, case, bug, needs_pipeline, report);
            (reproducer, workaround) =
                hunt.pursue().map(|(reproducer, workaround)| (Some(reproducer), workaround))?;
            (prober, report) = (hunt.prober, hunt.report);
        }
    }
    report.validator_flags = prober.processor.validator.flags();
    let inputs = prober.runner.map(|runner| runner.inputs().clone());
    Ok(Finding { report, case: Some(case.clone()), reproducer, workaround, inputs })
}

impl<'a> Hunt<'a> {
    pub fn new(
        prober: Prober<'a>,
        case: &'a Case,
        bug: Failure,
        needs_pipeline: bool,
        report: Report,
    ) -> Self {
        let pipeline = if needs_pipeline { &case.pipeline[..] } else { &[] };
        Self { prober, module: &case.module, pipeline, passes: pipeline, bug, report }
    }

    fn pursue(&mut self) -> Result<(Reproducer, Option<Workaround>)> {
        self.report.outcome = Conclusion::Found;
        self.report.symptom = Some(self.bug.symptom);
        self.report.in_pipeline = self.bug.in_pipeline;
        self.announce(&format!("confirmed: {}", self.bug.symptom.describe()));
        if self.bug.symptom == Symptom::Hang {
            self.announce(
                "each bad probe waits for the whole timeout, so a shorter --timeout speeds the \
                 hunt up",
            );
        }
        self.find_first_bad_pass()?;
        let narrowed = self.find_functions()?;
        let culprits = self.find_culprits(&narrowed)?;
        let site = self.find_call_site(&narrowed, &culprits)?;
        let minimal = self.minimize_passes(&narrowed.module)?;
        let reproducer = self.make_reproducer(&narrowed, &culprits, minimal)?;
        self.check_judge_agrees(&narrowed, &culprits, &reproducer)?;
        let workaround = self.find_workaround(&culprits, site, &reproducer.passes)?;
        if let count @ 1.. = self.prober.court.flaky_verdicts() {
            self.report.notes.push(format!(
                "the judge is flaky: {} first passed and then failed when repeated",
                counted(count, "candidate")
            ));
        }
        Ok((reproducer, workaround))
    }

    pub fn announce(&self, text: &str) {
        self.prober.court.announce(text);
    }

    /// `left` counts only this phase's probes.
    pub fn enter(&self, phase: Phase, left: usize) {
        self.prober.court.show(|progress| {
            (progress.phase, progress.left) =
                (phase, left + phase.probes_after(!self.pipeline.is_empty()))
        });
    }

    pub fn judge(&self, trial: Trial) -> Result<Verdict> {
        self.prober.judge(trial, &self.bug)
    }

    /// Judges a variant of the module under the passes up to the first bad one.
    pub fn judge_module(&self, module: &Module) -> Result<Verdict> {
        self.judge(Trial::new(module, self.passes))
    }

    pub fn is_bad(&self, module: &Module, passes: &[Step]) -> Result<bool> {
        Ok(self.judge(Trial::new(module, passes))? == Verdict::Bad)
    }

    /// Asks again about a candidate on which the answer rests, and reports a contradiction.
    pub fn recheck(&mut self, trial: Trial, what: &str) -> Result<()> {
        if self.prober.court.is_manual() {
            return Ok(());
        }
        let first = self.judge(trial)?;
        if first == Verdict::Skip {
            return Ok(());
        }
        let again = self.prober.observe_again(trial, &self.bug)?;
        if verdict(&again, &self.bug) != first && !matches!(again, Observation::Skip(_)) {
            let [before, after] =
                if first == Verdict::Bad { ["bad", "not"] } else { ["good", "bad"] };
            let repeat = self.prober.court.settings.repeat.saturating_mul(2).max(5);
            self.report.doubt(format!(
                "contradiction: {what} was {before} at first and {after} when judged again, so \
                 the judge is flaky and the answer may be wrong; run again with --repeat {repeat}"
            ));
        }
        Ok(())
    }
}
