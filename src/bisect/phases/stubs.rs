//! The steps that stub all but some functions of a module.

use crate::bisect::findings::Tidying;
use crate::ir::{CallGraph, Id, IdMap, IdSet, Module};
use crate::passes::{Stub, StubValue};
use crate::search::Reduction;
use crate::session::{FunctionTable, Selector, Step};

/// Stubs define their outputs: reading undefined memory would give false differences.
pub const PROBE_STUB: Stub = Stub { zero_outputs: true, value: StubValue::ZERO };
/// A bug that needs more functions than this, besides their callers, is not worth more probes.
const MOST_ROUNDS: usize = 10;

pub struct Stubs<'a> {
    graph: CallGraph<'a>,
    pub table: FunctionTable,
    pub tidying: Tidying,
    /// The functions that can be stubbed, callers first.
    pub order: Vec<Id>,
}

impl<'a> Stubs<'a> {
    pub fn new(module: &'a Module, tidying: Tidying) -> Self {
        let (graph, table) = (CallGraph::of(module), FunctionTable::of(module));
        let takes_part = |id: &Id| {
            table
                .get(*id)
                .is_some_and(|it| it.has_body && (!it.dead || tidying == Tidying::Nothing))
        };
        let order = graph.bottom_up().0.into_iter().rev().filter(takes_part).collect();
        Self { graph, table, tidying, order }
    }

    pub fn ids(&self, items: &[usize]) -> Vec<Id> {
        items.iter().map(|&item| self.order[item]).collect()
    }

    pub fn selectors(&self, functions: &[Id]) -> Vec<Selector> {
        functions.iter().map(|&id| self.table.selector_for(id)).collect()
    }

    /// A search whose items are positions in [`Self::order`], each of which may count by itself.
    pub fn flat_reduction(&self) -> Reduction {
        Reduction::of(self.order.len(), MOST_ROUNDS)
    }

    /// The same, where a function counts only if it is called.
    pub fn reduction(&self) -> Reduction {
        if self.tidying == Tidying::Nothing {
            return self.flat_reduction();
        }
        let items: IdMap<usize> =
            self.order.iter().enumerate().map(|(item, &id)| (id, item)).collect();
        let (item, dominators) =
            (|id: &Id| items.get(id).copied(), self.graph.immediate_dominators());
        let callers = |&id: &Id| self.graph.callers(id).iter().filter_map(item).collect();
        Reduction {
            dominators: self.order.iter().map(|id| item(dominators.get(id)?)).collect(),
            callers: self.order.iter().map(callers).collect(),
            ..self.flat_reduction()
        }
    }

    /// Only the functions that stay in the module need a stub.
    fn stubbed(&self, kept: &[Id]) -> Vec<Id> {
        let kept: IdSet = kept.iter().copied().collect();
        let mut pending =
            if self.tidying == Tidying::Nothing { self.order.clone() } else { self.graph.roots() };
        let mut present: IdSet = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let callees = self.graph.dependencies(id);
            pending.extend(callees.filter(|&callee| kept.contains(&id) && present.insert(callee)));
        }
        self.order.iter().copied().filter(|id| present.contains(id) && !kept.contains(id)).collect()
    }

    pub fn keeping(&self, kept: &[Id]) -> Vec<Step> {
        let functions = self.selectors(&self.stubbed(kept));
        let nop = (!functions.is_empty())
            .then_some(Step::Nop(crate::session::Stubs { functions, stub: PROBE_STUB }));
        nop.into_iter().chain(tidying_steps(self.tidying)).collect()
    }
}

pub fn tidying_steps(tidying: Tidying) -> Vec<Step> {
    match tidying {
        Tidying::Nothing => Vec::new(),
        Tidying::DeadFunctions => vec![Step::RemoveDeadFunctions],
        Tidying::Globals => vec![Step::RemoveDeadFunctions, Step::RemoveUnusedGlobals],
    }
}

pub fn stub_every_function(module: &Module) -> Vec<Step> {
    Stubs::new(module, Tidying::DeadFunctions).keeping(&[])
}
