//! The steps that act on whole functions.

use super::resolver::Targets;
use crate::diff;
use crate::host::wording::counted;
use crate::ir::{Id, IdMap, IdSet, Module};
use crate::passes::{self, Note, Outcome, Stub};
use crate::session::function_table::Matches;
use crate::session::{Selector, StepError, source};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

impl Targets<'_> {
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

    /// Says what was stubbed in the step's own words, and keeps `nop`'s warnings.
    fn stubbed(self, Outcome { module, notes }: Outcome, what: &str, functions: &[Id]) -> Outcome {
        let mut outcome = self.changed(module, what, functions);
        outcome.notes.extend(notes.into_iter().filter(|it| it.kind != passes::NoteKind::Changed));
        outcome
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
        let stub = Stub { zero_outputs: true, ..Stub::default() };
        let mut all = Outcome { module: self.module.clone(), notes: Vec::new() };
        for (&callee, calls) in &by_callee {
            let Outcome { module, notes } = passes::stub_calls(&all.module, callee, calls, stub)?;
            all = Outcome { module, notes: [all.notes, notes].concat() };
        }
        Ok(self.stubbed(
            all,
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
        let defined =
            passes::define_imports(self.module, &imports.iter().copied().collect(), stub)?;
        Ok(self.stubbed(defined, "gave a stub's body to", &imports))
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
}
