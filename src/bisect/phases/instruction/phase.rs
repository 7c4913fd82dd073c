//! Chooses how to look for the instruction, by what the judge lets us see.

use super::grafting;
use super::naming::Comparison;
use crate::bisect::findings::{Bug, Findings};
use crate::bisect::guide;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::judge::{JudgeError, Result, RunRecord, Signature};
use crate::locate::{Logged, Suspects, WrongRun, first_divergence, first_forbidden_value};
use crate::workload::RunError;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    // What makes a pipeline fail is known only once the module has been reduced.
    let Some(judge) = findings.bug.judge.clone() else { return Ok(findings) };
    prober.context.progress.enter(Phase::Instruction, 8);
    let (record, mut suspects) = (judge.run_record(), Suspects::default());
    let mut comparison = Comparison::across_bad_pass(prober, &findings)?;
    if let Some(comparison) = &comparison {
        if record.is_none() {
            guide::consult(prober, &mut findings, &comparison.probes())?;
        }
        suspects = interpret(prober, comparison, findings.guide.as_ref().unwrap_or(&findings.bug))?;
    }
    if let Some(record) =
        record.as_ref().filter(|it| suspects.list.is_empty() && it.driver.is_some())
        && let Ok(module) = prober.output(&Probe::new(&[], &findings.passes))?
    {
        let on_device = Comparison::of_one_module(module, &findings.passes);
        suspects = log_on_device(prober, &mut findings, &on_device, record)?;
        comparison = if suspects.list.is_empty() { comparison } else { Some(on_device) };
    }
    let Some(comparison) = comparison else { return Ok(findings) };
    if record.is_none() || suspects.list.is_empty() {
        suspects = grafting::search(prober, &mut findings, &comparison.builds, suspects)?;
    }
    findings.instructions = comparison.name(prober, &suspects.list)?;
    findings.is_instruction_decided =
        suspects.is_decided || findings.instructions.len() == 1 && suspects.list.len() > 1;
    if let Some(first) = findings.instructions.first() {
        prober.context.progress.announce(&format!(
            "instruction: {}; {}",
            first.place(),
            first.behaviour()
        ));
    }
    Ok(findings)
}

/// A shader that the interpreter or the device will not take is no reason to stop.
fn unless_refused<T>(result: Result<T, RunError>) -> Result<Result<T, RunError>> {
    match result {
        Err(error @ (RunError::Cancelled | RunError::Exhausted(_))) => Err(JudgeError::from(error)),
        other => Ok(other),
    }
}

fn interpret(prober: &Prober, comparison: &Comparison, bug: &Bug) -> Result<Suspects> {
    let Some(record) = bug.judge.as_ref().and_then(|judge| judge.run_record()) else {
        return Ok(Suspects::default());
    };
    let suspects = first_divergence(&comparison.builds, &record.inputs, prober.context.limits());
    Ok(unless_refused(suspects)?.unwrap_or_default())
}

fn log_on_device(
    prober: &Prober,
    findings: &mut Findings,
    sides: &Comparison,
    record: &RunRecord,
) -> Result<Suspects> {
    let (Signature::WrongAt(ranges), Some(device)) =
        (&findings.bug.failure.signature, &record.driver)
    else {
        return Ok(Suspects::default());
    };
    let RunRecord { inputs, settings, .. } = record;
    let (module, whole, places) =
        (&sides.builds.bad, &prober.prepared.input, ranges.as_flattened());
    let wrong = WrongRun { module, whole, inputs, settings, device, places };
    let note = match unless_refused(first_forbidden_value(&wrong, prober.context.limits()))? {
        Ok(Logged::Found(suspects)) => {
            let evidence = "In a log of one invocation on the device, that is the first result \
                            that its own operands do not allow.";
            findings.commentary.evidence.push(evidence.to_owned());
            let exposed = "the pass only exposes a fault of the driver's: its output is right";
            findings.commentary.notes.extend((!findings.passes.is_empty()).then(|| exposed.to_owned()));
            return Ok(suspects);
        }
        Ok(Logged::BugIsHidden) => "logging values on the device hides the bug".to_owned(),
        Ok(Logged::ValuesAreRight) => {
            "every value that was logged on the device is right, so a store or an output may be at fault".to_owned()
        }
        Err(error) => format!("no values could be logged on the device: {error}"),
    };
    findings.commentary.notes.push(note);
    Ok(Suspects::default())
}
