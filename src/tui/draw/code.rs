//! The lines of a diff or a listing.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::parts::{self, put, span};
use super::theme;
use crate::diff::{Diff, Entry, Row, RowKind, Side};
use crate::host::text::counted;
use crate::ir::{Line, TokenKind};
use crate::tui::field::find_all;
use crate::tui::shader::{Page, PageLine, Viewer, indent, links};

/// Longer names of an origin are cut, to leave room for the code.
const ORIGIN_WIDTH: usize = 14;

struct Painter<'a> {
    buffer: &'a mut Buffer,
    query: &'a str,
    column: usize,
}

pub fn position(viewer: &Viewer) -> String {
    let row = viewer.cursor.row;
    match viewer.matches() {
        Some([]) => format!("/{}: no match", viewer.query),
        Some(lines) => {
            format!("/{} {}/{}", viewer.query, lines.partition_point(|&it| it <= row), lines.len())
        }
        None if viewer.len() > viewer.cursor.area.height.into() => {
            format!("{}/{}", row + 1, viewer.len())
        }
        None => String::new(),
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, viewer: &mut Viewer, has_focus: bool) {
    let Some(page) = viewer.page.clone() else { return };
    let rows = viewer.cursor.show(area, page.lines.len());
    let link = page.printed(viewer.cursor.row).filter(|_| has_focus).and_then(|line| {
        let token = *links(&line).get(viewer.link)?;
        let end = line.text[..line.tokens[token].span.end].width() + indent(&line) + 2;
        viewer.column = if viewer.link == 0 { 0 } else { end.saturating_sub(area.width.into()) };
        Some(token)
    });
    let mut painter = Painter { buffer, query: &viewer.query, column: viewer.column };
    for (at, line) in rows {
        let is_selected = at == viewer.cursor.row && has_focus;
        put(painter.buffer, line, [parts::pointer(is_selected)]);
        let line = Rect { x: line.x + 1, width: line.width.saturating_sub(1), ..line };
        match (&page.lines[at], &page.scene.diff) {
            (PageLine::Source(text), _) => {
                let text = format!("; {text}");
                painter.scrolled(line, painter.searched(&text, |_| theme::SOURCE));
            }
            (&PageLine::Diff(entry), Some(diff)) => painter.entry(line, diff, entry),
            (&PageLine::Code(position), _) => {
                painter.listed(line, &page, position, link.filter(|_| is_selected))
            }
            (PageLine::Diff(_), None) => {}
        }
    }
    parts::scrollbar(buffer, &viewer.cursor, page.lines.len());
}

impl Painter<'_> {
    fn entry(&mut self, area: Rect, diff: &Diff, entry: Entry) {
        match entry {
            Entry::Heading(at) => {
                let section = &diff.sections()[at];
                let fate = section.fate().map(|fate| format!(" ({fate})")).unwrap_or_default();
                let mut spans = self
                    .searched(&format!("@@ {}{fate} ", diff.title(section)), |_| theme::HEADING);
                spans.extend(parts::counts(section.added, section.removed));
                spans.push(span(format!(" {}", "─".repeat(area.width.into())), theme::QUIET));
                put(self.buffer, area, spans);
            }
            Entry::Fold(fold) => {
                let text = format!("⋯ {}", counted(fold.len as usize, "unchanged line"));
                put(self.buffer, area, [span(text, theme::QUIET)]);
            }
            Entry::Line(row, side) => self.side(area, diff, row, side),
            Entry::Pair(row) => {
                let widths = [Constraint::Fill(1), Constraint::Length(1), Constraint::Fill(1)];
                let [left, middle, right] = Layout::horizontal(widths).areas(area);
                put(self.buffer, middle, [span("│", theme::QUIET)]);
                for (area, side) in [(left, Side::Before), (right, Side::After)] {
                    if row.has(side) {
                        self.side(area, diff, row, side);
                    }
                }
            }
        }
    }

    /// A changed line takes its side's colour, but types and literals keep their own.
    fn side(&mut self, area: Rect, diff: &Diff, row: Row, side: Side) {
        let (marked, tint) = (diff.marked_line(row, side), theme::side(side));
        let spans = self.tokens(&marked.line, |at, kind| match kind {
            _ if row.kind == RowKind::Same => theme::token(kind),
            _ if marked.is_changed(at) => tint.reversed(),
            TokenKind::Result => tint,
            _ => tint.patch(theme::token(kind)),
        });
        put(self.buffer, area, [span(row.sign(side), tint.bold())]);
        let area =
            Rect { x: area.x + 2.min(area.width), width: area.width.saturating_sub(2), ..area };
        let area = self.origin(area, diff.origin(row).filter(|_| side == Side::After));
        self.scrolled(area, spans);
    }

    fn listed(&mut self, area: Rect, page: &Page, position: usize, link: Option<usize>) {
        let instruction = &page.code()[position];
        let line = page.scene.printer().line(instruction);
        let mut spans = self.tokens(&line, |at, kind| match theme::token(kind) {
            style if link == Some(at) => style.reversed(),
            style => style,
        });
        spans.insert(0, Span::raw(" ".repeat(indent(&line))));
        let area = self.origin(area, instruction.origin().map(|id| page.scene.origin_name(id)));
        self.scrolled(area, spans);
    }

    /// Names the function that a line was inlined from, and returns the area that is left.
    fn origin(&mut self, area: Rect, name: Option<String>) -> Rect {
        let Some(name) = name else { return area };
        let width = name.width().min(ORIGIN_WIDTH).min(usize::from(area.width) / 4);
        parts::put_right(
            self.buffer,
            area,
            vec![Span::raw(" "), parts::cell(name, width, theme::QUIET.italic())],
        )
    }

    fn tokens(&self, line: &Line, style: impl Fn(usize, TokenKind) -> Style) -> Vec<Span<'static>> {
        self.searched(&line.text, |byte| {
            let at = line.tokens.partition_point(|token| token.span.end <= byte);
            let token = line.tokens.get(at).filter(|token| token.span.contains(&byte));
            token.map_or(theme::PLAIN, |token| style(at, token.kind))
        })
    }

    /// Styles text byte by byte, with the matches of the search on top.
    fn searched(&self, text: &str, style: impl Fn(usize) -> Style) -> Vec<Span<'static>> {
        let in_sight = self.column + usize::from(self.buffer.area.width);
        let mut matches = find_all(text, self.query).peekable();
        let mut runs: Vec<(String, Style)> = Vec::new();
        for (byte, character) in text.char_indices().take(in_sight + 1) {
            while matches.next_if(|start| start + self.query.len() <= byte).is_some() {}
            let style = if matches.peek().is_some_and(|&start| start <= byte) {
                theme::MATCH
            } else {
                style(byte)
            };
            match runs.last_mut() {
                Some((run, known)) if *known == style => run.push(character),
                _ => runs.push((character.into(), style)),
            }
        }
        runs.into_iter().map(|(run, style)| span(run, style)).collect()
    }

    fn scrolled(&mut self, area: Rect, spans: Vec<Span<'static>>) {
        let line = ratatui::text::Line::from(spans);
        let is_cut = line.width() > self.column + usize::from(area.width);
        let column = self.column.min(usize::from(u16::MAX / 2)) as u16;
        Paragraph::new(line).scroll((0, column)).render(area, self.buffer);
        if is_cut {
            parts::put_right(self.buffer, area, vec![span("…", Style::reset().dim())]);
        }
    }
}
