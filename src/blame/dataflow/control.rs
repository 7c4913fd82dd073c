//! Follows an invocation through calls and blocks, and knows which decision it is under.

use super::graph::NodeId;
use crate::ir::spirv::Op;
use crate::ir::{Flow, Function, Id, IdMap, Instruction, Module, Site, immediate_dominators};

#[derive(Clone)]
struct Frame {
    function: u32,
    /// The last instruction that ran.
    index: u32,
    block: Id,
    /// The block before, and the decision that led from it.
    came_from: (Id, Option<NodeId>),
    /// The decisions in force, innermost last, each with the block at which its paths meet again.
    decisions: Vec<(NodeId, Option<Id>)>,
}

#[derive(Clone, Default)]
pub struct Control {
    frames: Vec<Frame>,
    /// For each block of the functions seen so far, the first that every path from it reaches.
    rejoins: IdMap<Option<Id>>,
}

fn post_dominators(function: &Function) -> impl Iterator<Item = (Id, Option<Id>)> {
    let blocks = Flow::of(function.body()).blocks;
    let exit = blocks.len();
    let ends = Vec::from_iter((0..exit).filter(|&block| blocks[block].successors.is_empty()));
    let before =
        |node: usize| blocks.get(node).map_or(&ends[..], |it| &it.predecessors).iter().copied();
    let tree = immediate_dominators(exit + 1, exit, before);
    let label = |block: usize| blocks.get(block).map(|it| it.label);
    Vec::from_iter((0..exit).map(|block| (blocks[block].label, tree[block].and_then(label))))
        .into_iter()
}

impl Control {
    /// Call it for each instruction, before its nodes are made.
    pub fn enter(&mut self, module: &Module, site: Site, instruction: &Instruction) {
        let Some(function) = site.function else { return };
        if self.frames.last().is_none_or(|frame| frame.function != function) {
            self.frames.push(Frame {
                function,
                index: 0,
                block: 0,
                came_from: (0, None),
                decisions: Vec::new(),
            });
        }
        let guard = self.guard();
        let Some(frame) = self.frames.last_mut() else { return };
        frame.index = site.index;
        if let Some(label) = instruction.result().filter(|_| instruction.is(Op::Label)) {
            (frame.came_from, frame.block) = ((frame.block, guard), label);
            while frame.decisions.pop_if(|(_, rejoin)| *rejoin == Some(label)).is_some() {}
            if !self.rejoins.contains_key(&label) {
                self.rejoins.extend(module.function_at(site).into_iter().flat_map(post_dominators));
            }
        }
    }

    pub fn guard(&self) -> Option<NodeId> {
        self.frames.iter().rev().find_map(|frame| Some(frame.decisions.last()?.0))
    }

    pub fn came_from(&self) -> (Id, Option<NodeId>) {
        self.frames.last().map_or((0, None), |frame| frame.came_from)
    }

    /// The call that the running function is in.
    pub fn call<'a>(&self, module: &'a Module) -> Option<&'a Instruction> {
        let caller = self.frames.iter().rev().nth(1)?;
        let code = module.functions.get(caller.function as usize)?.code();
        code.get(caller.index as usize + 1..)?.iter().find(|it| it.is(Op::FunctionCall))
    }

    pub fn branch(&mut self, decision: NodeId) {
        let Some(frame) = self.frames.last_mut() else { return };
        let rejoin = self.rejoins.get(&frame.block).copied().flatten();
        // A loop's next test takes the place of its last, which it is guarded by.
        frame.decisions.pop_if(|(_, earlier)| *earlier == rejoin);
        frame.decisions.push((decision, rejoin));
    }

    pub fn leave(&mut self) {
        self.frames.pop();
    }
}
