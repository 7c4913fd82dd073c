//! What a replay of one module prints, as JSON or as text.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::cli::console::{Console, Out};
use crate::cli::listing;
use crate::host::text::printable;
use crate::ir::{Module, Printer, ShaderHash};
use crate::passes::{Note, NoteKind};
use crate::session::{Plan, Validity};

#[derive(Serialize)]
pub struct StepReport {
    pub index: usize,
    pub name: String,
    pub step: String,
    pub changed: bool,
    pub instructions: usize,
    pub added: Option<usize>,
    pub removed: Option<usize>,
    pub validity: Option<Validity>,
    pub notes: Vec<Note>,
}

#[derive(Serialize)]
pub struct ReplayReport {
    pub input_hash: ShaderHash,
    pub input_validity: Option<Validity>,
    pub steps: Vec<StepReport>,
    /// The first step that made a valid module invalid.
    pub first_invalid_step: Option<usize>,
    pub failure: Option<Failure>,
    pub output_hash: Option<ShaderHash>,
}

#[derive(Serialize)]
pub struct Failure {
    pub index: usize,
    pub name: String,
    pub message: String,
}

pub fn write_step(
    out: &mut Out,
    report: &StepReport,
    instructions_before: usize,
    console: &Console,
) -> io::Result<()> {
    let (verdict, colour) = match &report.validity {
        Some(Validity::Valid { environment }) => {
            (format!("valid for {environment}"), AnsiColor::Green)
        }
        Some(Validity::Invalid { .. }) => ("invalid".to_owned(), AnsiColor::Red),
        Some(Validity::Unchecked { .. }) | None => ("unchecked".to_owned(), AnsiColor::Yellow),
    };
    let size = match report.added.zip(report.removed) {
        _ if !report.changed => "no change".to_owned(),
        Some((added, removed)) => format!("+{added} -{removed}"),
        None => format!("{instructions_before} -> {} instructions", report.instructions),
    };
    let (bold, colour) = (console.style(Style::new().bold()), console.style(colour.on_default()));
    writeln!(
        out,
        "{bold}{:>3} {:32}{bold:#}  {size:28}  {colour}{}{colour:#}",
        report.index,
        printable(&report.step),
        printable(&verdict)
    )?;
    report
        .notes
        .iter()
        .filter(|note| note.kind == NoteKind::Changed)
        .try_for_each(|note| writeln!(out, "      {}", printable(&note.text)))
}

pub fn write_module(out: &mut Out, title: &str, module: &Module, coloured: bool) -> io::Result<()> {
    writeln!(out, "; {}", printable(title))?;
    Printer::new(module).write_module(out, |out, line| listing::write_line(out, line, coloured))
}

/// As ShaderPassDisable counts them: positions from 0, occurrences from 1.
pub fn write_pass_names(out: &mut Out, plan: &Plan) -> io::Result<()> {
    let mut seen = rustc_hash::FxHashMap::<&str, usize>::default();
    for (position, entry) in plan.pipeline.iter().enumerate() {
        let occurrence =
            seen.entry(entry.step.pass_name()).and_modify(|count| *count += 1).or_insert(1);
        writeln!(out, "pass {position}: {}:{occurrence}", printable(entry.step.pass_name()))?;
    }
    Ok(())
}
