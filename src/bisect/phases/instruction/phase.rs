//! Chooses how to look for the instruction, by what the judge lets us see.

use super::grafting;
use super::naming::Comparison;
use super::on_device::log_on_device;
use super::refusal::unless_refused;
use crate::bisect::findings::{Bug, Findings};
use crate::bisect::guide;
use crate::bisect::guilty::{Grounds, GuiltyInstruction};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::blame::{Suspects, first_divergence};
use crate::judge::Result;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    // What makes a pipeline fail is known only once the module has been reduced.
    let Some(judge) = findings.bug.judge.clone() else { return Ok(findings) };
    prober.context.progress.enter(Phase::Instruction, 8);
    if let Some(fault) = judge.shader_fault(prober.module(), prober.context.limits())? {
        let grounds =
            if fault.kind.is_undefined() { Grounds::Undefined } else { Grounds::NotFinite };
        let site = fault.sites[0].or_else(|| prober.module().site_of(fault.place.id?));
        if let Some(guilty) =
            site.and_then(|it| GuiltyInstruction::at(prober.module(), it, grounds))
        {
            findings.decide_instruction(guilty);
        }
        return Ok(findings);
    }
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
    let imitation = suspects.list.first().and_then(|first| first.imitation.as_ref());
    findings.commentary.evidence.extend(imitation.map(|own| own.evidence.clone()));
    // Mixing can test a guess, unless one side has had its functions inlined.
    let builds = &comparison.builds;
    let is_untested_guess = imitation.is_none()
        && !suspects.is_decided
        && builds.good != builds.bad
        && builds.good.functions.len() == builds.bad.functions.len();
    if record.is_none() || suspects.list.is_empty() || is_untested_guess {
        suspects = grafting::search(prober, &mut findings, &comparison.builds, suspects)?;
    }
    findings.instructions = comparison.name(prober, &suspects.list)?;
    findings.is_instruction_decided = suspects.is_decided;
    Ok(findings)
}

fn interpret(prober: &Prober, comparison: &Comparison, bug: &Bug) -> Result<Suspects> {
    let Some(record) = bug.judge.as_ref().and_then(|judge| judge.run_record()) else {
        return Ok(Suspects::default());
    };
    let suspects = first_divergence(&comparison.builds, &record.inputs, prober.context.limits());
    Ok(unless_refused(suspects)?.unwrap_or_default())
}
