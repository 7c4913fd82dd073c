//! Who calls whom.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rspirv::spirv::Op;

use super::dominators::immediate_dominators;
use super::{Function, Id, IdMap, IdSet, Module};

/// An `OpFunctionCall` and the function that it stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub caller: Id,
    pub callee: Id,
    /// The call's result id.
    pub call: Id,
}

pub struct CallGraph<'a> {
    module: &'a Module,
    positions: IdMap<usize>,
    sites_by_callee: IdMap<Vec<CallSite>>,
}

impl<'a> CallGraph<'a> {
    pub fn of(module: &'a Module) -> Self {
        let mut positions = IdMap::default();
        let mut sites_by_callee = IdMap::<Vec<CallSite>>::default();
        for (position, function) in module.functions.iter().enumerate() {
            let caller = function.id();
            positions.entry(caller).or_insert(position);
            for call in function.calls() {
                sites_by_callee.entry(call.callee).or_default().push(CallSite {
                    caller,
                    callee: call.callee,
                    call: call.id,
                });
            }
        }
        Self { module, positions, sites_by_callee }
    }

    /// Where a function stands in [`Module::functions`].
    pub fn position(&self, id: Id) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub fn function(&self, id: Id) -> Option<&'a Function> {
        Some(&self.module.functions[self.position(id)?])
    }

    /// The calls of a function, in file order.
    pub fn sites_of(&self, callee: Id) -> &[CallSite] {
        self.sites_by_callee.get(&callee).map_or(&[], Vec::as_slice)
    }

    /// The distinct callers of a function, in file order.
    pub fn callers(&self, callee: Id) -> Vec<Id> {
        let mut callers: Vec<Id> = self.sites_of(callee).iter().map(|site| site.caller).collect();
        callers.dedup();
        callers
    }

    /// The functions that one calls or otherwise names, repeats included.
    pub fn dependencies(&self, id: Id) -> impl Iterator<Item = Id> {
        let named = self.function(id).into_iter().flat_map(Function::references);
        named.filter(|id| self.positions.contains_key(id))
    }

    /// The functions that can be entered from outside: entry points, exports, function pointers.
    pub fn roots(&self) -> Vec<Id> {
        let globals = &self.module.globals;
        let mut named: IdSet = globals.entry_points().iter().map(|entry| entry.function).collect();
        for instruction in globals.instructions() {
            let describes_only = instruction.annotated_id().is_some()
                || instruction.is(Op::GroupDecorate)
                || instruction.is_non_semantic();
            if !describes_only {
                instruction.for_each_possible_use(|id| {
                    if self.positions.contains_key(&id) {
                        named.insert(id);
                    }
                });
            }
        }
        let ids = self.module.functions.iter().map(|function| function.id());
        ids.filter(|&id| named.contains(&id) || globals.linkage(id).is_exported()).collect()
    }

    /// The given functions and all that they depend on.
    pub fn reachable(&self, from: impl IntoIterator<Item = Id>) -> IdSet {
        let mut pending: Vec<Id> = from.into_iter().collect();
        let mut reached: IdSet = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            pending.extend(self.dependencies(id).filter(|&next| reached.insert(next)));
        }
        reached
    }

    pub fn live(&self) -> IdSet {
        self.reachable(self.roots())
    }

    /// Node numbers are positions; one more node, the last, leads to every root.
    fn graph(&self) -> (DiGraph<Id, ()>, NodeIndex) {
        let mut graph = DiGraph::new();
        for function in &self.module.functions {
            graph.add_node(function.id());
        }
        let outside = graph.add_node(Id::INVALID);
        let node = |id| self.position(id).map(NodeIndex::new);
        for (position, function) in self.module.functions.iter().enumerate() {
            graph.extend_with_edges(
                self.dependencies(function.id())
                    .filter_map(node)
                    .map(|to| (NodeIndex::new(position), to)),
            );
        }
        graph.extend_with_edges(
            self.roots().into_iter().filter_map(node).map(|root| (outside, root)),
        );
        (graph, outside)
    }

    /// Every function, callees before callers, and the set of those that are on a cycle.
    pub fn bottom_up(&self) -> (Vec<Id>, IdSet) {
        let (graph, outside) = self.graph();
        let mut order = Vec::new();
        let mut recursive = IdSet::default();
        for component in kosaraju_scc(&graph) {
            for &node in component.iter().filter(|&&node| node != outside) {
                order.push(graph[node]);
                if component.len() > 1 || graph.contains_edge(node, node) {
                    recursive.insert(graph[node]);
                }
            }
        }
        (order, recursive)
    }

    /// For each live function, the nearest function that every path to it passes through.
    pub fn immediate_dominators(&self) -> IdMap<Id> {
        let (graph, outside) = self.graph();
        let successors = |node| graph.neighbors(NodeIndex::new(node)).map(NodeIndex::index);
        let tree = immediate_dominators(graph.node_count(), outside.index(), successors);
        let parent =
            |node: NodeIndex| tree[node.index()].map(NodeIndex::new).filter(|&it| it != outside);
        graph.node_indices().filter_map(|node| Some((graph[node], graph[parent(node)?]))).collect()
    }
}
