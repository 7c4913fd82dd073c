//! What a replay is asked to do.

use crate::cli::input::ToolFlags;
use crate::diff::TextOptions;
use crate::ir::Module;
use crate::session::options::{Entry, Options};
use crate::session::{ExternalTools, Plan, PlanError, Step};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Run an options file's steps on a module, or on every module of a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect replay steps.yaml blur.frag.spv -o stubbed.spv --diff
  spvsect replay blur.frag.spv --opt=-O --dump passes/
  spvsect replay Options.txt dump/ -o overrides/

The exit status is 1 if a step made a valid module invalid, or an outside tool crashed or hung.")]
pub struct Arguments {
    /// spvsect's YAML, or IGC's Options.txt; with --opt it may be left out
    #[arg(value_name = "OPTIONS")]
    first: PathBuf,
    #[arg(value_name = "MODULE|DIR", required_unless_present = "opt")]
    second: Option<PathBuf>,
    /// Write the result here; for a folder, the changed modules under their own names
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: Option<PathBuf>,
    /// Print each step's diff
    #[arg(long, conflicts_with = "json")]
    pub(super) diff: bool,
    /// With --diff, show source lines where the module has them
    #[arg(long, requires = "diff")]
    pub(super) source: bool,
    /// Leave out the steps that changed nothing
    #[arg(long)]
    pub(super) hide_unchanged: bool,
    /// Run only the first N steps; each of spirv-opt's passes is one
    #[arg(long, value_name = "N")]
    pub(super) stop_after: Option<usize>,
    /// Write the input and the module after each step here
    #[arg(long, value_name = "DIR")]
    pub(super) dump: Option<PathBuf>,
    /// Run only the steps that prepare the module
    #[arg(long)]
    pub(super) no_pipeline: bool,
    /// Do not run spirv-val
    #[arg(long)]
    pub(super) no_validate: bool,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) tools: ToolFlags,
}

/// What a replay of one module and of a folder share.
pub struct Request<'a> {
    pub(super) arguments: &'a Arguments,
    pub(super) options: Options,
    /// The words of `--opt`.
    pub(super) opt: Vec<String>,
    pub(super) tools: Arc<ExternalTools>,
}

impl Request<'_> {
    pub(super) fn plan(&self, module: Module, file: &Path) -> Result<Plan, PlanError> {
        if self.arguments.no_pipeline {
            Plan::without_pipeline(&self.options, module, file, &self.tools)
        } else {
            Plan::new(&self.options, module, file, &self.opt, &self.tools)
        }
    }
}

impl Arguments {
    pub(super) fn options(&self) -> Option<&Path> {
        self.second.as_ref().map(|_| &*self.first)
    }

    pub(super) fn input(&self) -> &Path {
        self.second.as_ref().unwrap_or(&self.first)
    }

    pub(super) fn chosen<'a>(&self, plan: &'a Plan) -> Vec<&'a Entry<Step>> {
        plan.entries().take(self.stop_after.unwrap_or(usize::MAX)).collect()
    }

    pub(super) fn text_options(&self) -> TextOptions {
        TextOptions { source: self.source, ..TextOptions::default() }
    }
}
