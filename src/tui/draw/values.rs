//! The column of values beside the code, and the line that tells the cursor's value in full.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::Span;

use super::parts::{self, span};
use super::theme;
use crate::ir::spirv::Op;
use crate::trace::{Moment, Reading, Recording};
use crate::tui::overlay::{Remark, Tone};
use crate::tui::shader::{Beside, Page, Problem, Spot, Viewer};

/// The rule, a space, and a word.
const NARROWEST: u16 = 14;

/// Parts a pane into its code and its values. At the edge of a wide pane they would be far away.
pub fn split(area: Rect, viewer: &mut Viewer, page: &Page) -> (Rect, Rect) {
    if !viewer.values.is_on {
        return (area, Rect::default());
    }
    let mut cursor = viewer.cursor;
    let in_sight =
        cursor.show(area, page.lines.len()).filter_map(|(at, _)| beside(viewer, page, at));
    let needed = in_sight.map(|it| {
        let length =
            |reading: Option<Reading>| reading.map_or(0, |it| it.brief().chars().count() + 3);
        length(it.was) + length(it.value).max(10) + it.problem.map_or(0, |it| it.label().len() + 3)
    });
    let needed = needed.max().unwrap_or(0).min(area.width.into()) as u16;
    viewer.value_width = viewer.value_width.max(needed).max(NARROWEST);
    let most = if viewer.is_side_by_side() {
        u16::MAX
    } else if page.is_source {
        96
    } else {
        76
    };
    parts::split_left(area, (area.width - viewer.value_width.min(area.width * 3 / 8)).min(most))
}

/// A listing also tells what its instruction gave before the step.
pub fn beside(viewer: &Viewer, page: &Page, line: usize) -> Option<Beside> {
    viewer.values.traces()?;
    let [before, after] = viewer.sites_on(line);
    let twin = || if page.subject.is_some() { page.scene.twin(Spot::after(after?)) } else { None };
    viewer.values.beside([before.or_else(twin), after])
}

fn style_of(reading: &Reading) -> Style {
    if reading.is_undefined() || reading.has_nan() { theme::BAD.bold() } else { theme::PLAIN }
}

/// `code` is where the line was drawn.
pub fn draw(buffer: &mut Buffer, code: Rect, column: Rect, beside: Option<&Beside>) {
    let row = Rect { y: code.y, height: code.height, ..column };
    row.rows().for_each(|it| parts::put(buffer, it, [span("│", theme::QUIET)]));
    let Some(beside) = beside else { return };
    if !beside.has_run {
        buffer.set_style(code, theme::QUIET.fg(Color::Reset).not_bold());
    }
    let mut area = parts::split_left(parts::split_top(row, 1).0, 2).1;
    let mut spans: Vec<Span> = Vec::new();
    if let Some(was) = &beside.was {
        let both = usize::from(area.width).saturating_sub(3);
        let other = beside.value.as_ref().map_or(both, |it| it.brief().chars().count());
        let room = both.saturating_sub(other).max(both / 2);
        let text = was.brief();
        spans.push(parts::cell(&text, text.chars().count().min(room), theme::WARNING));
        spans.push(span(" → ", theme::QUIET));
    }
    let (text, mut style) = match &beside.value {
        Some(value) => (value.brief(), style_of(value)),
        None => (if beside.was.is_some() { "not run" } else { "" }.to_owned(), theme::QUIET),
    };
    if beside.was.is_some() {
        style = theme::WARNING.patch(style);
    }
    let used: usize = spans.iter().map(Span::width).sum();
    if let Some(problem) = beside.problem {
        let label = format!(" ◀ {}", problem.label());
        let fits = used + text.chars().count() + label.chars().count() <= area.width.into();
        let bare = if problem == Problem::ProbablyWrong { " ◀?" } else { " ◀" };
        let label = if fits && text != problem.label() { label } else { bare.to_owned() };
        let width = (used + text.chars().count() + label.chars().count()).min(area.width.into());
        area = parts::put_right(
            buffer,
            Rect { width: width as u16, ..area },
            vec![span(label, theme::BAD.bold())],
        );
    }
    spans.push(parts::cell(text, usize::from(area.width).saturating_sub(used), style));
    parts::put(buffer, area, spans);
}

/// ` of 1.0 and 2.0` for an operation. What only moves a value has nothing to add.
fn operands(page: &Page, spot: Spot, recording: &Recording, moment: Moment) -> String {
    let readings = recording.operands(moment).iter().filter_map(|&it| recording.reading(it));
    let texts = Vec::from_iter(readings.map(|reading| reading.to_string()));
    let computes = recording
        .instruction(moment)
        .is_some_and(|it| it.result().is_some() && !it.is_load() && !it.is(Op::FunctionCall));
    if texts.is_empty() || !computes || page.scene.is_logged(spot) {
        return String::new();
    }
    format!(" of {}", texts.join(" and "))
}

pub fn describe(viewer: &Viewer) -> Option<Remark> {
    if let Some(error) = viewer.values.failure() {
        return Some(Tone::Warning.says(format!("no values: {error}")));
    }
    let (spot, page) = (viewer.spot()?, viewer.page.as_ref()?);
    let beside = beside(viewer, page, viewer.cursor.row)?;
    let Some((recording, moment)) = viewer.values.execution(spot) else {
        let ran = viewer.values.traces()?.on(spot.side)?.moments(spot.site).len();
        let text = if ran > 0 {
            "not run in this round; ( and ) go to one in which it is"
        } else {
            "not run"
        };
        return (!beside.has_run).then(|| Tone::Quiet.says(text));
    };
    let was = beside.was.map(|it| format!("{it} → ")).unwrap_or_default();
    let mut facts = Vec::from_iter(beside.value.map(|value| format!("{was}{value}")));
    if page.is_source {
        let value = facts.pop().map(|value| format!(" = {value}")).unwrap_or_default();
        facts.push(format!(
            "{}{}{value}",
            page.scene.label_of(spot),
            operands(page, spot, recording, moment)
        ));
        facts.extend(
            viewer.parts().map(|(_, all, at)| format!("← → part {} of {}", at + 1, all.len())),
        );
    }
    if let (round, rounds @ 2..) = recording.round(moment) {
        facts.push(format!("round {} of {rounds}", round + 1));
    }
    let steps = recording.span();
    if !page.is_source
        && let Some(done) = moment.checked_sub(steps.start)
    {
        facts.push(format!("step {} of {}", done + 1, steps.len()));
    }
    facts.extend(recording.cut_short.clone());
    Some(Tone::Plain.says(facts.join(" · ")))
}
