//! The screen for another compiler's dumps: its passes, and what the selected one changed.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEventKind};
use ratatui::layout::Position;
use rayon::prelude::*;

use super::cursor::{Cursor, Motion};
use super::field::{self, Field};
use super::jobs::{Jobs, Waker};
use super::keys::{self, Action, Scope};
use crate::diff::{Side, diff_lines};
use crate::session::pass_dumps::{PassDump, sides};

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: usize = 3;
/// So many passes are counted before the list is drawn again.
const BATCH: usize = 32;

#[derive(Clone)]
pub enum DumpRow {
    Line(Option<Side>, String),
    /// So many unchanged lines are left out.
    Fold(usize),
    Unreadable(String),
}

/// The lines that each of some passes added and removed, from a position in the list on.
struct Counted {
    with_metadata: bool,
    start: usize,
    counts: Vec<[usize; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaving {
    Quit,
    /// For the SPIR-V modules in the same folder.
    ToShaders,
}

pub struct DumpScreen {
    pub folder: PathBuf,
    pub dumps: Arc<Vec<PassDump>>,
    pub has_shaders: bool,
    /// Added and removed lines, for each pass that has been counted.
    pub counts: Vec<Option<[usize; 2]>>,
    /// The positions of the passes in the list.
    pub listed: Vec<usize>,
    pub list: Cursor,
    pub rows: Vec<DumpRow>,
    pub text: Cursor,
    pub first_column: usize,
    pub is_text_focused: bool,
    pub hides_unchanged: bool,
    pub shows_all_lines: bool,
    pub with_metadata: bool,
    pub query: String,
    pub prompt: Option<Field>,
    pub notice: Option<String>,
    pub leaving: Option<Leaving>,
    /// The pass that `rows` are of.
    shown: Option<usize>,
    jobs: Jobs<Counted>,
    waker: Waker,
}

fn rows_of(dumps: &[PassDump], position: usize, with_metadata: bool) -> Vec<DumpRow> {
    match sides(dumps, position, with_metadata) {
        Ok([before, after]) => {
            let lines = diff_lines(&before, &after).into_iter();
            lines.map(|(side, text)| DumpRow::Line(side, text.replace('\t', "  "))).collect()
        }
        Err(error) => vec![DumpRow::Unreadable(error.to_string())],
    }
}

impl DumpRow {
    fn side(&self) -> Option<Side> {
        if let Self::Line(side, _) = self { *side } else { None }
    }
}

fn folded(rows: Vec<DumpRow>) -> Vec<DumpRow> {
    if rows.iter().all(|row| row.side().is_none()) {
        return rows;
    }
    let mut kept = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        let near = &rows[position.saturating_sub(CONTEXT)..rows.len().min(position + CONTEXT + 1)];
        let starts_function = matches!(row, DumpRow::Line(_, text) if text.starts_with("define "));
        match kept.last_mut() {
            _ if starts_function || near.iter().any(|it| it.side().is_some()) => {
                kept.push(row.clone())
            }
            Some(DumpRow::Fold(count)) => *count += 1,
            _ => kept.push(DumpRow::Fold(1)),
        }
    }
    kept
}

impl DumpScreen {
    pub fn new(folder: PathBuf, dumps: Vec<PassDump>, has_shaders: bool, waker: Waker) -> Self {
        let mut screen = Self {
            folder,
            dumps: Arc::new(dumps),
            has_shaders,
            counts: Vec::new(),
            listed: Vec::new(),
            list: Cursor::default(),
            rows: Vec::new(),
            text: Cursor::default(),
            first_column: 0,
            is_text_focused: false,
            hides_unchanged: true,
            shows_all_lines: false,
            with_metadata: false,
            query: String::new(),
            prompt: None,
            notice: None,
            leaving: None,
            shown: None,
            jobs: Jobs::new(&waker),
            waker,
        };
        screen.count_changes();
        screen
    }

    pub fn is_working(&self) -> bool {
        self.jobs.is_busy()
    }

    pub fn selected(&self) -> usize {
        self.listed.get(self.list.row).copied().unwrap_or(0)
    }

    fn count_changes(&mut self) {
        let (dumps, with_metadata) = (self.dumps.clone(), self.with_metadata);
        (self.counts, self.shown, self.jobs) =
            (vec![None; dumps.len()], None, Jobs::new(&self.waker));
        self.jobs.spawn(move |reporter| {
            let count = |position| {
                let rows = rows_of(&dumps, position, with_metadata);
                [Side::After, Side::Before]
                    .map(|side| rows.iter().filter(|it| it.side() == Some(side)).count())
            };
            for start in (0..dumps.len()).step_by(BATCH) {
                let counts =
                    (start..dumps.len().min(start + BATCH)).into_par_iter().map(count).collect();
                if !reporter.send(Counted { with_metadata, start, counts }) {
                    break;
                }
            }
            Counted { with_metadata, start: 0, counts: Vec::new() }
        });
    }

    /// Takes in the counts that have come, and brings the list and the text up to date.
    pub fn advance(&mut self) {
        while let Some(Counted { with_metadata, start, counts }) = self.jobs.next() {
            if with_metadata == self.with_metadata {
                self.counts[start..]
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(known, new)| *known = Some(new));
            }
        }
        self.select(self.selected());
    }

    fn select(&mut self, selected: usize) {
        let is_listed = |&position: &usize| {
            !self.hides_unchanged
                || position == selected
                || self.dumps[position].previous.is_none()
                || self.counts[position] != Some([0, 0])
        };
        self.listed = (0..self.dumps.len()).filter(is_listed).collect();
        self.list.row = self.listed.binary_search(&selected).unwrap_or(0);
        if self.shown.replace(selected) != Some(selected) {
            let rows = rows_of(&self.dumps, selected, self.with_metadata);
            self.rows = if self.shows_all_lines { rows } else { folded(rows) };
            self.text.put_on_top(0);
        }
    }

    pub fn receive(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Paste(text) => self.prompt.iter_mut().for_each(|field| field.paste(&text)),
            Event::Mouse(mouse) => {
                let wheel = match mouse.kind {
                    MouseEventKind::ScrollDown => Some(3),
                    MouseEventKind::ScrollUp => Some(-3),
                    MouseEventKind::Down(MouseButton::Left) => None,
                    _ => return,
                };
                let position = Position::new(mouse.column, mouse.row);
                self.is_text_focused = self.text.area.contains(position);
                let (cursor, length) = self.focused();
                cursor.point(position, wheel, length);
            }
            _ => {}
        }
        self.advance();
    }

    fn focused(&mut self) -> (&mut Cursor, usize) {
        if self.is_text_focused {
            (&mut self.text, self.rows.len())
        } else {
            (&mut self.list, self.listed.len())
        }
    }

    fn press(&mut self, key: KeyEvent) {
        self.notice = None;
        match (self.prompt.take(), key.code) {
            (Some(_), KeyCode::Esc) => {}
            (Some(field), KeyCode::Enter) => {
                self.query = field.text().to_owned();
                self.find(1);
            }
            (Some(mut field), _) => {
                field.press(key);
                self.prompt = Some(field);
            }
            (None, _) => keys::action(key, Scope::Dumps).into_iter().for_each(|it| self.act(it)),
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Move(motion) => {
                let (cursor, length) = self.focused();
                cursor.go(motion, length);
            }
            Action::NextStep => self.list.go(Motion::Rows(1), self.listed.len()),
            Action::PreviousStep => self.list.go(Motion::Rows(-1), self.listed.len()),
            Action::NextPane => self.is_text_focused ^= true,
            Action::Escape => (self.is_text_focused, self.query) = (false, String::new()),
            Action::Left => self.first_column = self.first_column.saturating_sub(16),
            Action::Right => self.first_column += 16,
            Action::NextHunk | Action::PreviousHunk => self.go_to_hunk(action == Action::NextHunk),
            Action::HideUnchanged => self.hides_unchanged ^= true,
            Action::Folds => (self.shows_all_lines, self.shown) = (!self.shows_all_lines, None),
            Action::DebugInstructions => {
                self.with_metadata ^= true;
                self.count_changes();
            }
            Action::Search => self.prompt = Some(Field::default()),
            Action::NextMatch => self.find(1),
            Action::PreviousMatch => self.find(-1),
            Action::Open if self.has_shaders => self.leaving = Some(Leaving::ToShaders),
            Action::Quit => self.leaving = Some(Leaving::Quit),
            _ => {}
        }
    }

    fn go_to_hunk(&mut self, is_forward: bool) {
        let is_changed = |row: usize| self.rows[row].side().is_some();
        let mut starts = (0..self.rows.len())
            .filter(|&row| is_changed(row) && (row == 0 || !is_changed(row - 1)));
        let here = self.text.row;
        let found = if is_forward {
            starts.find(|&row| row > here)
        } else {
            starts.rfind(|&row| row < here)
        };
        if let Some(row) = found {
            self.text.reveal(row);
        }
        self.is_text_focused = true;
    }

    /// Goes to the next pass whose name holds the query, or that adds or removes a line with it.
    fn find(&mut self, direction: isize) {
        let query = self.query.clone();
        let is_match = |row: &DumpRow| matches!(row, DumpRow::Line(Some(_), text) if field::matches(text, &query));
        let holds = |&position: &usize| {
            field::matches(&self.dumps[position].pass, &query)
                || self.counts[position] != Some([0, 0])
                    && rows_of(&self.dumps, position, self.with_metadata).iter().any(is_match)
        };
        let (count, here) = (self.dumps.len() as isize, self.selected() as isize);
        let mut order =
            (1..=count).map(|distance| (here + direction * distance).rem_euclid(count) as usize);
        match order.find(holds) {
            Some(position) => {
                self.select(position);
                if let Some(row) = self.rows.iter().position(is_match) {
                    self.text.reveal(row);
                }
            }
            None => {
                self.notice =
                    Some(format!("no pass has `{query}` in its name or in a line that it changes"))
            }
        }
    }
}
