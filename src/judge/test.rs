//! `--test`: git bisect's convention, except that a signal is bad, since a crash is often the bug.

use std::sync::Arc;

use super::candidate::{Candidate, PipelineSide};
use super::error::Result;
use super::interface::{Attempt, Judge, Kind, Reliability, SavedFiles};
use super::observation::{Observation, Signature, Symptom};
use super::shell::{ShellLine, ending};
use crate::host::process::End;

pub(super) const SKIP_STATUS: i32 = 125;

pub static KIND: Kind = Kind {
    name: "test",
    help: Some(
        "A shell line that judges {}: 0 is good, 125 skips, 126 and 127 abort, all else is bad",
    ),
    key: "t",
    label: "test command",
    prompt: Some("Command that exits 0 if {} is good: "),
    build: |options, _| Arc::new(Test(ShellLine::of(options))),
};

struct Test(ShellLine);

impl Judge for Test {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let finished = self.0.run(candidate, PipelineSide::Suspect, attempt)?;
        let detail = format!("the test {}", ending(&finished));
        Ok(match finished.end {
            End::Exited(0) => Observation::Good,
            End::Exited(SKIP_STATUS) => Observation::Skip(detail),
            End::TimedOut => Observation::bad(
                Symptom::Hang,
                Signature::TimedOut,
                format!("the test was still running after {:.1?} (see --timeout)", attempt.timeout),
            ),
            end if end.is_crash() => {
                Observation::bad(Symptom::TestFailed, Signature::Signal, detail)
            }
            _ => Observation::bad(Symptom::TestFailed, Signature::ExitStatus, detail),
        })
    }

    fn identity(&self) -> serde_json::Value {
        serde_json::json!([KIND.name, self.0.identity()])
    }

    fn reliability(&self) -> Reliability {
        Reliability::Command
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        vec![self.0.filled(files.suspect, files.reference)]
    }
}
