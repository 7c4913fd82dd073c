//! The source pane.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::parts::{self, span};
use super::theme;
use crate::tui::overlay::Tone;
use crate::tui::shader::Viewer;

/// The pointer, a line's number and a space.
const MARGIN: u16 = 7;

pub fn draw(buffer: &mut Buffer, area: Rect, viewer: &Viewer) {
    let excerpt = match viewer.source.excerpt(viewer.nearest_spot(), area.height.into()) {
        Ok(excerpt) => excerpt,
        Err(why) => {
            let inside =
                parts::frame(buffer, area, "Source", Vec::new(), false).inner(Margin::new(1, 0));
            return parts::put_lines(
                buffer,
                inside,
                parts::wrap(&[Tone::Quiet.says(why)], inside.width),
            );
        }
    };
    let inside = parts::frame(buffer, area, &excerpt.title, Vec::new(), false);
    let (mut rows, mut current) = (Vec::<Line>::new(), 0..0);
    for (number, text) in &excerpt.lines {
        let (is_current, first) = (*number == excerpt.current, rows.len());
        let style = if is_current { theme::WARNING.bold() } else { theme::PLAIN };
        for piece in parts::wrap(&[Tone::Plain.says(text)], inside.width.saturating_sub(MARGIN)) {
            let is_first = rows.len() == first;
            let number = if is_first { format!("{number:>5} ") } else { "    ↪ ".to_owned() };
            let pointer = parts::pointer(is_current && is_first);
            rows.push(Line::from(vec![
                pointer,
                span(number, theme::QUIET),
                span(piece.to_string(), style),
            ]));
        }
        if is_current {
            current = first..rows.len();
        }
    }
    let above = usize::from(inside.height).saturating_sub(current.len()) / 2;
    parts::put_lines(buffer, inside, rows.into_iter().skip(current.start.saturating_sub(above)));
}
