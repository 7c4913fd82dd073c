//! Traces a few of the invocations that go wrong, and lets them agree on the instruction.

use super::descent::descend;
use super::effects::{Effects, Invocation};
use super::omissions::{lost_store, misplaced_store, skipped_branch};
use super::routing::Fault;
use super::runs::Runs;
use super::twins::earliest;
use crate::interpreter::{Step, Tracer};
use crate::ir::Instruction;
use crate::locate::builds::Builds;
use crate::locate::dataflow::Builder;
use crate::locate::suspect::{Grounds, Sighting, Suspect, Suspects};
use crate::locate::tracing::trace;
use crate::run::Limits;
use crate::workload::{Inputs, Result};

const VOTERS: usize = 3;
/// An invocation may only have read what another got wrong, and then has nothing to say.
const MOST_TRACED: usize = 9;

/// Follows one invocation.
struct Recorder<'a> {
    invocation: Invocation,
    builder: Builder<'a>,
}

impl Tracer for Recorder<'_> {
    fn wants(&self, _: &Instruction) -> bool {
        true
    }

    fn follows(&self, invocation: Invocation) -> bool {
        invocation == self.invocation
    }

    fn step(&mut self, step: &mut Step) {
        self.builder.add(step);
    }

    fn is_done(&self) -> bool {
        self.builder.graph.is_cut_short
    }
}

fn fault_in(
    builds: &Builds,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Option<(Invocation, Fault)>> {
    let graph_of = |module| {
        let mut recorder = Recorder { invocation, builder: Builder::new(module) };
        trace(module, inputs, None, &mut recorder, limits).map(|_| recorder.builder.graph)
    };
    let runs = Runs::new(builds, [graph_of(&builds.good)?, graph_of(&builds.bad)?]);
    Ok(diagnose(&runs).map(|fault| (invocation, fault)))
}

/// Empty if the interpreter sees the two builds do the same.
pub fn first_divergence(builds: &Builds, inputs: &Inputs, limits: Limits) -> Result<Suspects> {
    let [mut good, mut bad] = [&builds.good, &builds.bad].map(Effects::new);
    trace(&builds.good, inputs, None, &mut good, limits)?;
    trace(&builds.bad, inputs, None, &mut bad, limits)?;
    let invocations = good.differing(&bad);
    drop((good, bad));
    let traced = invocations.into_iter().take(MOST_TRACED);
    let faults =
        traced.filter_map(|invocation| fault_in(builds, inputs, invocation, limits).transpose());
    Ok(count_votes(faults.take(VOTERS).collect::<Result<_>>()?))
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
            list.push(Suspect { good: Some(good), bad, constant, grounds, sighting });
        }
    }
    let bare = |site| Suspect {
        good: Some(site),
        bad: None,
        constant: None,
        grounds: Grounds::Changed,
        sighting: None,
    };
    list.extend(alternatives.into_iter().map(bare));
    Suspects { list, is_decided }
}
