//! The list of a folder's shaders.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::parts::{self, cell, put, span};
use super::theme;
use crate::tui::folder::{Column, FolderScreen};
use crate::tui::overlay::{Remark, Tone};

/// Hash, stage, entry points, size and rules.
fn columns(texts: [&str; 5], is_wide: bool) -> Vec<Span<'static>> {
    let [hash, stage, entry, size, rules] = texts;
    let widths = if is_wide { [16, 24, 12] } else { [9, 7, 6] };
    vec![
        cell(format!(" {hash}"), 18, theme::QUIET),
        cell(stage, widths[0], theme::ACCENT),
        cell(format!(" {entry}"), widths[1], theme::PLAIN),
        Span::raw(format!(" {size:>7} ")),
        cell(rules, widths[2], theme::SPECIAL),
    ]
}

fn details(screen: &FolderScreen, file: usize, is_wide: bool) -> Vec<Span<'static>> {
    let details = match &screen.details[file] {
        Some(Ok(details)) => details,
        Some(Err(_)) => return vec![span(" unreadable ", theme::BAD)],
        None => return columns(["…", "", "", "", ""], is_wide),
    };
    let rules = rules(screen, file);
    let (hash, size) = (details.hash.to_string(), details.bytes.to_string());
    columns([&hash, &details.stages, &details.entry_points, &size, &rules], is_wide)
}

pub fn rules(screen: &FolderScreen, file: usize) -> String {
    let numbers = screen.known(file).into_iter().flat_map(|it| &it.rules).map(usize::to_string);
    let edited = screen.changes.contains_key(&file).then(|| "new".to_owned());
    edited.into_iter().chain(numbers).collect::<Vec<_>>().join(",")
}

pub fn mark(screen: &FolderScreen, file: usize) -> Span<'static> {
    span(if screen.marked.contains(&file) { "● " } else { "  " }, theme::WARNING)
}

/// Draws the list's border, and returns its inside.
pub fn frame(buffer: &mut Buffer, area: Rect, screen: &FolderScreen, has_focus: bool) -> Rect {
    let read = screen.details.iter().flatten().count();
    let facts = [
        (read < screen.details.len(), format!("{read} read")),
        (!screen.query.is_empty(), format!("/{}", screen.query)),
        (!screen.marked.is_empty(), format!("{} marked", screen.marked.len())),
        (screen.order != Column::File, format!("by {:?}", screen.order).to_lowercase()),
    ];
    let facts: Vec<_> = facts.into_iter().filter(|it| it.0).map(|it| it.1).collect();
    let corner = Vec::from_iter((!facts.is_empty()).then(|| span(facts.join(" · "), theme::PLAIN)));
    parts::frame(buffer, area, &format!("Shaders {}", screen.rows.len()), corner, has_focus)
}

pub fn draw(buffer: &mut Buffer, area: Rect, screen: &mut FolderScreen) {
    let inside = frame(buffer, area, screen, true);
    let (is_wide, (heading, body)) = (inside.width >= 120, parts::split_top(inside, 1));
    let left = parts::put_right(
        buffer,
        heading,
        columns(["hash", "stage", "entry", "size", "rules"], is_wide),
    );
    put(buffer, left, [Span::raw("   file")]);
    buffer.set_style(heading, theme::QUIET.fg(ratatui::style::Color::Reset));
    for (row, line) in screen.cursor.show(body, screen.rows.len()) {
        let (file, is_selected) = (screen.rows[row], row == screen.cursor.row);
        let left = parts::put_right(buffer, line, details(screen, file, is_wide));
        let name = screen.folder.files[file].to_string_lossy();
        let name = parts::name_cell(&name, usize::from(left.width).saturating_sub(3), theme::PLAIN);
        put(buffer, left, [parts::pointer(is_selected), mark(screen, file), name]);
        if is_selected {
            parts::highlight(buffer, line, true);
        }
    }
    parts::scrollbar(buffer, &screen.cursor, screen.rows.len());
}

pub fn describe(screen: &FolderScreen) -> Remark {
    match screen.selected().map(|file| (&screen.folder.files[file], &screen.details[file])) {
        None if screen.details.is_empty() => {
            Tone::Quiet.says("the application has created no shader")
        }
        None => Tone::Quiet.says("no shader matches; Esc lists them all"),
        Some((_, Some(Err(error)))) => Tone::Bad.says(error),
        Some(_) if !screen.marked.is_empty() => Tone::Quiet
            .says("p gives the marked shaders a pass; w saves any without steps as stubbed"),
        Some((file, _)) => Tone::Quiet.says(file.display()),
    }
}
