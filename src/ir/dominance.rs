//! Which blocks every path to another block passes through.

use std::ops::Range;

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Flow;

pub struct Dominance {
    parents: Vec<Option<usize>>,
    /// Each block's subtree as a run of preorder numbers; empty if the block is unreachable.
    subtrees: Vec<Range<usize>>,
}

impl Dominance {
    pub fn of(flow: &Flow) -> Self {
        let count = flow.blocks.len();
        let mut graph = DiGraph::<(), ()>::with_capacity(count, count * 2);
        // Node 0 must exist even for a body without blocks.
        (0..count.max(1)).for_each(|_| _ = graph.add_node(()));
        for (from, block) in flow.blocks.iter().enumerate() {
            graph.extend_with_edges(
                block.successors.iter().map(|&to| (NodeIndex::new(from), NodeIndex::new(to))),
            );
        }
        let tree = dominators::simple_fast(&graph, NodeIndex::new(0));
        let parents: Vec<_> = graph
            .node_indices()
            .map(|node| tree.immediate_dominator(node).map(NodeIndex::index))
            .collect();
        let mut children = vec![Vec::new(); parents.len()];
        for (block, parent) in parents.iter().enumerate() {
            if let Some(parent) = *parent {
                children[parent].push(block);
            }
        }
        let mut subtrees = vec![0..0; parents.len()];
        let (mut path, mut next) = (vec![0], 1);
        while let Some(&block) = path.last() {
            if let Some(child) = children[block].pop() {
                subtrees[child].start = next;
                next += 1;
                path.push(child);
            } else {
                subtrees[block].end = next;
                path.pop();
            }
        }
        Self { parents, subtrees }
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        !self.subtrees[block].is_empty()
    }

    pub fn parent(&self, block: usize) -> Option<usize> {
        self.parents[block]
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.is_reachable(below) && self.subtrees[above].contains(&self.subtrees[below].start)
    }
}
