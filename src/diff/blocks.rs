//! The order of a function's blocks, which means nothing as long as the entry comes first.

use std::ops::Range;
use std::sync::Arc;

use super::section::{Listing, Sides};
use crate::ir::spirv::Op;
use crate::ir::{Flow, Function, Id, IdMap, Module};

/// Each block with the markers that lead up to its label. Together they are one run of lines.
fn blocks(code: Listing) -> Vec<(Id, Range<usize>)> {
    let mut blocks: Vec<(Id, Range<usize>)> = Vec::new();
    for (line, instruction) in code.iter().enumerate() {
        if instruction.is(Op::Label) {
            let start = blocks.last().map_or(line, |(_, last)| last.end);
            blocks.push((instruction.result_id(), start..line + 1));
        } else if instruction.is_terminator()
            && let Some((_, last)) = blocks.last_mut()
        {
            last.end = line + 1;
        }
    }
    blocks
}

/// Every line, with the blocks in some order.
fn lines(code: Listing, blocks: &[(Id, Range<usize>)], order: &[usize]) -> Vec<usize> {
    let start = blocks.first().map_or(0, |(_, first)| first.start);
    let end = blocks.last().map_or(0, |(_, last)| last.end);
    let moved = order.iter().flat_map(|&block| blocks[block].1.clone());
    (0..start).chain(moved).chain(end..code.len()).collect()
}

/// The earlier side's lines, with its blocks where the later side has them; `None` if they are
/// there already. A block that is gone follows the one that it followed.
pub fn lines_in_later_order(code: Sides<Listing>) -> Option<Vec<usize>> {
    if code.before.len() == 0 || code.after.len() == 0 {
        return None;
    }
    let Sides { before, after } = Sides::of(|side| blocks(code[side]));
    let places: IdMap<usize> = after.iter().enumerate().map(|(at, it)| (it.0, at)).collect();
    let mut place = 0;
    let place_of = |(label, _): &(Id, _)| {
        place = places.get(label).copied().unwrap_or(place);
        place
    };
    let wanted: Vec<usize> = before.iter().map(place_of).collect();
    if wanted.is_sorted() || wanted[0] != 0 {
        return None;
    }
    let mut order: Vec<usize> = (0..before.len()).collect();
    order.sort_by_key(|&block| wanted[block]);
    Some(lines(code.before, &before, &order))
}

/// An order that follows from the branches alone. Unreachable blocks come last.
fn canonical_order(function: &Function) -> Vec<usize> {
    let flow = Flow::of(function.body());
    let (mut order, nesting) = (flow.structured_order(), flow.nesting());
    order.extend((0..flow.blocks.len()).filter(|&block| nesting[block].is_none()));
    order
}

/// Whether two functions have as many blocks, but in another order.
pub fn may_be_reordered(before: &Function, after: &Function) -> bool {
    let count = |function: &Function| function.code().iter().filter(|it| it.is(Op::Label)).count();
    count(before) == count(after) && canonical_order(before) != canonical_order(after)
}

pub fn in_canonical_order(module: &Module) -> Module {
    let mut module = module.clone();
    for function in &mut module.functions {
        let (code, order) = (Listing::of_code(function.code()), canonical_order(function));
        let blocks = blocks(code);
        if !order.is_sorted() && order.len() == blocks.len() {
            let moved = lines(code, &blocks, &order).into_iter().map(|it| code.at(it).clone());
            *function = Arc::new(function.with_code(moved.collect()));
        }
    }
    module
}
