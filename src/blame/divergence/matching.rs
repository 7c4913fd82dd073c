//! Which values of one run the other run has too.

use rustc_hash::FxHashMap;

use crate::blame::dataflow::{Class, Graph, NodeId, Place, Role, Value};
use crate::ir::spirv::Op;

/// How many nodes of one value are tried as the counterpart of another. Zero is everywhere.
const MOST_TRIED: usize = 256;

/// The operations that an optimiser regroups.
const REARRANGED: [Op; 10] = [
    Op::IAdd,
    Op::ISub,
    Op::IMul,
    Op::SNegate,
    Op::ShiftLeftLogical,
    Op::FAdd,
    Op::FSub,
    Op::FMul,
    Op::FDiv,
    Op::FNegate,
];

/// Nodes, found by a value.
#[derive(Default)]
pub struct ByValue(Vec<(Class, f64, NodeId)>);

impl ByValue {
    pub fn new(entries: impl Iterator<Item = (Value, NodeId)>) -> Self {
        let mut sorted =
            Vec::from_iter(entries.map(|(value, id)| (value.class, ordered(value.number()), id)));
        sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
        sorted.dedup();
        Self(sorted)
    }

    fn all(&self, value: &Value) -> &[(Class, f64, NodeId)] {
        let [low, high] = value.neighbourhood().map(|number| (value.class, ordered(number)));
        let start = self.0.partition_point(|&(class, number, _)| (class, number) < low);
        &self.0[start..self.0.partition_point(|&(class, number, _)| (class, number) <= high)]
    }

    pub fn count(&self, value: &Value) -> usize {
        self.all(value).len()
    }

    /// Those nearest in time to `around`, if there are too many.
    pub fn near(&self, value: &Value, around: NodeId) -> impl Iterator<Item = NodeId> {
        let all = self.all(value);
        let middle = all.partition_point(|it| it.2 < around);
        let start = middle.saturating_sub(MOST_TRIED / 2).min(all.len().saturating_sub(MOST_TRIED));
        all[start..].iter().take(MOST_TRIED).map(|it| it.2)
    }
}

/// NaN and undefined values sort last, and the zeroes together.
fn ordered(number: f64) -> f64 {
    if number.is_nan() { f64::INFINITY } else { number + 0.0 }
}

/// One run, with the indexes that the other needs to look things up in it.
pub struct Run {
    pub graph: Graph,
    by_value: ByValue,
    /// Computed nodes, by the value of each of their operands.
    pub by_operand: ByValue,
    effects: FxHashMap<Place, Vec<NodeId>>,
}

impl Run {
    pub fn new(graph: Graph) -> Self {
        let origins = || {
            graph.ids().filter(|&id| {
                matches!(graph[id].role, Role::Constant | Role::Input | Role::Computed)
            })
        };
        let mut effects = FxHashMap::<Place, Vec<NodeId>>::default();
        for id in graph.ids().filter(|&id| graph[id].role == Role::Store) {
            graph[id].place.inspect(|&place| effects.entry(place).or_default().push(id));
        }
        let operands =
            |id| graph.sources(id).map(|source| graph[source].value).zip(std::iter::repeat(id));
        Self {
            by_value: ByValue::new(origins().map(|id| (graph[id].value, id))),
            by_operand: ByValue::new(origins().flat_map(operands)),
            effects,
            graph,
        }
    }

    /// The stores to a place that others can see.
    pub fn effects_at(&self, place: Place) -> &[NodeId] {
        self.effects.get(&place).map_or(&[], Vec::as_slice)
    }

    /// About where a node of `other` would stand in this run.
    pub fn time_of(&self, other: &Self, id: NodeId) -> NodeId {
        (u64::from(id) * self.graph.nodes.len() as u64 / other.graph.nodes.len().max(1) as u64)
            as NodeId
    }

    pub fn has_value(&self, value: &Value, around: NodeId) -> bool {
        self.by_value.near(value, around).any(|id| self.graph[id].value.is_same(value))
    }

    /// Whether this run computes what a node of the other does. A common value, such as a small
    /// integer, must also come from the same operands.
    pub fn has(&self, other: &Self, id: NodeId) -> bool {
        let (node, around) = (&other.graph[id], self.time_of(other, id));
        if node.value.is_distinctive() || node.role != Role::Computed {
            return self.has_value(&node.value, around);
        }
        let operands = Vec::from_iter(other.graph.sources(id).map(|it| &other.graph[it]));
        let Some(rarest) = operands.iter().min_by_key(|it| self.by_operand.count(&it.value)) else {
            return self.has_value(&node.value, around);
        };
        let is_equal = |&own: &NodeId| self.graph[own].value.is_same(&node.value);
        let is_repeated = |own: NodeId| {
            self.graph[own].operation == node.operation
                && self.shared_operands(own, other, id).0 == operands.len()
        };
        if self.by_operand.near(&rarest.value, around).filter(is_equal).any(is_repeated) {
            return true;
        }
        // Constants may have been merged, as in (x + 1) + 2, or a product shared out.
        let variables = |run: &Self, id| {
            let ancestors = run.graph.ancestors(id, 2).into_iter().map(|it| &run.graph[it]);
            Vec::from_iter(ancestors.filter(|it| it.role != Role::Constant).map(|it| it.value))
        };
        let wanted = variables(other, id);
        let is_rearranged = |own: NodeId| {
            let is_direct = |run: &Self, id, values: &[Value]| {
                let mut sources = run
                    .graph
                    .sources(id)
                    .filter(|&it| run.graph[it].role != Role::Constant)
                    .peekable();
                sources.peek().is_some()
                    && sources
                        .all(|it| values.iter().any(|value| value.is_same(&run.graph[it].value)))
            };
            is_direct(self, own, &wanted) || is_direct(other, id, &variables(self, own))
        };
        let is_arithmetic = |operation| REARRANGED.iter().any(|&op| op as u32 == operation);
        let others = self.by_value.near(&node.value, around).filter(is_equal);
        is_arithmetic(node.operation)
            && others.filter(|&own| is_arithmetic(self.graph[own].operation)).any(is_rearranged)
    }

    /// How many operands of two nodes have the same value, and how many of those are distinctive.
    pub fn shared_operands(&self, own: NodeId, other: &Self, id: NodeId) -> (usize, usize) {
        let mut others = Vec::from_iter(other.graph.sources(id).map(|it| other.graph[it].value));
        let mut counts = (0, 0);
        for own in self.graph.sources(own).map(|it| &self.graph[it]) {
            if let Some(at) = others.iter().position(|other| own.value.is_same(other)) {
                others.swap_remove(at);
                counts.0 += 1;
                counts.1 += usize::from(own.value.is_distinctive() && own.role != Role::Constant);
            }
        }
        counts
    }
}
