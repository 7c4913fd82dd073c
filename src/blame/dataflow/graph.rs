//! The nodes of one invocation, in the order in which they were computed.

use std::ops::{Index, Range};

use smallvec::SmallVec;

use super::memory::Place;
use super::value::Value;
use crate::ir::Site;

pub type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A literal, or a specialisation constant that is not computed from others.
    Constant,
    /// A load of what the invocation did not store itself.
    Input,
    Computed,
    /// Passes its one operand on: a load, a phi, a part of a composite, an argument.
    Copy,
    /// A copy into memory, or into an instruction that shows it outside.
    Store,
    /// A branch or a select, whose value is that of its condition.
    Decision,
    /// A pointer or a handle. Its operands are the indices and the base.
    Address,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub site: Site,
    /// The opcode, with the number of an extended instruction above it.
    pub operation: u32,
    pub role: Role,
    pub value: Value,
    /// The nodes of the same execution of its instruction.
    pub siblings: Range<NodeId>,
    pub operands: SmallVec<[NodeId; 3]>,
    /// What chose its operand: an address, an index or a decision.
    pub selector: Option<NodeId>,
    /// The decision without which it would not have run.
    pub guard: Option<NodeId>,
    /// Where its value was made, at the far end of any copies.
    pub origin: NodeId,
    /// For a store, the one that it overwrote.
    pub overwritten: Option<NodeId>,
    /// For an input or a store that others can see.
    pub place: Option<Place>,
}

impl Node {
    pub fn is_copy(&self) -> bool {
        matches!(self.role, Role::Copy | Role::Store)
    }
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Whether the run went on past the nodes that could be kept.
    pub is_cut_short: bool,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Graph {
    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len() as NodeId
    }

    /// A node, and the copies behind it, down to its origin.
    pub fn chain(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&at| {
            self[at].operands.first().copied().filter(|_| self[at].is_copy())
        })
    }

    /// The origins of a node's operands, less pointers and handles.
    pub fn sources(&self, id: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        let origins = self[id].operands.iter().map(|&operand| self[operand].origin);
        origins.filter(|&origin| self[origin].role != Role::Address)
    }

    /// The sources of a node, theirs, and so on to some depth.
    pub fn ancestors(&self, id: NodeId, depth: usize) -> Vec<NodeId> {
        const MOST: usize = 64;
        let (mut all, mut done) = (vec![id], 0);
        for _ in 0..depth {
            let level = done..all.len();
            done = all.len();
            let next =
                Vec::from_iter(all[level].iter().flat_map(|&at| self.sources(at)).take(MOST));
            all.extend(next);
        }
        all.split_off(1)
    }
}
