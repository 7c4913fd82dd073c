//! Runs steps, each through a pass or an outside tool.

use std::sync::Arc;

use super::source;
use super::targets::Targets;
use super::{ExternalTools, Step, StepError, StepFailure, function_text};
use crate::ir::Module;
use crate::passes::{self, Note, Outcome, PassError};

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
        let next = apply_run(run, &outcome.module, tools)
            .map_err(|error| StepFailure { index: done - 1, error })?;
        outcome.module = next.module;
        outcome.notes.extend(next.notes);
    }
    Ok(outcome)
}

/// `run` is one step, or several spirv-opt passes.
fn apply_run(run: &[Step], module: &Module, tools: &ExternalTools) -> Result<Outcome, StepError> {
    if tools.cancel.is_cancelled() {
        return Err(StepError::Cancelled);
    }
    let targets = || Targets::new(module, tools);
    let from_tool = |(module, printed): (Module, String)| Outcome {
        module,
        notes: printed.lines().map(Note::warning).collect(),
    };
    Ok(match &run[0] {
        Step::Nop { functions, stub } => targets().nop(functions, *stub)?,
        Step::NopCalls(calls) => targets().nop_calls(calls)?,
        Step::DefineImports { functions, stub } => targets().define_imports(functions, *stub)?,
        Step::HideResult(functions) => targets().hide_result(functions)?,
        Step::Graft { from, functions } => targets().graft(from, functions)?,
        Step::Replace(from) => {
            let module =
                source::open(from, &[]).map_err(|error| StepError::Host(Arc::new(error)))?;
            Outcome { module, notes: Vec::new() }
        }
        Step::Inline(target) => targets().inline(target)?,
        Step::DontInline(functions) => targets().dont_inline(functions)?,
        Step::FinalizeLinkage { keep } => targets().finalize_linkage(keep)?,
        Step::InlineAll => passes::inline_all(module)?,
        Step::InlineOpaque => passes::inline_opaque(module)?,
        Step::FixCallArgs => passes::fix_call_args(module)?,
        Step::HoistVariables => passes::hoist_variables(module)?,
        Step::RemoveDeadFunctions => passes::remove_dead_functions(module)?,
        Step::RemoveUnusedGlobals => passes::remove_unused_globals(module)?,
        Step::Code(edit) => edit.apply(module)?,
        Step::Workaround { kind, functions, ids } => {
            targets().work_around(*kind, functions, ids)?
        }
        Step::Driver(settings) => Outcome {
            module: settings.added_to(module).map_err(PassError::from)?,
            notes: vec![Note::changed(format!(
                "{settings}, which only spvsect's layer and runner apply"
            ))],
        },
        Step::ShowValue(id) => passes::show_value(module, *id)
            .map_err(|refusal| StepError::BadTarget(refusal.to_string()))?,
        Step::Edit(file) => function_text::apply_file(module, file, tools)?,
        Step::SpirvOpt(_) => from_tool(
            tools
                .optimize(&run.iter().filter_map(Step::as_opt_pass).collect::<Vec<_>>(), module)?,
        ),
        Step::Command(line) => from_tool(tools.run_command(line, module)?),
    })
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
