//! Writes the YAML form, one step a line.

use std::path::Path;

use super::rule::hash_range_text;
use super::steps::OFF;
use super::{Document, Entry, Rule, igc};
use crate::host::files::{self, FileError};
use crate::host::shell::is_plain_flag;
use crate::session::steps::write_list;
use crate::session::syntax::yaml::{self, scalar};
use crate::session::{ExternalTools, Step};

/// The version that is written, and the newest that is read.
pub(super) const FORMAT_VERSION: u32 = 1;
pub(super) const HEADING: &str =
    "# spvsect options. Run them with: spvsect replay THIS_FILE MODULE -o OUTPUT";

impl Document {
    /// Records the target environment, and spirv-opt's version if a step needs it.
    pub fn to_yaml(&self, tools: &ExternalTools) -> std::io::Result<String> {
        let mut lines = vec![HEADING.to_owned(), format!("version: {FORMAT_VERSION}")];
        lines.extend(
            tools.settings.target_env.iter().map(|name| format!("target_env: {}", scalar(name))),
        );
        let in_rules = self
            .rules
            .iter()
            .flat_map(|rule| rule.steps.iter().chain(rule.pipeline.iter().flatten()));
        if self
            .steps
            .iter()
            .chain(&self.pipeline)
            .chain(in_rules)
            .any(|entry| entry.step.as_opt_pass().is_some())
        {
            lines.extend(
                tools
                    .optimizer_version()
                    .map(|version| format!("tools: {{spirv-opt: {}}}", scalar(version))),
            );
        }
        // `pipeline` may not hold such a step. Without that key, an outside tool starts the pipeline.
        let is_one_list = self.pipeline.iter().any(|entry| entry.step.changes_behaviour());
        if is_one_list {
            lines.extend(section("steps", &[&self.steps[..], &self.pipeline].concat(), tools));
        } else if !self.steps.is_empty() || self.rules.is_empty() {
            lines.extend(section("steps", &self.steps, tools));
        }
        if !self.rules.is_empty() {
            lines.push("rules:".to_owned());
        }
        for rule in &self.rules {
            let prefixes = std::iter::once("  - ").chain(std::iter::repeat("    "));
            lines.extend(
                prefixes
                    .zip(rule_lines(rule, tools))
                    .map(|(prefix, line)| format!("{prefix}{line}")),
            );
        }
        // Without the key, an outside tool among the steps would start the pipeline.
        let mut steps = self
            .steps
            .iter()
            .chain(self.rules.iter().filter(|it| it.pipeline.is_none()).flat_map(|it| &it.steps));
        if !is_one_list && (!self.pipeline.is_empty() || steps.any(|entry| entry.step.is_outside()))
        {
            lines.extend(section("pipeline", &self.pipeline, tools));
        }
        let run = if self.run.is_default() {
            String::new()
        } else {
            yaml::write_run_section(&self.run).map_err(std::io::Error::other)?
        };
        Ok(format!("{}\n{run}", lines.join("\n")))
    }

    /// A name that ends in `.txt` gets IGC's syntax.
    pub fn save(&self, path: &Path, tools: &ExternalTools) -> Result<(), FileError> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt")) {
            let text = igc::write(self).map_err(|what| {
                let message = format!("an Options.txt cannot hold {what}; a .yaml file can");
                files::failed_to("write", path)(std::io::Error::other(message))
            })?;
            return files::write_durably(path, text.as_bytes());
        }
        let mut document = self.clone();
        // A later reading starts relative paths from the file's own folder.
        document.run.resolve_files(&std::env::current_dir().unwrap_or_default());
        let whole = std::path::absolute(path).unwrap_or_default();
        let entries = document.steps.iter_mut().chain(&mut document.pipeline);
        for file in entries.filter_map(|entry| entry.step.module_file()) {
            if let Some(inside) = whole.parent().and_then(|folder| file.strip_prefix(folder).ok()) {
                *file = inside.to_owned();
            }
        }
        files::write_durably(
            path,
            document.to_yaml(tools).map_err(files::failed_to("write", path))?.as_bytes(),
        )
    }
}

fn rule_lines(rule: &Rule<Step>, tools: &ExternalTools) -> Vec<String> {
    let keys = [
        ("hash", rule.hashes.iter().map(hash_range_text).collect()),
        ("entry_point", rule.entry_points.clone()),
        ("file", rule.files.clone()),
    ];
    let stated = keys.into_iter().filter(|(_, items)| !items.is_empty());
    let mut lines: Vec<String> = stated
        .map(|(key, items)| format!("{key}: {}", write_list(&items, |item| scalar(item))))
        .collect();
    match rule.steps.split_last() {
        Some((Entry { step: Step::Driver(settings), is_on: true, .. }, others))
            if !others.iter().any(|entry| entry.step.is_outside()) =>
        {
            if !others.is_empty() {
                lines.extend(section("steps", others, tools));
            }
            lines.push(format!("driver: {{{settings}}}"));
        }
        _ => lines.extend(section("steps", &rule.steps, tools)),
    }
    lines.extend(rule.pipeline.iter().flat_map(|pipeline| section("pipeline", pipeline, tools)));
    lines
}

fn section(key: &str, entries: &[Entry<Step>], tools: &ExternalTools) -> Vec<String> {
    let mut lines = vec![format!("{key}:{}", if entries.is_empty() { " []" } else { "" })];
    for run in entries.chunk_by(|a, b| a.is_on == b.is_on && a.step.shares_run_with(&b.step)) {
        let name = run[0].step.key();
        lines.push(match (run[0].is_on, argument(run, tools)) {
            (true, None) => format!("  - {name}"),
            (true, Some(argument)) => format!("  - {name}: {argument}"),
            (false, None) => format!("  - {OFF}: {name}"),
            (false, Some(argument)) => format!("  - {OFF}: {{{name}: {argument}}}"),
        });
    }
    lines
}

/// `run` is one step, or several spirv-opt passes.
fn argument(run: &[Entry<Step>], tools: &ExternalTools) -> Option<String> {
    let passes = Vec::from_iter(run.iter().filter_map(|entry| entry.step.as_opt_pass()));
    if passes.is_empty() {
        return run[0].step.written_argument();
    }
    // An options file has POSIX quotes on every system.
    let quoter = shlex::Quoter::new().allow_nul(true);
    let word = |flag: &String| {
        if is_plain_flag(flag) {
            flag.clone()
        } else {
            quoter.quote(flag).unwrap_or_default().into_owned()
        }
    };
    Some(scalar(&Vec::from_iter(tools.opt_flags(&passes).iter().map(word)).join(" ")))
}
