//! The small input that still shows the bug.

use super::stubs::Stubs;
use crate::bisect::findings::{Findings, Method};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::judge::{Observation, Result};
use crate::search::{Reduction, Verdict};
use crate::session::{Keep, Step};

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    prober.context.progress.enter(Phase::Reproducer, 4);
    if let Method::Stubbing(tidying) = findings.needed.method {
        let stubs = Stubs::new(prober.module(), tidying);
        let mut whole_fails = fails_whole_pipeline(prober, &findings, &findings.reproducer)?;
        if !whole_fails
            && !findings.is_masked
            && prober.has_probes_to_spare()
            && let Some(wider) = widen(prober, &findings, &stubs)?
        {
            // The wider module would no longer vouch for the functions that were named.
            prober.confirm(&findings.reproducer, &findings.bug, Certainty::Final)?;
            (findings.reproducer, whole_fails) = (wider, true);
        }
        for tidying in further_tidying(&findings, &stubs) {
            let smaller = findings.reproducer.then(tidying);
            if is_changed(prober, &findings.reproducer, &smaller)?
                && prober.is_bad(&smaller, &findings.bug)?
                && (!whole_fails || fails_whole_pipeline(prober, &findings, &smaller)?)
            {
                findings.reproducer = smaller;
                break;
            }
        }
        if !whole_fails && !findings.is_masked {
            findings.commentary.notes.push(
                "repro.spv shows the bug under the minimal passes, but later passes of the whole \
                 pipeline hide it"
                    .to_owned(),
            );
        }
    }
    match prober.observe_for(&findings.reproducer, &findings.bug, Certainty::Final)? {
        Observation::Bad(failure) if failure.is_like(&findings.bug.failure) => {
            findings.bug.failure = failure
        }
        other => findings.commentary.doubts.push(format!(
            "contradiction: the reproducer is {} when judged again. {}",
            other.word(),
            other.reason()
        )),
    }
    Ok(findings)
}

fn is_changed(prober: &Prober, before: &Probe, after: &Probe) -> Result<bool> {
    let modules = prober.reference(&before.steps)?.ok().zip(prober.reference(&after.steps)?.ok());
    Ok(modules.is_some_and(|(before, after)| !before.has_same_instructions(&after)))
}

/// Later passes may turn the same fault into another message, so only the symptom counts.
fn fails_whole_pipeline(prober: &Prober, findings: &Findings, probe: &Probe) -> Result<bool> {
    let (whole, bug) = (probe.under(&findings.pipeline), &findings.bug);
    Ok(!findings.is_masked
        && prober.observe_for(&whole, bug, Certainty::Provisional)?.shows(bug.failure.symptom))
}

/// Stubs give constants, with which later passes can fold the faulty code away.
fn widen(prober: &Prober, findings: &Findings, stubs: &Stubs) -> Result<Option<Probe>> {
    let is_needed = |item: &usize| findings.needed.functions.contains(&stubs.order[*item]);
    let fixed = (0..stubs.order.len()).filter(is_needed).collect();
    let keeping = |items: &[usize]| {
        Probe::new(&stubs.keeping(&stubs.ids(items)), &findings.reproducer.pipeline)
    };
    let search = Reduction { fixed, most_rounds: 2, ..stubs.reduction() };
    let found = prober.search(
        Phase::Reproducer,
        search,
        |_| {},
        |items| {
            let fails = fails_whole_pipeline(prober, findings, &keeping(items))?;
            Ok(if fails { Verdict::Bad } else { Verdict::Good })
        },
    )?;
    let wider = keeping(&found.items);
    Ok((found.is_minimal && prober.is_bad(&wider, &findings.bug)?).then_some(wider))
}

/// What else may go, most first. A library's stubbed exports would otherwise all stay.
fn further_tidying(findings: &Findings, stubs: &Stubs) -> Vec<Vec<Step>> {
    let functions = stubs.table.functions();
    if functions.len() < 2 {
        return Vec::new();
    }
    let exports = functions.iter().filter(|it| it.linkage.is_exported()).map(|it| it.id);
    let (needed, others): (Vec<_>, Vec<_>) =
        exports.partition(|id| findings.needed.functions.contains(id));
    let internalize = (!others.is_empty()).then(|| {
        vec![Step::FinalizeLinkage(Keep(stubs.selectors(&needed))), Step::RemoveUnusedGlobals]
    });
    internalize.into_iter().chain([vec![Step::RemoveUnusedGlobals]]).collect()
}

#[cfg(test)]
mod tests {
    use super::super::fake::{self, FakeJudge, has_code};
    use super::super::functions;
    use super::*;

    fn last_step(judge: FakeJudge) -> Option<Step> {
        fake::after(judge, &[functions::find, find], |_, mut it| it.reproducer.steps.pop())
    }

    #[test]
    fn unused_declarations_go_unless_the_bug_needs_them() {
        let is_bad = FakeJudge::bad_if(|_, it| has_code(it, "hash"));
        assert_eq!(last_step(is_bad), Some(Step::RemoveUnusedGlobals));
        let types = |module: &crate::ir::Module| {
            module.instructions().filter(|it| it.op().is_type()).count()
        };
        let all = types(&fake::module());
        let needs_all = FakeJudge::bad_if(move |_, it| has_code(it, "hash") && types(it) >= all);
        assert_eq!(last_step(needs_all), Some(Step::RemoveDeadFunctions));
    }
}
