//! A module after the steps that prepare it, and the pipeline that is on trial.

use std::sync::Arc;

use crate::ir::Module;
use crate::judge::{Result, abort};
use crate::session::options::Entry;
use crate::session::{ExternalTools, Plan, Step, StepError, StepFailure, Validator, apply_all};

#[derive(Clone)]
pub struct PreparedModule {
    /// Before any step.
    pub input: Module,
    pub steps: Vec<Step>,
    pub module: Module,
    pub pipeline: Vec<Step>,
}

impl PreparedModule {
    /// A stub changes what a shader computes, so it is never on trial, wherever it stands.
    pub fn of(plan: &Plan, tools: &ExternalTools) -> Result<Self> {
        let on = |entries: &[Entry<Step>]| -> Vec<Step> {
            entries.iter().filter(|it| it.is_on).map(|it| it.step.clone()).collect()
        };
        let (stubs, pipeline): (Vec<Step>, Vec<Step>) =
            on(&plan.pipeline).into_iter().partition(Step::changes_behaviour);
        let steps = [on(&plan.prepare), stubs].concat();
        tools.check_allowed(&pipeline)?;
        if pipeline.len() > 1 && pipeline.iter().any(|step| matches!(step, Step::Replace(_))) {
            return abort(
                "`replace` ignores its input, so it cannot share a pipeline; move it to `steps`",
            );
        }
        let module = apply_all(&steps, &plan.input, tools)?.module;
        Ok(Self { input: plan.input.clone(), steps, module, pipeline })
    }

    /// Whether the pipeline only puts a bad build in the place of a good one.
    pub fn is_two_builds(&self) -> bool {
        matches!(self.pipeline[..], [Step::Replace(_)])
    }

    /// Two builds may be for different targets, and the laxer one must then serve for both.
    pub fn validator(&self, tools: &Arc<ExternalTools>) -> Validator {
        let own = Validator::new(&self.module, tools.clone());
        let other =
            self.is_two_builds().then(|| apply_all(&self.pipeline, &self.module, tools).ok());
        let Some(other) = other.flatten().filter(|it| !own.check(&it.module).is_valid()) else {
            return own;
        };
        let laxer = Validator::new(&other.module, tools.clone());
        if laxer.input_validity().is_valid() && laxer.check(&self.module).is_valid() {
            laxer
        } else {
            own
        }
    }

    /// Probes are lenient about names, since they stub functions out, so a mistyped one has to be
    /// caught first. Any other failure may be the bug, and is left to the probes.
    pub fn check_names(&self, tools: &ExternalTools) -> Result<()> {
        let Some(last) = self.pipeline.iter().rposition(Step::has_targets) else { return Ok(()) };
        match apply_all(&self.pipeline[..=last], &self.module, tools) {
            Err(StepFailure {
                index,
                error: error @ (StepError::NoMatch { .. } | StepError::BadTarget(_)),
            }) => {
                let (number, step) = (index + 1, &self.pipeline[index]);
                abort(format!("pass {number} of the pipeline ({step}): {error}"))
            }
            _ => Ok(()),
        }
    }
}
