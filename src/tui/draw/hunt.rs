//! A running bisect: its phase, what it has found, and its question.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::parts::{self, span};
use super::theme;
use crate::bisect::Progress;
use crate::ir::Token;
use crate::tui::hunt::Hunt;
use crate::tui::overlay::Tone;

fn judge(hunt: &Hunt) -> String {
    let choice = &hunt.settings.judge;
    match choice.command() {
        _ if hunt.starts_application => "through the application".to_owned(),
        Some(line) => format!("{} {line}", choice.kind.name),
        None => choice.kind.label.to_owned(),
    }
}

fn gauge(progress: &Progress, width: usize) -> [Line<'static>; 3] {
    let filled = width * progress.done / (progress.done + progress.left).max(1);
    [
        Line::from(span(progress.phase.to_string(), theme::STRONG)),
        Line::from(vec![
            span("━".repeat(filled), theme::KEY),
            span("─".repeat(width - filled), theme::QUIET),
        ]),
        Line::from(span(progress.counts(), theme::QUIET)),
    ]
}

pub fn draw(buffer: &mut Buffer, area: Rect, hunt: &Hunt) {
    let title = format!("Bisect · {}", judge(hunt));
    let inside = parts::frame(buffer, area, &title, Vec::new(), true).inner(Margin::new(1, 0));
    let mut lines =
        Vec::from_iter(hunt.progress.iter().flat_map(|it| gauge(it, inside.width.into())));
    if let Some(asked) = &hunt.question {
        lines.push(Line::default());
        lines.push(Line::styled("Does this candidate show the bug?", theme::WARNING.bold()));
        lines.extend(parts::wrap(&[Tone::Plain.says(&asked.instructions)], inside.width));
    }
    lines.push(Line::default());
    if hunt.question.is_none() && !hunt.reproducer.is_empty() {
        lines.push(Line::styled("The smallest reproducer so far", theme::HEADING));
        lines.extend(hunt.reproducer.iter().take(inside.height.into()).map(|line| {
            let token = |it: &Token| span(format!("{} ", line.text_of(it)), theme::token(it.kind));
            Line::from_iter(line.tokens.iter().map(token))
        }));
    }
    let room = usize::from(inside.height).saturating_sub(lines.len());
    let log = parts::wrap(&hunt.log[hunt.log.len().saturating_sub(room)..], inside.width);
    let scrolled = log.len().saturating_sub(room);
    parts::put_lines(buffer, inside, lines.into_iter().chain(log.into_iter().skip(scrolled)));
}
