//! Another compiler's passes, and the diff of the selected one.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::parts::{self, counts, name_cell, put, put_right, span};
use super::{SIDE_BY_SIDE, SMALLEST, bars, hints, overlay, theme};
use crate::diff::Side;
use crate::host::wording::counted;
use crate::tui::dumps::{DumpRow, DumpScreen};
use crate::tui::field;
use crate::tui::keys::{self, Action, Scope};

pub fn draw_dumps(frame: &mut Frame, screen: &mut DumpScreen, is_coloured: bool) {
    let (area, buffer) = (frame.area(), frame.buffer_mut());
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        return put(buffer, area, [span("Too small; q quits", theme::PLAIN)]);
    }
    let [one, rest] = [Constraint::Length(1), Constraint::Fill(1)];
    let [header, body, notice, footer] = Layout::vertical([one, rest, one, one]).areas(area);
    let changing = screen.counts.iter().flatten().filter(|it| **it != [0, 0]).count();
    let summary =
        format!("  {}, {changing} with a change to the code", counted(screen.dumps.len(), "pass"));
    let working = span(if screen.is_working() { " working… " } else { "" }, theme::QUIET);
    let header = put_right(buffer, header, vec![working]);
    put(
        buffer,
        header,
        [
            span(format!(" {}", bars::file_name(&screen.folder)), theme::STRONG),
            span(summary, theme::QUIET),
        ],
    );
    let (list, text) = if area.width >= SIDE_BY_SIDE {
        parts::split_left(body, (body.width * 3 / 8).min(60))
    } else {
        parts::split_top(
            body,
            if screen.is_text_focused { 0 } else { usize::from(body.height / 3) },
        )
    };
    if !list.is_empty() {
        draw_list(buffer, list, screen);
    }
    draw_text(buffer, text, screen);
    let (said, style) = match &screen.notice {
        Some(notice) => (notice.clone(), theme::WARNING),
        None => (bars::file_name(&screen.dumps[screen.selected()].file), theme::QUIET),
    };
    put(buffer, notice, [span(format!(" {said}"), style)]);
    let caret = screen
        .prompt
        .as_ref()
        .map(|field| overlay::draw_field(buffer, footer, "Pass or changed line: ", field));
    if caret.is_none() {
        draw_hints(buffer, footer, screen);
    }
    super::finish(frame, caret, is_coloured);
}

fn draw_hints(buffer: &mut Buffer, area: Rect, screen: &DumpScreen) {
    use Action::*;
    let spans = |actions: &[Action]| {
        hints::key_hints(actions.iter().filter_map(|&it| keys::hint(it, Scope::Dumps)))
    };
    let area = put_right(buffer, area, spans(&[Quit]));
    let mut actions =
        vec![NextPane, Search, NextHunk, NextStep, HideUnchanged, Folds, DebugInstructions];
    actions.splice(..0, (!screen.query.is_empty()).then_some(NextMatch));
    if screen.has_shaders {
        actions.push(Open);
    }
    while Line::from(spans(&actions)).width() > area.width.into() {
        actions.pop();
    }
    put(buffer, area, spans(&actions));
}

fn draw_list(buffer: &mut Buffer, area: Rect, screen: &mut DumpScreen) {
    let title = if screen.hides_unchanged { "Passes that change the code" } else { "All passes" };
    let inside = parts::frame(buffer, area, title, Vec::new(), !screen.is_text_focused);
    for (row, line) in screen.list.show(inside, screen.listed.len()) {
        let (position, is_selected) = (screen.listed[row], row == screen.list.row);
        let dump = &screen.dumps[position];
        let right = match screen.counts[position] {
            _ if dump.previous.is_none() => vec![span("first", theme::HEADING)],
            Some([0, 0]) | None => Vec::new(),
            Some([added, removed]) => counts(added, removed),
        };
        let style = if right.is_empty() { theme::QUIET } else { theme::PLAIN };
        let left = put_right(buffer, line, right);
        let name = name_cell(&dump.pass, usize::from(left.width).saturating_sub(7), style);
        put(
            buffer,
            left,
            [parts::pointer(is_selected), span(format!("{:4} ", dump.number), theme::QUIET), name],
        );
        if is_selected {
            parts::highlight(buffer, line, !screen.is_text_focused);
        }
    }
    parts::scrollbar(buffer, &screen.list, screen.listed.len());
    parts::footnote(buffer, area, &screen.dumps[screen.selected()].shader, theme::QUIET);
}

fn draw_text(buffer: &mut Buffer, area: Rect, screen: &mut DumpScreen) {
    let (position, has_focus) = (screen.selected(), screen.is_text_focused);
    let dump = &screen.dumps[position];
    let corner = match screen.counts[position] {
        _ if dump.previous.is_none() => Vec::new(),
        Some([0, 0]) => vec![span("no change", theme::QUIET)],
        Some([added, removed]) => counts(added, removed),
        None => Vec::new(),
    };
    let inside =
        parts::frame(buffer, area, &format!("{} {}", dump.number, dump.pass), corner, has_focus);
    let caveat = match dump.previous.filter(|&previous| previous + 1 < position) {
        Some(previous) => format!("with all that changed since {}", screen.dumps[previous].number),
        None if dump.is_partial => "only this part was dumped".to_owned(),
        None => String::new(),
    };
    parts::footnote(buffer, area, &caveat, theme::WARNING);
    for (row, line) in screen.text.show(inside, screen.rows.len()) {
        let mut spans = vec![parts::pointer(has_focus && row == screen.text.row)];
        match &screen.rows[row] {
            DumpRow::Fold(count) => {
                spans.push(span(format!("  ⋯ {}", counted(*count, "unchanged line")), theme::QUIET))
            }
            DumpRow::Unreadable(cause) => spans.push(span(cause, theme::BAD)),
            DumpRow::Line(side, text) => spans.extend(marked_line(*side, text, screen)),
        }
        put(buffer, line, spans);
    }
    parts::scrollbar(buffer, &screen.text, screen.rows.len());
}

fn marked_line(side: Option<Side>, text: &str, screen: &DumpScreen) -> Vec<Span<'static>> {
    let style = side.map_or(theme::PLAIN, theme::side);
    let sign = side.map_or("  ", |side| if side == Side::Before { "- " } else { "+ " });
    let start = text.char_indices().nth(screen.first_column).map_or(text.len(), |(at, _)| at);
    let (mut spans, mut rest) = (vec![span(sign, style)], &text[start..]);
    while !screen.query.is_empty()
        && let Some(at) = field::find_all(rest, &screen.query).next()
    {
        let (before, found) = (&rest[..at], &rest[at..at + screen.query.len()]);
        spans.extend([span(before, style), span(found, theme::MATCH)]);
        rest = &rest[at + found.len()..];
    }
    spans.push(span(rest, style));
    spans
}
