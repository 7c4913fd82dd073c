//! What a shader wrote: pictures in half-block cells, or values.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Color;

use super::parts::{self, span};
use super::theme;
use crate::host::wording::counted;
use crate::run::ComparedPictures;
use crate::tui::overlay::{Remark, Tone};
use crate::tui::shader::{Effect, ShaderScreen, StepOutput};
use crate::workload::Picture;

/// Without colour, brightness is shown by density.
const SHADES: [char; 5] = [' ', '░', '▒', '▓', '█'];

fn verdict(run: &StepOutput) -> Vec<Remark> {
    let mut remarks = vec![match &run.effect {
        Effect::Failed(error) => return vec![Tone::Bad.says(error)],
        Effect::Differs => Tone::Warning
            .says(format!("The output differs in {}.", counted(run.comparison.count, "value"))),
        Effect::Same if run.comparison.excused > 0 => {
            Tone::Warning.says("The output differs only where the shader leaves it to chance.")
        }
        Effect::Same => Tone::Good.says("The output is the same."),
        Effect::Ran if run.items.is_empty() => Tone::Plain.says("The shader writes nothing."),
        Effect::Ran => Tone::Plain.says("The shader ran."),
    }];
    if !run.pictures.is_empty() {
        remarks[0].text += " Click a pixel for its values.";
    }
    remarks.extend(run.doubts.iter().map(|doubt| Tone::Warning.says(doubt)));
    remarks
}

fn values(run: &StepOutput) -> Vec<Remark> {
    let mut remarks = vec![Tone::Quiet.says(&run.setup)];
    remarks.extend(run.comparison.first.iter().map(|it| Tone::Plain.says(it)));
    if let more @ 1.. = run.comparison.count - run.comparison.first.len() {
        remarks.push(Tone::Quiet.says(format!("and {more} more")));
    }
    if run.comparison.is_same() {
        for item in run.items.iter() {
            remarks.push(Tone::Plain.says(format!("{}: {}", item.name, item.size)));
            if run.pictures.is_empty() {
                for member in item.members.iter() {
                    let more = if member.count > member.first.len() as u64 { " …" } else { "" };
                    remarks.push(Tone::Quiet.says(format!(
                        "  {} = {}{more}",
                        member.name,
                        member.first.join(" ")
                    )));
                }
            }
        }
    }
    remarks
}

pub fn draw(buffer: &mut Buffer, area: Rect, shader: &mut ShaderScreen, is_coloured: bool) {
    let area = area.inner(Margin::new(1, 0));
    shader.panes.viewer.canvases.clear();
    let Some((scene_key, run)) = &shader.steps.progress.run else {
        return parts::put(buffer, area, [span("Running…", theme::QUIET)]);
    };
    let is_current = shader.steps.is_current() && shader.steps.progress.shows(*scene_key);
    let mut lines = parts::wrap(&verdict(run), area.width);
    if !is_current {
        lines = parts::wrap(&[Tone::Quiet.says("Running…")], area.width);
    }
    let (top, mut rest) = parts::split_top(area, lines.len());
    parts::put_lines(buffer, top, lines);
    if let Some(pictures) = run.pictures.get(shader.panes.viewer.picture).or(run.pictures.first()) {
        let canvases =
            draw_pictures(buffer, rest, pictures, run.effect != Effect::Ran, is_coloured);
        let used = canvases.iter().map(|it| it.bottom().saturating_sub(rest.y)).max();
        rest = parts::split_top(rest, used.unwrap_or(0).into()).1;
        shader.panes.viewer.canvases = canvases;
    }
    if is_current {
        let (lines, cursor) =
            (parts::wrap(&values(run), area.width), &mut shader.panes.viewer.output_text);
        cursor.row = cursor.row.min(lines.len().saturating_sub(rest.height.into()));
        cursor.area = rest;
        parts::put_lines(buffer, rest, lines.into_iter().skip(cursor.row));
    }
}

/// Lays the pictures out in the grid that makes them largest, and returns where each is.
fn draw_pictures(
    buffer: &mut Buffer,
    area: Rect,
    all: &ComparedPictures,
    compares: bool,
    is_coloured: bool,
) -> Vec<Rect> {
    let three =
        [("before", &all.reference), ("after", &all.suspect), ("difference", &all.difference)];
    let shown = if compares { &three[..] } else { &[(all.name.as_str(), &all.suspect)] };
    let (width, height) =
        (f64::from(all.suspect.width.max(1)), f64::from(all.suspect.height.max(1)));
    let scale_for = |columns: usize| {
        let across = ((usize::from(area.width) + 1) / columns).saturating_sub(1);
        let down = (usize::from(area.height) / shown.len().div_ceil(columns)).saturating_sub(1);
        (across as f64 / width).min(2.0 * down as f64 / height)
    };
    let columns =
        (1..=shown.len()).max_by(|&a, &b| scale_for(a).total_cmp(&scale_for(b))).unwrap_or(1);
    let across = (width * scale_for(columns)).max(1.0) as u16;
    let down = (height * scale_for(columns) / 2.0).max(1.0) as u16;
    let mut canvases = Vec::new();
    for (position, (label, picture)) in shown.iter().enumerate() {
        let x = area.x + (position % columns) as u16 * (across + 1);
        let y = area.y + (position / columns) as u16 * (down + 1);
        let (caption, canvas) =
            parts::split_top(Rect::new(x, y, across, down + 1).intersection(area), 1);
        parts::put(buffer, caption, [span(label, theme::STRONG)]);
        paint(buffer, canvas, picture, std::ptr::eq(*picture, &all.difference), is_coloured);
        canvases.push(canvas);
    }
    canvases
}

/// With `keeps_peaks`, a single bright pixel survives the shrinking.
pub fn paint(
    buffer: &mut Buffer,
    area: Rect,
    picture: &Picture,
    keeps_peaks: bool,
    is_coloured: bool,
) {
    let covered = |cell: usize, cells: usize, pixels: u32| {
        let start = cell * pixels as usize / cells;
        start..((cell + 1) * pixels as usize / cells).max(start + 1)
    };
    let sample = |x: usize, y: usize| {
        let (columns, rows) = (
            covered(x, area.width.into(), picture.width),
            covered(y, 2 * usize::from(area.height), picture.height),
        );
        let offsets =
            rows.flat_map(|row| columns.clone().map(move |it| row * picture.width as usize + it));
        let mut pixels = offsets.filter_map(|offset| picture.pixels.get(offset));
        let middle = pixels.clone().count() / 2;
        if keeps_peaks { pixels.max() } else { pixels.nth(middle) }.copied().unwrap_or_default()
    };
    for position in area.positions() {
        let (x, y) = (usize::from(position.x - area.x), usize::from(position.y - area.y));
        let [upper, lower] = [sample(x, 2 * y), sample(x, 2 * y + 1)];
        let colour = |[red, green, blue, _]: [u8; 4]| Color::Rgb(red, green, blue);
        let brightest = upper[..3].iter().chain(&lower[..3]).max().copied().unwrap_or(0);
        let shade = SHADES[usize::from(brightest) * SHADES.len() / 256];
        buffer[position]
            .set_char(if is_coloured { '▀' } else { shade })
            .set_fg(colour(upper))
            .set_bg(colour(lower));
    }
}
