//! Faults that leave no wrong value to follow, since the bad build has folded it away or the wrong
//! value only chose a place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::descent::{descend, differing_index};
use super::routing::Fault;
use super::runs::{Pair, Runs};
use super::twins::{cone, wrong_effects};
use crate::blame::builds::Side;
use crate::blame::dataflow::{NodeId, Role};
use crate::blame::suspect::Grounds;
use crate::ir::Site;

/// How many accesses on each side are tried as each other's counterparts.
const MOST_ACCESSES: usize = 16;

fn fault(runs: &Runs, id: NodeId, grounds: Grounds, got: &str) -> Fault {
    let node = &runs.graph(Side::Good)[id];
    let (expected, got) = (node.value.show(), got.to_owned());
    Fault {
        good: node.site,
        bad: None,
        constant: None,
        grounds,
        expected,
        got,
        alternatives: Vec::new(),
    }
}

/// A store that the bad build never makes, though all that leads to it is right.
pub fn lost_store(runs: &Runs) -> Option<Fault> {
    Some(fault(runs, *wrong_effects(runs, Side::Good).first()?, Grounds::LostStore, "nothing"))
}

/// A store that went to another place, followed to the index that differs.
pub fn misplaced_store(runs: &Runs) -> Option<Fault> {
    let [own, others] = [Side::Good, Side::Bad].map(|side| {
        let graph = runs.graph(side);
        let is_unanswered = |&id: &NodeId| {
            graph[id].place.is_some_and(|it| runs.run(side.other()).effects_at(it).is_empty())
        };
        let is_stray = |&id: &NodeId| {
            graph[id].role == Role::Store && graph[id].selector.is_some() && is_unanswered(&id)
        };
        Vec::from_iter(graph.ids().filter(is_stray).take(MOST_ACCESSES))
    });
    let pairs = own.iter().flat_map(|&good| others.iter().map(move |&bad| Pair { good, bad }));
    let mut alike = pairs.filter(|&it| !runs.is_wrong(it));
    descend(runs, runs.origins(alike.find_map(|it| differing_index(runs, it))?))
}

/// The first branch behind which the good run did work of which the bad run has no trace: it reads
/// none of the places, and computes none of the values. A branch that comes after the `rival` may
/// only be its consequence, and one before it leaves it a suspect.
pub fn skipped_branch(runs: &Runs, rival: Option<Site>) -> Option<Fault> {
    let (graph, other) = (runs.graph(Side::Good), runs.graph(Side::Bad));
    let read: FxHashSet<_> =
        other.nodes.iter().filter(|it| it.role == Role::Input).filter_map(|it| it.place).collect();
    // For each decision, whether work was done behind it, and whether the bad run shares any.
    let mut behind = FxHashMap::<NodeId, [bool; 2]>::default();
    for id in graph.ids().rev() {
        let node = &graph[id];
        let [is_work, is_shared] = match (node.role, node.place) {
            (Role::Input, Some(place)) => [true, read.contains(&place)],
            (Role::Input | Role::Computed, _) if node.value.is_distinctive() => {
                [true, runs.is_matched(Side::Good, id)]
            }
            _ => behind.get(&id).copied().unwrap_or_default(),
        };
        if let Some(guard) = node.guard {
            let known = behind.entry(guard).or_default();
            *known = [known[0] | is_work, known[1] | is_shared];
        }
    }
    // An optimiser also drops work that leads to nothing.
    let matters = cone(runs, Side::Good);
    let condition_of = |decision: NodeId| graph.sources(decision).next();
    let skipped = behind
        .into_iter()
        .filter(|&(decision, it)| it == [true, false] && matters[decision as usize])
        .map(|(decision, _)| decision);
    let condition =
        skipped.filter_map(condition_of).filter(|&it| runs.is_alone(Side::Good, it)).min()?;
    let is_first = (0..=condition).all(|id| Some(graph[id].site) != rival);
    is_first.then(|| Fault {
        alternatives: Vec::from_iter(rival),
        ..fault(runs, condition, Grounds::WrongBranch, "the other way")
    })
}
