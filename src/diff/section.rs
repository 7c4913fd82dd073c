//! The parts of a diff: sections, and the rows in them.

use std::ops::Index;
use std::sync::OnceLock;

use crate::ir::{Function, Id, Instruction, Module, SourcePosition};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Before, Self::After];

    pub fn other(self) -> Self {
        if self == Self::Before { Self::After } else { Self::Before }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sides<T> {
    pub before: T,
    pub after: T,
}

impl<T> Sides<T> {
    pub fn of(mut make: impl FnMut(Side) -> T) -> Self {
        Self { before: make(Side::Before), after: make(Side::After) }
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }
}

/// The instructions of a function with its preamble, or of the module scope with its trailer.
#[derive(Clone, Copy, Default)]
pub(super) struct Listing<'a>(&'a [Instruction], &'a [Instruction]);

impl<'a> Listing<'a> {
    pub fn of_function(function: &'a Function) -> Self {
        Self(function.preamble(), function.code())
    }

    pub fn of_code(code: &'a [Instruction]) -> Self {
        Self(&[], code)
    }

    pub fn of_scope(module: &'a Module) -> Self {
        Self(module.globals.instructions(), &module.trailer)
    }

    pub fn len(self) -> usize {
        self.0.len() + self.1.len()
    }

    pub fn at(self, position: usize) -> &'a Instruction {
        self.0.get(position).unwrap_or_else(|| &self.1[position - self.0.len()])
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a Instruction> + Clone {
        self.0.iter().chain(self.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionSubject {
    /// The SPIR-V version.
    Header,
    /// Everything outside the functions.
    ModuleScope,
    /// The ids are each module's own. An added or removed function has only one.
    Function { before: Option<Id>, after: Option<Id> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RowKind {
    Same,
    Removed,
    Added,
    /// A removed line and the added line that took its place.
    Replaced,
}

/// One line, or two that correspond. Only the diff that it came from can print it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub kind: RowKind,
    pub(super) section: u32,
    pub(super) before: u32,
    pub(super) after: u32,
}

impl Row {
    /// The position of the row's section in [`super::Diff::sections`].
    pub fn section(self) -> usize {
        self.section as usize
    }

    pub fn has(self, side: Side) -> bool {
        self.kind != if side == Side::Before { RowKind::Added } else { RowKind::Removed }
    }

    pub(super) fn position(self, side: Side) -> Option<usize> {
        let position = if side == Side::Before { self.before } else { self.after };
        self.has(side).then_some(position as usize)
    }

    fn offset(self, by: u32) -> Self {
        let step = |side| if self.has(side) { by } else { 0 };
        Self {
            before: self.before + step(Side::Before),
            after: self.after + step(Side::After),
            ..self
        }
    }
}

/// Rows are kept as runs, so a small change to a large module takes little memory.
#[derive(Clone, Copy, Debug)]
struct RowSpan {
    first: Row,
    /// How many rows of the section come before it.
    start: u32,
    len: u32,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub subject: SectionSubject,
    pub added: usize,
    pub removed: usize,
    /// For a function, where it stands in each module.
    pub(super) functions: Sides<Option<usize>>,
    pub(super) source_positions: Sides<OnceLock<Vec<Option<SourcePosition>>>>,
    runs: Vec<RowSpan>,
}

impl Section {
    pub(super) fn new(subject: SectionSubject, functions: Sides<Option<usize>>) -> Self {
        let source_positions = Sides::default();
        Self { subject, added: 0, removed: 0, functions, source_positions, runs: Vec::new() }
    }

    /// Appends a row, given its position on each side. A side that it lacks is ignored.
    pub(super) fn push(&mut self, kind: RowKind, before: usize, after: usize) {
        let mut row = Row { kind, section: 0, before: 0, after: 0 };
        if row.has(Side::Before) {
            row.before = before as u32;
            self.removed += usize::from(kind != RowKind::Same);
        }
        if row.has(Side::After) {
            row.after = after as u32;
            self.added += usize::from(kind != RowKind::Same);
        }
        let start = self.runs.last().map_or(0, |run| run.start + run.len);
        match self.runs.last_mut() {
            Some(run) if run.first.offset(run.len) == row => run.len += 1,
            _ => self.runs.push(RowSpan { first: row, start, len: 1 }),
        }
    }

    /// What follows the title of a whole function that came or went.
    pub fn fate(&self) -> &'static str {
        match self.subject {
            SectionSubject::Function { before: None, .. } => " (added)",
            SectionSubject::Function { after: None, .. } => " (removed)",
            _ => "",
        }
    }

    pub(super) fn has_changes(&self) -> bool {
        self.size() > 0
    }

    pub(super) fn size(&self) -> usize {
        self.added + self.removed
    }

    /// The rows from the `start`-th on, given the section's own position in the diff.
    pub(super) fn rows(&self, section: usize, start: u32) -> impl Iterator<Item = Row> {
        let passed = self.runs.partition_point(|run| run.start + run.len <= start);
        self.runs[passed..].iter().flat_map(move |run| {
            let offsets = start.saturating_sub(run.start)..run.len;
            offsets.map(move |by| Row { section: section as u32, ..run.first.offset(by) })
        })
    }

    pub(super) fn listing<'a>(&self, modules: &'a Sides<Module>, side: Side) -> Listing<'a> {
        match (self.subject, self.functions[side]) {
            (SectionSubject::ModuleScope, _) => Listing::of_scope(&modules[side]),
            (_, Some(position)) => Listing::of_function(&modules[side].functions[position]),
            (_, None) => Listing::default(),
        }
    }
}
