//! The blocks of a function body, their edges and the constructs that they lie in.

use std::ops::Range;

use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::dominators::immediate_post_dominators;
use super::{Id, IdMap, Instruction};

type Edges = SmallVec<[usize; 2]>;

pub struct Block {
    pub label: Id,
    /// From the label to the terminator, both included.
    pub code: Range<usize>,
    /// Distinct blocks, by index.
    pub successors: Edges,
    pub predecessors: Edges,
    pub merge: Option<usize>,
    pub continue_target: Option<usize>,
    /// Whether the block heads a loop or a switch, whose merge a `break` can reach.
    is_breakable: bool,
}

/// Where a block lies. A header lies outside its own construct.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nesting {
    pub depth: u32,
    /// The header of the innermost loop or switch.
    pub breakable: Option<usize>,
    pub in_continue: bool,
}

pub struct Flow {
    pub blocks: Vec<Block>,
    /// Whether every block has a terminator, and every label is defined exactly once.
    pub is_well_formed: bool,
}

impl Flow {
    /// Only its edges and constructs hold, not its positions.
    pub fn of_blocks(blocks: &[Vec<Instruction>]) -> Self {
        let shapes = |it: &&Instruction| it.is(Op::Label) || it.is_merge() || it.is_terminator();
        Self::of(&Vec::from_iter(blocks.iter().flatten().filter(shapes).cloned()))
    }

    pub fn of(body: &[Instruction]) -> Self {
        let starts: Vec<usize> = (0..body.len()).filter(|&at| body[at].is(Op::Label)).collect();
        let label_at = |start: usize| body[start].result_id();
        let indices: IdMap<usize> =
            starts.iter().enumerate().map(|(index, &start)| (label_at(start), index)).collect();
        let mut is_well_formed = indices.len() == starts.len();
        let mut blocks = Vec::with_capacity(starts.len());
        for (index, &start) in starts.iter().enumerate() {
            let limit = starts.get(index + 1).copied().unwrap_or(body.len());
            let last = (start..limit).find(|&at| body[at].is_terminator());
            is_well_formed &= last
                .is_some_and(|last| body[last + 1..limit].iter().all(Instruction::is_non_semantic));
            let last = last.unwrap_or(limit - 1);
            let mut resolve = |label: Id| {
                is_well_formed &= indices.contains_key(&label);
                indices.get(&label).copied()
            };
            let merge = body[start..last]
                .iter()
                .rfind(|it| !it.is_non_semantic())
                .filter(|it| it.is_merge());
            let has_stray_merge = body[start..last].iter().filter(|it| it.is_merge()).count()
                > usize::from(merge.is_some());
            let loop_merge = merge.filter(|it| it.is(Op::LoopMerge));
            blocks.push(Block {
                label: label_at(start),
                code: start..last + 1,
                successors: body[last].successors().into_iter().filter_map(&mut resolve).collect(),
                predecessors: Edges::new(),
                merge: merge.and_then(|it| resolve(it.id(0))),
                continue_target: loop_merge.and_then(|it| resolve(it.id(1))),
                is_breakable: loop_merge.is_some() || body[last].is(Op::Switch),
            });
            is_well_formed &= !has_stray_merge;
        }
        for from in 0..blocks.len() {
            let mut successors = std::mem::take(&mut blocks[from].successors);
            successors.retain(|to| {
                let is_new = blocks[*to].predecessors.last() != Some(&from);
                if is_new {
                    blocks[*to].predecessors.push(from);
                }
                is_new
            });
            blocks[from].successors = successors;
        }
        Self { blocks, is_well_formed }
    }

    /// Each block's place; `None` if neither a branch nor a merge instruction leads to it.
    pub fn nesting(&self) -> Vec<Option<Nesting>> {
        let mut places = vec![None; self.blocks.len()];
        let mut pending = Vec::new();
        if let Some(entry) = places.first_mut() {
            *entry = Some(Nesting::default());
            pending.push((0, Nesting::default()));
        }
        while let Some((index, outer)) = pending.pop() {
            let block = &self.blocks[index];
            let mut inner = outer;
            if block.merge.is_some() {
                inner.depth += 1;
                inner.breakable = if block.is_breakable { Some(index) } else { outer.breakable };
                // A header that is its own continue target makes the whole loop a continue
                // construct.
                inner.in_continue |= block.continue_target == Some(index);
            }
            // A header claims its merge and continue blocks before any branch inside it can.
            let merge = block.merge.map(|to| (to, outer));
            let continuing =
                block.continue_target.map(|to| (to, Nesting { in_continue: true, ..inner }));
            for (to, place) in merge
                .into_iter()
                .chain(continuing)
                .chain(block.successors.iter().map(|&to| (to, inner)))
            {
                if places[to].is_none() {
                    places[to] = Some(place);
                    pending.push((to, place));
                }
            }
        }
        places
    }

    /// For each block, the first that every path from it reaches. `None` if the paths leave the
    /// function without meeting again, or if none of them leaves it.
    pub fn post_dominators(&self) -> Vec<Option<usize>> {
        let successors = |block: usize| self.blocks[block].successors.iter().copied();
        immediate_post_dominators(self.blocks.len(), successors)
    }

    /// The blocks that control can get to, if it never leaves those that `stops` picks.
    pub fn reachable(&self, stops: impl Fn(&Block) -> bool) -> Vec<bool> {
        let mut reached = vec![false; self.blocks.len()];
        let mut pending: Vec<usize> = (0..self.blocks.len().min(1)).collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) && !stops(&self.blocks[index]) {
                pending.extend(&self.blocks[index].successors);
            }
        }
        reached
    }

    /// The blocks that have a [`Nesting`], each construct before its merge and dominators first.
    pub fn structured_order(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = vec![false; self.blocks.len()];
        let mut pending: Vec<(usize, bool)> =
            (0..self.blocks.len().min(1)).map(|entry| (entry, false)).collect();
        while let Some((index, is_finished)) = pending.pop() {
            if is_finished {
                order.push(index);
            } else if !std::mem::replace(&mut seen[index], true) {
                let block = &self.blocks[index];
                pending.push((index, true));
                let next = block
                    .successors
                    .iter()
                    .copied()
                    .chain(block.continue_target)
                    .chain(block.merge);
                pending.extend(next.map(|to| (to, false)));
            }
        }
        order.reverse();
        order
    }
}
