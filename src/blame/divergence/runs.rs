//! One invocation's two runs, side by side.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::matching::Run;
use crate::blame::builds::{Builds, Side};
use crate::blame::dataflow::{Graph, Node, NodeId, Role};
use crate::ir::spirv::Op;
use crate::ir::{Id, Instruction, Site};

/// A node of the good run, and the one that takes its place in the bad run.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub good: NodeId,
    pub bad: NodeId,
}

impl Pair {
    /// `own` is on `side`.
    pub fn of(side: Side, own: NodeId, other: NodeId) -> Self {
        if side == Side::Good {
            Self { good: own, bad: other }
        } else {
            Self { good: other, bad: own }
        }
    }
}

/// The id of an instruction, or for one without, that of its block and its opcode.
pub type Name = (Id, u16);

pub struct Runs<'a> {
    pub builds: &'a Builds,
    runs: [Run; 2],
    matched: RefCell<FxHashMap<(bool, NodeId), bool>>,
    names: RefCell<FxHashMap<(bool, Site), Option<Name>>>,
}

impl<'a> Runs<'a> {
    pub fn new(builds: &'a Builds, graphs: [Graph; 2]) -> Self {
        Self {
            builds,
            runs: graphs.map(Run::new),
            matched: RefCell::default(),
            names: RefCell::default(),
        }
    }

    pub fn run(&self, side: Side) -> &Run {
        &self.runs[side as usize]
    }

    pub fn graph(&self, side: Side) -> &Graph {
        &self.run(side).graph
    }

    pub fn nodes(&self, pair: Pair) -> [&Node; 2] {
        [&self.graph(Side::Good)[pair.good], &self.graph(Side::Bad)[pair.bad]]
    }

    pub fn origins(&self, pair: Pair) -> Pair {
        let [good, bad] = self.nodes(pair).map(|node| node.origin);
        Pair { good, bad }
    }

    /// Whether the other run has this node's value too, so that it was computed rightly.
    pub fn is_matched(&self, side: Side, id: NodeId) -> bool {
        let mut known = self.matched.borrow_mut();
        *known
            .entry((side == Side::Good, id))
            .or_insert_with(|| self.run(side.other()).has(self.run(side), id))
    }

    /// Whether it is computed, and the other run has nothing like it.
    pub fn is_alone(&self, side: Side, id: NodeId) -> bool {
        self.graph(side)[id].role == Role::Computed && !self.is_matched(side, id)
    }

    pub fn is_wrong(&self, pair: Pair) -> bool {
        let [good, bad] = self.nodes(pair);
        good.value.class == bad.value.class && good.value.is_far_from(&bad.value)
    }

    pub fn name(&self, side: Side, id: NodeId) -> Option<Name> {
        let site = self.graph(side)[id].site;
        let find = || {
            let instruction = self.builds.instruction(side, site)?;
            let mut earlier = (0..site.index)
                .rev()
                .filter_map(|index| self.builds.instruction(side, Site { index, ..site }));
            let mut block = || earlier.find(|it| it.is(Op::Label)).and_then(Instruction::result);
            match instruction.result() {
                Some(id) => Some((id, 0)),
                None => Some((block()?, instruction.opcode())),
            }
        };
        *self.names.borrow_mut().entry((side == Side::Good, site)).or_insert_with(find)
    }

    pub fn are_namesakes(&self, pair: Pair) -> bool {
        self.name(Side::Good, pair.good)
            .is_some_and(|name| Some(name) == self.name(Side::Bad, pair.bad))
    }

    pub fn shared_operands(&self, pair: Pair) -> (usize, usize) {
        self.run(Side::Good).shared_operands(pair.good, self.run(Side::Bad), pair.bad)
    }
}
