//! Compares two modules.
//!
//! Both sides are first brought into one numbering, by a one-to-one matching of ids. A line is then
//! unchanged only if its words are equal, so a poor matching makes a diff longer but hides nothing.
//!
//! `matching` pairs the ids, and each function then becomes a section of rows. The diff compares
//! code, and says nothing about whether two modules compute the same.

mod align;
mod blocks;
mod compare;
mod focus;
mod lines;
mod markers;
mod matching;
mod section;
#[cfg(test)]
mod tests;
mod text;
mod unified;
mod view;

use std::sync::{Arc, OnceLock};

pub use matching::{apply as with_ids, renumber_like};
pub use section::{Row, RowKind, Section, SectionSubject, Side};
pub use text::diff_lines;
pub use unified::{Painter, Plain, TextOptions};
pub use view::{Entry, Layout, ViewOptions};

use crate::ir::{Globals, Id, IdMap, IdSet, Module, Printer, SourceMap};
use compare::IdleMarkers;
use section::Sides;

/// What differs between two modules. Nothing is printed until a row is asked for.
pub struct Diff {
    /// Both modules, in the numbering of the later one.
    modules: Sides<Module>,
    /// What the earlier module itself calls each id that was renumbered.
    original_ids: Arc<IdMap<Id>>,
    sections: Vec<Section>,
    input: Option<Arc<Globals>>,
    is_readable: bool,
    printers: OnceLock<Sides<Printer>>,
    function_ids: OnceLock<Sides<IdSet>>,
    sources: Sides<OnceLock<SourceMap>>,
}

impl Diff {
    /// Compares across an edit that keeps every surviving id. Shared parts are not looked at.
    pub fn of_edit(before: &Module, after: &Module) -> Self {
        let modules = Sides { before: before.clone(), after: after.clone() };
        let sections = compare::sections(&modules, &IdMap::default(), IdleMarkers::Count);
        Self::of_sections(modules, Arc::default(), sections)
    }

    /// Compares any two modules, however their ids are numbered and their declarations ordered.
    pub fn between(before: &Module, after: &Module) -> Self {
        let diff = Self::of_renumbered(matching::renumber_like(before, after), after);
        if !diff.sections.iter().any(|section| diff.may_have_moved_blocks(section)) {
            return diff;
        }
        // The matching goes by the order of lines, so look-alike blocks that moved mislead it.
        let ordered = [before, after].map(blocks::in_canonical_order);
        let ordered = Sides { before: &ordered[0], after: &ordered[1] };
        let other = Self::of_renumbered(matching::renumber_as_matched(before, ordered), after);
        if other.added() + other.removed() < diff.added() + diff.removed() { other } else { diff }
    }

    fn may_have_moved_blocks(&self, section: &Section) -> bool {
        let function = |side| Some(&*self.modules[side].functions[section.functions[side]?]);
        let both = function(Side::Before).zip(function(Side::After));
        both.is_some_and(|(before, after)| blocks::may_be_reordered(before, after))
    }

    fn of_renumbered((before, original_ids): (Module, IdMap<Id>), after: &Module) -> Self {
        let modules = Sides { before, after: after.clone() };
        let sections = compare::sections(&modules, &original_ids, IdleMarkers::Ignore);
        Self::of_sections(modules, Arc::new(original_ids), sections)
    }

    fn of_sections(
        modules: Sides<Module>,
        original_ids: Arc<IdMap<Id>>,
        sections: Vec<Section>,
    ) -> Self {
        Self {
            modules,
            original_ids,
            sections,
            input: None,
            is_readable: false,
            printers: OnceLock::new(),
            function_ids: OnceLock::new(),
            sources: Sides::default(),
        }
    }

    /// Lets [`Self::origin`] name functions that an earlier step has removed.
    pub fn with_input(mut self, input: &Module) -> Self {
        self.input = Some(input.globals.clone());
        self
    }

    /// Prints its lines as [`Printer::readable`] does.
    pub fn readable(self) -> Self {
        Self { is_readable: true, ..self }
    }

    /// One side, in the later module's numbering. Each instruction stands where it did.
    pub fn module(&self, side: Side) -> &Module {
        &self.modules[side]
    }

    /// The parts that differ: the header, the module scope, then the functions.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    pub fn added(&self) -> usize {
        self.sections.iter().map(|section| section.added).sum()
    }

    pub fn removed(&self) -> usize {
        self.sections.iter().map(|section| section.removed).sum()
    }
}
