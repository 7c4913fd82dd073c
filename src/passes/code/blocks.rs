//! A function as a list of blocks, and the repairs that it needs once an edge has gone.

use super::rewriter::{Result, refuse};
use crate::ir::spirv::Op;
use crate::ir::{Dominance, Flow, Id, IdSet, Instruction, words};

pub struct Blocks {
    signature: Vec<Instruction>,
    /// Each runs from its label to its terminator.
    pub blocks: Vec<Vec<Instruction>>,
}

pub fn label_of(block: &[Instruction]) -> Id {
    block.first().and_then(Instruction::result).unwrap_or(Id::INVALID)
}

/// The flow of a function's whole code, so that its positions are those of the code.
pub fn flow_of(code: &[Instruction]) -> Flow {
    Flow::of(&code[..code.len().saturating_sub(1)])
}

/// For each block, the header of the innermost construct around it. A header lies outside its own.
pub fn enclosing_headers(flow: &Flow) -> Vec<Option<usize>> {
    let (mut headers, mut seen) = (vec![None; flow.blocks.len()], vec![false; flow.blocks.len()]);
    let mut pending = Vec::from_iter((!flow.blocks.is_empty()).then_some(0));
    while let Some(index) = pending.pop() {
        let (block, outer) = (&flow.blocks[index], headers[index]);
        seen[index] = true;
        let inner = block.merge.map_or(outer, |_| Some(index));
        // A header claims its merge block before any branch inside it can.
        let inside = block.continue_target.iter().chain(&block.successors).map(|&to| (to, inner));
        for (to, header) in block.merge.map(|to| (to, outer)).into_iter().chain(inside) {
            if !std::mem::replace(&mut seen[to], true) {
                headers[to] = header;
                pending.push(to);
            }
        }
    }
    headers
}

/// For each block, whether a construct has it as its merge block or its continue target.
pub fn named(flow: &Flow) -> Vec<bool> {
    let mut is_named = vec![false; flow.blocks.len()];
    let all = flow.blocks.iter().flat_map(|it| [it.merge, it.continue_target]).flatten();
    all.for_each(|block| is_named[block] = true);
    is_named
}

/// Whether the result of `code[definition]` can be used at `code[user]`.
pub fn is_available(flow: &Flow, dominance: &Dominance, definition: usize, user: usize) -> bool {
    let block_of = |at| flow.blocks.partition_point(|it| it.code.start <= at).checked_sub(1);
    match (block_of(definition), block_of(user)) {
        (Some(above), Some(below)) if above != below => dominance.dominates(above, below),
        _ => definition < user,
    }
}

impl Blocks {
    pub fn of(code: &[Instruction]) -> Result<Self> {
        let flow = flow_of(code);
        let (true, Some(entry)) = (flow.is_well_formed, flow.blocks.first()) else {
            return refuse("the function has no body, or its blocks are malformed");
        };
        let blocks = flow.blocks.iter().map(|it| code[it.code.clone()].to_vec()).collect();
        Ok(Self { signature: code[..entry.code.start].to_vec(), blocks })
    }

    pub fn to_code(&self) -> Vec<Instruction> {
        let code = self.signature.iter().chain(self.blocks.iter().flatten()).cloned();
        code.chain([Instruction::new(Op::FunctionEnd, &[])]).collect()
    }

    pub fn flow(&self) -> Flow {
        Flow::of_blocks(&self.blocks)
    }

    pub fn terminator(&self, block: usize) -> &Instruction {
        &self.blocks[block][self.blocks[block].len() - 1]
    }

    pub fn set_terminator(&mut self, block: usize, terminator: Instruction) {
        self.blocks[block].pop();
        self.blocks[block].push(terminator);
    }

    /// The block no longer heads a construct, and goes straight on.
    pub fn go_straight(&mut self, block: usize, to: Id) {
        self.blocks[block].retain(|it| !it.is_merge());
        self.set_terminator(block, Instruction::branch(to));
    }

    /// Removes what control cannot reach, but for the empty blocks that constructs must still name.
    pub fn prune(&mut self) -> Result<()> {
        let flow = self.flow();
        let reached = flow.reachable(|_| false);
        let mut stand_ins = vec![None; reached.len()];
        for block in flow.blocks.iter().zip(&reached).filter_map(|(it, is)| is.then_some(it)) {
            if let Some(merge) = block.merge {
                stand_ins[merge].get_or_insert(Instruction::new(Op::Unreachable, &[]));
            }
            if let Some(target) = block.continue_target {
                stand_ins[target] = Some(Instruction::branch(block.label));
            }
        }
        let blocks = std::mem::take(&mut self.blocks).into_iter().zip(reached).zip(stand_ins);
        self.blocks = Vec::from_iter(blocks.filter_map(|((block, is_reached), stand_in)| {
            if is_reached { Some(block) } else { Some(vec![block[0].clone(), stand_in?]) }
        }));
        let flow = self.flow();
        let dominance = Dominance::of(&flow);
        self.mend_phis(&flow, &dominance);
        for (index, block) in flow.blocks.iter().enumerate() {
            let is_back_edge =
                |&from: &usize| dominance.dominates(index, from) || !dominance.is_reachable(from);
            if block.continue_target.is_some() && !block.predecessors.iter().any(is_back_edge) {
                return refuse(format!("the loop at %{} would have no way back", block.label));
            }
        }
        // With fewer edges a block can gain a dominator, which must come before it.
        if (0..self.blocks.len()).any(|it| dominance.parent(it) > Some(it)) {
            let order = flow.structured_order().into_iter();
            self.blocks = order.map(|it| std::mem::take(&mut self.blocks[it])).collect();
        }
        Ok(())
    }

    fn mend_phis(&mut self, flow: &Flow, dominance: &Dominance) {
        for (code, block) in self.blocks.iter_mut().zip(&flow.blocks) {
            let labels = |is_reached| {
                let from = block.predecessors.iter().copied();
                from.filter(move |&it| dominance.is_reachable(it) == is_reached)
                    .map(|it| flow.blocks[it].label)
            };
            for phi in code.iter_mut().filter(|it| it.is(Op::Phi)) {
                let reached: IdSet = labels(true).collect();
                let pairs = phi.ids().as_chunks::<2>().0.iter();
                let mut pairs: Vec<_> =
                    pairs.filter(|it| reached.contains(&it[1])).copied().collect();
                let any = pairs.first().map_or(Id::INVALID, |[value, _]| *value);
                pairs.extend(labels(false).map(|label| [any, label]));
                let head = &phi.words()[..phi.words().len().min(2)];
                *phi = phi.with_words(&words![head, pairs.as_flattened()]);
            }
        }
    }

    /// Joins each block to its only predecessor, where the constructs allow that.
    pub fn join(&mut self, is_spared: impl Fn(Id) -> bool) {
        let flow = self.flow();
        let is_named = named(&flow);
        for first in 0..flow.blocks.len() {
            let mut last = first;
            while !self.blocks[first].is_empty() && self.terminator(first).is(Op::Branch) {
                let Some(&next) = flow.blocks[last].successors.first() else { break };
                let block = &flow.blocks[next];
                let heads_loop = flow.blocks[first].continue_target.is_some();
                if next <= last
                    || block.predecessors.len() != 1
                    || is_named[next]
                    || is_spared(block.label)
                    || self.blocks[next].iter().any(|it| it.is(Op::Phi))
                    || heads_loop && (block.merge.is_some() || block.successors.is_empty())
                {
                    break;
                }
                let rest = std::mem::take(&mut self.blocks[next]);
                let code = &mut self.blocks[first];
                code.pop();
                let merge =
                    if heads_loop { code.iter().rposition(Instruction::is_merge) } else { None };
                let merge = merge.map(|at| code.remove(at));
                code.extend(rest.into_iter().skip(1));
                code.splice(code.len() - 1..code.len() - 1, merge);
                last = next;
            }
            if last != first {
                for &to in flow.blocks[last].successors.iter() {
                    rename_edge(
                        &mut self.blocks[to],
                        flow.blocks[last].label,
                        flow.blocks[first].label,
                    );
                }
            }
        }
        self.blocks.retain(|block| !block.is_empty());
    }
}

/// Tells the phis in some code that what came from one block now comes from another.
pub fn rename_edge(code: &mut [Instruction], old: Id, new: Id) {
    for phi in code.iter_mut().filter(|it| it.is(Op::Phi)) {
        phi.map_ids(|id| if id == old { new } else { id });
    }
}
