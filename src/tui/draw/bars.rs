//! The line above the panes, and the notice below them.

use std::path::Path;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::parts::{cell, put, put_right, span};
use super::theme;
use crate::host::wording::counted;
use crate::tui::app::App;
use crate::tui::keys::Pane;
use crate::tui::overlay::{Remark, Tone};

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub fn header(buffer: &mut Buffer, area: Rect, app: &App) {
    let launch = &app.project.launch;
    let mut right = vec![span(if app.is_working() { " working… " } else { " " }, theme::QUIET)];
    right.extend(launch.options_path.iter().map(|it| span(file_name(it) + " ", theme::PLAIN)));
    right.extend(app.is_dirty().then(|| span("[modified] ", theme::WARNING)));
    let area = put_right(buffer, area, right);
    let (path, facts) = match (&app.shader, &app.folder) {
        (Some(shader), _) => {
            let (major, minor) = shader.original.version();
            let hash = shader.hash.map(|hash| format!("  hash {hash}")).unwrap_or_default();
            (&shader.path, format!("  SPIR-V {major}.{minor}{hash}"))
        }
        (None, folder) => {
            let count = folder.as_ref().map_or(0, |it| it.details.len());
            (&launch.input_path, format!("  {}", counted(count, "shader")))
        }
    };
    let name = span(format!(" {}", file_name(path)), theme::STRONG);
    let room = usize::from(area.width).saturating_sub(name.width());
    put(buffer, area, [name, cell(facts, room, theme::QUIET)]);
}

/// The latest message, or else more about the selection.
pub fn notice(app: &App) -> Remark {
    if app.has_backlog() {
        return Tone::Quiet.says("your keys wait for the work to finish; Esc drops them");
    }
    app.dialog.notice.clone().unwrap_or_else(|| match (&app.shader, &app.folder) {
        (Some(shader), _) if shader.focus == Pane::Steps => super::steps::describe(shader),
        (Some(shader), _) => {
            let value =
                super::values::describe(&shader.viewer).filter(|_| shader.focus == Pane::Code);
            value.unwrap_or_else(|| super::functions::describe(shader))
        }
        (None, Some(folder)) if app.hunt.is_none() => super::folder::describe(folder),
        (None, _) => Tone::Quiet.says(""),
    })
}
