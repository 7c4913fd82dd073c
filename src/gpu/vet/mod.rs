//! Finds the outputs that a shader leaves to chance, which no compiler can be blamed for.
//!
//! A driver on a CPU repeats itself even when invocations race, so a second run proves little.
//! The shader is therefore also run in other ways that the specification allows. A well-defined
//! shader cannot tell them apart, so whatever changes was never determined.

mod editor;
mod mirror;
mod undefined;

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::data::Role;
use super::device::Device;
use super::error::{Result, RunError};
use super::inputs::Inputs;
use super::job::{Launch, Work};
use super::outputs::{Comparison, Outputs, compare};
use super::runner::Runner;
use super::settings::Tolerance;
use crate::host::process::Cancel;
use crate::host::text::counted;
use crate::ir::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The same run gave other values.
    Unrepeatable,
    /// The invocations gave other values in another order.
    Racy,
    /// The values depend on a variable or an output that was never written.
    Undefined,
}

#[derive(Clone, Debug, Serialize)]
pub struct Doubt {
    pub cause: Cause,
    /// The first run against the one that differed.
    pub evidence: Comparison,
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verdict, change) = match self.cause {
            Cause::Unrepeatable => ("is racy", "when it ran again"),
            Cause::Racy => ("is racy", "when its invocations ran in another order"),
            Cause::Undefined => ("uses undefined values", "when unwritten variables were preset"),
        };
        let values = counted(self.evidence.count, "value");
        write!(formatter, "the shader {verdict}: {values} changed {change}")?;
        self.evidence.first.first().map_or(Ok(()), |first| write!(formatter, " ({first})"))
    }
}

/// Runs the module up to three more times, and marks in its `outputs` the values that changed,
/// which [`compare`] then excuses when these are the reference. A race may reach further than the
/// values that it was seen to change. Use a device that is trusted.
pub fn vet(
    module: &Module,
    inputs: &Inputs,
    outputs: &mut Outputs,
    device: &Device,
    tolerance: Tolerance,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Vec<Doubt>> {
    let (runner, work) = (Runner { inputs, device, timeout, cancel }, inputs.work_for(module)?);
    let again = runner.run(module, work.clone())?;
    // Once runs differ by themselves, no other change proves anything.
    if let Some(doubt) = mark(outputs, &again, Cause::Unrepeatable, tolerance) {
        return Ok(vec![doubt]);
    }
    let trials = [
        (Cause::Racy, reordered(module, &work)),
        (Cause::Undefined, undefined::preset(module).map(|preset| (preset, work))),
    ];
    let mut doubts = Vec::new();
    for (cause, trial) in trials {
        match trial.map(|(variant, work)| runner.run(&variant, work)) {
            Some(Ok(other)) => doubts.extend(mark(outputs, &other, cause, tolerance)),
            None | Some(Err(RunError::Crashed(_) | RunError::Hung(_) | RunError::Refused(_))) => {}
            Some(Err(error)) => return Err(error),
        }
    }
    Ok(doubts)
}

fn reordered(module: &Module, work: &Work) -> Option<(Module, Work)> {
    let mut work = work.clone();
    match &mut work.launch {
        Launch::GLCompute { dispatch, workgroup } => {
            Some((mirror::mirrored(module, *dispatch, *workgroup)?, work))
        }
        Launch::Fragment { backwards, .. } => {
            *backwards = true;
            let shares_memory = work.resources.iter().any(|it| {
                it.descriptor.is_some() && it.written || matches!(it.role, Role::Pointee { .. })
            });
            shares_memory.then(|| (module.clone(), work))
        }
    }
}

fn mark(
    outputs: &mut Outputs,
    other: &Outputs,
    cause: Cause,
    tolerance: Tolerance,
) -> Option<Doubt> {
    let evidence = compare(outputs, other, tolerance);
    for (output, other) in outputs.outputs.iter_mut().zip(&other.outputs) {
        let mut changed = Vec::new();
        output.differences(other, tolerance, |leaf, _, _| changed.push(leaf.offset));
        output.unsteady.extend(changed);
    }
    (!evidence.is_same()).then_some(Doubt { cause, evidence })
}
