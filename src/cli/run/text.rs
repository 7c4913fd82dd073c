//! What `run` prints for people.

use std::io::{self, Write};

use anstyle::Style;

use super::report::{OutputReport, Report};
use crate::cli::console::Out;
use crate::host::text::printable;
use crate::host::wording::counted;
use crate::run::{Comparison, InputSearch, Undefined};
use crate::workload::{Inputs, ItemSummary};

/// How many members of one buffer, and how many differences, are printed.
const SHOWN_LINES: usize = 16;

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
    if report.outputs.len() > 1
        && let Some(determined) = report.determined
    {
        writeln!(out, "\nin all, it {determined}")?;
    }
    let undefined = report.undefined.as_deref().unwrap_or_default();
    write_undefined(out, "undefined behaviour", undefined, bold)?;
    write_undefined(
        out,
        "undefined behaviour that only the variant has",
        &report.newly_undefined,
        bold,
    )?;
    if !report.not_finite.is_empty() {
        writeln!(out, "\n{bold}a NaN or an infinity reaches an output{bold:#}")?;
    }
    for source in report.not_finite.iter().take(SHOWN_LINES) {
        writeln!(out, "{}", printable(&source.to_string()))?;
    }
    if report.doubts.as_ref().is_some_and(Vec::is_empty) && undefined.is_empty() {
        writeln!(out, "\nno race, undefined value or magnified rounding showed")?;
    }
    for doubt in report.doubts.iter().flatten() {
        writeln!(out, "\n{}", printable(&doubt.to_string()))?;
    }
    report.comparison.iter().try_for_each(|comparison| write_comparison(out, comparison))?;
    if report.blames_device {
        writeln!(out, "the interpreter gets the variant right, so the driver is at fault")?;
    }
    Ok(())
}

fn write_item(out: &mut Out, output: &OutputReport, bold: Style) -> io::Result<()> {
    let ItemSummary { name, role, size, hash, members, .. } = &output.item;
    writeln!(out, "\n{bold}{}{bold:#}  {role}, {size}, hash {hash}", printable(name))?;
    match output.determined {
        Some(determined) => writeln!(out, "  {determined}")?,
        None if output.changed => {}
        None => writeln!(out, "  no byte changed")?,
    }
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

/// As a compiler would, so that an editor can go to each line.
fn write_undefined(
    out: &mut Out,
    heading: &str,
    undefined: &[Undefined],
    bold: Style,
) -> io::Result<()> {
    if !undefined.is_empty() {
        writeln!(out, "\n{bold}{heading}{bold:#}")?;
    }
    for each in undefined.iter().take(SHOWN_LINES) {
        writeln!(out, "{}", printable(&each.to_string()))?;
        if let Some(origin) = each.origin.as_ref().filter(|it| it.line.is_some()) {
            writeln!(out, "  the value comes from {}", printable(&origin.to_string()))?;
        }
    }
    write_rest(out, undefined.len())?;
    if undefined.iter().any(|it| it.place.function.is_some() && it.place.line.is_none()) {
        writeln!(out, "  compile it with -g to see source lines")?;
    }
    Ok(())
}

pub fn write_search(out: &mut Out, search: &InputSearch) -> io::Result<()> {
    match search.coverage {
        Some(coverage) => writeln!(
            out,
            "these inputs reach {} of {}; those given reach {}",
            coverage.reached,
            counted(coverage.blocks, "block"),
            coverage.reached_at_first
        ),
        None => writeln!(out, "the interpreter cannot run this shader, so only the seed varies"),
    }?;
    writeln!(out, "each line is an options file, the best first\n")?;
    for set in &search.sets {
        writeln!(out, "run: {}", printable(&serde_json::to_string(set)?))?;
    }
    if !search.never_ran.is_empty() {
        writeln!(out, "\nnever ran:")?;
    }
    for code in search.never_ran.iter().take(SHOWN_LINES) {
        writeln!(out, "  {}", printable(&code.to_string()))?;
    }
    write_rest(out, search.never_ran.len())
}
