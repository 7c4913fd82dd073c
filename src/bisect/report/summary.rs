//! Puts findings into the report's terms.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::remedies::ReportedCure;
use super::saved::WORKAROUND_FILE;
use super::schema::{Conclusion, Cure, Group, GuiltyCall, Report};
use crate::bisect::context::Context;
use crate::bisect::findings::{Commentary, Findings, Outcome};
use crate::bisect::input_source::InputSource;
use crate::bisect::prober::Prober;
use crate::bisect::settings::{Course, RealFault};
use crate::bisect::verdicts::Counts;
use crate::host::tools;
use crate::host::wording::counted;
use crate::ir::{CallGraph, Id, Module, ShaderHash, SourceMap};
use crate::judge::application::Starter;
use crate::judge::{RunRecord, Symptom};
use crate::session::{FunctionTable, InlineTarget};

/// What a hunt found in a folder, before it went on inside the first guilty shader.
#[derive(Default)]
pub struct FolderFindings {
    pub symptom: Option<Symptom>,
    pub guilty: Vec<(PathBuf, ShaderHash)>,
    pub groups: Option<Vec<Group>>,
    pub probes: Option<usize>,
    pub starter: Option<Arc<Starter>>,
    /// Whether the hunt went on in a module that stands for the shader, and not in its own file.
    pub is_stand_in: bool,
    /// Whether the judge is given a folder, even if no shader is changed.
    pub is_folder: bool,
}

pub fn summarize(
    context: Context,
    prober: Option<&Prober>,
    outcome: &mut Outcome,
    folder: &FolderFindings,
    run: Option<&RunRecord>,
) -> Report {
    let counts = context.verdicts.counts();
    let is_hang = outcome.findings().map(|it| it.bug.failure.symptom).or(folder.symptom)
        == Some(Symptom::Hang);
    comment_on_judging(outcome.commentary(), &counts, is_hang);
    let remedies = context.remedies.lock().clone();
    let Commentary { evidence, mut doubts, mut notes, undefined, never_ran } =
        outcome.commentary().clone();
    notes.extend_from_slice(&remedies.notes);
    // That stubs have named no shader takes nothing from a cure.
    let is_only_cured = outcome.findings().is_none() && !remedies.is_empty();
    if is_only_cured {
        notes.append(&mut doubts);
    }
    let failure = if outcome.findings().is_none() && (is_only_cured || !doubts.is_empty()) {
        remedies.failure.as_ref()
    } else {
        None
    };
    let mut report = Report {
        outcome: match outcome {
            _ if !doubts.is_empty() => Conclusion::Uncertain,
            Outcome::Bug(_) => Conclusion::Found,
            Outcome::NoBug(_) if is_only_cured => Conclusion::Found,
            Outcome::NoBug(_) => Conclusion::NotReproduced,
        },
        symptom: folder.symptom.or(failure.map(|it| it.symptom)),
        detail: failure.map(|it| it.detail.clone()),
        workarounds: remedies
            .cures
            .iter()
            .enumerate()
            .map(|(at, cure)| ReportedCure::new(at, cure))
            .collect(),
        first_bad_limit: remedies.limit.clone(),
        switches: remedies.switches.clone(),
        evidence,
        doubts,
        undefined,
        never_ran,
        notes,
        modules: folder.guilty.iter().map(|(file, _)| file.display().to_string()).collect(),
        groups: folder.groups.clone(),
        module_probes: folder.probes,
        probes: counts.probes,
        confirmations: counts.probes - counts.candidates,
        runs: counts.runs,
        starts: folder.starter.as_ref().map(|starter| starter.starts()),
        tools: versions(context, prober, run),
        validator_flags: prober.map(|it| it.validator.flags()).unwrap_or_default(),
        ..Report::default()
    };
    if let Some((findings, prober)) = outcome.findings().zip(prober) {
        add_findings(&mut report, findings, prober.module());
        if let Some(fault) = &context.settings.real_fault {
            name_real_fault(&mut report, fault);
        }
        if context.settings.course == Course::ReduceOnly
            && report.instructions.is_empty()
            && findings.no_instruction_reason.is_none()
        {
            report.no_line_reason =
                Some("`reduce` does not look for one; `bisect` does".to_owned());
        }
        report.reduction_probes = findings.reduction_probes;
        report.probes = report.probes.saturating_sub(findings.reduction_probes);
        report.minimal_passes.retain(|_| !prober.prepared.is_two_builds());
        report.inputs = run.map(|run| run.inputs.summary());
        let unreduced = findings.bug.judge.as_ref().and_then(|judge| judge.run_record());
        report.run = unreduced.map(|run| run.settings);
        report.input_source = report
            .run
            .as_ref()
            .map(|settings| InputSource::of(prober.module_for(settings), settings));
    }
    if let Some(device) = folder.starter.as_ref().and_then(|starter| starter.device.get()) {
        report.tools.insert("the application's device".to_owned(), device.clone());
    }
    if report.modules.is_empty() {
        let cured = remedies.cures.first().filter(|cure| cure.is_among_others);
        report.modules = cured.map(|cure| cure.files.clone()).unwrap_or_default();
    }
    if !remedies.is_empty() && report.instructions.is_empty() {
        report
            .no_line_reason
            .take_if(|_| report.workarounds.first().is_some_and(|it| it.line.is_some()));
    }
    report
}

fn comment_on_judging(commentary: &mut Commentary, counts: &Counts, is_hang: bool) {
    // Where the bug is a hang, being stopped is what a bad candidate does.
    let stopped_early = if is_hang { 0 } else { counts.cut_short };
    let notes = [
        (counts.flaky, "gave different verdicts in different runs, so the judge is flaky"),
        (
            stopped_early,
            "took far longer than the others, and was stopped early; --full-timeout waits",
        ),
        (counts.fatal, "counted as a hang because the hunt died on it, and was never seen to hang"),
    ];
    for (count, what) in notes.into_iter().filter(|(count, _)| *count > 0) {
        let each = if count > 1 { " each" } else { "" };
        commentary.notes.push(format!("{}{each} {what}", counted(count, "candidate")));
    }
    if is_hang && counts.fatal == 1 {
        let doubt = "the hunt died on only one candidate, which may have had another cause; the \
                     same command now tries that again";
        commentary.doubts.push(doubt.to_owned());
    }
}

fn add_findings(report: &mut Report, findings: &Findings, module: &Module) {
    let name = |id: &Id| module.globals.function_name(*id);
    let (failure, needed) = (&findings.bug.failure, &findings.needed.functions);
    (report.symptom, report.in_pipeline) = (Some(failure.symptom), failure.in_pipeline);
    report.returned_error = failure.returned_error;
    report.detail = Some(failure.detail.clone());
    report.first_bad_pass = findings.bad_pass.clone();
    report.minimal_passes =
        findings.reproducer.pipeline.iter().map(|it| it.pass_name().to_owned()).collect();
    report.culprit_ids = findings.culprit_ids();
    report.culprits = report.culprit_ids.iter().map(name).collect();
    report.instructions = findings.instructions.clone();
    report.instruction_decided =
        (!findings.instructions.is_empty()).then_some(findings.is_instruction_decided);
    report.no_line_reason = no_line_reason(findings, module);
    report.confidence = findings.confidence;
    report.culprit_start = report.culprit_ids.first().and_then(|&id| start_of(module, id));
    report.has_other_functions = module.functions.len() > report.culprit_ids.len();
    report.evidence.extend(findings.culprit_caveat.clone());
    report.was_workaround_sought = findings.was_workaround_sought;
    let imports = report
        .culprit_ids
        .iter()
        .filter(|&&id| module.function(id).is_some_and(|it| !it.has_body()));
    report.needed = needed.iter().chain(imports).map(name).collect();
    report.call_site = findings.call_site.map(|site| GuiltyCall {
        callee: name(&site.callee),
        caller: name(&site.caller),
        site: InlineTarget::of_site(site, &CallGraph::of(module), &FunctionTable::of(module))
            .site
            .unwrap_or(1),
        call: format!("%{}", site.call),
    });
    report.workaround = findings
        .workaround
        .as_ref()
        .map(|it| Cure { description: it.description.clone(), file: WORKAROUND_FILE });
}

fn name_real_fault(report: &mut Report, fault: &RealFault) {
    report.detail = Some(fault.message.clone());
    if let Some(instruction) = &fault.instruction {
        report.instructions = vec![instruction.clone()];
        report.instruction_decided = Some(true);
        report.no_line_reason.take_if(|_| instruction.line.is_some());
    }
    let note = "input.spv lacks the shader's buffers and arrays, so its code may show the fault at \
                another instruction than the shader's own";
    report.notes.push(note.to_owned());
}

fn start_of(module: &Module, function: Id) -> Option<String> {
    let location = SourceMap::of(module).location(module.function(function)?, 0);
    Some(format!("{}:{}", location.file?, location.line?))
}

fn no_line_reason(findings: &Findings, module: &Module) -> Option<String> {
    let reason = match findings.instructions.first() {
        Some(first) => first.why_no_line(module)?,
        None if findings.is_unconditional => "the pass fails in the same way on any module",
        None => findings
            .no_instruction_reason
            .as_deref()
            .unwrap_or("neither the values nor the changes between the two sides point to one"),
    };
    Some(reason.to_owned())
}

fn versions(
    context: Context,
    prober: Option<&Prober>,
    run: Option<&RunRecord>,
) -> BTreeMap<String, String> {
    let mut steps =
        prober.iter().flat_map(|it| it.prepared.steps.iter().chain(&it.prepared.pipeline));
    let has_optimizer = steps.any(|step| step.as_opt_pass().is_some());
    let programs = [
        ("spvsect", Some(env!("CARGO_PKG_VERSION").to_owned())),
        (
            "spirv-opt",
            has_optimizer.then(|| context.tools.optimizer_version()).flatten().map(str::to_owned),
        ),
        ("spirv-val", context.tools.validator().ok().and_then(|path| tools::version(&path))),
    ];
    let known = programs.into_iter().filter_map(|(program, version)| Some((program, version?)));
    let devices = run.into_iter().flat_map(|run| run.devices.clone());
    known.chain(devices).map(|(name, version)| (name.to_owned(), version)).collect()
}
