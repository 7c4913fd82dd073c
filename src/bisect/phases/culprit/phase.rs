//! Examines the needed functions in turn, and says what follows.

use super::examination::{Examination, Standing};
use super::guesses;
use super::imports::guilty_imports;
use super::ranking::Ranking;
use crate::bisect::findings::{Confidence, Culprit, Findings, Method};
use crate::bisect::phases::stubs::Stubs;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::ir::{Id, Module};
use crate::judge::Result;
use crate::passes::name_list;
use crate::search::Verdict;
use crate::session::FunctionTable;

/// With more needed functions than this, examining each is not worth the probes.
const MOST_EXAMINED: usize = 12;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    let (progress, needed) = (prober.context.progress, findings.needed.functions.clone());
    let (Ok(module), false) =
        (prober.reference(&findings.reproducer.steps)?, findings.is_unconditional)
    else {
        return Ok(findings);
    };
    progress.enter(Phase::Culprit, needed.len() * 2);
    let (names, table) = (name_list(prober.module(), &needed), FunctionTable::of(&module));
    findings.commentary.evidence.extend(match findings.needed.method {
        _ if needed.is_empty() => None,
        Method::Grafting => Some(format!(
            "With only {names} taken from the optimised module, and all else unoptimised, the bug \
             shows."
        )),
        Method::Inlining => {
            Some(format!("The bug needs these functions inlined, and no others: {names}."))
        }
        _ => Some(format!(
            "The bug shows with every function stubbed but {names}, and needs each of those."
        )),
    });
    let imports = guilty_imports(prober, &findings, &table)?;
    if let Some(id) = findings.guilty_function() {
        findings.name_culprit(id, Confidence::Isolated);
    } else if !imports.is_empty() {
        findings.commentary.evidence.push(format!(
            "Giving a body to the import {}, and changing nothing else, cures the bug.",
            name_list(&module, &imports)
        ));
        findings.culprits =
            imports.iter().map(|&id| Culprit { id, survives_out_of_line: None }).collect();
        findings.confidence = Some(Confidence::Isolated);
    } else if findings.needed.method == Method::Grafting {
        findings.culprits =
            needed.iter().map(|&id| Culprit { id, survives_out_of_line: Some(true) }).collect();
        findings.confidence = Some(Confidence::Isolated);
    } else if !needed.is_empty() {
        findings = examine(prober, findings, &module, &table)?;
        let doubts = doubts_of_need(prober, &findings)?;
        findings.commentary.doubts.extend(doubts);
    } else {
        guesses::name_function(prober, &mut findings)?;
    }
    guesses::drop_refuted(&mut findings);
    let ids = findings.culprit_ids();
    if !ids.is_empty() {
        let hedge =
            if findings.confidence == Some(Confidence::Isolated) { "" } else { "probably " };
        progress.announce(&format!("culprit: {hedge}{}", name_list(prober.module(), &ids)));
        progress.update(|it| it.functions = Some(ids));
    }
    Ok(findings)
}

fn examine(
    prober: &Prober,
    mut findings: Findings,
    module: &Module,
    table: &FunctionTable,
) -> Result<Findings> {
    let (mut ranking, mut evidence) = (Ranking::new(module, &findings.needed), Vec::new());
    // Callees first: once a function holds the fault, its callers do so too, and prove nothing.
    for &id in findings.needed.functions.iter().rev().take(MOST_EXAMINED) {
        let below = ranking.below(id);
        if let Some(function) = table.get(id)
            && !below.iter().any(|&it| ranking.holds_fault(it))
        {
            let (selector, evidence) = (table.selector_for(id), &mut evidence);
            let standing =
                Examination { prober, findings: &findings, function, selector, evidence }
                    .run(below.iter().all(|&it| ranking.is(it, Standing::Feeder)))?;
            ranking.standings.insert(id, standing);
        }
    }
    let (mut ids, mut confidence) = ranking.culprits();
    let names = name_list(module, &ids);
    // Stubs show only that a function is needed, which says less than a wrong value seen in it.
    let guess = findings.suspected_function().filter(|id| {
        findings.needed.functions.contains(id)
            && !ranking.is(*id, Standing::Feeder)
            && !ids.iter().any(|&other| ranking.holds_fault(other))
    });
    if let Some(id) = guess {
        (ids, confidence) = (vec![id], Confidence::Likely);
    } else if ids.is_empty() {
        findings.culprit_caveat = Some(
            "No needed function goes wrong by itself: the fault is between them, or outside them."
                .to_owned(),
        );
    } else if confidence == Confidence::Undecided {
        findings.culprit_caveat = Some(format!(
            "The probes cannot tell which of {names} is at fault: the bug shows only with them \
             together."
        ));
    } else if ids.iter().all(|&id| ranking.is(id, Standing::Unexamined)) {
        findings.culprit_caveat = Some(format!(
            "{names} is the deepest function that no stub can stand in for. A caller that goes \
             wrong only on its exact result cannot be ruled out."
        ));
    }
    let is_unsure = |id: &Id| findings.needed.unsure.contains(id) && !ranking.holds_fault(*id);
    let unsure: Vec<Id> = ids.iter().copied().filter(is_unsure).collect();
    let culprit = |id| Culprit {
        id,
        survives_out_of_line: ranking.standings.get(&id).and_then(|it| it.survives_out_of_line()),
    };
    findings.confidence = (!ids.is_empty()).then_some(confidence);
    findings.culprits = ids.into_iter().map(culprit).collect();
    findings.commentary.evidence.extend(evidence);
    findings.commentary.doubts.extend((!unsure.is_empty()).then(|| {
        let names = name_list(module, &unsure);
        format!("{names} may be innocent: with that stubbed, the candidate could not be judged")
    }));
    Ok(findings)
}

/// One run in which the bug failed to show would make an innocent function seem needed, and so would
/// a guide that sees less than the judge.
fn doubts_of_need(prober: &Prober, findings: &Findings) -> Result<Vec<String>> {
    let Method::Stubbing(tidying) = findings.needed.method else { return Ok(Vec::new()) };
    let (stubs, bug, mut doubts) =
        (Stubs::new(prober.module(), tidying), &findings.bug, Vec::new());
    for culprit in &findings.culprits {
        let others = findings.needed.functions.iter().copied().filter(|&id| id != culprit.id);
        let without = Probe::new(&stubs.keeping(&Vec::from_iter(others)), &findings.passes);
        if bug.verdict(&prober.observe_for(&without, bug, Certainty::Confirmed)?) == Verdict::Bad {
            let name = name_list(prober.module(), &[culprit.id]);
            doubts.push(format!("{name} may be innocent: the bug stays with that stubbed"));
        }
    }
    Ok(doubts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bisect::findings::Needed;
    use crate::bisect::phases::fake::{self, FakeJudge, has_code};
    use crate::bisect::phases::functions;

    fn culprits(judge: FakeJudge) -> (Vec<String>, Option<Confidence>) {
        fake::after(judge, &[functions::find, find], |prober, findings| {
            (fake::names(prober, &findings.culprit_ids()), findings.confidence)
        })
    }

    #[test]
    fn the_deepest_function_that_no_stub_can_replace_is_the_culprit() {
        let found = culprits(FakeJudge::bad_if(|_, it| has_code(it, "hash")));
        assert_eq!(found, (vec!["hash".to_owned()], Some(Confidence::Likely)));
    }

    #[test]
    fn a_function_that_only_supplies_a_value_is_not() {
        let judge = FakeJudge::bad_if(|_, it| {
            has_code(it, "noise") && (has_code(it, "hash") || fake::has_constant(it, 40_503.0))
        });
        assert_eq!(culprits(judge).0, ["noise"]);
    }

    #[test]
    fn no_function_is_named_once_all_are_cleared() {
        let module = fake::module();
        let needed = Needed { functions: vec![module.functions[0].id()], ..Needed::default() };
        let mut ranking = Ranking::new(&module, &needed);
        ranking.standings.insert(needed.functions[0], Standing::Feeder);
        assert!(ranking.culprits().0.is_empty());
    }
}
