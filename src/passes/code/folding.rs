//! Straightens the control flow around branches whose outcome is known.

use super::blocks::{Blocks, enclosing_headers};
use super::rewriter::Result;
use crate::ir::spirv::Op;
use crate::ir::{Dominance, Flow, Globals, Id, IdMap, Instruction, words};

/// For some blocks, by label, the one successor that is taken.
pub type Decisions = IdMap<Id>;

/// Where a branch on a constant goes.
pub fn constant_target(globals: &Globals, terminator: &Instruction) -> Option<Id> {
    let targets = terminator.successors();
    match (terminator.op(), globals.op_of(terminator.id(0))) {
        (Op::Branch, _) => None,
        _ if targets.iter().all(|it| *it == targets[0]) => targets.first().copied(),
        (Op::BranchConditional, Op::ConstantTrue) => targets.first().copied(),
        (Op::BranchConditional, Op::ConstantFalse | Op::ConstantNull) => targets.get(1).copied(),
        (Op::Switch, Op::Constant) => {
            let value = globals.definition(terminator.id(0))?.ids();
            let mut cases = terminator.ids_from(2).chunks_exact(value.len() + 1);
            Some(cases.find(|it| it.starts_with(value)).map_or(targets[0], |it| it[value.len()]))
        }
        _ => None,
    }
}

/// Takes out the edges that are never taken, and the constructs that this leaves with no purpose.
/// A branch that structured control flow cannot do without stays, on its constant.
pub fn fold(blocks: &mut Blocks, decisions: &Decisions) -> Result<()> {
    loop {
        blocks.prune()?;
        let shape = FlowSnapshot::of(blocks.flow());
        let mut has_changed = false;
        for index in (0..shape.flow.blocks.len()).filter(|&it| shape.dominance.is_reachable(it)) {
            has_changed |= shape.fold_block(blocks, index, decisions);
        }
        if !has_changed {
            return Ok(());
        }
    }
}

/// A function's control flow before a round of folding. Edges only go, so what it allows stays so.
pub struct FlowSnapshot {
    pub flow: Flow,
    pub dominance: Dominance,
    pub headers: Vec<Option<usize>>,
}

impl FlowSnapshot {
    pub fn of(flow: Flow) -> Self {
        Self { dominance: Dominance::of(&flow), headers: enclosing_headers(&flow), flow }
    }

    /// The only successor that is ever taken.
    fn target(&self, index: usize, decisions: &Decisions) -> Option<usize> {
        let block = &self.flow.blocks[index];
        match (&block.successors[..], decisions.get(&block.label)) {
            (&[only], _) => Some(only),
            (all, Some(to)) => all.iter().copied().find(|&it| self.flow.blocks[it].label == *to),
            (_, None) => None,
        }
    }

    pub fn reached_from(&self, index: usize) -> impl Iterator<Item = usize> {
        let all = self.flow.blocks[index].predecessors.iter().copied();
        all.filter(|&it| self.dominance.is_reachable(it))
    }

    /// Whether at most one of these blocks leaves a construct, and needs no construct to do so.
    fn is_plain_exit(&self, header: usize, exits: Vec<usize>, latch: Option<usize>) -> bool {
        exits.len() <= 1
            && exits.into_iter().all(|it| {
                let block = &self.flow.blocks[it];
                (it == header || self.headers[it] == Some(header) && block.merge.is_none())
                    && (block.successors.len() == 1 || Some(it) == latch)
            })
    }

    fn fold_block(&self, blocks: &mut Blocks, index: usize, decisions: &Decisions) -> bool {
        let block = &self.flow.blocks[index];
        if block.continue_target.is_some() && self.dissolve_loop(blocks, index, decisions) {
            return true;
        }
        let is_open =
            decisions.contains_key(&block.label) && !blocks.terminator(index).is(Op::Branch);
        if !is_open {
            return false;
        }
        let Some(to) = self.target(index, decisions) else { return false };
        let label = self.flow.blocks[to].label;
        if block.continue_target.is_none()
            && let Some(merge) = block.merge
        {
            if blocks.terminator(index).is(Op::Switch) && blocks.terminator(index).args().len() > 2
            {
                let switch = blocks.terminator(index);
                blocks.set_terminator(index, switch.with_words(&words![switch.id(0), label]));
                return true;
            }
            let is_taken = |&it: &usize| to != merge && self.dominance.dominates(to, it);
            let exits = self.reached_from(merge).filter(is_taken).collect();
            let is_plain = self.is_plain_exit(index, exits, None);
            is_plain.then(|| blocks.go_straight(index, label));
            return is_plain;
        }
        let loses_back_edge = block.successors.iter().any(|&it| {
            it != to
                && self.flow.blocks[it].continue_target.is_some()
                && self.dominance.dominates(it, index)
        });
        (!loses_back_edge).then(|| blocks.set_terminator(index, Instruction::branch(label)));
        !loses_back_edge
    }

    /// A loop that never goes round, and is left in one place, becomes straight code.
    fn dissolve_loop(&self, blocks: &mut Blocks, header: usize, decisions: &Decisions) -> bool {
        let block = &self.flow.blocks[header];
        let (Some(merge), Some(continuing)) = (block.merge, block.continue_target) else {
            return false;
        };
        let latch = self.reached_from(header).find(|&it| self.dominance.dominates(header, it));
        let continues = if continuing == header {
            Default::default()
        } else {
            self.reached_from(continuing).collect()
        };
        let is_straight = latch.is_none_or(|it| self.target(it, decisions) == Some(merge))
            && (block.successors.len() == 1 || latch == Some(header))
            && self.is_plain_exit(header, self.reached_from(merge).collect(), latch)
            && self.is_plain_exit(header, continues, None);
        if is_straight {
            let exit = self.flow.blocks[merge].label;
            if let Some(latch) = latch {
                blocks.set_terminator(latch, Instruction::branch(exit));
            }
            blocks.blocks[header].retain(|it| !it.is_merge());
        }
        is_straight
    }
}
