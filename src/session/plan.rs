//! The steps that an options file and a command line ask for on one module.

use std::path::Path;

use super::options::{Entry, Options, Request, Trace};
use super::source::OpenError;
use super::spirv_opt::{normalize_flags, settings_in};
use super::{Step, StepError, Toolbox};
use crate::gpu::{self, RunError};
use crate::ir::Module;
use crate::passes::Note;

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
    pub trace: Trace,
}

impl Plan {
    /// `file` is the module's path, for `file` rules. `opt` holds the words of `--opt`.
    pub fn new(
        options: &Options,
        module: Module,
        file: &Path,
        opt: &[String],
        toolbox: &Toolbox,
    ) -> Result<Self, PlanError> {
        let chosen = options.choose(module, file)?;
        let (mut prepare, pipeline) = (chosen.steps, chosen.pipeline);
        let first_outside =
            prepare.iter().position(|entry| entry.step.is_outside()).unwrap_or(prepare.len());
        let mut pipeline = pipeline.unwrap_or_else(|| prepare.split_off(first_outside));
        pipeline.push(Entry::new(Request::SpirvOpt(
            normalize_flags(opt).map_err(PlanError::BadFlags)?,
        )));

        if options.ignores_pipeline {
            pipeline.clear();
        }

        let enabled = prepare.iter().chain(&pipeline).filter(|entry| entry.is_on);
        let settings = settings_in(
            enabled
                .filter_map(|entry| {
                    if let Request::SpirvOpt(flags) = &entry.step { Some(flags) } else { None }
                })
                .flatten(),
        );
        let expand = |entries: Vec<Entry<Request>>| -> Result<Vec<Entry<Step>>, StepError> {
            let mut expanded = Vec::new();
            for Entry { step, is_on, place } in entries {
                let steps = match step {
                    Request::Step(step) => vec![step],
                    Request::SpirvOpt(flags) => {
                        toolbox.expand(&flags, &settings)?.into_iter().map(Step::SpirvOpt).collect()
                    }
                };
                expanded.extend(steps.into_iter().map(|step| Entry {
                    step,
                    is_on,
                    place: place.clone(),
                }));
            }
            Ok(expanded)
        };
        // In a folder, most shaders lack the constants that are set for one of them.
        let input = gpu::specialize(&chosen.module, &options.run).or_else(|error| {
            if toolbox.settings.skip_unmatched { Ok(chosen.module) } else { Err(error) }
        })?;
        let mut plan = Self {
            input,
            prepare: expand(prepare)?,
            pipeline: expand(pipeline)?,
            notes: chosen.notes,
            is_unmatched: chosen.is_unmatched,
            trace: chosen.trace,
        };
        if plan.is_unmatched {
            let effect = if plan.entries().next().is_none() {
                "so it passes through unchanged"
            } else {
                "so only the steps for all shaders run"
            };
            plan.notes.push(Note::left(format!(
                "no rule matches {} (hash {}), {effect}",
                file.display(),
                plan.input.hash()
            )));
        }
        if !options.ignores_pipeline {
            plan.notes.extend(chosen.filter.switch_off(&mut plan.pipeline));
        }
        if let Some(recorded) = options
            .optimizer_version
            .as_deref()
            .filter(|_| plan.entries().any(|it| it.step.as_opt_pass().is_some()))
            && let Some(installed) =
                toolbox.optimizer_version().filter(|&installed| installed != recorded)
        {
            let text = format!(
                "the options file was saved with spirv-opt version `{recorded}`, but this is `{installed}`, so the result may differ; choose the other with --spirv-opt"
            );
            plan.notes.push(Note::warning(text));
        }
        Ok(plan)
    }

    /// The steps that are switched on, of both parts.
    pub fn entries(&self) -> impl Iterator<Item = &Entry<Step>> {
        self.prepare.iter().chain(&self.pipeline).filter(|entry| entry.is_on)
    }

    pub fn steps(&self) -> Vec<Step> {
        self.entries().map(|entry| entry.step.clone()).collect()
    }
}
