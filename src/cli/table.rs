//! Aligned columns.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::host::text::printable;

/// A longer cell pushes only its own row to the right.
const WIDEST_COLUMN: usize = 60;

/// A title that starts with `>` marks a column that is aligned to the right.
pub fn write_table<const N: usize>(
    out: &mut impl Write,
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    heading: Style,
) -> io::Result<()> {
    let header = titles.map(|title| title.trim_start_matches('>').to_owned());
    let rows: Vec<[String; N]> = [header]
        .into_iter()
        .chain(rows.map(|row| row.map(|cell| printable(&cell).into_owned())))
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width())
            .filter(|&width| width <= WIDEST_COLUMN)
            .max()
            .unwrap_or(0)
    });
    for (position, row) in rows.iter().enumerate() {
        let cells = row.iter().zip(widths).zip(titles).map(|((cell, width), title)| {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if title.starts_with('>') { padding + cell } else { format!("{cell}{padding}") }
        });
        let style = if position == 0 { heading } else { Style::new() };
        writeln!(out, "{style}{}{style:#}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
