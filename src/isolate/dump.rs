//! Going through a folder's modules, and on into one of them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::case::Case;
use super::court::Court;
use super::exhibit::Override;
use super::hunt::{Finding, investigate};
use super::prober::Surroundings;
use super::processor::hash_of;
use super::report::{Conclusion, Report};
use super::writing::Guilty;
use super::{HuntError, Result, abort};
use crate::ir::Module;
use crate::session::Plan;
use crate::session::folder::Folder;
use crate::session::options::Options;

const SHOWN_PROBLEMS: usize = 10;

type ByFile<'a, T> = Vec<(&'a PathBuf, T)>;

/// A folder, and what is to be done to each of its modules.
pub struct Dump<'a> {
    pub folder: &'a Folder,
    pub options: &'a Options,
    pub opt: &'a [String],
    pub court: &'a Court<'a>,
}

impl Dump<'_> {
    /// The module as it is in the folder, and its case.
    pub fn case(&self, file: &Path) -> Result<(Module, Case)> {
        let original =
            self.folder.open(file).map_err(|error| HuntError::Abort(error.to_string()))?;
        let plan = Plan::new(
            self.options,
            original.clone(),
            &self.folder.root.join(file),
            self.opt,
            self.court.tools,
        )?;
        Ok((original, Case::of(&plan, self.court.tools)?))
    }

    /// Works through the modules. One that cannot be worked on becomes a note, unless all are so.
    pub fn for_each<T: Send>(
        &self,
        threads: usize,
        work: impl Fn(&Path) -> Result<T> + Sync,
    ) -> Result<(ByFile<'_, T>, Vec<String>)> {
        let (court, files) = (self.court, &self.folder.files);
        let finished = AtomicUsize::new(0);
        court.show_modules(0, files.len());
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(|error| HuntError::Abort(error.to_string()))?;
        let work = |file: &PathBuf| {
            let result = if court.tools.cancel.is_cancelled() {
                Err(HuntError::Cancelled)
            } else {
                work(file)
            };
            court.show_modules(finished.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            result
        };
        let (mut done, mut problems) = (Vec::new(), Vec::new());
        for (file, result) in
            files.iter().zip(pool.install(|| files.par_iter().map(work).collect::<Vec<_>>()))
        {
            match result {
                Ok(value) => done.push((file, value)),
                Err(HuntError::Cancelled) => return Err(HuntError::Cancelled),
                Err(error) => problems.push(format!("left out {}: {error}", file.display())),
            }
        }
        if let Some(first) = problems.first().filter(|_| done.is_empty()) {
            return abort(format!("no module could be used; {first}"));
        }
        if let Some(selector) = court.tools.unmatched_selectors().first() {
            return abort(format!("no function in any module matches `{}`", selector.as_str()));
        }
        if problems.len() > SHOWN_PROBLEMS {
            let more = format!("left out {} more", problems.len() - SHOWN_PROBLEMS);
            problems.splice(SHOWN_PROBLEMS.., [more]);
        }
        problems.iter().for_each(|problem| court.observer.announce(problem));
        Ok((done, problems))
    }

    /// Hunts inside the first of the guilty shaders.
    pub fn go_inside(
        &self,
        files: &[&PathBuf],
        others: Option<Vec<Override>>,
    ) -> Result<(Finding, Option<Guilty>)> {
        let Some(&file) = files.first() else {
            return Ok((Finding::nothing(Report::default()), None));
        };
        let module_probes = self.court.probes();
        let (original, case) = self.case(file)?;
        let surroundings = others.map(|others| Surroundings {
            file: file.clone(),
            others,
            original: Some(hash_of(&original)),
        });
        self.court.observer.announce(&format!("going on inside {}", file.display()));
        let mut finding = investigate(self.court, &case, surroundings)?;
        let report = &mut finding.report;
        if report.outcome == Conclusion::NotReproduced {
            report.doubt(format!(
                "contradiction: {} was found guilty, but then judged good",
                file.display()
            ));
        }
        report.modules = files.iter().map(|file| file.display().to_string()).collect();
        report.module_probes = Some(module_probes);
        if files.len() > 1 {
            report.notes.push(format!(
                "the pass, the functions and the reproducer are those of {}",
                file.display()
            ));
        }
        let hashes =
            files.iter().filter_map(|file| Some(self.folder.open(file).ok()?.hash())).collect();
        Ok((finding, Some(Guilty { file: file.clone(), hashes })))
    }
}
