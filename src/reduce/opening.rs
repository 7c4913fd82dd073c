//! The first cuts: debug info, dead code, and every output but those that show the bug.

use super::reducer::{Change, Reducer, State, Trial};
use super::safety;
use crate::ir::spirv::Op;
use crate::ir::{Id, IdSet, Module};
use crate::judge::Result;
use crate::passes::code::{CodeRef, DebugPart, Dependence};
use crate::search::{Machine, Reduction, Verdict};
use crate::session::{CodeEdit, Keep, Spared};

/// A search for the things that must stay gives up after finding this many.
const MOST_KEPT: usize = 4;

/// Goes on from the change that keeps the fewest of some items. With all, the bug must show.
fn keep_fewest<T: Copy>(
    reducer: &mut Reducer,
    items: &[T],
    keeping: impl Fn(&Reducer, Vec<T>) -> Option<Change>,
) -> Result<bool> {
    let mut machine = Machine::new(Reduction::of(items.len(), MOST_KEPT));
    let mut fewest: Option<(usize, Box<State>)> = None;
    while let Err(question) = machine.state() {
        let kept = question.candidate.iter().map(|&it| items[it]).collect();
        let trial = reducer.try_out(keeping(reducer, kept))?;
        machine.record(if matches!(trial, Trial::Shows(_)) { Verdict::Bad } else { Verdict::Good });
        let count = question.candidate.len();
        if let Trial::Shows(state) = trial
            && fewest.as_ref().is_none_or(|(least, _)| count <= *least)
        {
            fewest = Some((count, state));
        }
    }
    fewest.map_or(Ok(false), |(_, state)| reducer.accept(*state).map(|()| true))
}

/// Strips what a studio would not send, as far as the bug allows, and tidies.
pub fn strip_and_tidy(reducer: &mut Reducer) -> Result<()> {
    use DebugPart::{DebugInfo, Lines, Names, Paths, Source};
    let strip = |reducer: &Reducer, more: &[DebugPart]| {
        let keep = [&[Names, Lines], more].concat();
        reducer.change([CodeEdit::StripDebug(Keep(keep))]).map(Change::growing)
    };
    if reducer.attempt(strip(reducer, &[]))? {
        return Ok(());
    }
    for needed in [&[][..], &[DebugInfo], &[DebugInfo, Paths], &[DebugInfo, Source]] {
        let untidied = strip(reducer, needed).map(|it| Change { spared: None, ..it });
        let is_bare = untidied
            .as_ref()
            .is_some_and(|it| it.candidate.module == reducer.best.candidate.module);
        if is_bare || reducer.attempt(untidied)? {
            break;
        }
    }
    reducer.best.spared = None;
    spare_what_is_needed(reducer)
}

fn ids(module: &Module) -> impl Iterator<Item = Id> {
    module.instructions().filter(|it| !it.is(Op::String)).filter_map(|it| it.result())
}

/// Some bugs need code that nothing uses, or blocks that do nothing. This tidies the rest.
pub fn spare_what_is_needed(reducer: &mut Reducer) -> Result<()> {
    let sparing =
        |reducer: &Reducer, spared| Some(Change { spared: Some(spared), ..reducer.change([])? });
    let (module, keeps_interface) = (&reducer.best.candidate.module, !reducer.owns_interface());
    let Ok(tidied) = (CodeEdit::Tidy(Spared { keeps_interface, keep: Vec::new() })).edited(module)
    else {
        return Ok(());
    };
    let live: IdSet = ids(&tidied).collect();
    // Users first, since to spare one is to spare what it uses.
    let mut dead: Vec<Id> = ids(module).filter(|id| !live.contains(id)).collect();
    dead.reverse();
    if dead.is_empty() {
        reducer.best.spared = (tidied == *module).then(Vec::new);
    }
    keep_fewest(reducer, &dead, sparing).map(drop)
}

pub fn keep_fewest_outputs(reducer: &mut Reducer) -> Result<()> {
    let module = reducer.best.candidate.module.clone();
    let dependence = Dependence::of(&module);
    let references = CodeRef::by_site(&module);
    let (mut optional, mut fixed) = (Vec::new(), Vec::new());
    for (node, may_go) in safety::outputs(reducer, &module, &dependence) {
        let list = if may_go { &mut optional } else { &mut fixed };
        list.extend(references.get(&dependence.instructions[node].0).copied());
    }
    let keeping = |reducer: &Reducer, kept: Vec<CodeRef>| {
        // Without an output there is no wrong result, and a judge may object to that itself.
        let is_empty = kept.is_empty() && fixed.is_empty() && reducer.task.is_wrong_result;
        if !is_empty {
            reducer.change([CodeEdit::KeepOutputs([kept, fixed.clone()].concat())])
        } else {
            None
        }
    };
    keep_fewest(reducer, &optional, keeping).map(drop)
}
