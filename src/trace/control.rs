//! Follows an invocation through calls and blocks, and knows which branch it is under.

use super::recording::Moment;
use crate::ir::spirv::Op;
use crate::ir::{Flow, Function, Id, IdMap, Instruction, Module, Site};

/// A call that has not returned.
struct Frame {
    /// The last instruction that ran.
    site: Site,
    block: Id,
    /// The block before this one, and the branch that was in force there.
    previous_block: Id,
    previous_guard: Option<Moment>,
    /// The branches in force, innermost last, each with the block at which its paths meet again.
    branches: Vec<(Moment, Option<Id>)>,
}

#[derive(Default)]
pub struct Control {
    frames: Vec<Frame>,
    /// For each block of the functions seen so far, the first that every path from it reaches.
    post_dominators: IdMap<Option<Id>>,
}

impl Control {
    /// Call it for each step, before asking about that step.
    pub fn enter(&mut self, module: &Module, site: Site, instruction: &Instruction) {
        let Some(function) = module.function_at(site) else { return };
        // Vulkan forbids recursion, so another function can only mean a call.
        if self.frames.last().is_none_or(|frame| frame.site.function != site.function) {
            self.frames.push(Frame {
                site,
                block: Id::INVALID,
                previous_block: Id::INVALID,
                previous_guard: None,
                branches: Vec::new(),
            });
        }
        let guard = self.guard();
        let Some(frame) = self.frames.last_mut() else { return };
        frame.site = site;
        if instruction.is(Op::Label)
            && let Some(label) = instruction.result()
        {
            frame.previous_block = std::mem::replace(&mut frame.block, label);
            frame.previous_guard = guard;
            while frame.branches.pop_if(|(_, meeting)| *meeting == Some(label)).is_some() {}
            if !self.post_dominators.contains_key(&label) {
                self.learn(function);
            }
        }
    }

    fn learn(&mut self, function: &Function) {
        let flow = Flow::of(function.body());
        for (block, post_dominator) in flow.blocks.iter().zip(flow.post_dominators()) {
            let label = post_dominator.map(|index| flow.blocks[index].label);
            self.post_dominators.insert(block.label, label);
        }
    }

    /// The innermost branch in force.
    pub fn guard(&self) -> Option<Moment> {
        self.frames.iter().rev().find_map(|frame| Some(frame.branches.last()?.0))
    }

    /// The block that led to the current one, and the branch that was in force there.
    pub fn came_from(&self) -> Option<(Id, Option<Moment>)> {
        self.frames.last().map(|frame| (frame.previous_block, frame.previous_guard))
    }

    /// The call that the running function is in. A call is a step only once it has returned.
    pub fn call<'a>(&self, module: &'a Module) -> Option<&'a Instruction> {
        let caller = self.frames.iter().rev().nth(1)?;
        let later =
            module.function_at(caller.site)?.code().get(caller.site.index as usize + 1..)?;
        later.iter().find(|instruction| instruction.is(Op::FunctionCall))
    }

    pub fn branch(&mut self, moment: Moment) {
        let Some(frame) = self.frames.last_mut() else { return };
        let meeting = self.post_dominators.get(&frame.block).copied().flatten();
        // A loop's next test takes the place of its last, which is its guard.
        frame.branches.pop_if(|(_, earlier)| *earlier == meeting);
        frame.branches.push((moment, meeting));
    }

    pub fn leave(&mut self) {
        self.frames.pop();
    }
}
