//! What is known of a bug. Each phase of a hunt adds its part.

use std::sync::Arc;

use serde::Serialize;

use super::guilty::GuiltyInstruction;
use super::probe::Probe;
use super::verdicts::Certainty;
use crate::ir::{CallSite, Id};
use crate::judge::{Failure, Judge, Observation, Symptom};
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

    /// For a probe that the answer rests on, other than the reproducer. A final verdict on a hang
    /// takes the whole timeout, which only the first bad pass and the reproducer are worth.
    pub fn certainty_of_evidence(&self) -> Certainty {
        if self.failure.symptom == Symptom::Hang { Certainty::Confirmed } else { Certainty::Final }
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
    /// The culprit was seen to go wrong by itself, or it holds an instruction that is decided.
    Isolated,
    /// Every other needed function is a caller or was seen to be replaceable, or the culprit holds
    /// the likeliest instruction.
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
    /// Whether an experiment upheld the first of the instructions.
    pub is_instruction_decided: bool,
    /// Why there are no instructions, once a search has ended without any.
    pub no_instruction_reason: Option<String>,
    pub needed: Needed,
    /// Why stubbing could not narrow the functions down.
    pub stubbing_obstacle: Option<&'static str>,
    /// Likeliest first.
    pub culprits: Vec<Culprit>,
    pub confidence: Option<Confidence>,
    /// What the probes of the functions left open. It is evidence until a culprit is named otherwise.
    pub culprit_caveat: Option<String>,
    pub call_site: Option<CallSite>,
    /// The smallest probe so far that shows the bug.
    pub reproducer: Probe,
    pub reduction: Option<Reduction>,
    /// The smallest module that the reducer came to, even if it is not kept as the reproducer.
    pub smallest: Option<Reduction>,
    pub reduction_probes: usize,
    pub workaround: Option<Workaround>,
    pub was_workaround_sought: bool,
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
            no_instruction_reason: None,
            needed: Needed::default(),
            stubbing_obstacle: None,
            culprits: Vec::new(),
            confidence: None,
            culprit_caveat: None,
            call_site: None,
            reproducer: Probe::new(&[], pipeline),
            reduction: None,
            smallest: None,
            reduction_probes: 0,
            workaround: None,
            was_workaround_sought: false,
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

    /// The function that holds the first instruction, if an experiment upheld that.
    pub fn guilty_function(&self) -> Option<Id> {
        if self.is_instruction_decided { self.suspected_function() } else { None }
    }

    /// The function that holds the first instruction, even if that is only a guess.
    pub fn suspected_function(&self) -> Option<Id> {
        self.instructions.first()?.holder
    }

    /// Puts an instruction that an experiment upheld in the place of any guesses. Its function
    /// becomes the culprit, unless another, such as an import that it calls, was isolated.
    pub fn decide_instruction(&mut self, instruction: GuiltyInstruction) {
        if let Some(id) = instruction.holder
            && self.confidence != Some(Confidence::Isolated)
            && self.culprit_ids() != [id]
        {
            self.name_culprit(id, Confidence::Likely);
            self.call_site = None;
        }
        if instruction.holder.is_some_and(|id| self.culprit_ids() == [id]) {
            self.confidence = Some(Confidence::Isolated);
            self.culprit_caveat = None;
        }
        self.instructions = vec![instruction];
        self.is_instruction_decided = true;
    }

    pub fn name_culprit(&mut self, id: Id, confidence: Confidence) {
        self.culprits = vec![Culprit { id, survives_out_of_line: None }];
        self.confidence = Some(confidence);
        self.culprit_caveat = None;
    }

    /// Words the obstacle to stubbing, now that it is known what else was found. It leaves the
    /// outcome uncertain only if nothing else is certain.
    pub fn explain_stubbing_obstacle(&mut self, has_other_answer: bool) {
        let Some(reason) = self.stubbing_obstacle.take() else { return };
        let has_place = !self.instructions.is_empty() || !self.culprits.is_empty();
        let sentence = if has_place {
            format!("stubbing did not narrow the functions down: {reason}")
        } else {
            format!("no function can be named: {reason}")
        };
        let is_certain =
            self.is_instruction_decided || self.confidence == Some(Confidence::Isolated);
        if has_other_answer || is_certain || has_place && self.bad_pass.is_some() {
            self.commentary.notes.push(sentence);
        } else {
            self.commentary.doubts.push(sentence);
        }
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
