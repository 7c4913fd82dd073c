//! The shaders that a workaround is tried on, and how a changed set of them reaches the judge.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use crate::bisect::context::Context;
use crate::bisect::findings::Bug;
use crate::bisect::prepared::PreparedModule;
use crate::bisect::time_limit::TimeLimit;
use crate::bisect::verdicts::Certainty;
use crate::host::scratch::Scratch;
use crate::ir::{Module, ShaderHash};
use crate::judge::{Candidate, Content, Judge, JudgeError, Observation, Result, Shader, Symptom};
use crate::search::Verdict;
use crate::session::{Step, apply_all};

pub struct CureSubject {
    /// Its name in an override folder. It is empty for a module by itself.
    pub file: PathBuf,
    pub hash: ShaderHash,
    /// The user's own steps, and the module after them.
    pub steps: Vec<Step>,
    pub module: Content,
    /// Whether the judge must be given it even without a workaround.
    is_always_given: bool,
}

impl CureSubject {
    pub fn alone(prepared: &PreparedModule) -> Self {
        Self {
            file: PathBuf::new(),
            hash: prepared.input.hash(),
            steps: prepared.steps.clone(),
            module: Content::of(prepared.module.clone()),
            is_always_given: true,
        }
    }

    pub fn in_folder(
        file: PathBuf,
        (original, prepared): (Module, PreparedModule),
        store: &Arc<Scratch>,
    ) -> Result<Self> {
        Ok(Self {
            file,
            hash: original.hash(),
            module: Content::stored(&prepared.module, store)?,
            is_always_given: prepared.module != original,
            steps: prepared.steps,
        })
    }
}

/// A subject, by its position, with a workaround applied.
pub type Change = (usize, Content);

pub struct Subjects<'a> {
    pub context: Context<'a>,
    pub list: Vec<CureSubject>,
    pub judge: Arc<dyn Judge>,
    store: Arc<Scratch>,
    pub time_limit: TimeLimit,
}

impl<'a> Subjects<'a> {
    pub fn new(
        context: Context<'a>,
        list: Vec<CureSubject>,
        judge: Arc<dyn Judge>,
    ) -> Result<Self> {
        Ok(Self {
            context,
            list,
            judge,
            store: Arc::new(Scratch::new()?),
            time_limit: context.time_limit(),
        })
    }

    pub fn is_folder(&self) -> bool {
        self.list.iter().all(|subject| !subject.file.as_os_str().is_empty())
    }

    /// `None` if the steps fail on it, or leave it as it is.
    pub fn changed(&self, subject: usize, steps: &[Step]) -> Result<Option<Change>> {
        let module = self.list[subject].module.module()?;
        match apply_all(steps, &module, self.context.tools) {
            Ok(outcome) if !outcome.module.has_same_instructions(&module) => {
                Ok(Some((subject, Content::stored(&outcome.module, &self.store)?)))
            }
            _ if self.context.tools.cancel.is_cancelled() => Err(JudgeError::Cancelled),
            _ => Ok(None),
        }
    }

    pub fn all_changed(&self, subjects: &[usize], steps: &[Step]) -> Result<Vec<Change>> {
        let changes = subjects.par_iter().map(|&subject| self.changed(subject, steps));
        Ok(changes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    pub fn observe(
        &self,
        judge: &dyn Judge,
        changes: &[Change],
        certainty: Certainty,
    ) -> Result<Observation> {
        let mut contents =
            Vec::from_iter(self.list.iter().map(|it| it.is_always_given.then_some(&it.module)));
        for (subject, content) in changes.iter() {
            contents[*subject] = Some(content);
        }
        let given = self.list.iter().zip(contents).filter_map(|(subject, content)| {
            Some(Shader {
                file: subject.file.clone(),
                reference: content?.clone(),
                suspect: content?.clone(),
            })
        });
        let shaders = Vec::from_iter(given);
        let candidate = match &shaders[..] {
            [only] if !self.is_folder() => Candidate::Module(only),
            _ => Candidate::Folder(shaders.iter().collect()),
        };
        match self.context.consult(judge, &candidate, &self.time_limit, certainty) {
            Err(JudgeError::CannotRun(reason) | JudgeError::Unfit(reason)) => {
                Ok(Observation::Skip(reason))
            }
            other => other,
        }
    }
}

/// For the searches, which look for a small set that is bad: a set that cures counts as that.
/// A wrong result is cured only by a result that was seen to be right.
pub fn as_cure(bug: &Bug, seen: &Observation) -> Verdict {
    match seen {
        Observation::Good => Verdict::Bad,
        Observation::Empty(_) if bug.failure.symptom != Symptom::WrongResult => Verdict::Bad,
        Observation::Bad(_) => Verdict::Good,
        _ => Verdict::Skip,
    }
}
