//! Paints the state. All that it changes there is where lists are scrolled to and drawn.
//!
//! `draw` divides the screen, and each file paints one pane into ratatui's buffer. Only the rows in
//! sight are formatted, so a frame costs the same for any size of module.
//!
//! Nothing here starts a job or waits for one. What is not known yet is drawn as pending.

mod application;
mod bars;
mod code;
mod dumps;
mod folder;
mod functions;
mod hints;
mod hunt;
mod main_pane;
mod output;
mod overlay;
pub(super) mod parts;
mod source;
mod steps;
mod theme;
mod values;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::style::Color;

use super::app::App;
use super::keys::Pane;
use super::shader::{Mode, ShaderScreen};

pub use dumps::draw_dumps;

const SMALLEST: (u16, u16) = (30, 10);
/// Below this width the lists go above the code, which then has every column.
const SIDE_BY_SIDE: u16 = 110;
/// From this width of the main pane on, the source goes beside the code.
const SOURCE_BESIDE: u16 = 150;
const MOST_NOTICE_LINES: usize = 3;

pub fn draw(frame: &mut Frame, app: &mut App, is_coloured: bool) {
    let (area, buffer) = (frame.area(), frame.buffer_mut());
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        return parts::put(buffer, area, [parts::span("Too small; q quits", theme::PLAIN)]);
    }
    let mut notice = parts::wrap(&[bars::notice(app)], area.width - 2);
    notice.truncate(if app.dialog.notice.is_some() { MOST_NOTICE_LINES } else { 1 });
    let heights = [1, 0, notice.len() as u16, 1]
        .map(|rows| if rows == 0 { Constraint::Fill(1) } else { Constraint::Length(rows) });
    let [header, body, notice_area, hints] = Layout::vertical(heights).areas(area);
    bars::header(buffer, header, app);
    let good = app.screens.project.launch.good.as_ref().map(|(path, _)| bars::file_name(path));
    match (&mut app.screens.shader, &mut app.screens.folder) {
        (Some(shader), _) => {
            let main = draw_lists(buffer, body, shader);
            match &app.hunt {
                Some(running) => hunt::draw(buffer, main, running),
                None => {
                    let main = draw_source(buffer, main, shader);
                    main_pane::draw(buffer, main, shader, good.as_deref(), is_coloured)
                }
            }
        }
        (None, _) if app.hunt.is_some() => {
            app.hunt.iter().for_each(|it| hunt::draw(buffer, body, it))
        }
        (None, Some(screen)) => match &mut app.screens.application {
            Some(running) => application::draw(buffer, body, running, screen, is_coloured),
            None => folder::draw(buffer, body, screen),
        },
        (None, None) => {}
    }
    parts::put_lines(buffer, notice_area.inner(Margin::new(1, 0)), notice);
    let caret = overlay::draw(buffer, body, hints, app);
    finish(frame, caret, is_coloured);
}

fn finish(frame: &mut Frame, caret: Option<Position>, is_coloured: bool) {
    if !is_coloured {
        for it in frame.buffer_mut().content.iter_mut() {
            (it.fg, it.bg) = (Color::Reset, Color::Reset);
        }
    }
    if let Some(caret) = caret {
        frame.set_cursor_position(caret);
    }
}

/// Returns what is left of the main pane.
fn draw_source(buffer: &mut Buffer, main: Rect, shader: &ShaderScreen) -> Rect {
    let viewer = &shader.panes.viewer;
    if !viewer.source.is_open || viewer.mode == Mode::Output || viewer.is_source() {
        return main;
    }
    let (code, pane) = if main.width >= SOURCE_BESIDE {
        parts::split_left(main, main.width * 3 / 5)
    } else {
        parts::split_top(
            main,
            usize::from(main.height - (main.height / 3).max(5).min(main.height / 2)),
        )
    };
    source::draw(buffer, pane, &shader.panes.viewer);
    code
}

/// The areas of the function list, the step list and the main pane.
fn arrange(area: Rect, shader: &ShaderScreen) -> [Rect; 3] {
    let is_narrow = area.width < SIDE_BY_SIDE;
    if shader.panes.is_zoomed || is_narrow && shader.panes.focus == Pane::Code {
        return [Rect::default(), Rect::default(), area];
    }
    let function_count =
        shader.steps.progress.scene.as_ref().map_or(0, |it| it.table.functions().len());
    let for_functions = function_count.max(shader.panes.functions.rows.len()) + 3;
    let for_names = shader.steps.progress.scene.as_deref().map_or(0, functions::wanted_width);
    let (height, for_steps) = (usize::from(area.height), (shader.steps.rows.len() + 2).max(6));
    if is_narrow {
        let (lists, main) =
            parts::split_top(area, for_functions.max(for_steps).min((height * 3 / 7).max(4)));
        // The steps give way to long names for as long as there are none.
        let most =
            if shader.steps.rows.len() > 1 { lists.width * 3 / 5 } else { lists.width * 3 / 4 };
        let (functions, steps) = parts::split_left(lists, for_names.clamp(lists.width / 2, most));
        return [functions, steps, main];
    }
    let share = if shader.panes.viewer.values.is_on { area.width / 4 } else { area.width / 8 * 3 };
    let most = if shader.panes.viewer.values.is_on { area.width / 3 } else { area.width / 2 };
    let (lists, main) = parts::split_left(area, share.clamp(37, 64).max(for_names.min(most)));
    // Each list gets what it needs, and at least half if both want more.
    let most = height.saturating_sub(for_steps).max(height / 2);
    let (functions, steps) = parts::split_top(lists, for_functions.max(height / 3).min(most));
    [functions, steps, main]
}

/// Returns the area of the main pane.
fn draw_lists(buffer: &mut Buffer, area: Rect, shader: &mut ShaderScreen) -> Rect {
    let [upper, lower, main] = arrange(area, shader);
    shader.panes.areas = [(Pane::Functions, upper), (Pane::Steps, lower), (Pane::Code, main)];
    if !upper.is_empty() {
        functions::draw(buffer, upper, shader);
        steps::draw(buffer, lower, shader);
    }
    main
}
