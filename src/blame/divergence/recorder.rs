//! Records one invocation's run as a graph.

use super::effects::Invocation;
use super::runs::Runs;
use crate::blame::builds::Builds;
use crate::blame::dataflow::{Builder, Graph};
use crate::blame::tracing::trace;
use crate::interpreter::{Step, Tracer};
use crate::ir::{Instruction, Module};
use crate::run::Limits;
use crate::workload::{Inputs, Result};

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

pub fn runs_of<'a>(
    builds: &'a Builds,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Runs<'a>> {
    let graph = |module| graph_of(module, inputs, invocation, limits);
    Ok(Runs::new(builds, [graph(&builds.good)?, graph(&builds.bad)?]))
}

pub fn graph_of(
    module: &Module,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Graph> {
    let mut recorder = Recorder { invocation, builder: Builder::new(module) };
    trace(module, inputs, None, &mut recorder, limits).map(|_| recorder.builder.graph)
}
