//! The instruction that the validator names, in the pipeline's output or in the input itself.

use super::announcement::announce_instruction;
use super::needed::cures;
use crate::bisect::findings::Findings;
use crate::bisect::guilty::{Grounds, GuiltyInstruction};
use crate::bisect::origins::Origins;
use crate::bisect::prober::Prober;
use crate::ir::{Module, Site};
use crate::judge::{Result, Symptom};
use crate::reduce::Counterparts;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    if findings.is_instruction_decided || findings.is_unconditional {
        return Ok(findings);
    }
    let named = if findings.bug.failure.symptom == Symptom::InvalidOutput {
        in_output(prober, &findings)?
    } else {
        in_input(prober, &mut findings)?
    };
    if let Some(instruction) = named {
        findings.decide_instruction(instruction);
        announce_instruction(prober, &findings);
    }
    Ok(findings)
}

/// The instruction of a function that a message of spirv-val is about. What the message calls a
/// line is the instruction's position in the module, counted from 1.
fn named_in(message: &str, module: &Module) -> Option<Site> {
    let (_, rest) = message.split_once("error: line ")?;
    let (position, rest) = rest.split_once(':')?;
    let named = module.instructions().nth(position.parse::<usize>().ok()?.checked_sub(1)?)?;
    // An error that is about the whole module has a position too, but prints no instruction.
    let opcode = format!("Op{:?}", named.op());
    let mut printed = rest.lines().skip(1).flat_map(str::split_whitespace);
    if !printed.any(|word| word == opcode) {
        return None;
    }
    let (site, _) = module.sites().find(|(_, other)| std::ptr::eq(*other, named))?;
    site.function.map(|_| site)
}

/// Traces the invalid instruction back to the user's module, as far as that can be done.
fn in_output(prober: &Prober, findings: &Findings) -> Result<Option<GuiltyInstruction>> {
    let probe = &findings.reproducer;
    let (Ok(input), Ok(output)) = (prober.reference(&probe.steps)?, prober.output(probe)?) else {
        return Ok(None);
    };
    let Some(named) = named_in(&findings.bug.failure.detail, &output) else { return Ok(None) };
    let as_written = GuiltyInstruction::at(&output, named, Grounds::Invalid);
    if prober.prepared.is_two_builds() {
        return Ok(as_written.map(|instruction| GuiltyInstruction { holder: None, ..instruction }));
    }
    let origin = Origins::new(prober, &input, &probe.pipeline, &output).of(named)?;
    let site = origin.and_then(|site| Counterparts::new(prober.module()).of(&input).remove(&site));
    if let Some(site) = site {
        return Ok(GuiltyInstruction::at(prober.module(), site, Grounds::Invalid));
    }
    // The pass made it. Without a line it tells the user less than a search of their own code will.
    Ok(as_written
        .filter(|instruction| instruction.line.is_some())
        .map(|instruction| GuiltyInstruction { id: None, holder: None, ..instruction }))
}

/// An invalid input may have nothing to do with the bug, so the instruction is named only if the
/// bug goes with it.
fn in_input(prober: &Prober, findings: &mut Findings) -> Result<Option<GuiltyInstruction>> {
    let (module, probe) = (prober.module(), &findings.reproducer);
    let message = prober.validator.input_validity().error();
    let Some(named) = message.and_then(|message| named_in(message, module)) else {
        return Ok(None);
    };
    let (Ok(reproducer), false) =
        (prober.reference(&probe.steps)?, prober.prepared.is_two_builds())
    else {
        return Ok(None);
    };
    let counterparts = Counterparts::new(module).of(&reproducer);
    let Some((&site, _)) = counterparts.iter().find(|(_, original)| **original == named) else {
        return Ok(None);
    };
    if !cures(prober, &findings.bug, &probe.pipeline, &reproducer, site)? {
        return Ok(None);
    }
    let evidence = "spirv-val rejects that instruction, and the bug goes when it is removed.";
    findings.commentary.evidence.push(evidence.to_owned());
    Ok(GuiltyInstruction::at(module, named, Grounds::Invalid))
}

#[cfg(test)]
mod tests {
    use super::super::fake;
    use super::*;
    use crate::ir::spirv::Op;

    #[test]
    fn an_instruction_without_an_id_is_found_by_its_position() {
        let module = fake::module();
        let position = 1 + module.instructions().position(|it| it.is(Op::Store)).unwrap();
        let message = |printed| format!("error: line {position}: wrong type\n  {printed} %a %b");
        let (first_store, _) = module.sites().find(|(_, it)| it.is(Op::Store)).unwrap();
        assert_eq!(named_in(&message("OpStore"), &module), Some(first_store));
        assert_eq!(named_in(&message("OpCopyMemory"), &module), None);
        assert_eq!(named_in("error: line 0: no entry point", &module), None);
    }
}
