//! Replays on every module of a folder, in parallel.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::Request;
use crate::cli::console::Console;
use crate::cli::input::scan_folder;
use crate::cli::{Status, diff_text};
use crate::diff::Diff;
use crate::host::files;
use crate::host::text::printable;
use crate::host::wording::counted;
use crate::passes::{Note, NoteKind};
use crate::session::folder::Folder;
use crate::session::overrides::OverrideFolder;
use crate::session::{Step, StepError, Validator, apply_all};

/// Notes tend to repeat for every module; `--json` has them all.
const SHOWN_NOTES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum ModuleOutcome {
    Changed,
    Unchanged,
    /// No rule matches.
    Unmatched,
    /// Written, but the steps made a valid module invalid.
    Invalid,
    /// An outside tool crashed, hung or gave up.
    ToolFailed,
    Error,
}

#[derive(Serialize)]
struct ModuleReport {
    file: String,
    outcome: ModuleOutcome,
    message: Option<String>,
    notes: Vec<Note>,
}

struct FolderReplay<'a> {
    request: &'a Request<'a>,
    console: &'a Console,
    folder: &'a Folder,
    output: Option<OverrideFolder>,
}

pub fn run(request: &Request, console: &Console) -> anyhow::Result<Status> {
    let Request { arguments, opt, tools, .. } = request;
    ensure!(arguments.dump.is_none(), "--dump works on one module, not on a folder");
    let folder = scan_folder(arguments.input(), console)?;

    if !opt.is_empty() {
        tools.optimizer()?;
        tools.parse_opt_flags(opt).context("--opt")?;
    }
    if !arguments.no_validate
        && let Some(missing) = tools.validator().err()
    {
        console.warning(&format!("nothing is validated: {missing}"));
    }
    let open = |output: &PathBuf| {
        ensure!(
            !files::is_same(output, &folder.root),
            "the output folder is the input folder; overrides need one of their own"
        );
        Ok(OverrideFolder::open(output)?)
    };
    let output = arguments.output.as_ref().map(open).transpose()?;
    let replay = FolderReplay { request, console, folder: &folder, output };
    let bar = console.progress_bar(folder.files.len(), "replaying");
    let reports: Vec<ModuleReport> =
        folder.files.par_iter().map(|file| replay.module(file)).inspect(|_| bar.inc(1)).collect();
    bar.finish_and_clear();
    replay.finish(&reports)
}

impl FolderReplay<'_> {
    fn module(&self, file: &Path) -> ModuleReport {
        let mut notes = Vec::new();
        let (outcome, message) = self
            .attempt(file, &mut notes)
            .unwrap_or_else(|error| (ModuleOutcome::Error, Some(format!("{error:#}"))));
        ModuleReport { file: file.display().to_string(), outcome, message, notes }
    }

    fn attempt(
        &self,
        file: &Path,
        notes: &mut Vec<Note>,
    ) -> anyhow::Result<(ModuleOutcome, Option<String>)> {
        let Request { arguments, tools, .. } = self.request;
        let original = self.folder.open(file)?;
        let plan = self.request.plan(original.clone(), &self.folder.root.join(file))?;
        let steps: Vec<Step> =
            arguments.chosen(&plan).into_iter().map(|entry| entry.step.clone()).collect();
        if plan.is_unmatched && steps.is_empty() {
            return Ok((ModuleOutcome::Unmatched, None));
        }
        let outcome = match apply_all(&steps, &plan.input, tools).map_err(|failure| failure.error) {
            Err(StepError::Tool(failure)) => {
                return Ok((ModuleOutcome::ToolFailed, Some(failure.to_string())));
            }
            other => other?,
        };
        if !plan.is_unmatched {
            notes.extend(plan.notes);
        }
        notes.extend(outcome.notes);
        if outcome.module.has_same_instructions(&original) {
            return Ok((ModuleOutcome::Unchanged, None));
        }
        if let Some(output) = &self.output {
            output.write(file, &outcome.module.to_bytes())?;
        }
        if arguments.diff {
            let diff = Diff::between(&original, &outcome.module);
            self.console.print(|out| {
                writeln!(out, "=== {}", printable(&file.to_string_lossy()))?;
                diff_text::write_diff(
                    out,
                    &diff,
                    arguments.text_options(),
                    self.console.is_coloured(),
                )
            })?;
        }
        let validator = Validator::new(&original, tools.clone());
        let error =
            if arguments.no_validate { None } else { validator.regression(&outcome.module) };
        let error =
            error.map(|message| format!("the steps made a valid module invalid:\n{message}"));
        Ok((if error.is_some() { ModuleOutcome::Invalid } else { ModuleOutcome::Changed }, error))
    }

    fn finish(self, reports: &[ModuleReport]) -> anyhow::Result<Status> {
        let console = self.console;
        let (removed, edited) =
            self.output.map(OverrideFolder::finish).transpose()?.unwrap_or_default();
        for path in edited {
            console.warning(&format!(
                "{} is from an earlier replay but has been edited since, so it stays, and the \
                 driver will read it",
                path.display()
            ));
        }
        let notes =
            reports.iter().flat_map(|report| report.notes.iter().map(move |note| (report, note)));
        for (report, note) in
            notes.filter(|(_, note)| note.kind != NoteKind::Changed).take(SHOWN_NOTES)
        {
            console.tell(&Note { text: format!("{}: {}", report.file, note.text), ..note.clone() });
        }
        for (file, message) in
            reports.iter().filter_map(|report| Some((&report.file, report.message.as_ref()?)))
        {
            console.error(&if message.contains(file) {
                message.clone()
            } else {
                format!("{file}: {message}")
            });
        }
        let count = |outcomes: &[ModuleOutcome]| {
            reports.iter().filter(|report| outcomes.contains(&report.outcome)).count()
        };
        let (changed, unchanged, unmatched) = (
            count(&[ModuleOutcome::Changed, ModuleOutcome::Invalid]),
            count(&[ModuleOutcome::Unchanged]),
            count(&[ModuleOutcome::Unmatched]),
        );
        let failed = count(&[ModuleOutcome::ToolFailed, ModuleOutcome::Error]);
        if self.request.arguments.json {
            console.print_json(&serde_json::json!({
                "changed": changed,
                "unchanged": unchanged,
                "unmatched": unmatched,
                "failed": failed,
                "removed": removed,
                "modules": reports,
            }))?;
        } else {
            let (total, stale) =
                (counted(reports.len(), "module"), counted(removed, "stale override"));
            console.print(|out| {
                writeln!(
                    out,
                    "{total}: {changed} changed, {unchanged} unchanged, {unmatched} matched by no \
                     rule, {failed} failed; {stale} removed"
                )
            })?;
        }
        let unmatched_selectors = self.request.tools.unmatched_selectors();
        for selector in &unmatched_selectors {
            console.error(&format!("no function in any module matches `{}`", selector.as_str()));
        }
        Ok(if count(&[ModuleOutcome::Error]) > 0 || !unmatched_selectors.is_empty() {
            Status::Failed
        } else if count(&[ModuleOutcome::Invalid, ModuleOutcome::ToolFailed]) > 0 {
            Status::Negative
        } else {
            Status::Done
        })
    }
}
