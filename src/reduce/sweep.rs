//! Tries all the edits of one kind, in chunks that grow while they work and shrink when not.

use rustc_hash::FxHashSet;

use super::invocation::loading;
use super::opportunities::{self, Kind};
use super::reducer::{Change, Reducer, Trial};
use crate::judge::Result;
use crate::session::{CodeEdit, LoadedValues};

/// Several edits of one kind, as one step.
fn joined(edits: &[CodeEdit]) -> Option<CodeEdit> {
    use CodeEdit::*;
    edits.iter().cloned().reduce(|mut all, next| {
        match (&mut all, next) {
            (SetValue(all), SetValue(next)) => all.extend(next),
            (ReplaceValue(all), ReplaceValue(next)) | (ForceBranch(all), ForceBranch(next)) => {
                all.extend(next);
            }
            (RunOnce(all), RunOnce(next))
            | (PromoteVariables(all), PromoteVariables(next))
            | (RemoveMembers(all), RemoveMembers(next))
            | (
                LoadValue(LoadedValues { ids: all, .. }),
                LoadValue(LoadedValues { ids: next, .. }),
            ) => all.extend(next),
            (RemoveCode(all), RemoveCode(next)) | (RemoveOperands(all), RemoveOperands(next)) => {
                all.extend(next);
            }
            (RemoveDeclarations(all), RemoveDeclarations(next)) => all.extend(next),
            _ => {}
        }
        all
    })
}

fn change_for(reducer: &Reducer, edit: Option<CodeEdit>) -> Result<Option<Change>> {
    Ok(match edit {
        Some(CodeEdit::LoadValue(LoadedValues { ids, .. })) => loading(reducer, ids)?,
        Some(CodeEdit::RemoveMembers(_)) => reducer.change(edit).map(|it| it.with_own_run(reducer)),
        // Its gain is in words that the cost does not count, or comes with the next edit.
        Some(CodeEdit::RemoveOperands(_) | CodeEdit::RunOnce(_)) => {
            reducer.change(edit).map(Change::growing)
        }
        edit => reducer.change(edit),
    })
}

/// The same edit with another constant is no likelier to keep the bug.
fn identity(edit: &CodeEdit) -> CodeEdit {
    match edit {
        CodeEdit::SetValue(all) => {
            CodeEdit::SetValue(all.iter().map(|(id, _)| (*id, Vec::new())).collect())
        }
        other => other.clone(),
    }
}

/// A constant may be folded and so hide the bug, where the same value from a buffer does not.
fn load_instead(reducer: &mut Reducer, refuted: &CodeEdit) -> Result<bool> {
    let CodeEdit::SetValue(values) = refuted else { return Ok(false) };
    let load = CodeEdit::LoadValue(LoadedValues {
        ids: values.iter().map(|(id, _)| *id).collect(),
        binding: 0,
    });
    let change = change_for(reducer, reducer.owns_interface().then(|| load.clone()))?;
    match reducer.try_out(change)? {
        Trial::Shows(state) => return reducer.accept(*state).map(|()| true),
        Trial::Lost => _ = reducer.refuted.insert(load),
        Trial::Unfit => {}
    }
    Ok(false)
}

pub fn sweep(reducer: &mut Reducer, kind: Kind) -> Result<()> {
    // These seldom matter to a bug, so all are tried at once.
    let is_hopeful = matches!(kind, Kind::TakenBranch | Kind::Operands);
    sweep_over(reducer, is_hopeful, |reducer| opportunities::of(reducer, kind))
}

/// `list` is asked again after each gain, since that may take other edits' targets along.
pub fn sweep_over(
    reducer: &mut Reducer,
    is_hopeful: bool,
    list: impl Fn(&Reducer) -> Result<Vec<CodeEdit>>,
) -> Result<()> {
    let (mut chunk, mut gains) = (if is_hopeful { usize::MAX } else { 1 }, 0);
    let (mut edits, mut passed) = (list(reducer)?, FxHashSet::default());
    loop {
        let is_untried =
            |it: &&CodeEdit| !passed.contains(*it) && !reducer.refuted.contains(&identity(it));
        let next: Vec<CodeEdit> = edits.iter().filter(is_untried).take(chunk).cloned().collect();
        if next.is_empty() || reducer.is_out_of_budget() {
            return Ok(());
        }
        let change = change_for(reducer, joined(&next))?;
        match (reducer.try_out(change)?, &next[..]) {
            (Trial::Shows(state), _) => {
                reducer.accept(*state)?;
                // An edit that is still on offer has left nothing to gain, and must not repeat.
                passed.extend(next.iter().filter(|it| matches!(it, CodeEdit::RunOnce(_))).cloned());
                (edits, gains) = (list(reducer)?, gains + 1);
                chunk = if gains >= 2 { next.len() * 2 } else { next.len() };
            }
            (Trial::Lost, [only]) => {
                (_, gains) = (reducer.refuted.insert(identity(only)), 0);
                if load_instead(reducer, only)? {
                    edits = list(reducer)?;
                }
            }
            (Trial::Unfit, [only]) => _ = passed.insert(only.clone()),
            _ => (chunk, gains) = (next.len() / 2, 0),
        }
    }
}
