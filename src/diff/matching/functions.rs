//! Pairs functions: by name, by code, and by where they are called.

use super::code::Code;
use super::declarations::{Declarations, Detail};
use super::definitions::Definitions;
use super::keys::combine;
use super::locals::{self, Surroundings};
use super::pairs::{Pairs, USE, Votes};
use crate::diff::align::key_of;
use crate::diff::section::{Side, Sides};
use crate::ir::{CallGraph, Globals, Id, IdMap, IdSet, Module};

/// Links functions and their local ids, and adds the code's votes for declarations.
pub fn link<'a>(
    modules: Sides<&'a Module>,
    definitions: &'a Sides<Definitions<'a>>,
    declarations: &'a Sides<Declarations<'a>>,
    pairs: &mut Pairs,
    votes: &mut Votes,
) {
    let contents = Sides::of(|side| declarations[side].contents(side, pairs, Detail::Annotated));
    let matcher = Matcher {
        graphs: Sides::of(|side| CallGraph::of(modules[side])),
        names: Sides::of(|side| names(modules[side])),
        surroundings: Surroundings { definitions, declarations, contents },
    };
    let ids =
        Sides::of(|side| modules[side].functions.iter().map(|it| it.id()).collect::<Vec<_>>());
    let link_unique = |pairs: &mut Pairs, key: &dyn Fn(Side, Id) -> Option<u64>| {
        for (before, after) in pairs.unique(&ids, key) {
            pairs.link(before, after);
        }
    };
    link_unique(pairs, &|side, id| matcher.names[side].get(&id).map(key_of));
    let all_paired = |side: Side| ids[side].iter().all(|&id| pairs.has(side, id));
    let fingerprints = if Side::BOTH.into_iter().any(all_paired) {
        Sides::default()
    } else {
        Sides::of(|side| matcher.fingerprints(side, pairs))
    };
    link_unique(pairs, &|side, id| Some(fingerprints[side].by_id.get(&id)?.with_callees));
    link_unique(pairs, &|side, id| Some(fingerprints[side].by_id.get(&id)?.code));
    link_unique(pairs, &|side, id| {
        let globals = &modules[side].globals;
        globals.naming(id).map(|_| key_of(globals.function_name(id)))
    });

    let mut seen = IdSet::default();
    let distinct = ids.before.iter().filter(|&&id| seen.insert(id));
    let paired = distinct.filter_map(|&id| Some((id, pairs.shared(Side::Before, id)?))).collect();
    matcher.descend(paired, pairs, votes);
    matcher.link_uncalled(&fingerprints, pairs, votes);
}

/// The full name of each function that has one.
fn names(module: &Module) -> IdMap<String> {
    let globals: &Globals = &module.globals;
    let entries = globals.entry_points().iter().map(|entry| (entry.function, entry.name.clone()));
    let mut names = IdMap::<String>::default();
    for (id, name) in entries {
        // The least of several, so that their order does not matter.
        if names.get(&id).is_none_or(|other| name < *other) {
            names.insert(id, name);
        }
    }
    let ids = module.functions.iter().map(|function| function.id());
    names.extend(ids.filter_map(|id| Some((id, globals.linkage_name(id).or(globals.name(id))?))));
    names
}

/// Keys of a function, from the most telling to the least.
struct Fingerprint {
    with_callees: u64,
    code: u64,
    shape: u64,
    opcodes: u64,
    signature: u64,
}

#[derive(Default)]
struct Fingerprints {
    callers_first: Vec<Id>,
    by_id: IdMap<Fingerprint>,
}

struct Matcher<'a> {
    graphs: Sides<CallGraph<'a>>,
    names: Sides<IdMap<String>>,
    surroundings: Surroundings<'a>,
}

impl Matcher<'_> {
    fn fingerprints(&self, side: Side, pairs: &Pairs) -> Fingerprints {
        let (mut order, recursive) = self.graphs[side].bottom_up();
        let mut by_id = IdMap::<Fingerprint>::default();
        order.retain(|&id| {
            let is_new = !pairs.has(side, id) && !by_id.contains_key(&id);
            let found = self.graphs[side].position(id).zip(self.graphs[side].function(id));
            if !is_new {
                return false;
            }
            let Some((position, function)) = found else {
                return false;
            };
            let outer = |id| self.surroundings.key(pairs, side, id);
            let lines = Code::of(position, &self.surroundings.definitions[side]);
            let code = lines.whole_key(outer);
            // On a cycle, which callees are known by now would depend on the functions' order.
            let callees = function.calls().iter().filter(|call| !recursive.contains(&call.callee));
            let callees = callees.filter_map(|call| Some(by_id.get(&call.callee)?.with_callees));
            let results = function.code().iter().filter_map(|it| it.result());
            let annotations =
                results.map(|id| self.surroundings.declarations[side].annotation(id).unwrap_or(0));
            let fingerprint = Fingerprint {
                with_callees: combine(code, callees.chain(annotations)),
                code,
                shape: lines.whole_key(|id| pairs.key(side, id)),
                opcodes: combine(0, function.code().iter().map(|it| it.opcode().into())),
                signature: function.code().first().map_or(0, |it| outer(it.id(1))),
            };
            by_id.insert(id, fingerprint);
            true
        });
        order.reverse();
        Fingerprints { callers_first: order, by_id }
    }

    /// Goes through the code of paired functions, and on into the callees that this pairs.
    fn descend(&self, mut paired: Vec<(Id, Id)>, pairs: &mut Pairs, votes: &mut Votes) {
        let function = |side: Side, id| self.graphs[side].position(id);
        while !paired.is_empty() {
            let mut callees = Votes::default();
            for (old, new) in paired {
                let Some((before, after)) =
                    function(Side::Before, old).zip(function(Side::After, new))
                else {
                    continue;
                };
                for (old, new) in locals::link(Sides { before, after }, &self.surroundings, pairs) {
                    match (function(Side::Before, old), function(Side::After, new)) {
                        (Some(_), Some(_)) => callees.add((old, new), USE),
                        (None, None) => votes.add((old, new), USE),
                        _ => {}
                    }
                }
            }
            paired = callees.elect(pairs, |old, new| {
                let names = self.names.before.get(&old).zip(self.names.after.get(&new));
                names.is_none_or(|(old, new)| old == new)
            });
        }
    }

    fn link_uncalled(
        &self,
        fingerprints: &Sides<Fingerprints>,
        pairs: &mut Pairs,
        votes: &mut Votes,
    ) {
        let ids = Sides::of(|side| fingerprints[side].callers_first.clone());
        let keys: [fn(&Fingerprint, Option<&String>) -> u64; 6] = [
            |fingerprint, _| fingerprint.with_callees,
            |fingerprint, _| fingerprint.code,
            |fingerprint, name| key_of((fingerprint.shape, name)),
            |fingerprint, name| key_of((fingerprint.opcodes, fingerprint.signature, name)),
            |fingerprint, name| key_of((fingerprint.opcodes, name)),
            |fingerprint, name| key_of((fingerprint.signature, name)),
        ];
        for key in keys {
            let groups = pairs.lookalikes(&ids, |side, id| {
                Some(key(fingerprints[side].by_id.get(&id)?, self.names[side].get(&id)))
            });
            pairs.link_in_order(groups, |pairs, pair| self.descend(vec![pair], pairs, votes));
        }
    }
}
