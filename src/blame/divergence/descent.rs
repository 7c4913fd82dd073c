//! Follows a wrong pair's operands down to where the two runs first differ.

use super::routing::{Fault, misrouted};
use super::runs::{Pair, Runs};
use crate::blame::builds::Side;
use crate::blame::dataflow::{NodeId, Places, Role};

/// The pairs of operands that differ, once those with equal values have been set aside.
fn differing_operands(runs: &Runs, pair: Pair) -> Option<Vec<Pair>> {
    let (good, bad) = (runs.graph(Side::Good), runs.graph(Side::Bad));
    let values = |side, id: NodeId| {
        let graph = runs.graph(side);
        Vec::from_iter(
            graph[id]
                .operands
                .iter()
                .copied()
                .filter(|&it| graph[graph[it].origin].role != Role::Address),
        )
    };
    let (mut own, mut others) = (values(Side::Good, pair.good), values(Side::Bad, pair.bad));
    if own.len() != others.len() {
        return None;
    }
    let in_order = Vec::from_iter(own.iter().zip(&others).map(|(&good, &bad)| Pair { good, bad }));
    let in_order = Vec::from_iter(in_order.into_iter().filter(|&it| runs.is_wrong(it)));
    if own.len() != 2 || in_order.len() < 2 {
        return Some(in_order);
    }
    // The two may have been swapped.
    own.retain(|&id| {
        let twin = others.iter().position(|&other| good[id].value.is_same(&bad[other].value));
        twin.map(|at| others.remove(at)).is_none()
    });
    Some(own.into_iter().zip(others).map(|(good, bad)| Pair { good, bad }).collect())
}

/// Whether the bad node is a wrong version of the good one, and not some other value in its place.
fn are_related(runs: &Runs, pair: Pair) -> bool {
    let ([good, bad], good_graph, bad_graph) =
        (runs.nodes(pair), runs.graph(Side::Good), runs.graph(Side::Bad));
    if !runs.builds.shares_ids && good.role == Role::Computed && is_made_of_the_same(runs, pair) {
        return true;
    }
    if !runs.is_alone(Side::Good, pair.good)
        && !runs.are_namesakes(pair)
        && bad.role != Role::Constant
    {
        return false;
    }
    let below = good_graph.ancestors(pair.good, 3);
    let is_below = |id: NodeId| {
        let is_same = |&own: &NodeId| {
            good_graph[own].role != Role::Constant
                && good_graph[own].value.is_same(&bad_graph[id].value)
        };
        bad_graph[id].role != Role::Constant && below.iter().any(is_same)
    };
    let is_rewritten = || {
        good.operation == bad.operation
            || bad_graph.ancestors(pair.bad, 2).into_iter().any(is_below)
    };
    good.role == Role::Computed
        && (runs.are_namesakes(pair) && runs.builds.shares_ids && runs.is_alone(Side::Bad, pair.bad)
            // Folded to a constant, or to one of its operands.
            || bad.role == Role::Constant && runs.is_alone(Side::Good, pair.good)
            || runs.is_alone(Side::Good, pair.good) && is_below(pair.bad)
            || runs.is_alone(Side::Bad, pair.bad) && is_rewritten())
}

/// Whether the bad node has the good one's operands, or is one of them, or has been folded. An
/// optimiser shares equal code, so that either value may well be right somewhere else in its build.
fn is_made_of_the_same(runs: &Runs, pair: Pair) -> bool {
    let (graph, [_, bad]) = (runs.graph(Side::Good), runs.nodes(pair));
    let count = graph.sources(pair.good).count();
    let has_same_operands = bad.role == Role::Computed
        && [runs.shared_operands(pair).0, runs.graph(Side::Bad).sources(pair.bad).count()]
            == [count; 2];
    count > 0
        && (has_same_operands
            || bad.role == Role::Constant
            || graph.sources(pair.good).any(|it| graph[it].value.is_same(&bad.value)))
}

/// Where one side has been rearranged: the only value on each side, a little further down, that
/// the other lacks.
fn realigned(runs: &Runs, pair: Pair) -> Option<Pair> {
    let alone = |side, id| {
        Vec::from_iter(
            runs.graph(side).ancestors(id, 2).into_iter().filter(|&it| runs.is_alone(side, it)),
        )
    };
    let (own, others) = (alone(Side::Good, pair.good), alone(Side::Bad, pair.bad));
    let pairs = own.iter().flat_map(|&good| others.iter().map(move |&bad| Pair { good, bad }));
    let is_alike = |&pair: &Pair| {
        let [good, bad] = runs.nodes(pair);
        good.operation == bad.operation || runs.shared_operands(pair).1 > 0
    };
    pairs.filter(|&it| runs.is_wrong(it)).find(is_alike)
}

/// The indices behind two addresses, if they differ.
pub fn differing_index(runs: &Runs, pair: Pair) -> Option<Pair> {
    let indices = |side, id: NodeId| {
        let (graph, mut all) = (runs.graph(side), Vec::new());
        let mut address = graph[id].selector;
        while let Some(node) =
            address.map(|it| &graph[graph[it].origin]).filter(|it| it.role == Role::Address)
        {
            all.extend(node.operands.iter().skip(1).rev().copied());
            address = node.operands.first().copied();
        }
        all
    };
    let (own, others) = (indices(Side::Good, pair.good), indices(Side::Bad, pair.bad));
    let pairs = own.iter().zip(&others).map(|(&good, &bad)| Pair { good, bad });
    let is_computed =
        |&it: &Pair| runs.nodes(runs.origins(it)).iter().any(|node| node.role != Role::Constant);
    pairs.filter(|&it| runs.is_wrong(it)).find(is_computed)
}

fn is_one_place(runs: &Runs, pair: Pair) -> bool {
    let [good, bad] = runs.nodes(pair);
    good.place.is_some() && good.place == bad.place && !bad.value.is_undefined()
}

/// Whether a result depends on other invocations, as a derivative's does.
fn takes_from_others(runs: &Runs, pair: Pair) -> bool {
    runs.builds.good.at(runs.nodes(pair)[0].site).is_some_and(Places::shows_operands)
}

/// `None` if the invocation only took in what another got wrong.
pub fn descend(runs: &Runs, mut pair: Pair) -> Option<Fault> {
    // The pair that took this one's values, through any copies.
    let mut user = None;
    loop {
        let [good, bad] = runs.nodes(pair);
        let operands = match good.is_copy() {
            true => Some(vec![pair]),
            false if good.operation == bad.operation && bad.role == good.role => {
                differing_operands(runs, pair)
            }
            false => None,
        };
        let Some(&first) = operands.iter().flatten().next() else {
            match realigned(runs, pair).filter(|_| operands.is_none()) {
                Some(lower) => pair = lower,
                None if operands.is_some() && takes_from_others(runs, pair) => return None,
                None => return Some(Fault::at(runs, pair, user)),
            }
            continue;
        };
        let mut operands = operands.into_iter().flatten();
        if let Some(operand) = operands.find(|&it| are_related(runs, runs.origins(it))) {
            (pair, user) = (runs.origins(operand), Some((pair, operand)));
            continue;
        }
        let origins = runs.origins(first);
        let are_inputs = runs.nodes(origins).iter().all(|node| node.role == Role::Input);
        match differing_index(runs, origins).filter(|_| are_inputs) {
            Some(index) if are_related(runs, runs.origins(index)) => {
                (pair, user) = (runs.origins(index), Some((origins, index)))
            }
            Some(index) => return Some(misrouted(runs, origins, index)),
            None if are_inputs && is_one_place(runs, origins) => return None,
            None => return Some(misrouted(runs, pair, first)),
        }
    }
}
