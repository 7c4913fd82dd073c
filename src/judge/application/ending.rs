//! An application must end well. It is the judge for `--watch status`, and wherever there is no
//! pipeline, since a stub changes what an application shows.

use std::sync::Arc;

use super::difference::absence;
use super::starter::Starter;
use crate::host::process::End;
use crate::judge::candidate::{Candidate, PipelineSide};
use crate::judge::error::Result;
use crate::judge::interface::{Attempt, Judge, Kind, Reliability, SavedFiles};
use crate::judge::observation::{Observation, Signature, Symptom};
use crate::judge::test::SKIP_STATUS;
use crate::judge::watch::Watch;
use crate::workload::RunSettings;

pub static KIND: Kind = Kind {
    name: "application-status",
    help: None,
    key: "",
    label: "application",
    prompt: Some(""),
    build: |options, run| judge(Starter::new(options), run),
};

pub fn judge(starter: Arc<Starter>, _: &RunSettings) -> Arc<dyn Judge> {
    Arc::new(Ending(starter))
}

struct Ending(Arc<Starter>);

impl Judge for Ending {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        // The run that dumped the shaders serves once, which saves a whole timeout on a hang.
        let is_unchanged = Starter::key(candidate, PipelineSide::Suspect)?.is_none();
        let surveyed = self.0.baseline.lock().take_if(|_| is_unchanged);
        let run = || self.0.run(candidate, PipelineSide::Suspect, attempt.timeout, attempt.cancel);
        let start = surveyed.map_or_else(|| run().map(Arc::new), Ok)?;
        let failed = start.failure(Symptom::TestFailed, Signature::ExitStatus);
        Ok(match (start.breakdown(), start.finished.end) {
            (Some(failure), _) => Observation::Bad(failure),
            (None, End::Exited(0)) => {
                let unloaded = if !is_unchanged { start.unloaded(candidate) } else { None };
                unloaded
                    .or(absence(&self.0.watch, &start))
                    .map_or(Observation::Good, Observation::Skip)
            }
            (None, End::Exited(SKIP_STATUS)) if self.0.watch == Watch::Status => {
                Observation::Skip(failed.detail)
            }
            _ => Observation::Bad(failed),
        })
    }

    fn identity(&self) -> serde_json::Value {
        serde_json::json!([KIND.name, self.0.identity()])
    }

    fn reliability(&self) -> Reliability {
        Reliability::Command
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        vec![self.0.launch_line(files.suspect)]
    }
}
