//! Going through a folder's modules.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::bisect::context::Context;
use crate::bisect::findings::Commentary;
use crate::bisect::prepared::PreparedModule;
use crate::bisect::progress::Phase;
use crate::bisect::report::Group;
use crate::ir::Module;
use crate::judge::application::Starter;
use crate::judge::{JudgeError, Result, Shader, Symptom, abort};
use crate::session::Plan;
use crate::session::folder::Folder;
use crate::session::options::Options;

const SHOWN_PROBLEMS: usize = 10;

/// A folder, and what is to be done to each of its modules.
pub struct Dump<'a> {
    pub folder: &'a Folder,
    pub options: &'a Options,
    pub opt: &'a [String],
    pub context: Context<'a>,
}

/// The shaders that are to blame, if any.
#[derive(Default)]
pub struct Selection {
    pub guilty: Vec<PathBuf>,
    /// The overrides that the first guilty shader is to be judged among.
    pub others: Option<Vec<Shader>>,
    pub symptom: Option<Symptom>,
    pub groups: Option<Vec<Group>>,
    pub commentary: Commentary,
    /// Of the application that the shaders are from.
    pub starter: Option<Arc<Starter>>,
}

type ByFile<'a, T> = Vec<(&'a PathBuf, T)>;

impl<'a> Dump<'a> {
    /// The module as it is in the folder, and after its steps.
    pub fn prepare(&self, file: &Path) -> Result<(Module, PreparedModule)> {
        let (tools, path) = (self.context.tools, self.folder.root.join(file));
        let original = self.folder.open(file).map_err(|it| JudgeError::Unfit(it.to_string()))?;
        let plan = Plan::new(self.options, original.clone(), &path, self.opt, tools)?;
        Ok((original, PreparedModule::of(&plan, tools)?))
    }

    /// Works through the modules. One that cannot be worked on becomes a note, unless all are so;
    /// a mistake or a fault of the machine's ends the work.
    pub fn for_each<T: Send>(
        &self,
        threads: usize,
        work: impl Fn(&Path) -> Result<T> + Sync,
    ) -> Result<(ByFile<'a, T>, Vec<String>)> {
        let (Context { tools, progress, .. }, files) = (self.context, &self.folder.files);
        let finished = AtomicUsize::new(0);
        let show = |done| {
            progress.update(|it| {
                (it.phase, it.done, it.left) = (Phase::Preparing, done, files.len() - done)
            })
        };
        show(0);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let work = |file: &'a PathBuf| {
            let result =
                if tools.cancel.is_cancelled() { Err(JudgeError::Cancelled) } else { work(file) };
            show(finished.fetch_add(1, Ordering::Relaxed) + 1);
            match result {
                Ok(value) => Ok(Ok((file, value))),
                Err(JudgeError::Unfit(why)) => {
                    Ok(Err(format!("left out {}: {why}", file.display())))
                }
                Err(JudgeError::Abort(why)) => abort(format!("{}: {why}", file.display())),
                Err(error) => Err(error),
            }
        };
        let pool = pool.or_else(|error| abort(error.to_string()))?;
        let (mut done, mut problems) = (Vec::new(), Vec::new());
        for result in pool.install(|| files.par_iter().map(work).collect::<Result<Vec<_>>>())? {
            match result {
                Ok(pair) => done.push(pair),
                Err(problem) => problems.push(problem),
            }
        }
        if done.is_empty()
            && let Some(first) = problems.first()
        {
            return abort(format!("no module could be used; {first}"));
        }
        if let Some(selector) = tools.unmatched_selectors().first() {
            return abort(format!("no function in any module matches `{}`", selector.as_str()));
        }
        if problems.len() > SHOWN_PROBLEMS {
            let more = format!("left out {} more", problems.len() - SHOWN_PROBLEMS);
            problems.splice(SHOWN_PROBLEMS.., [more]);
        }
        for problem in problems.iter() {
            progress.announce(problem);
        }
        Ok((done, problems))
    }
}
