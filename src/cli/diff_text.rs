//! A diff on the terminal: unified and coloured, or as counts.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::listing;
use crate::diff::{Diff, Painter, Plain, Row, RowKind, Side, TextOptions};
use crate::host::wording::counted;
use crate::ir::TokenKind;

/// Longer titles do not push the other counts to the right.
const TITLE_COLUMN: usize = 48;

pub fn write_diff(
    out: &mut impl Write,
    diff: &Diff,
    options: TextOptions,
    coloured: bool,
) -> io::Result<()> {
    if coloured {
        diff.write_unified(out, options, &Colours)
    } else {
        diff.write_unified(out, options, &Plain)
    }
}

/// Each section's counts, then their sum.
pub fn write_stat(out: &mut impl Write, diff: &Diff, coloured: bool) -> io::Result<()> {
    let titles: Vec<_> = diff.sections().iter().map(|section| diff.title(section)).collect();
    let width = titles.iter().map(|title| title.width()).max().unwrap_or(0).min(TITLE_COLUMN);
    let [red, green] =
        [Side::Before, Side::After].map(|side| if coloured { tint(side) } else { Style::new() });
    for (section, title) in diff.sections().iter().zip(titles) {
        let padding = " ".repeat(width.saturating_sub(title.width()));
        let (added, removed) = (section.added, section.removed);
        let fate = section.fate();
        writeln!(out, "{title}{padding}  {green}+{added}{green:#} {red}-{removed}{red:#}{fate}")?;
    }
    writeln!(out, "{} added, {} removed", counted(diff.added(), "line"), diff.removed())
}

fn tint(side: Side) -> Style {
    match side {
        Side::Before => AnsiColor::Red.on_default(),
        Side::After => AnsiColor::Green.on_default(),
    }
}

/// Only the terminal's own palette, so that light and dark themes both work.
struct Colours;

impl Painter for Colours {
    fn heading(&self, out: &mut impl Write, text: &str) -> io::Result<()> {
        let style = AnsiColor::Blue.on_default().bold().underline();
        write!(out, "{style}{text}{style:#}")
    }

    fn aside(&self, out: &mut impl Write, text: &str) -> io::Result<()> {
        let style = listing::token_style(TokenKind::Comment);
        write!(out, "{style}{text}{style:#}")
    }

    fn code(&self, out: &mut impl Write, diff: &Diff, row: Row, side: Side) -> io::Result<()> {
        let marked = diff.marked_line(row, side);
        let (line, base) = (&marked.line, tint(side));
        if row.kind == RowKind::Same {
            out.write_all(row.sign(side).as_bytes())?;
            return listing::write_line(out, line, true);
        }
        write!(out, "{base}{}", row.sign(side))?;
        for (position, token) in line.tokens.iter().enumerate() {
            let (gap, text) = (if position == 0 { "" } else { " " }, line.text_of(token));
            let style = match token.kind {
                _ if marked.is_changed(position) => Style::new().invert(),
                TokenKind::Opcode => Style::new().bold(),
                _ => {
                    write!(out, "{gap}{text}")?;
                    continue;
                }
            };
            write!(out, "{gap}{style}{text}{style:#}{base}")?;
        }
        write!(out, "{base:#}")
    }
}
