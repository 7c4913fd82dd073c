//! Holds a bug to the switch that cures it: a candidate is bad only if the switch makes it good.

use std::sync::Arc;

use super::candidate::Candidate;
use super::error::Result;
use super::interface::{Attempt, Judge, JudgeOptions, Reliability, Remarks, RunRecord, SavedFiles};
use super::observation::Observation;
use crate::ir::Module;
use crate::run::Limits;

pub struct Contrast {
    pub plain: Arc<dyn Judge>,
    /// The same judge with the switch on.
    pub switched: Arc<dyn Judge>,
}

impl Judge for Contrast {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let seen = self.plain.observe(candidate, attempt)?;
        if seen.failure().is_some() && !self.switched.observe(candidate, attempt)?.is_good() {
            return Ok(Observation::Skip(
                "it fails in a way that the switch does not cure".to_owned(),
            ));
        }
        Ok(seen)
    }

    fn identity(&self) -> serde_json::Value {
        serde_json::json!([self.plain.identity(), self.switched.identity()])
    }

    fn reliability(&self) -> Reliability {
        self.plain.reliability()
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        let comment = format!("{} and this is good:", crate::host::shell::COMMENT);
        [self.plain.commands(files), vec![comment], self.switched.commands(files)].concat()
    }

    fn blames_only_the_pipeline(&self) -> bool {
        self.plain.blames_only_the_pipeline()
    }

    fn with_inputs_for(
        &self,
        module: &Module,
        search: Option<Limits>,
    ) -> Result<Vec<Arc<dyn Judge>>> {
        let plain = self.plain.with_inputs_for(module, search)?;
        let pairs = plain.into_iter().zip(self.switched.with_inputs_for(module, search)?);
        Ok(pairs.map(|(plain, switched)| Arc::new(Self { plain, switched }) as _).collect())
    }

    fn rebuilt(&self, build: &dyn Fn(&JudgeOptions) -> Arc<dyn Judge>) -> Option<Arc<dyn Judge>> {
        let (plain, switched) = self.plain.rebuilt(build).zip(self.switched.rebuilt(build))?;
        Some(Arc::new(Self { plain, switched }))
    }

    fn run_record(&self) -> Option<RunRecord> {
        self.plain.run_record()
    }

    fn remarks(&self, module: &Module, limits: Limits) -> Result<Remarks> {
        self.plain.remarks(module, limits)
    }
}
