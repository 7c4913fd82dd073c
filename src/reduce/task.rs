//! What a reduction is given, and whom it asks.

use super::candidate::Candidate;
use crate::ir::{Id, Module};
use crate::judge::Result;
use crate::run::Limits;
use crate::workload::{Inputs, RunSettings};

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

pub struct Task<'a> {
    pub module: Module,
    /// The bad one of two builds, with the ids of `module`. It gets the same edits.
    pub twin: Option<Module>,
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
    pub sighting: Sighting,
    pub budget: Budget,
    pub limits: Limits<'a>,
}

/// A candidate shows the bug.
#[derive(Clone, Copy, Default)]
pub struct Sighting {
    /// A resource of the run, and the bit in it at which a wrong value starts.
    pub wrong_place: Option<(usize, u64)>,
}

pub trait Oracle {
    fn is_valid(&self, candidate: &Candidate) -> Result<bool>;

    /// This is what takes probes.
    fn judge(&self, candidate: &Candidate) -> Result<Option<Sighting>>;

    fn probes(&self) -> usize;

    /// Called with each candidate that the reduction goes on from.
    fn accepted(&self, candidate: &Candidate) -> Result<()>;
}
