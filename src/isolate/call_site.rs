//! Whether only one of the culprit's calls is at fault.

use super::Result;
use super::culprit::Culprit;
use super::functions::{Method, Narrowed};
use super::hunt::Hunt;
use super::report::GuiltyCall;
use super::variants::PROBE_STUB;
use crate::ir::{CallGraph, CallSite, IdSet};
use crate::passes::stub_calls;
use crate::search::{Reduction, Verdict};
use crate::session::{FunctionTable, InlineTarget};

impl Hunt<'_> {
    pub fn find_call_site(
        &mut self,
        narrowed: &Narrowed,
        culprits: &[Culprit],
    ) -> Result<Option<CallSite>> {
        let whole = CallGraph::of(self.module);
        let ([culprit], Method::Stubbing) = (culprits, narrowed.method) else { return Ok(None) };
        let count = whole.sites_of(culprit.id).len();
        if count < 2 || whole.function(culprit.id).is_none_or(|it| !it.has_body()) {
            return Ok(None);
        }
        let sites = CallGraph::of(&narrowed.module).sites_of(culprit.id).to_vec();
        let keeping = |items: &Vec<usize>| {
            let cut: IdSet = (0..sites.len())
                .filter(|item| items.binary_search(item).is_err())
                .map(|item| sites[item].call)
                .collect();
            // With no call left the culprit is as good as stubbed, which is known to cure.
            if items.is_empty() {
                Ok(Verdict::Good)
            } else {
                self.judge_module(&stub_calls(&narrowed.module, culprit.id, &cut, PROBE_STUB)?)
            }
        };
        let needed = self.prober.court.search(Reduction::of(sites.len(), 1), |_| {}, keeping)?;
        let &[item] = needed.items.as_slice() else { return Ok(None) };
        let site = sites[item];
        let without_call =
            stub_calls(self.module, culprit.id, &IdSet::from_iter([site.call]), PROBE_STUB)?;
        if self.judge_module(&without_call)? != Verdict::Good {
            return Ok(None);
        }
        let (callee, caller) = (
            self.module.globals.function_name(site.callee),
            self.module.globals.function_name(site.caller),
        );
        self.report.evidence.push(format!(
            "Of the {count} calls of {callee}, only %{} in {caller} is at fault: stubbing that \
             call alone cures the whole shader.",
            site.call
        ));
        let number =
            InlineTarget::of_site(site, &whole, &FunctionTable::of(self.module)).site.unwrap_or(1);
        self.report.call_site =
            Some(GuiltyCall { callee, caller, site: number, call: format!("%{}", site.call) });
        Ok(Some(site))
    }
}
