//! Where the instructions of an edited module stand in the module that the edits began with.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Id, IdMap, Instruction, Module, Site, SourceMap};

/// An instruction of a function.
#[derive(Clone, Copy)]
struct Located<'a> {
    site: Site,
    instruction: &'a Instruction,
    function: Id,
    line: Option<u32>,
}

fn code_of(module: &Module) -> Vec<Located<'_>> {
    let sources = SourceMap::of(module);
    let mut code = Vec::new();
    for (position, function) in (0..).zip(&module.functions) {
        let lines = sources.positions(function).into_iter();
        for ((index, instruction), line) in (0..).zip(function.code()).zip(lines) {
            code.push(Located {
                site: Site { function: Some(position), index },
                instruction,
                function: Function::id(function),
                line: line.and_then(|line| sources.line(line)).map(|line| line.line),
            });
        }
    }
    code
}

/// An index of the original module.
pub struct Counterparts<'a> {
    by_id: IdMap<Site>,
    by_opcode: FxHashMap<u16, Vec<Located<'a>>>,
}

impl<'a> Counterparts<'a> {
    pub fn new(original: &'a Module) -> Self {
        let mut index = Self { by_id: IdMap::default(), by_opcode: FxHashMap::default() };
        for located in code_of(original) {
            index.by_id.extend(located.instruction.result().map(|id| (id, located.site)));
            if !located.instruction.is_non_semantic() {
                index.by_opcode.entry(located.instruction.opcode()).or_default().push(located);
            }
        }
        index
    }

    /// The original site for each site in the functions of `edited`. What the edits made has none.
    pub fn of(&self, edited: &Module) -> FxHashMap<Site, Site> {
        let mut sites = FxHashMap::default();
        let mut previous = None;
        for located in code_of(edited) {
            let instruction = located.instruction;
            let own = instruction.result().and_then(|id| self.by_id.get(&id)).copied();
            let original = match (instruction.origin(), instruction.result()) {
                _ if own.is_some() => own,
                (Some(callee), _) => self.source_of_copy(&located, callee),
                (None, None) => self.without_id(&located, previous),
                (None, Some(_)) => None,
            };
            if let Some(original) = original {
                sites.insert(located.site, original);
                previous = Some(original);
            }
        }
        sites
    }

    fn alike(&self, located: &Located) -> &[Located<'a>] {
        self.by_opcode.get(&located.instruction.opcode()).map_or(&[], Vec::as_slice)
    }

    /// Inlining gives new ids, so a copy is known by its function, its opcode and its line. Of
    /// several instructions that share those, the first stands for all.
    fn source_of_copy(&self, copy: &Located, callee: Id) -> Option<Site> {
        let is_source = |other: &&Located| other.function == callee && other.line == copy.line;
        self.alike(copy).iter().find(is_source).map(|source| source.site)
    }

    /// Edits may change an instruction's operands and move it to a caller. It is taken to be the one
    /// that it has most in common with, and of those the first after the instruction before it.
    fn without_id(&self, located: &Located, previous: Option<Site>) -> Option<Site> {
        let instruction = located.instruction;
        let difference = |other: &&Located| {
            (
                other.line != located.line,
                other.instruction.words() != instruction.words(),
                other.instruction.id(0) != instruction.id(0),
                Some(other.site) <= previous,
            )
        };
        self.alike(located).iter().min_by_key(difference).map(|other| other.site)
    }
}
