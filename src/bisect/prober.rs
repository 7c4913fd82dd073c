//! Takes a probe of one module through its steps, the validator and the judge.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::findings::Bug;
use super::prepared::PreparedModule;
use super::probe::Probe;
use super::progress::Phase;
use super::scheduler;
use super::settings::Course;
use super::time_limit::TimeLimit;
use super::verdicts::{Certainty, Query};
use crate::host::digest::Digest;
use crate::host::recent::Recent;
use crate::host::scratch::Scratch;
use crate::host::shell::programs_in;
use crate::host::tools::file_stamp;
use crate::ir::{Id, Module, ShaderHash};
use crate::judge::{
    Candidate, Content, Judge, JudgeError, Observation, Reliability, Result, Shader, pipeline,
};
use crate::run::with_inputs_from;
use crate::search::{Question, Search, Verdict};
use crate::session::options::{Document, Entry};
use crate::session::{ExternalTools, Step, Validator, Validity};
use crate::workload::RunSettings;

/// The override folder that a module is judged in.
#[derive(Clone)]
pub struct Surroundings {
    pub file: PathBuf,
    pub others: Vec<Shader>,
    /// The module as the application has it, for which no override is needed.
    pub original: Option<Digest>,
}

/// A module, or the observation that stands in its place.
pub type Product = Result<Module, Observation>;

/// Shared between threads.
pub struct Prober<'a> {
    pub context: Context<'a>,
    pub prepared: &'a PreparedModule,
    pub surroundings: Option<Surroundings>,
    /// In a hunt through a folder, its guilty shaders. This module is the first.
    pub guilty_shaders: Vec<(PathBuf, ShaderHash)>,
    pub validator: Validator,
    /// Made only once they are needed, since many modules cannot be run.
    first_judge: OnceLock<Result<Arc<dyn Judge>>>,
    searched_judges: OnceLock<Result<Vec<Arc<dyn Judge>>>>,
    pipeline_time: TimeLimit,
    judge_time: TimeLimit,
    references: Recent<Vec<Step>, Product>,
    outputs: Recent<Probe, Product>,
    validity: Mutex<FxHashMap<Digest, Validity>>,
    kept: Mutex<Option<Scratch>>,
    log: Mutex<Vec<(Probe, Observation)>>,
    /// Those that went into finding this module in a folder.
    earlier_probes: usize,
}

impl<'a> Prober<'a> {
    pub fn new(
        context: Context<'a>,
        prepared: &'a PreparedModule,
        surroundings: Option<Surroundings>,
    ) -> Self {
        Self {
            context,
            prepared,
            surroundings,
            guilty_shaders: Vec::new(),
            validator: prepared.validator(context.tools),
            first_judge: OnceLock::new(),
            searched_judges: OnceLock::new(),
            pipeline_time: context.time_limit(),
            judge_time: context.time_limit(),
            references: Recent::default(),
            outputs: Recent::default(),
            validity: Mutex::default(),
            kept: Mutex::default(),
            log: Mutex::default(),
            earlier_probes: context.verdicts.counts().probes,
        }
    }

    pub fn module(&self) -> &'a Module {
        &self.prepared.module
    }

    /// The hunt's judge, with the inputs that the settings describe.
    pub fn first_judge(&self) -> Result<Arc<dyn Judge>> {
        let first =
            || Ok(self.judges_for(false)?.pop().unwrap_or_else(|| self.context.judge.clone()));
        self.first_judge.get_or_init(first).clone()
    }

    /// The same judge with each set of inputs that reaches more of the module. The search is slow.
    pub fn searched_judges(&self) -> Result<Vec<Arc<dyn Judge>>> {
        if matches!(self.context.settings.course, Course::Locate | Course::LocateAndReduce) {
            return Ok(Vec::new());
        }
        let first = self.first_judge()?.identity();
        let mut judges = self.searched_judges.get_or_init(|| self.judges_for(true)).clone()?;
        judges.retain(|it| it.identity() != first);
        Ok(judges)
    }

    /// The module that a `run:` section describes the inputs of.
    pub fn module_for(&self, settings: &RunSettings) -> &Module {
        if settings.after_steps { self.module() } else { &self.prepared.input }
    }

    /// Every judge that the search gave, if it has run.
    pub fn judges_found(&self) -> &[Arc<dyn Judge>] {
        self.searched_judges.get().and_then(|it| it.as_deref().ok()).unwrap_or_default()
    }

    fn judges_for(&self, may_search: bool) -> Result<Vec<Arc<dyn Judge>>> {
        let (judge, limits) = (self.context.judge, self.context.limits());
        let prepared = || Ok(self.module().clone());
        with_inputs_from(&self.prepared.input, prepared, &self.context.settings.run, |it| {
            judge.with_inputs_for(it, may_search.then_some(limits))
        })
    }

    /// Every probe so far, with the last that was seen of it.
    pub fn log(&self) -> Vec<(Probe, Observation)> {
        self.log.lock().clone()
    }

    /// A failure of another kind says nothing about the bug.
    pub fn verdict(&self, probe: &Probe, bug: &Bug) -> Result<Verdict> {
        Ok(bug.verdict(&self.observe_for(probe, bug, Certainty::Provisional)?))
    }

    pub fn is_bad(&self, probe: &Probe, bug: &Bug) -> Result<bool> {
        Ok(self.verdict(probe, bug)? == Verdict::Bad)
    }

    /// Judges again a probe that a finding rests on. If its verdict changes, the hunt starts over.
    pub fn confirm(&self, probe: &Probe, bug: &Bug, certainty: Certainty) -> Result<()> {
        self.observe_for(probe, bug, certainty).map(drop)
    }

    pub fn observe_for(
        &self,
        probe: &Probe,
        bug: &Bug,
        certainty: Certainty,
    ) -> Result<Observation> {
        match self.observe(probe, bug.judge.as_deref(), certainty) {
            Err(JudgeError::CannotRun(reason)) => Ok(Observation::Skip(reason)),
            other => other,
        }
    }

    /// Without a judge, a probe is good if the pipeline gives a valid module.
    pub fn observe(
        &self,
        probe: &Probe,
        judge: Option<&dyn Judge>,
        certainty: Certainty,
    ) -> Result<Observation> {
        let observation = match judge {
            None => self.check_pipeline(probe, certainty, true)?,
            Some(judge) => match self.pipeline_failure(probe, Certainty::Provisional)? {
                Some(failure) => failure,
                None => self.show_to(judge, probe, certainty)?,
            },
        };
        if let Observation::Bad(failure) | Observation::BadReference(failure) = &observation
            && failure.loses_device()
        {
            self.context.progress.warn_of_lost_device();
        }
        let mut log = self.log.lock();
        match log.iter_mut().find(|(known, _)| known == probe) {
            Some((_, seen)) => *seen = observation.clone(),
            None => log.push((probe.clone(), observation.clone())),
        }
        Ok(observation)
    }

    /// A pipeline that works is no probe until a judge has seen its output.
    pub fn pipeline_failure(
        &self,
        probe: &Probe,
        certainty: Certainty,
    ) -> Result<Option<Observation>> {
        Ok(Some(self.check_pipeline(probe, certainty, false)?).filter(|seen| !seen.is_good()))
    }

    fn check_pipeline(
        &self,
        probe: &Probe,
        certainty: Certainty,
        counts_if_good: bool,
    ) -> Result<Observation> {
        let Context { settings, tools, verdicts, .. } = self.context;
        let reference = match self.reference(&probe.steps)? {
            Ok(reference) => reference,
            Err(skip) => return Ok(skip),
        };
        let run = |timeout, _| {
            if let Some(message) = self.invalidity(&reference)? {
                return Ok(Observation::Skip(format!(
                    "the candidate is invalid before the pipeline: {message}"
                )));
            }
            let keeps_ids = !probe.pipeline.iter().any(Step::may_renumber);
            let stable_ids = Id(if keeps_ids { self.module().header.bound } else { 0 });
            let started = Instant::now();
            Ok(match self.run_pipeline(probe, &reference, timeout)? {
                // Only its time matters, and the output of such a run can take minutes to validate.
                Ok(_) if self.pipeline_time.shows_slowness(started.elapsed()) => Observation::Good,
                Ok(output) => self
                    .invalidity(&output)?
                    .map_or(Observation::Good, |it| pipeline::invalid_output(it, stable_ids)),
                Err(observation) => observation,
            })
        };
        let identity = pipeline_identity(&probe.pipeline, tools);
        let query = Query {
            key: Digest::of(&[identity.as_str().as_bytes(), &reference.to_bytes()]),
            reliability: Reliability::BuiltIn,
            is_risky: false,
            // A tool that crashes only now and then needs its good runs repeated too.
            repeat: if probe.pipeline.iter().any(Step::is_outside) { settings.repeat } else { 1 },
            time_limit: &self.pipeline_time,
            run: &run,
        };
        let observation = verdicts.observe(&query, certainty)?;
        if counts_if_good || !observation.is_good() {
            verdicts.count(&query.key, query.reliability);
        }
        Ok(observation)
    }

    fn show_to(
        &self,
        judge: &dyn Judge,
        probe: &Probe,
        certainty: Certainty,
    ) -> Result<Observation> {
        let (reference, suspect) = match (self.reference(&probe.steps)?, self.output(probe)?) {
            (Ok(reference), Ok(suspect)) => (Content::of(reference), Content::of(suspect)),
            (Err(observation), _) | (_, Err(observation)) => return Ok(observation),
        };
        let file = self.surroundings.as_ref().map(|it| it.file.clone()).unwrap_or_default();
        let shader = Shader { file, reference, suspect };
        let candidate = match &self.surroundings {
            None => Candidate::Module(&shader),
            Some(Surroundings { others, original, .. }) => {
                let sides = [&shader.reference, &shader.suspect];
                let is_changed = sides.iter().any(|it| Some(&it.digest) != original.as_ref());
                Candidate::Folder(others.iter().chain(is_changed.then_some(&shader)).collect())
            }
        };
        self.context.consult(judge, &candidate, &self.judge_time, certainty)
    }

    pub fn reference(&self, steps: &[Step]) -> Result<Product> {
        let tools = self.context.tools;
        self.references.get_or(&steps.to_vec(), || {
            pipeline::process(self.module(), steps, &tools.lenient(tools.settings.timeout))
        })
    }

    /// Saves a long list of steps from being run again.
    pub fn remember(&self, steps: &[Step], reference: &Module) {
        self.references.insert(steps.to_vec(), Ok(reference.clone()));
    }

    /// Shortens the log to its first probes.
    pub fn forget_probes_after(&self, count: usize) {
        self.log.lock().truncate(count);
    }

    /// What the pipeline makes of the reference, valid or not.
    pub fn output(&self, probe: &Probe) -> Result<Product> {
        match (self.outputs.get(probe), self.reference(&probe.steps)?) {
            (Some(known), _) => Ok(known),
            (None, Ok(reference)) => {
                self.run_pipeline(probe, &reference, self.pipeline_time.current())
            }
            (None, skip) => Ok(skip),
        }
    }

    /// Lenient, since a step's target may be stubbed out of a candidate.
    fn run_pipeline(
        &self,
        probe: &Probe,
        reference: &Module,
        timeout: Duration,
    ) -> Result<Product> {
        let output =
            pipeline::process(reference, &probe.pipeline, &self.context.tools.lenient(timeout))?;
        self.outputs.insert(probe.clone(), output.clone());
        Ok(output)
    }

    /// The validator's message, if the module is invalid and the prepared one is not.
    pub fn invalidity(&self, module: &Module) -> Result<Option<String>> {
        if !self.validator.input_validity().is_valid() {
            return Ok(None);
        }
        let key = Digest::of(&[&module.to_bytes()]);
        let known = self.validity.lock().get(&key).cloned();
        let validity = known.map_or_else(|| self.validator.try_check(module), Ok)?;
        let message = validity.error().map(str::to_owned);
        self.validity.lock().insert(key, validity);
        Ok(message)
    }

    /// A file that holds a module for as long as the hunt lasts, for a step to read.
    pub fn keep(&self, module: &Module) -> Result<PathBuf> {
        let mut kept = self.kept.lock();
        let scratch = kept.take().map_or_else(Scratch::new, Ok)?;
        Ok(kept.insert(scratch).write(format!("{}.spv", module.hash()), &module.to_bytes())?)
    }

    /// A probe's output, for a `graft` step.
    pub fn donor_file(&self, probe: &Probe) -> Result<Option<PathBuf>> {
        self.output(probe)?.ok().map(|module| self.keep(&module)).transpose()
    }

    /// The limit for the runs that show a bug.
    pub fn time_limit_for(&self, bug: &Bug) -> &TimeLimit {
        if bug.judge.is_some() { &self.judge_time } else { &self.pipeline_time }
    }

    pub fn pipeline_timeout(&self) -> Duration {
        self.pipeline_time.current()
    }

    /// `suspects` is told which items are still in doubt.
    pub fn search<S: Search<Candidate: PartialEq + Send + Sync>>(
        &self,
        phase: Phase,
        search: S,
        suspects: impl Fn(&[usize]),
        judge: impl Fn(&S::Candidate) -> Result<Verdict> + Sync,
    ) -> Result<S::Answer> {
        let show = |question: &Question<S::Candidate>| {
            suspects(&question.suspects);
            self.context.progress.enter(phase, question.remaining);
        };
        scheduler::run(search, self.context.jobs(), show, judge)
    }

    /// How many have been spent on this module.
    pub fn probes(&self) -> usize {
        self.context.verdicts.counts().probes.saturating_sub(self.earlier_probes)
    }

    /// Whether each probe needs a person, an application, a test of a whole folder, or a wait for
    /// the device to be reset.
    pub fn is_slow_to_judge(&self, bug: &Bug) -> bool {
        bug.failure.loses_device()
            || bug.judge.as_ref().is_some_and(|judge| {
                judge.reliability() == Reliability::Person || self.surroundings.is_some()
            })
    }

    /// Whether the hunt has an answer even if it names no function: a folder's shader, or a cure.
    pub fn has_other_answer(&self) -> bool {
        self.surroundings.is_some() || !self.context.remedies.lock().is_empty()
    }

    /// Whether a search may start that would only polish the result.
    pub fn has_probes_to_spare(&self) -> bool {
        const PROBE_BUDGET: usize = 60;
        self.probes() < PROBE_BUDGET
    }
}

/// Differs whenever what some steps did to a module might no longer hold.
fn pipeline_identity(steps: &[Step], tools: &ExternalTools) -> Digest {
    let files = steps.chunk_by(Step::shares_run_with).flat_map(|run| match &run[0] {
        Step::SpirvOpt(_) => Vec::from_iter(tools.optimizer()),
        Step::Command(line) => programs_in(line),
        other => Vec::from_iter(other.clone().module_file().cloned()),
    });
    let stamps: Vec<_> = files.chain(tools.validator()).map(|path| file_stamp(&path)).collect();
    let pipeline = steps.iter().cloned().map(Entry::new).collect();
    let text = Document { pipeline, ..Document::default() }.to_yaml(tools).ok();
    let (settings, version) = (&tools.settings, env!("CARGO_PKG_VERSION"));
    Digest::of_json(&serde_json::json!([
        version,
        text,
        stamps,
        settings.val_flags,
        settings.timeout
    ]))
}
