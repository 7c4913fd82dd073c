//! A judge's shell line.

use std::path::Path;

use super::candidate::{Candidate, Side};
use super::error::{Result, abort};
use super::interface::Attempt;
use crate::host::process::{self, Finished};
use crate::host::scratch::Scratch;
use crate::host::shell::{fill_placeholders, programs_in, shell_path};
use crate::host::tools::file_stamp;

const SHOWN_LINES: usize = 6;

pub struct ShellLine(pub String);

impl ShellLine {
    pub fn identity(&self) -> serde_json::Value {
        let stamps: Vec<_> = programs_in(&self.0).iter().map(|path| file_stamp(path)).collect();
        serde_json::json!([self.0, stamps])
    }

    /// Without `{}`, the module's path is appended.
    pub fn filled(&self, module: &Path, reference: &Path) -> String {
        let (line, path) = (self.0.trim_end(), Path::new(self.0.trim_end()));
        let template = match line.contains("{}") {
            true => line.to_owned(),
            // A script's path alone is no shell line, and may hold spaces.
            false if path.is_file() && path.components().count() > 1 => {
                format!("{} {{}}", shell_path(path))
            }
            false => format!("{line} {{}}"),
        };
        fill_placeholders(&template, &[("{}", module), ("{reference}", reference)])
    }

    /// Runs it with `{}` as one side. The scratch paths are taken out of its output, which would
    /// otherwise differ each time for a command that prints its argument.
    pub fn run(&self, candidate: &Candidate, side: Side, attempt: &Attempt) -> Result<Finished> {
        let scratch = [Scratch::new()?, Scratch::new()?];
        let module = candidate.lay_out(side, &scratch[0])?;
        let reference = match self.0.contains("{reference}") {
            true => candidate.lay_out(Side::Reference, &scratch[1])?,
            false => module.clone(),
        };
        let line = self.filled(&module, &reference);
        let mut finished =
            process::run(&mut process::shell(&line), attempt.timeout, attempt.cancel)?;
        if finished.end.is_not_started() || process::is_malformed(&line, finished.end) {
            let (line, ending) = (&self.0, ending(&finished));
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
    let lines: Vec<String> = message
        .lines()
        .rev()
        .take(SHOWN_LINES)
        .map(|line| line.chars().take(200).collect())
        .collect();
    lines.into_iter().rfold(finished.end.to_string(), |text, line| format!("{text}\n{line}"))
}
