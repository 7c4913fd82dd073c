//! Steps that are narrowed to some shaders.

use std::ops::RangeInclusive;
use std::path::Path;

use wildmatch::WildMatch;

use super::Entry;
use crate::ir::{EntryPoint, ShaderHash};

/// Every key that is given must match, each by any of its items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule<S> {
    pub hashes: Vec<RangeInclusive<u64>>,
    pub entry_points: Vec<String>,
    pub files: Vec<String>,
    pub steps: Vec<Entry<S>>,
    pub pipeline: Option<Vec<Entry<S>>>,
}

impl<S> Rule<S> {
    pub fn for_hashes(hashes: impl IntoIterator<Item = ShaderHash>, steps: Vec<Entry<S>>) -> Self {
        let hashes = hashes.into_iter().map(|hash| hash.0..=hash.0).collect();
        Self { hashes, entry_points: Vec::new(), files: Vec::new(), steps, pipeline: None }
    }

    pub(super) fn matches(
        &self,
        hash: ShaderHash,
        entry_points: &[EntryPoint],
        file: &Path,
    ) -> bool {
        fn allows<T>(items: &[T], test: impl FnMut(&T) -> bool) -> bool {
            items.is_empty() || items.iter().any(test)
        }
        allows(&self.hashes, |range| range.contains(&hash.0))
            && allows(&self.entry_points, |name| {
                entry_points.iter().any(|entry| entry.name == *name)
            })
            && allows(&self.files, |glob| matches_file(glob, file))
    }
}

/// A glob is matched against the end of the path. `**` stands for any number of its parts.
fn matches_file(glob: &str, file: &Path) -> bool {
    let parts = Vec::from_iter(file.iter().rev().map(|part| part.to_string_lossy()));
    // How many parts, from the end, the patterns so far may have taken.
    let mut taken = vec![0];
    for pattern in glob.rsplit('/').filter(|part| !["", "."].contains(part)) {
        let matches =
            |at: &usize| parts.get(*at).is_some_and(|it| WildMatch::new(pattern).matches(it));
        taken = match (pattern, taken.first()) {
            ("**", Some(&fewest)) => (fewest..=parts.len()).collect(),
            _ => taken.into_iter().filter(matches).map(|at| at + 1).collect(),
        };
    }
    !taken.is_empty()
}

pub(super) fn hash_range_text(range: &RangeInclusive<u64>) -> String {
    match (range.start(), range.end()) {
        (low, high) if low == high => format!("{low:016x}"),
        (low, high) => format!("{low:x}-{high:x}"),
    }
}

/// `H` or `H-H`, in hexadecimal, with or without `0x`.
pub(super) fn parse_hash_range(text: &str) -> Result<RangeInclusive<u64>, String> {
    let parse = |part: &str| {
        let part = part.trim();
        let digits = part.strip_prefix("0x").or_else(|| part.strip_prefix("0X")).unwrap_or(part);
        u64::from_str_radix(digits, 16).map_err(|_| match digits.len() {
            17.. => format!(
                "`{part}` is longer than the 16 digits that `spvsect list` prints; to match a \
                 driver's own hash in a dump's name, use `file: \"*{digits}*\"`"
            ),
            _ => format!(
                "`{text}` is not a hash; write up to 16 hexadecimal digits, or a range such as \
                 0-7fffffffffffffff"
            ),
        })
    };
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    Ok(parse(low)?..=parse(high)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_globs_match_the_end_of_the_path() {
        let file = Path::new("dump/level1/0xab12.frag");
        assert!(matches_file("*ab12*", file) && matches_file("level?/*.frag", file));
        assert!(!matches_file("level1", file) && !matches_file("level2/*", file));
        for glob in ["dump/**", "dump/**/*.frag", "**/*.frag", "dump/**/level1/*"] {
            assert!(matches_file(glob, file), "{glob}");
        }
        assert!(!matches_file("other/**", file) && !matches_file("dump/**/*.vert", file));
    }
}
