//! `shorten-branches`: the same paths, through fewer blocks.

use super::blocks::{Blocks, named, rename_edge};
use super::rewriter::{Result, Rewriter};
use crate::ir::spirv::Op;
use crate::ir::{Dominance, Instruction};

pub fn shorten_branches(rewriter: &mut Rewriter) -> Result<()> {
    for code in &mut rewriter.code {
        let Ok(mut blocks) = Blocks::of(code) else { continue };
        merge_early(&mut blocks);
        skip_empty_arms(&mut blocks);
        *code = blocks.to_code();
    }
    Ok(())
}

/// If only one arm of a selection comes to its end, that arm can just as well follow the selection.
fn merge_early(blocks: &mut Blocks) {
    let flow = blocks.flow();
    let (dominance, is_named) = (Dominance::of(&flow), named(&flow));
    for (index, header) in flow.blocks.iter().enumerate() {
        let is_if =
            header.continue_target.is_none() && blocks.terminator(index).is(Op::BranchConditional);
        let Some(merge) = header.merge.filter(|&it| is_if && dominance.is_reachable(it)) else {
            continue;
        };
        let leads_on = |&&arm: &&usize| {
            !is_named[arm]
                && flow.blocks[arm].predecessors.len() == 1
                && dominance.dominates(arm, merge)
        };
        if let Some(&arm) = header.successors.iter().find(leads_on)
            && let Some(declaration) = blocks.blocks[index].iter_mut().rfind(|it| it.is_merge())
        {
            declaration.set_id(0, flow.blocks[arm].label);
        }
    }
}

/// A conditional branch goes straight to where an empty block would send it.
fn skip_empty_arms(blocks: &mut Blocks) {
    let flow = blocks.flow();
    let is_named = named(&flow);
    for (index, block) in flow.blocks.iter().enumerate().filter(|(index, _)| !is_named[*index]) {
        let (&[from], &[to]) = (&block.predecessors[..], &block.successors[..]) else { continue };
        let is_idle = |it: &Instruction| it.is(Op::Label) || it.is(Op::Branch) || it.is_line();
        let is_forward = from < index && index < to && !blocks.blocks[from].is_empty();
        if !is_forward || !blocks.blocks[index].iter().all(is_idle) {
            continue;
        }
        let (mut branch, target) = (blocks.terminator(from).clone(), flow.blocks[to].label);
        if branch.is(Op::BranchConditional) && !branch.successors().contains(&target) {
            branch.map_ids(|id| if id == block.label { target } else { id });
            blocks.set_terminator(from, branch);
            rename_edge(&mut blocks.blocks[to], block.label, flow.blocks[from].label);
            blocks.blocks[index].clear();
        }
    }
    blocks.blocks.retain(|block| !block.is_empty());
}
