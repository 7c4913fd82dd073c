//! The code pane: what it shows, and where its cursor is.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::page::{self, Page, PageLine, Subject};
use super::scene::Scene;
use super::search::Search;
use crate::diff::{Entry, Layout, Side, ViewOptions};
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
enum CursorTarget {
    Stay,
    /// The subject's section of a diff, or else the top.
    Subject,
    Stop(usize),
    Instruction(usize),
}

/// Where a jump started.
struct Bookmark {
    mode: Mode,
    subject: Subject,
    cursor: Cursor,
    link: usize,
}

pub struct Viewer {
    pub mode: Mode,
    scene: Option<Arc<Scene>>,
    /// Absent while a job lays it out.
    pub page: Option<Arc<Page>>,
    pub cursor: Cursor,
    pub column: usize,
    /// Where each line in sight was last drawn. Some take several rows.
    pub placed: Vec<(usize, Rect)>,
    /// In a listing, which of the line's ids is selected.
    pub link: usize,
    pub subject: Subject,
    pub is_total: bool,
    pub has_source: bool,
    pub options: ViewOptions,
    /// In the output, which image is shown.
    pub picture: usize,
    /// In the output, the first line of values in sight.
    pub values: Cursor,
    pub search: Search,
    /// The job for a large page, and where the cursor goes once it is done.
    layout: Option<(Jobs<Page>, CursorTarget)>,
    waker: Waker,
    trail: Vec<Bookmark>,
}

/// The tokens of a line that lead somewhere: its operands, then its type.
pub fn links(line: &Line) -> Vec<usize> {
    let of = |kind| (0..line.tokens.len()).filter(move |&at| line.tokens[at].kind == kind);
    of(TokenKind::Id).chain(of(TokenKind::Type)).collect()
}

/// In a listing, labels stand out from the instructions of their block.
pub fn indent(line: &Line) -> usize {
    let is_outer = |it| ["OpLabel", "OpFunction", "OpFunctionEnd"].contains(&line.text_of(it));
    if line.tokens.iter().take(3).any(is_outer) { 0 } else { 2 }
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
            subject: None,
            is_total: false,
            has_source: false,
            options: ViewOptions::default(),
            picture: 0,
            values: Cursor::default(),
            search: Search::new(waker),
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

    pub fn has_trail(&self) -> bool {
        !self.trail.is_empty()
    }

    /// Shows another module. A listing keeps its place, so that steps can be compared by eye.
    pub fn show(&mut self, scene: &Arc<Scene>, subject: Subject) {
        let is_same = self.is_listing() && self.subject == subject && self.lists(scene);
        (self.scene, self.subject) = (Some(scene.clone()), subject);
        self.options.opened.clear();
        self.trail.clear();
        self.lay_out(if is_same { CursorTarget::Stay } else { CursorTarget::Subject });
    }

    /// The input has no diff, so it is always listed.
    fn lists(&self, scene: &Scene) -> bool {
        self.mode == Mode::Listing || scene.diff.is_none()
    }

    fn lay_out(&mut self, cursor_target: CursorTarget) {
        let Some(scene) = self.scene.clone() else { return };
        let (options, has_source) = (self.options.clone(), self.has_source);
        let (lists, subject) = (self.lists(&scene), self.subject);
        let lines = match &scene.diff {
            Some(diff) if !lists => diff.added() + diff.removed(),
            _ if scene.has_printer() => 0,
            _ => scene.module.instruction_count(),
        };
        let make = move || match lists {
            true => Page::listing(&scene, subject, has_source),
            false => Page::diff(&scene, &options, has_source),
        };
        if lines < MOST_LINES_AT_ONCE {
            return self.land(make(), cursor_target);
        }
        let mut job = Jobs::new(&self.waker);
        job.spawn(move |_| make());
        (self.page, self.layout) = (None, Some((job, cursor_target)));
    }

    fn land(&mut self, page: Page, cursor_target: CursorTarget) {
        match cursor_target {
            CursorTarget::Stay => {}
            CursorTarget::Subject => {
                self.cursor
                    .put_on_top(self.subject.and_then(|id| page.heading_of(id)).unwrap_or(0));
                (self.column, self.link) = (0, 0);
            }
            CursorTarget::Stop(stop) => {
                self.cursor.reveal(page.stops.get(stop).map_or(0, |&it| it))
            }
            CursorTarget::Instruction(position) => self.cursor.reveal(page.line_of(position)),
        }
        (self.page, self.layout) = (Some(Arc::new(page)), None);
    }

    /// Lays the page out anew after a change of options, and stays in the same hunk.
    pub fn adjust(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        let passed = |page: &Arc<Page>| page.stops.partition_point(|&it| it <= self.cursor.row);
        let stop = self.page.as_ref().and_then(|page| passed(page).checked_sub(1));
        self.lay_out(stop.map_or(CursorTarget::Subject, CursorTarget::Stop));
    }

    pub fn toggle_layout(&mut self) {
        let is_unified = self.options.layout == Layout::Unified;
        self.options.layout = if is_unified { Layout::SideBySide } else { Layout::Unified };
    }

    pub fn toggle_folds(&mut self) {
        let is_folded = self.options.context != usize::MAX;
        self.options.context = if is_folded { usize::MAX } else { ViewOptions::default().context };
        self.options.opened.clear();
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
        self.link = 0;
    }

    pub fn go_sideways(&mut self, by: isize) {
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
        let Some(line) = self.page.as_ref().and_then(|it| it.printed(self.cursor.row)) else {
            return;
        };
        let offset = (column + self.column).wrapping_sub(GUTTER + indent(&line));
        let is_hit = |&token: &usize| line.tokens[token].span.contains(&offset);
        self.link = links(&line).iter().position(is_hit).unwrap_or(0);
    }

    /// Whether there is a stop in that direction.
    pub fn go_to_stop(&mut self, is_forward: bool) -> bool {
        let stops = self.page.as_ref().map_or(&[][..], |page| &page.stops);
        let next = neighbour(stops, self.cursor.row, is_forward);
        next.map(|line| self.cursor.reveal(line)).is_some()
    }

    /// Opens a fold, goes from the diff to the listing, or from an id to its definition.
    pub fn open(&mut self) -> Option<()> {
        let page = self.page.clone()?;
        let scene = &page.scene;
        let (subject, position) = match *page.lines.get(self.cursor.row)? {
            PageLine::Diff(Entry::Fold(fold)) => {
                if self.holds_match(self.cursor.row) {
                    self.search.seek_again();
                }
                self.options.opened.insert(fold);
                self.lay_out(CursorTarget::Stay);
                return Some(());
            }
            PageLine::Diff(Entry::Heading(at)) => {
                (scene.sections.iter().find(|(_, it)| **it == at).map(|(&id, _)| id), 0)
            }
            PageLine::Diff(entry) => {
                let shown =
                    scene.diff.as_ref()?.instruction(page::row_of(entry)?.0, Side::After)?;
                page::locate(scene, |it| std::ptr::eq(it, shown))?
            }
            _ => {
                let line = page.printed(self.cursor.row)?;
                return self.go_to_definition(line.tokens[*links(&line).get(self.link)?].id?);
            }
        };
        self.jump(subject, position);
        Some(())
    }

    pub fn go_to_definition(&mut self, id: Id) -> Option<()> {
        let scene = self.page.as_ref()?.scene.clone();
        let (subject, position) = page::locate(&scene, |it| it.result() == Some(id))?;
        self.jump(subject, position);
        Some(())
    }

    fn jump(&mut self, subject: Subject, position: usize) {
        let (mode, cursor, link) = (self.mode, self.cursor, self.link);
        self.trail.push(Bookmark { mode, subject: self.subject, cursor, link });
        (self.mode, self.subject, self.column, self.link) = (Mode::Listing, subject, 0, 0);
        self.lay_out(CursorTarget::Instruction(position));
    }

    pub fn back(&mut self) -> Option<()> {
        let Bookmark { mode, subject, cursor, link } = self.trail.pop()?;
        (self.mode, self.subject, self.cursor, self.link) = (mode, subject, cursor, link);
        self.lay_out(CursorTarget::Stay);
        Some(())
    }

    pub fn matches(&self) -> Option<&[usize]> {
        self.search.matches(self.page.as_ref()?)
    }

    pub fn holds_match(&self, line: usize) -> bool {
        self.matches().is_some_and(|lines| lines.binary_search(&line).is_ok())
    }

    pub fn is_working(&self) -> bool {
        self.search.is_working() || self.layout.is_some()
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
            self.land(page, cursor_target);
        }

        if self.search.advance(self.page.as_ref()) && !self.holds_match(self.cursor.row) {
            self.go_to_match(true);
        }
    }
}

fn neighbour(lines: &[usize], from: usize, is_forward: bool) -> Option<usize> {
    match is_forward {
        true => lines.get(lines.partition_point(|&it| it <= from)).copied(),
        false => lines[..lines.partition_point(|&it| it < from)].last().copied(),
    }
}
