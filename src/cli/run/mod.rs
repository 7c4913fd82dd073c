mod report;

use std::path::PathBuf;
use std::sync::Arc;

use anstyle::Style;

use super::Status;
use super::console::Console;
use super::input::{ToolFlags, load_options};
use crate::host::process::Cancel;
use crate::ir::Module;
use crate::run::{Device, Runner};
use crate::session::{ExternalTools, ToolSettings, Validator};
use crate::workload::{self, Inputs, Outputs, RunError, RunSettings};
use report::{Report, write_report};

/// Run a compute or fragment shader on Vulkan, with made-up inputs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect run blur.frag.spv -o results
  spvsect run blur.frag.spv --options steps.yaml
  spvsect run sort.comp.spv --device llvmpipe --vet
  spvsect run before.spv --against after.spv

The exit status is 1 if the driver crashed or hung, or a check that was asked for failed.")]
pub struct Arguments {
    module: PathBuf,
    /// An index, part of a name, or the path of a driver's manifest [default: the first device]
    #[arg(long, value_name = "DEVICE")]
    device: Option<Device>,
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
    /// Run under Khronos's validation layer
    #[arg(long)]
    validate_api: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let error = match attempt(arguments, console) {
        Err(error) => error.downcast::<RunError>()?,
        done => return done,
    };
    if arguments.json {
        console.print_json(&error)?;
    }
    let is_verdict = matches!(error, RunError::Crashed(_) | RunError::Hung(_));
    console.error(&format!("{}: {error}", arguments.module.display()));
    if matches!(error, RunError::Hung(_)) {
        console.note(
            "made-up inputs can make a loop endless: try another --seed, or give values in the \
             run: section of an options file",
        );
    }
    Ok(if is_verdict { Status::Negative } else { Status::Failed })
}

fn attempt(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let options = load_options(arguments.options.as_deref(), console)?;
    let (plan, tools) = arguments.tools.plan(&options, &arguments.module, console)?;
    let settings = &options.run;
    let applied = plan.run(&options, &tools)?;
    applied.notes.iter().for_each(|note| console.tell(note));
    let seed = arguments.seed.or(settings.seed).unwrap_or(0);
    // A step may have removed what the runner cannot supply.
    let inputs = Inputs::new(&plan.input, settings, seed)
        .or_else(|error| Inputs::new(&applied.module, settings, seed).map_err(|_| error))?;
    if let Some(folder) = &arguments.save_inputs {
        inputs.write(folder)?;
    }
    let examined = examine(arguments, &applied.module, &inputs, settings);
    if let Err(error) = &examined
        && let Some(RunError::Crashed(_)) = error.downcast_ref()
    {
        warn_if_invalid(&applied.module, &tools.settings, console);
    }
    let (outputs, report) = examined?;
    if let Some(folder) = &arguments.output {
        outputs.write(folder)?;
    }
    if arguments.json {
        console.print_json(&report)?;
    } else {
        let bold = console.style(Style::new().bold());
        console.print(|out| write_report(out, &report, &inputs, bold))?;
    }
    let api_errors = report.api_errors.unwrap_or_default();
    api_errors.iter().for_each(|error| console.error(error));
    let passed = api_errors.is_empty()
        && report.doubts.is_none_or(|doubts| doubts.is_empty())
        && report.comparison.is_none_or(|comparison| comparison.is_same());
    Ok(if passed { Status::Done } else { Status::Negative })
}

fn warn_if_invalid(module: &Module, tools: &ToolSettings, console: &Console) {
    let target_env = tools.target_env.clone().or(Some("vulkan1.3".to_owned()));
    let tools = Arc::new(ExternalTools::new(ToolSettings { target_env, ..tools.clone() }));
    if let Some(cause) = Validator::new(module, tools).input_validity().error() {
        console.warning(&format!("the module is invalid, so the driver may be blameless: {cause}"));
    }
}

fn examine(
    arguments: &Arguments,
    module: &Module,
    inputs: &Inputs,
    settings: &RunSettings,
) -> anyhow::Result<(Outputs, Report)> {
    let device =
        arguments.device.clone().unwrap_or_default().validating_api(arguments.validate_api);
    let timeout = arguments.tools.timeout.unwrap_or(ToolSettings::default().timeout);
    let runner = Runner { inputs, device: &device, timeout, cancel: &Cancel::default() };
    let tolerance = settings.tolerance.unwrap_or_default();
    let mut outputs = runner.run(module)?;
    let vet = || runner.vet(module, &mut outputs, tolerance);
    let doubts = arguments.vet.then(vet).transpose()?;
    let mut api_errors = outputs.api_errors.clone();
    let mut comparison = None;
    if let Some(path) = &arguments.against {
        let variant = workload::specialize(&arguments.tools.source.open(path)?, settings)?;
        let suspect =
            runner.run(&variant).map_err(|error| error.about(&path.display().to_string()))?;
        comparison = Some(workload::compare(&outputs, &suspect, tolerance));
        api_errors.extend(suspect.api_errors);
    }
    let report = Report {
        outcome: "ran",
        device: outputs.device.clone(),
        inputs: inputs.summary(),
        outputs: outputs.summary(),
        api_errors: arguments.validate_api.then_some(api_errors),
        doubts,
        comparison,
    };
    Ok((outputs, report))
}
