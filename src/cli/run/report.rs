//! What a run prints, as JSON or as text.

use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;

use crate::cli::console::Out;
use crate::host::text::printable;
use crate::host::wording::counted;
use crate::run::{Check, Comparison, Doubt};
use crate::workload::{DeviceInfo, FaultKind, Inputs, InputsSummary, ItemSummary, RunError};

/// How many members of one buffer, and how many differences, are printed.
const SHOWN_LINES: usize = 16;

#[derive(Serialize)]
pub struct Report {
    pub outcome: &'static str,
    pub device: DeviceInfo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_device: Option<DeviceInfo>,
    pub inputs: InputsSummary,
    pub outputs: Vec<ItemSummary>,
    pub wrote_anything: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_errors: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubts: Option<Vec<Doubt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Same,
    Differs,
    Uncertain,
}

impl Verdict {
    pub fn of(check: &Check) -> Self {
        match check {
            Check::Same => Self::Same,
            Check::Differs(_) | Check::Failed(_) => Self::Differs,
            Check::Undetermined { .. } | Check::Racy { .. } => Self::Uncertain,
        }
    }
}

/// A run that gave no outputs.
#[derive(Serialize)]
pub struct Failure<'a> {
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    message: &'a str,
}

impl<'a> Failure<'a> {
    pub fn of(error: &'a RunError) -> Self {
        let (outcome, cause, message) = match error {
            RunError::Fault(fault) => {
                let (outcome, cause) = match fault.kind {
                    FaultKind::CompilerCrash => ("crashed", "compiling"),
                    FaultKind::RunCrash => ("crashed", "running"),
                    FaultKind::DeviceLost => ("crashed", "device_lost"),
                    FaultKind::CompilerHang => ("hung", "compiling"),
                    FaultKind::RunHang => ("hung", "running"),
                };
                (outcome, Some(cause), fault.message.as_str())
            }
            RunError::Refused(message) => ("refused", None, &**message),
            RunError::Settings(message) => ("settings", None, &**message),
            RunError::NoVulkan(message) => ("unavailable", Some("no_vulkan"), &**message),
            RunError::NoSuchDevice(message) => ("unavailable", Some("no_such_device"), &**message),
            RunError::Exhausted(message) => ("unavailable", Some("exhausted"), &**message),
            RunError::Unavailable(message) => ("unavailable", None, &**message),
            RunError::Cancelled => ("cancelled", None, "cancelled"),
        };
        Self { outcome, cause, message }
    }
}

pub fn write_report(
    out: &mut Out,
    report: &Report,
    inputs: &Inputs,
    bold: Style,
) -> io::Result<()> {
    writeln!(out, "ran {}", printable(&inputs.describe()))?;
    writeln!(out, "on {}", printable(&report.device.to_string()))?;
    if let Some(device) = &report.reference_device {
        writeln!(out, "against {}", printable(&device.to_string()))?;
    }
    report.outputs.iter().try_for_each(|item| write_item(out, item, bold))?;
    if report.outputs.is_empty() {
        writeln!(out, "\nthe shader writes nothing")?;
    } else if !report.wrote_anything {
        writeln!(out, "\nthe shader changed nothing under these inputs")?;
    }
    if report.doubts.as_ref().is_some_and(Vec::is_empty) {
        writeln!(out, "\nno race, undefined value or magnified rounding showed")?;
    }
    for doubt in report.doubts.iter().flatten() {
        writeln!(out, "\n{}", printable(&doubt.to_string()))?;
    }
    report.comparison.iter().try_for_each(|comparison| write_comparison(out, comparison))
}

fn write_item(out: &mut Out, item: &ItemSummary, bold: Style) -> io::Result<()> {
    let ItemSummary { name, role, size, hash, members, .. } = item;
    writeln!(out, "\n{bold}{}{bold:#}  {role}, {size}, hash {hash}", printable(name))?;
    for member in members.iter().take(SHOWN_LINES) {
        write!(out, "  {}: {}", printable(&member.name), member.scalar_type)?;
        if member.count > 1 {
            write!(out, " x {}", member.count)?;
        }
        write!(out, " = {}", member.first.join(" "))?;
        if member.count > member.first.len() as u64 {
            write!(out, " ...")?;
            if let Some([least, greatest]) = &member.range {
                write!(out, "  from {least} to {greatest}")?;
            }
            if member.not_finite > 0 {
                write!(out, "  {} not finite", member.not_finite)?;
            }
        }
        writeln!(out)?;
    }
    write_rest(out, members.len())
}

fn write_comparison(out: &mut Out, comparison: &Comparison) -> io::Result<()> {
    let Comparison { count, excused, first, .. } = comparison;
    writeln!(out, "\n{}", counted(*count, "difference"))?;
    for difference in first.iter().take(SHOWN_LINES) {
        writeln!(out, "  {}", printable(&difference.to_string()))?;
    }
    write_rest(out, *count)?;
    if *excused > 0 {
        writeln!(out, "  not counting {excused} in values that the shader leaves to chance")?;
    }
    Ok(())
}

fn write_rest(out: &mut Out, total: usize) -> io::Result<()> {
    match total.saturating_sub(SHOWN_LINES) {
        0 => Ok(()),
        rest => writeln!(out, "  and {rest} more"),
    }
}
