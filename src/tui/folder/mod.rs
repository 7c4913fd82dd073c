//! The screen for a folder: a list of its shaders. No module is kept in memory.
//!
//! The rows appear at once, and a job reads each shader's hash and stage behind them. Steps are
//! kept for each shader by its hash, and are saved in an options file under that hash. A running
//! application fills the same list as it creates shaders.
//!
//! A shader's code is shown only by `shader`, which lies over this screen while it is open.

mod rules;
mod uses;

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Position;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::cursor::{Cursor, Motion};
use super::field;
use super::jobs::{Jobs, Waker};
use super::keys::Action;
use super::overlay::{Dialog, Remark, Tone};
use super::project::Project;
use super::shader::ShaderScreen;
use crate::app::Timeline;
use crate::check::Coverage;
use crate::host::wording::counted;
use crate::ir::{ShaderHash, SourceMap};
use crate::session::folder::Folder;
use crate::session::options::Options;
use crate::session::{History, Step};
use rules::{Change, Changes, Rules};
pub use uses::{Uses, given_name};

/// How many modules are read between two updates of the screen.
const BATCH: usize = 256;

pub struct Details {
    pub hash: ShaderHash,
    pub stages: String,
    pub entry_points: String,
    /// The name of the file that it was compiled from, if it says.
    pub source: Option<String>,
    pub bytes: usize,
    /// Counted from 1.
    pub rules: Vec<usize>,
    /// What a search looks at, besides the file's name.
    words: String,
}

type Batch = (usize, Vec<Result<Details, String>>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Column {
    #[default]
    File,
    Hash,
    Stage,
    Size,
}

pub struct FolderScreen {
    pub folder: Arc<Folder>,
    /// For each file; `None` until it has been read.
    pub details: Vec<Option<Result<Details, String>>>,
    /// The files that are listed, by their position in the folder.
    pub rows: Vec<usize>,
    pub cursor: Cursor,
    pub query: String,
    pub order: Column,
    pub marked: FxHashSet<usize>,
    /// What the user has done since the options file was last read or written.
    pub changes: Changes,
    /// For an application.
    pub uses: Option<Uses>,
    is_touched: bool,
    earlier: Vec<Changes>,
    undone: Vec<Changes>,
    jobs: Jobs<Batch>,
    waker: Waker,
}

fn describe(folder: &Folder, file: &PathBuf, options: &Options) -> Result<Details, String> {
    let module = folder.open(file).map_err(|error| error.to_string())?;
    let (bytes, entries) = (module.to_bytes(), module.globals.entry_points());
    let mut stages: Vec<_> = entries.iter().map(|entry| entry.stage()).collect();
    stages.dedup();
    let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let (hash, stages, entry_points) = (ShaderHash::of(&bytes), stages.join(","), names.join(","));
    let rules = options.matching_rules(&module, &folder.root.join(file));
    let source = SourceMap::of_files(&module)
        .main_file(&module)
        .map(|path| path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned());
    Ok(Details {
        words: format!("0x{hash} {stages} {entry_points} {}", source.as_deref().unwrap_or("")),
        source,
        rules: rules.into_iter().map(|position| position + 1).collect(),
        bytes: bytes.len(),
        hash,
        stages,
        entry_points,
    })
}

impl FolderScreen {
    pub fn new(folder: Folder, project: &Project, waker: &Waker) -> Self {
        let mut screen = Self {
            details: folder.files.iter().map(|_| None).collect(),
            rows: (0..folder.files.len()).collect(),
            folder: Arc::new(folder),
            cursor: Cursor::default(),
            query: String::new(),
            order: Column::File,
            marked: FxHashSet::default(),
            changes: Changes::default(),
            uses: None,
            is_touched: false,
            earlier: Vec::new(),
            undone: Vec::new(),
            jobs: Jobs::new(waker),
            waker: waker.clone(),
        };
        screen.reload(project);
        screen
    }

    /// The options file now holds every change, which undo would make a second time.
    pub fn mark_saved(&mut self, project: &Project) {
        self.reload(project);
        self.earlier.clear();
    }

    /// Starts over from the options file.
    pub fn reload(&mut self, project: &Project) {
        self.remember();
        (self.changes, self.marked) = Default::default();
        self.jobs = Jobs::new(&self.waker);
        self.read_from(0, project);
    }

    /// Lists files that have appeared. Those that are known keep their places.
    pub fn append(&mut self, mut new: Vec<PathBuf>, project: &Project) {
        if !new.is_empty() {
            let known = FxHashSet::from_iter(&self.folder.files);
            new.retain(|file| !known.contains(file));
        }
        if new.is_empty() {
            return;
        }
        let (root, first) = (self.folder.root.clone(), self.details.len());
        let files = [&self.folder.files[..], &new].concat();
        self.details.resize_with(files.len(), || None);
        self.folder = Arc::new(Folder { root, files, problems: Vec::new() });
        self.read_from(first, project);
        self.relist();
    }

    fn read_from(&mut self, first: usize, project: &Project) {
        let (folder, options) = (self.folder.clone(), project.launch.options.clone());
        self.jobs.spawn(move |reporter| {
            let mut batches = folder.files[first..].chunks(BATCH).enumerate();
            batches.all(|(number, files)| {
                let details = files.par_iter().map(|file| describe(&folder, file, &options));
                reporter.send((first + number * BATCH, details.collect()))
            });
            Batch::default()
        });
    }

    pub fn advance(&mut self) {
        let mut has_news = false;
        while let Some((start, batch)) = self.jobs.next() {
            self.details[start..].iter_mut().zip(batch).for_each(|(slot, it)| *slot = Some(it));
            has_news = true;
        }
        if has_news && (!self.query.is_empty() || self.order != Column::File || self.uses.is_some())
        {
            self.relist();
        }
    }

    pub fn is_working(&self) -> bool {
        self.jobs.is_busy()
    }

    pub fn is_dirty(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn problems(&self) -> impl Iterator<Item = Remark> {
        self.folder.problems.iter().map(|problem| Tone::Warning.says(problem))
    }

    pub fn known(&self, file: usize) -> Option<&Details> {
        self.details[file].as_ref()?.as_ref().ok()
    }

    pub fn follow_application(&mut self, timeline: Timeline, coverage: Coverage) {
        let uses = self.uses.get_or_insert_default();
        (uses.timeline, uses.coverage) = (timeline, coverage);
        self.relist();
    }

    fn has_word(&self, file: usize, word: &str) -> bool {
        let in_use = |(uses, details): (&Uses, &Details)| {
            word == "used" && uses.bound.contains(&details.hash)
                || field::matches(&uses.name_of(details.hash), word)
        };
        field::matches(&self.folder.files[file].to_string_lossy(), word)
            || self.known(file).is_some_and(|it| field::matches(&it.words, word))
            || self.uses.as_ref().zip(self.known(file)).is_some_and(in_use)
    }

    pub fn selected(&self) -> Option<usize> {
        self.rows.get(self.cursor.row).copied()
    }

    pub fn selected_path(&self) -> Option<PathBuf> {
        Some(self.folder.root.join(&self.folder.files[self.selected()?]))
    }

    pub fn search(&mut self, query: &str) {
        self.query = query.to_owned();
        self.relist();
    }

    /// Every word of the query must match.
    fn relist(&mut self) {
        // The first row stays selected while the list fills.
        let selected = if self.uses.is_none() || self.is_touched { self.selected() } else { None };
        let is_listed =
            |&file: &usize| self.query.split_whitespace().all(|word| self.has_word(file, word));
        let mut rows: Vec<usize> = (0..self.details.len()).filter(is_listed).collect();
        match self.order {
            Column::File => {
                if let Some(uses) = &self.uses {
                    rows.sort_by_cached_key(|&file| {
                        self.known(file).map_or((u8::MAX, 0), |it| uses.rank(it.hash))
                    });
                }
            }
            Column::Hash => rows.sort_by_key(|&file| self.known(file).map(|it| it.hash)),
            Column::Stage => rows.sort_by_key(|&file| self.known(file).map(|it| &it.stages)),
            Column::Size => {
                rows.sort_by_key(|&file| std::cmp::Reverse(self.known(file).map(|it| it.bytes)));
            }
        }
        self.cursor.row = rows.iter().position(|&file| Some(file) == selected).unwrap_or(0);
        self.rows = rows;
    }

    pub fn act(&mut self, action: Action, dialog: &mut Dialog) {
        self.is_touched = true;
        match action {
            Action::NextMatch | Action::PreviousMatch => {
                let rows = if action == Action::NextMatch { 1 } else { -1 };
                self.cursor.go(Motion::Rows(rows), self.rows.len());
                dialog.say(
                    Tone::Plain,
                    "n goes to the next match; it stubs shaders once they are marked",
                );
            }
            Action::Move(motion) => self.cursor.go(motion, self.rows.len()),
            Action::Mark => {
                if let Some(file) = self.selected().filter(|file| !self.marked.remove(file)) {
                    self.marked.insert(file);
                }
                self.cursor.go(Motion::Rows(1), self.rows.len());
            }
            Action::MarkAll if self.rows.iter().all(|it| self.marked.contains(it)) => {
                self.marked = &self.marked - &self.rows.iter().copied().collect();
            }
            Action::MarkAll => self.marked.extend(&self.rows),
            Action::Nop => self.add(&[rules::stub()], dialog),
            Action::Remove => {
                self.remember();
                for file in self.targets().iter() {
                    drop(self.changes.remove(file));
                }
            }
            Action::Sort => {
                let columns = [Column::File, Column::Hash, Column::Stage, Column::Size];
                self.order = columns[(self.order as usize + 1) % columns.len()];
                self.relist();
            }
            Action::Undo | Action::Redo => {
                let (from, to) = match action {
                    Action::Undo => (&mut self.earlier, &mut self.undone),
                    _ => (&mut self.undone, &mut self.earlier),
                };
                to.extend(from.pop().map(|it| std::mem::replace(&mut self.changes, it)));
            }
            Action::Escape if self.query.is_empty() => self.marked.clear(),
            Action::Escape => self.search(""),
            _ => {}
        }
    }

    /// The marked shaders, or else the selected one.
    fn targets(&self) -> Vec<usize> {
        if self.marked.is_empty() {
            self.selected().into_iter().collect()
        } else {
            self.marked.iter().copied().collect()
        }
    }

    fn remember(&mut self) {
        self.earlier.push(self.changes.clone());
        self.undone.clear();
    }

    pub fn add(&mut self, steps: &[Step], dialog: &mut Dialog) {
        self.remember();
        let targets = self.targets();
        for &file in &targets {
            Arc::make_mut(self.changes.entry(file).or_default()).added.push(steps.to_vec());
        }
        let (steps, shaders) = (counted(steps.len(), "step"), counted(targets.len(), "shader"));
        dialog.say(Tone::Plain, format!("added {steps} to {shaders}; w saves them as rules"));
    }

    /// Adds steps after those that a shader has, and says whether it is in the list.
    pub fn add_to(&mut self, shader: ShaderHash, steps: Vec<Step>) -> bool {
        let mut files = 0..self.details.len();
        let Some(file) = files.find(|&it| self.known(it).is_some_and(|it| it.hash == shader))
        else {
            return false;
        };
        self.remember();
        Arc::make_mut(self.changes.entry(file).or_default()).added.push(steps);
        true
    }

    pub fn is_searching(&self) -> bool {
        !self.query.is_empty() && self.marked.is_empty()
    }

    fn file_of(&self, shader: &ShaderScreen) -> Option<usize> {
        self.folder.files.iter().position(|file| self.folder.root.join(file) == shader.path)
    }

    /// Remembers the steps of a shader that was open.
    pub fn keep(&mut self, shader: &ShaderScreen) {
        let Some(file) = self.file_of(shader) else { return };
        if shader.steps.history.is_dirty() {
            self.remember();
            let history = Some(shader.steps.history.clone());
            self.changes.insert(file, Arc::new(Change { history, added: Vec::new() }));
        } else {
            self.changes.remove(&file);
        }
    }

    pub fn restore(&self, shader: &mut ShaderScreen) {
        if let Some(change) = self.file_of(shader).and_then(|file| self.changes.get(&file)) {
            let history: History = std::mem::take(&mut shader.steps.history);
            shader.steps.history = change.applied_to(history);
        }
    }

    /// A mark alone stands for what is most often wanted: to stub that shader.
    pub fn rules(&self) -> Rules {
        let mut changes = self.changes.clone();
        for &file in &self.marked {
            let stub = || Arc::new(Change { history: None, added: vec![vec![rules::stub()]] });
            changes.entry(file).or_insert_with(stub);
        }
        Rules { folder: self.folder.clone(), changes }
    }

    /// A click or a turn of the wheel. Says whether it was a click on the selected row.
    pub fn point(&mut self, position: Position, wheel: Option<isize>) -> bool {
        self.is_touched = true;
        self.cursor.point(position, wheel, self.rows.len())
    }
}
