//! Line and scope markers that say nothing new. spirv-opt adds and drops these whenever it writes
//! a module, even with no pass to run.

use rustc_hash::FxHashSet;

use super::align::{Link, gaps};
use super::section::{Listing, Side, Sides};
use crate::ir::debug_info::Marker;

/// The idle markers that only one side has. One that was moved or edited is a change like any
/// other.
pub fn noise(code: Sides<Listing>, unchanged: &[Link]) -> Sides<FxHashSet<usize>> {
    let gaps = gaps(unchanged, (0..code.before.len(), 0..code.after.len()));
    let gaps: Vec<_> = gaps.map(|((before, after), _)| Sides { before, after }).collect();
    let values = Sides::of(|side| {
        let lines = gaps.iter().flat_map(|gap| gap[side].clone());
        lines.filter_map(|line| code[side].at(line).marker()).collect::<FxHashSet<_>>()
    });
    Sides::of(|side: Side| {
        if values[side].is_empty() {
            return FxHashSet::default();
        }
        let idle = idle_markers(code[side]);
        let has_moved = |line| {
            code[side].at(line).marker().is_some_and(|it| values[side.other()].contains(&it))
        };
        let one_sided = gaps.iter().filter(|gap| gap[side.other()].is_empty());
        let lines = one_sided.flat_map(|gap| gap[side].clone());
        lines.filter(|&line| idle[line] && !has_moved(line)).collect()
    })
}

/// For each line, whether it is a marker without effect. Any or all of those can go.
pub fn idle_markers(code: Listing) -> Vec<bool> {
    let mut idle = vec![false; code.len()];
    let mut in_force = [None; 3];
    let mut start = 0;
    // Between two other instructions, at most one marker of a kind has an effect.
    for (end, instruction) in code.iter().enumerate().filter(|(_, it)| it.marker().is_none()) {
        idle[start..end].fill(true);
        for kind in [Marker::Line, Marker::DebugLine, Marker::Scope] {
            let value = |at| Some((at, code.at(at).marker().filter(|it| it.0 == kind)?.1));
            let latest_first = (start..end).rev().filter_map(value);
            let Some((_, last)) = latest_first.clone().next() else { continue };
            // spirv-opt ends the scope before a merge, as nothing may stand between it and its
            // branch.
            let is_habit = kind == Marker::Scope && last.is_none() && instruction.is_merge();
            if std::mem::replace(&mut in_force[kind as usize], last) != last
                && !is_habit
                && let Some((first, _)) = latest_first.take_while(|it| it.1 == last).last()
            {
                idle[first] = false;
            }
        }
        if instruction.is_terminator() {
            in_force = [None; 3];
        }
        start = end + 1;
    }
    idle
}
