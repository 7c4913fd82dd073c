//! The function list.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::parts::{self, cell, put, span};
use super::theme;
use crate::host::wording::counted;
use crate::ir::{FunctionSummary, IdSet, InlineControl, Linkage};
use crate::passes::name_list;
use crate::tui::keys::Pane;
use crate::tui::overlay::{Remark, Tone};
use crate::tui::shader::{FunctionRow, Mark, Order, Scene, ShaderScreen, has_ids_on_trial};

/// What the other columns take when entry point and linkage share one, and what a second adds.
const COLUMNS_WIDTH: usize = 25;
const LINKAGE_WIDTH: usize = 8;
/// With room for names of this length, the linkage gets its own column however long they are.
const AMPLE_NAME: usize = 40;

/// The width of a pane in which no name is cut.
pub fn wanted_width(scene: &Scene) -> u16 {
    (scene.longest_label.min(AMPLE_NAME) + COLUMNS_WIDTH + 2) as u16
}

pub fn short_stage(stage: &str) -> String {
    let short = match stage {
        "GLCompute" => "comp",
        "TessellationControl" => "tesc",
        "TessellationEvaluation" => "tese",
        other if other.starts_with("RayGen") => "rgen",
        other if other.starts_with("ClosestHit") => "rchit",
        other if other.starts_with("AnyHit") => "rahit",
        other if other.starts_with("Intersection") => "rint",
        other => other.get(..4).unwrap_or(other),
    };
    short.to_lowercase()
}

fn stage(function: &FunctionSummary) -> Option<String> {
    let short = short_stage(&function.entry_points.first()?.stage());
    Some(short + if function.entry_points.len() > 1 { "+" } else { "" })
}

fn linkage(function: &FunctionSummary) -> &'static str {
    match function.linkage {
        Linkage::Internal if function.dead => "dead",
        Linkage::Internal if !function.entry_points.is_empty() => "-",
        other => other.into(),
    }
}

fn mark(
    shader: &ShaderScreen,
    scene: &Scene,
    suspects: Option<&IdSet>,
    function: &FunctionSummary,
) -> Span<'static> {
    let is_kept =
        || shader.steps.kept.iter().any(|it| scene.table.matches(it).ids == [function.id]);
    let (text, style) = match scene.marks.get(&function.id) {
        _ if suspects.is_some_and(|it| it.contains(&function.id)) => {
            if shader.trial.suspects.iter().any(|it| it.is_final) {
                ("BLAMED", theme::BAD.bold())
            } else {
                ("?", theme::WARNING.bold())
            }
        }
        Some(Mark::Nop) => ("NOP", theme::BAD),
        Some(Mark::Inline) => ("INLINE", theme::SPECIAL),
        Some(Mark::DontInline) => ("NOINL", theme::WARNING),
        Some(Mark::Keep) => ("KEEP", theme::GOOD),
        None if is_kept() => ("KEEP", theme::GOOD),
        None => ("", theme::PLAIN),
    };
    cell(text, 6, style)
}

fn label(row: FunctionRow, name: String, is_tree: bool, width: usize) -> String {
    if !is_tree {
        return name;
    }
    let handle = row.is_open.map_or('·', |is_open| if is_open { '▾' } else { '▹' });
    let call = row.site.map(|site| format!(" %{}", site.call)).unwrap_or_default();
    format!("{}{handle}{name}{call}", " ".repeat(row.depth.min(width / 3)))
}

pub fn draw(buffer: &mut Buffer, area: Rect, shader: &mut ShaderScreen) {
    let (has_focus, list) = (shader.panes.focus == Pane::Functions, &shader.panes.functions);
    let Some(scene) = shader.steps.scene() else {
        parts::frame(buffer, area, "Functions", Vec::new(), has_focus);
        return;
    };
    let is_tree = list.is_tree && list.query.is_empty();
    let corner = match list.order {
        _ if !list.query.is_empty() => format!("{} found", list.rows.len()),
        _ if !list.found.is_empty() => format!("/{}", list.found),
        _ if list.first.is_some() => counted(list.first.iter().flatten().count(), "suspect"),
        _ if is_tree => "call tree".to_owned(),
        Order::File => String::new(),
        order => format!("by {order:?}").to_lowercase(),
    };
    let corner = Vec::from_iter((!corner.is_empty()).then(|| span(corner, theme::QUIET)));
    let title = format!("Functions {}", scene.table.functions().len());
    let inside = parts::frame(buffer, area, &title, corner, has_focus);
    let (heading, body) = parts::split_top(inside, 1);
    let is_wide = usize::from(inside.width)
        >= scene.longest_label.clamp(13, AMPLE_NAME) + COLUMNS_WIDTH + LINKAGE_WIDTH;
    let columns = |entry: &str, linkage: &str, size: &str, uses: &str| {
        let flags = if is_wide {
            vec![cell(entry, 6, theme::ACCENT), cell(linkage, 8, theme::QUIET)]
        } else if is_tree {
            Vec::new()
        } else if entry != "-" {
            vec![cell(entry, 6, theme::ACCENT)]
        } else {
            vec![cell(linkage.replace("internal", "-"), 6, theme::QUIET)]
        };
        [vec![Span::raw(" ")], flags, vec![Span::raw(format!(" {size:>4} {uses:>4}"))]].concat()
    };
    let names = parts::put_right(
        buffer,
        heading,
        columns(if is_wide { "entry" } else { "kind" }, "linkage", "size", "uses"),
    );
    put(buffer, names, [Span::raw(" mark   name")]);
    buffer.set_style(heading, theme::QUIET.fg(ratatui::style::Color::Reset));

    let count = shader.panes.functions.rows.len();
    let suspects =
        if has_ids_on_trial(&shader.steps) { shader.trial.suspects.as_ref() } else { None };
    let suspects = suspects.and_then(|it| it.functions.as_ref());
    for (at, line) in shader.panes.functions.cursor.show(body, count) {
        let row = shader.panes.functions.rows[at];
        let Some(function) = scene.table.get(row.function) else { continue };
        if let Some(code) = row.inlined.and_then(|at| scene.inlined.get(&row.function)?.get(at)) {
            let (is_selected, size) =
                (at == shader.panes.functions.cursor.row, code.instructions.to_string());
            let left = parts::put_right(
                buffer,
                line,
                columns("-", if is_wide { "inlined" } else { "inl." }, &size, "-"),
            );
            let name = parts::name_cell(
                &code.name,
                usize::from(left.width).saturating_sub(10),
                theme::PLAIN.italic(),
            );
            put(buffer, left, [parts::pointer(is_selected), span("       ↳ ", theme::QUIET), name]);
            if is_selected {
                parts::highlight(buffer, line, has_focus);
            }
            continue;
        }
        let uses =
            if function.call_sites == 0 { "-".into() } else { function.call_sites.to_string() };
        let entry = stage(function).unwrap_or("-".into());
        let right = columns(&entry, linkage(function), &function.instructions.to_string(), &uses);
        let left = parts::put_right(buffer, line, right);
        let (is_selected, width) =
            (at == shader.panes.functions.cursor.row, usize::from(left.width).saturating_sub(8));
        let changed = if scene.sections.contains_key(&function.id) { "•" } else { " " };
        let is_cleared =
            shader.panes.functions.first.as_ref().is_some_and(|it| !it.contains(&function.id));
        let style = if function.dead || is_cleared { theme::QUIET } else { theme::PLAIN };
        let name = scene.function_label(function);
        let text = label(row, name.clone(), is_tree, width);
        let differs_at =
            scene.differs_at.get(&function.id).map_or(0, |at| at + text.find(&name).unwrap_or(0));
        let name = parts::telling_cell(&text, differs_at, width, style);
        let mark = mark(shader, &scene, suspects, function);
        put(buffer, left, [parts::pointer(is_selected), mark, span(changed, theme::WARNING), name]);
        if is_selected {
            parts::highlight(buffer, line, has_focus);
        }
    }
    parts::scrollbar(buffer, &shader.panes.functions.cursor, count);
}

/// What the columns have no room for.
pub fn describe(shader: &ShaderScreen) -> Remark {
    let scene = shader.steps.progress.scene.as_ref();
    let found =
        scene.and_then(|it| Some((it, it.table.get(shader.panes.functions.selected()?.function)?)));
    let Some((scene, function)) = found else { return Tone::Quiet.says("") };
    let inlined = shader
        .panes
        .functions
        .selected()
        .and_then(|row| scene.inlined.get(&row.function)?.get(row.inlined?));
    if let Some(code) = inlined {
        return Tone::Quiet.says(format!("{}, inlined in {}", code.name, function.name));
    }
    let name = Some(scene.function_label(function)).filter(|it| *it != function.name);
    let mut facts =
        vec![format!("%{} {}", function.id, name.as_ref().unwrap_or(&function.full_name))];
    facts.extend(
        function
            .entry_points
            .iter()
            .take(4)
            .map(|it| format!("{} entry point {}", it.stage(), it.name)),
    );
    let flags = [
        (function.entry_points.is_empty(), function.linkage.into()),
        (function.inline_control == InlineControl::Inline, "Inline"),
        (function.inline_control == InlineControl::DontInline, "DontInline"),
        (function.opaque, "opaque arguments"),
        (function.dead, "dead"),
    ];
    facts.extend(flags.into_iter().filter(|it| it.0).map(|(_, flag): (_, &str)| flag.to_owned()));
    if function.call_sites > 0 {
        let callers = name_list(&scene.module, &function.callers);
        facts.push(format!("{} from {callers}", counted(function.call_sites, "call")));
    }
    Tone::Quiet.says(facts.join(" · "))
}
