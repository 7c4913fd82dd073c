//! The large pane: the selected step's remarks, above its diff, a listing or its output.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::parts::{self, span};
use super::{code, output, theme};
use crate::tui::keys::Pane;
use crate::tui::shader::{Mode, ShaderScreen, Status};

fn title(shader: &ShaderScreen, good: Option<&str>) -> String {
    let (chain, viewer) = (&shader.steps.progress.chain, &shader.panes.viewer);
    let (number, all) =
        (chain.numbers[shader.steps.history.cursor()], chain.numbers[chain.numbers.len() - 1]);
    let step = match shader.steps.history.selected() {
        None => good.map_or("input".to_owned(), |good| format!("{good} → input")),
        Some(slot) if !slot.is_on => slot.step.to_string(),
        Some(_) if shader.steps.is_total && viewer.mode != Mode::Listing => {
            format!("total, {} → {number}/{all}", good.unwrap_or("input"))
        }
        Some(slot) => format!("{number}/{all} {}", slot.step),
    };
    match viewer.page.as_ref().and_then(|page| Some((page, page.subject?))) {
        _ if viewer.mode == Mode::Output => format!("Output · {step}"),
        Some((page, _)) if page.is_source => {
            let line = viewer.nearest_spot().and_then(|spot| page.scene.source_line(spot));
            let file =
                page.scene.source().map_or("", |(_, listing)| listing.file(line.unwrap_or(0)));
            let name = file.rsplit(['/', '\\']).next().filter(|name| !name.is_empty());
            format!("{} · {step}", name.unwrap_or("source"))
        }
        Some((page, subject))
            if viewer.mode == Mode::Listing || shader.steps.history.cursor() == 0 =>
        {
            let name = subject.map(|id| page.scene.module.globals.function_name(id));
            format!("{} · {step}", name.as_deref().unwrap_or("module scope"))
        }
        _ => step,
    }
}

pub fn draw(
    buffer: &mut Buffer,
    area: Rect,
    shader: &mut ShaderScreen,
    good: Option<&str>,
    is_coloured: bool,
) {
    let (status, mode) =
        (shader.steps.status(shader.steps.history.cursor()), shader.panes.viewer.mode);
    let is_current = shader.steps.is_current();
    let diff = shader.steps.progress.scene.as_ref().and_then(|scene| scene.diff.as_ref());
    let mut corner = match diff {
        _ if !is_current => vec![span("…", theme::QUIET)],
        Some(diff) if status.has_module() && mode != Mode::Output => {
            parts::counts(diff.added(), diff.removed())
        }
        _ => Vec::new(),
    };
    let values = &shader.panes.viewer.values;
    if values.is_on && mode != Mode::Output && shader.steps.progress.engine.replayed.is_none() {
        let state = if values.is_working() { " …" } else { "" };
        let gap = if corner.is_empty() { "" } else { "  " };
        corner.insert(
            0,
            span(format!("invocation {}{state}{gap}", values.invocation), theme::ACCENT),
        );
    }
    let is_only_renumbered = matches!(status, Status::Done(counts) if counts.is_changed);
    let inside =
        parts::frame(buffer, area, &title(shader, good), corner, shader.panes.focus == Pane::Code);
    let shows_code = shader.shows_code();
    let inside = draw_remarks(buffer, inside, shader, shows_code);
    shader.panes.viewer.cursor.area = Rect::default();
    if !shows_code {
        return;
    }
    if mode == Mode::Output {
        return output::draw(buffer, inside, shader, is_coloured);
    }
    if shader.panes.viewer.page.as_ref().is_some_and(|it| it.lines.is_empty()) && is_current {
        let text = if is_only_renumbered && !shader.steps.is_total {
            " Only the numbering or the order changed."
        } else {
            " Nothing changed."
        };
        parts::put(buffer, inside, [span(text, theme::QUIET)]);
    }
    code::draw(buffer, inside, &mut shader.panes.viewer, shader.panes.focus == Pane::Code);
    // What is still shown of an earlier step must not pass for the selected one.
    if !is_current {
        buffer.set_style(inside, theme::QUIET);
    }
    parts::footnote(buffer, area, &code::position(&shader.panes.viewer), theme::QUIET);
}

/// Returns the area that is left.
fn draw_remarks(buffer: &mut Buffer, area: Rect, shader: &ShaderScreen, must_share: bool) -> Rect {
    let mut remarks = shader.remarks();
    let most = usize::from(if must_share { area.height / 3 } else { area.height }).max(2);
    remarks.truncate(most + 1);
    let mut lines = parts::wrap(&remarks, area.width.saturating_sub(2));
    if lines.is_empty() {
        return area;
    }
    if lines.len() > most {
        lines.truncate(most - 1);
        lines.push(Line::styled("… Enter on the step shows the rest", theme::QUIET));
    }
    let (top, rest) = parts::split_top(area, lines.len());
    parts::put_lines(buffer, top.inner(Margin::new(1, 0)), lines);
    let (rule, rest) = parts::split_top(rest, usize::from(must_share));
    parts::put(buffer, rule, [span("─".repeat(rule.width.into()), theme::QUIET)]);
    rest
}
