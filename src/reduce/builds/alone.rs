//! Simplifies one build by itself, for as long as it writes exactly what it wrote.

use std::cell::Cell;

use super::pair::{Pair, Proposal};
use crate::ir::spirv::Op;
use crate::judge::Result;
use crate::reduce::agreement::Computed;
use crate::reduce::candidate::Candidate;
use crate::reduce::finishing;
use crate::reduce::opportunities::Kind;
use crate::reduce::reducer::{Change, Reducer};
use crate::reduce::sweep::sweep;
use crate::reduce::task::{Budget, BugShown, Interface, Oracle, Task};
use crate::session::CodeEdit;

/// These trials take no probes, so only their time is limited: to about half a minute of
/// interpreting, or of starting the validator.
const MOST_STEPS: u64 = 200_000_000;
const MOST_TRIALS: usize = 1_000;

/// Takes a candidate to show the bug if it writes what the build wrote.
struct SameOutputs<'a> {
    pair: &'a Pair<'a>,
    side: usize,
    trials: Cell<usize>,
}

impl Oracle for SameOutputs<'_> {
    /// Validating takes longer than interpreting, so it is left to [`Self::judge`].
    fn is_valid(&self, _: &Candidate) -> Result<bool> {
        Ok(true)
    }

    fn judge(&self, candidate: &Candidate) -> Result<Option<BugShown>> {
        self.trials.set(self.trials.get() + 1);
        let outputs = self.pair.run(self.side, &candidate.module)?;
        let before = &self.pair.outputs[self.side];
        let is_same = outputs.is_some_and(|outputs| outputs.written == before.written);
        if is_same && self.pair.reducer.oracle.is_valid(candidate)? {
            return Ok(Some(BugShown::default()));
        }
        Ok(None)
    }

    fn probes(&self) -> usize {
        self.trials.get()
    }

    fn accepted(&self, _: &Candidate) -> Result<()> {
        Ok(())
    }
}

/// Simplifies both builds. For each, `others` holds the values that it may give constants.
pub fn simplify(pair: &mut Pair, others: &[Computed; 2]) -> Result<()> {
    let [good, bad] = pair.builds();
    let builds = [simplified(pair, 0, good, &others[0])?, simplified(pair, 1, bad, &others[1])?];
    pair.attempt(Proposal::of(builds)).map(drop)
}

fn simplified(
    pair: &Pair,
    side: usize,
    mut build: Candidate,
    other: &Computed,
) -> Result<Candidate> {
    let affordable = MOST_STEPS / pair.outputs[side].steps().max(1);
    let trials = MOST_TRIALS.min(affordable.try_into().unwrap_or(usize::MAX));
    let task = Task {
        module: build.module.clone(),
        twin: None,
        other_build: Some(other),
        interface: Interface::Fixed,
        inputs: Some(pair.inputs.clone()),
        invocation: Some(pair.invocation),
        budget: Budget { polishing: trials, most: trials },
        ..pair.reducer.task.clone()
    };
    let oracle = SameOutputs { pair, side, trials: Cell::new(0) };
    let reducer = &mut Reducer::new(&task, &oracle)?;
    // Inlining takes these away, and loses nothing by it.
    reducer.anchor = pair.anchor(side, &build.module).filter(|&id| {
        let anchor = build.module.site_of(id).and_then(|site| build.module.at(site));
        anchor.is_some_and(|anchor| {
            !matches!(anchor.op(), Op::FunctionCall | Op::FunctionParameter | Op::CopyObject)
        })
    });
    loop {
        let progress = reducer.progress;
        sweep(reducer, Kind::TakenBranch)?;
        sweep(reducer, Kind::Constant)?;
        finishing::functions(reducer)?;
        let promotion = reducer.change([CodeEdit::PromoteVariables(Vec::new())]);
        reducer.attempt(promotion.map(Change::growing))?;
        finishing::variables(reducer)?;
        for kind in [Kind::RunOnce, Kind::Effect, Kind::StandIn(0), Kind::Operands] {
            sweep(reducer, kind)?;
        }
        if reducer.progress == progress || reducer.is_out_of_budget() {
            break;
        }
    }
    reducer.attempt_edit(CodeEdit::ShortenBranches)?;
    build.module = reducer.best.candidate.module.clone();
    build.steps.append(&mut reducer.best.candidate.steps);
    Ok(build)
}
