//! A judge's shell line.

use std::path::Path;
use std::process::Command;

use super::candidate::{Candidate, PipelineSide};
use super::error::{Result, abort};
use super::interface::{Attempt, JudgeOptions};
use crate::host::process::{self, Finished};
use crate::host::scratch::Scratch;
use crate::host::shell::{fill_placeholders, programs_in, shell_path, with_variables};
use crate::host::tools::file_stamp;

const SHOWN_LINES: usize = 6;

/// LLVM prints such a line for each pass under `-opt-bisect-limit`.
pub const PASS_LOG: &str = "BISECT: running pass";

pub struct ShellLine {
    pub text: String,
    pub environment: Vec<(String, String)>,
}

impl ShellLine {
    pub fn of(options: &JudgeOptions) -> Self {
        Self { text: options.command.clone(), environment: options.environment.clone() }
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = process::shell(line);
        command.envs(self.environment.iter().cloned());
        command
    }

    pub fn identity(&self) -> serde_json::Value {
        let stamps: Vec<_> = programs_in(&self.text).iter().map(|path| file_stamp(path)).collect();
        serde_json::json!([with_variables(&self.environment, &self.text), stamps])
    }

    /// The whole line, as a report shows it.
    pub fn filled(&self, module: &Path, reference: &Path) -> String {
        with_variables(&self.environment, &self.with_paths(module, reference))
    }

    /// Without `{}`, the module's path is appended.
    fn with_paths(&self, module: &Path, reference: &Path) -> String {
        let (line, path) = (self.text.trim_end(), Path::new(self.text.trim_end()));
        let template = if line.contains("{}") {
            line.to_owned()
        } else if path.is_file() && path.components().count() > 1 {
            // A script's path alone is no shell line, and may hold spaces.
            format!("{} {{}}", shell_path(path))
        } else {
            format!("{line} {{}}")
        };
        fill_placeholders(&template, &[("{}", module), ("{reference}", reference)])
    }

    /// Runs it with `{}` as one side. The scratch paths are taken out of its output, which would
    /// otherwise differ each time for a command that prints its argument.
    pub fn run(
        &self,
        candidate: &Candidate,
        side: PipelineSide,
        attempt: &Attempt,
    ) -> Result<Finished> {
        let scratch = [Scratch::new()?, Scratch::new()?];
        let module = candidate.lay_out(side, &scratch[0])?;
        let reference = if self.text.contains("{reference}") {
            candidate.lay_out(PipelineSide::Reference, &scratch[1])?
        } else {
            module.clone()
        };
        let line = match candidate {
            Candidate::Nothing => self.text.clone(),
            _ => self.with_paths(&module, &reference),
        };
        let mut finished = process::run(&mut self.command(&line), attempt.timeout, attempt.cancel)?;
        if finished.end.is_not_started() || process::is_malformed(&line, finished.end) {
            let (line, ending) = (&self.text, ending(&finished));
            return abort(format!("the command `{line}` could not be run: it {ending}"));
        }
        if let Ok(output) = str::from_utf8(&finished.stdout) {
            let hide =
                |text: String, it: &Scratch| text.replace(&*it.path().to_string_lossy(), "…");
            finished.stdout = scratch.iter().fold(output.to_owned(), hide).into_bytes();
        }
        Ok(finished)
    }
}

/// How a command ended, and the last that it said.
pub fn ending(finished: &Finished) -> String {
    let message = finished.message();
    // Of LLVM's log, only the last pass that ran says something.
    let streams = [&finished.stderr, &finished.stdout].map(|it| String::from_utf8_lossy(it));
    let last_pass =
        streams.iter().find_map(|text| text.lines().rfind(|it| it.starts_with(PASS_LOG)));
    let lines: Vec<String> = message
        .lines()
        .filter(|line| !line.starts_with("BISECT: "))
        .rev()
        .take(SHOWN_LINES)
        .chain(last_pass)
        .map(|line| line.chars().take(200).collect())
        .collect();
    lines.into_iter().rfold(finished.end.to_string(), |text, line| format!("{text}\n{line}"))
}
