mod report;

use std::path::PathBuf;
use std::sync::Arc;

use anstyle::Style;

use super::Status;
use super::console::Console;
use super::input::{ToolFlags, load_options};
use crate::host::process::Cancel;
use crate::ir::Module;
use crate::run::{Check, Device, Limits, Run, Runner};
use crate::session::{ExternalTools, ToolSettings, Validator};
use crate::workload::{self, RunError, RunSettings};
use report::{Failure, Report, Verdict, write_report};

/// Run a compute or fragment shader on Vulkan, with made-up inputs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect run blur.frag.spv -o results
  spvsect run blur.frag.spv --options steps.yaml
  spvsect run sort.comp.spv --device llvmpipe --vet
  spvsect run before.spv --against after.spv
  spvsect run blur.frag.spv --device radv --reference-device llvmpipe

The exit status is 1 if the driver crashed or hung, or a check that was asked for failed. It is 3 if
the results differ only where the shader leaves them open.")]
pub struct Arguments {
    module: PathBuf,
    /// An index, part of a name, or the path of a driver's manifest [default: the first device]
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
        console.print_json(&Failure::of(&error))?;
    }
    let is_verdict = matches!(error, RunError::Fault(_));
    console.error(&format!("{}: {error}", arguments.module.display()));
    if matches!(&error, RunError::Fault(fault) if fault.is_hang()) {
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
    let runner = Runner::new(&plan.input, settings, seed)
        .or_else(|error| Runner::new(&applied.module, settings, seed).map_err(|_| error))?;
    if let Some(folder) = &arguments.save_inputs {
        runner.inputs().write(folder)?;
    }
    let examined = examine(arguments, &applied.module, &runner, settings);
    if let Err(error) = &examined
        && let Some(RunError::Fault(fault)) = error.downcast_ref()
        && !fault.is_hang()
    {
        warn_if_invalid(&applied.module, &tools.settings, console);
    }
    let (run, report) = examined?;
    if let Some(folder) = &arguments.output {
        run.outputs().write(folder)?;
    }
    if arguments.json {
        console.print_json(&report)?;
    } else {
        let bold = console.style(Style::new().bold());
        console.print(|out| write_report(out, &report, runner.inputs(), bold))?;
    }
    let api_errors = report.api_errors.unwrap_or_default();
    api_errors.iter().for_each(|error| console.error(error));
    let is_doubted = arguments.vet && report.doubts.is_some_and(|doubts| !doubts.is_empty());
    Ok(match report.verdict {
        _ if is_doubted || !api_errors.is_empty() => Status::Negative,
        Some(Verdict::Differs) => Status::Negative,
        Some(Verdict::Uncertain) => Status::Uncertain,
        Some(Verdict::Same) | None => Status::Done,
    })
}

fn warn_if_invalid(module: &Module, tools: &ToolSettings, console: &Console) {
    let target_env = tools.target_env.clone().or(Some("vulkan1.3".to_owned()));
    let tools = Arc::new(ExternalTools::new(ToolSettings { target_env, ..tools.clone() }));
    if let Some(cause) = Validator::new(module, tools).input_validity().error() {
        console.warning(&format!("the module is invalid, so the driver may be blameless: {cause}"));
    }
}

/// Gives the run that the report shows: that of the module itself, on `--device` if it ran there.
fn examine(
    arguments: &Arguments,
    module: &Module,
    runner: &Runner,
    settings: &RunSettings,
) -> anyhow::Result<(Run, Report)> {
    let timeout = arguments.tools.timeout.unwrap_or(ToolSettings::default().timeout);
    let limits = Limits { timeout, cancel: &Cancel::default() };
    let run_on = |module: &Module, device: Option<&Device>| {
        let device = device.cloned().unwrap_or_default().validating_api(arguments.validate_api);
        runner.run(module, &device, limits)
    };
    let device = arguments.device.as_ref();
    let reference = match &arguments.reference_device {
        Some(trusted) => {
            run_on(module, Some(trusted)).map_err(|it| it.about("the reference device"))
        }
        None => run_on(module, device),
    }?;
    let suspect = match &arguments.against {
        Some(path) => {
            let variant = workload::specialize(&arguments.tools.source.open(path)?, settings)?;
            Some(run_on(&variant, device).map_err(|it| it.about(&path.display().to_string()))?)
        }
        None => arguments.reference_device.as_ref().map(|_| run_on(module, device)).transpose()?,
    };
    let check = suspect.as_ref().map(|it| reference.compare(it, limits)).transpose()?;
    let vetting = arguments.vet.then(|| reference.vetting(limits)).transpose()?;
    let runs = [&reference].into_iter().chain(&suspect);
    let api_errors =
        runs.map(|it| &it.outputs().api_errors).chain(vetting.map(|it| &it.api_errors));
    let excuses = check.as_ref().map(Check::doubts).filter(|doubts| !doubts.is_empty());
    let shows_suspect = arguments.against.is_none();
    let shown = suspect.as_ref().filter(|_| shows_suspect).unwrap_or(&reference);
    let report = Report {
        outcome: "ran",
        device: suspect.as_ref().unwrap_or(&reference).outputs().device.clone(),
        reference_device: arguments
            .reference_device
            .as_ref()
            .map(|_| reference.outputs().device.clone()),
        inputs: runner.inputs().summary(),
        outputs: shown.outputs().summary(),
        wrote_anything: shown.wrote_anything(),
        api_errors: arguments.validate_api.then(|| api_errors.flatten().cloned().collect()),
        doubts: vetting.map(|it| &it.doubts[..]).or(excuses).map(<[_]>::to_vec),
        verdict: check.as_ref().map(Verdict::of),
        comparison: check.as_ref().map(|it| it.comparison().cloned().unwrap_or_default()),
    };
    Ok((suspect.filter(|_| shows_suspect).unwrap_or(reference), report))
}
