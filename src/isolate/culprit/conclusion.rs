//! Ranks the needed functions by what the probes showed.

use super::{Examination, Standing};
use crate::ir::spirv::Op;
use crate::ir::{CallGraph, Id, IdSet};
use crate::isolate::report::Confidence;
use crate::passes::name_list;

impl Examination<'_, '_> {
    /// Whether a function's result depends on nothing, so that it can only be supplying a constant.
    fn is_constant(&self, id: Id) -> bool {
        let Some(function) = self.narrowed.module.function(id) else { return false };
        let globals = &self.narrowed.module.globals;
        let parameters: IdSet = function.parameters().filter_map(|it| it.result()).collect();
        function.body().iter().filter(|it| !it.is_non_semantic()).all(|instruction| {
            let mut is_closed = !instruction.is(Op::FunctionCall) && !instruction.is(Op::LoopMerge);
            instruction.for_each_use(|used| {
                is_closed &= !parameters.contains(&used)
                    && !globals.definition(used).is_some_and(|it| it.is_variable())
            });
            is_closed
        })
    }

    pub(super) fn conclude(&mut self, graph: &CallGraph) -> Vec<Id> {
        let standing = |id: &Id| self.standings.get(id).copied();
        let needed = || self.narrowed.needed.iter().rev().copied();
        let holders: Vec<Id> =
            needed().filter(|id| standing(id).is_some_and(Standing::holds_fault)).collect();
        // Below a function that holds the fault, or anywhere if none does, these could still be it.
        let in_question: IdSet = if holders.is_empty() {
            needed().collect()
        } else {
            holders.iter().flat_map(|&id| self.below(graph, id)).collect()
        };
        let is_open = |id: &Id| {
            let supplies_constant =
                self.is_constant(*id) && standing(id) != Some(Standing::Unexamined);
            in_question.contains(id) && standing(id) != Some(Standing::Feeder) && !supplies_constant
        };
        let mut open: Vec<Id> = needed()
            .filter(|id| is_open(id) && !self.below(graph, *id).iter().any(is_open))
            .collect();
        open.sort_by_key(|&id| (self.narrowed.unsure.contains(&id), self.is_constant(id)));
        let confidence = match (holders.as_slice(), open.as_slice()) {
            (_, [])
                if !holders.is_empty()
                    && holders.iter().all(|id| standing(id) == Some(Standing::Isolated)) =>
            {
                Confidence::Isolated
            }
            ([_], []) | ([], [_]) => Confidence::Likely,
            _ => Confidence::Undecided,
        };
        let mut culprits = [open, holders].concat();
        if culprits.is_empty() {
            culprits.extend(needed().filter(|&id| self.below(graph, id).is_empty()));
        }
        self.explain(&culprits, confidence);
        culprits
    }

    fn explain(&mut self, culprits: &[Id], confidence: Confidence) {
        let names = name_list(self.hunt.module, culprits);
        self.hunt.report.confidence = Some(confidence);
        if confidence == Confidence::Undecided {
            self.record(format!(
                "The probes cannot tell which of {names} is at fault: the bug shows only with \
                 them together."
            ));
        } else if culprits.iter().all(|id| self.standings.get(id) == Some(&Standing::Unexamined)) {
            self.record(format!(
                "{names} is the deepest function that no stub can stand in for. A caller that \
                 goes wrong only on its exact result cannot be ruled out."
            ));
        }
        let unsure: Vec<Id> = culprits
            .iter()
            .copied()
            .filter(|id| {
                self.narrowed.unsure.contains(id)
                    && !self.standings.get(id).is_some_and(|it| it.holds_fault())
            })
            .collect();
        if !unsure.is_empty() {
            self.hunt.report.doubt(format!(
                "{} may be innocent: with that stubbed, the candidate could not be judged",
                name_list(self.hunt.module, &unsure)
            ));
        }
    }
}
