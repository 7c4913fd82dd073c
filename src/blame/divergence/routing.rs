//! Blames an instruction, and tells how a right value came to the wrong place.

use super::runs::{Pair, Runs};
use crate::blame::builds::{Age, Side};
use crate::blame::dataflow::{Graph, Node, NodeId, Role};
use crate::blame::suspect::Grounds;
use crate::ir::Site;
use crate::ir::spirv::Op;

/// How far back a variable's earlier values are looked through.
const MOST_OVERWRITTEN: usize = 64;

/// What one invocation shows.
pub struct Fault {
    pub good: Site,
    pub bad: Option<Site>,
    pub constant: Option<Site>,
    pub grounds: Grounds,
    pub expected: String,
    pub got: String,
    /// Instructions of the good build that may be at fault instead.
    pub alternatives: Vec<Site>,
}

/// The last instruction in a function before a value leaves for module scope: a constant's use.
fn first_use(graph: &Graph, user: NodeId, operand: NodeId) -> NodeId {
    graph.chain(operand).take_while(|&id| graph[id].site.function.is_some()).last().unwrap_or(user)
}

impl Fault {
    fn new(good: &Node, bad: &Node, grounds: Grounds) -> Self {
        let (expected, got) = (good.value.show(), bad.value.show());
        let grounds = if bad.value.is_undefined() { Grounds::MadeUndefined } else { grounds };
        Self {
            good: good.site,
            bad: Some(bad.site),
            constant: None,
            grounds,
            expected,
            got,
            alternatives: Vec::new(),
        }
    }

    /// The pair itself is the first that differs. `user` took it, as one of its operands.
    pub fn at(runs: &Runs, pair: Pair, user: Option<(Pair, Pair)>) -> Self {
        let ([good, bad], graph) = (runs.nodes(pair), runs.graph(Side::Good));
        let mut fault = Self::new(good, bad, Grounds::WrongValue);
        if let Some((user, operand)) = user {
            let use_on = |side, user, operand| {
                runs.graph(side)[first_use(runs.graph(side), user, operand)].site
            };
            if good.site.function.is_none() {
                fault.good = use_on(Side::Good, user.good, operand.good);
            }
            if bad.site.function.is_none() {
                (fault.constant, fault.bad) =
                    (Some(bad.site), Some(use_on(Side::Bad, user.bad, operand.bad)));
            } else if !runs.builds.shares_ids && is_bypassed(runs, pair) {
                fault.bad = Some(receiver(runs, user, operand));
            }
        }
        let first =
            if bad.role == Role::Constant { first_misfolded(runs, pair.good) } else { pair.good };
        if first != pair.good {
            fault.good = graph[first].site;
            if !graph[first].value.is_same(&good.value) {
                (fault.expected, fault.got) =
                    (graph[first].value.show(), "another constant".to_owned());
            }
        }
        // What the bad build folded away with it cannot be told from it.
        let mut pending = vec![first];
        while let Some(id) = pending.pop().filter(|_| fault.alternatives.len() < 8) {
            let sources = lost_sources(runs, id);
            fault.alternatives.extend(sources.iter().map(|&it| graph[it].site));
            pending.extend(sources);
        }
        fault
    }
}

/// Whether the bad node is only the good one's operand, rightly computed and used in its place.
fn is_bypassed(runs: &Runs, pair: Pair) -> bool {
    let (graph, [_, bad]) = (runs.graph(Side::Good), runs.nodes(pair));
    let mut sources = graph.sources(pair.good).map(|it| &graph[it]);
    sources.any(|it| it.operation == bad.operation && it.value.is_same(&bad.value))
        && runs.shared_operands(pair).0 < graph.sources(pair.good).count()
}

/// The bad build's first instruction to hold a value that its counterpart does not.
fn receiver(runs: &Runs, user: Pair, operand: Pair) -> Site {
    let (good, bad) = (runs.graph(Side::Good), runs.graph(Side::Bad));
    let has_namesake = |&id: &NodeId| {
        bad[id].is_copy()
            && good.chain(operand.good).any(|own| runs.are_namesakes(Pair { good: own, bad: id }))
    };
    bad[bad.chain(operand.bad).filter(has_namesake).last().unwrap_or(user.bad)].site
}

/// The operands of a good node that the bad build shows no sign of having computed rightly.
fn lost_sources(runs: &Runs, id: NodeId) -> Vec<NodeId> {
    let graph = runs.graph(Side::Good);
    let is_lost = |&it: &NodeId| {
        runs.is_alone(Side::Good, it)
            && graph[it].site.function.is_some()
            && !runs.builds.is_kept(graph[it].site)
            && !was_folded_rightly(runs, it)
    };
    graph.sources(id).filter(is_lost).collect()
}

/// A pass leaves a constant behind for each instruction that it folds. One that equals an operand
/// may be the operand's.
fn was_folded_rightly(runs: &Runs, id: NodeId) -> bool {
    let (graph, bits) = (runs.graph(Side::Good), runs.graph(Side::Good)[id].value.bits());
    runs.builds.constant_of(bits) == Some(Age::New)
        && (graph[id].operation == Op::Bitcast as u32
            || graph.sources(id).all(|it| graph[it].value.bits() != bits))
}

/// The earliest instruction behind a wrong constant whose right value the pass never made.
fn first_misfolded(runs: &Runs, root: NodeId) -> NodeId {
    let graph = runs.graph(Side::Good);
    let earlier = |&id: &NodeId| {
        let is_wrong = |&source: &NodeId| {
            let bits = graph[source].value.bits();
            // Zeroes and booleans have constants without a literal.
            graph[id].operation == Op::Bitcast as u32
                || bits > 1 && runs.builds.constant_of(bits).is_none()
        };
        lost_sources(runs, id).into_iter().find(is_wrong).filter(|_| runs.builds.shares_ids)
    };
    std::iter::successors(Some(root), earlier).last().unwrap_or(root)
}

/// The `user` pair got values from unrelated origins, as its `operand`.
pub fn misrouted(runs: &Runs, user: Pair, operand: Pair) -> Fault {
    let (good, bad) = (runs.graph(Side::Good), runs.graph(Side::Bad));
    let origins = runs.origins(operand);
    let ([good_origin, bad_origin], [good_user, bad_user]) =
        (runs.nodes(origins), runs.nodes(user));
    let with_sites = |own: &Node, other: Option<&Node>, grounds| Fault {
        good: own.site,
        bad: other.map(|it| it.site),
        ..Fault::new(good_origin, bad_origin, grounds)
    };
    let namesake = |id: NodeId| {
        let mut others = bad
            .chain(operand.bad)
            .filter(|&other| runs.are_namesakes(Pair { good: id, bad: other }));
        others.next().map(|other| &bad[other])
    };
    let chain =
        Vec::from_iter(good.chain(operand.good).filter(|&id| good[id].site.function.is_some()));
    let is_branch = good_user.role == Role::Decision;

    if let Some(fault) = wrong_address(runs, origins) {
        return fault;
    }
    if bad_origin.value.is_undefined() && bad_origin.site.function.is_some() {
        let same_load =
            chain.iter().find(|&&id| runs.are_namesakes(Pair { good: id, bad: origins.bad }));
        let own = same_load.map_or(good_user, |&id| &good[id]);
        return with_sites(own, Some(bad_origin), Grounds::MadeUndefined);
    }
    if let Some(store) =
        chain.iter().map(|&id| &good[id]).find(|it| has_overwritten(good, it, bad_origin))
    {
        return with_sites(store, None, Grounds::LostStore);
    }
    let selecting =
        Vec::from_iter(chain.iter().copied().filter(|&id| {
            passed_over(runs, id, bad_origin) && !runs.builds.is_kept(good[id].site)
        }));
    if let Some((&first, others)) = selecting.split_first() {
        let alternatives = others.iter().map(|&id| good[id].site).collect();
        return Fault {
            alternatives,
            ..with_sites(&good[first], namesake(first).or(Some(bad_user)), Grounds::WrongValue)
        };
    }
    if good_origin.site.function.is_none() && bad_origin.site.function.is_none() {
        let (own, other) =
            (first_use(good, user.good, operand.good), first_use(bad, user.bad, operand.bad));
        let grounds =
            if is_branch && own == user.good { Grounds::WrongBranch } else { Grounds::WrongValue };
        return Fault {
            constant: Some(bad_origin.site),
            ..with_sites(&good[own], Some(&bad[other]), grounds)
        };
    }
    // The deepest copy that both builds have is the first to hold the wrong value.
    if let Some((id, other)) = chain
        .iter()
        .rev()
        .filter(|&&id| good[id].is_copy())
        .find_map(|&id| Some((id, namesake(id).filter(|_| runs.builds.shares_ids)?)))
    {
        return with_sites(&good[id], Some(other), Grounds::WrongValue);
    }
    let mut fault = Fault::new(
        good_user,
        bad_user,
        if is_branch { Grounds::WrongBranch } else { Grounds::WrongValue },
    );
    // In unoptimised code, the choice of an operand is made by the load before its use.
    let loads = chain.iter().take(1).chain(chain.last()).map(|&id| good[id].site);
    fault
        .alternatives
        .extend(loads.filter(|&site| !runs.builds.shares_ids && !runs.builds.is_kept(site)));
    fault
}

/// Two loads from outside, with the same indices, that read different places.
fn wrong_address(runs: &Runs, origins: Pair) -> Option<Fault> {
    let [good, bad] = runs.nodes(origins);
    let reads_elsewhere = good.place.zip(bad.place).is_none_or(|(own, other)| own != other);
    if good.role != Role::Input
        || bad.role != Role::Input
        || good.place.is_none()
        || !reads_elsewhere
    {
        return None;
    }
    let address = |side, node: &Node| {
        let graph = runs.graph(side);
        Some(graph[graph[node.selector?].origin].site).filter(|site| site.function.is_some())
    };
    let (own, other) = address(Side::Good, good).zip(address(Side::Bad, bad))?;
    let was_read_rightly =
        runs.run(Side::Good).has_value(&bad.value, origins.good) && runs.builds.is_kept(own);
    (!was_read_rightly).then(|| Fault {
        good: own,
        bad: Some(other),
        ..Fault::new(good, bad, Grounds::WrongValue)
    })
}

/// Whether a store replaced the value that the bad run still has.
fn has_overwritten(graph: &Graph, store: &Node, kept: &Node) -> bool {
    let earlier = std::iter::successors(store.overwritten, |&id| graph[id].overwritten);
    let depth = if kept.value.is_distinctive() { MOST_OVERWRITTEN } else { 1 };
    let is_constant = |id: NodeId| graph[graph[id].origin].role == Role::Constant;
    earlier.take(depth).any(|id| {
        graph[id].value.is_same(&kept.value) && is_constant(id) == (kept.role == Role::Constant)
    })
}

/// Whether an instruction picked a part of something that also holds the bad run's value.
fn passed_over(runs: &Runs, id: NodeId, other: &Node) -> bool {
    let graph = runs.graph(Side::Good);
    let node = &graph[id];
    let is_picking =
        [Op::CompositeExtract, Op::VectorShuffle, Op::CompositeConstruct, Op::CompositeInsert]
            .iter()
            .any(|&op| node.operation == op as u32);
    let is_part_of_variable = node.operation == Op::Load as u32
        && node.selector.is_some_and(|it| graph[graph[it].origin].operands.len() > 1);
    let mut whole = node
        .operands
        .iter()
        .flat_map(|&it| graph[it].siblings.clone())
        .chain(node.siblings.clone());
    (is_picking || is_part_of_variable) && whole.any(|it| graph[it].value.is_same(&other.value))
}
