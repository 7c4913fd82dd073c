//! Runs a list of steps.

use super::kind::Input;
use super::outside::optimize;
use super::step::Step;
use crate::ir::Module;
use crate::passes::Outcome;
use crate::session::targets::{InlineTarget, Targets};
use crate::session::{ExternalTools, StepError, StepFailure};

/// Runs steps in order, each stretch of spirv-opt passes in one process.
pub fn apply_all(
    steps: &[Step],
    module: &Module,
    tools: &ExternalTools,
) -> Result<Outcome, StepFailure> {
    let mut outcome = Outcome { module: module.clone(), notes: Vec::new() };
    let mut done = 0;
    for run in steps.chunk_by(Step::shares_run_with) {
        done += run.len();
        let next = apply_run(run, Input { module: &outcome.module, tools })
            .map_err(|error| StepFailure { index: done - 1, error })?;
        outcome.module = next.module;
        outcome.notes.extend(next.notes);
    }
    Ok(outcome)
}

/// `run` is one step, or several spirv-opt passes.
fn apply_run(run: &[Step], input: Input) -> Result<Outcome, StepError> {
    if input.tools.cancel.is_cancelled() {
        return Err(StepError::Cancelled);
    }
    match run {
        [step] => step.run(input),
        _ => optimize(&Vec::from_iter(run.iter().filter_map(Step::as_opt_pass)), input),
    }
}

/// The steps, one for each call, that do what the first callee of an `inline` step does now.
/// Any further callees follow as one more step, since their calls may yet multiply.
pub fn single_sites(
    target: &InlineTarget,
    module: &Module,
    tools: &ExternalTools,
) -> Result<Vec<Step>, StepError> {
    let targets = Targets::new(module, tools).single_sites(target)?;
    Ok(targets.into_iter().map(Step::Inline).collect())
}

impl ExternalTools {
    /// Finds a command that may not run, before any step has done work for nothing.
    pub fn check_allowed(&self, steps: &[Step]) -> Result<(), StepFailure> {
        steps.iter().enumerate().try_for_each(|(index, step)| match step {
            Step::Command(line) if !self.settings.allow_commands => {
                Err(StepFailure { index, error: StepError::CommandNotAllowed(line.clone()) })
            }
            _ => Ok(()),
        })
    }
}
