//! Checks every shader of a folder by itself, and groups the failures by first bad pass.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::captures::{Capture, InPlace};
use super::dump::{Dump, Selection};
use crate::bisect::context::Context;
use crate::bisect::findings::{BadPass, Commentary, Outcome};
use crate::bisect::phases::{PASS_ONLY, investigate};
use crate::bisect::prober::Prober;
use crate::bisect::progress::ProgressSink;
use crate::bisect::remarks::with_remarks;
use crate::bisect::report::Group;
use crate::host::wording::{counted, listed};
use crate::judge::{JudgeError, Result, Symptom};

const LISTED_FILES: usize = 10;

enum Health {
    /// With the first thing that the shader itself leaves undefined.
    Sound(Option<String>),
    /// The pipeline gives a valid module, but the runner cannot take it, for this reason.
    NotRun(String),
    /// Its runs show neither that there is a bug nor that there is none, for this reason.
    Uncertain(String),
    /// With whether a tool or the driver returned an error.
    Failing(Symptom, bool, Option<BadPass>),
}

fn check(dump: &Dump, file: &Path) -> Result<Health> {
    let (_, prepared) = dump.prepare(file)?;
    let context = Context { progress: &ProgressSink::new(None), ..dump.context };
    let prober = Prober::new(context, &prepared, None);
    Ok(match investigate(&prober, PASS_ONLY).and_then(|it| with_remarks(&prober, it)) {
        Ok(Outcome::Bug(findings)) => {
            let failure = findings.bug.failure;
            Health::Failing(failure.symptom, failure.returned_error, findings.bad_pass)
        }
        Ok(Outcome::NoBug(commentary)) => {
            let sound = Health::Sound(commentary.undefined.first().map(ToString::to_string));
            commentary.doubts.into_iter().next().map_or(sound, Health::Uncertain)
        }
        Err(JudgeError::CannotRun(reason)) => Health::NotRun(reason),
        Err(error) => return Err(error),
    })
}

/// Tries a shader on its captures first, and gives the one on which it fails.
fn check_with_captures(dump: &Dump, file: &Path) -> Result<(Health, Option<Capture>)> {
    for capture in Capture::beside(dump, file)? {
        let in_place = InPlace::new(dump, &capture, dump.context.settings.judge.clone());
        if let health @ Health::Failing(..) = check(&in_place.dump(dump), file)? {
            return Ok((health, Some(capture)));
        }
    }
    Ok((check(dump, file)?, None))
}

/// Also gives the capture on which the first of the guilty shaders fails.
pub fn survey(dump: &Dump) -> Result<(Selection, Option<Capture>)> {
    let (checked, notes) =
        dump.for_each(dump.context.jobs(), |file| check_with_captures(dump, file))?;
    let mut captures = BTreeMap::new();
    let mut failing = BTreeMap::<_, Vec<PathBuf>>::new();
    let (mut sound, mut uncertain, mut not_run) = (0, Vec::new(), Vec::new());
    let mut undefined = Vec::new();
    for (file, (health, capture)) in checked {
        captures.extend(capture.map(|capture| (file, capture)));
        match health {
            Health::Sound(remark) => {
                sound += 1;
                undefined.extend(remark.map(|it| (file.display(), it)));
            }
            Health::Uncertain(reason) => uncertain.push((file.display(), reason)),
            Health::NotRun(reason) => not_run.push((file.display(), reason)),
            Health::Failing(symptom, returned_error, pass) => {
                failing.entry((pass, symptom, returned_error)).or_default().push(file.clone())
            }
        }
    }
    let mut commentary = Commentary { notes, ..Commentary::default() };
    commentary.notes.push(format!("{} ran with no difference", counted(sound, "shader")));
    let has_evidence = sound > 0 || !failing.is_empty();
    for (files, what) in [
        (not_run, "gave valid output but could not be run"),
        (uncertain, "gave no verdict"),
        (undefined, "showed undefined behaviour"),
    ] {
        let Some((first, reason)) = files.first() else { continue };
        let (count, names) =
            (counted(files.len(), "shader"), listed(files.iter().map(|it| &it.0), LISTED_FILES));
        let list = if has_evidence { &mut commentary.notes } else { &mut commentary.doubts };
        list.push(format!("{count} {what}: {names}. In {first}, {reason}"));
    }
    let mut groups: Vec<_> = failing.into_iter().collect();
    groups.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
    let guilty = Vec::from_iter(groups.iter().flat_map(|(_, files)| files).cloned());
    let capture = guilty.first().and_then(|file| captures.remove(file));
    commentary.notes.extend(capture.as_ref().map(|it| format!("it fails on {}", it.describe())));
    let describe = |((first_bad_pass, symptom, returned_error), files): (_, Vec<PathBuf>)| Group {
        symptom,
        returned_error,
        first_bad_pass,
        modules: files.iter().map(|it| it.display().to_string()).collect(),
    };
    let groups = Some(groups.into_iter().map(describe).collect());
    Ok((Selection { guilty, groups, commentary, ..Selection::default() }, capture))
}
