//! Works out which id of one module is which id of another.
//!
//! A declaration or a function is paired first if only one on each side has its name, or its
//! content apart from the numbering. Then the code of paired functions is aligned, and lines that
//! face each other vote for their ids: the majority wins, so one edited line cannot drag the others
//! along. What nothing uses is paired last, in file order.

mod code;
mod declarations;
mod definitions;
mod functions;
mod keys;
mod locals;
mod numbering;
mod pairs;

use super::section::Sides;
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Instruction, Module};
use declarations::Declarations;
use definitions::Definitions;
pub use numbering::apply;
use pairs::{Pairs, Votes};

/// `before` in the numbering of `after`, and the old number of each id that has a new one.
pub fn renumber_like(before: &Module, after: &Module) -> (Module, IdMap<Id>) {
    renumber_as_matched(before, Sides { before, after })
}

/// `modules` are matched in the place of the real ones, whose instructions they have.
pub(super) fn renumber_as_matched(before: &Module, modules: Sides<&Module>) -> (Module, IdMap<Id>) {
    let definitions = Sides::of(|side| Definitions::of(modules[side]));
    let new_ids = numbering::new_ids(modules, &definitions, &match_ids(modules, &definitions));
    let old_ids = new_ids.iter().map(|(&old, &new)| (new, old)).collect();
    (apply(before, &new_ids), old_ids)
}

fn match_ids(modules: Sides<&Module>, definitions: &Sides<Definitions>) -> Pairs {
    let mut pairs = Pairs::default();
    // These words cannot be renumbered, so an id that they may name must keep its number.
    for instruction in modules.before.instructions().filter(|it| !has_only_literals_left(it)) {
        for &word in instruction.unknown_words() {
            pairs.link(Id(word), Id(word));
        }
    }
    let declarations = Sides::of(|side| Declarations::of(modules[side]));
    let mut votes = Votes::default();
    declarations::link_unmistakable(&declarations, &mut pairs, &mut votes);
    functions::link(modules, definitions, &declarations, &mut pairs, &mut votes);
    declarations::link_rest(&declarations, &mut pairs, votes);
    pairs
}

/// Whether unknown words are surely not ids: each of these has a twin for parameters that are.
fn has_only_literals_left(instruction: &Instruction) -> bool {
    [
        Op::Decorate,
        Op::MemberDecorate,
        Op::DecorateString,
        Op::MemberDecorateString,
        Op::ExecutionMode,
    ]
    .into_iter()
    .any(|op| instruction.is(op))
}
