//! `tidy`: removes all that no output depends on, and straightens what is left.

use super::blocks::{Blocks, flow_of};
use super::dependence::Dependence;
use super::folding::{Decisions, constant_target, fold};
use super::rewriter::{Result, Rewriter};
use super::unused::remove_unused;
use crate::ir::debug_info::Marker;
use crate::ir::spirv::Op;
use crate::ir::{CallGraph, Id, IdSet, Instruction, Module};

/// Each round can uncover more. Real code settles in three or four.
const MOST_ROUNDS: usize = 12;

pub fn tidy(module: &Module, keeps_interface: bool, kept: &[Id]) -> Result<Module> {
    let mut rewriter = Rewriter::new(module);
    kept.iter().try_for_each(|&id| rewriter.find(id).map(drop))?;
    let (mut module, kept) = (module.clone(), IdSet::from_iter(kept.iter().copied()));
    for _ in 0..MOST_ROUNDS {
        let next = round(&module, &kept)?;
        if std::mem::replace(&mut module, next) == module {
            break;
        }
    }
    remove_unused(&module, keeps_interface, &kept)
}

fn round(module: &Module, kept: &IdSet) -> Result<Module> {
    let (dependence, graph) = (Dependence::of(module), CallGraph::of(module));
    let holder =
        |node: usize| module.function_at(dependence.instructions[node].0).map(|it| it.id());
    let spared = kept.iter().filter_map(|&id| dependence.node(id));
    let reached =
        graph.reachable(graph.roots().into_iter().chain(spared.clone().filter_map(holder)));
    let effects = dependence.effects();
    let writers = kept.iter().flat_map(|&id| dependence.writers_of(id)).chain(&effects);
    let roots = (writers.chain(dependence.entries()).copied())
        .filter(|&node| holder(node).is_some_and(|it| reached.contains(&it)))
        .chain(spared.flat_map(|node| {
            let (site, instruction) = dependence.instructions[node];
            let mut rest = node..dependence.instructions.len();
            // To keep a block is to keep its branch.
            let end = (instruction.is(Op::Label))
                .then(|| rest.find(|&it| dependence.instructions[it].1.is_terminator()));
            [node - site.index as usize, end.flatten().unwrap_or(node)]
        }));
    let is_needed = dependence.slice(roots);

    let (mut rewriter, mut start) = (Rewriter::new(module), 0);
    for (position, function) in module.functions.iter().enumerate() {
        let is_needed = &is_needed[start..][..function.code().len()];
        start += is_needed.len();
        if is_needed.first() != Some(&true) {
            rewriter.code[position].clear();
        } else if function.has_body() {
            rewriter.code[position] =
                tidy_function(&mut rewriter, function.code(), is_needed, kept)?;
        }
    }
    rewriter.finish()
}

fn tidy_function(
    rewriter: &mut Rewriter,
    code: &[Instruction],
    is_needed: &[bool],
    kept: &IdSet,
) -> Result<Vec<Instruction>> {
    let (mut blocks, flow) = (Blocks::of(code)?, flow_of(code));
    let mut decisions = Decisions::default();
    for (index, block) in flow.blocks.iter().enumerate() {
        let mut needed = is_needed[block.code.clone()].iter();
        blocks.blocks[index].retain(|it| {
            let is_frame = it.is(Op::Label) || it.is_merge() || it.is_terminator();
            needed.next() == Some(&true) || is_frame || it.is_non_semantic()
        });
        match block.merge {
            Some(merge) if !is_needed[block.code.end - 1] => {
                blocks.go_straight(index, flow.blocks[merge].label)
            }
            _ if kept.contains(&block.label) => {}
            _ => decisions.extend(
                constant_target(rewriter.globals, blocks.terminator(index))
                    .map(|to| (block.label, to)),
            ),
        }
    }
    let is_any_loop_kept =
        flow.blocks.iter().any(|it| it.continue_target.is_some() && kept.contains(&it.label));
    if is_any_loop_kept && decisions.is_empty() {
        blocks.prune()
    } else {
        fold(&mut blocks, &decisions)
    }?;
    for block in &mut blocks.blocks {
        block.retain(|it| !forward_copy(rewriter, it, kept));
    }
    blocks.join(|label| kept.contains(&label));
    blocks.blocks.iter_mut().for_each(drop_idle_markers);
    Ok(blocks.to_code())
}

/// Whether an instruction only passes one value on, which its users now get instead.
fn forward_copy(rewriter: &mut Rewriter, instruction: &Instruction, kept: &IdSet) -> bool {
    let Some(id) = instruction.result().filter(|id| !kept.contains(id)) else { return false };
    let is_copy = instruction.is(Op::CopyObject) && !rewriter.editor.is_decorated(id);
    if !is_copy && !instruction.is(Op::Phi) {
        return false;
    }
    let values = instruction.ids().iter().step_by(2).map(|&it| rewriter.resolve(it));
    let mut values = values.filter(|&it| it != id);
    let only = values.next().filter(|&first| values.all(|it| it == first));
    only.inspect(|&value| rewriter.substitute(id, value)).is_some()
}

/// A marker stays only if it covers an instruction, and says something new of it.
fn drop_idle_markers(block: &mut Vec<Instruction>) {
    let (mut current, mut waiting) = (Vec::<(Marker, Vec<u32>)>::new(), Vec::<Instruction>::new());
    for instruction in std::mem::take(block) {
        if let Some((kind, _)) = instruction.marker() {
            waiting.retain(|it| it.marker().is_some_and(|(other, _)| other != kind));
            waiting.push(instruction);
            continue;
        }
        for marker in waiting.drain(..) {
            let Some((kind, operands)) = marker.marker() else { continue };
            let known = current.iter().position(|(other, _)| *other == kind);
            let known = known.map(|at| current.swap_remove(at).1);
            current.extend(operands.map(|it| (kind, it.to_vec())));
            if known.as_deref() != operands {
                block.push(marker);
            }
        }
        block.push(instruction);
    }
}
