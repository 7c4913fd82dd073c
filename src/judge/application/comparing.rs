//! An application must print, write or present the same on each side of the pipeline.

use std::sync::Arc;

use super::difference::{absence, between};
use super::starter::{Start, Starter};
use crate::host::shell::COMPARE;
use crate::judge::candidate::{Candidate, PipelineSide};
use crate::judge::error::Result;
use crate::judge::interface::{Attempt, Judge, Kind, Reliability, SavedFiles};
use crate::judge::observation::{Observation, Signature, Symptom};
use crate::judge::watch::Watch;
use crate::workload::{RunSettings, Tolerance};

pub static KIND: Kind = Kind {
    name: "application-result",
    help: None,
    key: "",
    label: "application",
    prompt: Some(""),
    build: |options, run| judge(Starter::new(options), run),
};

pub fn judge(starter: Arc<Starter>, run: &RunSettings) -> Arc<dyn Judge> {
    Arc::new(Comparing { starter, tolerance: run.tolerance.map(Tolerance::value) })
}

struct Comparing {
    starter: Arc<Starter>,
    tolerance: Option<f64>,
}

impl Comparing {
    fn reference(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Arc<Start>> {
        let (starter, side) = (&self.starter, PipelineSide::Reference);
        let run = || starter.run(candidate, side, attempt.timeout, attempt.cancel).map(Arc::new);
        if let Some(key) = Starter::key(candidate, side)? {
            return starter.known.get_or(&key, run);
        }
        let mut baseline = starter.baseline.lock();
        let start = baseline.take().map_or_else(run, Ok)?;
        Ok(baseline.insert(start).clone())
    }
}

impl Judge for Comparing {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let (reference, watch) = (self.reference(candidate, attempt)?, &self.starter.watch);
        let lacking = absence(watch, &reference).map(|absence| {
            let mut failure = reference.failure(Symptom::TestFailed, Signature::ExitStatus);
            failure.detail = format!("{absence}: {}", failure.detail);
            failure
        });
        if let Some(failure) = reference.breakdown().or(lacking) {
            return Ok(Observation::BadReference(failure));
        }
        let suspect =
            self.starter.run(candidate, PipelineSide::Suspect, attempt.timeout, attempt.cancel)?;
        if let Some(failure) = between(watch, self.tolerance, &reference, &suspect) {
            return Ok(Observation::Bad(failure));
        }
        let is_silent = *watch == Watch::Output && suspect.finished.stdout.trim_ascii().is_empty();
        Ok(match suspect.unloaded(candidate) {
            Some(reason) => Observation::Skip(reason),
            None if is_silent => Observation::Empty(
                "the application prints nothing on either side; choose a file or a frame with --watch"
                    .to_owned(),
            ),
            None => Observation::Good,
        })
    }

    fn identity(&self) -> serde_json::Value {
        serde_json::json!([KIND.name, self.starter.identity(), self.tolerance])
    }

    fn reliability(&self) -> Reliability {
        Reliability::Application
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        let [before, after] =
            [files.reference, files.suspect].map(|it| self.starter.launch_line(it));
        match self.starter.watch {
            Watch::Output => vec![
                format!("{before} > before.txt"),
                format!("{after} > after.txt"),
                format!("{COMPARE} before.txt after.txt"),
            ],
            _ => vec![before, after],
        }
    }

    fn blames_only_the_pipeline(&self) -> bool {
        true
    }
}
