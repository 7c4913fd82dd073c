//! A function apart from its numbering: local ids become the positions that define them.

use super::definitions::Definitions;
use super::keys::{combine, split};
use crate::diff::section::Listing;
use crate::ir::Id;

#[derive(Clone, Copy)]
pub enum Use {
    Local(u32),
    Outer(Id),
}

pub struct Code<'a> {
    pub listing: Listing<'a>,
    /// For each line, a key of its opcode and literals, and where its uses end.
    lines: Vec<(u64, usize)>,
    uses: Vec<Use>,
}

impl<'a> Code<'a> {
    /// `function` is a position in the module.
    pub fn of(function: usize, definitions: &Definitions<'a>) -> Self {
        let listing = definitions.listing(function);
        let resolve = |id| definitions.line_in(function, id).map_or(Use::Outer(id), Use::Local);
        let mut uses = Vec::with_capacity(2 * listing.len());
        let lines = listing.iter().map(|instruction| {
            let (key, ids) = split(instruction);
            uses.extend(ids.into_iter().map(resolve));
            (key, uses.len())
        });
        Self { listing, lines: lines.collect(), uses }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn uses(&self, line: usize) -> &[Use] {
        let start = line.checked_sub(1).map_or(0, |previous| self.lines[previous].1);
        &self.uses[start..self.lines[line].1]
    }

    /// A key of one line, given a key for each id that it uses.
    pub fn key(&self, line: usize, key: impl FnMut(Use) -> u64) -> u64 {
        combine(self.lines[line].0, self.uses(line).iter().copied().map(key))
    }

    /// A key of the whole function, given a key for each id from outside it.
    pub fn whole_key(&self, outer: impl Fn(Id) -> u64) -> u64 {
        let key = |used| match used {
            Use::Local(position) => position.into(),
            Use::Outer(id) => outer(id),
        };
        combine(0, (0..self.len()).map(|line| self.key(line, key)))
    }
}
