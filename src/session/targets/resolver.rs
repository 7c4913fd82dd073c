//! Resolves selectors to functions, and notes what is surprising about them.

use crate::host::wording::counted;
use crate::ir::{Id, IdSet, Module};
use crate::passes::{Note, Outcome};
use crate::session::function_table::Matches;
use crate::session::{ExternalTools, FunctionTable, Selector, StepError};

/// Resolves the selectors of one step.
pub struct Targets<'a> {
    pub(super) module: &'a Module,
    pub(super) tools: &'a ExternalTools,
    pub(super) table: FunctionTable,
    pub(super) notes: Vec<Note>,
}

impl<'a> Targets<'a> {
    pub fn new(module: &'a Module, tools: &'a ExternalTools) -> Self {
        Self { module, tools, table: FunctionTable::of(module), notes: Vec::new() }
    }

    pub(super) fn matches(&mut self, selector: &Selector) -> Result<Matches, StepError> {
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
    pub(super) fn select(&mut self, selectors: &[Selector]) -> Result<Vec<Id>, StepError> {
        let mut ids = Vec::new();
        for selector in selectors {
            ids.extend(self.matches(selector)?.ids);
        }
        let mut seen = IdSet::default();
        ids.retain(|&id| seen.insert(id));
        Ok(ids)
    }

    pub(super) fn with_notes(mut self, mut outcome: Outcome) -> Outcome {
        self.notes.append(&mut outcome.notes);
        Outcome { notes: self.notes, ..outcome }
    }
}
