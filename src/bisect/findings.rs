//! What is known of a bug. Each phase of a hunt adds its part.

use std::sync::Arc;

use serde::Serialize;

use super::guilty::GuiltyInstruction;
use super::probe::Probe;
use crate::ir::{CallSite, Id};
use crate::judge::{Failure, Judge, Observation};
use crate::run::{NeverRan, Undefined};
use crate::search::Verdict;
use crate::session::Step;

#[derive(Clone)]
pub struct Bug {
    pub failure: Failure,
    /// The judge that sees it, with its inputs. A failure of the pipeline itself needs none.
    pub judge: Option<Arc<dyn Judge>>,
}

impl Bug {
    /// A failure of another kind says nothing about this bug.
    pub fn verdict(&self, observation: &Observation) -> Verdict {
        match observation.failure() {
            Some(seen) if seen.is_like(&self.failure) => Verdict::Bad,
            None if observation.rules_out(&self.failure) => Verdict::Good,
            _ => Verdict::Skip,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct BadPass {
    /// Counts from 1.
    pub index: usize,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[usize; 2]>,
}

impl std::fmt::Display for BadPass {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}, {}", self.index, self.name)?;
        self.range.map_or(Ok(()), |[first, last]| write!(out, " (or any of {first} to {last})"))
    }
}

/// What is removed from a module after stubbing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tidying {
    Nothing,
    DeadFunctions,
    /// Unused declarations too, so that one at fault goes with the functions that use it.
    Globals,
}

/// How the functions were narrowed down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// They were not.
    #[default]
    None,
    Stubbing(Tidying),
    /// The judge objects to any stub, so functions were only kept from being inlined.
    Inlining,
    /// The judge objects to any stub, so functions were optimised one by one.
    Grafting,
}

/// The functions that the bug needs.
#[derive(Clone, Default)]
pub struct Needed {
    pub method: Method,
    /// Callers first.
    pub functions: Vec<Id>,
    /// Those without which the candidate could not be judged.
    pub unsure: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub id: Id,
    /// Whether the bug outlives marking it `DontInline`, if that is known.
    pub survives_out_of_line: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// The culprit was seen to go wrong by itself.
    Isolated,
    /// Every other needed function is a caller or was seen to be replaceable.
    Likely,
    /// Any of the culprits may be the one.
    Undecided,
}

#[derive(Clone)]
pub struct Workaround {
    pub description: String,
    /// Steps that go before the pipeline.
    pub steps: Vec<Step>,
    pub pipeline: Vec<Step>,
}

/// Sentences for the report.
#[derive(Clone, Default)]
pub struct Commentary {
    pub evidence: Vec<String>,
    /// Any of these makes the outcome uncertain.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
    /// What the shader itself does wrong, and the code that no made-up input reached.
    pub undefined: Vec<Undefined>,
    pub never_ran: Vec<NeverRan>,
}

/// The reproducer once it has been reduced.
#[derive(Clone)]
pub struct Reduction {
    pub probe: Probe,
    /// As it shows there, with the inputs that it then takes.
    pub bug: Bug,
}

#[derive(Clone)]
pub struct Findings {
    pub bug: Bug,
    /// The bug as the interpreter sees it, where the judge is another.
    pub guide: Option<Bug>,
    /// Empty if the bug shows without it.
    pub pipeline: Vec<Step>,
    /// The pipeline up to its first bad pass.
    pub passes: Vec<Step>,
    /// Whether later passes mend the invalid module that the bad one writes.
    pub is_masked: bool,
    /// Whether the pipeline fails alike on any module, so that no function is at fault.
    pub is_unconditional: bool,
    pub bad_pass: Option<BadPass>,
    /// Likeliest first.
    pub instructions: Vec<GuiltyInstruction>,
    /// Whether the first of the instructions stands out from the others.
    pub is_instruction_decided: bool,
    pub needed: Needed,
    /// Likeliest first.
    pub culprits: Vec<Culprit>,
    pub confidence: Option<Confidence>,
    pub call_site: Option<CallSite>,
    /// The smallest probe so far that shows the bug.
    pub reproducer: Probe,
    pub reduction: Option<Reduction>,
    pub reduction_probes: usize,
    pub workaround: Option<Workaround>,
    pub commentary: Commentary,
}

impl Findings {
    pub fn new(bug: Bug, pipeline: &[Step]) -> Self {
        Self {
            bug,
            guide: None,
            pipeline: pipeline.to_vec(),
            passes: pipeline.to_vec(),
            is_masked: false,
            is_unconditional: false,
            bad_pass: None,
            instructions: Vec::new(),
            is_instruction_decided: false,
            needed: Needed::default(),
            culprits: Vec::new(),
            confidence: None,
            call_site: None,
            reproducer: Probe::new(&[], pipeline),
            reduction: None,
            reduction_probes: 0,
            workaround: None,
            commentary: Commentary::default(),
        }
    }

    /// Narrows the hunt to the first passes of the pipeline, so that it stays on one bug.
    pub fn stop_after(&mut self, passes: usize) {
        self.passes = self.pipeline[..passes].to_vec();
        self.reproducer.pipeline = self.passes.clone();
    }

    /// The same findings, with the reduced reproducer in the place of the first.
    pub fn reduced(&self) -> Self {
        match self.reduction.clone() {
            Some(Reduction { probe, bug }) => Self { reproducer: probe, bug, ..self.clone() },
            None => self.clone(),
        }
    }

    /// The function that holds the guilty instruction, or all of the suspected ones.
    pub fn guilty_function(&self) -> Option<Id> {
        let (first, others) = self.instructions.split_first()?;
        let is_agreed = !others.is_empty() && others.iter().all(|it| it.holder == first.holder);
        first.holder.filter(|_| self.is_instruction_decided || is_agreed)
    }

    pub fn culprit_ids(&self) -> Vec<Id> {
        self.culprits.iter().map(|culprit| culprit.id).collect()
    }
}

/// How a hunt in one module ended.
pub enum Outcome {
    Bug(Box<Findings>),
    /// With doubts, it is not known that there is no bug.
    NoBug(Commentary),
}

impl Outcome {
    pub fn uncertain(doubt: String) -> Self {
        Self::NoBug(Commentary { doubts: vec![doubt], ..Commentary::default() })
    }

    pub fn findings(&self) -> Option<&Findings> {
        if let Self::Bug(findings) = self { Some(findings) } else { None }
    }

    pub fn commentary(&mut self) -> &mut Commentary {
        match self {
            Self::Bug(findings) => &mut findings.commentary,
            Self::NoBug(commentary) => commentary,
        }
    }
}
