//! The module with all but some functions stubbed, as steps that an options file can hold.

use std::sync::Arc;

use super::Result;
use crate::ir::{CallGraph, Id, IdMap, IdSet, Module};
use crate::passes::{Stub, StubValue};
use crate::search::Reduction;
use crate::session::{ExternalTools, FunctionTable, Step, apply_all};

/// Stubs define their outputs: reading undefined memory would give false differences.
pub const PROBE_STUB: Stub = Stub { zero_outputs: true, value: StubValue::ZERO };
/// A bug that needs more functions than this, besides their callers, is not worth more probes.
const MOST_ROUNDS: usize = 10;

/// What is removed from a variant after stubbing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tidying {
    Nothing,
    DeadFunctions,
    /// Unused declarations too, so that one at fault goes with the functions that use it.
    Globals,
}

pub struct Variants {
    pub module: Module,
    pub table: FunctionTable,
    pub tidying: Tidying,
    /// The functions that can be stubbed, callers first.
    pub order: Vec<Id>,
    tools: Arc<ExternalTools>,
}

impl Variants {
    pub fn new(module: &Module, tidying: Tidying, tools: &Arc<ExternalTools>) -> Self {
        let table = FunctionTable::of(module);
        let takes_part = |id: &Id| {
            table
                .get(*id)
                .is_some_and(|it| it.has_body && (!it.dead || tidying == Tidying::Nothing))
        };
        let order =
            CallGraph::of(module).bottom_up().0.into_iter().rev().filter(takes_part).collect();
        Self { module: module.clone(), table, tidying, order, tools: tools.clone() }
    }

    pub fn ids(&self, items: &[usize]) -> Vec<Id> {
        items.iter().map(|&item| self.order[item]).collect()
    }

    /// A search whose items are positions in [`Self::order`].
    pub fn reduction(&self) -> Reduction {
        if self.tidying == Tidying::Nothing {
            return Reduction::of(self.order.len(), MOST_ROUNDS);
        }
        let graph = CallGraph::of(&self.module);
        let items: IdMap<usize> =
            self.order.iter().enumerate().map(|(item, &id)| (id, item)).collect();
        let dominators = graph.immediate_dominators();
        Reduction {
            dominators: self
                .order
                .iter()
                .map(|id| items.get(dominators.get(id)?).copied())
                .collect(),
            callers: self
                .order
                .iter()
                .map(|&id| {
                    graph.callers(id).iter().filter_map(|it| items.get(it).copied()).collect()
                })
                .collect(),
            ..Reduction::of(self.order.len(), MOST_ROUNDS)
        }
    }

    pub fn nop(&self, functions: &[Id], stub: Stub) -> Step {
        Step::Nop {
            functions: functions.iter().map(|&id| self.table.selector_for(id)).collect(),
            stub,
        }
    }

    /// Only the functions that stay in the module need a stub.
    fn stubbed(&self, kept: &[Id]) -> Vec<Id> {
        let (graph, kept) = (CallGraph::of(&self.module), kept.iter().copied().collect::<IdSet>());
        let mut pending =
            if self.tidying == Tidying::Nothing { self.order.clone() } else { graph.roots() };
        let mut present: IdSet = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            pending.extend(
                graph
                    .dependencies(id)
                    .filter(|&callee| kept.contains(&id) && present.insert(callee)),
            );
        }
        self.order.iter().copied().filter(|id| present.contains(id) && !kept.contains(id)).collect()
    }

    pub fn steps(&self, kept: &[Id]) -> Vec<Step> {
        let stubbed = self.stubbed(kept);
        let nop = (!stubbed.is_empty()).then(|| self.nop(&stubbed, PROBE_STUB));
        nop.into_iter().chain(self.tidying_steps()).collect()
    }

    pub fn tidying_steps(&self) -> Vec<Step> {
        match self.tidying {
            Tidying::Nothing => Vec::new(),
            Tidying::DeadFunctions => vec![Step::RemoveDeadFunctions],
            Tidying::Globals => vec![Step::RemoveDeadFunctions, Step::RemoveUnusedGlobals],
        }
    }

    pub fn apply(&self, steps: &[Step], module: &Module) -> Result<Module> {
        Ok(apply_all(steps, module, &self.tools)?.module)
    }

    pub fn keeping(&self, kept: &[Id]) -> Result<Module> {
        self.apply(&self.steps(kept), &self.module)
    }
}
