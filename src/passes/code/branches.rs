//! `force-branch`, `run-once` and `return-at`.

use std::collections::BTreeMap;

use super::blocks::{Blocks, flow_of, is_available, label_of};
use super::constants::{boolean, zero};
use super::folding::{Decisions, FlowSnapshot, fold};
use super::reference::CodeRef;
use super::rewriter::{Result, Rewriter, after_definition, refuse};
use crate::ir::spirv::Op;
use crate::ir::{CallGraph, Dominance, Id, IdMap, Instruction, debug_info, words};
use crate::passes::StubValue;
use crate::passes::nop::{StageDuties, Values};

/// The labels, by the position of their function.
fn by_function(rewriter: &mut Rewriter, labels: &[Id]) -> Result<BTreeMap<usize, Vec<Id>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &label in labels {
        if !rewriter.find(label)?.1.is(Op::Label) {
            return refuse(format!("%{label} is not a block; name the id of an OpLabel"));
        }
        groups.entry(rewriter.find_in_code(label)?.0).or_default().push(label);
    }
    Ok(groups)
}

/// Makes a terminator's condition a constant that leads to one of its targets.
fn decide(rewriter: &mut Rewriter, terminator: &Instruction, to: Id) -> Result<Instruction> {
    let mut decided = terminator.clone();
    match terminator.op() {
        Op::BranchConditional => {
            decided.set_id(0, boolean(&mut rewriter.editor, terminator.id(1) == to));
        }
        Op::Switch => {
            let selector = zero(&mut rewriter.editor, rewriter.index.type_of(terminator.id(0)))?;
            decided = terminator.with_words(&words![selector, to]);
        }
        _ => {}
    }
    Ok(decided)
}

pub fn force(rewriter: &mut Rewriter, choices: &[(Id, Id)]) -> Result<()> {
    let decisions: Decisions = choices.iter().copied().collect();
    let labels: Vec<Id> = choices.iter().map(|(block, _)| *block).collect();
    for function in by_function(rewriter, &labels)?.into_keys() {
        let mut blocks = Blocks::of(&rewriter.code[function])?;
        for index in 0..blocks.blocks.len() {
            let label = label_of(&blocks.blocks[index]);
            let Some(&to) = decisions.get(&label) else { continue };
            let targets = blocks.terminator(index).successors();
            if !targets.contains(&to) {
                let known = Vec::from_iter(targets.iter().map(|it| format!("%{it}"))).join(", ");
                let known = if known.is_empty() { "none" } else { &known };
                return refuse(format!("%{label} does not branch to %{to}; its targets: {known}"));
            }
            let decided = decide(rewriter, blocks.terminator(index), to)?;
            blocks.set_terminator(index, decided);
        }
        fold(&mut blocks, &decisions)?;
        rewriter.code[function] = blocks.to_code();
    }
    Ok(())
}

/// Each loop passes the tests of its own that would end it, and ends where it would go round.
pub fn run_once(rewriter: &mut Rewriter, headers: &[Id]) -> Result<()> {
    for (function, labels) in by_function(rewriter, headers)? {
        let (mut blocks, mut decisions) =
            (Blocks::of(&rewriter.code[function])?, Decisions::default());
        let shape = FlowSnapshot::of(blocks.flow());
        for label in labels {
            end_after_one_round(rewriter, &mut blocks, &shape, label, &mut decisions)?;
        }
        fold(&mut blocks, &decisions)?;
        rewriter.code[function] = blocks.to_code();
        check_definitions_dominate(&rewriter.code[function])?;
    }
    Ok(())
}

fn end_after_one_round(
    rewriter: &mut Rewriter,
    blocks: &mut Blocks,
    shape: &FlowSnapshot,
    label: Id,
    decisions: &mut Decisions,
) -> Result<()> {
    let all = &shape.flow.blocks;
    let header = all.iter().position(|it| it.label == label && it.continue_target.is_some());
    let found = header.and_then(|header| {
        let latch = shape.reached_from(header).find(|&it| shape.dominance.dominates(header, it));
        Some((header, all[header].merge?, latch?))
    });
    let Some((header, merge, latch)) = found else {
        return refuse(format!("%{label} does not head a loop that can go round"));
    };
    for exit in shape.reached_from(merge).filter(|&it| it != latch) {
        let is_own = exit == header || shape.headers[exit] == Some(header);
        if let Some(&stay) = all[exit].successors.iter().find(|&&it| it != merge && is_own) {
            let decided = decide(rewriter, blocks.terminator(exit), all[stay].label)?;
            blocks.set_terminator(exit, decided);
            decisions.insert(all[exit].label, all[stay].label);
        }
    }
    let never = boolean(&mut rewriter.editor, false);
    blocks.set_terminator(
        latch,
        Instruction::new(Op::BranchConditional, &words![never, label, all[merge].label]),
    );
    decisions.insert(all[latch].label, all[merge].label);
    let is_new_edge = !all[latch].successors.contains(&merge);
    for phi in blocks.blocks[merge].iter_mut().filter(|it| it.is(Op::Phi) && is_new_edge) {
        let value = zero(&mut rewriter.editor, phi.type_id())?;
        *phi = phi.with_words(&words![phi.words(), value, all[latch].label]);
    }
    Ok(())
}

/// A new edge can lead around a definition.
fn check_definitions_dominate(code: &[Instruction]) -> Result<()> {
    let flow = flow_of(code);
    let dominance = Dominance::of(&flow);
    let values = code.iter().enumerate().filter(|(_, it)| !it.is(Op::Label));
    let positions: IdMap<usize> = values.filter_map(|(at, it)| Some((it.result()?, at))).collect();
    let mut lost = None;
    for (_, block) in flow.blocks.iter().enumerate().filter(|(it, _)| dominance.is_reachable(*it)) {
        for user in block.code.clone().filter(|&it| !code[it].is(Op::Phi)) {
            code[user].for_each_use(|id| {
                if positions.get(&id).is_some_and(|&at| !is_available(&flow, &dominance, at, user))
                {
                    lost = Some(id);
                }
            });
        }
    }
    lost.map_or(Ok(()), |id| refuse(format!("%{id} would be used where it was never computed")))
}

pub fn return_at(rewriter: &mut Rewriter, target: CodeRef) -> Result<()> {
    let (function, mut at) = rewriter.find_in_code(target)?;
    let original = &rewriter.input.functions[function];
    let (code, flow) = (original.code(), flow_of(original.code()));
    let mut blocks = Blocks::of(code)?;
    if at == 0 || code[at].is(Op::FunctionParameter) {
        at = flow.blocks[0].code.start;
    }
    if matches!(code[at].op(), Op::Label | Op::Phi) || code[at].is_variable() {
        at = after_definition(code, at);
    }
    let Some(index) = flow.blocks.iter().position(|it| it.code.contains(&at)) else {
        return refuse(format!("{target} is not in a block"));
    };
    let block = &flow.blocks[index];
    if flow.nesting()[index].is_some_and(|place| place.in_continue) {
        return refuse(format!(
            "{target} is in a loop's continue construct, which SPIR-V lets no return leave"
        ));
    }
    let is_kept = |(position, it): &(usize, &Instruction)| {
        // Without this, the function would lose its place in the debug info.
        let is_definition = it.debug_info() == Some(debug_info::FUNCTION_DEFINITION);
        block.code.contains(position) && (*position < at || is_definition) && !it.is_merge()
    };
    let kept = code.iter().enumerate().filter(is_kept).map(|(_, it)| it.clone()).collect();
    let duties = StageDuties::of(rewriter.input, &CallGraph::of(rewriter.input));
    // A mesh shader may have set its counts already, and may do so only once.
    let launch = duties.ending(&mut rewriter.editor, original.id()).filter(|it| it.len() == 1);
    let mut values = Values::new(&mut rewriter.editor, kept, StubValue::ZERO);
    let ending = launch.unwrap_or_else(|| vec![values.returning(original.return_type())]);
    if values.made_unusable {
        return refuse("the function returns a type that has no usable zero");
    }
    blocks.blocks[index] = [values.code, ending].concat();
    blocks.prune()?;
    rewriter.code[function] = blocks.to_code();
    Ok(())
}
