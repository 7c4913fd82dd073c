//! Immediate dominators, by Lengauer and Tarjan's algorithm.
//!
//! petgraph's iterative one is quadratic when many nodes of a long chain lead to one node, as a
//! function's returns lead to its exit.

use smallvec::SmallVec;

/// The state of the algorithm. Nodes go by their depth-first numbers.
struct Forest {
    semidominators: Vec<usize>,
    /// `None` until a node is linked to its parent; after that, shortened as paths are walked.
    ancestors: Vec<Option<usize>>,
    /// The node with the least semidominator between each node and its ancestor.
    best: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// The node with the least semidominator on the way up to the root of a node's tree.
    fn evaluate(&mut self, node: usize) -> usize {
        let mut current = node;
        while let Some(ancestor) =
            self.ancestors[current].filter(|&it| self.ancestors[it].is_some())
        {
            self.path.push((current, ancestor));
            current = ancestor;
        }
        while let Some((below, above)) = self.path.pop() {
            if self.semidominators[self.best[above]] < self.semidominators[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.best[node]
    }
}

/// For each of `count` nodes; `None` for the root and for the nodes that it does not reach.
pub fn immediate_dominators<Edges: Iterator<Item = usize>>(
    count: usize,
    root: usize,
    successors: impl Fn(usize) -> Edges,
) -> Vec<Option<usize>> {
    let mut numbers = vec![None; count];
    let (mut nodes, mut parents) = (Vec::new(), Vec::new());
    let mut predecessors: Vec<SmallVec<[usize; 2]>> = Vec::new();
    let mut pending = Vec::from_iter((root < count).then_some((root, 0)));
    while let Some((node, from)) = pending.pop() {
        let number = *numbers[node].get_or_insert(nodes.len());
        if number == nodes.len() {
            nodes.push(node);
            parents.push(from);
            predecessors.push(SmallVec::new());
            pending.extend(successors(node).map(|next| (next, number)));
        }
        predecessors[number].push(from);
    }

    let own: Vec<usize> = (0..nodes.len()).collect();
    let mut forest = Forest {
        semidominators: own.clone(),
        ancestors: vec![None; nodes.len()],
        best: own,
        path: Vec::new(),
    };
    let mut dominators = vec![0; nodes.len()];
    let mut semidominated = vec![Vec::new(); nodes.len()];
    for node in (1..nodes.len()).rev() {
        for &from in &predecessors[node] {
            let best = forest.evaluate(from);
            forest.semidominators[node] =
                forest.semidominators[node].min(forest.semidominators[best]);
        }
        semidominated[forest.semidominators[node]].push(node);
        let parent = parents[node];
        forest.ancestors[node] = Some(parent);
        for waiting in std::mem::take(&mut semidominated[parent]) {
            let best = forest.evaluate(waiting);
            let is_known = forest.semidominators[best] == forest.semidominators[waiting];
            dominators[waiting] = if is_known { parent } else { best };
        }
    }

    let mut result = vec![None; count];
    for node in 1..nodes.len() {
        if dominators[node] != forest.semidominators[node] {
            dominators[node] = dominators[dominators[node]];
        }
        result[nodes[node]] = Some(nodes[dominators[node]]);
    }
    result
}

/// For each of `count` nodes, the nearest other node on every path from it to an exit, which is a
/// node without successors. `None` if its paths never meet again, or if none of them ends.
pub fn immediate_post_dominators<Edges: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> Edges,
) -> Vec<Option<usize>> {
    // One more node follows all the exits, and is the root of the reversed graph.
    let end = count;
    let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); count + 1];
    for node in 0..count {
        let mut next = successors(node).peekable();
        if next.peek().is_none() {
            predecessors[end].push(node);
        }
        next.for_each(|successor| predecessors[successor].push(node));
    }
    let tree = immediate_dominators(count + 1, end, |node| predecessors[node].iter().copied());
    tree[..count].iter().map(|parent| parent.filter(|&parent| parent != end)).collect()
}

#[cfg(test)]
mod tests {
    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::{DiGraph, NodeIndex};

    use super::{immediate_dominators, immediate_post_dominators};

    #[test]
    fn paths_meet_again_unless_one_of_them_returns() {
        let post_dominators = |edges: &[&[usize]]| {
            immediate_post_dominators(edges.len(), |node| edges[node].iter().copied())
        };
        assert_eq!(post_dominators(&[&[1, 2], &[3], &[3], &[]]), [Some(3), Some(3), Some(3), None]);
        assert_eq!(post_dominators(&[&[1, 2], &[], &[3], &[]]), [None, None, Some(3), None]);
        assert_eq!(post_dominators(&[&[1, 2], &[1], &[]]), [Some(2), None, None]);
    }

    #[test]
    fn agrees_with_petgraph_on_random_graphs() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let count = rng.u32(1..24);
            let mut edges: Vec<_> =
                (0..rng.u32(..3 * count)).map(|_| (rng.u32(..count), rng.u32(..count))).collect();
            edges.push((count - 1, count - 1));
            let graph = DiGraph::<(), ()>::from_edges(&edges);
            let tree = simple_fast(&graph, NodeIndex::new(0));
            let expected: Vec<_> = graph
                .node_indices()
                .map(|node| tree.immediate_dominator(node).map(NodeIndex::index))
                .collect();
            let successors = |node| graph.neighbors(NodeIndex::new(node)).map(NodeIndex::index);
            assert_eq!(
                immediate_dominators(graph.node_count(), 0, successors),
                expected,
                "{edges:?}"
            );
        }
    }
}
