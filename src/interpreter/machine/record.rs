//! What a run notes besides its outputs.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::interpreter::program::{BlockNumber, Program};
use crate::interpreter::value::{Cause, Reason, Site, Value};
use crate::workload::Scalar;

/// What an undefined value has to reach before it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Output,
    Branch,
    Address,
    Barrier,
}

/// The outcomes of a comparison, or of a switch against each case.
#[derive(Clone, Copy, Debug)]
pub struct Outcomes {
    /// Bit 0 for false, and bit 1 for true.
    pub seen: u8,
    pub scalar: Scalar,
    pub operands: [u64; 2],
}

/// Why a run ended early.
#[derive(Clone, Copy, Debug)]
pub enum Halt {
    /// At a loop's header, if one is to blame.
    OutOfSteps(BlockNumber),
    TimedOut(BlockNumber),
    WildAddress(Site, u64),
    OutOfMemory,
    HugeWorkgroup,
    Cancelled,
    /// A tracer has seen enough, or a speculative path has reached its end.
    Done,
}

/// How often each undefined result arose, by a hash of its invocation, its kind and its operands.
pub type Occurrences = FxHashMap<u64, u32>;

#[derive(Debug)]
pub struct Record {
    /// The undefined results that were pinned.
    pub pinned: Occurrences,
    /// The first undefined value of each cause that reached anything.
    pub undefined: BTreeMap<Cause, (Value, Reach)>,
    /// By block.
    pub reached: Vec<bool>,
    /// By operation.
    pub outcomes: Vec<Option<Outcomes>>,
    pub steps: u64,
    /// The most that one workgroup has spent of its budget.
    pub most_spent: u64,
}

impl Record {
    pub fn new(program: &Program) -> Self {
        Self {
            pinned: Occurrences::default(),
            undefined: BTreeMap::new(),
            reached: vec![false; program.blocks.len()],
            outcomes: vec![None; program.ops.len()],
            steps: 0,
            most_spent: 0,
        }
    }

    /// Ignores a value that is defined, or that nothing need read.
    pub fn report(&mut self, value: Value, reach: Reach) {
        if value.is_undefined() && value.cause().reason() != Reason::UnreadOutput {
            self.undefined.entry(value.cause()).or_insert((value, reach));
        }
    }

    /// Takes in the record of later invocations.
    pub fn merge(&mut self, later: Self) {
        later.undefined.into_values().for_each(|(value, reach)| self.report(value, reach));
        self.reached.iter_mut().zip(later.reached).for_each(|(own, other)| *own |= other);
        for (own, other) in self.outcomes.iter_mut().zip(later.outcomes) {
            *own = match (*own, other) {
                (Some(own), Some(other)) => Some(Outcomes { seen: own.seen | other.seen, ..own }),
                (own, other) => own.or(other),
            };
        }
        for (key, count) in later.pinned {
            let own = self.pinned.entry(key).or_default();
            *own = own.saturating_add(count);
        }
        self.steps += later.steps;
        self.most_spent = self.most_spent.max(later.most_spent);
    }
}
