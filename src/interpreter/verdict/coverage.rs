//! Which code ran, and what might make the rest run.

use super::report::Reporter;
use crate::interpreter::machine::Record;
use crate::interpreter::program::{Action, Program};
use crate::ir::{Id, IdSet};
use crate::workload::Kind;

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The labels of the blocks that ran.
    pub blocks: IdSet,
    pub one_way: Vec<OneWay>,
}

/// A comparison that always had one answer, or a case of a switch that was never taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OneWay {
    /// The comparison, or for a switch the label of the case.
    pub id: Id,
    pub kind: Kind,
    pub bits: u8,
    /// The first operands that it had, in either order; or the selector and the case.
    pub left: u64,
    pub right: u64,
}

impl Coverage {
    pub fn new(program: &Program, record: &Record, reporter: &Reporter) -> Self {
        let reached = program.blocks.iter().zip(&record.reached).filter(|(_, reached)| **reached);
        let mut one_way = Vec::new();
        for (op, outcomes) in program.ops.iter().zip(&record.outcomes) {
            let Some(outcomes) = outcomes else { continue };
            let ([left, right], kind, bits) =
                (outcomes.operands, outcomes.scalar.kind, outcomes.scalar.bits);
            if let Action::Switch(_, _, cases) = &op.action {
                let missed = cases.iter().filter(|&&(_, block)| !record.reached[block as usize]);
                one_way.extend(missed.map(|&(right, block)| OneWay {
                    id: program.blocks[block as usize].label,
                    kind,
                    bits,
                    left,
                    right,
                }));
            } else if outcomes.seen != 3 {
                let id =
                    reporter.instruction(op.site).and_then(|it| it.result()).unwrap_or(Id::INVALID);
                one_way.push(OneWay { id, kind, bits, left, right });
            }
        }
        Self { blocks: reached.map(|(block, _)| block.label).collect(), one_way }
    }
}
