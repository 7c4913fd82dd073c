//! Interprets a module under a tracer.

use crate::interpreter::{self, Config, Interpretation, StopReason, Tracer};
use crate::ir::Module;
use crate::run::Limits;
use crate::workload::{Inputs, Result, RunError, refused};

/// `None` if it stopped before its end. What the tracer saw until then still holds.
pub fn trace(
    module: &Module,
    inputs: &Inputs,
    subgroup_size: Option<u32>,
    tracer: &mut dyn Tracer,
    limits: Limits,
) -> Result<Option<Interpretation>> {
    let config = Config { subgroup_size, ..Config::new(limits.timeout, limits.cancel) };
    trace_with(module, inputs, &config, tracer)
}

pub fn trace_with(
    module: &Module,
    inputs: &Inputs,
    config: &Config,
    tracer: &mut dyn Tracer,
) -> Result<Option<Interpretation>> {
    match interpreter::trace(module, &inputs.work_for(module)?, &inputs.items, config, tracer) {
        Ok(interpretation) => Ok(Some(interpretation)),
        Err(stopped) => match stopped.reason {
            StopReason::Cancelled => Err(RunError::Cancelled),
            StopReason::Refused(reason) => Err(refused(reason)),
            _ => Ok(None),
        },
    }
}
