//! How a step names an instruction that may have no id.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use crate::ir::{Id, Instruction, Module, Site};

/// `%40`, or `%40+2` for the second instruction after it. Debug instructions are not counted, so a
/// reference holds with or without them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CodeRef {
    pub id: Id,
    pub after: u32,
}

impl CodeRef {
    pub fn by_site(module: &Module) -> FxHashMap<Site, Self> {
        Self::all(module).map(|(reference, site, _)| (site, reference)).collect()
    }

    pub fn at(module: &Module, site: Site) -> Option<Self> {
        Self::all(module).find(|(_, own, _)| *own == site).map(|(reference, ..)| reference)
    }

    /// Whether an earlier module has the instruction that a later one has at a site.
    pub fn is_in_both(earlier: &Module, later: &Module, site: Site) -> bool {
        let wanted = Self::at(later, site);
        let found = Self::all(earlier).find(|(reference, ..)| Some(*reference) == wanted);
        found.is_some_and(|(reference, _, own)| {
            reference.after == 0 || later.at(site).is_some_and(|other| other.op() == own.op())
        })
    }

    /// Every instruction that can be named, by the nearest id at or before it.
    pub fn all(module: &Module) -> impl Iterator<Item = (Self, Site, &Instruction)> {
        let mut last = Self::from(Id::INVALID);
        module.sites().filter_map(move |(site, instruction)| {
            last = match instruction.result() {
                Some(id) if instruction.is_non_semantic() => {
                    return Some((id.into(), site, instruction));
                }
                Some(id) => id.into(),
                None if instruction.is_non_semantic() || site.function.is_none() => return None,
                None => Self { after: last.after + 1, ..last },
            };
            Some((last, site, instruction))
        })
    }
}

impl From<Id> for CodeRef {
    fn from(id: Id) -> Self {
        Self { id, after: 0 }
    }
}

impl fmt::Display for CodeRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "%{}", self.id)?;
        if self.after > 0 { write!(out, "+{}", self.after) } else { Ok(()) }
    }
}

impl FromStr for CodeRef {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (id, after) = text.split_once('+').unwrap_or((text, "0"));
        Ok(Self { id: id.trim().trim_start_matches('%').parse()?, after: after.trim().parse()? })
    }
}
