//! Tells the guilty function from its callers, and from functions that merely feed it.

use super::functions::{Method, Narrowed};
use super::hunt::Hunt;
use super::prober::Trial;
use super::report::Confidence;
use super::variants::PROBE_STUB;
use super::{Phase, Result};
use crate::ir::spirv::{FunctionControl, Op};
use crate::ir::{CallGraph, Id, IdMap, IdSet, Module};
use crate::passes::{Stub, define_imports, dont_inline, hide_result, name_list};
use crate::search::{Reduction, Verdict};
use crate::session::{Selector, Step};

/// No one value suits every bug: some need a large operand, and some a small or a negative one.
const FEED_VALUES: [i32; 3] = [40_503, 3, -123_456_789];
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
                self.record(format!("With only {names} taken from the optimised module, and all else unoptimised, the bug shows."));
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

    /// A declaration without a body cannot be stubbed, but it can be given one.
    fn guilty_imports(&mut self) -> Result<Vec<Id>> {
        let module = &self.narrowed.module;
        let imports: Vec<Id> =
            module.functions.iter().filter(|it| !it.has_body()).map(|it| it.id()).collect();
        if imports.is_empty() || !self.hunt.bug.in_pipeline {
            return Ok(Vec::new());
        }
        let leaving = |items: &Vec<usize>| {
            let defined = (0..imports.len())
                .filter(|item| !items.contains(item))
                .map(|item| imports[item])
                .collect();
            // Out of line and not zero, so that the stand-in is as opaque to an optimiser as the import.
            self.judge(
                &dont_inline(
                    &define_imports(
                        module,
                        &defined,
                        Stub { value: FEED_VALUES[0], ..PROBE_STUB },
                    )?,
                    &defined,
                )?
                .module,
            )
        };
        if leaving(&Vec::new())? != Verdict::Good {
            return Ok(Vec::new());
        }
        let needed =
            self.hunt.prober.court.search(Reduction::of(imports.len(), 3), |_| {}, leaving)?;
        let guilty: Vec<Id> = needed.items.into_iter().map(|item| imports[item]).collect();
        self.record(format!(
            "Giving a body to the import {}, and changing nothing else, cures the bug.",
            name_list(module, &guilty)
        ));
        self.hunt.report.confidence = Some(Confidence::Isolated);
        self.hunt.report.needed.extend(guilty.iter().map(|&id| module.globals.function_name(id)));
        Ok(guilty)
    }

    fn examine(&mut self, id: Id, is_leaf: bool, is_root: bool) -> Result<Standing> {
        let has_pipeline = !self.hunt.passes.is_empty();
        let can_stub = is_leaf && !is_root && self.narrowed.method == Method::Stubbing;
        if has_pipeline && !self.hunt.bug.in_pipeline {
            let standing = self.examine_optimized(id, is_root)?;
            let is_open = !standing.holds_fault() && standing != Standing::Feeder;
            return Ok(if is_open && can_stub && self.is_replaceable(id)? {
                Standing::Feeder
            } else {
                standing
            });
        }
        if can_stub && self.is_replaceable(id)? {
            return Ok(Standing::Feeder);
        }
        if has_pipeline { self.examine_optimized(id, is_root) } else { Ok(Standing::Unexamined) }
    }

    /// Whether the bug needs only some value from a function, and none of its code.
    fn is_replaceable(&mut self, id: Id) -> Result<bool> {
        let (variants, module) = (&self.narrowed.variants, &self.narrowed.module);
        let stub = |value| Step::Nop {
            functions: vec![Selector::new(format!("%{id}"))],
            stub: Stub { value, ..PROBE_STUB },
        };
        // To a tool that fails at compile time, a value is either constant or it is not.
        let stand_ins = match self.hunt.bug.in_pipeline {
            true => vec![(0, true), (FEED_VALUES[0], false)],
            false => FEED_VALUES.map(|value| (value, false)).to_vec(),
        };
        for (value, is_opaque) in stand_ins {
            let mut replaced =
                variants.apply(&[vec![stub(value)], variants.tidying_steps()].concat(), module)?;
            if is_opaque {
                replaced = dont_inline(&replaced, &IdSet::from_iter([id]))?.module;
            }
            if self.judge(&replaced)? == Verdict::Bad {
                let stand_in = if is_opaque {
                    "is kept out of line".to_owned()
                } else {
                    format!("returns {value}")
                };
                self.record(format!(
                    "{} only feeds the culprit: the bug stays when it is a stub that {stand_in}.",
                    self.name(id)
                ));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn examine_optimized(&mut self, id: Id, is_root: bool) -> Result<Standing> {
        let (module, name) = (&self.narrowed.module, self.name(id));
        let is_apart = is_root
            || module
                .function(id)
                .is_some_and(|it| it.control().contains(FunctionControl::DONT_INLINE));
        let apart = if is_apart {
            module.clone()
        } else {
            dont_inline(module, &IdSet::from_iter([id]))?.module
        };
        let out_of_line = self.judge(&apart)?;
        let has_output = !self.hunt.bug.in_pipeline
            || self.hunt.bug.symptom == crate::judge::Symptom::InvalidOutput;
        let (standing, evidence) = match out_of_line {
            Verdict::Skip => return Ok(Standing::Unexamined),
            Verdict::Bad => match if has_output {
                self.hunt
                    .judge(Trial { graft: Some(&[id]), ..Trial::new(&apart, self.hunt.passes) })?
            } else {
                Verdict::Skip
            } {
                Verdict::Bad => (
                    Standing::Isolated,
                    format!(
                        "With only {name} taken from the optimised module, and all else unoptimised, the bug shows."
                    ),
                ),
                Verdict::Good if !self.hunt.bug.in_pipeline => (
                    Standing::Feeder,
                    format!(
                        "{name} is optimised correctly: its optimised code, in the unoptimised module, gives the right result."
                    ),
                ),
                _ if self.hunt.bug.in_pipeline => (
                    Standing::SelfContained,
                    format!(
                        "The bug stays when {name} is kept out of line, and goes when it is stubbed."
                    ),
                ),
                _ => return Ok(Standing::Unexamined),
            },
            Verdict::Good => {
                match hide_result(module, id)?.map(|hidden| self.judge(&hidden)).transpose()? {
                    Some(Verdict::Bad) => (
                        Standing::ContainedOnceInlined,
                        format!(
                            "The bug needs {name} inlined, but stays when its result is hidden from the optimiser, so it arises before {name} returns."
                        ),
                    ),
                    Some(Verdict::Good) => (
                        Standing::Entangled,
                        format!("The bug needs the optimiser to see the result of {name}."),
                    ),
                    _ => (
                        Standing::NeedsInlining,
                        format!("The bug goes when {name} is kept out of line."),
                    ),
                }
            }
        };
        self.record(evidence);
        Ok(standing)
    }

    /// Whether a function's result depends on nothing, so that it can only be supplying a constant.
    fn is_constant(&self, id: Id) -> bool {
        let Some(function) = self.narrowed.module.function(id) else { return false };
        let globals = &self.narrowed.module.globals;
        let parameters: IdSet = function.parameters().filter_map(|it| it.result()).collect();
        function.body().iter().filter(|it| !it.is_non_semantic()).all(|instruction| {
            let mut is_closed = !instruction.is(Op::FunctionCall) && !instruction.is(Op::LoopMerge);
            instruction.for_each_use(|used| {
                is_closed &= !parameters.contains(&used)
                    && !globals.definition(used).is_some_and(|it| it.is_variable())
            });
            is_closed
        })
    }

    fn conclude(&mut self, graph: &CallGraph) -> Vec<Id> {
        let standing = |id: &Id| self.standings.get(id).copied();
        let needed = || self.narrowed.needed.iter().rev().copied();
        let holders: Vec<Id> =
            needed().filter(|id| standing(id).is_some_and(Standing::holds_fault)).collect();
        // Below a function that holds the fault, or anywhere if none does, these could still be it.
        let in_question: IdSet = if holders.is_empty() {
            needed().collect()
        } else {
            holders.iter().flat_map(|&id| self.below(graph, id)).collect()
        };
        let is_open = |id: &Id| {
            let supplies_constant =
                self.is_constant(*id) && standing(id) != Some(Standing::Unexamined);
            in_question.contains(id) && standing(id) != Some(Standing::Feeder) && !supplies_constant
        };
        let mut open: Vec<Id> = needed()
            .filter(|id| is_open(id) && !self.below(graph, *id).iter().any(is_open))
            .collect();
        open.sort_by_key(|&id| (self.narrowed.unsure.contains(&id), self.is_constant(id)));
        let confidence = match (holders.as_slice(), open.as_slice()) {
            (_, [])
                if !holders.is_empty()
                    && holders.iter().all(|id| standing(id) == Some(Standing::Isolated)) =>
            {
                Confidence::Isolated
            }
            ([_], []) | ([], [_]) => Confidence::Likely,
            _ => Confidence::Undecided,
        };
        let mut culprits = [open, holders].concat();
        if culprits.is_empty() {
            culprits.extend(needed().filter(|&id| self.below(graph, id).is_empty()));
        }
        self.explain(&culprits, confidence);
        culprits
    }

    fn explain(&mut self, culprits: &[Id], confidence: Confidence) {
        let names = name_list(self.hunt.module, culprits);
        self.hunt.report.confidence = Some(confidence);
        if confidence == Confidence::Undecided {
            self.record(format!("The probes cannot tell which of {names} is at fault: the bug shows only with them together."));
        } else if culprits.iter().all(|id| self.standings.get(id) == Some(&Standing::Unexamined)) {
            self.record(format!("{names} is the deepest function that no stub can stand in for. A caller that goes wrong only on its exact result cannot be ruled out."));
        }
        let unsure: Vec<Id> = culprits
            .iter()
            .copied()
            .filter(|id| {
                self.narrowed.unsure.contains(id)
                    && !self.standings.get(id).is_some_and(|it| it.holds_fault())
            })
            .collect();
        if !unsure.is_empty() {
            self.hunt.report.doubt(format!(
                "{} may be innocent: with that stubbed, the candidate could not be judged",
                name_list(self.hunt.module, &unsure)
            ));
        }
    }
}
