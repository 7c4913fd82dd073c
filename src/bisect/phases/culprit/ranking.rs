//! Ranks the needed functions by what the probes showed.

use super::examination::Standing;
use crate::bisect::findings::{Confidence, Needed};
use crate::ir::spirv::Op;
use crate::ir::{CallGraph, Id, IdMap, IdSet, Module};

pub struct Ranking<'a> {
    /// The reproducer.
    module: &'a Module,
    graph: CallGraph<'a>,
    needed: &'a Needed,
    pub standings: IdMap<Standing>,
}

impl<'a> Ranking<'a> {
    pub fn new(module: &'a Module, needed: &'a Needed) -> Self {
        Self { module, graph: CallGraph::of(module), needed, standings: IdMap::default() }
    }

    pub fn is(&self, id: Id, standing: Standing) -> bool {
        self.standings.get(&id) == Some(&standing)
    }

    pub fn holds_fault(&self, id: Id) -> bool {
        self.standings.get(&id).is_some_and(|it| it.holds_fault())
    }

    /// The needed functions that one calls, directly or not.
    pub fn below(&self, id: Id) -> Vec<Id> {
        let reached = self.graph.reachable([id]);
        let needed = self.needed.functions.iter().copied();
        needed.filter(|other| *other != id && reached.contains(other)).collect()
    }

    /// Whether a function's result depends on nothing, so that it can only be supplying a constant.
    fn is_constant(&self, id: Id) -> bool {
        let Some(function) = self.module.function(id) else { return false };
        let parameters: IdSet = function.parameters().filter_map(|it| it.result()).collect();
        function.body().iter().filter(|it| !it.is_non_semantic()).all(|instruction| {
            let mut is_closed = !instruction.is(Op::FunctionCall) && !instruction.is(Op::LoopMerge);
            instruction.for_each_use(|used| {
                is_closed &= !parameters.contains(&used)
                    && !self.module.globals.definition(used).is_some_and(|it| it.is_variable())
            });
            is_closed
        })
    }

    /// Likeliest first. There are none if the probes cleared every function.
    pub fn culprits(&self) -> (Vec<Id>, Confidence) {
        let needed = || self.needed.functions.iter().rev().copied();
        let holders: Vec<Id> = needed().filter(|&id| self.holds_fault(id)).collect();
        // Below a function that holds the fault, or anywhere if none does, these could still be it.
        let in_question: IdSet = if holders.is_empty() {
            needed().collect()
        } else {
            holders.iter().flat_map(|&id| self.below(id)).collect()
        };
        let is_open = |id: Id| {
            let supplies_constant = self.is_constant(id) && !self.is(id, Standing::Unexamined);
            in_question.contains(&id) && !self.is(id, Standing::Feeder) && !supplies_constant
        };
        let mut open: Vec<Id> = needed()
            .filter(|&id| is_open(id) && !self.below(id).into_iter().any(is_open))
            .collect();
        open.sort_by_key(|&id| (self.needed.unsure.contains(&id), self.is_constant(id)));
        let are_isolated = holders.iter().all(|&id| self.is(id, Standing::Isolated));
        let confidence = match (holders.as_slice(), open.as_slice()) {
            ([_, ..], []) if are_isolated => Confidence::Isolated,
            ([_], []) | ([], [_]) => Confidence::Likely,
            _ => Confidence::Undecided,
        };
        ([open, holders].concat(), confidence)
    }
}
