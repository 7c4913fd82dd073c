//! The lines above and below the panes.

use std::path::Path;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::parts::{cell, put, put_right, span};
use super::theme;
use crate::host::wording::counted;
use crate::tui::app::App;
use crate::tui::keys::{self, Action, Pane};
use crate::tui::overlay::{Remark, Tone};
use crate::tui::shader::{Mode, ShaderScreen};

fn file_name(path: &Path) -> String {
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
            (&shader.path, format!("  SPIR-V {major}.{minor}  hash {}", shader.hash))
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
        (Some(shader), _) => super::functions::describe(shader),
        (None, Some(folder)) => super::folder::describe(folder),
        (None, None) => Tone::Quiet.says(""),
    })
}

/// Most useful first, since those at the end give way on a narrow screen.
fn suggestions(shader: &ShaderScreen) -> Vec<Action> {
    use Action::*;
    let viewer = &shader.viewer;
    let mut actions = Vec::from_iter(shader.history.pending().next().map(|_| Step));
    actions.extend(match shader.focus {
        Pane::Functions => &[
            Nop,
            InlineNext,
            PickPass,
            Undo,
            Run,
            Bisect,
            Save,
            Search,
            InlineEvery,
            Tree,
            Sort,
            Listing,
            Write,
            NextPane,
        ][..],
        Pane::Steps => &[
            Step,
            Switch,
            Remove,
            HideUnchanged,
            Total,
            Run,
            Bisect,
            MoveDown,
            MoveUp,
            PickPass,
            Undo,
            Save,
            Write,
            NextPane,
        ],
        Pane::Code if viewer.mode == Mode::Output => {
            &[Run, NextStep, PreviousStep, Total, Zoom, NextPane]
        }
        Pane::Code if viewer.is_listing() => {
            &[Right, Open, Back, Listing, Search, Source, Zoom, NextPane]
        }
        Pane::Code => {
            &[NextHunk, SideBySide, Folds, Source, Total, Zoom, Search, Listing, NextStep, NextPane]
        }
    });
    actions.splice(..0, (viewer.search.is_active()).then_some(NextMatch));
    actions.retain(|&it| it != Back || viewer.has_trail());
    actions.dedup();
    actions
}

pub fn key_hints<'a>(hints: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Span<'static>> {
    let pair = |(key, label)| {
        [span(format!(" {key}"), theme::KEY), span(format!(" {label} "), theme::PLAIN)]
    };
    hints.into_iter().flat_map(pair).collect()
}

pub fn hints(buffer: &mut Buffer, area: Rect, app: &App) {
    use Action::*;
    let mut actions = match &app.shader {
        Some(shader) => suggestions(shader),
        None => vec![Open, Search, Mark, MarkAll, Nop, PickPass, Save, Bisect, Undo, Remove, Sort],
    };
    actions.splice(..0, (app.shader.is_some() && app.folder.is_some()).then_some(Escape));
    if let Some(hunt) = &app.hunt {
        actions = hunt.question.iter().flat_map(|_| [Good, Bad, Skip]).collect();
        actions.extend(hunt.question.iter().filter(|it| it.can_take_back).map(|_| TakeBack));
        actions.push(Escape);
    }
    let spans = |actions: &[Action]| {
        key_hints(actions.iter().filter_map(|&it| keys::hint(it, app.scope())))
    };
    let area = put_right(buffer, area, spans(&[Help, Quit]));
    while Line::from(spans(&actions)).width() > area.width.into() {
        actions.pop();
    }
    put(buffer, area, spans(&actions));
}
