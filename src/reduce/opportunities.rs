//! The small edits that a module offers, by kind. Each list has the likeliest gain first.

use std::collections::VecDeque;

use super::behaviour::Path;
use super::reducer::Reducer;
use super::safety::{self, Safety};
use crate::ir::spirv::Op;
use crate::ir::{Id, Index, Instruction, Module};
use crate::judge::Result;
use crate::passes::code::{
    CodeRef, Dependence, Literal, components, flow_of, scalar_types, without_options,
};
use crate::session::{CodeEdit, LoadedValues};

/// How many instructions back a value's stand-in is looked for.
const FURTHEST_STAND_IN: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A branch goes the one way that the wrong invocation took.
    TakenBranch,
    /// A branch goes to its nth target, counted from the last.
    Branch(usize),
    RunOnce,
    /// A value becomes the constant that it was.
    Constant,
    /// A value gives way to the nth nearest of its type that it is made from.
    StandIn(usize),
    /// A value is read from a buffer.
    Load,
    /// A store, a call, a barrier or a debug instruction goes.
    Effect,
    Operands,
}

pub fn of(reducer: &Reducer, kind: Kind) -> Result<Vec<CodeEdit>> {
    let module = &reducer.best.candidate.module;
    let dependence = &Dependence::of(module);
    let (safety, index) = (Safety::of(reducer, dependence), Index::of(module));
    let finder = Finder { reducer, module, dependence, safety, index, path: reducer.path()? };
    Ok(match kind {
        Kind::TakenBranch | Kind::Branch(_) | Kind::RunOnce if !reducer.may_change_results() => {
            Vec::new()
        }
        Kind::TakenBranch | Kind::Branch(_) | Kind::RunOnce => finder.branches(kind),
        Kind::Constant => finder.values().filter_map(|it| finder.constant(it)).collect(),
        Kind::StandIn(nth) => finder.values().filter_map(|it| finder.stand_in(it, nth)).collect(),
        Kind::Load => finder.values().filter_map(|it| finder.load(it)).collect(),
        Kind::Effect => finder.effects(),
        Kind::Operands => finder.operands(),
    })
}

struct Finder<'a> {
    reducer: &'a Reducer<'a>,
    module: &'a Module,
    dependence: &'a Dependence<'a>,
    safety: Safety,
    index: Index<'a>,
    path: &'a Path,
}

impl Finder<'_> {
    /// Outer constructs come first.
    fn branches(&self, kind: Kind) -> Vec<CodeEdit> {
        let mut edits = Vec::new();
        for function in &self.module.functions {
            let flow = flow_of(function.code());
            for block in &flow.blocks {
                let targets = block.successors.iter().map(|&it| flow.blocks[it].label);
                let mut taken =
                    targets.clone().filter(|&to| self.path.edges.contains(&(block.label, to)));
                let condition = function.code()[block.code.end - 1].id(0);
                let is_fixed = self
                    .dependence
                    .node(condition)
                    .is_some_and(|node| !self.safety.may_change(node));
                let to = match kind {
                    Kind::RunOnce => {
                        edits.extend(
                            block.continue_target.map(|_| CodeEdit::RunOnce(vec![block.label])),
                        );
                        None
                    }
                    _ if block.successors.len() < 2 || is_fixed => None,
                    Kind::Branch(nth) => targets.rev().nth(nth),
                    _ => match (taken.next(), taken.next()) {
                        (only, None) => only,
                        _ => None,
                    },
                };
                edits.extend(to.map(|to| CodeEdit::ForceBranch(vec![(block.label, to)])));
            }
        }
        edits
    }

    /// The used values that may change, last first, since each takes those that feed it along.
    fn values(&self) -> impl Iterator<Item = &Instruction> {
        let in_code = self.dependence.instructions.iter().enumerate().rev();
        let in_code =
            in_code.filter(|(node, _)| self.safety.may_change(*node)).map(|(_, (_, it))| *it);
        let declared = self.module.globals.instructions().iter().rev();
        let specialized = declared.filter(|it| {
            let is_within = it.is_within(Op::SpecConstantTrue, Op::SpecConstantOp);
            is_within
                && self.reducer.may_change_results()
                && self.reducer.task.other_build.is_none()
        });
        in_code.chain(specialized).filter(|it| {
            let users = it.result().map_or(&[][..], |id| self.index.users(id));
            // A condition is tried as a branch.
            let is_data =
                |user: &&Instruction| !user.is_non_semantic() && user.successors().is_empty();
            it.result_type().is_some() && !it.is(Op::Function) && users.iter().any(is_data)
        })
    }

    fn constant(&self, instruction: &Instruction) -> Option<CodeEdit> {
        let id = instruction.result()?;
        scalar_types(&self.module.globals, instruction.result_type()?)?;
        let only_stores = |chain: &&Instruction| {
            let users = chain.result().map_or(&[][..], |it| self.index.users(it));
            chain.is(Op::AccessChain) && users.iter().all(|it| it.is(Op::Store))
        };
        let is_address = self.index.users(id).iter().all(only_stores)
            && self.reducer.task.other_build.is_none()
            && self.reducer.has_one_invocation();
        let mut value = match self.path.value(id) {
            _ if is_address => vec![Literal::ZERO],
            known => known.map_or(vec![Literal::ONE], <[_]>::to_vec),
        };
        if value.iter().all(|it| *it == value[0]) {
            value.truncate(1);
        }
        Some(CodeEdit::SetValue(vec![(id, value)]))
    }

    fn stand_in(&self, instruction: &Instruction, nth: usize) -> Option<CodeEdit> {
        let (id, mut found) = (instruction.result()?, Vec::<Id>::new());
        let mut pending = VecDeque::from([instruction]);
        for _ in 0..FURTHEST_STAND_IN {
            let Some(next) = pending.pop_front() else { break };
            next.for_each_use(|operand| {
                let definition =
                    self.index.definition(operand).filter(|it| it.result_type().is_some());
                let is_fixed = |it: &&Instruction| {
                    it.is(Op::Function) || it.is_within(Op::ConstantTrue, Op::ConstantNull)
                };
                if let Some(definition) = definition.filter(|it| !is_fixed(it)) {
                    let fits = definition.result_type() == instruction.result_type();
                    if fits && operand != id && !found.contains(&operand) {
                        found.push(operand);
                    }
                    pending.push_back(definition);
                }
            });
        }
        let is_pointer = self.module.globals.storage_class(instruction.result_type()?).is_some();
        if is_pointer {
            return None;
        }
        let with = found.get(nth)?;
        Some(CodeEdit::ReplaceValue(vec![(id, *with)]))
    }

    /// The binding is chosen when the edit is made.
    fn load(&self, instruction: &Instruction) -> Option<CodeEdit> {
        components(&self.module.globals, instruction.result_type()?)?;
        let ids = vec![instruction.result()?];
        self.reducer
            .owns_interface()
            .then_some(CodeEdit::LoadValue(LoadedValues { ids, binding: 0 }))
    }

    fn effects(&self) -> Vec<CodeEdit> {
        let outputs = safety::outputs(self.reducer, self.module, self.dependence);
        let is_only = outputs.len() == 1 && self.reducer.task.is_wrong_result;
        let (references, is_untidy) =
            (CodeRef::by_site(self.module), self.reducer.best.spared.is_none());
        let removable =
            self.dependence.instructions.iter().enumerate().rev().filter(|&(node, (_, it))| {
                let is_unused = it.result().is_none_or(|id| self.index.users(id).is_empty());
                match outputs.binary_search_by_key(&node, |(output, _)| *output) {
                    Ok(at) => outputs[at].1 && !is_only,
                    Err(_) if !is_unused || it.is_terminator() => false,
                    Err(_) if it.is_non_semantic() => true,
                    Err(_) if self.dependence.writes(node) || it.is(Op::FunctionCall) => {
                        self.reducer.may_change_results()
                    }
                    Err(_) => is_untidy && it.result_type().is_some(),
                }
            });
        removable
            .filter_map(|(_, (site, _))| Some(CodeEdit::RemoveCode(vec![*references.get(site)?])))
            .collect()
    }

    fn operands(&self) -> Vec<CodeEdit> {
        // The others order memory or steer a lookup, so only the interpreter can let them go.
        let is_hint = |it: &Instruction| it.is_merge() || it.is_terminator() || it.is(Op::Function);
        let all = CodeRef::all(self.module).filter(|(_, site, it)| {
            site.function.is_some()
                && (is_hint(it) || self.reducer.may_change_results())
                && without_options(it).is_some()
        });
        all.map(|(reference, ..)| CodeEdit::RemoveOperands(vec![reference])).collect()
    }
}
