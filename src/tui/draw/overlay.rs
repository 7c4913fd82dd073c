//! Help, messages, questions, prompts and the pass picker.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph, Widget};

use super::hints::{self, key_hints};
use super::parts::{self, cell, put, span};
use super::theme;
use crate::host::wording::counted;
use crate::tui::app::App;
use crate::tui::cursor::Cursor;
use crate::tui::field::Field;
use crate::tui::keys::{self, Pane, Scope};
use crate::tui::overlay::{Choice, Overlay, Purpose, Question, choices_matching};

const WIDTH: u16 = 86;
/// The border and the padding on both sides.
const TRIM: u16 = 4;

/// Draws the overlay and the bottom line, and returns where the user is typing.
pub fn draw(buffer: &mut Buffer, body: Rect, bottom: Rect, app: &mut App) -> Option<Position> {
    let width = box_width(body) - TRIM;
    let scope = app.scope();
    if let Some(Overlay::Prompt { purpose, field }) = &app.dialog.overlay {
        return Some(draw_field(buffer, bottom, &prompt_label(*purpose, app), field));
    }
    let judges = crate::tui::judges::menu(&app.screens);
    let offered: &[(&str, &str)] = match &mut app.dialog.overlay {
        Some(Overlay::Help { top }) => {
            draw_text(buffer, body, "Keys", help(scope), top);
            &[("↑↓", "scroll"), ("Esc", "close")]
        }
        Some(Overlay::Text { title, remarks, top }) => {
            draw_text(buffer, body, title, parts::wrap(remarks, width), top);
            &[("↑↓", "scroll"), ("Esc", "close")]
        }
        Some(Overlay::Confirm { question, remarks, top }) => {
            let (title, answers): (_, &[_]) = match question {
                Question::Reload => {
                    ("Reload the options file?", &[("y", "reload"), ("n", "cancel")])
                }
                Question::Quit => (
                    "Quit?",
                    &[("y", "quit without saving"), ("w", "save and quit"), ("n", "stay")],
                ),
                Question::Judge => ("Choose a judge", &judges),
                Question::OpenFinding(finding) if finding.is_cure => {
                    ("Bisect", &[("Enter", "open the shader with its cure"), ("Esc", "stay here")])
                }
                Question::OpenFinding(_) => (
                    "Bisect",
                    &[("Enter", "open the small reproducer"), ("Esc", "stay with the full shader")],
                ),
                Question::EditAgain => {
                    ("Not applied", &[("Enter", "edit it again"), ("Esc", "later, with E")])
                }
                Question::StripDebug => (
                    "Strip the debug info?",
                    &[("y", "strip it and bisect"), ("b", "bisect as it is"), ("n", "cancel")],
                ),
                Question::Allow(_) => ("Run this command?", &[("y", "allow it"), ("n", "not now")]),
                Question::Save(..) | Question::Write { .. } => {
                    ("Overwrite?", &[("y", "overwrite"), ("n", "cancel")])
                }
            };
            let mut lines = parts::wrap(remarks, width);
            lines.push(Line::default());
            lines.extend(answer_lines(answers, width));
            draw_text(buffer, body, title, lines, top);
            answers
        }
        Some(Overlay::Choices { title, choices, field, cursor }) => {
            put(
                buffer,
                bottom,
                key_hints([("↑↓", "choose"), ("Enter", "take it"), ("Esc", "cancel")]),
            );
            return Some(draw_choices(buffer, body, title, choices, field, cursor));
        }
        _ => {
            hints::draw(buffer, bottom, app);
            return None;
        }
    };
    // The dialog itself lists any answers that do not fit here.
    if let Some(first) = answer_lines(offered, bottom.width).into_iter().next() {
        put(buffer, bottom, first.spans);
    }
    None
}

/// No answer is split between two lines.
fn answer_lines(answers: &[(&str, &str)], width: u16) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = Vec::new();
    for answer in answers.iter().map(|&it| Line::from(key_hints([it]))) {
        match lines.last_mut() {
            Some(last) if last.width() + answer.width() <= width.into() => last.extend(answer),
            _ => lines.push(answer),
        }
    }
    lines
}

fn prompt_label(purpose: Purpose, app: &App) -> String {
    match (purpose, &app.screens.shader) {
        (Purpose::Search, Some(shader)) if shader.panes.focus != Pane::Code => {
            "Find a function: /".into()
        }
        (Purpose::Search, _) => "Search: /".into(),
        (Purpose::Save(_), _) => "Save the options file as: ".into(),
        (Purpose::Judge(kind), _) => kind.prompt.unwrap_or_default().into(),
        (Purpose::Invocation, _) => "Invocation or pixel, as x,y,z: ".into(),
        (Purpose::Pick(None), _) => "Pixel, as x,y: ".into(),
        (Purpose::Pick(Some(_)), _) => "Its invocation, vertex or pixel, as x,y,z: ".into(),
        (Purpose::HoldAt, _) => "Start it again, and hold it after frame: ".into(),
        (Purpose::SetValue(id), _) => format!("Set %{id} to: "),
        (Purpose::GoodBuild, _) => "The good build's path: ".into(),
        (Purpose::Input, shader) => {
            let place = shader.as_ref().and_then(|it| it.inputs.changing.as_ref());
            format!("Set {} to: ", place.map_or("", |it| &it.label))
        }
        (Purpose::OptFlags, _) => "spirv-opt flags: ".into(),
        (Purpose::Command, _) => "Command, with {input} and {output}: ".into(),
        (Purpose::Write { is_final }, shader) => {
            let [this, other] = [is_final, !is_final]
                .map(|it| shader.as_ref().map_or(0, |shader| shader.steps.steps_to_write(it)));
            let choice = if this == other { String::new() } else { format!(" (Tab: {other})") };
            format!("Write the module after {}{choice} to: ", counted(this, "step"))
        }
    }
}

pub fn draw_field(buffer: &mut Buffer, area: Rect, label: &str, field: &Field) -> Position {
    let label = span(format!(" {label}"), theme::KEY);
    let caret = label.width() + span(field.before_caret(), theme::PLAIN).width();
    let scroll = (caret + 1).saturating_sub(area.width.into());
    let style = if field.is_suggestion { theme::SELECTED } else { theme::PLAIN };
    let line = Line::from(vec![label, span(field.text(), style)]);
    Paragraph::new(line).scroll((0, scroll as u16)).render(area, buffer);
    Position::new(area.x + (caret - scroll) as u16, area.y)
}

/// A sliver of the panes on each side would only be clutter.
fn box_width(body: Rect) -> u16 {
    if body.width < WIDTH + 2 * TRIM { body.width } else { WIDTH }
}

/// Clears a box for some rows in the middle, and returns it with its inside.
fn open_box(buffer: &mut Buffer, body: Rect, title: &str, rows: usize) -> (Rect, Rect) {
    let height = (rows + 2).min(body.height.into()) as u16;
    let area = body.centered(Constraint::Length(box_width(body)), Constraint::Length(height));
    buffer.set_style(body, theme::QUIET);
    Clear.render(area, buffer);
    (area, parts::frame(buffer, area, title, Vec::new(), true))
}

fn draw_text(
    buffer: &mut Buffer,
    body: Rect,
    title: &str,
    lines: Vec<Line<'static>>,
    top: &mut usize,
) {
    let (area, inside) = open_box(buffer, body, title, lines.len());
    let (count, last_top) = (lines.len(), lines.len().saturating_sub(inside.height.into()));
    *top = last_top.min(*top);
    parts::put_lines(buffer, inside.inner(Margin::new(1, 0)), lines.into_iter().skip(*top));
    parts::scrollbar(buffer, &Cursor { row: 0, top: *top, area: inside }, count);
    if *top < last_top {
        parts::footnote(
            buffer,
            area,
            &format!("↓ {}", counted(last_top - *top, "more line")),
            theme::WARNING,
        );
    }
}

fn help(scope: Scope) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for group in keys::groups(scope) {
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        lines.push(Line::styled(group.title, theme::HEADING));
        lines.extend(
            group
                .bindings
                .iter()
                .map(|it| Line::from(vec![cell(it.keys, 9, theme::KEY), Span::raw(it.help)])),
        );
    }
    lines
}

fn draw_choices(
    buffer: &mut Buffer,
    body: Rect,
    title: &str,
    all: &[Choice],
    field: &Field,
    cursor: &mut Cursor,
) -> Position {
    let choices = choices_matching(all, field.text());
    let (area, inside) = open_box(buffer, body, title, all.len() + 1);
    let (top, list) = parts::split_top(inside, 1);
    let longest = all.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    let width = longest.min(usize::from(list.width) / 2);
    for (row, line) in cursor.show(list, choices.len()) {
        let detail = cell(
            &choices[row].detail,
            usize::from(line.width).saturating_sub(width + 3),
            theme::PLAIN,
        );
        let name = parts::name_cell(&choices[row].name, width, theme::KEY);
        put(buffer, line, [parts::pointer(row == cursor.row), name, Span::raw("  "), detail]);
        if row == cursor.row {
            parts::highlight(buffer, line, true);
        }
    }
    parts::scrollbar(buffer, cursor, choices.len());
    parts::footnote(
        buffer,
        area,
        if choices.is_empty() && !field.text().starts_with('-') {
            "nothing matches"
        } else {
            "type to search"
        },
        theme::QUIET,
    );
    draw_field(buffer, top, "> ", field)
}
