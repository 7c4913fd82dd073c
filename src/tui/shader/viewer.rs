//! The code pane: what it shows, and where its cursor is.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::page::{Page, PageLine, PageOptions, PageSubject};
use super::scene::{Scene, Spot};
use super::search::Search;
use super::source_pane::SourcePane;
use super::values::{Now, Values};
use crate::diff::{Entry, Layout};
use crate::ir::{Id, Line, TokenKind};
use crate::tui::cursor::{Cursor, Motion};
use crate::tui::jobs::{Jobs, Waker};

/// The columns before each line, which hold the cursor.
const GUTTER: usize = 1;
const COLUMNS_PER_SCROLL: isize = 8;
/// More take too long to lay out or to name between two frames.
const MOST_LINES_AT_ONCE: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Diff,
    Listing,
    Output,
}

/// Where the cursor goes on a new page.
#[derive(Clone, Copy)]
pub(super) enum CursorTarget {
    Stay,
    /// The subject's section of a diff, or else the top.
    Subject,
    /// The folds that hide it are opened.
    Spot(Spot),
    /// Its line or its fold, at the same height on the screen.
    Keep(Spot),
}

/// Where a jump started.
pub(super) struct Bookmark {
    pub mode: Mode,
    pub subject: PageSubject,
    pub cursor: Cursor,
    pub link: usize,
    pub spot: Option<Spot>,
    pub now: Now,
}

pub struct Viewer {
    pub mode: Mode,
    pub(super) scene: Option<Arc<Scene>>,
    /// Absent while a job lays it out.
    pub page: Option<Arc<Page>>,
    pub cursor: Cursor,
    pub column: usize,
    /// Where each line in sight was last drawn. Some take several rows.
    pub placed: Vec<(usize, Rect)>,
    /// In a listing, which of the line's ids is selected.
    pub link: usize,
    /// In the source, which of its line's instructions is selected, if not the line's result.
    pub(super) part: Option<Spot>,
    pub subject: PageSubject,
    pub options: PageOptions,
    /// In the output, which image is shown, and where its pictures were last drawn.
    pub picture: usize,
    pub canvases: Vec<Rect>,
    /// In the output, the first line of text in sight.
    pub output_text: Cursor,
    pub search: Search,
    pub values: Values,
    /// The widest that the values in sight have been. It only grows, so the code stays still.
    pub value_width: u16,
    pub source: SourcePane,
    /// The job for a large page, and where the cursor goes once it is done.
    layout: Option<(Jobs<Page>, CursorTarget)>,
    waker: Waker,
    pub(super) trail: Vec<Bookmark>,
}

/// The tokens of a line that lead somewhere: its operands, then its type.
pub fn links(line: &Line) -> Vec<usize> {
    let mut links: Vec<_> = (0..line.tokens.len()).collect();
    links.retain(|&at| line.tokens[at].id.is_some() && line.tokens[at].kind != TokenKind::Result);
    links.sort_by_key(|&at| line.tokens[at].kind == TokenKind::Type);
    links
}

impl Viewer {
    pub fn new(waker: &Waker) -> Self {
        Self {
            mode: Mode::Diff,
            page: None,
            cursor: Cursor::default(),
            column: 0,
            placed: Vec::new(),
            link: 0,
            part: None,
            subject: None,
            options: PageOptions::default(),
            picture: 0,
            canvases: Vec::new(),
            output_text: Cursor::default(),
            search: Search::new(waker),
            values: Values::new(waker),
            value_width: 0,
            source: SourcePane::new(waker),
            scene: None,
            layout: None,
            waker: waker.clone(),
            trail: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.page.as_ref().map_or(0, |page| page.lines.len())
    }

    pub fn is_listing(&self) -> bool {
        self.page.as_ref().is_some_and(|page| page.subject.is_some())
    }

    pub fn is_side_by_side(&self) -> bool {
        !self.is_listing() && self.options.diff.layout == Layout::SideBySide
    }

    pub fn has_trail(&self) -> bool {
        !self.trail.is_empty()
    }

    /// The instruction under the cursor.
    pub fn spot(&self) -> Option<Spot> {
        if self.mode != Mode::Output { self.spot_on(self.cursor.row) } else { None }
    }

    /// On a line that shows none, the first that it hides, the next, or else the one before.
    pub fn nearest_spot(&self) -> Option<Spot> {
        let (page, row) = (self.page.as_ref()?, self.cursor.row);
        if let Some(PageLine::Folded(fold)) = page.lines.get(row) {
            return Some(Spot::after(page.site_at(fold.start)));
        }
        let reach = if page.is_source { page.lines.len() } else { row + 3 };
        (row..reach).chain(row.checked_sub(1)).find_map(|line| self.spot_on(line))
    }

    /// In a listing, the selected id of the cursor's line.
    pub fn linked_id(&self) -> Option<Id> {
        let line = self.page.as_ref()?.printed(self.cursor.row)?;
        line.tokens[*links(&line).get(self.link)?].id
    }

    /// Shows another module. A listing keeps its place, so that steps can be compared by eye.
    pub fn show(&mut self, scene: &Arc<Scene>, subject: PageSubject) {
        let is_same = self.is_listing() && self.subject == subject && self.lists(scene);
        (self.scene, self.subject) = (Some(scene.clone()), subject);
        self.options.diff.opened.clear();
        self.options.folds.forget_places();
        self.trail.clear();
        self.part = None;
        self.value_width = 0;
        self.lay_out(if is_same { CursorTarget::Stay } else { CursorTarget::Subject });
    }

    /// Keeps to the instruction under the cursor, where the other view has it.
    pub fn set_mode(&mut self, mode: Mode) {
        let (spot, was_listing) = (self.nearest_spot(), self.is_listing());
        self.mode = mode;
        let Some(scene) = self.scene.clone().filter(|it| self.lists(it) != was_listing) else {
            return;
        };
        match spot.and_then(|it| if was_listing { Some(it) } else { scene.nearest_after(it) }) {
            Some(spot) => {
                self.subject =
                    scene.subject_of(spot).or(if was_listing { self.subject } else { None });
                self.lay_out(CursorTarget::Spot(spot));
            }
            None => self.lay_out(CursorTarget::Subject),
        }
    }

    pub fn list(&mut self, function: Id) {
        let is_shown = self.page.as_ref().is_some_and(|it| it.subject == Some(Some(function)));
        (self.mode, self.subject) = (Mode::Listing, Some(function));
        if !is_shown {
            self.lay_out(CursorTarget::Subject);
        }
    }

    /// The input has no diff, so it is always listed.
    pub(super) fn lists(&self, scene: &Scene) -> bool {
        self.mode == Mode::Listing || scene.diff.is_none()
    }

    pub(super) fn lay_out(&mut self, cursor_target: CursorTarget) {
        let Some(scene) = self.scene.clone() else { return };
        let (options, lists, subject) = (self.options.clone(), self.lists(&scene), self.subject);
        let length = |id| scene.table.get(id).map_or(0, |it| it.instructions);
        let lines = match &scene.diff {
            _ if lists && self.lists_source(&scene) => 0,
            Some(diff) if !lists => diff.added() + diff.removed(),
            _ if scene.has_printer() => subject.map_or(0, length),
            _ => scene.module.instruction_count(),
        };
        let make = move || {
            if lists {
                Page::listing(&scene, subject, &options)
            } else {
                Page::diff(&scene, &options)
            }
        };
        if lines < MOST_LINES_AT_ONCE {
            return self.land(Arc::new(make()), cursor_target);
        }
        let mut job = Jobs::new(&self.waker);
        job.spawn(move |_| make());
        (self.page, self.layout) = (None, Some((job, cursor_target)));
    }

    pub(super) fn land(&mut self, page: Arc<Page>, cursor_target: CursorTarget) {
        let is_new = self.page.as_ref().is_none_or(|old| !Arc::ptr_eq(old, &page));
        (self.page, self.layout) = (Some(page.clone()), None);
        let height = self.cursor.row.saturating_sub(self.cursor.top);
        let line = match cursor_target {
            CursorTarget::Spot(spot) | CursorTarget::Keep(spot) => page.line_of(spot),
            CursorTarget::Stay | CursorTarget::Subject => None,
        };
        if let CursorTarget::Spot(spot) | CursorTarget::Keep(spot) = cursor_target {
            self.part = line.and(Some(spot));
        }
        match (cursor_target, line) {
            (CursorTarget::Stay, _) => {}
            (CursorTarget::Spot(_), Some(line)) => {
                if is_new {
                    self.cursor.top = usize::MAX / 2;
                }
                self.cursor.bring_into_sight(line);
                (self.column, self.link) = (0, 0);
                if self.open_fold() {
                    self.lay_out(cursor_target);
                }
            }
            (_, Some(line)) => {
                (self.cursor.row, self.cursor.top) = (line, line.saturating_sub(height))
            }
            (_, None) => {
                self.cursor
                    .put_on_top(self.subject.and_then(|id| page.heading_of(id)).unwrap_or(0));
                (self.column, self.link) = (0, 0);
            }
        }
    }

    /// Says whether the cursor is on a fold, which the next layout then shows.
    pub(super) fn open_fold(&mut self) -> bool {
        match (self.page.as_ref().and_then(|page| page.lines.get(self.cursor.row)), self.subject) {
            (Some(&PageLine::Diff(Entry::Fold(fold))), _) => self.options.diff.opened.insert(fold),
            (Some(PageLine::Folded(fold)), Some(function)) => {
                self.options.folds.toggle(function, fold.start);
                true
            }
            _ => false,
        }
    }

    /// Lays the page out anew after a change of options, and keeps the place.
    pub fn adjust(&mut self, change: impl FnOnce(&mut Self)) {
        let spot = self.nearest_spot();
        change(self);
        self.lay_out(spot.map_or(CursorTarget::Stay, CursorTarget::Keep));
    }

    pub fn toggle_layout(&mut self) {
        let is_unified = self.options.diff.layout == Layout::Unified;
        self.options.diff.layout = if is_unified { Layout::SideBySide } else { Layout::Unified };
    }

    /// Lists a function, or scrolls the diff to it.
    pub fn follow(&mut self, function: Id) {
        let is_new = self.subject.replace(function) != Some(function);
        match self.page.as_ref().and_then(|page| page.heading_of(function)) {
            Some(line) => self.cursor.put_on_top(line),
            None if is_new && self.scene.iter().any(|scene| self.lists(scene)) => {
                self.lay_out(CursorTarget::Subject)
            }
            None => {}
        }
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor.go(motion, self.len());
        (self.link, self.part) = (0, None);
    }

    pub fn go_sideways(&mut self, by: isize) {
        if self.is_source() {
            return self.go_to_part(by);
        }
        match self.page.as_ref().and_then(|page| page.printed(self.cursor.row)) {
            Some(line) => {
                let count = links(&line).len().max(1) as isize;
                self.link = (self.link as isize + by).rem_euclid(count) as usize;
            }
            None => self.column = self.column.saturating_add_signed(by * COLUMNS_PER_SCROLL),
        }
    }

    /// Selects the id at a column of the pane.
    pub fn point_at(&mut self, column: usize) {
        let Some(page) = &self.page else { return };
        let Some(line) = page.printed(self.cursor.row) else { return };
        let offset = (column + self.column).wrapping_sub(GUTTER + page.indent(self.cursor.row));
        let is_hit = |&token: &usize| line.tokens[token].span.contains(&offset);
        self.link = links(&line).iter().position(is_hit).unwrap_or(0);
    }

    /// Whether there is a stop in that direction.
    pub fn go_to_stop(&mut self, is_forward: bool) -> bool {
        let stops = self.page.as_ref().map_or(&[][..], |page| &page.stops);
        let next = neighbour(stops, self.cursor.row, is_forward);
        next.map(|line| self.cursor.reveal(line)).is_some()
    }

    pub fn matches(&self) -> Option<&[usize]> {
        self.search.matches(self.page.as_ref()?)
    }

    pub fn holds_match(&self, line: usize) -> bool {
        self.matches().is_some_and(|lines| lines.binary_search(&line).is_ok())
    }

    /// Whether a key that moves the cursor would come too early.
    pub fn is_unsettled(&self) -> bool {
        self.search.is_working() || self.layout.is_some()
    }

    pub fn is_working(&self) -> bool {
        self.is_unsettled() || self.values.is_working() || self.source.is_working()
    }

    /// Wraps around at either end.
    pub fn go_to_match(&mut self, is_forward: bool) {
        let lines = self.matches().unwrap_or_default();
        let wrapped = if is_forward { lines.first() } else { lines.last() };
        if let Some(line) = neighbour(lines, self.cursor.row, is_forward).or(wrapped.copied()) {
            self.cursor.reveal(line);
        }
    }

    pub fn advance(&mut self) {
        if let Some((page, cursor_target)) = self
            .layout
            .as_mut()
            .and_then(|(job, cursor_target)| Some((job.next()?, *cursor_target)))
        {
            self.land(Arc::new(page), cursor_target);
        }

        if self.search.advance(self.page.as_ref()) && !self.holds_match(self.cursor.row) {
            self.go_to_match(true);
        }
    }
}

fn neighbour(lines: &[usize], from: usize, is_forward: bool) -> Option<usize> {
    if is_forward {
        lines.get(lines.partition_point(|&it| it <= from)).copied()
    } else {
        lines[..lines.partition_point(|&it| it < from)].last().copied()
    }
}
