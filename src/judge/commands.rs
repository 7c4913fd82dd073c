//! The user's own judges: `--test` and `--compare`.

use std::path::PathBuf;
use std::time::Duration;

use super::{Failure, JudgeError, Observation, Symptom, Tolerances};
use crate::host::process::{self, Cancel, End, Finished};
use crate::host::shell::fill_placeholders;

const SKIP_STATUS: i32 = 125;
const SHOWN_LINES: usize = 6;

/// A candidate after the pipeline and before it: two files, or two folders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paths {
    pub candidate: PathBuf,
    pub reference: PathBuf,
}

impl Paths {
    /// A judge's shell line with the paths put in. Without `{}`, the candidate's is appended.
    pub fn fill(&self, line: &str) -> String {
        let template =
            if line.contains("{}") { line.to_owned() } else { format!("{} {{}}", line.trim_end()) };
        fill_placeholders(&template, &[("{}", &self.candidate), ("{reference}", &self.reference)])
    }
}

fn run(
    line: &str,
    paths: &Paths,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Finished, JudgeError> {
    let finished = process::run(&mut process::shell(&paths.fill(line)), timeout, cancel)?;
    if let End::Exited(126 | 127) = finished.end {
        return Err(JudgeError::Abort(format!(
            "the command `{line}` could not be run: it {}",
            ending(&finished)
        )));
    }
    Ok(finished)
}

/// How a command ended, and the last that it said.
fn ending(finished: &Finished) -> String {
    let message = finished.message();
    let lines: Vec<String> = message
        .lines()
        .rev()
        .take(SHOWN_LINES)
        .map(|line| line.chars().take(200).collect())
        .collect();
    lines.into_iter().rfold(finished.end.to_string(), |text, line| format!("{text}\n{line}"))
}

/// git bisect's convention, except that a signal is bad: a crash is often the bug.
pub struct Test<'a> {
    pub line: &'a str,
    pub timeout: Duration,
}

impl Test<'_> {
    pub fn observe(&self, paths: &Paths, cancel: &Cancel) -> Result<Observation, JudgeError> {
        let finished = run(self.line, paths, self.timeout, cancel)?;
        let detail = format!("the test {}", ending(&finished));
        Ok(match finished.end {
            End::Exited(0) => Observation::Good,
            End::Exited(SKIP_STATUS) => Observation::Skip(detail),
            End::TimedOut => Observation::Bad(Failure::judged(
                Symptom::Hang,
                format!("the test was still running after {:?} (see --timeout)", self.timeout),
            )),
            _ => Observation::Bad(Failure::judged(Symptom::TestFailed, detail)),
        })
    }
}

/// Runs a command on each side of the pipeline.
pub struct Compare<'a> {
    pub line: &'a str,
    pub timeout: Duration,
    pub tolerances: Tolerances,
}

impl Compare<'_> {
    /// Runs the command with `{}` as `paths.candidate`. That path is taken out of the output, which
    /// would otherwise differ for a command that prints its argument.
    pub fn run(&self, paths: &Paths, cancel: &Cancel) -> Result<Finished, JudgeError> {
        let mut finished = run(self.line, paths, self.timeout, cancel)?;
        if let Ok(output) = str::from_utf8(&finished.stdout) {
            let hide = |text: String, path: &PathBuf| {
                text.replace(&*path.parent().unwrap_or(path).to_string_lossy(), "…")
            };
            finished.stdout = [&paths.candidate, &paths.reference]
                .into_iter()
                .fold(output.to_owned(), hide)
                .into_bytes();
        }
        Ok(finished)
    }

    /// The reason that a reference cannot be compared with, if there is one.
    pub fn unusable(reference: &Finished) -> Option<Observation> {
        (!reference.succeeded()).then(|| {
            Observation::Skip(format!(
                "the command fails on the reference: it {}",
                ending(reference)
            ))
        })
    }

    pub fn observe(&self, reference: &Finished, suspect: &Finished) -> Observation {
        let failure = |symptom, signature: &str| {
            let detail = format!("on the suspect only, the command {}", ending(suspect));
            Observation::Bad(Failure {
                signature: signature.to_owned(),
                ..Failure::judged(symptom, detail)
            })
        };
        match suspect.end {
            End::Exited(0) => {
                match self.tolerances.difference(&reference.stdout, &suspect.stdout) {
                    Some(detail) => Observation::Bad(Failure::judged(Symptom::WrongResult, detail)),
                    None => Observation::Good,
                }
            }
            End::TimedOut => failure(Symptom::Hang, ""),
            end if end.is_crash() => failure(Symptom::Crash, ""),
            _ => failure(Symptom::WrongResult, "exit status"),
        }
    }
}
