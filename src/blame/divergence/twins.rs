//! The earliest node behind a wrong effect that has a counterpart with another value.

use rustc_hash::FxHashMap;

use super::runs::{Name, Pair, Runs};
use crate::blame::builds::Side;
use crate::blame::dataflow::{Node, NodeId, Role};

/// The least evidence, as [`likeness`] counts it, for two nodes to be counterparts.
const ENOUGH: usize = 6;

/// The stores that the other run does not make.
pub fn wrong_effects(runs: &Runs, side: Side) -> Vec<NodeId> {
    let (graph, other) = (runs.graph(side), runs.run(side.other()));
    let is_wrong = |&id: &NodeId| {
        let Some(place) = graph[id].place.filter(|_| graph[id].role == Role::Store) else {
            return false;
        };
        let (own, others) = (runs.run(side).effects_at(place), other.effects_at(place));
        let differs = |&counterpart: &NodeId| runs.is_wrong(Pair::of(side, id, counterpart));
        match own.len() == others.len() {
            true => own.binary_search(&id).is_ok_and(|at| differs(&others[at])),
            false => {
                own.last() == Some(&id)
                    && others.last().is_none_or(differs)
                    && !graph[id].value.is_undefined()
            }
        }
    };
    graph.ids().filter(is_wrong).collect()
}

/// Marks what the wrong effects depend on, up to the values that are right.
pub fn cone(runs: &Runs, side: Side) -> Vec<bool> {
    let graph = runs.graph(side);
    let is_cut_short = graph.is_cut_short || runs.graph(side.other()).is_cut_short;
    let mut is_inside = vec![is_cut_short; graph.nodes.len()];
    wrong_effects(runs, side).into_iter().for_each(|id| is_inside[id as usize] = true);
    for id in graph.ids().rev() {
        let node = &graph[id];
        let is_right = || {
            node.role == Role::Computed && node.value.is_distinctive() && runs.is_matched(side, id)
        };
        if is_inside[id as usize] && !is_right() {
            let causes = node.operands.iter().chain(&node.selector).chain(&node.guard);
            causes.for_each(|&cause| is_inside[cause as usize] = true);
        }
    }
    is_inside
}

/// The nodes of each instruction, in the order in which they were made.
fn by_name(runs: &Runs, side: Side) -> FxHashMap<Name, Vec<NodeId>> {
    let (graph, mut all) = (runs.graph(side), FxHashMap::<Name, Vec<NodeId>>::default());
    for id in graph.ids().filter(|&id| matches!(graph[id].role, Role::Computed | Role::Decision)) {
        runs.name(side, id).inspect(|&name| all.entry(name).or_default().push(id));
    }
    all
}

struct Search<'a> {
    runs: &'a Runs<'a>,
    cones: [Vec<bool>; 2],
    names: [FxHashMap<Name, Vec<NodeId>>; 2],
}

/// Earliest in the good run. A wrong effect with no better cause is its own.
pub fn earliest(runs: &Runs) -> Option<Pair> {
    let sides = [Side::Good, Side::Bad];
    let search = Search {
        runs,
        cones: sides.map(|it| cone(runs, it)),
        names: sides.map(|it| by_name(runs, it)),
    };
    let first_on = |side: Side| {
        let mut inside =
            runs.graph(side).ids().filter(|&id| search.cones[side as usize][id as usize]);
        inside.find_map(|id| search.twin(side, id))
    };
    let at_effect = wrong_effects(runs, Side::Good).into_iter().find_map(|good| {
        let place = runs.graph(Side::Good)[good].place?;
        let (own, others) =
            (runs.run(Side::Good).effects_at(place), runs.run(Side::Bad).effects_at(place));
        let at = own.binary_search(&good).ok().filter(|_| own.len() == others.len());
        Some(Pair { good, bad: *at.map_or(others.last(), |at| others.get(at))? })
    });
    sides.into_iter().filter_map(first_on).chain(at_effect).min_by_key(|pair| pair.good)
}

impl Search<'_> {
    /// The same execution of the instruction of the same name.
    fn namesake(&self, side: Side, id: NodeId) -> Option<NodeId> {
        let name = self.runs.name(side, id)?;
        let position = self.names[side as usize].get(&name)?.binary_search(&id).ok()?;
        let other = *self.names[side.other() as usize].get(&name)?.get(position)?;
        let [own, namesake] =
            [(side, id), (side.other(), other)].map(|(side, id)| &self.runs.graph(side)[id]);
        let is_alike = own.operation == namesake.operation || self.runs.builds.shares_ids;
        (own.role == namesake.role && is_alike).then_some(other)
    }

    fn twin(&self, side: Side, id: NodeId) -> Option<Pair> {
        let (runs, graph, other) = (self.runs, self.runs.graph(side), self.runs.run(side.other()));
        if graph[id].role == Role::Decision {
            // A computed condition has a twin of its own. A constant one can be known only by name.
            let pair = Pair::of(side, id, self.namesake(side, id)?);
            let is_fixed = |side, id| {
                runs.graph(side).sources(id).all(|it| runs.graph(side)[it].role != Role::Computed)
            };
            let has_fixed_side = is_fixed(Side::Good, pair.good) || is_fixed(Side::Bad, pair.bad);
            return (has_fixed_side && runs.is_wrong(pair) && self.is_same_round(pair))
                .then_some(pair);
        }
        let namesake = self.namesake(side, id);
        // A common value may be matched by chance, which says less than the name does.
        let by_name = namesake.map(|it| Pair::of(side, id, it));
        if let Some(pair) = by_name.filter(|&it| runs.is_wrong(it) && self.is_one_execution(it)) {
            return Some(pair);
        }
        if !runs.is_alone(side, id) {
            return None;
        }
        let around = other.time_of(runs.run(side), id);
        let sharing = graph
            .sources(id)
            .flat_map(|source| other.by_operand.near(&graph[source].value, around));
        let score = |candidate: NodeId| {
            let pair = Pair::of(side, id, candidate);
            let is_inside = self.cones[side.other() as usize][candidate as usize];
            let score = (runs.is_wrong(pair) && !are_known_apart(runs, pair))
                .then(|| likeness(runs, pair, namesake == Some(candidate), is_inside));
            let score =
                score.filter(|&score| score >= ENOUGH && runs.is_alone(side.other(), candidate))?;
            Some((score, std::cmp::Reverse(candidate)))
        };
        let (_, best) = sharing.chain(namesake).filter_map(score).max()?;
        Some(Pair::of(side, id, best.0))
    }

    fn run_equally_often(&self, pair: Pair) -> bool {
        let count =
            |side: Side, id| Some(self.names[side as usize].get(&self.runs.name(side, id)?)?.len());
        count(Side::Good, pair.good) == count(Side::Bad, pair.bad)
    }

    /// Whether two namesakes are beyond doubt the same execution of the same instruction.
    fn is_one_execution(&self, pair: Pair) -> bool {
        let (builds, [good, bad]) = (self.runs.builds, self.runs.nodes(pair));
        (builds.shares_ids || builds.is_kept(good.site) && builds.share_line(good.site, bad.site))
            && self.run_equally_often(pair)
    }

    /// Unrolling leaves a branch with its name in only one round, which need not be the first.
    fn is_same_round(&self, pair: Pair) -> bool {
        let [good, bad] = self.runs.nodes(pair);
        let is_literal = |side, node: &Node| {
            node.operands.iter().all(|&it| {
                self.runs.graph(side)[self.runs.graph(side)[it].origin].role == Role::Constant
            })
        };
        self.run_equally_often(pair) || is_literal(Side::Good, good) && is_literal(Side::Bad, bad)
    }
}

/// Across a pass, an instruction that was there before stands for itself and no other.
fn are_known_apart(runs: &Runs, pair: Pair) -> bool {
    let is_old = |(id, _): Name| id < runs.builds.good.header.bound;
    runs.builds.shares_ids
        && runs.name(Side::Bad, pair.bad).is_some_and(is_old)
        && !runs.are_namesakes(pair)
}

/// A byte or a Boolean may be the same by chance, but not if it was cut from the same large value.
fn share_a_rare_ancestor(runs: &Runs, pair: Pair) -> bool {
    let rare = |side, id| {
        let ancestors =
            runs.graph(side).ancestors(id, 3).into_iter().map(move |it| &runs.graph(side)[it]);
        ancestors.filter(|it| it.role != Role::Constant && it.value.is_distinctive())
    };
    let others = Vec::from_iter(rare(Side::Bad, pair.bad));
    rare(Side::Good, pair.good).any(|own| others.iter().any(|it| it.value.is_same(&own.value)))
}

/// Whether both come from what the invocation was given, and not from constants alone, as the
/// counter of a loop does that the other build has unrolled.
fn varies(runs: &Runs, pair: Pair) -> bool {
    [(Side::Good, pair.good), (Side::Bad, pair.bad)].into_iter().all(|(side, id)| {
        runs.graph(side)
            .ancestors(id, 4)
            .into_iter()
            .any(|it| runs.graph(side)[it].role == Role::Input)
    })
}

/// How much speaks for one node being the other's counterpart.
fn likeness(runs: &Runs, pair: Pair, are_namesakes: bool, is_in_cone: bool) -> usize {
    let [good, bad] = runs.nodes(pair);
    let (shared, distinctive) = runs.shared_operands(pair);
    let counts = [
        runs.graph(Side::Good).sources(pair.good).count(),
        runs.graph(Side::Bad).sources(pair.bad).count(),
    ];
    let (is_same_operation, has_same_operands) =
        (good.operation == bad.operation, counts == [shared; 2]);
    if !(is_same_operation || has_same_operands || are_namesakes) {
        return 0;
    }
    let is_same_component = pair.good - good.siblings.start == pair.bad - bad.siblings.start;
    let by_name = if runs.builds.shares_ids { ENOUGH } else { 2 };
    let evidence = [
        (distinctive > 0 || has_same_operands && share_a_rare_ancestor(runs, pair), 2),
        (shared > 0, 1),
        (
            has_same_operands
                && !is_same_operation
                && !runs.builds.shares_ids
                && varies(runs, pair),
            1,
        ),
        (has_same_operands, 2),
        (is_same_operation, 1),
        (are_namesakes, by_name),
        (is_in_cone, 1),
        (is_same_component && good.siblings.len() == bad.siblings.len(), 1),
        (runs.builds.share_line(good.site, bad.site), 2),
    ];
    evidence.into_iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum()
}
