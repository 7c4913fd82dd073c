//! Finds the rows of two modules that are in one numbering.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::align::{Gap, align_by, gaps, key_of};
use super::section::{Listing, RowKind, Section, SectionSubject, Side, Sides};
use super::{blocks, markers};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Instruction, Module};

/// Whether it is a change when only markers without effect come or go.
#[derive(Clone, Copy, PartialEq)]
pub enum IdleMarkers {
    Count,
    Ignore,
}

pub fn sections(
    modules: &Sides<Module>,
    original_ids: &IdMap<Id>,
    markers: IdleMarkers,
) -> Vec<Section> {
    let mut sections: Vec<_> = header(modules).into_iter().chain(module_scope(modules)).collect();
    let ids =
        Sides::of(|side| modules[side].functions.iter().map(|it| it.id()).collect::<Vec<_>>());
    let mut partners = Partners::new(ids.before.len(), ids.after.len());
    partners.join(|side, position| Some(ids[side][position]));
    for functions in partners.in_order() {
        let function = |side| functions[side].map(|position| &modules[side].functions[position]);
        let (before, after) = (function(Side::Before), function(Side::After));
        if before != after {
            let original = |id| original_ids.get(&id).copied().unwrap_or(id);
            let subject = SectionSubject::Function {
                before: before.map(|it| original(it.id())),
                after: after.map(|it| it.id()),
            };
            let mut section = Section::new(subject, functions);
            let code = Sides::of(|side| section.listing(modules, side));
            let blank = section.clone();
            push_code(&mut section, code, markers);
            let moved = with_blocks_moved(blank, code, markers);
            sections.push(moved.filter(|it| it.size() < section.size()).unwrap_or(section));
        }
    }
    sections.retain(Section::has_changes);
    sections
}

fn header(modules: &Sides<Module>) -> Option<Section> {
    let stated = Sides::of(|side| (modules[side].header.version, modules[side].header.schema));
    (stated.before != stated.after).then(|| {
        let mut section = Section::new(SectionSubject::Header, Sides::default());
        section.push(RowKind::Replaced, 0, 0);
        section
    })
}

/// Declarations may stand in any order, so they are looked up rather than aligned.
fn module_scope(modules: &Sides<Module>) -> Option<Section> {
    let Sides { before, after } = modules;
    if Arc::ptr_eq(&before.globals, &after.globals) && before.trailer == after.trailer {
        return None;
    }
    let scope = Sides::of(|side| Listing::of_scope(&modules[side]));
    let mut partners = Partners::new(scope.before.len(), scope.after.len());
    partners.join(|side, position| Some(without_order(scope[side].at(position))));
    let unchanged = partners.of_after.clone();
    partners.join(|side, position| scope[side].at(position).result());
    for words in [2, 1] {
        partners.join(|side, position| {
            let instruction = scope[side].at(position);
            let start = if instruction.result().is_none() {
                instruction.words().get(..words)
            } else {
                None
            };
            Some((instruction.opcode(), start?))
        });
    }
    let mut section = Section::new(SectionSubject::ModuleScope, Sides::default());
    for Sides { before, after } in partners.in_order() {
        let kind = match (before, after) {
            (_, None) => RowKind::Removed,
            (None, _) => RowKind::Added,
            (_, Some(after)) if unchanged[after].is_some() => RowKind::Same,
            _ => RowKind::Replaced,
        };
        section.push(kind, before.unwrap_or(0), after.unwrap_or(0));
    }
    Some(section)
}

/// Where the part of an instruction starts that is a set: an entry point's interface.
pub fn unordered_from(instruction: &Instruction) -> usize {
    let length = instruction.words().len();
    if instruction.is(Op::EntryPoint) { instruction.string_arg(2).1.min(length) } else { length }
}

fn without_order(instruction: &Instruction) -> Cow<'_, Instruction> {
    let (start, mut sorted) = (unordered_from(instruction), Cow::Borrowed(instruction));
    if start < instruction.words().len() {
        sorted.to_mut().words_mut()[start..].sort_unstable();
    }
    sorted
}

/// Pairs up the items of two lists, wherever they stand.
struct Partners {
    of_after: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Partners {
    fn new(before: usize, after: usize) -> Self {
        Self { of_after: vec![None; after], taken: vec![false; before] }
    }

    /// Pairs the single items that have equal keys, first with first.
    fn join<K: Hash + Eq>(&mut self, key: impl Fn(Side, usize) -> Option<K>) {
        let single: Vec<_> = (0..self.taken.len()).filter(|&it| !self.taken[it]).collect();
        let mut single = single.into_iter();
        let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
        for (position, partner) in self.of_after.iter_mut().enumerate() {
            let wanted = partner.is_none().then(|| key(Side::After, position)).flatten();
            let Some(wanted) = wanted else { continue };
            // Lists that run in step never reach the table.
            *partner = waiting.get_mut(&wanted).and_then(VecDeque::pop_front);
            while partner.is_none()
                && let Some(next) = single.next()
            {
                match key(Side::Before, next) {
                    Some(found) if found == wanted => *partner = Some(next),
                    Some(other) => waiting.entry(other).or_default().push_back(next),
                    None => {}
                }
            }
            if let Some(found) = *partner {
                self.taken[found] = true;
            }
        }
    }

    /// Everything in the later list's order; a removed item follows the one that it followed.
    fn in_order(&self) -> Vec<Sides<Option<usize>>> {
        let removed_from = |start| {
            let removed = (start..self.taken.len()).take_while(|&it| !self.taken[it]);
            removed.map(|it| Sides { before: Some(it), after: None })
        };
        let mut all: Vec<_> = removed_from(0).collect();
        for (after, &before) in self.of_after.iter().enumerate() {
            all.push(Sides { before, after: Some(after) });
            all.extend(before.into_iter().flat_map(|before| removed_from(before + 1)));
        }
        all
    }
}

/// Compares each block with its counterpart, wherever that stands; `None` if none has moved.
fn with_blocks_moved(
    mut section: Section,
    code: Sides<Listing>,
    markers: IdleMarkers,
) -> Option<Section> {
    let lines = blocks::lines_in_later_order(code)?;
    let moved: Vec<_> = lines.iter().map(|&line| code.before.at(line).clone()).collect();
    let mut in_order = section.clone();
    push_code(&mut in_order, Sides { before: Listing::of_code(&moved), ..code }, markers);
    for row in in_order.rows(0, 0) {
        section.push(row.kind, lines[row.before as usize], row.after as usize);
    }
    Some(section)
}

fn push_code(section: &mut Section, code: Sides<Listing>, markers: IdleMarkers) {
    let whole = (0..code.before.len(), 0..code.after.len());
    let key = |side: Side| move |position| key_of(code[side].at(position));
    let mut links = align_by(whole.clone(), key(Side::Before), key(Side::After));
    links.retain(|&(before, after)| code.before.at(before) == code.after.at(after));
    let noise = match markers {
        IdleMarkers::Ignore => markers::noise(code, &links),
        IdleMarkers::Count => Sides::default(),
    };
    for (gap, link) in gaps(&links, whole) {
        let is_noise = gap.0.clone().all(|line| noise.before.contains(&line))
            && gap.1.clone().all(|line| noise.after.contains(&line));
        if !is_noise {
            push_changes(section, code, gap, &[same_result, same_operation]);
        }
        if let Some((before, after)) = link {
            section.push(RowKind::Same, before, after);
        }
    }
}

/// Equal for two lines of which one may be the other, edited.
type Likeness = fn(&Instruction) -> u64;

fn same_result(instruction: &Instruction) -> u64 {
    let subject = || (instruction.opcode(), instruction.id(0));
    key_of(instruction.result().map_or_else(subject, |result| (0, result)))
}

fn same_operation(instruction: &Instruction) -> u64 {
    key_of((instruction.opcode(), instruction.extension()))
}

fn push_changes(section: &mut Section, code: Sides<Listing>, gap: Gap, likenesses: &[Likeness]) {
    match likenesses {
        _ if gap.0.len() == 1 && gap.1.len() == 1 => {
            section.push(RowKind::Replaced, gap.0.start, gap.1.start);
        }
        [likeness, weaker @ ..] if !gap.0.is_empty() && !gap.1.is_empty() => {
            let key = |side: Side| move |position| likeness(code[side].at(position));
            let links = align_by(gap.clone(), key(Side::Before), key(Side::After));
            for (gap, link) in gaps(&links, gap) {
                push_changes(section, code, gap, weaker);
                if let Some((before, after)) = link {
                    section.push(RowKind::Replaced, before, after);
                }
            }
        }
        _ => {
            gap.0.for_each(|before| section.push(RowKind::Removed, before, 0));
            gap.1.for_each(|after| section.push(RowKind::Added, 0, after));
        }
    }
}
