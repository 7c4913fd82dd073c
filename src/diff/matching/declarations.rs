//! Pairs types, constants, variables and the other ids of the module scope.

use super::keys::{self, combine, split};
use super::pairs::{DEFINITION, Pairs, USE, Votes};
use crate::diff::align::key_of;
use crate::diff::section::{Listing, Side, Sides};
use crate::ir::spirv::Op;
use crate::ir::{Globals, Id, IdMap, Instruction, Module};

pub struct Declarations<'a> {
    globals: &'a Globals,
    in_order: Vec<Id>,
    definitions: IdMap<&'a Instruction>,
    /// For any id, local ones too, a key of its names, decorations and other mentions.
    annotations: IdMap<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Annotated,
    Bare,
}

impl<'a> Declarations<'a> {
    pub fn of(module: &'a Module) -> Self {
        let (mut in_order, mut definitions) = (Vec::new(), IdMap::default());
        let mut annotations = IdMap::<u64>::default();
        for instruction in Listing::of_scope(module).iter() {
            if let Some(id) = instruction.result() {
                definitions.entry(id).or_insert_with(|| {
                    in_order.push(id);
                    instruction
                });
                continue;
            }
            let (mut key, ids) = split(instruction);
            if instruction.is(Op::EntryPoint) {
                key = key_of((instruction.id(0), instruction.string_arg(2).0));
            }
            for (position, id) in ids.into_iter().enumerate() {
                // A sum, because neither annotations nor an interface have an order.
                let sum = annotations.entry(id).or_default();
                *sum = sum.wrapping_add(key_of((key, position == 0)));
            }
        }
        Self { globals: &module.globals, in_order, definitions, annotations }
    }

    pub fn annotation(&self, id: Id) -> Option<u64> {
        self.annotations.get(&id).copied()
    }

    /// A key for each declaration, which covers all that it is built from.
    pub fn contents(&self, side: Side, pairs: &Pairs, detail: Detail) -> IdMap<u64> {
        let mut contents = IdMap::default();
        for &id in self.in_order.iter().filter(|&&id| !pairs.has(side, id)) {
            let (rest, used) = split(self.definitions[&id]);
            let part = |id| {
                let content = || contents.get(&id).copied().unwrap_or(0);
                pairs.shared(side, id).map_or_else(content, keys::paired)
            };
            let annotation = if detail == Detail::Annotated { self.annotation(id) } else { None };
            contents.insert(id, combine(rest, used.into_iter().map(part).chain(annotation)));
        }
        contents
    }

    fn name(&self, id: Id) -> Option<u64> {
        Some(key_of((self.definitions[&id].opcode(), self.globals.name(id)?)))
    }

    /// Ids of different kinds are never one another, edited.
    fn kind(&self, id: Id) -> Option<(bool, bool, bool)> {
        let definition = self.definitions.get(&id)?;
        Some((
            definition.result_type().is_some(),
            definition.is_variable(),
            definition.is_non_semantic(),
        ))
    }
}

pub fn link_unmistakable(declarations: &Sides<Declarations>, pairs: &mut Pairs, votes: &mut Votes) {
    let ids = Sides::of(|side| declarations[side].in_order.clone());
    let by_content = |pairs: &Pairs, detail| {
        let contents = Sides::of(|side| declarations[side].contents(side, pairs, detail));
        pairs.unique(&ids, |side, id| contents[side].get(&id).copied())
    };
    for (before, after) in pairs.unique(&ids, |side, id| declarations[side].name(id)) {
        pairs.link(before, after);
    }
    for (before, after) in by_content(pairs, Detail::Bare) {
        pairs.link(before, after);
    }
    // Where only a decoration tells two apart, that decoration may be the very thing that changed.
    for pair in by_content(pairs, Detail::Annotated) {
        votes.add(pair, DEFINITION);
    }
}

/// Settles the votes that code has cast, then pairs what no code uses.
pub fn link_rest(declarations: &Sides<Declarations>, pairs: &mut Pairs, mut votes: Votes) {
    for &before in &declarations.before.in_order {
        if let Some(after) = pairs.shared(Side::Before, before) {
            vote_for_parts(declarations, (before, after), &mut votes);
        }
    }
    settle(declarations, pairs, votes);
    // A declaration follows its parts, so going backwards lets it choose among them.
    let ids = Sides::of(|side| declarations[side].in_order.iter().rev().copied().collect());
    let link_groups = |pairs: &mut Pairs, groups| {
        pairs.link_in_order(groups, |pairs, pair| {
            let mut votes = Votes::default();
            vote_for_parts(declarations, pair, &mut votes);
            settle(declarations, pairs, votes);
        });
    };
    for detail in [Detail::Annotated, Detail::Bare] {
        let contents = Sides::of(|side| declarations[side].contents(side, pairs, detail));
        link_groups(pairs, pairs.lookalikes(&ids, |side, id| contents[side].get(&id).copied()));
    }
    // What is left was edited. It is worth pairing if that keeps its users or annotations quiet.
    let parts = |side: Side, id| split(declarations[side].definitions[&id]);
    let with_paired_parts = pairs.lookalikes(&ids, |side, id| {
        let (rest, used) = parts(side, id);
        Some(combine(rest, used.into_iter().map(|id| pairs.key(side, id))))
    });
    link_groups(pairs, with_paired_parts);
    let composites = pairs.lookalikes(&ids, |side, id| {
        let (rest, used) = parts(side, id);
        let has_type = declarations[side].definitions[&id].result_type().is_some();
        (used.len() > usize::from(has_type)).then_some(rest)
    });
    link_groups(pairs, composites);
    // Annotations may also name ids that nothing defines.
    let annotated = Sides::of(|side| {
        let mut ids: Vec<Id> = declarations[side].annotations.keys().copied().collect();
        ids.sort_unstable();
        ids
    });
    let key = |side: Side, id| {
        Some(key_of((declarations[side].annotation(id), declarations[side].kind(id))))
    };
    pairs.link_in_order(pairs.lookalikes(&annotated, key), |_, _| {});
}

fn settle(declarations: &Sides<Declarations>, pairs: &mut Pairs, mut votes: Votes) {
    let alike = |old, new| declarations.before.kind(old) == declarations.after.kind(new);
    loop {
        let elected = std::mem::take(&mut votes).elect(pairs, alike);
        if elected.is_empty() {
            return;
        }
        for pair in elected {
            vote_for_parts(declarations, pair, &mut votes);
        }
    }
}

fn vote_for_parts(declarations: &Sides<Declarations>, (old, new): (Id, Id), votes: &mut Votes) {
    if let Some(before) = declarations.before.definitions.get(&old)
        && let Some(after) = declarations.after.definitions.get(&new)
        && before.opcode() == after.opcode()
    {
        split(before).1.into_iter().zip(split(after).1).for_each(|pair| votes.add(pair, USE));
    }
}
