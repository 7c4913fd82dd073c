//! What depends on the way that a branch goes: all that may be set before its paths meet again.

use rustc_hash::FxHashSet;

use super::{Action, BlockNumber, Event, Program, Region, Register, Target};
use crate::ir::immediate_post_dominators;

impl Program {
    /// For the branch that ends a block.
    pub fn region(&self, block: BlockNumber) -> &Region {
        let own = &self.blocks[block as usize];
        own.region.get_or_init(|| {
            let function = &self.functions[own.function];
            let tree = function.post_dominators.get_or_init(|| self.post_dominators(own.function));
            let after = tree[block as usize - function.blocks.start];
            let rejoin = after.map(|position| (position + function.blocks.start) as BlockNumber);
            self.effects(own.function, own.successors.to_vec(), rejoin)
        })
    }

    /// For the whole entry point.
    pub fn everything(&self) -> &Region {
        self.blocks[0].region.get_or_init(|| self.effects(0, vec![0], None))
    }

    /// By position in the function.
    fn post_dominators(&self, function: usize) -> Vec<Option<usize>> {
        let range = self.functions[function].blocks.clone();
        let blocks = &self.blocks[range.clone()];
        immediate_post_dominators(blocks.len(), |block| {
            blocks[block].successors.iter().map(|&successor| successor as usize - range.start)
        })
    }

    fn effects(
        &self,
        function: usize,
        mut pending: Vec<BlockNumber>,
        rejoin: Option<BlockNumber>,
    ) -> Region {
        let mut region = Region { rejoin, ..Region::default() };
        let mut seen: FxHashSet<BlockNumber> = rejoin.into_iter().collect();
        let mut targets = Vec::new();
        let globals = self.variables.iter().filter(|variable| variable.is_global);
        let globals: FxHashSet<Register> = globals.flat_map(|it| it.registers.clone()).collect();
        while let Some(number) = pending.pop() {
            if !seen.insert(number) {
                continue;
            }
            let block = &self.blocks[number as usize];
            pending.extend(&block.successors);
            targets.extend(&block.writes);
            // A callee's own registers are dead once it has returned.
            let outlives = |register: &&Register| {
                if block.function == function {
                    **register < self.first_temporary
                } else {
                    globals.contains(register)
                }
            };
            for op in &self.ops[block.ops.clone()] {
                region.registers.extend(op.results.iter().filter(outlives));
                match op.action {
                    Action::Call(callee) => {
                        pending.push(self.functions[callee].blocks.start as BlockNumber)
                    }
                    Action::Pause(Event::Barrier) => {}
                    Action::Kill | Action::Demote | Action::Pause(_) => {
                        region.decides_everything = true
                    }
                    _ => {}
                }
            }
        }
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            let variables = match target {
                Target::Variable(number) => &self.variables[number..=number],
                Target::AnyVariable => &self.variables,
                _ => &[],
            };
            region.registers.extend(variables.iter().flat_map(|it| it.registers.clone()));
            region.objects.extend(self.objects_of(target));
        }
        region.registers.sort_unstable();
        region.registers.dedup();
        region.objects.sort_unstable();
        region.objects.dedup();
        region
    }
}
