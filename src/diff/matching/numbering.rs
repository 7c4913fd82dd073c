//! Turns a matching into new numbers for the earlier module.

use std::sync::Arc;

use super::definitions::Definitions;
use super::keys::split;
use super::pairs::Pairs;
use crate::diff::section::{Side, Sides};
use crate::ir::{Function, Globals, Id, IdMap, IdSet, Instruction, Module};

/// The ids that change, and to what. No two ids end up with one number.
pub fn new_ids(
    modules: Sides<&Module>,
    definitions: &Sides<Definitions>,
    pairs: &Pairs,
) -> IdMap<Id> {
    if pairs.iter().all(|(old, new)| old == new) {
        return IdMap::default();
    }
    let ids = Sides::of(|side| Ids::of(modules[side], &definitions[side]));
    let moved = pairs.iter().filter(|(old, new)| old != new);
    if were_kept(&ids, pairs) {
        // Even then, a tool may drop an instruction and make the same one anew.
        let remade = |&(old, new): &(Id, Id)| {
            !ids.after.has(old) && !ids.before.has(new) && is_unchanged(&ids, pairs, old)
        };
        return moved.filter(remade).collect();
    }
    let mut new_ids: IdMap<Id> = moved.collect();
    let clashes = |&id: &Id| !pairs.has(Side::Before, id) && ids.after.has(id);
    let mut clashing: Vec<Id> = ids.before.all().filter(clashes).collect();
    clashing.sort_unstable();
    clashing.dedup();
    let bound = modules.before.header.bound.max(modules.after.header.bound).max(1);
    let unused = (bound..u32::MAX)
        .chain(1..bound)
        .map(Id)
        .filter(|&id| !ids.before.has(id) && !ids.after.has(id));
    new_ids.extend(clashing.into_iter().zip(unused));
    new_ids
}

/// Every id that a module defines or may use.
struct Ids<'a> {
    module: &'a Module,
    defined: &'a Definitions<'a>,
    undefined: IdSet,
}

impl<'a> Ids<'a> {
    fn of(module: &'a Module, defined: &'a Definitions<'a>) -> Self {
        let mut undefined = IdSet::default();
        for instruction in module.instructions() {
            instruction.for_each_possible_use(|id| {
                if !defined.has(id) {
                    undefined.insert(id);
                }
            });
        }
        Self { module, defined, undefined }
    }

    fn has(&self, id: Id) -> bool {
        self.defined.has(id) || self.undefined.contains(&id)
    }

    fn all(&self) -> impl Iterator<Item = Id> {
        self.module
            .instructions()
            .filter_map(Instruction::result)
            .chain(self.undefined.iter().copied())
    }
}

/// Whether the line that defines an earlier id is unchanged under the matching.
fn is_unchanged(ids: &Sides<Ids>, pairs: &Pairs, old: Id) -> bool {
    let after = pairs.shared(Side::Before, old).and_then(|new| ids.after.defined.get(new));
    ids.before.defined.get(old).zip(after).is_some_and(|(before, after)| {
        let (before, after) = (split(before), split(after));
        let used = before.1.into_iter().map(|id| pairs.shared(Side::Before, id));
        before.0 == after.0 && used.eq(after.1.into_iter().map(Some))
    })
}

/// Whether the tool that made the later module kept its ids, as most passes do. Then they say
/// more truly than any guess which line became which.
fn were_kept(ids: &Sides<Ids>, pairs: &Pairs) -> bool {
    let (mut stayed, mut moved, mut contradicting, mut supporting) = (0, 0, 0, 0);
    for (old, before) in ids.before.module.instructions().filter_map(|it| Some((it.result()?, it)))
    {
        let after = |id| ids.after.defined.get(id);
        match pairs.shared(Side::Before, old) {
            Some(new) if new == old => stayed += 1,
            Some(new) if after(new).is_some_and(|it| it.opcode() == before.opcode()) => {
                moved += 1;
                contradicting += usize::from(ids.after.has(old) || ids.before.has(new));
            }
            _ => {}
        }
        // A pass may put another operation in a value's place, but not one of another type.
        let nature = |it: &Instruction| it.result_type().ok_or(it.opcode());
        let looks_kept = after(old).is_some_and(|after| nature(after) == nature(before));
        supporting += usize::from(looks_kept && !is_unchanged(ids, pairs, old));
    }
    stayed > moved && (contradicting == 0 || supporting > contradicting)
}

pub fn apply(module: &Module, new_ids: &IdMap<Id>) -> Module {
    if new_ids.is_empty() {
        return module.clone();
    }
    let renumber = |instructions: &[Instruction]| {
        let mut instructions = instructions.to_vec();
        for instruction in &mut instructions {
            instruction.map_ids(|id| new_ids.get(&id).copied().unwrap_or(id));
        }
        instructions
    };
    let function = |it: &Arc<Function>| Function::new(renumber(it.preamble()), renumber(it.code()));
    Module {
        header: module.header,
        globals: Arc::new(Globals::new(renumber(module.globals.instructions()))),
        functions: module.functions.iter().map(function).map(Arc::new).collect(),
        trailer: Arc::new(renumber(&module.trailer)),
    }
}
