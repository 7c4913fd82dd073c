//! `spvsect run`: runs one shader, or two to be compared, and prints what came out.
//!
//! `crate::run` does the work. `report` collects its results as the JSON has them, and `text`
//! prints the same for people.
//!
//! It compares once, and does not search. To find where two runs part is a hunt's job.

mod failure;
mod report;
mod text;
mod trace;

use std::path::PathBuf;
use std::sync::Arc;

use anstyle::Style;

use super::Status;
use super::console::Console;
use super::input::{ToolFlags, load_options};
use crate::host::process::Cancel;
use crate::ir::Module;
use crate::passes::{Note, NoteKind};
use crate::run::{Device, Limits, Runner, search_inputs, with_inputs_from};
use crate::session::{ExternalTools, ToolSettings, Validator};
use crate::workload::{self, RunError, RunSettings, conflicting_defaults};
use failure::Failure;
use report::{Asked, Report, Runs};

/// Run a shader on Vulkan or on the built-in interpreter, with made-up inputs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect run blur.frag.spv -o results
  spvsect run blur.frag.spv --options steps.yaml
  spvsect run sort.comp.spv --device interpreter
  spvsect run before.spv --against after.spv
  spvsect run blur.frag.spv --device radv --reference-device interpreter
  spvsect run matmul.comp.spv --search-inputs

The exit status is 1 if the driver crashed or hung, or a check that was asked for failed. It is 3 if
the results differ only where the shader leaves them open.")]
pub struct Arguments {
    module: PathBuf,
    /// `interpreter`, an index, part of a name, or the path of a driver's manifest [default: the
    /// first device, or else the interpreter]
    #[arg(long, value_name = "DEVICE")]
    device: Option<Device>,
    /// Run the module on this trusted device too, or else --against's on --device, and compare
    #[arg(long, value_name = "DEVICE")]
    reference_device: Option<Device>,
    /// Steps to apply first, and a `run:` section that sets the inputs
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    /// Write each written buffer here as .bin, and each image as .png
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Write what the shader was given here
    #[arg(long, value_name = "DIR")]
    save_inputs: Option<PathBuf>,
    /// Which inputs to make up [default: the options file's seed, else 0]
    #[arg(long)]
    seed: Option<u64>,
    /// Also look for results that depend on a race, on undefined values or on rounding
    #[arg(long)]
    vet: bool,
    /// Also run this variant of the module on the same inputs, and compare
    #[arg(long, value_name = "MODULE")]
    against: Option<PathBuf>,
    /// Instead of running it, list inputs that reach more of its code, and the code that none do
    #[arg(long, conflicts_with_all = ["device", "reference_device", "output", "save_inputs", "vet", "against", "validate_api"])]
    search_inputs: bool,
    /// Switch off the driver's guards against stray accesses, which change the code that it generates
    #[arg(long)]
    no_robustness: bool,
    /// Run under Khronos's validation layer
    #[arg(long)]
    validate_api: bool,
    #[command(flatten)]
    trace: trace::TraceFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Arguments {
    /// A source file is compiled for the devices that are to run it.
    pub fn knowing_devices(mut self) -> Self {
        let device = self.device.clone().unwrap_or_default();
        self.tools.source.devices =
            [device].into_iter().chain(self.reference_device.clone()).collect();
        self
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let error = match attempt(arguments, console) {
        Err(error) => error.downcast::<RunError>()?,
        done => return done,
    };
    if arguments.json {
        console.print_json(&Failure::of(&error))?;
    }
    let is_verdict = matches!(error, RunError::Fault(_));
    console.error(&format!("{}: {error}", arguments.module.display()));
    if matches!(&error, RunError::Fault(fault) if fault.is_hang()) {
        console.note(
            "made-up inputs can make a loop endless: try --search-inputs, or give values in the \
             run: section of an options file",
        );
    }
    Ok(if is_verdict { Status::Negative } else { Status::Failed })
}

fn attempt(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let mut options = load_options(arguments.options.as_deref(), console)?;
    options.run.robustness = arguments.no_robustness.then_some(false).or(options.run.robustness);
    let (plan, tools, variant) = match &arguments.against {
        Some(path) => {
            let (mut plan, tools) =
                arguments.tools.unspecialized_plan(&options, &arguments.module, console)?;
            let builds = [&plan.input, &arguments.tools.source.open(path)?];
            let [input, variant] = workload::specialize_builds(builds, &options.run)?;
            plan.input = input;
            (plan, tools, Some(variant))
        }
        None => {
            let (plan, tools) = arguments.tools.plan(&options, &arguments.module, console)?;
            (plan, tools, None)
        }
    };
    let settings = &options.run;
    let applied = plan.run(&options, &tools)?;
    // A reproducer has dozens of steps, and their news would bury the result.
    let is_worth_telling =
        |note: &&Note| note.kind != NoteKind::Changed || applied.notes.len() <= 8;
    applied.notes.iter().filter(is_worth_telling).for_each(|note| console.tell(note));
    for hint in conflicting_defaults(&applied.module).iter() {
        console.warning(hint);
    }
    if arguments.search_inputs {
        return search(arguments, &applied.module, settings, console);
    }
    let seed = arguments.seed.or(settings.seed).unwrap_or(0);
    let prepared = || Ok(applied.module.clone());
    let runner =
        with_inputs_from(&plan.input, prepared, settings, |it| Runner::new(it, settings, seed))?;
    if let Some(folder) = &arguments.save_inputs {
        runner.inputs().write(folder)?;
    }
    if arguments.trace.trace {
        let limits = Limits { timeout: tools.settings.timeout, cancel: &tools.cancel };
        return arguments.trace.print((&applied.module, &runner), limits, arguments.json, console);
    }
    if applied.module.needs_legalization() && arguments.device != Some(Device::interpreter()) {
        let cause = "it has not been legalised, so no driver may be given it";
        let cure = "--opt=--legalize-hlsl";
        if arguments.against.is_none() && arguments.device.is_some() {
            return Err(workload::refused(format!("{cause}; add {cure}")).into());
        }
        console.note(&format!("{cause}; the interpreter runs it, unless you add {cure}"));
    }
    let examined = examine(arguments, &applied.module, &runner, variant.as_ref());
    if let Err(error) = &examined
        && let Some(RunError::Fault(fault)) = error.downcast_ref()
        && !fault.is_hang()
    {
        warn_if_invalid(&applied.module, &tools.settings, console);
    }
    let runs = examined?;
    if let Some(folder) = &arguments.output {
        runs.shown().outputs().write(folder)?;
    }
    let asked = Asked {
        json: arguments.json,
        vet: arguments.vet,
        api_errors: arguments.validate_api,
        reference_device: arguments.reference_device.is_some(),
    };
    let report = Report::new(
        &runs,
        (runner.inputs(), settings),
        asked,
        limits(arguments, &Cancel::default()),
    )?;
    if arguments.json {
        console.print_json(&report)?;
    } else {
        let bold = console.style(Style::new().bold());
        console.print(|out| text::write_report(out, &report, runner.inputs(), bold))?;
    }
    report.api_errors.iter().flatten().for_each(|error| console.error(error));
    Ok(report.status(asked))
}

fn search(
    arguments: &Arguments,
    module: &Module,
    settings: &RunSettings,
    console: &Console,
) -> anyhow::Result<Status> {
    let settings = RunSettings { seed: arguments.seed.or(settings.seed), ..settings.clone() };
    let search = search_inputs(module, &settings, limits(arguments, &Cancel::default()))?;
    if arguments.json {
        console.print_json(&search)?;
    } else {
        console.print(|out| text::write_search(out, &search))?;
    }
    Ok(Status::Done)
}

fn warn_if_invalid(module: &Module, tools: &ToolSettings, console: &Console) {
    let target_env = tools.target_env.clone().or(Some("vulkan1.3".to_owned()));
    let tools = Arc::new(ExternalTools::new(ToolSettings { target_env, ..tools.clone() }));
    if let Some(cause) = Validator::new(module, tools).input_validity().error() {
        console.warning(&format!("the module is invalid, so the driver may be blameless: {cause}"));
    }
}

fn limits<'a>(arguments: &Arguments, cancel: &'a Cancel) -> Limits<'a> {
    Limits { timeout: arguments.tools.timeout.unwrap_or(ToolSettings::default().timeout), cancel }
}

fn examine(
    arguments: &Arguments,
    module: &Module,
    runner: &Runner,
    variant: Option<&Module>,
) -> anyhow::Result<Runs> {
    let cancel = Cancel::default();
    let limits = limits(arguments, &cancel);
    let validating = |device: Device| device.validating_api(arguments.validate_api);
    let device = validating(arguments.device.clone().unwrap_or_default());
    let reference = match arguments.reference_device.clone().map(validating) {
        Some(trusted) => {
            runner.run(module, &trusted, limits).map_err(|it| it.about("the reference device"))
        }
        None => runner.run(module, &device, limits),
    }?;
    let suspect = match (arguments.against.as_ref().zip(variant), &arguments.reference_device) {
        (Some((path, variant)), _) => {
            let run = reference.run_variant(variant, &device, limits);
            Some(run.map_err(|it| it.about(&path.display().to_string()))?)
        }
        (None, Some(_)) => Some(reference.run_variant(module, &device, limits)?),
        (None, None) => None,
    };
    Ok(Runs { reference, suspect, is_one_module: arguments.against.is_none() })
}
