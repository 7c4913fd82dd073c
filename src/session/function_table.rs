//! Finds the functions that a selector names.

use super::{Selector, StepError};
use crate::host::wording::nearest;
use crate::ir::{FunctionSummary, Id, IdMap, Module, summarize};
use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

pub struct Matches {
    /// In file order.
    pub ids: Vec<Id>,
    pub is_glob: bool,
}

/// A module's functions by every name that they answer to.
pub struct FunctionTable {
    functions: Vec<FunctionSummary>,
    positions: IdMap<usize>,
    by_name: FxHashMap<String, Vec<Id>>,
}

fn names_of(function: &FunctionSummary) -> impl Iterator<Item = &String> {
    let entry_names = function.entry_points.iter().map(|entry| &entry.name);
    [&function.name, &function.full_name]
        .into_iter()
        .chain(&function.linkage_name)
        .chain(entry_names)
}

impl FunctionTable {
    pub fn of(module: &Module) -> Self {
        let functions = summarize(module);
        let mut by_name = FxHashMap::<String, Vec<Id>>::default();
        for function in &functions {
            for name in names_of(function) {
                let ids = by_name.entry(name.clone()).or_default();
                if ids.last() != Some(&function.id) {
                    ids.push(function.id);
                }
            }
        }
        let positions =
            functions.iter().enumerate().map(|(position, it)| (it.id, position)).collect();
        Self { functions, positions, by_name }
    }

    pub fn functions(&self) -> &[FunctionSummary] {
        &self.functions
    }

    pub fn get(&self, id: Id) -> Option<&FunctionSummary> {
        self.positions.get(&id).map(|&position| &self.functions[position])
    }

    /// A name is tried as it stands first, so `operator*` selects only itself.
    pub fn matches(&self, selector: &Selector) -> Matches {
        let text = selector.as_str();
        let exact = |ids| Matches { ids, is_glob: false };
        let by_id = |id: Option<Id>| {
            exact(id.filter(|id| self.positions.contains_key(id)).into_iter().collect())
        };
        if selector.id().is_some() {
            return by_id(selector.id());
        }
        if text != "*"
            && let Some(ids) =
                self.by_name.get(text).or_else(|| self.by_name.get(text.strip_prefix('%')?))
        {
            return exact(ids.clone());
        }
        if !text.contains(['*', '?']) {
            return by_id(text.parse().ok());
        }
        let glob = WildMatch::new(text);
        let matching = self
            .functions
            .iter()
            .filter(|function| names_of(function).any(|name| glob.matches(name)));
        Matches { ids: matching.map(|function| function.id).collect(), is_glob: true }
    }

    /// Like [`Self::matches`], but matching nothing is an error that offers the nearest names.
    pub fn require(&self, selector: &Selector) -> Result<Matches, StepError> {
        let matches = self.matches(selector);
        if !matches.ids.is_empty() || *selector == Selector::everything() {
            return Ok(matches);
        }
        let nearest =
            nearest(selector.as_str(), self.functions.iter().map(|it| it.name.as_str()), 3);
        let hint = if nearest.is_empty() {
            "the module has no functions".to_owned()
        } else {
            format!("the nearest are {}", nearest.join(", "))
        };
        Err(StepError::NoMatch { selector: selector.clone(), hint })
    }

    /// Finds a function of a later module here. `keeps_ids` says whether the steps between the two do.
    pub fn trace_back(&self, later: &FunctionSummary, keeps_ids: bool) -> Option<Selector> {
        let has_name = !later.full_name.starts_with('%');
        let mut same_name = self.functions.iter().filter(|it| it.full_name == later.full_name);
        let function = match (same_name.next(), same_name.next()) {
            (Some(only), None) if has_name => Some(only),
            _ if keeps_ids => self.get(later.id),
            _ => None,
        };
        Some(self.selector_for(function?.id))
    }

    /// The most readable selector that picks this function alone.
    pub fn selector_for(&self, id: Id) -> Selector {
        let mut candidates = self.get(id).into_iter().flat_map(names_of).map(Selector::new);
        candidates
            .find(|it| !it.as_str().is_empty() && self.matches(it).ids == [id])
            .unwrap_or_else(|| Selector::new(format!("%{id}")))
    }
}
