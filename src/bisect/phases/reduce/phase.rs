//! Decides what the reducer may do, and how far its result can be trusted.

use std::cell::Cell;
use std::sync::Arc;

use super::oracle::{HuntOracle, sighting};
use crate::bisect::findings::{Findings, Method, Reduction};
use crate::bisect::prober::Prober;
use crate::bisect::report;
use crate::bisect::settings::Course;
use crate::bisect::verdicts::Certainty;
use crate::ir::{Function, Module};
use crate::judge::{JudgeError, Reliability, Result, Symptom};
use crate::reduce::{self, Budget, Interface, Oracle, Reduced, Task};
use crate::session::{CodeEdit, Spared, Step};

/// Without reducing, a search for the instruction may take the hunt up to this many probes.
const SEARCH_UNTIL: usize = 50;
const SHORTEST_SEARCH: usize = 12;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    let (logged, first_probe) = (prober.log().len(), prober.probes());
    let judge = findings.bug.judge.as_ref();
    let reduces = match prober.context.settings.course {
        Course::Whole => !prober.is_slow_to_judge(&findings.bug),
        Course::NoReduce | Course::Locate => false,
        Course::ReduceOnly | Course::LocateAndReduce => true,
    };
    let spare = SEARCH_UNTIL.saturating_sub(first_probe);
    let searches = findings.instructions.is_empty()
        && matches!(findings.bug.failure.symptom, Symptom::Crash | Symptom::InvalidOutput)
        && judge.is_none_or(|it| it.reliability() == Reliability::BuiltIn)
        && !findings.is_unconditional
        && spare >= SHORTEST_SEARCH;
    let module = prober.reference(&findings.reproducer.steps)?.ok();
    if !reduces && !searches {
        return Ok(findings);
    }
    let Some(module) = module else { return Ok(findings) };

    let budget = if reduces {
        Budget::for_size(reduce::size(&module))
    } else {
        Budget { polishing: spare - 2, most: spare - 2 }
    };
    let (certainty, conditions) = (Cell::new(Certainty::Provisional), Vec::new());
    let mut oracle = HuntOracle {
        prober,
        findings: &findings,
        conditions,
        certainty,
        saves: reduces,
        first_probe,
    };
    let result = match task(&mut oracle, module, budget)? {
        Ok(mut task) => run(&mut oracle, &mut task)?,
        Err(reason) => Err(reason),
    };
    let probes = oracle.probes();
    prober.forget_probes_after(logged);
    match result {
        Ok((reduction, notes)) => {
            findings.smallest = Some(reduction.clone());
            if reduces {
                findings.commentary.notes.extend(notes);
                findings.reduction = Some(reduction);
            }
        }
        Err(reason) => {
            // With nothing else to report, this is the outcome.
            let is_all = matches!(
                prober.context.settings.course,
                Course::ReduceOnly | Course::LocateAndReduce
            );
            let commentary = &mut findings.commentary;
            let remarks = if is_all { &mut commentary.doubts } else { &mut commentary.notes };
            if reduces {
                remarks.push(format!("repro.spv was not reduced: {reason}"));
            }
        }
    }
    findings.reduction_probes = if reduces { probes } else { 0 };
    Ok(findings)
}

/// The reducer's task, or why there is none. Sets the oracle's conditions.
fn task<'a>(
    oracle: &mut HuntOracle<'a>,
    module: Module,
    budget: Budget,
) -> Result<Result<Task<'a>, &'static str>> {
    let (prober, findings) = (oracle.prober, oracle.findings);
    let (bug, pipeline) = (&findings.bug, &findings.reproducer.pipeline);
    let mut twin = None;
    if prober.prepared.is_two_builds() {
        twin = prober.output(&findings.reproducer)?.ok();
        if twin.is_none() {
            return Ok(Err("the bad build cannot be read"));
        }
    }
    if oracle.saves {
        report::save_progress(prober, findings)?;
    }
    let whole = findings.reproducer.under(&findings.pipeline);
    // What showed under the user's own pipeline must go on doing so.
    if *pipeline != findings.pipeline && !findings.is_masked && oracle.saves {
        let shows =
            prober.observe_for(&whole, bug, Certainty::Provisional)?.shows(bug.failure.symptom);
        if shows {
            oracle.conditions.push((&findings.pipeline[..], true));
        }
    }
    let is_one_sided = bug
        .judge
        .as_ref()
        .is_some_and(|it| it.run_record().is_none() && !it.blames_only_the_pipeline());
    if is_one_sided && !pipeline.is_empty() {
        oracle.conditions.push((&[][..], false));
    }
    let record = bug.judge.as_ref().and_then(|it| it.run_record());
    let first = findings.instructions.first();
    let decided = if findings.is_instruction_decided { first } else { None };
    Ok(Ok(Task {
        interface: match (&bug.judge, &record) {
            (None, _) => Interface::Unused,
            (Some(_), Some(_)) => Interface::Runner,
            (Some(_), None) => Interface::Fixed,
        },
        must_compute_the_same: is_one_sided && objects_to_any_change(prober, findings, &module)?,
        settings: record.as_ref().map_or(&prober.context.settings.run, |it| &it.settings).clone(),
        inputs: record.map(|it| it.inputs),
        is_validated: prober.validator.input_validity().is_valid(),
        is_wrong_result: bug.failure.symptom == Symptom::WrongResult,
        // With two builds, it has an id of the bad one.
        suspect: if twin.is_none() { decided.and_then(|it| it.id) } else { None },
        invocation: decided.and_then(|it| it.invocation),
        sighting: sighting(&bug.failure),
        limits: prober.context.limits(),
        // Even a guess serves here, since the reducer tests that the two are counterparts.
        blamed: first.map_or([None; 2], |first| [first.good_id, first.id]),
        takes_same_edits: false,
        other_build: None,
        module,
        twin,
        budget,
    }))
}

/// A test with one fixed expectation fails on a shader that does nothing, too.
fn objects_to_any_change(prober: &Prober, findings: &Findings, module: &Module) -> Result<bool> {
    if matches!(findings.needed.method, Method::Inlining | Method::Grafting) {
        return Ok(true);
    }
    let globals = &module.globals;
    if globals.entry_points().is_empty() {
        return Ok(false);
    }
    // An exported function stays in the module even when no entry point calls it any more.
    let is_root = |function: &&Arc<Function>| {
        let id = function.id();
        function.has_body()
            && (globals.first_entry_point(id).is_some() || globals.linkage(id).is_exported())
    };
    let roots = module.functions.iter().filter(is_root);
    let returns = roots.map(|function| Step::Code(CodeEdit::ReturnAt(function.id().into())));
    let tidy = Step::Code(CodeEdit::Tidy(Spared { keeps_interface: true, keep: Vec::new() }));
    prober.is_bad(&findings.reproducer.then(returns).then([tidy]).under(&[]), &findings.bug)
}

type Success = (Reduction, Vec<String>);

/// Reduces, and confirms the result. If that fails, the reduction starts over with more care.
fn run(oracle: &mut HuntOracle, task: &mut Task) -> Result<Result<Success, &'static str>> {
    let findings = oracle.findings;
    let earlier = findings.bad_pass.as_ref().and(findings.reproducer.pipeline.split_last());
    let mut before_bad_pass = earlier.map(|(_, it)| (it, false)).filter(|(it, _)| !it.is_empty());
    let budget = task.budget;
    loop {
        let attempt = || {
            let reduced = match task.twin {
                Some(_) => reduce::reduce_builds(task, oracle)?,
                None => Some(reduce::reduce(task, oracle)?),
            };
            let Some(reduced) = reduced else { return Ok(None) };
            let mut reduction = oracle.reduction(&reduced.candidate)?;
            let certainty = if oracle.saves { Certainty::Final } else { Certainty::Provisional };
            let failure = oracle.failure(&reduction.probe, &reduction.bug, certainty)?;
            reduction.bug.failure = failure.ok_or(JudgeError::Overturned)?;
            let is_same_pass =
                before_bad_pass.map_or(Ok(true), |it| oracle.meets(&reduction, it))?;
            Ok(Some((reduced, reduction, is_same_pass)))
        };
        match attempt() {
            Ok(None) if task.must_compute_the_same => {
                return Ok(Err(
                    "the two builds differ too much to be given the same edits, and the judge objects to any other change",
                ));
            }
            Ok(None) => {
                return Ok(Err(
                    "the two builds differ too much to be given the same edits, and the interpreter sees no wrong value by which to reduce each",
                ));
            }
            Ok(Some((reduced, reduction, true))) => {
                let notes = notes(task, &reduced);
                return Ok(Ok((reduction, notes)));
            }
            Ok(_) => oracle.conditions.extend(before_bad_pass.take()),
            Err(JudgeError::Overturned)
                if oracle.certainty.replace(Certainty::Confirmed) == Certainty::Provisional => {}
            Err(JudgeError::Overturned | JudgeError::Contradiction(_)) => {
                return Ok(Err(
                    "the judge's verdicts on smaller modules did not hold when it was asked again",
                ));
            }
            Err(error) => return Err(error),
        }
        task.budget.polishing += budget.polishing;
        task.budget.most += budget.most;
    }
}

fn notes(task: &Task, reduced: &Reduced) -> Vec<String> {
    let notes = [
        (
            task.must_compute_the_same,
            "the judge objects even to a shader that does nothing, so repro.spv still computes all that it did",
        ),
        (
            !reduced.is_interpreted && !task.must_compute_the_same,
            "the interpreter cannot run repro.spv, so it got only edits that are safe by construction",
        ),
        (
            reduced.is_cut_short,
            "reducing stopped at its limit of probes; `spvsect reduce repro.spv` goes on from there",
        ),
    ];
    notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()).collect()
}
