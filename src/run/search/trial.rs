//! What the interpreter makes of one set of inputs.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::recipe::Recipe;
use crate::interpreter::{Interpretation, OneWay, Stopped};
use crate::ir::Id;
use crate::run::vetting::Determined;
use crate::workload::{Inputs, Scalar};

/// Something that a run can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Block(Id),
    /// A comparison that went one way, with its operands in this order.
    Comparison(Id, Option<Ordering>),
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
    pub fn new(recipe: Recipe, inputs: &Inputs, result: Result<Interpretation, Stopped>) -> Self {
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
        let comparisons = coverage.one_way.iter().map(|it| {
            let scalar = Scalar { kind: it.kind, bits: it.bits };
            Goal::Comparison(
                it.id,
                scalar.to_float(it.left).partial_cmp(&scalar.to_float(it.right)),
            )
        });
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
