use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anstyle::Style;
use serde::Serialize;

use super::Status;
use super::console::{Console, Out};
use super::input::{ToolFlags, load_options};
use crate::gpu::{
    self, Comparison, Device, DeviceInfo, Doubt, Inputs, InputsSummary, ItemSummary, Outputs,
    RunError, RunSettings,
};
use crate::host::process::Cancel;
use crate::host::text::printable;
use crate::host::wording::counted;
use crate::ir::Module;
use crate::session::{ToolSettings, Toolbox, Validator, apply_all};

/// How many members of one buffer, and how many differences, are printed.
const SHOWN_LINES: usize = 16;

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

#[derive(Serialize)]
struct Report {
    outcome: &'static str,
    device: DeviceInfo,
    inputs: InputsSummary,
    outputs: Vec<ItemSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    api_errors: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    doubts: Option<Vec<Doubt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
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
    let (plan, toolbox) = arguments.tools.plan(&options, &arguments.module, console)?;
    let settings = &options.run;
    let entries: Vec<_> = plan.entries().collect();
    let applied = apply_all(&plan.steps(), &plan.input, &toolbox)
        .map_err(|failure| options.mistake(&entries[failure.index].place, failure.to_string()))?;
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
        warn_if_invalid(&applied.module, &toolbox.settings, console);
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
    let toolbox = Arc::new(Toolbox::new(ToolSettings { target_env, ..tools.clone() }));
    if let Some(cause) = Validator::new(module, toolbox).input_validity().error() {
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
    let cancel = Cancel::default();
    let tolerance = settings.tolerance.unwrap_or_default();
    let mut outputs = gpu::run(module, inputs, &device, timeout, &cancel)?;
    let vet = || gpu::vet(module, inputs, &mut outputs, &device, tolerance, timeout, &cancel);
    let doubts = arguments.vet.then(vet).transpose()?;
    let mut api_errors = outputs.api_errors.clone();
    let mut comparison = None;
    if let Some(path) = &arguments.against {
        let variant = gpu::specialize(&arguments.tools.source.open(path)?, settings)?;
        let suspect = gpu::run(&variant, inputs, &device, timeout, &cancel)
            .map_err(|error| error.about(&path.display().to_string()))?;
        comparison = Some(gpu::compare(&outputs, &suspect, tolerance));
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

fn write_report(out: &mut Out, report: &Report, inputs: &Inputs, bold: Style) -> io::Result<()> {
    writeln!(out, "ran {}", printable(&inputs.describe()))?;
    writeln!(out, "on {}", printable(&report.device.to_string()))?;
    report.outputs.iter().try_for_each(|item| write_item(out, item, bold))?;
    if report.outputs.is_empty() {
        writeln!(out, "\nthe shader writes nothing")?;
    }
    if report.doubts.as_ref().is_some_and(Vec::is_empty) {
        writeln!(out, "\nno race, undefined value or magnified rounding showed")?;
    }
    for doubt in report.doubts.iter().flatten() {
        writeln!(out, "\n{}", printable(&doubt.to_string()))?;
    }
    report.comparison.iter().try_for_each(|comparison| write_comparison(out, comparison))
}

fn write_item(out: &mut Out, item: &ItemSummary, bold: Style) -> io::Result<()> {
    let ItemSummary { name, role, size, hash, members, .. } = item;
    writeln!(out, "\n{bold}{}{bold:#}  {role}, {size}, hash {hash}", printable(name))?;
    for member in members.iter().take(SHOWN_LINES) {
        write!(out, "  {}: {}", printable(&member.name), member.scalar_type)?;
        if member.count > 1 {
            write!(out, " x {}", member.count)?;
        }
        write!(out, " = {}", member.first.join(" "))?;
        if member.count > member.first.len() as u64 {
            write!(out, " ...")?;
            if let Some([least, greatest]) = &member.range {
                write!(out, "  from {least} to {greatest}")?;
            }
            if member.not_finite > 0 {
                write!(out, "  {} not finite", member.not_finite)?;
            }
        }
        writeln!(out)?;
    }
    write_rest(out, members.len())
}

fn write_comparison(out: &mut Out, comparison: &Comparison) -> io::Result<()> {
    let Comparison { count, excused, first } = comparison;
    writeln!(out, "\n{}", counted(*count, "difference"))?;
    for difference in first.iter().take(SHOWN_LINES) {
        writeln!(out, "  {}", printable(&difference.to_string()))?;
    }
    write_rest(out, *count)?;
    if *excused > 0 {
        writeln!(out, "  not counting {excused} in values that the shader leaves to chance")?;
    }
    Ok(())
}

fn write_rest(out: &mut Out, total: usize) -> io::Result<()> {
    match total.saturating_sub(SHOWN_LINES) {
        0 => Ok(()),
        rest => writeln!(out, "  and {rest} more"),
    }
}
