//! Which blocks every invocation of a workgroup reaches together.
//!
//! Everything starts as uniform, and divergence spreads from the invocation's ids and from memory
//! that may change, through values, variables, branches and calls, until nothing more changes.
//! What is in doubt is divergent, with one exception: a branch that leads around one of the shader's
//! own barriers is uniform, or the shader would already be undefined.

use super::shader::{Shader, operands};
use crate::ir::spirv::{BuiltIn, Decoration, Op, Scope, StorageClass};
use crate::ir::{Flow, Function, Id, IdMap, IdSet, Instruction};
use crate::passes::pointers::Accesses;

/// One function's blocks.
pub struct Blocks<'a> {
    pub function: &'a Function,
    pub flow: Flow,
    pub post_dominators: Vec<Option<usize>>,
}

impl Blocks<'_> {
    pub fn code(&self, block: usize) -> &[Instruction] {
        &self.function.body()[self.flow.blocks[block].code.clone()]
    }

    /// The blocks that every path from one goes on to reach, nearest first.
    pub fn after(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.post_dominators[block], |&it| self.post_dominators[it])
    }

    /// The blocks that can follow one before control gets to `end`.
    fn between(&self, start: usize, end: Option<usize>) -> Vec<usize> {
        let (mut seen, mut found) = (vec![false; self.flow.blocks.len()], Vec::new());
        let mut pending = self.flow.blocks[start].successors.to_vec();
        while let Some(block) = pending.pop() {
            if Some(block) != end && !std::mem::replace(&mut seen[block], true) {
                found.push(block);
                pending.extend(&self.flow.blocks[block].successors);
            }
        }
        found
    }
}

pub struct Uniformity<'a, 'm> {
    shader: &'a Shader<'m>,
    /// By the function's id.
    pub functions: IdMap<Blocks<'a>>,
    /// Values, the contents of variables, blocks by their labels, and what functions return.
    divergent: IdSet,
    /// The labels of the blocks whose branch is divergent.
    forks: IdSet,
    /// The functions that hold a barrier, or call one that does.
    waiting: IdSet,
}

impl<'a, 'm> Uniformity<'a, 'm> {
    pub fn of(shader: &'a Shader<'m>) -> Self {
        let (live, order) = (shader.graph.live(), shader.graph.bottom_up().0);
        let order = Vec::from_iter(order.into_iter().filter(|id| live.contains(id)));
        let (functions, divergent, forks, waiting) = Default::default();
        let mut all = Self { shader, functions, divergent, forks, waiting };
        for function in order.iter().filter_map(|&id| shader.graph.function(id)) {
            if function.code().iter().any(|instruction| all.waits(instruction)) {
                all.waiting.insert(function.id());
            }
            let flow = Flow::of(function.body());
            let post_dominators = flow.post_dominators();
            all.functions.insert(function.id(), Blocks { function, flow, post_dominators });
        }
        all.divergent = all.divergent_globals();
        let functions = std::mem::take(&mut all.functions);
        loop {
            let known = all.divergent.len() + all.forks.len();
            order.iter().rev().filter_map(|id| functions.get(id)).for_each(|it| all.spread(it));
            if all.divergent.len() + all.forks.len() == known {
                return Self { functions, ..all };
            }
        }
    }

    pub fn is_uniform(&self, label: Id) -> bool {
        !self.divergent.contains(&label)
    }

    fn waits(&self, instruction: &Instruction) -> bool {
        match instruction.op() {
            Op::ControlBarrier => {
                self.shader.globals.evaluate(instruction.id(0)) == Some(Scope::Workgroup as u64)
            }
            Op::FunctionCall => self.waiting.contains(&instruction.id(0)),
            _ => false,
        }
    }

    fn divergent_globals(&self) -> IdSet {
        use BuiltIn::{NumSubgroups, NumWorkgroups, SubgroupSize, WorkgroupId, WorkgroupSize};
        let Shader { globals, graph, .. } = self.shader;
        let written = Accesses::below(globals, graph, graph.roots()).written_globals;
        let is_uniform = |&id: &Id| match self.shader.class_of(id) {
            Some(StorageClass::Input) => {
                [NumWorkgroups, WorkgroupSize, WorkgroupId, SubgroupSize, NumSubgroups]
                    .into_iter()
                    .any(|it| globals.decoration(id, Decoration::BuiltIn) == Some(&[it as u32]))
            }
            Some(StorageClass::Private) => true,
            _ => !written.contains(&id),
        };
        let variables = globals.instructions().iter().filter(|it| it.is_variable());
        variables.filter_map(Instruction::result).filter(|id| !is_uniform(id)).collect()
    }

    fn spread(&mut self, blocks: &Blocks) {
        for (position, block) in blocks.flow.blocks.iter().enumerate() {
            let is_divergent = !self.is_uniform(block.label);
            for instruction in blocks.code(position).iter().filter(|it| !it.is_non_semantic()) {
                let inputs = operands(instruction);
                let has_divergent_input = inputs.iter().any(|id| self.divergent.contains(id));
                let differs = is_divergent || has_divergent_input;
                let affected = match instruction.op() {
                    Op::BranchConditional | Op::Switch => {
                        if self.divergent.contains(&instruction.id(0)) {
                            self.fork(blocks, position);
                        }
                        None
                    }
                    Op::FunctionCall => {
                        self.call(instruction, is_divergent);
                        if differs { instruction.result() } else { None }
                    }
                    Op::ReturnValue => differs.then(|| blocks.function.id()),
                    Op::Phi => {
                        let follows_fork = inputs.iter().any(|id| self.forks.contains(id));
                        if differs || follows_fork { instruction.result() } else { None }
                    }
                    Op::Label | Op::Variable => None,
                    _ => {
                        let target = if differs { instruction.write_target() } else { None };
                        self.divergent.extend(target.map(|pointer| self.shader.root(pointer)));
                        if differs || self.may_differ(instruction) {
                            instruction.result()
                        } else {
                            None
                        }
                    }
                };
                self.divergent.extend(affected);
            }
        }
    }

    /// Whether its result may differ between invocations although its operands do not.
    fn may_differ(&self, instruction: &Instruction) -> bool {
        if instruction.is(Op::Load) {
            let source = self.shader.index.definition(self.shader.root(instruction.id(0)));
            let is_known = |it: &Instruction| it.is(Op::Variable) || it.is(Op::FunctionParameter);
            return !source.is_some_and(is_known)
                || self.shader.class_of(instruction.id(0))
                    == Some(StorageClass::PhysicalStorageBuffer);
        }
        !instruction.effects().is_pure()
    }

    fn call(&mut self, call: &Instruction, is_divergent: bool) {
        let Some(callee) = self.shader.graph.function(call.id(0)) else { return };
        if is_divergent {
            let labels = callee.body().iter().filter(|it| it.is(Op::Label));
            self.divergent.extend(labels.filter_map(Instruction::result));
        }
        let parameters = callee.parameters().filter_map(Instruction::result);
        for (parameter, &argument) in parameters.zip(call.ids_from(1)) {
            if self.divergent.contains(&argument) {
                self.divergent.insert(parameter);
            }
            // The callee may have stored through the pointer.
            if self.divergent.contains(&parameter) && self.shader.class_of(argument).is_some() {
                self.divergent.insert(self.shader.root(argument));
            }
        }
    }

    /// Invocations that part at a branch are together again at the next merge block that all reach.
    fn fork(&mut self, blocks: &Blocks, block: usize) {
        let all = &blocks.flow.blocks;
        if !self.forks.insert(all[block].label) {
            return;
        }
        let skippable = blocks.between(block, blocks.post_dominators[block]);
        if skippable.iter().flat_map(|&it| blocks.code(it)).any(|it| self.waits(it)) {
            return;
        }
        let is_merge = |&later: &usize| all.iter().any(|header| header.merge == Some(later));
        let apart = blocks.between(block, blocks.after(block).find(is_merge));
        self.divergent.extend(apart.into_iter().map(|it| all[it].label));
    }
}
