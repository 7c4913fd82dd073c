//! Looks for the workaround that cures a folder or an application, before any shader is stubbed.

use std::sync::Arc;

use super::dump::Dump;
use crate::bisect::cures::{CureSubject, Hint, Platform, Subjects, seek};
use crate::bisect::findings::Bug;
use crate::bisect::remarks::undefined_on_made_up_inputs;
use crate::bisect::verdicts::Certainty;
use crate::host::scratch::Scratch;
use crate::judge::{JudgeError, Observation, Result, Symptom};

/// Says whether the hunt is over. A stub changes a shader's result, so after a cure for a wrong
/// result it has nothing to add. For a crash or a hang it leads to a reproducer.
pub fn find_cures(dump: &Dump, platform: &Platform, hints: &[Hint]) -> Result<bool> {
    let (context, store) = (dump.context, Arc::new(Scratch::new()?));
    let subject = |file: &std::path::Path| {
        CureSubject::in_folder(file.to_owned(), dump.prepare(file)?, &store)
    };
    let list = dump.for_each(rayon::current_num_threads(), subject)?.0;
    let subjects = Subjects::new(
        context,
        list.into_iter().map(|(_, it)| it).collect(),
        context.judge.clone(),
    )?;
    // An application's own inputs have been checked already.
    let explain = |subject: usize| {
        let CureSubject { hash, module, .. } = &subjects.list[subject];
        if context.settings.judge.options.watch.is_some() {
            return Ok(Vec::new());
        }
        let undefined = undefined_on_made_up_inputs(context, &module.module()?)?;
        Ok(undefined.iter().map(|it| Hint::of_undefined(*hash, it)).collect())
    };
    let search = || {
        if let Observation::Bad(failure) =
            subjects.observe(&*subjects.judge, &[], Certainty::Current)?
        {
            seek(&subjects, &Bug { failure, judge: None }, platform, hints, &explain)?;
        }
        Ok(())
    };
    match context.verdicts.restarting(search) {
        // The search for the shader meets the same judge, and reports it.
        Ok(()) | Err(JudgeError::Contradiction(_)) => {}
        Err(error) => return Err(error),
    }
    let remedies = context.remedies.lock();
    let is_crash = |failure: &crate::judge::Failure| {
        failure.symptom != Symptom::TestFailed
            || failure.signature == crate::judge::Signature::Signal
    };
    Ok(!remedies.cures.is_empty() && !remedies.failure.as_ref().is_some_and(is_crash))
}
