//! `--compare`: a command must print the same, and succeed, on each side of the pipeline.

use std::sync::Arc;

use super::candidate::{Candidate, PipelineSide};
use super::error::{Result, abort};
use super::interface::{Attempt, Judge, Kind, Reliability, SavedFiles};
use super::observation::{Failure, Observation, Signature, Symptom};
use super::outputs::Tolerances;
use super::shell::{ShellLine, ending};
use crate::host::digest::Digest;
use crate::host::process::{End, Finished};
use crate::host::recent::Recent;
use crate::host::shell::COMPARE;
use crate::workload::Tolerance;

pub static KIND: Kind = Kind {
    name: "compare",
    help: Some(
        "A shell line, run with {} as each side of the pipeline; other output or status is bad",
    ),
    key: "c",
    label: "compare command",
    prompt: Some("Command that prints the result of {}: "),
    build: |options, run| {
        let floats = run.tolerance.map(Tolerance::value);
        Arc::new(Compare {
            line: ShellLine::of(options),
            tolerances: Tolerances { floats, hex_floats: options.hex_floats },
            references: Recent::default(),
        })
    },
};

struct Compare {
    line: ShellLine,
    tolerances: Tolerances,
    references: Recent<Digest, Reference>,
}

#[derive(Clone)]
struct Reference {
    output: Arc<Vec<u8>>,
    /// Whether a second run has printed the same.
    is_repeatable: bool,
}

impl Compare {
    fn difference(&self, reference: &[u8], suspect: &Finished) -> Option<Failure> {
        let (symptom, signature) = match suspect.end {
            End::Exited(0) => return self.tolerances.difference(reference, &suspect.stdout),
            End::TimedOut => (Symptom::Hang, Signature::TimedOut),
            end if end.is_crash() => (Symptom::Crash, Signature::Signal),
            _ => (Symptom::WrongResult, Signature::ExitStatus),
        };
        let detail = format!("on the suspect only, the command {}", ending(suspect));
        Some(Failure::new(symptom, signature, detail))
    }
}

impl Judge for Compare {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let (key, run) = (candidate.digest(PipelineSide::Reference), |side| {
            self.line.run(candidate, side, attempt)
        });
        let known = self.references.get(&key);
        let needs_second_run =
            attempt.is_repeat && known.as_ref().is_some_and(|it| !it.is_repeatable);
        let reference = match known {
            Some(reference) => reference,
            None => {
                let finished = run(PipelineSide::Reference)?;
                if !finished.succeeded() {
                    let detail = format!("the command {}", ending(&finished));
                    let failure = Failure::new(Symptom::TestFailed, Signature::ExitStatus, detail);
                    return Ok(Observation::BadReference(failure));
                }
                let reference = Reference { output: finished.stdout.into(), is_repeatable: false };
                self.references.insert(key.clone(), reference.clone());
                reference
            }
        };
        let Some(failure) = self.difference(&reference.output, &run(PipelineSide::Suspect)?) else {
            return Ok(match reference.output.trim_ascii() {
                [] => Observation::Empty("the command prints nothing on either side".to_owned()),
                _ => Observation::Good,
            });
        };
        if needs_second_run {
            let again = run(PipelineSide::Reference)?;
            if let Some(change) = self.difference(&reference.output, &again) {
                if again.succeeded() {
                    self.references
                        .insert(key, Reference { output: again.stdout.into(), ..reference });
                }
                return Ok(Observation::Undetermined(format!(
                    "the command does not repeat itself on the reference, so the shader or the \
                     command is racy: {}",
                    change.detail
                )));
            }
            self.references.insert(key, Reference { is_repeatable: true, ..reference });
        }
        Ok(Observation::Bad(failure))
    }

    fn identity(&self) -> serde_json::Value {
        let Tolerances { floats, hex_floats } = self.tolerances;
        serde_json::json!([KIND.name, self.line.identity(), floats, hex_floats])
    }

    fn reliability(&self) -> Reliability {
        Reliability::Command
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        let save =
            |module, name| format!("({}) > {name}", self.line.filled(module, files.reference));
        let [before, after] = ["before.txt", "after.txt"];
        vec![
            save(files.reference, before),
            save(files.suspect, after),
            format!("{COMPARE} {before} {after}"),
        ]
    }

    fn check(&self, has_pipeline: bool) -> Result<()> {
        if has_pipeline {
            return Ok(());
        }
        abort(
            "--compare needs a pipeline, such as --opt=-O, to have two sides to compare; for a bug \
             in a driver use --test",
        )
    }

    fn blames_only_the_pipeline(&self) -> bool {
        true
    }
}
