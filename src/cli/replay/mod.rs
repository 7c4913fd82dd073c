mod folder;
mod report;
mod single;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Status;
use super::console::Console;
use super::input::{ToolFlags, load_options};
use crate::diff::TextOptions;
use crate::host::files;
use crate::ir::Module;
use crate::session::options::{Entry, Options};
use crate::session::{ExternalTools, Plan, PlanError, Step};

/// Run an options file's steps on a module, or on every module of a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect replay steps.yaml blur.frag.spv -o stubbed.spv --diff
  spvsect replay steps.yaml blur.frag.spv --opt=-O --dump passes/
  spvsect replay Options.txt dump/ -o overrides/

The exit status is 1 if a step made a valid module invalid, or an outside tool crashed or hung.")]
pub struct Arguments {
    /// spvsect's YAML, or IGC's Options.txt
    options: PathBuf,
    #[arg(value_name = "MODULE|DIR")]
    input: PathBuf,
    /// Write the result here; for a folder, the changed modules under their own names
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print each step's diff
    #[arg(long, conflicts_with = "json")]
    diff: bool,
    /// With --diff, show source lines where the module has them
    #[arg(long, requires = "diff")]
    source: bool,
    /// Leave out the steps that changed nothing
    #[arg(long)]
    hide_unchanged: bool,
    /// Run only the first N steps; each of spirv-opt's passes is one
    #[arg(long, value_name = "N")]
    stop_after: Option<usize>,
    /// Write the input and the module after each step here
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Run only the steps that prepare the module
    #[arg(long)]
    no_pipeline: bool,
    /// Do not run spirv-val
    #[arg(long)]
    no_validate: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tools: ToolFlags,
}

/// What a replay of one module and of a folder share.
struct Request<'a> {
    arguments: &'a Arguments,
    options: Options,
    /// The words of `--opt`.
    opt: Vec<String>,
    tools: Arc<ExternalTools>,
}

impl Request<'_> {
    fn plan(&self, module: Module, file: &Path) -> Result<Plan, PlanError> {
        if self.arguments.no_pipeline {
            Plan::without_pipeline(&self.options, module, file, &self.tools)
        } else {
            Plan::new(&self.options, module, file, &self.opt, &self.tools)
        }
    }
}

impl Arguments {
    fn chosen<'a>(&self, plan: &'a Plan) -> Vec<&'a Entry<Step>> {
        plan.entries().take(self.stop_after.unwrap_or(usize::MAX)).collect()
    }

    fn text_options(&self) -> TextOptions {
        TextOptions { source: self.source, ..TextOptions::default() }
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let options = load_options(Some(&arguments.options), console)?;
    let opt = if arguments.no_pipeline { Vec::new() } else { arguments.tools.opt_words()? };
    if let Some(output) = &arguments.output {
        anyhow::ensure!(
            !files::is_same(output, &arguments.options),
            "the output {} is the options file",
            output.display()
        );
    }
    let tools = arguments.tools.external_tools(&options, &arguments.input)?;
    let request = Request { arguments, options, opt, tools };
    if arguments.input.is_dir() {
        folder::run(&request, console)
    } else {
        single::run(&request, console)
    }
}
