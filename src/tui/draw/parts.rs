//! The pieces that every pane is built from. Text from outside enters through [`span`] or [`wrap`].

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::theme;
use crate::host::text::printable;
use crate::tui::cursor::Cursor;
use crate::tui::overlay::Remark;

/// No screen is wider, and a module's strings can be far longer.
const LONGEST: usize = 2000;

pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    let text = text.as_ref();
    let end = text.char_indices().nth(LONGEST).map_or(text.len(), |(at, _)| at);
    Span::styled(printable(&text[..end]).into_owned(), style)
}

/// Text that fills exactly `width` columns, padded or cut with an ellipsis.
pub fn cell(text: impl AsRef<str>, width: usize, style: Style) -> Span<'static> {
    let mut text = span(text, style).content.into_owned();
    if text.width() > width {
        text.truncate(fitting(&text, width.saturating_sub(1)));
        if width > 0 {
            text.push('…');
        }
    }
    let padding = " ".repeat(width.saturating_sub(text.width()));
    Span::styled(text + &padding, style)
}

/// Like [`cell`], but cut in the middle, since names of one family differ at their end.
pub fn name_cell(name: &str, width: usize, style: Style) -> Span<'static> {
    telling_cell(name, 0, width, style)
}

/// Also keeps the word of the name in which, at a byte, it first differs from a similar one.
pub fn telling_cell(name: &str, differs_at: usize, width: usize, style: Style) -> Span<'static> {
    let name = span(name, style).content;
    if name.width() <= width {
        return cell(name, width, style);
    }
    let mut tail = fitting(&name, name.width() - width / 3);
    let mut head = fitting(&name, width.saturating_sub(name[tail..].width() + 1));
    if (head..tail).contains(&differs_at) && name.is_char_boundary(differs_at) {
        head = fitting(&name, width / 4);
        let starts_word = |&(at, letter): &(usize, char)| {
            (differs_at.saturating_sub(width / 4)..=differs_at).contains(&at)
                && !letter.is_lowercase()
        };
        tail = name.char_indices().rfind(starts_word).map_or(differs_at, |(at, _)| at).max(head);
    }
    cell(format!("{}…{}", &name[..head], &name[tail..]), width, style)
}

/// How many bytes of some text fit into a width.
fn fitting(text: &str, width: usize) -> usize {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, it)| {
        used += it.width().unwrap_or(0);
        used > width
    });
    overflow.map_or(text.len(), |(at, _)| at)
}

/// Breaks a line of text at spaces where it can. Its later pieces are indented as the first is.
pub fn break_line(text: &str, width: usize) -> Vec<String> {
    let text = printable(text.trim_end());
    let indent = (text.len() - text.trim_start_matches(' ').len()).min(width / 2);
    let (mut pieces, mut rest) = (Vec::new(), text.trim_start_matches(' '));
    loop {
        let fits = fitting(rest, (width - indent).max(2));
        let space = rest[..fits].rfind(' ').filter(|&at| at > 0 && fits < rest.len());
        let (piece, after) = rest.split_at(space.map_or(fits, |at| at + 1));
        pieces.push(" ".repeat(indent) + piece);
        rest = after;
        if rest.is_empty() {
            return pieces;
        }
    }
}

/// Breaks remarks into lines. The text of those with a label stays in its column.
pub fn wrap(remarks: &[Remark], width: u16) -> Vec<Line<'static>> {
    let labels = remarks.iter().filter_map(|remark| remark.label.as_ref());
    let column = labels.map(|label| label.width() + 2).max().unwrap_or(0).min((width / 3).into());
    let mut lines = Vec::new();
    for remark in remarks {
        let (column, mut label) = match &remark.label {
            Some(label) => (column, label.as_str()),
            None => (0, ""),
        };
        for paragraph in remark.text.trim_end().split('\n') {
            for piece in break_line(paragraph, usize::from(width) - column) {
                let label = cell(std::mem::take(&mut label), column, theme::STRONG);
                lines.push(Line::from(vec![label, Span::styled(piece, theme::tone(remark.tone))]));
            }
        }
    }
    lines
}

pub fn put(buffer: &mut Buffer, area: Rect, spans: impl IntoIterator<Item = Span<'static>>) {
    Line::from_iter(spans).render(area, buffer);
}

/// Puts spans at the right edge, and returns the area that is left.
pub fn put_right(buffer: &mut Buffer, area: Rect, spans: Vec<Span<'static>>) -> Rect {
    let line = Line::from(spans);
    let width = line.width().min(area.width.into()) as u16;
    line.render(Rect { x: area.right() - width, width, ..area }, buffer);
    Rect { width: area.width - width, ..area }
}

pub fn put_lines(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Line<'static>>) {
    lines.into_iter().zip(area.rows()).for_each(|(line, row)| line.render(row, buffer));
}

/// The first rows of an area, and the rest.
pub fn split_top(area: Rect, rows: usize) -> (Rect, Rect) {
    let height = rows.min(area.height.into()) as u16;
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}

pub fn split_left(area: Rect, columns: u16) -> (Rect, Rect) {
    let width = columns.min(area.width);
    (Rect { width, ..area }, Rect { x: area.x + width, width: area.width - width, ..area })
}

/// Draws a pane's border with a title and a corner, and returns its inside.
pub fn frame(
    buffer: &mut Buffer,
    area: Rect,
    title: &str,
    mut corner: Vec<Span<'static>>,
    has_focus: bool,
) -> Rect {
    let (border, heading) =
        if has_focus { (theme::ACCENT, theme::KEY) } else { (theme::QUIET, theme::PLAIN) };
    Block::bordered().border_type(BorderType::Rounded).border_style(border).render(area, buffer);
    let mut top = split_top(area.inner(Margin::new(1, 0)), 1).0;
    if !corner.is_empty() {
        corner = [vec![Span::raw(" ")], corner, vec![Span::raw(" ")]].concat();
        for it in corner.iter_mut() {
            it.style = Style::reset().patch(it.style);
        }
        top = put_right(buffer, top, corner);
    }
    let width = (span(title, heading).width() + 2).min(top.width.into());
    put(buffer, top, [cell(format!(" {title}"), width, Style::reset().patch(heading))]);
    area.inner(Margin::new(1, 1))
}

/// Writes into the bottom border of a pane.
pub fn footnote(buffer: &mut Buffer, pane: Rect, text: &str, style: Style) {
    if !text.is_empty()
        && let Some(bottom) = pane.inner(Margin::new(1, 0)).rows().next_back()
    {
        put_right(buffer, bottom, vec![span(format!(" {text} "), Style::reset().patch(style))]);
    }
}

/// Thickens the part of the right border that stands for the rows in sight.
pub fn scrollbar(buffer: &mut Buffer, cursor: &Cursor, len: usize) {
    let (area, height) = (cursor.area, usize::from(cursor.area.height));
    if len > height && height > 0 {
        let size = (height * height / len).max(1);
        let start = (cursor.top * (height - size)).div_ceil(len - height);
        for row in area.rows().skip(start).take(size) {
            buffer.cell_mut((area.right(), row.y)).map(|cell| cell.set_char('┃'));
        }
    }
}

/// The first column of a list's row.
pub fn pointer(is_selected: bool) -> Span<'static> {
    Span::styled(if is_selected { "▸" } else { " " }, theme::KEY)
}

pub fn highlight(buffer: &mut Buffer, row: Rect, has_focus: bool) {
    buffer.set_style(row, if has_focus { theme::SELECTED } else { theme::STRONG });
}

pub fn counts(added: usize, removed: usize) -> Vec<Span<'static>> {
    vec![span(format!("+{added}"), theme::GOOD), span(format!(" −{removed}"), theme::BAD)]
}
