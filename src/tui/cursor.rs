//! The selected row of a list, and the part of the list that is on the screen.

use std::ops::Range;

use ratatui::layout::{Position, Rect};

/// The rows kept in sight beyond the selected one.
const MARGIN: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Rows(isize),
    HalfPages(isize),
    First,
    Last,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub row: usize,
    pub top: usize,
    /// Where the rows were last drawn.
    pub area: Rect,
}

impl Cursor {
    fn height(&self) -> usize {
        usize::from(self.area.height).max(1)
    }

    pub fn go(&mut self, motion: Motion, len: usize) {
        let row = match motion {
            Motion::Rows(by) => self.row.saturating_add_signed(by),
            Motion::HalfPages(halves) => {
                let by = halves * self.height().div_ceil(2) as isize;
                self.top = self.top.saturating_add_signed(by);
                self.row.saturating_add_signed(by)
            }
            Motion::First => 0,
            Motion::Last => len,
        };
        self.row = row.min(len.saturating_sub(1));
    }

    /// Moves the text rather than the cursor, as a pager does.
    pub fn scroll(&mut self, by: isize, len: usize) {
        self.top = self.top.saturating_add_signed(by);
        self.go(Motion::Rows(by), len);
    }

    /// Selects a row and puts it near the top.
    pub fn reveal(&mut self, row: usize) {
        (self.row, self.top) = (row, row.saturating_sub(MARGIN + 1));
    }

    /// Selects a row, and scrolls only if it is out of sight.
    pub fn bring_into_sight(&mut self, row: usize) {
        if !(self.top..self.top + self.height()).contains(&row) {
            self.top = row.saturating_sub(self.height() / 2);
        }
        self.row = row;
    }

    /// Scrolls so that a row is the first in sight.
    pub fn put_on_top(&mut self, row: usize) {
        (self.row, self.top) = (row, row);
    }

    pub fn row_at(&self, position: Position) -> Option<usize> {
        self.area.contains(position).then(|| self.top + usize::from(position.y - self.area.y))
    }

    /// A click or a turn of the wheel. Says whether it was a click on the selected row.
    pub fn point(&mut self, position: Position, wheel: Option<isize>, len: usize) -> bool {
        if let Some(rows) = wheel {
            self.scroll(rows, len);
        }
        let clicked = self.row_at(position).filter(|&row| wheel.is_none() && row < len);
        clicked.is_some_and(|row| std::mem::replace(&mut self.row, row) == row)
    }

    /// The rows to draw in an area, each with its line of the screen.
    pub fn show(&mut self, area: Rect, len: usize) -> impl Iterator<Item = (usize, Rect)> + use<> {
        self.area = area;
        self.row = self.row.min(len.saturating_sub(1));
        let height = self.height();
        let margin = if self.row == self.top { 0 } else { MARGIN.min((height - 1) / 2) };
        let lowest = (self.row + margin + 1).saturating_sub(height);
        self.top = self.top.min(self.row.saturating_sub(margin)).max(lowest);
        self.top = self.top.min(len.saturating_sub(height));
        self.visible(len).zip(area.rows())
    }

    pub fn visible(&self, len: usize) -> Range<usize> {
        self.top.min(len)..(self.top + self.height()).min(len)
    }
}
