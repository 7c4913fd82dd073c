//! The steps that an options file and a command line ask for on one module.

use std::path::Path;
use std::sync::Arc;

use super::options::{Chosen, Entry, Mistake, Options, Request, Trace};
use super::source::OpenError;
use super::spirv_opt::{normalize_flags, settings_in};
use super::{ExternalTools, Step, StepError, apply_all};
use crate::ir::Module;
use crate::passes::{Note, Outcome};
use crate::workload::{self, RunError};

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("--opt: {0}")]
    BadFlags(String),
    #[error(transparent)]
    Step(#[from] StepError),
    #[error(transparent)]
    Override(#[from] OpenError),
    #[error(transparent)]
    Specialization(#[from] RunError),
}

/// Every step stands for one pass: spirv-opt's recipes are expanded.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The module as read, with any specialisation values of the `run:` section written in.
    pub input: Module,
    /// The steps that prepare the module, for reference and suspect alike.
    pub prepare: Vec<Entry<Step>>,
    /// The steps on trial.
    pub pipeline: Vec<Entry<Step>>,
    pub notes: Vec<Note>,
    /// Whether the file has rules, none of which matches.
    pub is_unmatched: bool,
    /// Whether the file has put another module in the place of the one that was read.
    pub is_substituted: bool,
    pub trace: Trace,
}

impl Plan {
    /// `file` is the module's path, for `file` rules. `opt` holds the words of `--opt`.
    pub fn new(
        options: &Options,
        module: Module,
        file: &Path,
        opt: &[String],
        tools: &ExternalTools,
    ) -> Result<Self, PlanError> {
        let mut chosen = options.choose(module, file)?;
        let flags = normalize_flags(opt).map_err(PlanError::BadFlags)?;
        chosen.pipeline.push(Entry::new(Request::SpirvOpt(flags)));
        Self::of(chosen, options, file, tools)
    }

    /// Only the steps that prepare the module, so the pipeline's tools need not be installed.
    pub fn without_pipeline(
        options: &Options,
        module: Module,
        file: &Path,
        tools: &ExternalTools,
    ) -> Result<Self, PlanError> {
        let mut chosen = Chosen { filter: Default::default(), ..options.choose(module, file)? };
        // As in a hunt, a stub prepares the module wherever it stands.
        let is_stub = |it: &Entry<Request>| matches!(&it.step, Request::Step(step) if step.changes_behaviour());
        chosen.steps.extend(std::mem::take(&mut chosen.pipeline).into_iter().filter(is_stub));
        Self::of(chosen, options, file, tools)
    }

    fn of(
        chosen: Chosen,
        options: &Options,
        file: &Path,
        tools: &ExternalTools,
    ) -> Result<Self, PlanError> {
        let enabled = chosen.steps.iter().chain(&chosen.pipeline).filter(|entry| entry.is_on);
        let flags = enabled.flat_map(|entry| match &entry.step {
            Request::SpirvOpt(flags) => &flags[..],
            Request::Step(_) => &[],
        });
        tools.check_flags(flags.clone())?;
        let settings = settings_in(flags);
        let specialize = if tools.settings.skip_unmatched {
            workload::specialize_where_present
        } else {
            workload::specialize
        };
        let mut plan = Self {
            input: specialize(&chosen.module, &options.run)?,
            prepare: expand(chosen.steps, &settings, tools)?,
            pipeline: expand(chosen.pipeline, &settings, tools)?,
            notes: chosen.notes,
            is_unmatched: chosen.is_unmatched,
            is_substituted: chosen.is_substituted,
            trace: chosen.trace,
        };
        if plan.is_unmatched {
            plan.notes.push(plan.unmatched_note(file));
        }
        plan.notes.extend(chosen.filter.switch_off(&mut plan.pipeline));
        plan.notes.extend(plan.version_warning(options, tools));
        Ok(plan)
    }

    fn unmatched_note(&self, file: &Path) -> Note {
        let effect = match self.entries().next() {
            None => "so it passes through unchanged",
            Some(_) => "so only the steps for all shaders run",
        };
        Note::left(format!(
            "no rule matches {} (hash {}), {effect}",
            file.display(),
            self.input.hash()
        ))
    }

    fn version_warning(&self, options: &Options, tools: &ExternalTools) -> Option<Note> {
        let recorded = options.optimizer_version.as_deref()?;
        self.entries().find_map(|entry| entry.step.as_opt_pass())?;
        let installed = tools.optimizer_version().filter(|&installed| installed != recorded)?;
        Some(Note::warning(format!(
            "the options file was saved with spirv-opt version `{recorded}`, but this is \
             `{installed}`, so the result may differ; choose the other with --spirv-opt"
        )))
    }

    /// Runs every step. A failure is reported at the step's line in `options`.
    pub fn run(&self, options: &Options, tools: &ExternalTools) -> Result<Outcome, Mistake> {
        apply_all(&self.steps(), &self.input, tools).map_err(|failure| {
            let place = self.entries().nth(failure.index).map(|entry| entry.place.clone());
            options.mistake(&place.unwrap_or_default(), failure.to_string())
        })
    }

    /// The steps that are switched on, of both parts.
    pub fn entries(&self) -> impl Iterator<Item = &Entry<Step>> {
        self.prepare.iter().chain(&self.pipeline).filter(|entry| entry.is_on)
    }

    pub fn steps(&self) -> Vec<Step> {
        self.entries().map(|entry| entry.step.clone()).collect()
    }
}

fn expand(
    entries: Vec<Entry<Request>>,
    settings: &Arc<[String]>,
    tools: &ExternalTools,
) -> Result<Vec<Entry<Step>>, StepError> {
    let mut expanded = Vec::new();
    for Entry { step, is_on, place } in entries {
        let steps = match step {
            Request::Step(step) => vec![step],
            Request::SpirvOpt(flags) => {
                tools.expand(&flags, settings)?.into_iter().map(Step::SpirvOpt).collect()
            }
        };
        expanded.extend(steps.into_iter().map(|step| Entry { step, is_on, place: place.clone() }));
    }
    Ok(expanded)
}
