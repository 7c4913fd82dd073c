//! Tells the guilty function from its callers, and from functions that merely feed it.

mod conclusion;
mod probes;

use super::functions::{Method, Narrowed};
use super::hunt::Hunt;
use super::report::Confidence;
use super::{Phase, Result};
use crate::ir::{CallGraph, Id, IdMap, Module};
use crate::passes::name_list;
use crate::search::Verdict;

/// With more needed functions than this, examining each is not worth the probes.
const MOST_EXAMINED: usize = 12;

/// What the probes say of one needed function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    /// Its optimised code alone, in the unoptimised module, shows the bug.
    Isolated,
    /// The bug stays when it is kept out of line.
    SelfContained,
    /// The bug needs it inlined, but not that the optimiser sees its result.
    ContainedOnceInlined,
    /// The bug needs it inlined and its result in sight.
    Entangled,
    /// The bug needs it inlined, and no more could be learnt.
    NeedsInlining,
    /// Only its stub's effect is known.
    Unexamined,
    /// Something else can stand in for it.
    Feeder,
}

impl Standing {
    fn holds_fault(self) -> bool {
        matches!(self, Self::Isolated | Self::SelfContained | Self::ContainedOnceInlined)
    }
}

#[derive(Clone, Copy)]
pub struct Culprit {
    pub id: Id,
    /// Whether the bug outlives marking it `DontInline`, if that is known.
    pub survives_out_of_line: Option<bool>,
}

struct Examination<'h, 'a> {
    hunt: &'h mut Hunt<'a>,
    narrowed: &'h Narrowed,
    standings: IdMap<Standing>,
}

impl Hunt<'_> {
    /// Likeliest first.
    pub fn find_culprits(&mut self, narrowed: &Narrowed) -> Result<Vec<Culprit>> {
        self.enter(Phase::Culprit, narrowed.needed.len() * 2);
        let mut examination = Examination { hunt: self, narrowed, standings: IdMap::default() };
        let ids = examination.run()?;
        let culprit = |&id: &Id| {
            let survives_out_of_line = match examination.standings.get(&id) {
                Some(Standing::Isolated | Standing::SelfContained) => Some(true),
                Some(
                    Standing::ContainedOnceInlined | Standing::Entangled | Standing::NeedsInlining,
                ) => Some(false),
                _ => None,
            };
            Culprit { id, survives_out_of_line }
        };
        let culprits = ids.iter().map(culprit).collect();
        self.report.culprits =
            ids.iter().map(|&id| self.module.globals.function_name(id)).collect();
        if !ids.is_empty() {
            self.announce(&format!("culprit: {}", name_list(self.module, &ids)));
            self.prober.court.show(|progress| progress.functions = Some(ids.clone()));
        }
        self.report.culprit_ids = ids;
        Ok(culprits)
    }
}

impl Examination<'_, '_> {
    fn name(&self, id: Id) -> String {
        self.hunt.module.globals.function_name(id)
    }

    fn record(&mut self, evidence: String) {
        self.hunt.report.evidence.push(evidence);
    }

    fn judge(&self, module: &Module) -> Result<Verdict> {
        self.hunt.judge_module(module)
    }

    fn run(&mut self) -> Result<Vec<Id>> {
        let narrowed = self.narrowed;
        let names = name_list(self.hunt.module, &narrowed.needed);
        match narrowed.method {
            Method::Grafting => {
                self.record(format!(
                    "With only {names} taken from the optimised module, and all else unoptimised, \
                     the bug shows."
                ));
                self.hunt.report.confidence = Some(Confidence::Isolated);
                self.standings.extend(narrowed.needed.iter().map(|&id| (id, Standing::Isolated)));
                return Ok(narrowed.needed.clone());
            }
            Method::Inlining => self
                .record(format!("The bug needs these functions inlined, and no others: {names}.")),
            Method::Stubbing if !narrowed.needed.is_empty() => self.record(format!(
                "The bug shows with every function stubbed but {names}, and needs each of those."
            )),
            Method::Stubbing | Method::Failed => return self.guilty_imports(),
        }
        let imports = self.guilty_imports()?;
        if !imports.is_empty() {
            return Ok(imports);
        }
        let graph = CallGraph::of(&narrowed.module);
        // Callees first: once a function holds the fault, its callers do so too, and prove nothing.
        for &id in narrowed.needed.iter().rev().take(MOST_EXAMINED) {
            let below = self.below(&graph, id);
            if !below.iter().any(|it| self.standings.get(it).is_some_and(|it| it.holds_fault())) {
                let is_leaf =
                    below.iter().all(|it| self.standings.get(it) == Some(&Standing::Feeder));
                let standing = self.examine(id, is_leaf, graph.sites_of(id).is_empty())?;
                self.standings.insert(id, standing);
            }
        }
        Ok(self.conclude(&graph))
    }

    /// The needed functions that one calls, directly or not.
    fn below(&self, graph: &CallGraph, id: Id) -> Vec<Id> {
        let reached = graph.reachable([id]);
        self.narrowed
            .needed
            .iter()
            .copied()
            .filter(|other| *other != id && reached.contains(other))
            .collect()
    }
}
