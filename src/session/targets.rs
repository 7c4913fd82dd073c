//! Finds the functions and calls that a step names, and hands them to its pass.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::selector::Matches;
use super::source;
use super::{ExternalTools, FunctionTable, InlineTarget, Selector, Step, StepError};
use crate::diff;
use crate::host::wording::counted;
use crate::ir::{CallGraph, CallSite, Id, IdMap, IdSet, Module};
use crate::passes::{self, Note, Outcome, Stub};

/// Up to this many callees are inlined one after another, which gives the bytes of stepping through
/// their sites. More take one sweep, since each turn costs as much as the module is large.
const MOST_IN_TURN: usize = 16;

/// Resolves the selectors of one step.
pub struct Targets<'a> {
    module: &'a Module,
    tools: &'a ExternalTools,
    table: FunctionTable,
    notes: Vec<Note>,
}

/// The steps, one for each call, that do what the first callee of an `inline` step does now.
/// Any further callees follow as one more step, since their calls may yet multiply.
pub fn single_sites(
    target: &InlineTarget,
    module: &Module,
    tools: &ExternalTools,
) -> Result<Vec<Step>, StepError> {
    let mut targets = Targets::new(module, tools);
    let callees = targets.select(&target.callees)?;
    let graph = CallGraph::of(module);
    let called = if target.is_one_call() {
        callees.len()
    } else {
        callees.iter().position(|&id| !graph.sites_of(id).is_empty()).map_or(0, |at| at + 1)
    };
    let (now, later) = callees.split_at(called);
    let sites = targets.sites(target, now, &graph)?;
    let mut steps: Vec<Step> = sites
        .into_iter()
        .map(|site| Step::Inline(InlineTarget::of_site(site, &graph, &targets.table)))
        .collect();
    if !later.is_empty() && called > 0 {
        let callees = later.iter().map(|&id| targets.table.selector_for(id)).collect();
        steps.push(Step::Inline(InlineTarget { callees, ..target.clone() }));
    }
    Ok(steps)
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

impl<'a> Targets<'a> {
    pub fn new(module: &'a Module, tools: &'a ExternalTools) -> Self {
        Self { module, tools, table: FunctionTable::of(module), notes: Vec::new() }
    }

    fn matches(&mut self, selector: &Selector) -> Result<Matches, StepError> {
        let mut found = self.table.require(selector);
        if self.tools.settings.skip_unmatched {
            self.tools.record_selector(selector, found.is_ok());
            found = found.or(Ok(Matches { ids: Vec::new(), is_glob: false }));
        }
        let matches = found?;
        if matches.ids.len() > 1 && !matches.is_glob {
            let names: Vec<_> = matches
                .ids
                .iter()
                .take(8)
                .map(|&id| self.table.selector_for(id).as_str().to_owned())
                .collect();
            let count = counted(matches.ids.len(), "function");
            self.notes.push(Note::warning(format!(
                "`{}` selects {count}: {}",
                selector.as_str(),
                names.join(", ")
            )));
        }
        Ok(matches)
    }

    /// Distinct functions, in the order of the selectors.
    fn select(&mut self, selectors: &[Selector]) -> Result<Vec<Id>, StepError> {
        let mut ids = Vec::new();
        for selector in selectors {
            ids.extend(self.matches(selector)?.ids);
        }
        let mut seen = IdSet::default();
        ids.retain(|&id| seen.insert(id));
        Ok(ids)
    }

    fn with_notes(mut self, mut outcome: Outcome) -> Outcome {
        self.notes.append(&mut outcome.notes);
        Outcome { notes: self.notes, ..outcome }
    }

    pub fn nop(mut self, selectors: &[Selector], stub: Stub) -> Result<Outcome, StepError> {
        let mut functions = IdSet::default();
        for selector in selectors {
            let Matches { ids, is_glob } = self.matches(selector)?;
            let has_body = |id: &Id| self.table.get(*id).is_some_and(|it| it.has_body);
            if !is_glob
                && !ids.is_empty()
                && !ids.iter().any(has_body)
                && !self.tools.settings.skip_unmatched
            {
                return Err(StepError::BadTarget(format!(
                    "`{}` is an import, so it has no body to nop; nop its callers instead",
                    selector.as_str()
                )));
            }
            functions.extend(ids);
        }
        let outcome = passes::nop(self.module, &functions, stub)?;
        Ok(self.with_notes(outcome))
    }

    fn changed(self, module: Module, what: &str, functions: &[Id]) -> Outcome {
        let note = Note::changed(format!("{what} {}", passes::name_list(self.module, functions)));
        self.with_notes(Outcome {
            module,
            notes: Vec::from_iter((!functions.is_empty()).then_some(note)),
        })
    }

    pub fn nop_calls(self, calls: &[Id]) -> Result<Outcome, StepError> {
        let mut by_callee = BTreeMap::<Id, IdSet>::new();
        let all: IdMap<Id> = self
            .module
            .functions
            .iter()
            .flat_map(|it| it.calls())
            .map(|it| (it.id, it.callee))
            .collect();
        for call in calls {
            let callee =
                all.get(call).filter(|&&it| self.table.get(it).is_some_and(|it| it.has_body));
            let missing =
                || StepError::BadTarget(format!("%{call} is not a call of a function with a body"));
            by_callee.entry(*callee.ok_or_else(missing)?).or_default().insert(*call);
        }
        let (mut module, stub) =
            (self.module.clone(), Stub { zero_outputs: true, ..Stub::default() });
        for (&callee, calls) in &by_callee {
            module = passes::stub_calls(&module, callee, calls, stub)?;
        }
        Ok(self.changed(
            module,
            &format!("stubbed {} of", counted(calls.len(), "call")),
            &Vec::from_iter(by_callee.into_keys()),
        ))
    }

    pub fn define_imports(
        mut self,
        selectors: &[Selector],
        stub: Stub,
    ) -> Result<Outcome, StepError> {
        let mut imports = self.select(selectors)?;
        imports.retain(|&id| self.table.get(id).is_some_and(|it| !it.has_body));
        if imports.is_empty() && !self.tools.settings.skip_unmatched {
            return Err(StepError::BadTarget("none of those functions is an import".to_owned()));
        }
        let module = passes::define_imports(self.module, &imports.iter().copied().collect(), stub)?;
        Ok(self.changed(module, "gave a stub's body to", &imports))
    }

    pub fn hide_result(mut self, selectors: &[Selector]) -> Result<Outcome, StepError> {
        let (functions, mut module) = (self.select(selectors)?, self.module.clone());
        for &id in &functions {
            module = passes::hide_result(&module, id)?.ok_or_else(|| {
                let name = self.module.globals.function_name(id);
                StepError::BadTarget(format!(
                    "{name} returns no plain value, so it has no result to hide"
                ))
            })?;
        }
        Ok(self.changed(module, "hid the result of", &functions))
    }

    pub fn graft(mut self, from: &Path, selectors: &[Selector]) -> Result<Outcome, StepError> {
        let functions = self.select(selectors)?;
        let donor = source::open(from, &[]).map_err(|error| StepError::Host(Arc::new(error)))?;
        let donor = diff::renumber_like(&donor, self.module).0;
        match passes::graft(self.module, &donor, &functions)? {
            Some(module) => {
                let taken = Vec::from_iter(
                    functions.into_iter().filter(|&id| donor.function(id).is_some()),
                );
                Ok(self.changed(module, "took the other build's", &taken))
            }
            None if functions.is_empty() => {
                Ok(Outcome { module: self.module.clone(), notes: self.notes })
            }
            None => Err(StepError::BadTarget(format!(
                "{} has no function that matches {}",
                from.display(),
                passes::name_list(self.module, &functions)
            ))),
        }
    }

    pub fn dont_inline(mut self, selectors: &[Selector]) -> Result<Outcome, StepError> {
        let outcome =
            passes::dont_inline(self.module, &self.select(selectors)?.into_iter().collect())?;
        Ok(self.with_notes(outcome))
    }

    /// Exported variables are kept by their linkage names.
    pub fn finalize_linkage(mut self, selectors: &[Selector]) -> Result<Outcome, StepError> {
        let globals = &self.module.globals;
        let mut keep = IdSet::default();
        for selector in selectors {
            let variables = globals
                .instructions()
                .iter()
                .filter(|it| it.is_variable())
                .filter_map(|it| it.result());
            let named: Vec<Id> = variables
                .filter(|&id| {
                    globals.linkage_name(id).is_some_and(|name| name == selector.as_str())
                })
                .collect();
            keep.extend(if named.is_empty() { self.matches(selector)?.ids } else { named });
        }
        let outcome = passes::finalize_linkage(self.module, &keep)?;
        Ok(self.with_notes(outcome))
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
