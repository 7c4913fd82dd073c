//! The instructions behind a bug that has no wrong value to trace.

use crate::bisect::findings::{Confidence, Culprit, Findings};
use crate::bisect::guilty::{Grounds, GuiltyInstruction, MOST_INSTRUCTIONS};
use crate::bisect::origins::Origins;
use crate::bisect::prober::Prober;
use crate::ir::{Id, Module, Site};
use crate::judge::{Result, Symptom};
use crate::reduce::{Reduced, counterpart, needed_instructions};

/// spirv-val prints the instruction on a line of its own, with a name in place of an id that has one.
fn named_in(message: &str, module: &Module) -> Option<Site> {
    let (result, _) =
        message.lines().skip(1).find_map(|it| it.trim().strip_prefix('%')?.split_once(" = "))?;
    let id: Id = result.parse().ok()?;
    module.site_of(id)
}

/// Names what the validator names, if that is code which can be traced back.
pub fn from_validator(prober: &Prober, findings: &mut Findings) -> Result<()> {
    let (failure, probe) = (&findings.bug.failure, &findings.reproducer);
    if failure.symptom != Symptom::InvalidOutput
        || !findings.instructions.is_empty()
        || prober.prepared.is_two_builds()
    {
        return Ok(());
    }
    let (Ok(input), Ok(output)) = (prober.reference(&probe.steps)?, prober.output(probe)?) else {
        return Ok(());
    };
    let Some(named) = named_in(&failure.detail, &output).filter(|it| it.function.is_some()) else {
        return Ok(());
    };
    let origin = Origins::new(prober, &input, &probe.pipeline, &output).of(named)?;
    let site = origin.and_then(|site| counterpart(prober.module(), &input, site));
    findings
        .instructions
        .extend(site.and_then(|it| GuiltyInstruction::at(prober.module(), it, Grounds::Invalid)));
    findings.is_instruction_decided = !findings.instructions.is_empty();
    Ok(())
}

/// Adds the instructions that could not be removed.
pub fn from_reduction(prober: &Prober, findings: &mut Findings, reduced: &Reduced) {
    let is_traced = findings.instructions.iter().any(|it| it.grounds != Grounds::Invalid);
    if is_traced || findings.is_unconditional || prober.prepared.is_two_builds() {
        return;
    }
    let (module, was_empty) = (prober.module(), findings.instructions.is_empty());
    let (sites, is_decided) = needed_instructions(module, reduced);
    for site in sites.into_iter().take(MOST_INSTRUCTIONS) {
        let is_new = |new: &GuiltyInstruction| {
            new.id.is_none() || findings.instructions.iter().all(|it| it.id != new.id)
        };
        let needed = GuiltyInstruction::at(module, site, Grounds::Needed).filter(is_new);
        findings.instructions.extend(needed);
    }
    findings.instructions.truncate(MOST_INSTRUCTIONS);
    findings.is_instruction_decided |= was_empty && is_decided;
    // Stubs show only that a function is needed, which its feeders are too.
    if let Some(id) =
        findings.guilty_function().filter(|_| findings.confidence == Some(Confidence::Undecided))
    {
        let known = findings.culprits.iter().copied().find(|it| it.id == id);
        findings.culprits = vec![known.unwrap_or(Culprit { id, survives_out_of_line: None })];
        findings.confidence = Some(Confidence::Likely);
    }
}
