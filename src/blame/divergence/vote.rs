//! Traces a few of the invocations that go wrong, and lets them agree on the instruction.

use super::descent::descend;
use super::effects::Invocation;
use super::omissions::{lost_store, misplaced_store, skipped_branch};
use super::recorder::runs_of;
use super::reenactment::Reenactment;
use super::routing::Fault;
use super::runs::Runs;
use super::twins::earliest;
use super::watcher::Watcher;
use crate::blame::builds::Builds;
use crate::blame::suspect::{Grounds, Sighting, Suspect, Suspects};
use crate::blame::tracing::trace;
use crate::run::Limits;
use crate::workload::{Inputs, Result};

const VOTERS: usize = 3;
/// An invocation may only have read what another got wrong, and then has nothing to say.
const MOST_TRACED: usize = 9;

fn fault_in(
    builds: &Builds,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Option<(Invocation, Fault)>> {
    let runs = runs_of(builds, inputs, invocation, limits)?;
    Ok(diagnose(&runs).map(|fault| (invocation, fault)))
}

/// Empty if the interpreter sees the two builds do the same.
pub fn first_divergence(builds: &Builds, inputs: &Inputs, limits: Limits) -> Result<Suspects> {
    let watch = |module| {
        let mut watcher = Watcher::new(module, None);
        let ended = trace(module, inputs, None, &mut watcher, limits);
        ended.map(|ended| (watcher.effects, ended.map(|it| it.budget_needed)))
    };
    let ((good, good_budget), (bad, bad_budget)) = (watch(&builds.good)?, watch(&builds.bad)?);
    let invocations = good.differing(&bad);
    // Effects are large, and only a reenactment needs them. Across one pass there is none, since
    // the ids tell what became of each instruction.
    let effects = (!builds.shares_ids).then_some([good, bad]);
    let traced = invocations.iter().take(MOST_TRACED);
    let faults =
        traced.filter_map(|&invocation| fault_in(builds, inputs, invocation, limits).transpose());
    let suspects = count_votes(faults.take(VOTERS).collect::<Result<_>>()?);
    let seen = suspects.list.first().and_then(|it| it.sighting.as_ref()).map(|it| it.invocation);
    let invocation = seen.or(invocations.first().copied());
    let budget_needed = good_budget.zip(bad_budget).map(|(good, bad)| good.max(bad));
    let (Some(effects), Some(invocation), Some(budget_needed)) =
        (&effects, invocation, budget_needed)
    else {
        return Ok(suspects);
    };
    let effects = effects.each_ref();
    Reenactment { builds, inputs, effects, budget_needed, invocation, limits }.revise(suspects)
}

/// The same for one invocation.
pub fn divergence_in(
    builds: &Builds,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Suspects> {
    Ok(count_votes(Vec::from_iter(fault_in(builds, inputs, invocation, limits)?)))
}

fn diagnose(runs: &Runs) -> Option<Fault> {
    let found = earliest(runs).map(|pair| descend(runs, pair));
    // These name only a consequence if an optimiser has folded the cause.
    let is_vague = |fault: &Fault| {
        fault.grounds != Grounds::WrongValue && fault.grounds != Grounds::WrongBranch
            || fault.constant.is_some()
            || !fault.alternatives.is_empty()
    };
    let has_cause = runs.builds.shares_ids
        || found.as_ref().is_some_and(|it| it.as_ref().is_none_or(|it| !is_vague(it)));
    let rival = found.iter().flatten().next().map(|fault| fault.good);
    let omission = || misplaced_store(runs).or_else(|| skipped_branch(runs, rival));
    (!has_cause).then(omission).flatten().or_else(|| found.unwrap_or_else(|| lost_store(runs)))
}

fn count_votes(mut faults: Vec<(Invocation, Fault)>) -> Suspects {
    let sites = Vec::from_iter(faults.iter().map(|(_, fault)| fault.good));
    let votes = |fault: &Fault| sites.iter().filter(|&&site| site == fault.good).count();
    faults.sort_by_key(|(_, fault)| (std::cmp::Reverse(votes(fault)), fault.bad.is_none()));
    let Some((_, first)) = faults.first() else { return Suspects::default() };
    let is_decided = votes(first) * 2 > sites.len() && first.alternatives.is_empty();
    let (alternatives, mut list) = (first.alternatives.clone(), Vec::<Suspect>::new());
    for (invocation, Fault { good, bad, constant, grounds, expected, got, .. }) in faults {
        if list.iter().all(|it| it.good != Some(good)) {
            let sighting = Some(Sighting { invocation, expected, got });
            list.push(Suspect {
                good: Some(good),
                bad,
                constant,
                sighting,
                ..Suspect::on(grounds)
            });
        }
    }
    let bare = |site| Suspect { good: Some(site), ..Suspect::on(Grounds::Changed) };
    list.extend(alternatives.into_iter().map(bare));
    Suspects { list, is_decided }
}
