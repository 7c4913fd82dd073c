//! The Options.txt of the Intel Graphics Compiler: scope lines, and `Key=Value` lines that attach
//! to them.
//!
//! `syntax` reads the lines into scopes and keys. For each module, `meaning` picks the keys whose
//! scope matches, and turns them into ordinary steps. `writing` goes the other way.
//!
//! Only the keys that help to isolate a shader have a meaning. Any other is named in a warning, and
//! no key may choose a path to write.

mod filter;
mod keys;
mod meaning;
mod syntax;
mod writing;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub use filter::PassFilter;
pub use keys::unread_variables;
pub use meaning::{Trace, apply};
pub use syntax::{is_options_txt, read};
pub use writing::write;

use crate::ir::{EntryPoint, ShaderHash};
use keys::{IgcKey, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// `None` before the first line of that kind.
    hashes: Option<Arc<[RangeInclusive<u64>]>>,
    entry_points: Option<Arc<[String]>>,
}

impl Scope {
    fn is_unset(&self) -> bool {
        self.hashes.is_none() && self.entry_points.is_none()
    }

    /// How a shader falls into the scope, if it does. For a repeated key the lowest rank wins.
    pub fn rank(&self, hash: ShaderHash, entry_points: &[EntryPoint]) -> Option<usize> {
        let by_hash = self
            .hashes
            .as_ref()
            .is_some_and(|ranges| ranges.iter().any(|range| range.contains(&hash.0)));
        let by_name = self
            .entry_points
            .as_ref()
            .is_some_and(|names| entry_points.iter().any(|entry| names.contains(&entry.name)));
        [by_hash, by_name, self.is_unset()].into_iter().position(|matches| matches)
    }
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub scope: Scope,
    key: IgcKey,
    value: Value,
    line: usize,
}

impl Setting {
    pub fn is_for_driver(&self) -> bool {
        use IgcKey::*;
        matches!(self.key, SubgroupSize | DisableDriverOptimization | SerializeCommands)
    }
}

/// An Options.txt that makes IGC stub these shaders.
pub fn options_txt(hashes: &[ShaderHash]) -> String {
    let list: Vec<String> = hashes.iter().map(ShaderHash::to_string).collect();
    format!(
        "# Stubs the shaders that spvsect found guilty.\nhash:{}\nForceFunctionsToNop=1\n",
        list.join(",")
    )
}
