//! `--interesting`: spirv-reduce's convention, in which status 0 means that the bug is there.

use std::sync::Arc;

use super::candidate::{Candidate, PipelineSide};
use super::error::Result;
use super::interface::{Attempt, Judge, Kind, Reliability, SavedFiles};
use super::observation::{Observation, Signature, Symptom};
use super::shell::{ShellLine, ending};
use crate::host::process::End;
use crate::host::shell::COMMENT;

pub static KIND: Kind = Kind {
    name: "interesting",
    help: Some(
        "A script for spirv-reduce, which gets the module's path: 0 means that the bug is there",
    ),
    key: "i",
    label: "spirv-reduce script",
    prompt: Some("Command that exits 0 if {} shows the bug: "),
    build: |options, _| Arc::new(Interesting(ShellLine::of(options))),
};

struct Interesting(ShellLine);

impl Judge for Interesting {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let finished = self.0.run(candidate, PipelineSide::Suspect, attempt)?;
        let detail = format!("the script {}", ending(&finished));
        Ok(match finished.end {
            End::Exited(0) => Observation::bad(Symptom::TestFailed, Signature::ExitStatus, detail),
            End::TimedOut => Observation::Skip(detail),
            _ => Observation::Good,
        })
    }

    fn identity(&self) -> serde_json::Value {
        serde_json::json!([KIND.name, self.0.identity()])
    }

    fn reliability(&self) -> Reliability {
        Reliability::Command
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        let line = self.0.filled(files.suspect, files.reference);
        vec![format!("{COMMENT} status 0 means that the bug is there"), line]
    }
}
