//! Decides whether to search by knockouts, and puts the answer among the findings.

use super::search::{Answer, KnockoutTrials, MOST_TRIALS, Search};
use crate::bisect::findings::{Confidence, Findings, Reduction};
use crate::bisect::guilty::{Grounds, GuiltyInstruction, MOST_INSTRUCTIONS};
use crate::bisect::phases::announcement::announce_instruction;
use crate::bisect::prober::Prober;
use crate::bisect::settings::Course;
use crate::bisect::verdicts::Certainty;
use crate::ir::Site;
use crate::judge::{JudgeError, Reliability, Result};
use crate::reduce::Counterparts;
use crate::search::Verdict;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    // A guess from values on both sides of a pass says more than knockouts can. A guess from a log
    // on the device may be the log's own doing.
    let record = findings.bug.judge.as_ref().and_then(|judge| judge.run_record());
    let is_on_driver = record.is_some_and(|record| record.driver.is_some());
    if findings.is_instruction_decided
        || !findings.instructions.is_empty() && !is_on_driver
        || findings.is_unconditional
        || prober.prepared.is_two_builds()
    {
        return Ok(findings);
    }
    if let Some(reason) = obstacle(prober, &findings) {
        findings.no_instruction_reason = Some(reason.to_owned());
        return Ok(findings);
    }
    let (logged, first_probe) = (prober.log().len(), prober.probes());
    let answer = search(prober, &findings);
    prober.forget_probes_after(logged);
    if findings.reduction.is_some() {
        findings.reduction_probes += prober.probes().saturating_sub(first_probe);
    }
    match answer {
        Ok(Some(answer)) => record_answer(prober, &mut findings, answer),
        // The rest of the findings do not rest on these verdicts, so the hunt need not start over.
        Ok(None) | Err(JudgeError::Overturned | JudgeError::Contradiction(_)) => {
            let reason =
                "the judge's verdicts on edited modules did not hold when it was asked again";
            findings.no_instruction_reason = Some(reason.to_owned());
        }
        Err(error) => return Err(error),
    }
    Ok(findings)
}

fn obstacle(prober: &Prober, findings: &Findings) -> Option<&'static str> {
    let is_built_in =
        findings.bug.judge.as_ref().is_none_or(|judge| judge.reliability() == Reliability::BuiltIn);
    if is_built_in || findings.smallest.is_some() {
        None
    } else if prober.is_slow_to_judge(&findings.bug) {
        Some("finding it would take too many probes for a person or an application to judge")
    } else if prober.context.settings.course == Course::NoReduce {
        Some("with a command as the judge, --no-reduce leaves out the search for it")
    } else {
        None
    }
}

/// Looks in the culprit first, and in all functions if that may only supply the bug with values.
fn search(prober: &Prober, findings: &Findings) -> Result<Option<Answer>> {
    let (probe, bug) = match &findings.smallest {
        Some(Reduction { probe, bug, .. }) => (probe, bug),
        None => (&findings.reproducer, &findings.bug),
    };
    let Ok(module) = prober.reference(&probe.steps)? else { return Ok(None) };
    let trials = KnockoutTrials { prober, bug, pipeline: &probe.pipeline };
    let (counterparts, culprits) = (Counterparts::new(prober.module()), findings.culprit_ids());
    let is_in_culprit = |site: Site| {
        prober.module().function_at(site).is_some_and(|function| culprits.contains(&function.id()))
    };
    let search = || Search::new(&trials, &counterparts, &module);
    let mut in_culprit = None;
    if matches!(findings.confidence, Some(Confidence::Isolated | Confidence::Likely)) {
        in_culprit = Some(search().run(is_in_culprit)?);
    }
    let answer = match in_culprit {
        Some(answer) if !answer.is_complete || answer.has_more_than_operands() => answer,
        _ => search().run(|_| true)?,
    };
    if let Some(first) = answer.suspects.first()
        && answer.is_decided
        && trials.verdict(&first.cured, Certainty::Confirmed)? != Verdict::Good
    {
        return Ok(None);
    }
    Ok(Some(answer))
}

fn record_answer(prober: &Prober, findings: &mut Findings, answer: Answer) {
    let Some(first) = answer.suspects.first() else {
        findings.no_instruction_reason = Some(if answer.is_complete {
            "removing single instructions from the reproducer does not point to any".to_owned()
        } else {
            format!("the reproducer has too many instructions to try in {MOST_TRIALS} probes")
        });
        return;
    };
    let named = answer.suspects.iter().filter_map(|suspect| {
        GuiltyInstruction::at(prober.module(), suspect.site, Grounds::Needed)
    });
    let mut named: Vec<GuiltyInstruction> = named.take(MOST_INSTRUCTIONS).collect();
    // A guess that the knockouts agree with keeps the values that were seen of it.
    if let Some(guess) = findings.instructions.first() {
        let is_guess = |other: &GuiltyInstruction| guess.id.is_some() && other.id == guess.id;
        if let Some(position) = named.iter().position(is_guess) {
            named.remove(position);
            named.insert(0, guess.clone());
        } else if !answer.is_decided && !first.suffices && !answer.is_complete {
            return;
        }
    }
    if answer.is_decided && !named.is_empty() {
        let sufficiency =
            if first.suffices { " It stays when nothing else uses the result." } else { "" };
        findings.commentary.evidence.push(format!(
            "In the reproducer, the bug goes when that one instruction {}.{sufficiency}",
            first.knockout.describe()
        ));
        findings.decide_instruction(named.swap_remove(0));
    } else {
        findings.instructions = named;
        // Stubs show only that a function is needed, which its feeders are too.
        if let Some(id) = findings.suspected_function()
            && findings.confidence != Some(Confidence::Isolated)
            && findings.culprit_ids() != [id]
            && (findings.instructions.iter().all(|other| other.holder == Some(id))
                || !findings.culprit_ids().contains(&id))
        {
            findings.name_culprit(id, Confidence::Likely);
            findings.call_site = None;
        }
    }
    announce_instruction(prober, findings);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bisect::phases::fake::{self, FakeJudge};
    use crate::ir::Module;
    use crate::session::{CodeEdit, Spared};

    /// The operations that a compiler would see once it has dropped dead code.
    fn live_operations(module: &Module) -> Vec<String> {
        let tidy = CodeEdit::Tidy(Spared { keeps_interface: true, keep: Vec::new() });
        tidy.edited(module).unwrap().instructions().map(|it| it.name()).collect()
    }

    /// The findings for a judge that objects while all of some operations are live in `hash`.
    fn findings_for(operations: &'static [&'static str]) -> Findings {
        let judge = FakeJudge::bad_if(move |_, module| {
            let live = live_operations(module);
            operations.iter().all(|wanted| live.iter().any(|name| name == wanted))
        });
        fake::after(judge, &[], |prober, mut findings| {
            let hash = fake::function(prober.module(), "hash").unwrap().id;
            findings.name_culprit(hash, Confidence::Likely);
            let (probe, bug) = (findings.reproducer.clone(), findings.bug.clone());
            findings.smallest = Some(Reduction { probe, bug });
            find(prober, findings).unwrap()
        })
    }

    #[test]
    fn the_guilty_value_is_told_from_its_operands_and_from_its_users() {
        let findings = findings_for(&["OpConvertUToF"]);
        let [only] = &findings.instructions[..] else { panic!("{:?}", findings.instructions) };
        assert_eq!(
            (only.opcode.as_str(), findings.is_instruction_decided),
            ("OpConvertUToF", true)
        );
        assert_eq!(findings.confidence, Some(Confidence::Isolated));
    }

    #[test]
    fn a_bug_that_no_instruction_is_needed_for_names_none_and_says_why() {
        let findings = findings_for(&["OpEntryPoint"]);
        assert!(findings.instructions.is_empty() && findings.no_instruction_reason.is_some());
    }
}
