//! The lines of the code pane: a diff, or a plain listing. Text is made only for lines in sight.

use std::ops::Range;
use std::sync::Arc;

use super::folds::Folds;
use super::scene::{Scene, Spot};
use crate::diff::{self, Diff, Entry, Row, RowKind, Side, ViewOptions};
use crate::host::wording::counted;
use crate::ir::spirv::Op;
use crate::ir::{
    Function, Id, Instruction, Line, Outline, Site, SourceLine, SourceListing, Statement,
};

/// Deeper constructs are indented no further.
const DEEPEST_INDENT: u32 = 8;

/// What a listing shows: a function, or with `None` the module scope.
pub type PageSubject = Option<Id>;

#[derive(Clone, Debug)]
pub enum PageLine {
    Diff(Entry),
    /// An instruction of a listing, by its position.
    Code(usize),
    /// Instructions of a listing that are not shown.
    Folded(Range<usize>),
    /// A comment: a line of source among the IR, or the name of a file.
    Source(Box<str>),
    /// A line of the scene's source, by its position there.
    Text(usize),
}

#[derive(Clone, Debug, Default)]
pub struct PageOptions {
    pub diff: ViewOptions,
    pub folds: Folds,
    pub has_source: bool,
    pub shows_debug: bool,
    /// Whether a listing shows the IR even where there is source.
    pub prefers_ir: bool,
}

pub struct Page {
    pub scene: Arc<Scene>,
    pub lines: Vec<PageLine>,
    /// Where each hunk or block starts.
    pub stops: Vec<usize>,
    /// `None` for a diff.
    pub subject: Option<PageSubject>,
    /// Whether it lists the whole source in the place of its subject's IR.
    pub is_source: bool,
    /// For the listing of a function, its position in the module.
    function: Option<(usize, Outline)>,
    /// For each section of a diff, or each line of the source, its line.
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
fn row_of(entry: Entry) -> Option<(Row, Side)> {
    match entry {
        Entry::Line(row, side) => Some((row, side)),
        Entry::Pair(row) => {
            Some((row, if row.has(Side::After) { Side::After } else { Side::Before }))
        }
        Entry::Heading(_) | Entry::Fold(_) => None,
    }
}

fn is_debug(instruction: &Instruction) -> bool {
    let is_text = matches!(instruction.op(), Op::String | Op::Source | Op::SourceContinued);
    is_text || instruction.is_line() || instruction.debug_info().is_some()
}

/// Whether an entry shows nothing but debug instructions.
fn is_debug_entry(diff: &Diff, entry: Entry) -> bool {
    let is_on = |row, side| diff.instruction(row, side).is_some_and(is_debug);
    match entry {
        Entry::Line(row, side) => is_on(row, side),
        Entry::Pair(row) => Side::BOTH.into_iter().all(|side| !row.has(side) || is_on(row, side)),
        Entry::Heading(_) | Entry::Fold(_) => false,
    }
}

fn is_change(entry: Entry) -> bool {
    row_of(entry).is_some_and(|(row, _)| row.kind != RowKind::Same)
}

impl Page {
    pub fn diff(scene: &Arc<Scene>, options: &PageOptions) -> Self {
        let (mut lines, mut stops, mut last) = (Vec::new(), Vec::new(), None);
        let mut headings = Vec::new();
        if let Some(diff) = &scene.diff {
            headings.resize(diff.sections().len(), 0);
            let view = diff.view(&options.diff);
            // Code comes first: the module scope mostly follows from it.
            let is_function = |entry: &Entry| match *entry {
                Entry::Heading(at) => {
                    matches!(diff.sections()[at].subject, diff::SectionSubject::Function { .. })
                }
                _ => false,
            };
            let start = view.entries.iter().position(is_function).unwrap_or(0);
            let (mut hides_debug, mut owes_stop) = (false, false);
            for position in (start..view.entries.len()).chain(0..start) {
                let entry = view.entries[position];
                if let Entry::Heading(section) = entry {
                    headings[section] = lines.len();
                    // A section that would be left without a change keeps its debug instructions.
                    let rest = view.entries[position + 1..].iter().copied();
                    let mut own = rest.take_while(|it| !matches!(it, Entry::Heading(_)));
                    hides_debug = !options.shows_debug
                        && own.any(|it| is_change(it) && !is_debug_entry(diff, it));
                }
                owes_stop |= view.hunks.binary_search(&position).is_ok();
                if hides_debug && is_debug_entry(diff, entry) {
                    continue;
                }
                match row_of(entry) {
                    Some((row, side)) if options.has_source => {
                        push_source(&mut lines, &mut last, diff.source(row, side))
                    }
                    _ => last = None,
                }
                if is_change(entry) && std::mem::take(&mut owes_stop) {
                    stops.push(lines.len());
                }
                lines.push(PageLine::Diff(entry));
            }
        }
        Self {
            scene: scene.clone(),
            lines,
            stops,
            subject: None,
            is_source: false,
            function: None,
            headings,
        }
    }

    fn source(scene: &Arc<Scene>, subject: PageSubject, listing: &SourceListing) -> Self {
        let (mut lines, mut headings) = (Vec::new(), Vec::new());
        for (position, line) in listing.lines.iter().enumerate() {
            let is_new_file = listing.lines[..position]
                .last()
                .is_some_and(|it| it.position.file != line.position.file);
            if is_new_file {
                lines.push(PageLine::Source(listing.file(position).into()));
            }
            headings.push(lines.len());
            lines.push(PageLine::Text(position));
        }
        let mut stops = Vec::from_iter(listing.starts.values().map(|&start| headings[start]));
        stops.sort_unstable();
        let (scene, subject) = (scene.clone(), Some(subject));
        Self { scene, lines, stops, subject, is_source: true, function: None, headings }
    }

    pub fn listing(scene: &Arc<Scene>, subject: PageSubject, options: &PageOptions) -> Self {
        if !options.prefers_ir
            && let Some((_, listing)) = scene.source()
        {
            return Self::source(scene, subject, listing);
        }
        // Made now, perhaps in a job, rather than while drawing.
        scene.printer();
        let functions = &scene.module.functions;
        let function = functions.iter().position(|it| Some(it.id()) == subject);
        let mut page = Self {
            scene: scene.clone(),
            lines: vec![],
            stops: vec![],
            subject: Some(subject),
            is_source: false,
            function: function.map(|at| (at, Outline::of(&functions[at]))),
            headings: vec![],
        };
        let map = (function.is_some() && options.has_source).then(|| scene.sources());
        let sources = map.zip(function).map(|(map, at)| map.positions(&functions[at]));
        let closed =
            page.outlined().map(|(function, outline)| options.folds.closed(function, outline));
        let mut closed = closed.unwrap_or_default().into_iter().peekable();
        let (mut lines, mut stops, mut last, mut position) = (Vec::new(), Vec::new(), None, 0);
        while let Some(instruction) = page.code().get(position) {
            while closed.next_if(|fold| fold.start < position).is_some() {}
            if let Some(fold) = closed.next_if(|fold| fold.start == position) {
                position = fold.end;
                lines.push(PageLine::Folded(fold));
                continue;
            }
            if options.shows_debug
                || !is_debug(instruction) && !instruction.belongs_to(&scene.added_ids)
            {
                let source = || map?.line((*sources.as_ref()?.get(position)?)?);
                push_source(&mut lines, &mut last, source());
                if instruction.is(Op::Label) {
                    stops.push(lines.len());
                }
                lines.push(PageLine::Code(position));
            }
            position += 1;
        }
        (page.lines, page.stops) = (lines, stops);
        page
    }

    pub fn outlined(&self) -> Option<(&Function, &Outline)> {
        let (position, outline) = self.function.as_ref()?;
        Some((&self.scene.module.functions[*position], outline))
    }

    pub fn code(&self) -> &[Instruction] {
        self.outlined().map_or(self.scene.module.globals.instructions(), |it| it.0.code())
    }

    pub fn printed(&self, line: usize) -> Option<Line> {
        match *self.lines.get(line)? {
            PageLine::Code(position) => Some(self.scene.printer().line(&self.code()[position])),
            _ => None,
        }
    }

    /// In a listing, labels stand out from their blocks, and constructs from what is around them.
    pub fn indent(&self, line: usize) -> usize {
        let (PageLine::Code(position) | PageLine::Folded(Range { start: position, .. })) =
            self.lines[line]
        else {
            return 0;
        };
        let is_outer =
            matches!(self.code()[position].op(), Op::Label | Op::Function | Op::FunctionEnd);
        let depth = self.outlined().map_or(0, |(_, outline)| outline.depth(position));
        2 * (depth.min(DEEPEST_INDENT) as usize + usize::from(!is_outer))
    }

    pub fn fold_label(&self, fold: &Range<usize>) -> String {
        let count = self.code()[fold.clone()].iter().filter(|it| !is_debug(it)).count();
        let noun = if self.code()[fold.start].is_variable() { "variable" } else { "instruction" };
        format!("⋯ {}", counted(count, noun))
    }

    pub fn site_at(&self, position: usize) -> Site {
        Site { function: self.function.as_ref().map(|it| it.0 as u32), index: position as u32 }
    }

    /// The instruction that a line shows, on each side that it shows.
    pub fn sites(&self, line: usize) -> [Option<Site>; 2] {
        match (self.lines.get(line), &self.scene.diff) {
            (Some(&PageLine::Code(position)), _) => [None, Some(self.site_at(position))],
            (Some(&PageLine::Diff(Entry::Line(row, own))), Some(diff)) => Side::BOTH.map(|side| {
                if side == own || row.kind == RowKind::Same { diff.site(row, side) } else { None }
            }),
            (Some(&PageLine::Diff(Entry::Pair(row))), Some(diff)) => {
                Side::BOTH.map(|side| diff.site(row, side))
            }
            _ => [None; 2],
        }
    }

    /// For a line of source, the side that its code is on, and that code.
    pub fn statements(&self, line: usize) -> Option<(Side, &[Statement])> {
        let &PageLine::Text(position) = self.lines.get(line)? else { return None };
        let (side, listing) = self.scene.source()?;
        Some((side, &listing.lines[position].statements))
    }

    pub fn spot(&self, line: usize) -> Option<Spot> {
        let [before, after] = self.sites(line);
        after.map(Spot::after).or(before.map(Spot::before))
    }

    /// The line that shows an instruction, or the fold that hides it. In a listing, a hidden debug
    /// instruction gives way to the next one.
    pub fn line_of(&self, spot: Spot) -> Option<usize> {
        if self.is_source {
            return self.headings.get(self.scene.source_line(spot)?).copied();
        }
        let Spot { side, site } = spot;
        let (Some(diff), None) = (&self.scene.diff, self.subject) else {
            let is_here = side == Side::After && site.function == self.site_at(0).function;
            return self.lines.iter().take_while(|_| is_here).position(|line| match line {
                PageLine::Code(position) => *position >= site.index as usize,
                PageLine::Folded(fold) => fold.end > site.index as usize,
                _ => false,
            });
        };
        let start = self.headings[diff.section_of(side, site)?];
        (start..self.lines.len()).find(|&line| match self.lines[line] {
            PageLine::Diff(Entry::Fold(fold)) => {
                diff.folded(fold).any(|row| diff.site(row, side) == Some(site))
            }
            _ => self.sites(line)[side as usize] == Some(site),
        })
    }

    /// Where a function starts in the source, or its section in a diff.
    pub fn heading_of(&self, function: Id) -> Option<usize> {
        if self.is_source
            && let Some((_, listing)) = self.scene.source()
        {
            return self.headings.get(*listing.starts.get(&function)?).copied();
        }
        self.headings.get(*self.scene.sections.get(&function)?).copied()
    }

    /// The text that a search looks at. A fold stands for the lines that it hides.
    pub fn text(&self, line: usize) -> String {
        match (&self.lines[line], &self.scene.diff) {
            (PageLine::Source(text), _) => text.to_string(),
            (&PageLine::Text(position), _) => {
                self.scene.source().map(|(_, listing)| listing.text(position)).unwrap_or_default()
            }
            (PageLine::Folded(fold), _) => {
                let hidden = self.code()[fold.clone()].iter().filter(|it| !is_debug(it));
                hidden.map(|it| self.scene.printer().line(it).text + "\n").collect()
            }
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
