//! Where an optimiser has folded the faulty instruction away, no value shows it. But if a slip in
//! one instruction makes the good build store just what the bad one does, that is the likely cause.

use rustc_hash::FxHashSet;

use super::effects::{Effects, Invocation};
use super::matching::Run;
use super::mutations::{Mutation, mutations_of};
use super::recorder::{graph_of, runs_of};
use super::runs::Runs;
use super::twins::cone;
use super::watcher::Watcher;
use crate::blame::builds::{Builds, Side};
use crate::blame::dataflow::{Graph, NodeId, Role};
use crate::blame::suspect::{Grounds, Sighting, Suspect, Suspects};
use crate::blame::tracing::trace_with;
use crate::interpreter::{Config, WARP_SIZE};
use crate::ir::{Editor, Module, Site};
use crate::run::Limits;
use crate::workload::{Inputs, Result, RunError};

/// A few seconds' work, counted in interpreted instructions so that the answer repeats.
const MOST_STEPS: u64 = 40_000_000;
/// What it costs to prepare one instruction of a module, in the same unit.
const STEPS_TO_PREPARE: u64 = 16;
/// If this many instructions can play the fault, the stores say too little about it.
const MOST_ACTORS: usize = 12;

pub struct Reenactment<'a> {
    pub builds: &'a Builds,
    pub inputs: &'a Inputs,
    /// Of the good build and the bad.
    pub effects: [&'a Effects; 2],
    /// The step budget under which both end.
    pub budget_needed: u64,
    /// One that goes wrong.
    pub invocation: Invocation,
    pub limits: Limits<'a>,
}

struct Evidence<'a> {
    runs: Runs<'a>,
    /// The bad run's nodes that accuse the first suspect. A true cause gives their values too.
    witnesses: Vec<NodeId>,
}

/// A mutant that stores what the bad build does.
struct Actor {
    suspect: Suspect,
    /// The values that only one of the two computes.
    mismatches: usize,
}

impl Reenactment<'_> {
    /// Leaves the suspects as they are, unless another instruction plays the fault better.
    pub fn revise(&self, mut suspects: Suspects) -> Result<Suspects> {
        let [good, bad] = self.effects;
        if good.is_cut_short || bad.is_cut_short || good.agrees_with(bad) {
            return Ok(suspects);
        }
        let runs = runs_of(self.builds, self.inputs, self.invocation, self.limits)?;
        let accused = suspects.list.first().and_then(|it| it.good);
        let seen_at = suspects.list.first().and_then(|it| it.bad);
        let evidence = Evidence { witnesses: wrong_values_at(&runs, seen_at), runs };
        let (mut actors, mut steps) = (Vec::new(), 0);
        for site in candidates(&evidence.runs, accused) {
            if steps > MOST_STEPS {
                break;
            }
            actors.extend(self.actor_at(&evidence, site, &mut steps)?);
            if actors.len() > MOST_ACTORS || actors.iter().any(|it| it.suspect.good == accused) {
                return Ok(suspects);
            }
        }
        let Some(fewest) = actors.iter().map(|it| it.mismatches).min() else {
            return Ok(suspects);
        };
        let best = actors.into_iter().filter(|it| it.mismatches == fewest);
        let mut list = Vec::from_iter(best.map(|it| it.suspect));
        // A likeness is no proof, unless the bad build has the very instruction.
        let is_decided = matches!(&list[..], [only] if only.bad.is_some());
        suspects.list.retain(|old| list.iter().all(|new| new.good != old.good));
        list.extend(suspects.list);
        Ok(Suspects { list, is_decided })
    }

    fn actor_at(&self, evidence: &Evidence, site: Site, steps: &mut u64) -> Result<Option<Actor>> {
        let mut actors = Vec::new();
        for mutation in self.builds.good.at(site).map(mutations_of).unwrap_or_default() {
            let Some(mutant) = mutated(&self.builds.good, site, &mutation) else { continue };
            if self.stores_the_same(&mutant, steps)? {
                let run = Run::new(graph_of(&mutant, self.inputs, self.invocation, self.limits)?);
                let Evidence { runs, witnesses } = evidence;
                if witnesses.iter().all(|&id| run.has_value(&runs.graph(Side::Bad)[id].value, id)) {
                    actors.extend(self.actor(runs, &run, site, mutation));
                }
            }
        }
        Ok(actors.into_iter().min_by_key(|it| it.mismatches))
    }

    fn stores_the_same(&self, mutant: &Module, steps: &mut u64) -> Result<bool> {
        // A mutated loop may never end.
        let step_budget = self.budget_needed.saturating_mul(8).min(Config::STEP_BUDGET);
        let config = Config { step_budget, ..Config::new(self.limits.timeout, self.limits.cancel) };
        let mut watcher = Watcher::new(mutant, Some(self.effects));
        let ended = match trace_with(mutant, self.inputs, &config, &mut watcher) {
            Err(RunError::Refused(_)) => None,
            other => other?,
        };
        *steps += mutant.instructions().count() as u64 * STEPS_TO_PREPARE;
        *steps += ended.as_ref().map_or(step_budget * WARP_SIZE as u64, |it| it.steps);
        Ok(ended.is_some() && watcher.effects.agrees_with(self.effects[1]))
    }

    /// `None` if the mutation changes nothing in this invocation.
    fn actor(&self, runs: &Runs, mutant: &Run, site: Site, mutation: Mutation) -> Option<Actor> {
        let (good, bad) = (runs.graph(Side::Good), runs.run(Side::Bad));
        let (right, wrong) = results_at(good, site)
            .zip(results_at(&mutant.graph, site))
            .find(|&(right, wrong)| !good[right].value.is_same(&mutant.graph[wrong].value))?;
        let node = &mutant.graph[wrong];
        let is_twin = |&id: &NodeId| {
            bad.graph[id].operation == node.operation
                && bad.graph[id].value.is_same(&node.value)
                && bad.shared_operands(id, mutant, wrong).0 == mutant.graph.sources(wrong).count()
                && runs.is_alone(Side::Bad, id)
        };
        let twin = computed(&bad.graph).find(is_twin).map(|id| bad.graph[id].site);
        let (expected, got) = (good[right].value.show(), node.value.show());
        let suspect = Suspect {
            good: Some(site),
            bad: twin,
            acts_as: Some(mutation.description),
            sighting: Some(Sighting { invocation: self.invocation, expected, got }),
            ..Suspect::on(Grounds::WrongValue)
        };
        // The bad build has folded many of the small values away.
        let rare = computed(&mutant.graph).filter(|&id| mutant.graph[id].value.is_distinctive());
        let mismatches = computed(&bad.graph).filter(|&id| !mutant.has(bad, id)).count()
            + rare.filter(|&id| !bad.has(mutant, id)).count();
        Some(Actor { suspect, mismatches })
    }
}

/// The accused, then what leads to a wrong store: first the instructions whose values the bad
/// build lacks.
fn candidates(runs: &Runs, accused: Option<Site>) -> Vec<Site> {
    let (graph, matters) = (runs.graph(Side::Good), cone(runs, Side::Good));
    let (lacking, others): (Vec<_>, Vec<_>) = graph
        .ids()
        .filter(|&id| {
            matters[id as usize] && matches!(graph[id].role, Role::Computed | Role::Decision)
        })
        .partition(|&id| runs.is_alone(Side::Good, id));
    let sites = lacking.into_iter().chain(others).map(|id| graph[id].site);
    let mut seen = FxHashSet::default();
    accused.into_iter().chain(sites).filter(|&site| seen.insert(site)).collect()
}

fn wrong_values_at(runs: &Runs, site: Option<Site>) -> Vec<NodeId> {
    let graph = runs.graph(Side::Bad);
    let is_wrong = |&id: &NodeId| Some(graph[id].site) == site && runs.is_alone(Side::Bad, id);
    graph.ids().filter(is_wrong).filter(|&id| !graph[id].value.is_undefined()).collect()
}

fn mutated(module: &Module, site: Site, mutation: &Mutation) -> Option<Module> {
    let mut code = module.function_at(site)?.code().to_vec();
    code[site.index as usize] = mutation.instruction.clone();
    let mut editor = Editor::new(module);
    editor.set_code(site.function? as usize, code);
    editor.finish().ok()
}

fn computed(graph: &Graph) -> impl Iterator<Item = NodeId> {
    graph.ids().filter(|&id| graph[id].role == Role::Computed)
}

fn results_at(graph: &Graph, site: Site) -> impl Iterator<Item = NodeId> {
    graph.ids().filter(move |&id| graph[id].site == site && graph[id].role != Role::Decision)
}
