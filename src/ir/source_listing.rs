//! The source that a module holds, line by line, with the code that each line became.

use std::collections::BTreeSet;
use std::ops::Range;

use super::spirv::Op;
use super::{Id, IdMap, Instruction, Module, Site, SourceMap, SourcePosition};

/// Consecutive instructions of one block that come from one line. A line has several if it has
/// branches, or was inlined or unrolled.
pub struct Statement {
    /// Those that stand for something in the source, in order.
    pub sites: Vec<Site>,
    /// The last of them that has a value, or else the last of all.
    pub result: Site,
    pub kind: StatementKind,
}

/// What a statement's result is. An earlier kind says more about its line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StatementKind {
    Assignment,
    Other,
    Condition,
}

pub struct ListedLine {
    pub position: SourcePosition,
    pub statements: Vec<Statement>,
}

pub struct SourceListing {
    pub map: SourceMap,
    /// Every line of each file that has code.
    pub lines: Vec<ListedLine>,
    /// For each function, the line at which it starts.
    pub starts: IdMap<usize>,
    /// For each instruction of each function.
    positions: Vec<Vec<Option<SourcePosition>>>,
}

impl Instruction {
    /// Whether it gives one of some ids, or stores through one.
    pub(crate) fn belongs_to(&self, ids: &Range<Id>) -> bool {
        let id = if self.is(Op::Store) { Some(self.id(0)) } else { self.result() };
        id.is_some_and(|id| ids.contains(&id))
    }

    /// Whether it copies one of some ids to an id that is not among them.
    pub(crate) fn copies_from(&self, ids: &Range<Id>) -> bool {
        self.is(Op::CopyObject) && ids.contains(&self.id(0)) && !self.belongs_to(ids)
    }
}

/// `None` for an instruction that the source has no word for; else whether it has a value.
fn has_value(module: &Module, instruction: &Instruction, added: &Range<Id>) -> Option<bool> {
    use Op::*;
    let type_op = instruction.result_type().map(|type_id| module.globals.op_of(type_id));
    match (instruction.op(), type_op) {
        _ if instruction.belongs_to(added) => None,
        _ if instruction.is_non_semantic() || instruction.is_line() || instruction.is_merge() => {
            None
        }
        (Function | FunctionParameter | FunctionEnd | Label | Branch, _) => None,
        (_, Some(TypePointer | TypeImage | TypeSampler | TypeSampledImage)) => None,
        (Store | ReturnValue | BranchConditional | Switch, _) => Some(true),
        (_, type_op) => Some(type_op.is_some_and(|op| op != TypeVoid)),
    }
}

impl SourceListing {
    /// `None` unless the module holds the text of some of its code. `added` are the ids of code that
    /// spvsect has put in.
    pub fn of(module: &Module, added: &Range<Id>) -> Option<Self> {
        let map = SourceMap::of(module);
        map.known_lines().next()?;
        let positions = Vec::from_iter(module.functions.iter().map(|it| map.positions(it)));
        let mut all = BTreeSet::from_iter(positions.iter().flatten().flatten().copied());
        all.iter().find_map(|&position| map.line(position)?.text)?;
        let files = BTreeSet::from_iter(all.iter().map(|position| position.file));
        all.extend(map.known_lines().filter(|position| files.contains(&position.file)));
        let lines = all.into_iter().map(|position| ListedLine { position, statements: Vec::new() });
        let mut listing = Self { map, lines: lines.collect(), starts: IdMap::default(), positions };
        for function in 0..module.functions.len() {
            listing.add_function(module, function, added);
        }
        Some(listing)
    }

    fn add_function(&mut self, module: &Module, function: usize, added: &Range<Id>) {
        // The line of the statement that is open, and whether that has a value yet.
        let mut open: Option<(usize, bool)> = None;
        for (index, instruction) in module.functions[function].code().iter().enumerate() {
            let site = Site { function: Some(function as u32), index: index as u32 };
            if instruction.is(Op::Label) {
                open = None;
            }
            let Some(line) = self.own_line(site) else { continue };
            self.starts.entry(module.functions[function].id()).or_insert(line);
            let Some(has_value) = has_value(module, instruction, added) else { continue };
            let kind = match instruction.op() {
                Op::Store | Op::ReturnValue => StatementKind::Assignment,
                Op::BranchConditional | Op::Switch => StatementKind::Condition,
                _ => StatementKind::Other,
            };
            let statements = &mut self.lines[line].statements;
            match (open, statements.last_mut()) {
                (Some((open_line, had_value)), Some(statement)) if open_line == line => {
                    statement.sites.push(site);
                    // A call that gives nothing is what its line does, whatever its arguments are.
                    if has_value || !had_value || instruction.is(Op::FunctionCall) {
                        (statement.result, statement.kind) = (site, kind);
                    }
                    open = Some((line, has_value || had_value));
                }
                _ => {
                    statements.push(Statement { sites: vec![site], result: site, kind });
                    open = Some((line, has_value));
                }
            }
        }
    }

    fn find(&self, position: SourcePosition) -> Option<usize> {
        self.lines.binary_search_by_key(&position, |line| line.position).ok()
    }

    /// The line that the debug info gives for an instruction.
    pub fn own_line(&self, site: Site) -> Option<usize> {
        self.find((*self.positions.get(site.function? as usize)?.get(site.index as usize)?)?)
    }

    /// A label or a phi has no line of its own, and goes with what follows it.
    pub fn nearest_line(&self, site: Site) -> Option<usize> {
        let positions = self.positions.get(site.function? as usize)?;
        let (earlier, later) = positions.split_at_checked(site.index as usize)?;
        self.find(later.iter().chain(earlier.iter().rev()).find_map(|&position| position)?)
    }

    /// The line that another build's listing has at some position.
    pub fn same_line(&self, other: &Self, line: usize) -> Option<usize> {
        let wanted = other.map.line(other.lines.get(line)?.position)?;
        let is_same = |own: &ListedLine| {
            own.position.line == wanted.line
                && self.map.line(own.position).is_some_and(|own| own.text == wanted.text)
        };
        self.lines.iter().position(is_same)
    }

    pub fn statement_of(&self, site: Site) -> Option<&Statement> {
        let statements = &self.lines[self.own_line(site)?].statements;
        statements.iter().find(|statement| statement.sites.binary_search(&site).is_ok())
    }

    /// The start of the function that a statement has called last, once it has reached `site`.
    pub fn last_callee(&self, module: &Module, site: Site) -> Option<Site> {
        let reached = self.statement_of(site)?.sites.iter().filter(|&&it| it <= site);
        let call = reached.filter_map(|&it| module.at(it)).rfind(|it| it.is(Op::FunctionCall))?;
        module.site_of(call.id(0))
    }

    pub fn file(&self, line: usize) -> &str {
        self.map.line(self.lines[line].position).map_or("", |line| line.file)
    }

    /// As it was written.
    pub fn text(&self, line: usize) -> String {
        self.map.whole_line(self.lines[line].position)
    }
}
