//! Paints the state. All that it changes there is where lists are scrolled to and drawn.

mod bars;
mod code;
mod folder;
mod functions;
mod hunt;
mod main_pane;
mod output;
mod overlay;
mod parts;
mod steps;
mod theme;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Color;

use super::app::App;
use super::keys::Pane;
use super::shader::ShaderScreen;

const SMALLEST: (u16, u16) = (30, 10);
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
    match (&mut app.shader, &mut app.folder) {
        (Some(shader), _) => {
            let main = draw_lists(buffer, body, shader);
            match &app.hunt {
                Some(running) => hunt::draw(buffer, main, running),
                None => main_pane::draw(buffer, main, shader, is_coloured),
            }
        }
        (None, _) if app.hunt.is_some() => {
            app.hunt.iter().for_each(|it| hunt::draw(buffer, body, it))
        }
        (None, Some(screen)) => folder::draw(buffer, body, screen),
        (None, None) => {}
    }
    parts::put_lines(buffer, notice_area.inner(Margin::new(1, 0)), notice);
    let caret = overlay::draw(buffer, body, hints, app);
    if !is_coloured {
        buffer.content.iter_mut().for_each(|it| (it.fg, it.bg) = (Color::Reset, Color::Reset));
    }
    caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
}

/// Returns the area of the main pane.
fn draw_lists(buffer: &mut Buffer, area: Rect, shader: &mut ShaderScreen) -> Rect {
    let width =
        if shader.is_zoomed { 0 } else { (area.width / 8 * 3).clamp(37, 64).min(area.width / 2) };
    let [left, main] =
        Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area);
    // Each list gets what it needs, and at least half if both want more.
    let function_count = shader.progress.scene.as_ref().map_or(0, |it| it.table.functions().len());
    let for_functions = function_count.max(shader.functions.rows.len()) + 3;
    let (height, for_steps) = (usize::from(left.height), (shader.step_rows.len() + 2).max(6));
    let most = height.saturating_sub(for_steps).max(height / 2);
    let (upper, lower) = parts::split_top(left, for_functions.max(height / 3).min(most));
    shader.panes = [(Pane::Functions, upper), (Pane::Steps, lower), (Pane::Code, main)];
    if !shader.is_zoomed {
        functions::draw(buffer, upper, shader);
        steps::draw(buffer, lower, shader);
    }
    main
}
