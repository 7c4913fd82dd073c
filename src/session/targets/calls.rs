//! The calls that an `inline` step names.

use super::resolver::Targets;
use crate::host::wording::counted;
use crate::ir::{CallGraph, CallSite, Id, IdSet};
use crate::passes::{self, Note, Outcome};
use crate::session::{FunctionTable, Selector, StepError};

/// Up to this many callees are inlined one after another, which gives the bytes of stepping through
/// their sites. More take one sweep, since each turn costs as much as the module is large.
const MOST_IN_TURN: usize = 16;

/// Every call of the callees, unless a caller, a site or a call narrows that down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineTarget {
    pub callees: Vec<Selector>,
    pub caller: Option<Selector>,
    /// Counts the callee's calls from 1.
    pub site: Option<usize>,
    /// The call's result id. It wins over `site`, since other steps do not change it.
    pub call: Option<Id>,
}

impl InlineTarget {
    fn is_one_call(&self) -> bool {
        self.site.is_some() || self.call.is_some()
    }

    /// Names one call in every way: by its id, and readably.
    pub fn of_site(site: CallSite, graph: &CallGraph, table: &FunctionTable) -> Self {
        let mut in_caller =
            graph.sites_of(site.callee).iter().filter(|it| it.caller == site.caller);
        Self {
            callees: vec![table.selector_for(site.callee)],
            caller: Some(table.selector_for(site.caller)),
            site: in_caller.position(|it| it.call == site.call).map(|position| position + 1),
            call: Some(site.call),
        }
    }
}

impl Targets<'_> {
    /// One target for each call of the first callee that has any, and then one for the other callees.
    pub fn single_sites(mut self, target: &InlineTarget) -> Result<Vec<InlineTarget>, StepError> {
        let callees = self.select(&target.callees)?;
        let graph = CallGraph::of(self.module);
        let called = if target.is_one_call() {
            callees.len()
        } else {
            callees.iter().position(|&id| !graph.sites_of(id).is_empty()).map_or(0, |at| at + 1)
        };
        let (now, later) = callees.split_at(called);
        let mut parts = Vec::new();
        for site in self.sites(target, now, &graph)? {
            parts.push(InlineTarget::of_site(site, &graph, &self.table));
        }
        if !later.is_empty() && called > 0 {
            let callees = later.iter().map(|&id| self.table.selector_for(id)).collect();
            parts.push(InlineTarget { callees, ..target.clone() });
        }
        Ok(parts)
    }

    pub fn inline(mut self, target: &InlineTarget) -> Result<Outcome, StepError> {
        let callees = self.select(&target.callees)?;
        let is_one_call = target.is_one_call();
        if callees.len() > MOST_IN_TURN && !is_one_call && target.caller.is_none() {
            let outcome = passes::inline_callees(self.module, &callees.into_iter().collect())?;
            return Ok(self.with_notes(outcome));
        }
        let mut groups = callees.chunks(if is_one_call { callees.len().max(1) } else { 1 });
        let (mut module, mut any_site) = (self.module.clone(), false);
        loop {
            let graph = CallGraph::of(&module);
            let mut found = groups.by_ref().map(|group| self.sites(target, group, &graph));
            let Some(sites) = found.find(|sites| !sites.as_ref().is_ok_and(Vec::is_empty)) else {
                break;
            };
            let mut outcome = passes::inline_sites(&module, &sites?)?;
            self.notes.append(&mut outcome.notes);
            (module, any_site) = (outcome.module, true);
        }
        if !any_site && !callees.is_empty() {
            let place = target
                .caller
                .as_ref()
                .map_or(String::new(), |caller| format!(" in {}", caller.as_str()));
            self.notes.push(Note::left(format!(
                "there is no call of {}{place}",
                passes::name_list(self.module, &callees)
            )));
        }
        Ok(Outcome { module, notes: self.notes })
    }

    fn sites(
        &mut self,
        target: &InlineTarget,
        callees: &[Id],
        graph: &CallGraph,
    ) -> Result<Vec<CallSite>, StepError> {
        let callers: Option<IdSet> = target
            .caller
            .as_ref()
            .map(|it| self.matches(it))
            .transpose()?
            .map(|it| it.ids.into_iter().collect());
        if callees.is_empty() || callers.as_ref().is_some_and(IdSet::is_empty) {
            return Ok(Vec::new());
        }
        let all = callees.iter().flat_map(|&callee| graph.sites_of(callee));
        let sites: Vec<CallSite> = all
            .copied()
            .filter(|site| callers.as_ref().is_none_or(|it| it.contains(&site.caller)))
            .collect();
        let (chosen, missing) = match (target.call, target.site) {
            (Some(call), _) => (
                sites.iter().find(|site| site.call == call),
                format!("the call %{call} is gone, perhaps inlined or stubbed by an earlier step"),
            ),
            (None, Some(site)) => {
                (sites.get(site.wrapping_sub(1)), format!("there is no site {site}"))
            }
            (None, None) => return Ok(sites),
        };
        let callee = passes::name_list(self.module, callees);
        let place = target.caller.as_ref().map_or("the module", Selector::as_str);
        let chosen = chosen.ok_or_else(|| {
            StepError::BadTarget(format!(
                "{missing}: {place} has {} of {callee}",
                counted(sites.len(), "call")
            ))
        })?;
        Ok(vec![*chosen])
    }
}
