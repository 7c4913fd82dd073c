//! What the shader itself leaves to chance, which may be the bug that its user is after.

use super::findings::Outcome;
use super::prober::Prober;
use crate::judge::Result;
use crate::run::Undefined;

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
            commentary.notes.extend((!is_known).then_some(note));
        }
    }
    Ok(outcome)
}

pub fn add_undefined(known: &mut Vec<Undefined>, more: Vec<Undefined>) {
    for undefined in more {
        if known.iter().all(|it| (it.kind, &it.place) != (undefined.kind, &undefined.place)) {
            known.push(undefined);
        }
    }
    known.sort_by_key(|undefined| !undefined.inputs.is_empty());
}
