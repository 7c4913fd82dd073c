//! The cuts to two builds, in their order.

use super::pair::{Pair, Proposal, both};
use super::{alone, descent, inputs, launch, stores};
use crate::judge::Result;
use crate::passes::code::DebugPart;
use crate::reduce::agreement::Computed;
use crate::reduce::candidate::size;
use crate::reduce::course::{Reduced, reduce};
use crate::reduce::finishing;
use crate::reduce::reducer::Reducer;
use crate::reduce::task::{Budget, Oracle, SMALL, Task};
use crate::reduce::twin::twin_of;
use crate::session::{CodeEdit, Keep};

/// Gives both builds the same edits if they are alike. If they are not, or that leaves them large,
/// edits each by itself. `None` if neither way is open.
pub fn reduce_builds(task: &Task, oracle: &dyn Oracle) -> Result<Option<Reduced>> {
    let twin = task.twin.as_ref().and_then(|bad| twin_of(&task.module, bad));
    let mut together = None;
    if twin.is_some() {
        together = Some(reduce(&Task { twin, takes_same_edits: true, ..task.clone() }, oracle)?);
    }
    let size_of = |reduced: &Reduced| size(&reduced.candidate.module);
    let is_done =
        |reduced: &Reduced| size_of(reduced) <= SMALL && !reduced.candidate.steps.is_empty();
    if task.must_compute_the_same || together.as_ref().is_some_and(is_done) {
        return Ok(together);
    }
    // This way takes few probes, and gets them whatever the other has spent.
    let probes = oracle.probes() + task.budget.polishing;
    let budget = Budget { polishing: probes, most: probes };
    let apart = reduce_apart(&Task { budget, ..task.clone() }, oracle)?;
    Ok(together.into_iter().chain(apart).min_by_key(size_of))
}

fn reduce_apart(task: &Task, oracle: &dyn Oracle) -> Result<Option<Reduced>> {
    let Some(mut pair) = Pair::new(Reducer::new(task, oracle)?)? else { return Ok(None) };
    let strip = CodeEdit::StripDebug(Keep(vec![DebugPart::Names, DebugPart::Lines]));
    for edit in [strip, CodeEdit::PromoteVariables(Vec::new())] {
        if let Some(builds) = both(pair.builds().map(|build| build.then(edit.clone()))) {
            pair.attempt(Proposal::of(builds))?;
        }
    }
    stores::keep_fewest(&mut pair)?;
    // Inlining and straight code bring more values within reach, so these are tried once more.
    for _ in 0..2 {
        launch::keep_one_invocation(&mut pair)?;
        descent::descend(&mut pair)?;
        let (_, others) = pair.survey()?;
        alone::simplify(&mut pair, &others.map(Computed::only_comparisons))?;
    }
    let others = inputs::load_shared_values(&mut pair)?;
    alone::simplify(&mut pair, &others)?;

    let mut reducer = pair.reducer;
    oracle.accepted(&reducer.best.candidate)?;
    reducer.best.spared = Some(Vec::new());
    finishing::declarations(&mut reducer)?;
    Ok(Some(Reduced {
        candidate: reducer.best.candidate,
        is_cut_short: false,
        is_interpreted: true,
    }))
}
