//! Finds the branches that kept an invocation from setting a variable.

use super::recording::{Moment, Recording};
use crate::ir::spirv::Op;
use crate::ir::{Id, Index, Instruction};

impl Recording {
    /// The branches before a moment whose other way has code that may store to a variable. For an
    /// output, a way that was taken straight to a return counts too.
    pub(super) fn branches_around_stores(
        &self,
        index: &Index<'_>,
        variable: Id,
        before: Moment,
    ) -> Vec<Moment> {
        let mut seen = rustc_hash::FxHashSet::default();
        let moments = self.span().start..before;
        moments
            .filter(|&moment| {
                let is_branch = self
                    .instruction(moment)
                    .is_some_and(|it| it.is(Op::BranchConditional) || it.is(Op::Switch));
                is_branch
                    && seen.insert((self.site(moment), self.site(moment + 1)))
                    && self.skips_store(index, variable, moment).unwrap_or(false)
            })
            .collect()
    }

    fn skips_store(&self, index: &Index<'_>, variable: Id, branch: Moment) -> Option<bool> {
        let (site, taken) = (self.site(branch)?, self.site(branch + 1)?.index as usize);
        let code = self.module.function_at(site)?.code();
        let position = |label: Id| Some(self.module.site_of(label)?.index as usize);
        let mut starts = Vec::new();
        code[site.index as usize].for_each_use(|id| {
            if index.definition(id).is_some_and(|it| it.is(Op::Label)) {
                starts.extend(position(id));
            }
        });
        // Each way runs up to the next, and the last to the merge block.
        let merge = code[..site.index as usize].last().filter(|it| it.is(Op::SelectionMerge));
        starts.extend(merge.and_then(|merge| position(merge.id(0))));
        starts.sort_unstable();
        let mut skipped = Vec::new();
        for way in starts.windows(2).map(|ends| ends[0]..ends[1]) {
            if !way.contains(&taken) {
                skipped.push(way);
            } else if code[way.clone()]
                .last()
                .is_some_and(|it| it.is(Op::Return) || it.is(Op::ReturnValue))
            {
                skipped.push(way.end..code.len());
            }
        }
        Some(
            skipped
                .into_iter()
                .flat_map(|way| &code[way])
                .any(|it| self.may_store(index, it, variable)),
        )
    }

    fn may_store(&self, index: &Index<'_>, instruction: &Instruction, variable: Id) -> bool {
        let leads_there = |pointer: Id| {
            let bases = std::iter::successors(Some(pointer), |&id| {
                index
                    .definition(id)
                    .filter(|it| it.is(Op::AccessChain) || it.is(Op::InBoundsAccessChain))
                    .map(|it| it.id(0))
            });
            bases.take(64).any(|base| base == variable)
        };
        let stores = |it: &Instruction| it.is_store() && leads_there(it.id(0));
        if !instruction.is(Op::FunctionCall) {
            return stores(instruction);
        }
        instruction.ids_from(1).iter().copied().any(leads_there)
            || self
                .module
                .function(instruction.id(0))
                .is_some_and(|callee| callee.code().iter().any(stores))
    }
}
