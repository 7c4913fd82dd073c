//! A diff of plain lines, for the dumps of other compilers.

use super::Side;
use super::align::{align, gaps, key_of};

/// Every line of both texts in order, each with the side that alone has it.
pub fn diff_lines<'a>(before: &'a [String], after: &'a [String]) -> Vec<(Option<Side>, &'a str)> {
    let [old_keys, new_keys] =
        [before, after].map(|lines| Vec::from_iter(lines.iter().map(key_of)));
    let (links, mut rows) = (align(&old_keys, &new_keys), Vec::new());
    for ((old, new), link) in gaps(&links, (0..before.len(), 0..after.len())) {
        rows.extend(before[old].iter().map(|line| (Some(Side::Before), &line[..])));
        rows.extend(after[new].iter().map(|line| (Some(Side::After), &line[..])));
        rows.extend(link.map(|(_, same)| (None, &after[same][..])));
    }
    rows
}
