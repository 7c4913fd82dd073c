//! Whether only one of the culprit's calls is at fault.

use crate::bisect::findings::{Findings, Method};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::ir::{CallGraph, Id};
use crate::judge::Result;
use crate::search::{Reduction, Verdict};
use crate::session::Step;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    let ([culprit], Method::Stubbing(_)) = (&findings.culprits[..], findings.needed.method) else {
        return Ok(findings);
    };
    let (bug, whole) = (&findings.bug, CallGraph::of(prober.module()));
    let count = whole.sites_of(culprit.id).len();
    let can_differ = count > 1 && whole.function(culprit.id).is_some_and(|it| it.has_body());
    let (Ok(module), true) = (prober.reference(&findings.reproducer.steps)?, can_differ) else {
        return Ok(findings);
    };
    let sites = CallGraph::of(&module).sites_of(culprit.id).to_vec();
    let keeping = |items: &[usize]| {
        let cut = (0..sites.len()).filter(|item| items.binary_search(item).is_err());
        let calls: Vec<Id> = cut.map(|item| sites[item].call).collect();
        findings.reproducer.then((!calls.is_empty()).then_some(Step::NopCalls(calls)))
    };
    // With no call left the culprit is as good as stubbed, which is known to cure.
    let judge = |items: &Vec<usize>| {
        if items.is_empty() { Ok(Verdict::Good) } else { prober.verdict(&keeping(items), bug) }
    };
    let needed = prober.search(Phase::Culprit, Reduction::of(sites.len(), 1), |_| {}, judge)?;
    let &[item] = needed.items.as_slice() else { return Ok(findings) };
    let site = sites[item];
    let without_call = Probe::new(&[Step::NopCalls(vec![site.call])], &findings.passes);
    if prober.verdict(&without_call, bug)? != Verdict::Good {
        return Ok(findings);
    }
    prober.confirm(&without_call, bug, Certainty::Final)?;
    let [callee, caller] = [site.callee, site.caller].map(|id| module.globals.function_name(id));
    findings.commentary.evidence.push(format!(
        "Of the {count} calls of {callee}, only %{} in {caller} is at fault: stubbing that call \
         alone cures the whole shader.",
        site.call
    ));
    findings.call_site = Some(site);
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::super::fake::{self, FakeJudge, has_code};
    use super::super::{culprit, functions};
    use super::*;
    use crate::ir::Module;

    fn calls_of_hash(module: &Module) -> Vec<Id> {
        let Some(hash) = fake::function(module, "hash") else { return Vec::new() };
        CallGraph::of(module).sites_of(hash.id).iter().map(|site| site.call).collect()
    }

    fn guilty_call(judge: FakeJudge) -> Option<Id> {
        fake::after(judge, &[functions::find, culprit::find, find], |_, it| {
            Some(it.call_site?.call)
        })
    }

    #[test]
    fn a_call_is_named_only_if_the_others_are_innocent() {
        let second = calls_of_hash(&fake::module())[1];
        let is_bad = move |_: &Module, it: &Module| {
            has_code(it, "hash") && calls_of_hash(it).contains(&second)
        };
        assert_eq!(guilty_call(FakeJudge::bad_if(is_bad)), Some(second));
        assert_eq!(guilty_call(FakeJudge::bad_if(|_, it| has_code(it, "hash"))), None);
    }
}
