//! The code that an entry point could reach, and the part of it that never ran.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::host::wording::counted;
use crate::ir::spirv::Op;
use crate::ir::{CallGraph, Flow, Function, Id, IdSet, Instruction, Module, SourceMap};

const DISPLAYED_RANGES: usize = 8;

/// Within one function of the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NeverRan {
    /// The module's own text: escape it before it reaches a terminal.
    pub function: String,
    pub file: Option<String>,
    /// The first and the last of each run of lines.
    pub lines: Vec<[u32; 2]>,
    /// The labels.
    pub blocks: Vec<Id>,
    pub instructions: usize,
}

impl fmt::Display for NeverRan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {}", counted(self.instructions, "instruction"), self.function)?;
        let range = |&[first, last]: &[u32; 2]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let (place, items): (_, Vec<_>) = match &self.file {
            Some(file) if !self.lines.is_empty() => {
                (format!("at {file}:"), self.lines.iter().map(range).collect())
            }
            _ => ("in ".to_owned(), self.blocks.iter().map(|label| format!("%{label}")).collect()),
        };
        let rest = if items.len() > DISPLAYED_RANGES { ", ..." } else { "" };
        write!(
            formatter,
            ", {place}{}{rest}",
            items[..items.len().min(DISPLAYED_RANGES)].join(", ")
        )
    }
}

fn does_work(instruction: &Instruction) -> bool {
    let is_structure = matches!(instruction.op(), Op::Label | Op::Branch | Op::Unreachable);
    !(is_structure
        || instruction.is_merge()
        || instruction.is_line()
        || instruction.is_non_semantic())
}

/// Visits each function that the entry point may call. With it come the blocks that some path leads
/// to, each with the positions in the code of the instructions that do something.
fn for_each_function(
    module: &Module,
    entry: Id,
    mut visit: impl FnMut(&Function, &[(Id, Vec<usize>)]),
) {
    let graph = CallGraph::of(module);
    let reachable: IdSet = graph.reachable([entry]).into_iter().collect();
    for function in module.functions.iter().filter(|it| reachable.contains(&it.id())) {
        let (flow, start) = (Flow::of(function.body()), function.signature().len());
        let blocks =
            flow.blocks.iter().zip(flow.reachable(|_| false)).filter(|&(_, is_reached)| is_reached);
        let blocks = blocks.map(|(block, _)| {
            let working = block.code.clone().filter(|&at| does_work(&function.body()[at]));
            (block.label, working.map(|at| start + at).collect())
        });
        visit(function, &blocks.collect::<Vec<_>>());
    }
}

pub fn blocks(module: &Module, entry: Id) -> IdSet {
    let mut labels = IdSet::default();
    for_each_function(module, entry, |_, blocks| {
        labels.extend(blocks.iter().map(|&(label, _)| label))
    });
    labels
}

/// The most code first.
pub fn never_ran(module: &Module, entry: Id, ran: &IdSet) -> Vec<NeverRan> {
    let map = SourceMap::of(module);
    let mut found = BTreeMap::<_, (BTreeSet<u32>, BTreeSet<Id>, usize)>::new();
    for_each_function(module, entry, |function, blocks| {
        let at = map.locations(function);
        for (label, positions) in blocks.iter().filter(|(label, _)| !ran.contains(label)) {
            for location in positions.iter().map(|&position| at(position)) {
                let (lines, labels, count) =
                    found.entry((location.function, location.file)).or_default();
                lines.extend(location.line);
                labels.insert(*label);
                *count += 1;
            }
        }
    });
    let gather = |((function, file), (lines, blocks, instructions)): (
        _,
        (BTreeSet<u32>, BTreeSet<Id>, _),
    )| {
        let lines = Vec::from_iter(lines);
        let runs = lines.chunk_by(|earlier, later| later - earlier == 1);
        let lines = runs.map(|run| [run[0], run[run.len() - 1]]).collect();
        NeverRan { function, file, lines, blocks: blocks.into_iter().collect(), instructions }
    };
    let mut never_ran: Vec<_> = found.into_iter().map(gather).collect();
    never_ran.sort_by_key(|it| std::cmp::Reverse(it.instructions));
    never_ran
}
