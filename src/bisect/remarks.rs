//! What the shader itself leaves to chance, which may be the bug that its user is after.

use super::context::Context;
use super::findings::Outcome;
use super::prober::Prober;
use crate::ir::Module;
use crate::judge::{JudgeChoice, Result};
use crate::run::{Device, Undefined};

pub fn with_remarks(prober: &Prober, mut outcome: Outcome) -> Result<Outcome> {
    let judges = match outcome.findings() {
        Some(findings) => Vec::from_iter(findings.bug.judge.clone()),
        // The search for inputs avoids those that make the shader undefined; the user's may not.
        None => prober.first_judge().into_iter().chain(prober.judges_found().to_vec()).collect(),
    };
    let has_bug = outcome.findings().is_some();
    let commentary = outcome.commentary();
    for judge in judges {
        let remarks = judge.remarks(prober.module(), prober.context.limits())?;
        add_undefined(&mut commentary.undefined, remarks.undefined);
        if has_bug {
            continue;
        }
        commentary.never_ran = remarks.never_ran;
        for note in remarks.notes {
            let is_known =
                commentary.doubts.iter().chain(&commentary.notes).any(|it| it.contains(&note));
            if !is_known {
                commentary.notes.push(note);
            }
        }
    }
    Ok(outcome)
}

/// Nothing, for a shader that the interpreter cannot run.
pub fn undefined_on_made_up_inputs(context: Context, module: &Module) -> Result<Vec<Undefined>> {
    let mut choice = JudgeChoice::default();
    choice.options.device = Some(Device::interpreter());
    let judges =
        choice.build(&context.settings.run).with_inputs_for(module, None).unwrap_or_default();
    let remarks =
        judges.first().map(|judge| judge.remarks(module, context.limits())).transpose()?;
    Ok(remarks.unwrap_or_default().undefined)
}

pub fn add_undefined(known: &mut Vec<Undefined>, more: Vec<Undefined>) {
    for undefined in more {
        if known.iter().all(|it| (it.kind, &it.place) != (undefined.kind, &undefined.place)) {
            known.push(undefined);
        }
    }
    known.sort_by_key(|undefined| !undefined.inputs.is_empty());
}
