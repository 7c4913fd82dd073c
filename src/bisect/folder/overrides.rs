//! Finds the guilty shaders through an override folder, which the judge runs as a whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dump::{Dump, Selection};
use crate::bisect::context::Context;
use crate::bisect::findings::Bug;
use crate::bisect::phases::stub_every_function;
use crate::bisect::progress::Phase;
use crate::bisect::scheduler;
use crate::bisect::time_limit::TimeLimit;
use crate::bisect::verdicts::Certainty;
use crate::host::scratch::Scratch;
use crate::host::wording::counted;
use crate::ir::Module;
use crate::judge::{Candidate, Content, JudgeError, Observation, Result, Shader, abort, pipeline};
use crate::search::{Question, Reduction, Verdict};
use crate::session::Validator;

/// More shaders than this failing only together points to the judge, not to them.
const MOST_GUILTY: usize = 16;

/// One shader, stored in each form that a probe may need. Boxed, since most have only one.
struct Forms {
    /// Its override while it is not chosen, if the preparing steps change it.
    resting: Option<Box<Shader>>,
    /// Its override while it is chosen: processed, or without a pipeline, stubbed.
    chosen: Option<Box<Shader>>,
    /// The pipeline fails on it, so it has no processed form.
    is_broken: bool,
}

pub struct Overrides<'a> {
    context: Context<'a>,
    has_pipeline: bool,
    shaders: Vec<(&'a PathBuf, Forms)>,
    /// The modules that were left out.
    problems: Vec<String>,
    time_limit: TimeLimit,
}

fn store_forms(
    dump: &Dump,
    file: &Path,
    has_pipeline: bool,
    store: &Arc<Scratch>,
) -> Result<Forms> {
    let ((original, prepared), tools) = (dump.prepare(file)?, dump.context.tools);
    let module = &prepared.module;
    let steps = if has_pipeline { prepared.pipeline.clone() } else { stub_every_function(module) };
    let changed = match pipeline::process(module, &steps, tools)? {
        Ok(output) if !has_pipeline => Some(output),
        Ok(output) => {
            Validator::new(module, tools.clone()).regression(&output).is_none().then_some(output)
        }
        Err(Observation::Bad(_)) => None,
        Err(skip) => return Err(JudgeError::Unfit(skip.reason())),
    };
    let pair = |reference: &Module, suspect: &Module| -> Result<Box<Shader>> {
        let (reference, suspect) =
            (Content::stored(reference, store)?, Content::stored(suspect, store)?);
        Ok(Box::new(Shader { file: file.to_owned(), reference, suspect }))
    };
    let differing = changed.as_ref().filter(|changed| !changed.has_same_instructions(module));
    Ok(Forms {
        resting: (*module != original).then(|| pair(module, module)).transpose()?,
        chosen: differing.map(|it| pair(if has_pipeline { module } else { it }, it)).transpose()?,
        is_broken: changed.is_none(),
    })
}

impl<'a> Overrides<'a> {
    pub fn new(dump: &Dump<'a>, has_pipeline: bool) -> Result<Self> {
        let (context, store) = (dump.context, Arc::new(Scratch::new()?));
        let (shaders, problems) = dump.for_each(rayon::current_num_threads(), |file| {
            store_forms(dump, file, has_pipeline, &store)
        })?;
        Ok(Self { context, has_pipeline, shaders, problems, time_limit: context.time_limit() })
    }

    /// `chosen` holds sorted positions among the shaders.
    fn files(&self, chosen: &[usize]) -> impl Iterator<Item = &Shader> {
        self.shaders.iter().enumerate().filter_map(|(at, (_, forms))| {
            if chosen.binary_search(&at).is_ok() {
                forms.chosen.as_deref()
            } else {
                forms.resting.as_deref()
            }
        })
    }

    fn observe(&self, chosen: &[usize], certainty: Certainty) -> Result<Observation> {
        let candidate = Candidate::Folder(self.files(chosen).collect());
        self.context.consult(&**self.context.judge, &candidate, &self.time_limit, certainty)
    }

    pub fn select(&self) -> Result<Selection> {
        let mut selection = Selection::default();
        match self.search(&mut selection) {
            Err(JudgeError::Contradiction(doubt)) => selection.commentary.doubts.push(doubt),
            other => other?,
        }
        selection.commentary.notes.extend_from_slice(&self.problems);
        Ok(selection)
    }

    fn search(&self, selection: &mut Selection) -> Result<()> {
        self.context.progress.enter(Phase::Shaders, 18);
        let all = Vec::from_iter(
            (0..self.shaders.len()).filter(|&at| self.shaders[at].1.chosen.is_some()),
        );
        let broken =
            Vec::from_iter((0..self.shaders.len()).filter(|&at| self.shaders[at].1.is_broken));
        let (faulty, sound) =
            if self.has_pipeline { (&all[..], &[][..]) } else { (&[][..], &all[..]) };
        let commentary = &mut selection.commentary;
        let is_application = self.context.settings.judge.options.watch.is_some();
        let bug = match self.observe(faulty, Certainty::Current)? {
            Observation::Bad(failure) => Bug { failure, judge: None },
            seen if seen.is_good() && !broken.is_empty() => {
                self.blame(selection, &broken, &[]);
                return Ok(());
            }
            Observation::Good => {
                let note = match (is_application, self.has_pipeline) {
                    (true, true) => "the application is as good with every shader processed",
                    (true, false) => {
                        "no shader is to blame: the application does not crash, hang or fail. A \
                         wrong result can be traced only with a pipeline, or with --manual"
                    }
                    (false, _) => {
                        "the judge finds the whole folder good; check that the application reads \
                         the overrides, and that its shader cache is off"
                    }
                };
                commentary.notes.push(note.to_owned());
                return Ok(());
            }
            Observation::BadReference(failure) => {
                let cause = failure.detail;
                return abort(format!(
                    "the first probe, the whole folder, cannot be judged: on the reference, {cause}"
                ));
            }
            other => {
                commentary.doubts.push(format!("nothing can be blamed: {}", other.reason()));
                return Ok(());
            }
        };
        selection.symptom = Some(bug.failure.symptom);
        if !self.context.judge.blames_only_the_pipeline()
            && bug.verdict(&self.observe(sound, Certainty::Provisional)?) == Verdict::Bad
        {
            self.observe(sound, Certainty::Confirmed)?;
            let state = if self.has_pipeline {
                "with no shader processed; leave out the pipeline to look for the shader by stubbing"
            } else if is_application {
                "with every shader stubbed, so the fault lies elsewhere, or the judge objects to stubs"
            } else {
                "with every shader stubbed; check that the application reads the overrides"
            };
            commentary.doubts.push(format!("no shader can be named: the bug shows even {state}"));
            return Ok(());
        }
        let Some((guilty, is_sure)) = self.reduce(&all, &bug)? else {
            commentary.doubts.push(format!(
                "no shader can be named: more than {MOST_GUILTY} are needed, or most probes were \
                 skipped"
            ));
            return Ok(());
        };
        if !is_sure {
            let doubt =
                "some of the shaders may be innocent: without them the folder could not be judged";
            commentary.doubts.push(doubt.to_owned());
        }
        commentary.notes.extend(broken.first().map(|&first| {
            format!(
                "the pipeline itself fails on {}, such as {}, which stayed unprocessed; bisect \
                 without a judge lists them",
                counted(broken.len(), "shader"),
                self.shaders[first].0.display()
            )
        }));
        self.blame(selection, &guilty, &guilty);
        Ok(())
    }

    fn blame(&self, selection: &mut Selection, guilty: &[usize], chosen: &[usize]) {
        selection.guilty = guilty.iter().map(|&at| self.shaders[at].0.clone()).collect();
        let others = self.files(chosen).filter(|it| Some(&it.file) != selection.guilty.first());
        selection.others = Some(others.cloned().collect());
    }

    /// The shaders whose processing brings the bug, or whose stubbing takes it away.
    fn reduce(&self, all: &[usize], bug: &Bug) -> Result<Option<(Vec<usize>, bool)>> {
        let positions = |items: &[usize]| Vec::from_iter(items.iter().map(|&item| all[item]));
        let judge = |items: &Vec<usize>| {
            if items.is_empty() {
                return Ok(Verdict::Good);
            }
            Ok(match bug.verdict(&self.observe(&positions(items), Certainty::Provisional)?) {
                Verdict::Good if !self.has_pipeline => Verdict::Bad,
                Verdict::Bad if !self.has_pipeline => Verdict::Good,
                verdict => verdict,
            })
        };
        let search = Reduction::of(all.len(), MOST_GUILTY);
        let show = |question: &Question<_>| {
            self.context.progress.enter(Phase::Shaders, question.remaining)
        };
        let needed = scheduler::run(search, self.context.jobs(), show, judge)?;
        let guilty = positions(&needed.items);
        if !needed.is_minimal || guilty.is_empty() {
            return Ok(None);
        }
        self.observe(&guilty, Certainty::Final)?;
        if guilty.len() > 1 {
            for left_out in guilty.iter() {
                let rest = Vec::from_iter(guilty.iter().copied().filter(|at| at != left_out));
                self.observe(&rest, Certainty::Final)?;
            }
        }
        Ok(Some((guilty, needed.unsure.is_empty())))
    }
}
