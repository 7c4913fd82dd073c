//! Compares instructions that are only guesses with what the probes say of their functions.

use crate::bisect::findings::{Confidence, Findings};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::ir::{Id, Module};
use crate::judge::Result;
use crate::session::{FunctionTable, Graft, Selector, Step};

/// Where no search has narrowed the functions down, names the one that holds the likeliest guess.
pub fn name_function(prober: &Prober, findings: &mut Findings) -> Result<()> {
    let Some(id) = findings.suspected_function() else { return Ok(()) };
    let name = prober.module().globals.function_name(id);
    let mut confidence = Confidence::Likely;
    if let Some(probe) = graft_of(prober, findings, id, &name)?
        && prober.is_bad(&probe, &findings.bug)?
    {
        prober.confirm(&probe, &findings.bug, findings.bug.certainty_of_evidence())?;
        let evidence = format!("With only {name} taken from the bad side, the bug shows.");
        if !findings.commentary.evidence.contains(&evidence) {
            findings.commentary.evidence.push(evidence);
        }
        confidence = Confidence::Isolated;
    }
    findings.name_culprit(id, confidence);
    Ok(())
}

/// The good build with one function of the bad build. `None` if the bad build has inlined other
/// functions into that one, since their faults would come along.
fn graft_of(prober: &Prober, findings: &Findings, id: Id, name: &str) -> Result<Option<Probe>> {
    if !prober.prepared.is_two_builds() {
        return Ok(None);
    }
    let Ok(bad) = prober.output(&Probe::new(&[], &findings.passes))? else { return Ok(None) };
    let table = FunctionTable::of(&bad);
    let Some(same_name) = table.functions().iter().find(|function| function.name == name) else {
        return Ok(None);
    };
    let calls =
        |module: &Module, id: Id| module.function(id).map(|function| function.calls().len());
    if calls(&bad, same_name.id) != calls(prober.module(), id) {
        return Ok(None);
    }
    let graft =
        Step::Graft(Graft { from: prober.keep(&bad)?, functions: vec![Selector::new(name)] });
    Ok(Some(Probe::new(&[], &[graft])))
}

/// Removes the guesses that lie outside the culprits, if probes of the functions found those.
pub fn drop_refuted(findings: &mut Findings) {
    if findings.is_instruction_decided || findings.needed.functions.is_empty() {
        return;
    }
    let culprits = findings.culprit_ids();
    let allowed = if culprits.is_empty() { &findings.needed.functions } else { &culprits };
    let likeliest = findings.suspected_function();
    findings.instructions.retain(|guess| guess.holder.is_none_or(|id| allowed.contains(&id)));
    if likeliest.is_some_and(|id| !allowed.contains(&id)) {
        let note = "the first guess at the instruction was dropped, since probes of the functions \
                    put the fault elsewhere";
        findings.commentary.notes.push(note.to_owned());
    }
}
