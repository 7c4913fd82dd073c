//! The README's picture. `SPVSECT_UPDATE=1 cargo test picture -- --ignored` writes it anew.

use std::fmt::Write;
use std::fs;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use super::in_repository;
use super::journeys::amber;

const CELL: (usize, usize) = (9, 18);
const BACKGROUND: &str = "#16181d";

fn colour(cell: &Cell) -> &'static str {
    match cell.fg {
        Color::Red => "#f47067",
        Color::Green => "#6bc46d",
        Color::Yellow => "#daaa3f",
        Color::Blue => "#6cb6ff",
        Color::Magenta => "#dcbdfb",
        Color::Cyan => "#56d4dd",
        _ => "#d1d7e0",
    }
}

/// Fonts leave gaps in borders, so these are drawn: a path from the cell's centre, and its width.
fn stroke(symbol: &str) -> Option<(&'static str, usize)> {
    Some(match symbol {
        "│" => ("m0-9v18", 1),
        "┃" => ("m0-9v18", 3),
        "─" => ("m-4.5 0h9", 1),
        "╭" => ("m0 9v-4.5q0-4.5 4.5-4.5", 1),
        "╮" => ("m0 9v-4.5q0-4.5-4.5-4.5", 1),
        "╰" => ("m0-9v4.5q0 4.5 4.5 4.5", 1),
        "╯" => ("m0-9v4.5q0 4.5-4.5 4.5", 1),
        _ => return None,
    })
}

fn write_run(svg: &mut String, run: &[Cell], (x, y): (usize, usize)) -> std::fmt::Result {
    let has = |modifier| run[0].modifier.contains(modifier);
    let (mut ink, opacity) =
        (colour(&run[0]), if has(Modifier::DIM) { " opacity='.55'" } else { "" });
    if let Some((path, width)) = stroke(run[0].symbol()) {
        let paths = (0..run.len()).map(|at| format!("M{}.5 {}{path}", x + at * CELL.0 + 4, y + 9));
        let paths: String = paths.collect();
        return writeln!(
            svg,
            "<path d='{paths}' fill='none' stroke='{ink}' stroke-width='{width}'{opacity}/>"
        );
    }
    if has(Modifier::REVERSED) {
        let (width, height) = (run.len() * CELL.0, CELL.1);
        writeln!(svg, "<rect x='{x}' y='{y}' width='{width}' height='{height}' fill='{ink}'/>")?;
        ink = BACKGROUND;
    }
    // Each glyph is placed by itself, so that any font keeps to the grid.
    let glyphs = || run.iter().map(Cell::symbol).enumerate().filter(|(_, symbol)| *symbol != " ");
    let places: Vec<_> = glyphs().map(|(at, _)| (x + at * CELL.0).to_string()).collect();
    let text =
        glyphs().map(|it| it.1).collect::<String>().replace('&', "&amp;").replace('<', "&lt;");
    let weight = if has(Modifier::BOLD) { " font-weight='bold'" } else { "" };
    match places.join(" ") {
        places if places.is_empty() => Ok(()),
        places => writeln!(
            svg,
            "<text x='{places}' y='{}' fill='{ink}'{weight}{opacity}>{text}</text>",
            y + 14
        ),
    }
}

fn to_svg(buffer: &Buffer) -> String {
    let (columns, rows) = (usize::from(buffer.area.width), usize::from(buffer.area.height));
    let (width, height) = ((columns + 2) * CELL.0, (rows + 1) * CELL.1);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-size='15' \
         font-family='DejaVu Sans Mono,Menlo,Consolas,monospace'>\n<rect width='{width}' \
         height='{height}' rx='8' fill='{BACKGROUND}'/>\n"
    );
    let look = |cell: &Cell| (cell.style(), stroke(cell.symbol()));
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let mut x = CELL.0;
        for run in cells.chunk_by(|a, b| look(a) == look(b)) {
            write_run(&mut svg, run, (x, row * CELL.1 + CELL.1 / 2)).unwrap();
            x += run.len() * CELL.0;
        }
    }
    svg + "</svg>\n"
}

#[test]
#[ignore = "needs spirv-opt 2023.1"]
fn with_recent_tools_the_picture_comes_from_the_real_screen() {
    let mut user = amber(Some(24));
    user.resize(132, 30).press("HP!").sees("◀ wrong").sees("-rows").sees("✓");
    let svg = to_svg(user.terminal.backend().buffer());
    assert!(svg.contains("OpSNegate") && svg.contains("invocation("));
    if std::env::var_os("SPVSECT_UPDATE").is_some() {
        fs::write(in_repository("docs/screen.svg"), svg).unwrap();
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn the_readme_shows_the_real_first_screen() {
    let options = fs::read_to_string(in_repository("options/blur.yaml")).unwrap();
    let mut user = super::User::launch(&super::blur(), Some(&options), |launch| {
        launch.settings.spirv_val = None;
        launch.step = Some(2);
    });
    user.resize(112, 22);
    let readme = fs::read_to_string(in_repository("README.md")).unwrap();
    let screen = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let cells =
        String::from_iter(user.terminal.backend().buffer().content.iter().map(Cell::symbol));
    for line in screen.lines() {
        assert!(cells.contains(line), "the screen lacks\n{line}");
    }
}
