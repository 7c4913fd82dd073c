//! Turns a callee's returns into one exit block, which comes last and has no terminator.
//!
//! Structured control flow can leave only its innermost loop or switch. So the body is wrapped in
//! a switch that a return can break out of, and each loop or switch that holds a return gets a
//! *guard*: a new merge block that either breaks further out or goes on to the old merge.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::dominance;
use super::draft::{CalleeDraft, label, phi};
use super::refusal::Refusal;
use crate::ir::spirv::{Op, SelectionControl};
use crate::ir::{Flow, Id, IdSet, Instruction, Nesting, words};

/// An edge that is taken only on the way out: the block that it leaves, and the result so far.
#[derive(Clone, Copy)]
struct Exit {
    from: Id,
    value: Option<Id>,
}

/// A guard or the exit block.
struct Landing {
    label: Id,
    exits: Vec<Exit>,
}

struct Reshaping<'d, 'a, 'm> {
    draft: &'d mut CalleeDraft<'a, 'm>,
    flow: Flow,
    nesting: Vec<Nesting>,
    /// The type of the result, if it has to travel through phis.
    merged_type: Option<Id>,
    /// By the header that each one closes; `None` is the exit block.
    landings: BTreeMap<Option<usize>, Landing>,
}

/// Returns the id of the result, as the exit block sees it.
pub fn make(
    draft: &mut CalleeDraft,
    return_type: Id,
    in_continue: bool,
) -> Result<Option<Id>, Refusal> {
    let flow = draft.flow();
    let nesting: Vec<Nesting> = flow
        .nesting()
        .into_iter()
        .map(|it| if draft.is_structured { it.unwrap_or_default() } else { Nesting::default() })
        .collect();
    // Every path through a continue construct must reach its back edge.
    let leaves = |last: &Instruction| last.is_return() || in_continue && last.is(Op::Unreachable);
    let returns: Vec<usize> = (0..draft.blocks.len())
        .filter(|&index| draft.blocks[index].last().is_some_and(leaves))
        .collect();
    let values: Vec<Option<Id>> = returns
        .iter()
        .map(|&index| draft.blocks[index].pop().and_then(|it| it.ids().first().copied()))
        .collect();
    let reached = flow.reachable(|_| false);
    let ever_returns = returns.iter().any(|&index| reached[index]);
    let is_void = draft.editor.globals.op_of(return_type) == Op::TypeVoid;
    let first_value = values.iter().flatten().next().copied();
    let plain_result = |draft: &mut CalleeDraft| {
        (!is_void).then(|| first_value.unwrap_or_else(|| draft.editor.undef(return_type)))
    };

    if let &[only] = returns.as_slice()
        && ever_returns
        && nesting[only].depth == 0
    {
        if only + 1 != draft.blocks.len() {
            let exit = draft.placeholder();
            draft.blocks[only].push(Instruction::branch(exit));
            draft.blocks.push(vec![label(exit)]);
        }
        return Ok(plain_result(draft));
    }

    let merged_type =
        (first_value.is_some() && draft.can_merge(return_type)).then_some(return_type);
    if merged_type.is_none() && values.iter().flatten().any(|&value| Some(value) != first_value) {
        return Err(Refusal::UnmergeableResults);
    }
    let mut reshaping = Reshaping { draft, flow, nesting, merged_type, landings: BTreeMap::new() };
    for (&index, value) in returns.iter().zip(values) {
        let target = reshaping.leave(index, reshaping.flow.blocks[index].label, value);
        reshaping.draft.blocks[index].push(Instruction::branch(target));
    }
    let result = if merged_type.is_some() { None } else { plain_result(reshaping.draft) };
    reshaping.finish(result, ever_returns)
}

impl Reshaping<'_, '_, '_> {
    fn landing(&mut self, header: Option<usize>) -> &mut Landing {
        self.landings
            .entry(header)
            .or_insert_with(|| Landing { label: self.draft.placeholder(), exits: Vec::new() })
    }

    /// Records an exit from a block that lies where block `beside` does, and gives its target.
    fn leave(&mut self, beside: usize, from: Id, value: Option<Id>) -> Id {
        let landing = self.landing(self.nesting[beside].breakable);
        landing.exits.push(Exit { from, value });
        landing.label
    }

    fn finish(
        mut self,
        plain_result: Option<Id>,
        ever_returns: bool,
    ) -> Result<Option<Id>, Refusal> {
        let mut exit_edges = FxHashSet::default();
        // Inner constructs first, since each guard adds an exit to the one around it.
        for header in self.flow.structured_order().into_iter().rev() {
            if let Some(guard) = self.landings.remove(&Some(header)) {
                exit_edges.extend(guard.exits.iter().map(|exit| (exit.from, guard.label)));
                self.add_guard(header, guard)?;
            }
        }
        let has_guards = !exit_edges.is_empty();
        let exit_label = self.landing(None).label;
        let mut exits = std::mem::take(&mut self.landing(None).exits);
        if self.landings.len() > 1 {
            return Err(Refusal::Malformed);
        }
        if self.draft.is_structured || !ever_returns {
            let wrapper = self.wrap(exit_label, ever_returns);
            if !ever_returns {
                exits.push(Exit { from: wrapper, value: None });
            }
        }
        let mut exit_block = vec![label(exit_label)];
        let mut result = self.merge_result(&mut exit_block, &exits, &[])?.or(plain_result);
        // For the time being the exit returns, so that its result is repaired like any other use.
        exit_block.push(Instruction::new(Op::ReturnValue, &words![result.as_slice()]));
        self.draft.blocks.push(exit_block);
        if has_guards {
            self.sort_blocks();
        }
        if has_guards || plain_result.is_some() {
            dominance::repair(self.draft, &exit_edges)?;
        }
        if let Some(last) = self.draft.blocks.last_mut().and_then(Vec::pop) {
            result = last.ids().first().copied();
        }
        Ok(result)
    }

    /// Puts a switch around the body. If nothing returns, a case that is never taken keeps the
    /// caller's remaining blocks reachable, and so its dominators and constructs as they were.
    fn wrap(&mut self, exit: Id, ever_returns: bool) -> Id {
        let (wrapper, selector) = (self.draft.placeholder(), self.draft.editor.uint(0));
        let mut block = vec![label(wrapper)];
        if self.draft.is_structured {
            block.push(selection_merge(exit));
        }
        let words = words![selector, self.flow.blocks[0].label, 1, exit];
        block
            .push(Instruction::new(Op::Switch, &words![words[..if ever_returns { 2 } else { 4 }]]));
        self.draft.blocks.insert(0, block);
        wrapper
    }

    fn sort_blocks(&mut self) {
        let order = self.draft.flow().structured_order();
        let mut blocks = std::mem::take(&mut self.draft.blocks);
        self.draft.blocks =
            order.into_iter().map(|index| std::mem::take(&mut blocks[index])).collect();
    }

    fn merge_result(
        &mut self,
        block: &mut Vec<Instruction>,
        exits: &[Exit],
        stays: &[Id],
    ) -> Result<Option<Id>, Refusal> {
        let Some(type_id) = self.merged_type else { return Ok(None) };
        let id = self.draft.placeholder();
        let entries =
            exits.iter().copied().chain(stays.iter().map(|&from| Exit { from, value: None }));
        block.push(phi(
            type_id,
            id,
            entries
                .map(|it| [it.value.unwrap_or_else(|| self.draft.editor.undef(type_id)), it.from]),
        )?);
        Ok(Some(id))
    }

    fn lies_within(&self, block: usize, header: usize) -> bool {
        std::iter::successors(Some(block), |&inner| self.nesting[inner].breakable)
            .any(|outer| outer == header)
    }

    fn add_guard(&mut self, header: usize, guard: Landing) -> Result<(), Refusal> {
        let merge = self.flow.blocks[header].merge.ok_or(Refusal::Malformed)?;
        let merge_label = self.flow.blocks[merge].label;
        // The old merge may head a loop of its own, whose back edge stays.
        let inside: Vec<usize> = self.flow.blocks[merge]
            .predecessors
            .iter()
            .copied()
            .filter(|&it| self.lies_within(it, header))
            .collect();
        for &index in inside.iter().chain([&header]) {
            let control = self.draft.blocks[index]
                .iter_mut()
                .filter(|it| it.is_terminator() || index == header && it.is_merge());
            control
                .for_each(|it| it.map_ids(|id| if id == merge_label { guard.label } else { id }));
        }
        let stays: Vec<Id> = inside.iter().map(|&index| self.flow.blocks[index].label).collect();
        let mut block = vec![label(guard.label)];
        self.move_phis(merge, &stays, &guard, &mut block)?;
        let value = self.merge_result(&mut block, &guard.exits, &stays)?;

        let editor = &mut *self.draft.editor;
        let bool_type = editor.intern(Op::TypeBool, None, &[]);
        let [yes, no] =
            [Op::ConstantTrue, Op::ConstantFalse].map(|op| editor.intern(op, Some(bool_type), &[]));
        let has_returned = self.draft.placeholder();
        let entries = guard
            .exits
            .iter()
            .map(|exit| [yes, exit.from])
            .chain(stays.iter().map(|&from| [no, from]));
        block.push(phi(bool_type, has_returned, entries)?);
        let further_out = self.leave(header, guard.label, value);
        block.extend([
            selection_merge(merge_label),
            Instruction::new(
                Op::BranchConditional,
                &words![has_returned, further_out, merge_label],
            ),
        ]);
        self.draft.blocks.push(block);
        Ok(())
    }

    /// The old merge's phis now choose in the guard, for the edges that moved there.
    fn move_phis(
        &mut self,
        merge: usize,
        stays: &[Id],
        guard: &Landing,
        guard_block: &mut Vec<Instruction>,
    ) -> Result<(), Refusal> {
        let stays: IdSet = stays.iter().copied().collect();
        for instruction in std::mem::take(&mut self.draft.blocks[merge]) {
            let (true, &[type_id, id, ..]) =
                (instruction.is(Op::Phi), Id::slice(instruction.words()))
            else {
                self.draft.blocks[merge].push(instruction);
                continue;
            };
            let (moved, kept): (Vec<[Id; 2]>, Vec<[Id; 2]>) =
                instruction.ids().as_chunks().0.iter().partition(|[_, from]| stays.contains(from));
            let mut chosen = id;
            if !kept.is_empty() {
                chosen = self.draft.placeholder();
                self.draft.stands_for.insert(chosen, id);
                self.draft.blocks[merge].push(phi(
                    type_id,
                    id,
                    [[chosen, guard.label]].into_iter().chain(kept),
                )?);
            }
            let undef = self.draft.editor.undef(type_id);
            guard_block.push(phi(
                type_id,
                chosen,
                moved.into_iter().chain(guard.exits.iter().map(|exit| [undef, exit.from])),
            )?);
        }
        Ok(())
    }
}

fn selection_merge(merge: Id) -> Instruction {
    Instruction::new(Op::SelectionMerge, &words![merge, SelectionControl::NONE.bits()])
}
