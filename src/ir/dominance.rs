//! Which blocks every path to another block passes through.

use std::ops::Range;

use super::Flow;
use super::dominators::immediate_dominators;

pub struct Dominance {
    parents: Vec<Option<usize>>,
    /// For each block, a dominator further up, so that any is found in logarithmic time.
    jumps: Vec<usize>,
    /// Each block's subtree as a run of preorder numbers; empty if the block is unreachable.
    subtrees: Vec<Range<usize>>,
}

impl Dominance {
    pub fn of(flow: &Flow) -> Self {
        let successors = |block: usize| flow.blocks[block].successors.iter().copied();
        let parents = immediate_dominators(flow.blocks.len(), 0, successors);
        let mut children = vec![Vec::new(); parents.len()];
        for (block, parent) in parents.iter().enumerate() {
            if let Some(parent) = *parent {
                children[parent].push(block);
            }
        }
        let mut subtrees = vec![0..0; parents.len()];
        let (mut jumps, mut depths) = (vec![0; parents.len()], vec![0_usize; parents.len()]);
        let (mut path, mut next) = (Vec::from_iter((!parents.is_empty()).then_some(0)), 1);
        while let Some(&block) = path.last() {
            if let Some(child) = children[block].pop() {
                // Two jumps of one length make one of twice that, as in a skew-binary number.
                let (near, far) = (jumps[block], jumps[jumps[block]]);
                let doubles = depths[block] - depths[near] == depths[near] - depths[far];
                (jumps[child], depths[child]) = (if doubles { far } else { block }, path.len());
                subtrees[child].start = next;
                next += 1;
                path.push(child);
            } else {
                subtrees[block].end = next;
                path.pop();
            }
        }
        Self { parents, jumps, subtrees }
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        !self.subtrees[block].is_empty()
    }

    pub fn parent(&self, block: usize) -> Option<usize> {
        self.parents[block]
    }

    /// The highest block that dominates `block` but not `other`; `block` if there is none.
    pub fn highest_apart_from(&self, mut block: usize, other: usize) -> usize {
        let is_apart = |&above: &usize| !self.dominates(above, other);
        while let Some(parent) = self.parent(block).filter(is_apart) {
            block = Some(self.jumps[block]).filter(is_apart).unwrap_or(parent);
        }
        block
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.is_reachable(below) && self.subtrees[above].contains(&self.subtrees[below].start)
    }
}
