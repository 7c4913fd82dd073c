//! A running application: its findings, what was picked, its shaders, and the frame that is held.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Position, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Span;

use super::parts::{self, cell, put, span};
use super::{folder, output, theme};
use crate::bisect::Finding;
use crate::check::{FindingKind, Occasion};
use crate::ir::ShaderHash;
use crate::tui::application::{Application, ApplicationPane, PickedEntry, Snapshot, Verdict};
use crate::tui::cursor::Cursor;
use crate::tui::folder::{Column, Details, FolderScreen, Uses, given_name};
use crate::tui::overlay::{Remark, Tone};

/// From these widths on, the list has room for each shader's hash, and for its rules.
const WITH_HASH: u16 = 76;
const WITH_RULES: u16 = 56;

fn kind_label(finding: &Finding) -> String {
    let kind = match finding.kind {
        FindingKind::WrongValue => "wrong value",
        FindingKind::Undefined => "undefined",
        FindingKind::NotFinite => "NaN or inf",
    };
    if finding.is_certain() { kind.to_owned() } else { format!("probably {kind}") }
}

/// The best that a shader can be called.
fn shader_name(given: String, hash: ShaderHash, details: Option<&Details>) -> String {
    let source = details.and_then(|it| it.source.clone());
    let entry = details.map(|it| it.entry_points.clone()).filter(|name| name != "main");
    let mut parts = Vec::from_iter([given].into_iter().chain(source.or(entry)));
    parts.retain(|part| !part.is_empty());
    parts.dedup_by(|own, given| given.contains(own.as_str()));
    if parts.is_empty() { hash.to_string() } else { parts.join(" › ") }
}

fn name_in(occasion: &Occasion, screen: &FolderScreen) -> String {
    let hash = occasion.variant.shader();
    let details = screen.details.iter().flatten().flatten().find(|it| it.hash == hash);
    shader_name(given_name(&occasion.names), hash, details)
}

/// A pane of rows across the top. Returns what is left of the area.
fn draw_rows(
    buffer: &mut Buffer,
    area: Rect,
    (title, count, has_focus): (&str, usize, bool),
    cursor: &mut Cursor,
    row: impl Fn(usize, usize) -> Vec<Span<'static>>,
) -> Rect {
    let most = usize::from(area.height) / if has_focus { 3 } else { 8 };
    let (pane, rest) = parts::split_top(area, count.min(most.max(1)) + 2);
    let inside = parts::frame(buffer, pane, title, Vec::new(), has_focus);
    for (position, line) in cursor.show(inside, count) {
        let is_selected = position == cursor.row;
        let spans = row(position, usize::from(line.width).saturating_sub(1));
        put(buffer, line, [parts::pointer(is_selected)].into_iter().chain(spans));
        if is_selected && has_focus {
            parts::highlight(buffer, line, true);
        }
    }
    parts::scrollbar(buffer, cursor, count);
    rest
}

/// A verdict, a shader's name, and the rest.
fn columns(verdict: (String, Style), name: &str, rest: String, width: usize) -> Vec<Span<'static>> {
    let (first, second) = ((verdict.0.len() + 1).max(12), (width / 4).min(40));
    vec![
        cell(verdict.0, first, verdict.1),
        parts::name_cell(name, second, theme::PLAIN),
        cell(format!("  {rest}"), width.saturating_sub(first + second), theme::PLAIN),
    ]
}

fn finding_row(finding: &Finding, screen: &FolderScreen, width: usize) -> Vec<Span<'static>> {
    let place = finding.instruction.as_ref().map(|it| {
        let hedge = if finding.decided { "" } else { "probably " };
        let operation = it.operation.as_ref().unwrap_or(&it.opcode);
        match (it.line, &it.source, &it.function) {
            (Some(line), Some(text), _) => format!("{hedge}{operation} at line {line}: {text}"),
            (Some(line), None, _) => format!("{hedge}{operation} at line {line}"),
            (None, _, Some(function)) => format!("{hedge}{operation} in {function}"),
            (None, _, None) => format!("{hedge}{operation}"),
        }
    });
    let rest = place.unwrap_or_else(|| finding.message.clone());
    columns((kind_label(finding), theme::BAD), &name_in(&finding.occasion, screen), rest, width)
}

fn picked_row(entry: &PickedEntry, screen: &FolderScreen, width: usize) -> Vec<Span<'static>> {
    let verdict = match &entry.verdict {
        Verdict::Allowed => ("as allowed".to_owned(), theme::GOOD),
        Verdict::Unjudged => ("not judged".to_owned(), theme::QUIET),
        Verdict::Suspected => ("checking…".to_owned(), theme::WARNING),
        Verdict::Unconfirmed => ("in doubt".to_owned(), theme::WARNING),
        Verdict::Faulty(finding) => (kind_label(finding), theme::BAD),
    };
    let output = entry.reproducer.replayed.iter().find_map(|it| it.outputs.first());
    let rest = output.map_or("no output".to_owned(), |it| format!("{} = {}", it.name, it.got));
    columns(verdict, &name_in(&entry.occasion, screen), rest, width)
}

fn check_cell(uses: &Uses, findings: &[Finding], shader: ShaderHash) -> (String, Style) {
    match findings.iter().find(|it| it.occasion.variant.shader() == shader) {
        Some(finding) if !finding.is_certain() => ("probable".to_owned(), theme::WARNING),
        Some(finding) => {
            (kind_label(finding).split(' ').next().unwrap_or("").to_owned(), theme::BAD.bold())
        }
        None if uses.coverage.checked_shaders.contains(&shader) => ("✓".to_owned(), theme::GOOD),
        None if uses.unchecked_reason(shader).is_some() => ("unchecked".to_owned(), theme::QUIET),
        None if uses.bound.contains(&shader) => ("idle".to_owned(), theme::QUIET),
        None => ("unused".to_owned(), theme::QUIET),
    }
}

fn draw_shaders(
    buffer: &mut Buffer,
    area: Rect,
    application: &Application,
    screen: &mut FolderScreen,
) {
    let has_focus = application.focus == ApplicationPane::Shaders;
    let inside = folder::frame(buffer, area, screen, has_focus);
    let (heading, body) = parts::split_top(inside, 1);
    let rows = screen.cursor.show(body, screen.rows.len());
    let Some(uses) = &screen.uses else { return };
    let columns =
        |stage: &str, draws: &str, (check, style): (String, Style), hash: &str, rules: &str| {
            let mut spans = vec![
                cell(format!(" {stage}"), 6, theme::ACCENT),
                Span::raw(format!("{draws:>6}  ")),
                cell(check, 9, style),
            ];
            if inside.width >= WITH_HASH {
                spans.push(cell(format!(" {hash}"), 17, theme::QUIET));
            }
            if inside.width >= WITH_RULES {
                spans.push(cell(format!(" {rules}"), 6, theme::SPECIAL));
            }
            spans
        };
    let titles = columns("stage", "draws", ("check".to_owned(), theme::PLAIN), "hash", "rules");
    let left = parts::put_right(buffer, heading, titles);
    let is_in_order = screen.order == Column::File && left.width > 24;
    put(
        buffer,
        left,
        [Span::raw(if is_in_order { "   name, in order of use" } else { "   name" })],
    );
    buffer.set_style(heading, theme::QUIET.fg(Color::Reset));
    for (row, line) in rows {
        let (file, is_selected) = (screen.rows[row], row == screen.cursor.row);
        let Some(details) = screen.known(file) else {
            put(buffer, line, [parts::pointer(is_selected), span("  …", theme::QUIET)]);
            continue;
        };
        let usage =
            uses.timeline.shaders.get(&details.hash).filter(|it| uses.timeline.is_current(it));
        let right = columns(
            &super::functions::short_stage(&details.stages),
            &usage.map_or("-".to_owned(), |usage| usage.commands.to_string()),
            check_cell(uses, &application.findings, details.hash),
            &details.hash.to_string(),
            &folder::rules(screen, file),
        );
        let left = parts::put_right(buffer, line, right);
        let name = shader_name(uses.name_of(details.hash), details.hash, Some(details));
        let style = if usage.is_some() { theme::PLAIN } else { theme::QUIET };
        let name = parts::name_cell(&name, usize::from(left.width).saturating_sub(3), style);
        put(buffer, left, [parts::pointer(is_selected), folder::mark(screen, file), name]);
        if is_selected {
            parts::highlight(buffer, line, has_focus);
        }
    }
    parts::scrollbar(buffer, &screen.cursor, screen.rows.len());
}

fn draw_picture(
    buffer: &mut Buffer,
    area: Rect,
    snapshot: &mut Snapshot,
    has_focus: bool,
    is_coloured: bool,
) {
    let Snapshot { frame, picture, aim: [x, y], .. } = snapshot;
    let corner = vec![span(format!("({x}, {y})"), theme::PLAIN)];
    let inside = parts::frame(buffer, area, &format!("Frame {frame}"), corner, has_focus);
    let (width, height) = (f64::from(picture.width.max(1)), f64::from(picture.height.max(1)));
    // A cell is two pixels of the terminal high.
    let scale = (f64::from(inside.width) / width).min(2.0 * f64::from(inside.height) / height);
    let [across, down] =
        [width * scale, height * scale / 2.0].map(|it| Constraint::Length(it.max(1.0) as u16));
    let canvas = inside.centered(across, down);
    output::paint(buffer, canvas, picture, false, is_coloured);
    let cell =
        |pixel: u32, cells: u16, length: f64| (f64::from(pixel) * f64::from(cells) / length) as u16;
    let aim = Position::new(
        canvas.x + cell(*x, canvas.width, width),
        canvas.y + cell(*y, canvas.height, height),
    );
    if canvas.contains(aim)
        && let Some(cell) = buffer.cell_mut(aim)
    {
        cell.reset();
        cell.set_char('+').set_style(theme::STRONG.reversed());
    }
    snapshot.canvas = canvas;
}

pub fn draw(
    buffer: &mut Buffer,
    mut area: Rect,
    application: &mut Application,
    screen: &mut FolderScreen,
    is_coloured: bool,
) {
    let Application { focus, findings, finding_cursor, picked, picked_cursor, .. } = application;
    if !findings.is_empty() {
        let title = format!("Findings {}", findings.len());
        let row = |position: usize, width| finding_row(&findings[position], screen, width);
        let pane = (title.as_str(), findings.len(), *focus == ApplicationPane::Findings);
        area = draw_rows(buffer, area, pane, finding_cursor, row);
    }
    if let Some((pick, entries)) = picked
        && let Some(PickedEntry { occasion, .. }) = entries.first()
    {
        let title = format!("Frame {}, {}", occasion.frame, occasion.name_of(pick.invocation));
        let row = |position: usize, width| picked_row(&entries[position], screen, width);
        let pane = (title.as_str(), entries.len(), *focus == ApplicationPane::Picked);
        area = draw_rows(buffer, area, pane, picked_cursor, row);
    }
    if let Some(snapshot) = &mut application.snapshot {
        let picture;
        (area, picture) =
            parts::split_left(area, (area.width * 2 / 5).max(42).min(area.width * 3 / 5));
        draw_picture(
            buffer,
            picture,
            snapshot,
            application.focus == ApplicationPane::Picture,
            is_coloured,
        );
    }
    draw_shaders(buffer, area, application, screen);
}

/// What the rows have no room for.
pub fn describe(application: &Application, screen: &FolderScreen) -> Remark {
    let finding = application.findings.get(application.finding_cursor.row);
    let entry = application.entries().get(application.picked_cursor.row);
    let shader = screen.selected().and_then(|file| screen.known(file)).zip(screen.uses.as_ref());
    let text = match (application.focus, finding, entry, &application.snapshot, shader) {
        (ApplicationPane::Findings, Some(finding), ..) => {
            format!("{}: {}", finding.moment(), finding.message)
        }
        (ApplicationPane::Picked, _, Some(entry), ..) => {
            let output = entry.reproducer.replayed.iter().find_map(|it| it.outputs.first());
            output.map(|output| format!("allowed {}", output.allowed)).unwrap_or_default()
        }
        (ApplicationPane::Picture, _, _, Some(Snapshot { picture, aim: [x, y], .. }), _) => {
            let pixel = picture.pixels.get((y * picture.width + x) as usize);
            let [red, green, blue, _] = pixel.copied().unwrap_or_default();
            format!(
                "#{red:02x}{green:02x}{blue:02x} · a pick draws one more frame, and logs this pixel in it"
            )
        }
        (.., Some((details, uses))) => match uses.unchecked_reason(details.hash) {
            _ if screen.is_dirty() || !screen.marked.is_empty() => {
                "A starts the application again, with these steps and the marked shaders stubbed"
                    .to_owned()
            }
            Some(reason) => format!("not checked so far: {reason}"),
            None => format!(
                "{} · {} bytes · {}",
                details.hash,
                details.bytes,
                uses.name_of(details.hash)
            ),
        },
        _ => return folder::describe(screen),
    };
    Tone::Quiet.says(text.trim_end_matches([' ', '·']))
}
