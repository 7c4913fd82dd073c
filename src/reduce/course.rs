//! The cuts in their order.

use super::candidate::Candidate;
use super::opportunities::Kind;
use super::reducer::{Change, Reducer};
use super::sweep::sweep;
use super::task::{KINDS_OF_SWEEP, Oracle, Task};
use super::{descent, finishing, invocation, opening};
use crate::judge::Result;
use crate::session::CodeEdit;

/// The probes that the sweeps leave for the last cuts.
const FINISHING_PROBES: usize = 16;

const SWEEPS: [Kind; KINDS_OF_SWEEP] = [
    Kind::TakenBranch,
    Kind::Constant,
    Kind::Effect,
    Kind::Branch(0),
    Kind::RunOnce,
    Kind::Branch(1),
    Kind::Load,
    Kind::StandIn(0),
    Kind::StandIn(1),
    Kind::Branch(2),
];

pub struct Reduced {
    pub candidate: Candidate,
    /// Whether the budget ran out while it was still large.
    pub is_cut_short: bool,
    /// Whether the interpreter checked it. Otherwise only edits that are safe by construction were made.
    pub is_interpreted: bool,
}

pub fn reduce(task: &Task, oracle: &dyn Oracle) -> Result<Reduced> {
    let reducer = &mut Reducer::new(task, oracle)?;
    reducer.reserve = FINISHING_PROBES.min(task.budget.polishing / 8);
    opening::strip_and_tidy(reducer)?;
    opening::keep_fewest_outputs(reducer)?;
    invocation::keep_one(reducer)?;
    let promotion = reducer.change([CodeEdit::PromoteVariables(Vec::new())]);
    reducer.attempt(promotion.map(Change::growing))?;
    descent::descend(reducer)?;
    let mut has_retried = false;
    loop {
        let progress = reducer.progress;
        for kind in SWEEPS {
            sweep(reducer, kind)?;
            if kind == Kind::Effect {
                finishing::functions(reducer)?;
                finishing::variables(reducer)?;
            }
        }
        if reducer.best.spared.as_ref().is_none_or(|it| !it.is_empty())
            && reducer.progress > progress
        {
            opening::spare_what_is_needed(reducer)?;
        }
        // Any other bug is known by its message, and needs no value to vouch for it.
        let was_anchored = reducer.anchor.take_if(|_| !task.is_wrong_result).is_some();
        let is_settled = reducer.progress == progress && !was_anchored;
        // An edit that lost a fragile bug in a larger module may keep it now.
        if is_settled && !reducer.is_small() && !std::mem::replace(&mut has_retried, true) {
            reducer.refuted.clear();
        } else if is_settled || reducer.is_out_of_budget() {
            break;
        }
    }
    let is_cut_short = reducer.is_out_of_budget() && !reducer.is_small();
    reducer.reserve = 0;
    finishing::declarations(reducer)?;
    reducer.attempt_edit(CodeEdit::ShortenBranches)?;
    finishing::types(reducer)?;
    invocation::keep_one(reducer)?;
    finishing::inputs(reducer)?;
    for kind in [Kind::Operands, Kind::Constant, Kind::StandIn(0)] {
        sweep(reducer, kind)?;
    }
    finishing::declarations(reducer)?;
    let (candidate, is_interpreted) =
        (reducer.best.candidate.clone(), reducer.best.behaviour.is_some());
    Ok(Reduced { candidate, is_cut_short, is_interpreted })
}
