//! The lines of the code pane: a diff, or a plain listing. Text is made only for lines in sight.

use std::sync::Arc;

use super::scene::Scene;
use crate::diff::{self, Entry, Row, Side, ViewOptions};
use crate::ir::spirv::Op;
use crate::ir::{Id, Instruction, Line};
use crate::ir::{SourceLine, SourceMap};

/// What a listing shows: a function, or with `None` the module scope.
pub type Subject = Option<Id>;

#[derive(Clone, Debug)]
pub enum PageLine {
    Diff(Entry),
    /// An instruction of a listing, by its position.
    Code(usize),
    Source(Box<str>),
}

pub struct Page {
    pub scene: Arc<Scene>,
    pub lines: Vec<PageLine>,
    /// Where each hunk or block starts.
    pub stops: Vec<usize>,
    /// `None` for a diff.
    pub subject: Option<Subject>,
    function: Option<usize>,
    /// For each section of a diff, its line.
    headings: Vec<usize>,
}

/// Adds a source line whenever it differs from the last.
fn push_source<'a>(
    lines: &mut Vec<PageLine>,
    last: &mut Option<SourceLine<'a>>,
    source: Option<SourceLine<'a>>,
) {
    if let Some(source) = source.filter(|&it| last.replace(it) != Some(it)) {
        lines.push(PageLine::Source(source.to_string().into()));
    }
}

/// The side of a row that stands for it.
pub fn row_of(entry: Entry) -> Option<(Row, Side)> {
    match entry {
        Entry::Line(row, side) => Some((row, side)),
        Entry::Pair(row) => {
            Some((row, if row.has(Side::After) { Side::After } else { Side::Before }))
        }
        Entry::Heading(_) | Entry::Fold(_) => None,
    }
}

impl Page {
    pub fn diff(scene: &Arc<Scene>, options: &ViewOptions, has_source: bool) -> Self {
        let (mut lines, mut stops, mut last) = (Vec::new(), Vec::new(), None);
        let mut headings = Vec::new();
        if let Some(diff) = &scene.diff {
            headings.resize(diff.sections().len(), 0);
            let view = diff.view(options);
            // Code comes first: the module scope mostly follows from it.
            let is_function = |entry: &Entry| match *entry {
                Entry::Heading(at) => {
                    matches!(diff.sections()[at].subject, diff::Subject::Function { .. })
                }
                _ => false,
            };
            let start = view.entries.iter().position(is_function).unwrap_or(0);
            for position in (start..view.entries.len()).chain(0..start) {
                let entry = view.entries[position];
                if let Entry::Heading(section) = entry {
                    headings[section] = lines.len();
                }
                match row_of(entry).filter(|_| has_source) {
                    Some((row, side)) => push_source(&mut lines, &mut last, diff.source(row, side)),
                    None => last = None,
                }
                stops.extend(view.hunks.binary_search(&position).map(|_| lines.len()));
                lines.push(PageLine::Diff(entry));
            }
        }
        Self { scene: scene.clone(), lines, stops, subject: None, function: None, headings }
    }

    pub fn listing(scene: &Arc<Scene>, subject: Subject, has_source: bool) -> Self {
        // Made now, perhaps in a job, rather than while drawing.
        scene.printer();
        let functions = &scene.module.functions;
        let function = functions.iter().position(|it| Some(it.id()) == subject);
        let (mut lines, mut stops, mut last) = (Vec::new(), Vec::new(), None);
        let map = function.filter(|_| has_source).map(|_| SourceMap::of(&scene.module));
        let sources = map.as_ref().zip(function).map(|(map, at)| map.positions(&functions[at]));
        let subject = Some(subject);
        let mut page = Self {
            scene: scene.clone(),
            lines: vec![],
            stops: vec![],
            subject,
            function,
            headings: vec![],
        };
        for (position, instruction) in page.code().iter().enumerate() {
            let source = || map.as_ref()?.line((*sources.as_ref()?.get(position)?)?);
            push_source(&mut lines, &mut last, source());
            stops.extend(instruction.is(Op::Label).then_some(lines.len()));
            lines.push(PageLine::Code(position));
        }
        (page.lines, page.stops) = (lines, stops);
        page
    }

    pub fn code(&self) -> &[Instruction] {
        let module = &self.scene.module;
        self.function.map_or(module.globals.instructions(), |at| module.functions[at].code())
    }

    pub fn printed(&self, line: usize) -> Option<Line> {
        match *self.lines.get(line)? {
            PageLine::Code(position) => Some(self.scene.printer().line(&self.code()[position])),
            _ => None,
        }
    }

    pub fn line_of(&self, position: usize) -> usize {
        let is_it = |line: &PageLine| matches!(line, PageLine::Code(it) if *it == position);
        self.lines.iter().position(is_it).unwrap_or(0)
    }

    /// Where a diff's section for a function starts.
    pub fn heading_of(&self, function: Id) -> Option<usize> {
        self.headings.get(*self.scene.sections.get(&function)?).copied()
    }

    /// The text that a search looks at. A fold stands for the lines that it hides.
    pub fn text(&self, line: usize) -> String {
        match (&self.lines[line], &self.scene.diff) {
            (PageLine::Source(text), _) => text.to_string(),
            (&PageLine::Diff(Entry::Heading(at)), Some(diff)) => diff.title(&diff.sections()[at]),
            (&PageLine::Diff(Entry::Line(row, side)), Some(diff)) => diff.line(row, side).text,
            (&PageLine::Diff(Entry::Pair(row)), Some(diff)) => {
                [Side::Before, Side::After].map(|side| diff.line(row, side).text).join("\n")
            }
            (&PageLine::Diff(Entry::Fold(fold)), Some(diff)) => {
                diff.folded(fold).map(|row| diff.line(row, Side::After).text + "\n").collect()
            }
            _ => self.printed(line).unwrap_or_default().text,
        }
    }
}

/// The listing that holds an instruction, and its position there.
pub fn locate(scene: &Scene, is_it: impl Fn(&Instruction) -> bool) -> Option<(Subject, usize)> {
    let functions = scene.module.functions.iter().map(|it| (Some(it.id()), it.code()));
    let mut listings = [(None, scene.module.globals.instructions())].into_iter().chain(functions);
    listings.find_map(|(subject, code)| Some((subject, code.iter().position(&is_it)?)))
}
