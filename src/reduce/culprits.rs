//! What a reduction says of the module that it began with: the instructions that had to stay.

use std::cmp::Reverse;

use super::course::Reduced;
use crate::ir::spirv::Op;
use crate::ir::{Function, Module, Site, SourceMap};
use crate::passes::code::{CodeRef, flow_of};

/// A module that has this many instructions of interest left does not point at any of them.
const MOST_LEFT: usize = 40;

/// Lower is likelier. `None` for what any shader has.
fn rank(reduced: &Reduced, function: &Function, at: usize) -> Option<u8> {
    let instruction = &function.code()[at];
    let is_early_return = instruction.is_return() && {
        let flow = flow_of(function.code());
        let block = flow.blocks.iter().position(|it| it.code.contains(&at));
        block.and_then(|it| flow.nesting()[it]).is_some_and(|it| it.depth > 0)
    };
    let is_import = |id| reduced.candidate.module.function(id).is_some_and(|it| !it.has_body());
    let is_rare = instruction.ends_invocation()
        || is_early_return
        || instruction.is(Op::FunctionCall) && is_import(instruction.arg(0));
    Some(match instruction.op() {
        _ if is_rare && reduced.is_minimal => 0,
        _ if instruction.result().is_some() && instruction.result() == reduced.origin => 1,
        _ if is_rare => 2,
        _ if instruction.is_non_semantic() || instruction.is_return() => return None,
        Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label | Op::Branch => {
            return None;
        }
        Op::SelectionMerge | Op::Unreachable | Op::Variable => return None,
        Op::Load | Op::Store | Op::AccessChain | Op::FunctionCall => 6,
        Op::CompositeExtract | Op::CompositeConstruct | Op::Phi => 5,
        Op::LoopMerge | Op::BranchConditional | Op::Switch => 4,
        _ => 3,
    })
}

/// Where an instruction of an edited module stands in the original. One without an id is the next
/// of its kind after the id that it follows. What the edits made has no place there.
pub fn counterpart(original: &Module, edited: &Module, site: Site) -> Option<Site> {
    let (reference, _, instruction) = CodeRef::all(edited).find(|(_, it, _)| *it == site)?;
    let start = original.site_of(reference.id)?;
    let code = original.function_at(start)?.code().iter().skip(start.index as usize);
    let mut code = code.take(if reference.after == 0 { 1 } else { usize::MAX });
    let distance = code.position(|it| it.opcode() == instruction.opcode())?;
    Some(Site { index: start.index + distance as u32, ..start })
}

/// Inlining gives new ids, so a copy is known by its function, its kind and its line, if these leave
/// only one.
fn source_of_copy(original: &Module, edited: &Module, site: Site) -> Option<Site> {
    let copy = edited.at(site)?;
    let line_in = |module: &Module, site: Site| {
        SourceMap::of(module).location(module.function_at(site)?, site.index as usize).line
    };
    let (callee, line) = (copy.origin()?, line_in(edited, site));
    let mut alike = original.sites().filter(|&(at, it)| {
        it.opcode() == copy.opcode()
            && original.function_at(at).is_some_and(|it| it.id() == callee)
            && line_in(original, at) == line
    });
    alike.next().filter(|_| alike.next().is_none()).map(|(at, _)| at)
}

/// Sites in `original`, likeliest first, and whether the first stands out from the others.
pub fn needed_instructions(original: &Module, reduced: &Reduced) -> (Vec<Site>, bool) {
    let module = &reduced.candidate.module;
    let mut left = Vec::from_iter(module.sites().filter_map(|(site, _)| {
        Some((rank(reduced, module.function_at(site)?, site.index as usize)?, Reverse(site)))
    }));
    if left.len() > MOST_LEFT {
        left.retain(|(rank, _)| *rank <= 1);
    }
    left.sort_unstable();
    // Any shader that is left has to load and store.
    let worst = left.first().map_or(0, |(best, _)| (*best).max(4));
    left.retain(|(rank, _)| *rank <= worst);
    let found = left.into_iter().filter_map(|(rank, it)| {
        Some((
            rank,
            source_of_copy(original, module, it.0)
                .or_else(|| counterpart(original, module, it.0))?,
        ))
    });
    let (ranks, sites): (Vec<u8>, Vec<Site>) = found.take(MOST_LEFT).unzip();
    let stands_out = ranks.first().is_some_and(|&first| first <= 3 && ranks.get(1) != Some(&first));
    (sites, stands_out && (reduced.is_minimal || ranks[0] == 1))
}
