//! Two builds of one shader that are alike are reduced together, by the same edits.

use rustc_hash::FxHashSet;

use crate::diff::renumber_like;
use crate::ir::{Instruction, Module};

/// `other`, with the ids that `module` has for the same things.
pub fn align(other: &Module, module: &Module) -> Module {
    renumber_like(other, module).0
}

/// The bad build with the good one's ids, if the two are alike enough to take the same edits.
pub fn twin_of(good: &Module, bad: &Module) -> Option<Module> {
    Some(align(bad, good))
        .filter(|twin| distance(good, twin) * 4 <= good.instruction_count().max(100))
}

/// How many instructions of their functions only one of them has. An edit that adds to these has
/// met different things in the two, and the difference that follows would be ours.
pub fn distance(module: &Module, twin: &Module) -> usize {
    let [own, other] = [module, twin].map(|module| {
        let code = module.functions.iter().flat_map(|it| it.code());
        code.filter(|it| !it.is_non_semantic()).collect::<FxHashSet<&Instruction>>()
    });
    own.symmetric_difference(&other).count()
}
