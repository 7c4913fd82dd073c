//! Checks every shader of a folder by itself, and groups the failures by first bad pass.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::confirm::{Confirmation, confirm};
use super::dump::Dump;
use super::hunt::{Finding, Hunt};
use super::prober::Prober;
use super::report::{BadPass, Group, Report};
use super::writing::Guilty;
use super::{HuntError, Result};
use crate::host::wording::counted;
use crate::judge::Symptom;

enum Health {
    Sound,
    /// The pipeline gives a valid module, but the runner cannot say more, for this reason.
    NotRun(String),
    Racy,
    Failing(Symptom, Option<BadPass>),
}

fn check(dump: &Dump, file: &Path) -> Result<Health> {
    let (_, case) = dump.case(file)?;
    let mut prober = Prober::new(dump.court, &case.module, None);
    match confirm(&mut prober, &case.module, &case.pipeline) {
        Ok(Confirmation::Nothing(_)) => Ok(Health::Sound),
        Ok(Confirmation::Unsteady(_)) => Ok(Health::Racy),
        Ok(Confirmation::Bug(bug, needs_pipeline)) => {
            let symptom = bug.symptom;
            let mut hunt = Hunt::new(prober, &case, bug, needs_pipeline, Report::default());
            hunt.find_first_bad_pass()?;
            Ok(Health::Failing(symptom, hunt.report.first_bad_pass))
        }
        Err(HuntError::CannotRun(reason)) => Ok(Health::NotRun(reason)),
        Err(error) => Err(error),
    }
}

pub fn survey(dump: &Dump) -> Result<(Finding, Option<Guilty>)> {
    let (checked, mut notes) =
        dump.court.quietly(|| dump.for_each(dump.court.jobs, |file| check(dump, file)))?;
    let mut failing = BTreeMap::<_, Vec<&PathBuf>>::new();
    let (mut sound, mut racy, mut not_run) = (0, Vec::new(), Vec::new());
    for (file, health) in checked {
        match health {
            Health::Sound => sound += 1,
            Health::Racy => racy.push(file.display().to_string()),
            Health::NotRun(reason) => not_run.push((file, reason)),
            Health::Failing(symptom, pass) => {
                failing.entry((pass, symptom)).or_default().push(file)
            }
        }
    }
    notes.push(format!("{} ran with no difference", counted(sound, "shader")));
    if let Some((file, reason)) = not_run.first() {
        notes.push(format!(
            "{} gave valid output but could not be run, such as {}: {reason}",
            counted(not_run.len(), "shader"),
            file.display()
        ));
    }
    if !racy.is_empty() {
        notes.push(format!("racy, so their results were not compared: {}", racy.join(", ")));
    }
    let mut groups: Vec<_> = failing.into_iter().collect();
    groups.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
    let files: Vec<&PathBuf> = groups.iter().flat_map(|(_, files)| files).copied().collect();
    let (mut finding, guilty) = dump.go_inside(&files, None)?;
    let describe = |((first_bad_pass, symptom), files): (_, Vec<&PathBuf>)| Group {
        symptom,
        first_bad_pass,
        modules: files.iter().map(|it| it.display().to_string()).collect(),
    };
    finding.report.groups = Some(groups.into_iter().map(describe).collect());
    finding.report.notes.extend(notes);
    Ok((finding, guilty))
}
