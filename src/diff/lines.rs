//! Prints a row and says where it came from, on demand.

use super::align::{align, key_of};
use super::section::Sides;
use super::{Diff, Row, RowKind, Section, SectionSubject, Side};
use crate::host::text;
use crate::ir::{
    Id, Instruction, Line, Names, Printer, Site, SourceLine, SourceMap, Token, TokenKind,
};

/// A printed line, with the tokens that differ from the line that it is paired with.
#[derive(Clone, Debug, Default)]
pub struct MarkedLine {
    pub line: Line,
    /// Empty unless the row is [`RowKind::Replaced`].
    changed: Vec<bool>,
}

impl MarkedLine {
    /// Whether the token at a position in [`Line::tokens`] differs.
    pub fn is_changed(&self, token: usize) -> bool {
        self.changed.get(token) == Some(&true)
    }
}

impl Diff {
    /// The instruction on one side of a row, in the later module's numbering.
    pub fn instruction(&self, row: Row, side: Side) -> Option<&Instruction> {
        let section = self.sections.get(row.section())?;
        let listing = section.listing(&self.modules, side);
        row.position(side).filter(|&it| it < listing.len()).map(|it| listing.at(it))
    }

    /// Where one side of a row stands in that side's module.
    pub fn site(&self, row: Row, side: Side) -> Option<Site> {
        let (section, position) = (self.sections.get(row.section())?, row.position(side)?);
        let (module, function) = (&self.modules[side], section.functions[side]);
        let preamble = function.map_or(0, |it| module.functions[it].preamble().len());
        let index = position.checked_sub(preamble)? as u32;
        let site = Site { function: function.map(|it| it as u32), index };
        (section.subject != SectionSubject::Header && module.at(site).is_some()).then_some(site)
    }

    /// The position of the section that has an instruction, if its function or scope differs.
    pub fn section_of(&self, side: Side, site: Site) -> Option<usize> {
        self.sections.iter().position(|section| match site.function {
            Some(function) => section.functions[side] == Some(function as usize),
            None => section.subject == SectionSubject::ModuleScope,
        })
    }

    /// One side of a row; empty if the row has no such side.
    pub fn line(&self, row: Row, side: Side) -> Line {
        if let Some(instruction) = self.instruction(row, side) {
            return self.printers()[side].line(instruction);
        }
        match self.sections.get(row.section()) {
            Some(section) if section.subject == SectionSubject::Header => self.header_line(side),
            _ => Line::default(),
        }
    }

    /// Like [`Self::line`], and compares the two sides of a replaced row.
    pub fn marked_line(&self, row: Row, side: Side) -> MarkedLine {
        if row.kind != RowKind::Replaced {
            return MarkedLine { line: self.line(row, side), changed: Vec::new() };
        }
        let lines = Sides::of(|side| self.line(row, side));
        let mut changed = vec![true; lines[side].tokens.len()];
        let keys = Sides::of(|side| token_keys(&lines[side]));
        let links = if keys.before.len() == keys.after.len() {
            // Operands have their meaning by position, so two that were swapped have both changed.
            let same = (0..changed.len()).filter(|&it| keys.before[it] == keys.after[it]);
            same.map(|it| (it, it)).collect()
        } else {
            align(&keys.before, &keys.after)
        };
        for (before, after) in links {
            changed[Sides { before, after }[side]] = false;
        }
        MarkedLine { line: lines[side].clone(), changed }
    }

    fn printers(&self) -> &Sides<Printer> {
        self.printers.get_or_init(|| {
            let Sides { before, after } = &self.modules;
            let [old_names, new_names] = Names::of_both(before, after);
            let printer = |side, names| {
                let printer = Printer::with_names(&self.modules[side], names);
                let shown = self.sections.iter().filter_map(|section| section.functions[side]);
                if self.is_readable { printer.readable_in(shown) } else { printer }
            };
            Sides {
                before: printer(Side::Before, old_names),
                after: printer(Side::After, new_names),
            }
        })
    }

    fn header_line(&self, side: Side) -> Line {
        let header = self.modules[side].header;
        let (major, minor) = self.modules[side].version();
        let mut text = format!("; Version: {major}.{minor}");
        if header.schema != 0 || header.version & 0xff00_00ff != 0 {
            text += &format!(" ({:#010x}), schema {}", header.version, header.schema);
        }
        let token = Token { kind: TokenKind::Comment, span: 0..text.len(), id: None };
        Line { text, tokens: vec![token] }
    }

    /// The line that opens a section.
    pub fn heading(&self, section: &Section) -> String {
        format!("@@ {}{}", self.title(section), section.fate())
    }

    /// A function's short name, safe to print, or what else a section covers.
    pub fn title(&self, section: &Section) -> String {
        let name = |side: Side| {
            let module = &self.modules[side];
            Some(module.globals.function_name(module.functions[section.functions[side]?].id()))
        };
        match section.subject {
            SectionSubject::Header => "header".to_owned(),
            SectionSubject::ModuleScope => "module scope".to_owned(),
            SectionSubject::Function { .. } => {
                let name = name(Side::After).or_else(|| name(Side::Before));
                text::printable(&name.unwrap_or_default()).into_owned()
            }
        }
    }

    /// The name, safe to print, of the function that a row's added line was inlined from.
    pub fn origin(&self, row: Row) -> Option<String> {
        self.origin_id(row).map(|id| self.origin_name(id))
    }

    pub(super) fn origin_id(&self, row: Row) -> Option<Id> {
        if row.kind == RowKind::Same { None } else { self.instruction(row, Side::After)?.origin() }
    }

    pub(super) fn origin_name(&self, id: Id) -> String {
        let functions = self.function_ids.get_or_init(|| {
            Sides::of(|side| self.modules[side].functions.iter().map(|it| it.id()).collect())
        });
        let home = [Side::After, Side::Before].into_iter().find(|&it| functions[it].contains(&id));
        match home.map(|side| &self.modules[side].globals).or(self.input.as_ref()) {
            Some(globals) => text::printable(&globals.function_name(id)).into_owned(),
            None => format!("%{id}"),
        }
    }

    /// The source line behind one side of a row, if the module says.
    pub fn source(&self, row: Row, side: Side) -> Option<SourceLine<'_>> {
        let section = self.sections.get(row.section())?;
        let function = self.modules[side].functions.get(section.functions[side]?)?;
        let map = self.sources[side].get_or_init(|| SourceMap::of(&self.modules[side]));
        let positions = section.source_positions[side].get_or_init(|| map.positions(function));
        let position = row.position(side)?.checked_sub(function.preamble().len())?;
        map.line((*positions.get(position)?)?)
    }
}

fn token_keys(line: &Line) -> Vec<u64> {
    let key = |token: &Token| key_of(token.id.ok_or_else(|| line.text_of(token)));
    line.tokens.iter().map(key).collect()
}
