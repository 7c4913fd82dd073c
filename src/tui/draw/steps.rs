//! The step list.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::parts::{self, put, span};
use super::theme;
use crate::host::wording::counted;
use crate::session::{StepError, ToolFault, Validity};
use crate::tui::keys::Pane;
use crate::tui::overlay::{Remark, Tone};
use crate::tui::shader::{Effect, ShaderScreen, Status};

fn failure(error: &StepError) -> &'static str {
    match error {
        StepError::Tool(failure) => match failure.fault {
            ToolFault::Crashed => "crashed",
            ToolFault::Hung => "hung",
            ToolFault::Unreadable => "unreadable",
            ToolFault::Refused => "failed",
        },
        _ => "failed",
    }
}

fn outcome(status: Status) -> Vec<Span<'static>> {
    let (text, style) = match status {
        Status::Done(counts) if counts.is_changed => {
            return parts::counts(counts.added, counts.removed);
        }
        Status::Done(_) => ("same", theme::QUIET),
        Status::Input => ("", theme::PLAIN),
        Status::Off => ("off", theme::QUIET),
        Status::Pending => ("pending", theme::QUIET),
        Status::NotAllowed(_) => ("allow?", theme::WARNING),
        Status::Unreached => ("not reached", theme::QUIET),
        Status::Working => ("…", theme::QUIET),
        Status::Failed(error) => (failure(error), theme::BAD.bold()),
    };
    vec![span(text, style)]
}

fn validity(validity: Option<&Validity>) -> Span<'static> {
    match validity {
        Some(Validity::Valid { .. }) => span(" ✓", theme::GOOD),
        Some(Validity::Invalid { .. }) => span(" ✗", theme::BAD.bold()),
        Some(Validity::Unchecked { .. }) => span(" ?", theme::WARNING),
        None => span(" ·", theme::QUIET),
    }
}

fn effect(effect: Option<&Effect>) -> Span<'static> {
    match effect {
        Some(Effect::Ran) => span(" ▪", theme::QUIET),
        Some(Effect::Same) => span(" =", theme::QUIET),
        Some(Effect::Differs) => span(" ≠", theme::SPECIAL.bold()),
        Some(Effect::Failed(_)) => span(" ↯", theme::BAD),
        None => Span::raw("  "),
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, shader: &mut ShaderScreen) {
    let (has_focus, count) = (shader.panes.focus == Pane::Steps, shader.steps.rows.len());
    let hidden = shader.steps.history.slots().len() + 1 - count;
    let suspects =
        shader.trial.suspects.iter().filter(|it| !it.is_final).find_map(|it| it.steps.as_ref());
    let corner = suspects
        .map(|it| counted(it.len(), "suspect"))
        .or(shader.steps.hides_unchanged.then(|| format!("{hidden} hidden")));
    let corner = corner.map(|text| span(text, theme::QUIET));
    let all = shader.steps.progress.chain.numbers.last().copied().unwrap_or(0);
    let inside =
        parts::frame(buffer, area, &format!("Steps {all}"), Vec::from_iter(corner), has_focus);
    for (row, line) in shader.steps.cursor.show(inside, count) {
        draw_row(buffer, line, shader, shader.steps.rows[row], all.to_string().len());
        if shader.steps.rows[row] == shader.steps.history.cursor() {
            parts::highlight(buffer, line, has_focus);
        }
    }
    parts::scrollbar(buffer, &shader.steps.cursor, count);
    if let Some(number) = shader.steps.progress.first_change() {
        parts::footnote(buffer, area, &format!("output first changes at {number}"), theme::SPECIAL);
    }
}

fn draw_row(buffer: &mut Buffer, line: Rect, shader: &ShaderScreen, cursor: usize, digits: usize) {
    let (progress, status) = (&shader.steps.progress, shader.steps.status(cursor));
    let number = progress.chain.numbers[cursor];
    let has_module = matches!(status, Status::Input | Status::Done(_));
    let has_remarks = matches!(status, Status::Done(counts) if counts.has_remarks);
    let mut right = vec![span(if has_remarks { " ! " } else { " " }, theme::WARNING)];
    let suspects =
        shader.trial.suspects.as_ref().and_then(|it| Some((it.is_final, it.steps.as_ref()?)));
    let verdict =
        suspects.map(|(is_final, places)| (is_final, places.binary_search(&cursor).is_ok()));
    right.extend(match verdict {
        Some((true, true)) => vec![span("BLAMED", theme::BAD.bold())],
        Some((false, true)) => vec![span("suspect", theme::WARNING.bold())],
        _ => outcome(status),
    });
    if has_module {
        right.push(validity(progress.validity(number)));
        right.extend(progress.effect(0).map(|_| effect(progress.effect(number))));
    }
    let left = parts::put_right(buffer, line, right);
    let style = match status {
        Status::Off => theme::QUIET.crossed_out(),
        _ if verdict == Some((false, true)) => theme::PLAIN,
        _ if verdict == Some((false, false)) => theme::QUIET,
        Status::Pending | Status::Unreached => theme::QUIET,
        Status::Done(counts) if !counts.is_changed => theme::QUIET,
        _ => theme::PLAIN,
    };
    let slot = shader.steps.history.slots().get(cursor.wrapping_sub(1));
    let label = slot.map_or("input".to_owned(), |slot| slot.step.to_string());
    let number = if matches!(status, Status::Off) { "-".to_owned() } else { number.to_string() };
    let rail = if cursor > shader.steps.history.pipeline_start() { "│" } else { " " };
    let spans = [
        parts::pointer(cursor == shader.steps.history.cursor()),
        span(format!("{number:>digits$}"), theme::QUIET),
        span(rail, theme::HEADING),
        parts::name_cell(&label, usize::from(left.width).saturating_sub(digits + 2), style),
    ];
    put(buffer, left, spans);
}

pub fn describe(shader: &ShaderScreen) -> Remark {
    let cursor = shader.steps.history.cursor();
    let mut facts =
        vec![shader.steps.history.selected().map_or("input".into(), |it| it.step.to_string())];
    if cursor > shader.steps.history.pipeline_start() {
        facts.push("in the pipeline".to_owned());
    }
    if let Status::Input | Status::Done(_) = shader.steps.status(cursor) {
        facts.push(
            match shader.steps.progress.validity(shader.steps.progress.chain.numbers[cursor]) {
                Some(Validity::Valid { environment }) => format!("valid for {environment}"),
                Some(Validity::Invalid { .. }) => "invalid; Enter shows why".to_owned(),
                Some(Validity::Unchecked { reason }) => format!("unchecked: {reason}"),
                None => "validating…".to_owned(),
            },
        );
    }
    Tone::Quiet.says(facts.join(" · "))
}
