//! What is on trial in one module.

use super::{Result, abort};
use crate::ir::Module;
use crate::session::options::Entry;
use crate::session::{ExternalTools, Plan, Step, StepError, StepFailure, apply_all};

/// A plan as a hunt sees it.
#[derive(Clone)]
pub struct Case {
    pub prepare: Vec<Step>,
    pub pipeline: Vec<Step>,
    /// The module after the steps that prepare it.
    pub module: Module,
}

impl Case {
    /// A `nop` changes what a shader computes, so it is never on trial, wherever it stands.
    pub fn of(plan: &Plan, tools: &ExternalTools) -> Result<Self> {
        let on = |entries: &[Entry<Step>]| -> Vec<Step> {
            entries.iter().filter(|it| it.is_on).map(|it| it.step.clone()).collect()
        };
        let (nops, pipeline): (Vec<Step>, Vec<Step>) =
            on(&plan.pipeline).into_iter().partition(|step| matches!(step, Step::Nop { .. }));
        let prepare = [on(&plan.prepare), nops].concat();
        tools.check_allowed(&pipeline)?;
        Ok(Self { module: apply_all(&prepare, &plan.input, tools)?.module, prepare, pipeline })
    }

    /// Probes are lenient about names, since they stub functions out, so a mistyped one has to be
    /// caught first. Any other failure may be the bug, and is left to the probes.
    pub fn check_names(&self, tools: &ExternalTools) -> Result<()> {
        let Some(last) = self.pipeline.iter().rposition(Step::has_targets) else { return Ok(()) };
        match apply_all(&self.pipeline[..=last], &self.module, tools) {
            Err(StepFailure {
                index,
                error: error @ (StepError::NoMatch { .. } | StepError::BadTarget(_)),
            }) => abort(format!(
                "pass {} of the pipeline ({}): {error}",
                index + 1,
                self.pipeline[index]
            )),
            _ => Ok(()),
        }
    }
}
