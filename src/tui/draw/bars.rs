//! The line above the panes, and the notice below them.

use std::path::Path;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::parts::{name_cell, put, put_right, span};
use super::theme;
use crate::host::wording::counted;
use crate::tui::app::App;
use crate::tui::keys::Pane;
use crate::tui::overlay::{Remark, Tone};
use crate::tui::shader::ShaderScreen;

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub fn header(buffer: &mut Buffer, area: Rect, app: &App) {
    let launch = &app.screens.project.launch;
    let mut right = vec![span(if app.is_working() { " working… " } else { " " }, theme::QUIET)];
    right.extend(launch.options_path.iter().map(|it| span(file_name(it) + " ", theme::PLAIN)));
    if app.screens.is_dirty() {
        right.push(span("[modified] ", theme::WARNING));
    }
    let area = put_right(buffer, area, right);
    let (mut path, mut facts) = (&launch.input_path, Vec::new());
    match (&app.screens.shader, &app.screens.folder, &app.screens.application) {
        (Some(shader), ..) => {
            let (major, minor) = shader.original.version();
            path = &shader.path;
            facts.push(inputs(shader));
            if shader.real.is_none() {
                facts.push(span(format!("  SPIR-V {major}.{minor}"), theme::QUIET));
                facts.extend(shader.hash.map(|hash| span(format!("  hash {hash}"), theme::QUIET)));
            }
        }
        (None, _, Some(application)) => {
            facts.push(span(format!("  {}", application.caption()), theme::PLAIN))
        }
        (None, folder, None) => {
            let count = folder.as_ref().map_or(0, |it| it.details.len());
            facts.push(span(format!("  {}", counted(count, "shader")), theme::QUIET));
        }
    }
    // The first fact stays whole, and the others give way.
    let (name, room) = (span(file_name(path), theme::STRONG), usize::from(area.width));
    let width = name.width().min(room.saturating_sub(facts[0].width() + 1).max(room / 4));
    let mut spans = vec![Span::raw(" "), name_cell(&name.content, width, theme::STRONG)];
    let mut used = width + 1;
    for (position, fact) in facts.into_iter().enumerate() {
        used += fact.width();
        if position == 0 || used <= room {
            spans.push(fact);
        }
    }
    put(buffer, area, spans);
}

fn inputs(shader: &ShaderScreen) -> Span<'static> {
    let (text, style) = match (&shader.real, shader.provenance.source) {
        (Some(_), _) if shader.provenance.is_changed => {
            ("real inputs, changed".to_owned(), theme::WARNING)
        }
        (Some(real), _) => (format!("real inputs: {}", real.moment), theme::GOOD),
        (None, None) => ("…".to_owned(), theme::QUIET),
        (None, Some(source)) => match source.warning() {
            Some(warning) if shader.panes.viewer.values.is_on => {
                (warning.to_owned(), theme::WARNING)
            }
            warning => (warning.unwrap_or("given inputs").to_owned(), theme::QUIET),
        },
    };
    span(format!("  {text}"), style)
}

/// The latest message, or else more about the selection.
pub fn notice(app: &App) -> Remark {
    if app.has_waiting_keys {
        return Tone::Quiet.says("your keys wait for the work to finish; Esc drops them");
    }
    app.dialog.notice.clone().unwrap_or_else(|| match (&app.screens.shader, &app.screens.folder) {
        (Some(shader), _) if shader.panes.focus == Pane::Steps => super::steps::describe(shader),
        (Some(shader), _) => {
            let value = if shader.panes.focus == Pane::Code {
                super::values::describe(&shader.panes.viewer)
            } else {
                None
            };
            value.unwrap_or_else(|| super::functions::describe(shader))
        }
        (None, Some(folder)) if app.hunt.is_none() => match &app.screens.application {
            Some(application) => super::application::describe(application, folder),
            None => super::folder::describe(folder),
        },
        (None, _) => Tone::Quiet.says(""),
    })
}
