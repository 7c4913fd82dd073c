//! Two builds of one shader, side by side in one numbering.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::diff::renumber_like;
use crate::ir::spirv::Op;
use crate::ir::{IdMap, Instruction, Module, Site, SourceMap};

/// Which of the two builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Good,
    Bad,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Good { Self::Bad } else { Self::Good }
    }
}

/// Whether a pass found something in the module, or made it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    Old,
    New,
}

pub struct Builds {
    pub good: Module,
    pub bad: Module,
    /// The bad build with the good one's ids, as far as they can be matched. Its sites are the same.
    pub(super) renumbered: Module,
    /// Whether an id is known to mean the same in both, and was not just matched by its looks.
    pub(super) shares_ids: bool,
    lines: OnceCell<[FxHashMap<Site, u32>; 2]>,
    bad_definitions: OnceCell<IdMap<Site>>,
}

impl Builds {
    /// Before and after a pass that keeps the ids of what it keeps.
    pub fn across_pass(good: Module, bad: Module) -> Self {
        Self {
            renumbered: bad.clone(),
            good,
            bad,
            shares_ids: true,
            lines: OnceCell::new(),
            bad_definitions: OnceCell::new(),
        }
    }

    pub fn unrelated(good: Module, bad: Module) -> Self {
        Self {
            renumbered: renumber_like(&bad, &good).0,
            good,
            bad,
            shares_ids: false,
            lines: OnceCell::new(),
            bad_definitions: OnceCell::new(),
        }
    }

    /// Whether two instructions are known to come from source lines of one number.
    pub(super) fn share_line(&self, good: Site, bad: Site) -> bool {
        let [own, others] = self.lines.get_or_init(|| [&self.good, &self.bad].map(line_numbers));
        own.get(&good).is_some_and(|line| others.get(&bad) == Some(line))
    }

    /// With ids that can be compared across the sides.
    pub(super) fn instruction(&self, side: Side, site: Site) -> Option<&Instruction> {
        if side == Side::Good { &self.good } else { &self.renumbered }.at(site)
    }

    /// The bad build's constant with these bits, if ids can tell its age.
    pub(super) fn constant_of(&self, bits: u64) -> Option<Age> {
        let literal = |it: &Instruction| {
            it.args().iter().rev().fold(0, |all, &word| all << 32 | u64::from(word))
        };
        let constants =
            self.bad.instructions().filter(|it| it.is(Op::Constant) && literal(it) == bits);
        let id = constants.filter_map(Instruction::result).max().filter(|_| self.shares_ids)?;
        Some(if id < self.good.header.bound { Age::Old } else { Age::New })
    }

    /// Whether the bad build has a good instruction as it was, with the same constants.
    pub(super) fn is_kept(&self, site: Site) -> bool {
        let definitions = self.bad_definitions.get_or_init(|| {
            self.renumbered.sites().filter_map(|(site, it)| Some((it.result()?, site))).collect()
        });
        let in_bad = |id| self.renumbered.at(*definitions.get(&id)?);
        let Some(own) = self.good.at(site) else { return false };
        let mut is_kept = own.result().is_some_and(|id| in_bad(id) == Some(own));
        own.for_each_use(|id| {
            let constant = self.good.globals.definition(id).filter(|it| it.op().is_constant());
            is_kept &= constant.is_none_or(|it| in_bad(id) == Some(it));
        });
        is_kept
    }
}

fn line_numbers(module: &Module) -> FxHashMap<Site, u32> {
    let (sources, mut lines) = (SourceMap::of(module), FxHashMap::default());
    for (position, function) in (0..).zip(&module.functions) {
        for (index, place) in (0..).zip(sources.positions(function)) {
            let site = Site { function: Some(position), index };
            lines.extend(place.and_then(|it| sources.line(it)).map(|it| (site, it.line)));
        }
    }
    lines
}
