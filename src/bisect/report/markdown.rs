//! `report.md`, ready to paste into a bug tracker. Users' text is always inside code marks.

use super::excerpt::Excerpt;
use super::reproducer::Listing;
use super::schema::{Conclusion, Report};
use crate::bisect::findings::Confidence;
use crate::host::shell::MARKDOWN_NAME;
use crate::host::text::{printable, printable_lines};

/// A tracker's page has its limits, and the files have the rest.
const EXCERPT_LINES: usize = 160;
const GROUP_FILES: usize = 20;
const FOLDER_GUIDE: &str = "`spvsect recheck .` says whether the bug is still there with the tools \
                            that you have. `spvsect input.spv --options options.yaml` opens it, \
                            as does any file in `probes/` in place of `options.yaml`.";

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or(0).max(least - 1) + 1)
}

fn code(text: &str) -> String {
    let (fence, padding) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", printable_lines(text))
}

/// A sentence that may hold names, with nothing in it left to act as markup.
pub fn prose(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).chars() {
        if "\\`*_[]<>#|~&!@$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn title(report: &Report, input: &str) -> String {
    let Some(symptom) = report.describe_symptom() else {
        let verdict = if report.leading_undefined().is_some() {
            "Undefined behaviour in"
        } else if report.outcome == Conclusion::Uncertain {
            "No verdict on"
        } else {
            "No bug reproduced in"
        };
        return format!("{verdict} {}", code(input));
    };
    if let Some(cure) = report.leading_cure() {
        let line = cure.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        return format!("{}: {symptom}, cured by {}{line}", code(input), code(&cure.step));
    }
    let cause = report
        .first_bad_pass
        .as_ref()
        .map_or(String::new(), |pass| format!(" from {}", code(&pass.name)));
    format!("{}: {symptom}{cause}{}", code(input), place_in_title(report))
}

/// Says "probably" before the first part that no experiment upheld.
fn place_in_title(report: &Report) -> String {
    let first = report.instructions.first();
    let is_decided = report.instruction_decided == Some(true);
    let function = match first {
        Some(first) if !report.leads_with_function() => first.function.as_ref(),
        _ => report.culprits.first(),
    };
    let Some(function) = function else { return String::new() };
    let function = code(function);
    let line = first.and_then(|first| first.line);
    let line_after = |words: &str| line.map(|line| format!(", {words} {line}")).unwrap_or_default();
    if is_decided {
        format!(" in {function}{}", line_after("line"))
    } else if report.leads_with_function() && report.confidence == Some(Confidence::Isolated) {
        format!(" in {function}{}", line_after("probably line"))
    } else {
        format!(", probably in {function}{}", line_after("line"))
    }
}

/// As much of a long excerpt as fits, around the first line of the guilty instruction's change.
fn around_culprit(text: &str, report: &Report) -> Vec<String> {
    let all: Vec<&str> = text.lines().collect();
    let guilty = report.code_lines().iter().find(|line| line.starts_with(['-', '>']));
    let guilty = guilty
        .and_then(|line| line.get(1..))
        .map(|it| it.trim().split_inclusive(" = ").next().unwrap_or_default());
    let middle = guilty.and_then(|guilty| all.iter().position(|line| line.contains(guilty)));
    let start = middle
        .unwrap_or(0)
        .saturating_sub(EXCERPT_LINES / 2)
        .min(all.len().saturating_sub(EXCERPT_LINES));
    let end = all.len().min(start + EXCERPT_LINES);
    let omitted = |count: usize| (count > 0).then(|| format!("... {count} more lines"));
    let shown = all[start..end].iter().map(ToString::to_string);
    omitted(start).into_iter().chain(shown).chain(omitted(all.len() - end)).collect()
}

pub fn render(
    report: &Report,
    input: &str,
    commands: &[String],
    excerpt: Option<&Excerpt>,
    listings: &[Listing],
) -> String {
    let mut parts = vec![format!("# {}", title(report, input))];
    let bullets = |items: Vec<String>| {
        items.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
    };
    let sentences = |items: &[String]| bullets(items.iter().map(|item| prose(item)).collect());
    // A fact without a label continues the one above.
    let facts = report.facts().into_iter().map(|(label, value)| match label {
        "" => format!("  - {}", prose(&value)),
        _ => format!("- **{label}:** {}", prose(&value)),
    });
    parts.push(Vec::from_iter(facts).join("\n"));
    let mut section = |heading: &str, body: String| {
        if !body.is_empty() {
            parts.push(format!("## {heading}\n\n{body}"));
        }
    };
    let lines = |language, lines: &[String]| {
        if lines.is_empty() { String::new() } else { block(language, &lines.join("\n")) }
    };
    section("Source", lines("text", &report.source_lines()));
    section("Code", lines("diff", report.code_lines()));
    section("Why this is uncertain", sentences(&report.doubts));
    section("Undefined behaviour in the shader", sentences(&report.undefined_lines()));
    section("Code that never ran", sentences(&report.never_ran_lines()));
    section(
        "What goes wrong",
        report.detail.as_ref().map(|detail| block("text", detail)).unwrap_or_default(),
    );
    section(
        "To reproduce",
        if commands.is_empty() {
            String::new()
        } else if report.repro_bytes.is_none() {
            block(MARKDOWN_NAME, &commands.join("\n"))
        } else {
            format!(
                "In this folder:\n\n{}\n\n{FOLDER_GUIDE}",
                block(MARKDOWN_NAME, &commands.join("\n"))
            )
        },
    );
    if let Some(Excerpt { title, is_diff, text }) = excerpt {
        let lines = around_culprit(text, report);
        section(&prose(title), block(if *is_diff { "diff" } else { "text" }, &lines.join("\n")));
    }
    for Listing { title, language, text } in listings {
        section(&prose(title), block(language, text.trim_end()));
    }
    section("Evidence", sentences(&report.evidence));
    let groups = report.groups.iter().flatten().map(|group| {
        let files: Vec<_> = group.modules.iter().take(GROUP_FILES).map(|file| code(file)).collect();
        format!("{}: {}", prose(&group.to_string()), files.join(", "))
    });
    section("Failing shaders", bullets(groups.collect()));
    let inputs = report.inputs.iter().flat_map(|inputs| &inputs.items).map(|item| {
        format!("{}: {}", code(&item.name), prose(&format!("{}, {}", item.role, item.size)))
    });
    section("Inputs (the files are in `inputs/`)", bullets(inputs.collect()));
    section("Notes", sentences(&report.notes));
    section(
        "Versions",
        bullets(
            report
                .tools
                .iter()
                .map(|(tool, version)| format!("{tool}: {}", code(version)))
                .collect(),
        ),
    );
    parts.join("\n\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_break_out_of_their_marks() {
        assert_eq!(code("a`b\n# c"), "`` a`b\\n# c ``");
        assert_eq!(block("text", "```\n<img>"), "````text\n```\n<img>\n````");
        assert_eq!(prose("[x](y) <b>\n# @all"), "\\[x\\](y) \\<b\\> \\# \\@all");
    }
}
