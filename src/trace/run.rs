//! Runs a module on the interpreter while a tracer watches.

use crate::interpreter::{self, Config, Interpretation, StopReason, Stopped, Tracer};
use crate::ir::Module;
use crate::workload::{Inputs, Result, RunError};

/// The inner error is a run that started and did not end. What the tracer saw of it still holds.
pub fn run_traced(
    module: &Module,
    inputs: &Inputs,
    config: &Config,
    tracer: &mut dyn Tracer,
) -> Result<Result<Interpretation, Stopped>> {
    match interpreter::trace(module, &inputs.work_for(module)?, &inputs.items, config, tracer) {
        Err(Stopped { reason: StopReason::Cancelled, .. }) => Err(RunError::Cancelled),
        Err(Stopped { reason: StopReason::Refused(why), .. }) => Err(RunError::Refused(why)),
        ended => Ok(ended),
    }
}
