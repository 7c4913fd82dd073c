//! Lays a diff out as screen lines, with unchanged runs folded.

use std::fmt;

use rustc_hash::FxHashSet;

use super::{Diff, Row, RowKind, Side};
use crate::host::wording::counted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Each run of changes shows its removed lines, then its added ones.
    #[default]
    Unified,
    SideBySide,
}

/// Unchanged rows that are not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fold {
    section: u32,
    start: u32,
    pub len: u32,
}

impl fmt::Display for Fold {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "⋯ {}", counted(self.len as usize, "unchanged line"))
    }
}

/// One screen line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The start of the section at this position in [`Diff::sections`].
    Heading(usize),
    Fold(Fold),
    /// In the unified layout, one side of a row. An unchanged row shows its later side.
    Line(Row, Side),
    /// In the side-by-side layout, a whole row.
    Pair(Row),
}

#[derive(Clone, Debug)]
pub struct ViewOptions {
    pub layout: Layout,
    /// The unchanged rows kept on each side of a change; `usize::MAX` folds nothing.
    pub context: usize,
    /// Folds to show in full, from an earlier view with the same context.
    pub opened: FxHashSet<Fold>,
}

impl Default for ViewOptions {
    fn default() -> Self {
        Self { layout: Layout::Unified, context: 3, opened: FxHashSet::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct View {
    pub entries: Vec<Entry>,
    /// Positions in `entries`, rising: a section's first change, and each after a long enough gap.
    pub hunks: Vec<usize>,
}

impl Diff {
    pub fn view(&self, options: &ViewOptions) -> View {
        let mut view = View::default();
        for (position, section) in self.sections.iter().enumerate() {
            view.entries.push(Entry::Heading(position));
            view.push_section(&section.rows(position, 0).collect::<Vec<_>>(), options);
        }
        view
    }

    /// The rows that a fold of this diff hides.
    pub fn folded(&self, fold: Fold) -> impl Iterator<Item = Row> {
        let section = fold.section as usize;
        self.sections[section].rows(section, fold.start).take(fold.len as usize)
    }
}

impl View {
    fn push_section(&mut self, rows: &[Row], options: &ViewOptions) {
        let is_same = |row: &Row| row.kind == RowKind::Same;
        let (mut done, mut starts_hunk) = (0, true);
        for run in rows.chunk_by(|one, next| is_same(one) == is_same(next)) {
            if is_same(&run[0]) {
                let kept = |is_edge| if is_edge { 0 } else { options.context };
                let (head, tail) = (kept(done == 0), kept(done + run.len() == rows.len()));
                self.push_unchanged(run, done, (head, tail), options);
                starts_hunk |= run.len() > 2 * options.context.min(ViewOptions::default().context);
            } else {
                if std::mem::take(&mut starts_hunk) {
                    self.hunks.push(self.entries.len());
                }
                self.push_rows(run, &Side::BOTH, options.layout);
            }
            done += run.len();
        }
    }

    /// `rows` start at the `start`-th of their section, and keep `head` and `tail` in sight.
    fn push_unchanged(
        &mut self,
        rows: &[Row],
        start: usize,
        (head, tail): (usize, usize),
        options: &ViewOptions,
    ) {
        let hidden = rows.len().saturating_sub(head).saturating_sub(tail);
        // A fold takes a line itself, so hiding one row would gain nothing.
        let fold = (hidden > 1).then(|| Fold {
            section: rows[0].section,
            start: (start + head) as u32,
            len: hidden as u32,
        });
        match fold.filter(|fold| !options.opened.contains(fold)) {
            Some(fold) => {
                self.push_rows(&rows[..head], &[Side::After], options.layout);
                self.entries.push(Entry::Fold(fold));
                self.push_rows(&rows[head + hidden..], &[Side::After], options.layout);
            }
            None => self.push_rows(rows, &[Side::After], options.layout),
        }
    }

    fn push_rows(&mut self, rows: &[Row], sides: &[Side], layout: Layout) {
        if layout == Layout::SideBySide {
            return self.entries.extend(rows.iter().map(|&row| Entry::Pair(row)));
        }
        for &side in sides {
            let shown = rows.iter().filter(|row| row.has(side));
            self.entries.extend(shown.map(|&row| Entry::Line(row, side)));
        }
    }
}
