//! Pairs the ids inside two functions that are known to correspond.

use super::code::{Code, Use};
use super::declarations::Declarations;
use super::definitions::Definitions;
use super::keys::{self, combine};
use super::pairs::{DEFINITION, HINT, Pairs, USE, Votes};
use crate::diff::align::{Gap, Link, align_by, gaps};
use crate::diff::section::{Side, Sides};
use crate::ir::{Id, IdMap};

/// What is known of the modules around the functions.
pub struct Surroundings<'a> {
    pub definitions: &'a Sides<Definitions<'a>>,
    pub declarations: &'a Sides<Declarations<'a>>,
    /// The contents of the declarations that are not paired yet.
    pub contents: Sides<IdMap<u64>>,
}

impl Surroundings<'_> {
    pub fn key(&self, pairs: &Pairs, side: Side, id: Id) -> u64 {
        let content = || self.contents[side].get(&id).copied().unwrap_or(0);
        pairs.shared(side, id).map_or_else(content, keys::paired)
    }
}

/// Links the local ids, and returns the free outer ids that face each other, once for each use.
pub fn link(
    functions: Sides<usize>,
    surroundings: &Surroundings,
    pairs: &mut Pairs,
) -> Vec<(Id, Id)> {
    let code = Sides::of(|side| Code::of(functions[side], &surroundings.definitions[side]));
    let comparison = Comparison::new(&code, surroundings, pairs);
    // A line is first known by the look of its operands, and then by which ones they proved to be.
    let near = comparison.with_operands(&comparison.looks);
    let far = comparison.with_operands(&comparison.with_operands(&near));
    let mut facing = comparison.facing_lines(&[&far, &near]);
    let mut lines = comparison.elect(&facing);
    if !comparison.agree(&facing, &lines) {
        let identities = Sides::of(|side| {
            (0..code[side].len() as u32).map(|line| lines.key(side, line)).collect()
        });
        let by_identity = comparison.with_operands(&identities);
        facing = comparison.facing_lines(&[&comparison.with_operands(&by_identity), &by_identity]);
        lines = comparison.elect(&facing);
        comparison.link_moved(&by_identity, &mut lines);
    }
    let outer = comparison.facing_uses(&facing).filter_map(|uses| match uses {
        (Use::Outer(old), Use::Outer(new)) if pairs.are_free(old, new) => Some((old, new)),
        _ => None,
    });
    let outer = outer.collect();
    let mut lines: Vec<_> = lines.iter().collect();
    lines.sort_unstable();
    for (old, new) in lines {
        let result = |side: Side, line: u32| code[side].listing.at(line as usize).result();
        if let Some((old, new)) = result(Side::Before, old).zip(result(Side::After, new)) {
            pairs.link(old, new);
        }
    }
    outer
}

/// A key for each line.
type Keys = Sides<Vec<u64>>;

struct Comparison<'a> {
    code: &'a Sides<Code<'a>>,
    /// With annotations and the contents of outer ids, but nothing of local operands.
    looks: Keys,
    /// With only the ids that are paired already.
    shapes: Keys,
    opcodes: Keys,
}

impl<'a> Comparison<'a> {
    fn new(code: &'a Sides<Code>, surroundings: &Surroundings, pairs: &Pairs) -> Self {
        let each_line = |key: &dyn Fn(Side, usize) -> u64| {
            Sides::of(|side| (0..code[side].len()).map(|line| key(side, line)).collect())
        };
        let outer_only = |side: Side, line, key: &dyn Fn(Id) -> u64| {
            code[side].key(line, |used| if let Use::Outer(id) = used { key(id) } else { 0 })
        };
        let looks = each_line(&|side, line| {
            let result = code[side].listing.at(line).result();
            let annotation = result.and_then(|id| surroundings.declarations[side].annotation(id));
            combine(outer_only(side, line, &|id| surroundings.key(pairs, side, id)), annotation)
        });
        let shapes = each_line(&|side, line| outer_only(side, line, &|id| pairs.key(side, id)));
        let opcodes = each_line(&|side, line| code[side].listing.at(line).opcode().into());
        Self { code, looks, shapes, opcodes }
    }

    /// Each line's look, together with the given keys of the lines that it uses.
    fn with_operands(&self, keys: &Keys) -> Keys {
        Sides::of(|side| {
            let operand = |used: &Use| match *used {
                Use::Local(line) => Some(keys[side][line as usize]),
                Use::Outer(_) => None,
            };
            let key = |(line, &look)| {
                combine(look, self.code[side].uses(line).iter().filter_map(operand))
            };
            self.looks[side].iter().enumerate().map(key).collect()
        })
    }

    /// Aligns by the given keys, and what is left between by ever coarser ones.
    fn facing_lines(&self, finest_first: &[&Keys]) -> Vec<Link> {
        let whole = (0..self.code.before.len(), 0..self.code.after.len());
        let mut links = Vec::new();
        for keys in finest_first.iter().chain(&[&self.shapes, &self.opcodes]) {
            let side = |side: Side| move |line: usize| keys[side][line];
            links =
                fill(&links, &whole, |gap| align_by(gap, side(Side::Before), side(Side::After)));
        }
        fill(&links, &whole, |(old, new)| {
            if old.len() == new.len() { old.zip(new).collect() } else { Vec::new() }
        })
    }

    fn same_opcode(&self, (old, new): Link) -> bool {
        self.code.before.listing.at(old).opcode() == self.code.after.listing.at(new).opcode()
    }

    fn facing_uses(&self, facing: &[Link]) -> impl Iterator<Item = (Use, Use)> {
        facing.iter().filter(|&&link| self.same_opcode(link)).flat_map(|&(old, new)| {
            self.code
                .before
                .uses(old)
                .iter()
                .copied()
                .zip(self.code.after.uses(new).iter().copied())
        })
    }

    /// Pairs the lines that define ids, by their positions.
    fn elect(&self, facing: &[Link]) -> Pairs<u32> {
        let mut votes = Votes::default();
        for &(old, new) in facing {
            let (before, after) =
                (self.code.before.listing.at(old), self.code.after.listing.at(new));
            if before.result().is_some() && after.result().is_some() {
                // Variables stand in a row and look alike, so their place says little.
                let telling = !before.is_variable() && self.same_opcode((old, new));
                votes.add((old as u32, new as u32), if telling { DEFINITION } else { HINT });
            }
        }
        for uses in self.facing_uses(facing) {
            if let (Use::Local(old), Use::Local(new)) = uses {
                votes.add((old, new), USE);
            }
        }
        let mut lines = Pairs::default();
        votes.elect(&mut lines, |_, _| true);
        lines
    }

    /// Whether every line faces one with the same local operands, so that nothing is left to gain.
    fn agree(&self, facing: &[Link], lines: &Pairs<u32>) -> bool {
        let agree = |uses| match uses {
            (Use::Local(old), Use::Local(new)) => lines.shared(Side::Before, old) == Some(new),
            _ => true,
        };
        facing.len() == self.code.before.len().max(self.code.after.len())
            && self.facing_uses(facing).all(agree)
    }

    /// A moved line faces nothing, and has no votes if nothing uses it.
    fn link_moved(&self, keys: &Keys, lines: &mut Pairs<u32>) {
        let defining = Sides::of(|side| {
            let all = (0..).zip(self.code[side].listing.iter());
            all.filter_map(|(line, it)| it.result().map(|_| line)).collect()
        });
        let groups = lines.lookalikes(&defining, |side, line| Some(keys[side][line as usize]));
        lines.link_in_order(groups, |_, _| {});
    }
}

/// Adds links inside each gap.
fn fill(links: &[Link], whole: &Gap, find: impl Fn(Gap) -> Vec<Link>) -> Vec<Link> {
    gaps(links, whole.clone()).flat_map(|(gap, link)| find(gap).into_iter().chain(link)).collect()
}
