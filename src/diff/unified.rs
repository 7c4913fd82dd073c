//! A diff as unified text.

use std::io::{self, Write};

use rayon::prelude::*;

use super::{Diff, Entry, Row, RowKind, Side, ViewOptions};
use crate::ir::IdMap;

/// The lines that one thread prints at a time.
const PIECE: usize = 2048;

#[derive(Clone, Copy, Debug)]
pub struct TextOptions {
    /// The unchanged lines kept on each side of a change.
    pub context: usize,
    /// Whether code is preceded by the source line that it came from.
    pub source: bool,
}

impl Default for TextOptions {
    fn default() -> Self {
        Self { context: ViewOptions::default().context, source: false }
    }
}

/// Decorates the pieces of the text. None of them holds a line break.
pub trait Painter: Sync {
    fn heading(&self, out: &mut impl Write, text: &str) -> io::Result<()>;
    /// A fold, a source line or an origin.
    fn aside(&self, out: &mut impl Write, text: &str) -> io::Result<()>;
    /// One side of a row, with its sign.
    fn code(&self, out: &mut impl Write, diff: &Diff, row: Row, side: Side) -> io::Result<()>;
}

pub struct Plain;

impl Painter for Plain {
    fn heading(&self, out: &mut impl Write, text: &str) -> io::Result<()> {
        out.write_all(text.as_bytes())
    }

    fn aside(&self, out: &mut impl Write, text: &str) -> io::Result<()> {
        out.write_all(text.as_bytes())
    }

    fn code(&self, out: &mut impl Write, diff: &Diff, row: Row, side: Side) -> io::Result<()> {
        out.write_all(row.sign(side).as_bytes())?;
        out.write_all(diff.line(row, side).text.as_bytes())
    }
}

impl Row {
    /// The two columns that start a line.
    pub fn sign(self, side: Side) -> &'static str {
        match (self.kind, side) {
            (RowKind::Same, _) => "  ",
            (_, Side::Before) => "- ",
            (_, Side::After) => "+ ",
        }
    }
}

impl Diff {
    /// The unified diff without colour; [`Self::of_functions`] narrows it.
    pub fn to_text(&self, options: TextOptions) -> String {
        let mut bytes = Vec::new();
        // Writing to memory cannot fail.
        let _ = self.write_unified(&mut bytes, options, &Plain);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn write_unified(
        &self,
        out: &mut impl Write,
        options: TextOptions,
        painter: &impl Painter,
    ) -> io::Result<()> {
        let view = self.view(&ViewOptions { context: options.context, ..ViewOptions::default() });
        if options.source || view.entries.len() <= PIECE {
            // Whether a source line is shown depends on the lines before it.
            return self.write_entries(out, &view.entries, options.source, painter);
        }
        // Printing is most of the work. Batches bound the text that waits in memory.
        for batch in view.entries.chunks(PIECE * 32) {
            let pieces = batch.par_chunks(PIECE).map(|entries| {
                let mut piece = Vec::with_capacity(entries.len() * 48);
                self.write_entries(&mut piece, entries, false, painter).map(|()| piece)
            });
            for piece in pieces.collect::<Vec<_>>() {
                out.write_all(&piece?)?;
            }
        }
        Ok(())
    }

    fn write_entries(
        &self,
        out: &mut impl Write,
        entries: &[Entry],
        with_source: bool,
        painter: &impl Painter,
    ) -> io::Result<()> {
        let mut origins = IdMap::default();
        let mut shown_source = None;
        for &entry in entries {
            match entry {
                Entry::Heading(position) => {
                    painter.heading(out, &self.heading(&self.sections[position]))?;
                    shown_source = None;
                }
                Entry::Fold(fold) => {
                    painter.aside(out, &format!("  {fold}"))?;
                    shown_source = None;
                }
                Entry::Line(row, side) => {
                    if let Some(source) = with_source.then(|| self.source(row, side)).flatten()
                        && shown_source.replace(source) != Some(source)
                    {
                        painter.aside(out, &format!("  ; {source}"))?;
                        out.write_all(b"\n")?;
                    }
                    painter.code(out, self, row, side)?;
                    if side == Side::After
                        && let Some(id) = self.origin_id(row)
                    {
                        let note = || format!("  ; from {}", self.origin_name(id));
                        painter.aside(out, origins.entry(id).or_insert_with(note))?;
                    }
                }
                Entry::Pair(_) => continue,
            }
            out.write_all(b"\n")?;
        }
        Ok(())
    }
}
