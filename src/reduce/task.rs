//! What a reduction is given, and whom it asks.

use super::agreement::Computed;
use super::candidate::Candidate;
use crate::ir::{Id, Module};
use crate::judge::Result;
use crate::run::Limits;
use crate::workload::{Inputs, RunSettings};

/// A module of up to this many instructions fits on a page or two, and is only being polished.
pub const SMALL: usize = 100;
/// The large cuts bisect four lists: dead code, outputs, and a chain of values with its side chain.
const SEARCHES: usize = 4;
/// How many kinds of small edit are swept over a module.
pub const KINDS_OF_SWEEP: usize = 10;

/// Who relies on the shader's bindings, inputs, outputs and launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    /// Nobody: the bug shows without a run.
    Unused,
    /// The built-in runner, which can be given another.
    Runner,
    /// An outside judge, so it stays as it is.
    Fixed,
}

/// How many probes a reduction may take.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Once the module is small.
    pub polishing: usize,
    pub most: usize,
}

impl Budget {
    /// A bisection of a module takes a probe for each halving of its size. The large cuts get their
    /// bisections, and polishing gets one probe for each instruction of a small module. While the
    /// module is still large, each sweep may also double its chunk up to the whole module and halve
    /// it back to one edit.
    pub fn for_size(instructions: usize) -> Self {
        let halvings = instructions.max(1).ilog2() as usize + 1;
        let polishing = SEARCHES * halvings + SMALL;
        Self { polishing, most: polishing + KINDS_OF_SWEEP * 2 * halvings }
    }
}

#[derive(Clone)]
pub struct Task<'a> {
    pub module: Module,
    /// The bad one of two builds.
    pub twin: Option<Module>,
    /// Whether the twin has the ids of `module`, so that it can be given the same edits.
    pub takes_same_edits: bool,
    /// The instruction that is blamed in the good build, and in the bad one.
    pub blamed: [Option<Id>; 2],
    /// While one of two builds is reduced by itself: the only values that may become constants.
    pub other_build: Option<&'a Computed>,
    pub interface: Interface,
    /// What the bug was seen with, if it was run; otherwise inputs are made up from `settings`.
    pub inputs: Option<Inputs>,
    pub settings: RunSettings,
    /// Whether the judge objects to any change in what the shader computes.
    pub must_compute_the_same: bool,
    /// Whether spirv-val checks the candidates.
    pub is_validated: bool,
    pub is_wrong_result: bool,
    /// The first wrong value, and the invocation that computes it.
    pub suspect: Option<Id>,
    pub invocation: Option<[u32; 3]>,
    pub sighting: BugShown,
    pub budget: Budget,
    pub limits: Limits<'a>,
}

/// A candidate shows the bug.
#[derive(Clone, Copy, Default)]
pub struct BugShown {
    /// A resource of the run, and the bit in it at which a wrong value starts.
    pub wrong_place: Option<(usize, u64)>,
}

pub trait Oracle {
    fn is_valid(&self, candidate: &Candidate) -> Result<bool>;

    /// This is what takes probes.
    fn judge(&self, candidate: &Candidate) -> Result<Option<BugShown>>;

    fn probes(&self) -> usize;

    /// Called with each candidate that the reduction goes on from.
    fn accepted(&self, candidate: &Candidate) -> Result<()>;
}
