//! The lines of a diff or a listing.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::parts::{self, put, span};
use super::{theme, values};
use crate::diff::{Diff, Entry, Row, RowKind, Side};
use crate::ir::{Line, Token, TokenKind};
use crate::tui::field::find_all;
use crate::tui::shader::{Page, PageLine, Spot, Viewer, links};

/// Longer names of an origin are cut, to leave room for the code.
const ORIGIN_WIDTH: usize = 14;
const SIGN_WIDTH: u16 = 2;
const NUMBER_WIDTH: u16 = 5;
const MOST_WRAPPED_ROWS: usize = 5;

struct Painter<'a> {
    buffer: &'a mut Buffer,
    query: &'a str,
    column: usize,
}

pub fn position(viewer: &Viewer) -> String {
    let row = viewer.cursor.row;
    match viewer.matches() {
        Some([]) => format!("/{}: no match", viewer.search.query),
        Some(lines) => {
            format!(
                "/{} {}/{}",
                viewer.search.query,
                lines.partition_point(|&it| it <= row),
                lines.len()
            )
        }
        None if viewer.len() > viewer.cursor.area.height.into() => {
            format!("{}/{}", row + 1, viewer.len())
        }
        None => String::new(),
    }
}

/// The lines in sight, each with its area. A changed line wraps, so that no operand of it is lost.
fn place(area: Rect, viewer: &mut Viewer, page: &Page) -> Vec<(usize, Rect)> {
    let text = Rect { width: area.width.saturating_sub(1), ..area };
    let height = |at: usize| match (&page.lines[at], &page.scene.diff) {
        (&PageLine::Diff(entry), Some(diff)) if viewer.column == 0 => {
            let halves = halves(text, entry).into_iter();
            halves
                .map(|(area, row, side)| pieces(diff, row, side, area.width).len())
                .max()
                .unwrap_or(1)
        }
        (PageLine::Text(_), _) => source_rows(page, at, text.width).len(),
        _ => 1,
    };
    let mut cursor = viewer.cursor;
    let visible: Vec<_> = cursor.show(area, page.lines.len()).map(|(at, _)| at).collect();
    let mut needed: usize =
        visible.iter().filter(|&&at| at <= cursor.row).map(|&at| height(at)).sum();
    while needed > area.height.into() && cursor.top < cursor.row {
        needed -= height(cursor.top);
        cursor.top += 1;
    }
    let (mut rest, mut placed) = (area, Vec::new());
    for at in cursor.visible(page.lines.len()) {
        let (line, below) = parts::split_top(rest, height(at));
        if !line.is_empty() {
            placed.push((at, line));
        }
        rest = below;
    }
    (viewer.cursor, viewer.placed) = (cursor, placed.clone());
    placed
}

fn source_rows(page: &Page, line: usize, width: u16) -> Vec<String> {
    let mut rows = parts::break_line(&page.text(line), width.saturating_sub(NUMBER_WIDTH).into());
    rows.truncate(MOST_WRAPPED_ROWS);
    rows
}

/// The sides that an entry shows, each with its part of an area.
fn halves(area: Rect, entry: Entry) -> Vec<(Rect, Row, Side)> {
    match entry {
        Entry::Line(row, side) => vec![(area, row, side)],
        Entry::Pair(row) => {
            let width = area.width.saturating_sub(1) / 2;
            let (left, right) =
                (Rect { width, ..area }, Rect { x: area.x + width + 1, width, ..area });
            let both = [(left, row, Side::Before), (right, row, Side::After)];
            both.into_iter().filter(|it| row.has(it.2)).collect()
        }
        Entry::Heading(_) | Entry::Fold(_) => Vec::new(),
    }
}

fn origin_width(name: &str, available: u16) -> usize {
    name.width().min(ORIGIN_WIDTH).min(usize::from(available) / 4)
}

/// The bytes of a line that go on each row of the screen. It breaks between tokens.
fn pieces(diff: &Diff, row: Row, side: Side, width: u16) -> Vec<Range<usize>> {
    let (line, width) = (diff.line(row, side), width.saturating_sub(SIGN_WIDTH));
    let origin = if side == Side::After { diff.origin(row) } else { None };
    let mut room =
        usize::from(width).saturating_sub(origin.map_or(0, |it| origin_width(&it, width) + 1));
    let (mut pieces, mut start) = (Vec::new(), 0);
    if row.kind != RowKind::Same {
        for Token { span, .. } in line.tokens.iter() {
            if pieces.len() + 1 == MOST_WRAPPED_ROWS {
                break;
            }
            if span.start > start && line.text[start..span.end].width() > room {
                pieces.push(start..span.start - 1);
                (start, room) = (span.start, usize::from(width.saturating_sub(SIGN_WIDTH)));
            }
        }
    }
    pieces.push(start..line.text.len());
    pieces
}

pub fn draw(buffer: &mut Buffer, area: Rect, viewer: &mut Viewer, has_focus: bool) {
    let Some(page) = viewer.page.clone() else { return };
    let (whole, (area, column)) = (area, values::split(area, viewer, &page));
    let rows = place(area, viewer, &page);
    viewer.cursor.area = whole;
    for (_, line) in &mut viewer.placed {
        line.width = whole.width;
    }
    let selected_line = if has_focus { page.printed(viewer.cursor.row) } else { None };
    let link = selected_line.and_then(|line| {
        let token = *links(&line).get(viewer.link)?;
        let end =
            line.text[..line.tokens[token].span.end].width() + page.indent(viewer.cursor.row) + 2;
        viewer.column = if viewer.link == 0 { 0 } else { end.saturating_sub(area.width.into()) };
        Some(token)
    });
    let mut painter = Painter { buffer, query: &viewer.search.query, column: viewer.column };
    for (at, line) in rows {
        let is_selected = at == viewer.cursor.row && has_focus;
        put(painter.buffer, line, [parts::pointer(is_selected)]);
        let line = parts::split_left(line, 1).1;
        match (&page.lines[at], &page.scene.diff) {
            (PageLine::Source(text), _) => {
                let text = format!("; {text}");
                painter.scrolled(line, painter.searched(&text, |_| theme::SOURCE));
            }
            (&PageLine::Text(position), _) => {
                painter.source(line, &page, at, position, is_selected)
            }
            (&PageLine::Diff(entry), Some(diff)) => {
                painter.entry(line, diff, entry, viewer.holds_match(at))
            }
            (&PageLine::Code(position), _) => painter.listed(
                line,
                &page,
                (position, page.indent(at)),
                if is_selected { link } else { None },
            ),
            (PageLine::Folded(fold), _) => {
                let (style, hint) = if viewer.holds_match(at) {
                    (theme::MATCH, ", with a match: Enter opens them")
                } else {
                    (theme::QUIET, "")
                };
                put(
                    painter.buffer,
                    line,
                    [
                        Span::raw(" ".repeat(page.indent(at))),
                        span(page.fold_label(fold) + hint, style),
                    ],
                );
            }
            (PageLine::Diff(_), None) => {}
        }
        if viewer.values.is_on {
            values::draw(painter.buffer, line, column, values::beside(viewer, &page, at).as_ref());
        }
    }
    parts::scrollbar(buffer, &viewer.cursor, page.lines.len());
}

impl Painter<'_> {
    fn entry(&mut self, area: Rect, diff: &Diff, entry: Entry, holds_match: bool) {
        match entry {
            Entry::Heading(at) => {
                let section = &diff.sections()[at];
                let mut spans = self.searched(&(diff.heading(section) + " "), |_| theme::HEADING);
                spans.extend(parts::counts(section.added, section.removed));
                spans.push(span(format!(" {}", "─".repeat(area.width.into())), theme::QUIET));
                put(self.buffer, area, spans);
            }
            Entry::Fold(fold) if holds_match => {
                let text = format!("{fold}, with a match: Enter opens them");
                put(self.buffer, area, [span(text, theme::MATCH)]);
            }
            Entry::Fold(fold) => put(self.buffer, area, [span(fold.to_string(), theme::QUIET)]),
            Entry::Line(..) | Entry::Pair(_) => {
                if matches!(entry, Entry::Pair(_)) {
                    for line in area.rows() {
                        let middle = parts::split_left(line, area.width.saturating_sub(1) / 2).1;
                        put(self.buffer, middle, [span("│", theme::QUIET)]);
                    }
                }
                for (area, row, side) in halves(area, entry) {
                    self.side(area, diff, row, side);
                }
            }
        }
    }

    /// A changed line takes its side's colour, but types and literals keep their own.
    fn side(&mut self, area: Rect, diff: &Diff, row: Row, side: Side) {
        let (marked, tint) = (diff.marked_line(row, side), theme::side(side));
        let style = |at, kind| match kind {
            _ if row.kind == RowKind::Same => theme::token(kind),
            _ if marked.is_changed(at) => tint.reversed(),
            TokenKind::Result => tint,
            _ => tint.patch(theme::token(kind)),
        };
        put(self.buffer, area, [span(row.sign(side), tint.bold())]);
        let mut pieces = pieces(diff, row, side, area.width);
        pieces.truncate(area.height.into());
        if let Some(last) = pieces.last_mut() {
            last.end = marked.line.text.len();
        }
        for (piece, line) in pieces.into_iter().zip(parts::split_left(area, SIGN_WIDTH).1.rows()) {
            let line = match piece.start {
                0 => self.origin(line, if side == Side::After { diff.origin(row) } else { None }),
                _ => parts::split_left(line, SIGN_WIDTH).1,
            };
            self.scrolled(line, self.tokens(&marked.line, piece, style));
        }
    }

    fn source(&mut self, area: Rect, page: &Page, line: usize, position: usize, is_selected: bool) {
        let Some((_, listing)) = page.scene.source() else { return };
        let (numbers, text) = parts::split_left(area, NUMBER_WIDTH);
        let listed = &listing.lines[position];
        put(self.buffer, numbers, [span(format!("{:>4}", listed.position.line), theme::QUIET)]);
        let is_comment =
            listed.statements.is_empty() && page.text(line).trim_start().starts_with("//");
        let style = if is_selected {
            theme::STRONG
        } else if is_comment {
            theme::QUIET
        } else {
            theme::PLAIN
        };
        for (piece, row) in source_rows(page, line, area.width).iter().zip(text.rows()) {
            put(self.buffer, row, self.searched(piece, |_| style));
        }
    }

    fn listed(
        &mut self,
        area: Rect,
        page: &Page,
        (position, indent): (usize, usize),
        link: Option<usize>,
    ) {
        let instruction = &page.code()[position];
        let line = page.scene.printer().line(instruction);
        let mut spans =
            self.tokens(&line, 0..line.text.len(), |at, kind| match theme::token(kind) {
                style if link == Some(at) => style.reversed(),
                style => style,
            });
        spans.insert(0, Span::raw(" ".repeat(indent)));
        let spot = Spot::after(page.site_at(position));
        let logged = page.scene.is_logged(spot).then(|| page.scene.label_of(spot));
        let inlined = || instruction.origin().map(|id| page.scene.origin_name(id));
        let area = self.origin(area, logged.or_else(inlined));
        self.scrolled(area, spans);
    }

    /// Names the function that a line was inlined from, and returns the area that is left.
    fn origin(&mut self, area: Rect, name: Option<String>) -> Rect {
        let Some(name) = name else { return area };
        let width = origin_width(&name, area.width);
        parts::put_right(
            self.buffer,
            area,
            vec![Span::raw(" "), parts::cell(name, width, theme::QUIET.italic())],
        )
    }

    fn tokens(
        &self,
        line: &Line,
        bytes: Range<usize>,
        style: impl Fn(usize, TokenKind) -> Style,
    ) -> Vec<Span<'static>> {
        self.searched(&line.text[bytes.clone()], |offset| {
            let byte = bytes.start + offset;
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
