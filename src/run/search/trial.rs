//! What the interpreter makes of one set of inputs.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::recipe::Recipe;
use crate::interpreter::{Coverage, Interpretation, OneWay, Stopped};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Module};
use crate::run::vetting::Determined;
use crate::workload::{Inputs, Scalar};

/// Something that a run can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Block(Id),
    /// A comparison with its operands in this order, which may choose a value and no block.
    Comparison(Id, Ordering),
}

/// Where a module compares.
pub struct Comparisons(IdMap<Comparison>);

struct Comparison {
    block: Id,
    is_equality: bool,
}

impl Comparisons {
    pub fn of(module: &Module) -> Self {
        let (mut found, mut block) = (IdMap::default(), Id::INVALID);
        for instruction in module.functions.iter().flat_map(|it| it.body()) {
            let Some(id) = instruction.result() else { continue };
            let is_among = |first, last| instruction.is_within(first, last);
            if instruction.is(Op::Label) {
                block = id;
            } else if is_among(Op::IEqual, Op::FUnordGreaterThanEqual) {
                let is_equality = is_among(Op::IEqual, Op::INotEqual)
                    || is_among(Op::FOrdEqual, Op::FUnordNotEqual);
                found.insert(id, Comparison { block, is_equality });
            }
        }
        Self(found)
    }

    /// One that went both ways counts as having had its operands in every order.
    fn goals(&self, coverage: &Coverage) -> Vec<Goal> {
        let one_way: IdMap<_> = coverage.one_way.iter().map(|it| (it.id, it)).collect();
        let mut goals = Vec::new();
        for (&id, comparison) in self.0.iter().filter(|(_, it)| coverage.blocks.contains(&it.block))
        {
            let seen = one_way.get(&id).map(|it| {
                let scalar = Scalar { kind: it.kind, bits: it.bits };
                scalar.to_float(it.left).total_cmp(&scalar.to_float(it.right))
            });
            let orders =
                [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter().filter(|&order| {
                    seen.is_none_or(|seen| {
                        seen == order || comparison.is_equality && seen.is_ne() && order.is_ne()
                    })
                });
            goals.extend(orders.map(|order| Goal::Comparison(id, order)));
        }
        goals
    }
}

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    /// It never ends, or follows a made-up address.
    Stops,
    WritesNothing,
    /// No wrong result could be told from what it writes.
    DeterminesNothing,
    Undefined,
    Defined,
}

#[derive(Clone)]
pub struct Trial {
    pub recipe: Recipe,
    pub quality: Quality,
    pub goals: FxHashSet<Goal>,
    pub one_way: Vec<OneWay>,
    /// How many values it writes that a wrong result could be told from.
    pub checked: u64,
    pub steps: u64,
}

impl Trial {
    pub fn new(
        recipe: Recipe,
        inputs: &Inputs,
        comparisons: &Comparisons,
        result: Result<Interpretation, Stopped>,
    ) -> Self {
        let (quality, checked, steps, coverage) = match result {
            Err(stopped) => (Quality::Stops, 0, 0, stopped.coverage),
            Ok(run) => {
                let written = inputs.items.iter().enumerate().filter(|&(it, _)| run.wrote(it));
                let tally: Determined =
                    written.map(|(it, item)| Determined::of(&run, it, item)).sum();
                let quality = match (tally.written, tally.checked()) {
                    (0, _) => Quality::WritesNothing,
                    (_, 0) => Quality::DeterminesNothing,
                    _ if run.undefined.is_empty() => Quality::Defined,
                    _ => Quality::Undefined,
                };
                (quality, tally.checked(), run.steps, run.coverage)
            }
        };
        let comparisons = comparisons.goals(&coverage);
        let goals = coverage.blocks.iter().copied().map(Goal::Block).chain(comparisons).collect();
        Self { recipe, quality, goals, one_way: coverage.one_way, checked, steps }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Id> {
        self.goals.iter().filter_map(|goal| match goal {
            Goal::Block(label) => Some(*label),
            Goal::Comparison(..) => None,
        })
    }

    /// The order of magnitude of what it checks.
    pub fn breadth(&self) -> u32 {
        self.checked.checked_ilog(4).map_or(0, |digits| digits + 1)
    }

    pub fn is_evidence(&self) -> bool {
        self.quality >= Quality::Undefined
    }
}
