use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anstyle::Style;

use super::Status;
use super::console::Console;
use super::finding_folder::saved_judge;
use super::input::{ToolFlags, load_options};
use super::watcher::Watcher;
use crate::bisect::{
    self, HuntSettings, INPUT_FILE, OPTIONS_FILE, Recheck, RecheckOutcome, SavedFinding,
};
use crate::host::files::real_path;
use crate::host::text::printable_lines;
use crate::run::Device;
use crate::session::{ExternalTools, Plan, PlanError, StepError, source};

/// Try a finding again, with the tools and the driver that you have now
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect recheck shader.bisect
  git bisect run sh -c 'ninja -C build || exit 125; spvsect recheck ~/shader.bisect --spirv-opt build/tools/spirv-opt'

Exit status: 0 the bug is gone; 1 it is there; 125 cannot tell; 2 bad usage.")]
pub struct Arguments {
    /// A bisect's output folder, or that of a check's finding
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The device to try [default: the finding's]
    #[arg(long, value_name = "DEVICE")]
    device: Option<Device>,
    /// The device whose results are trusted [default: the finding's]
    #[arg(long, value_name = "DEVICE")]
    reference_device: Option<Device>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let recheck = attempt(arguments, console)?;
    let (headline, status) = match recheck.outcome {
        RecheckOutcome::Gone => ("The bug is gone", Status::Done),
        RecheckOutcome::Present => ("The bug is still there", Status::Negative),
        RecheckOutcome::CannotTell => ("Cannot tell whether the bug is there", Status::Skip),
    };
    if arguments.json {
        console.print_json(&recheck)?;
    } else {
        let bold = console.style(Style::new().bold());
        console.print(|out| {
            writeln!(out, "{bold}{headline}{bold:#}")?;
            printable_lines(&recheck.detail).lines().try_for_each(|line| writeln!(out, "  {line}"))
        })?;
    }
    Ok(status)
}

fn attempt(arguments: &Arguments, console: &Console) -> anyhow::Result<Recheck> {
    let saved = SavedFinding::load(&arguments.folder)?;
    let folder = real_path(&arguments.folder)?;
    let options_file = saved.given.is_none().then(|| folder.join(OPTIONS_FILE));
    let mut options = load_options(options_file.as_deref(), console)?;
    // Another version is the very thing on trial.
    options.optimizer_version = None;
    let mut tools = arguments.tools.settings(&options)?;
    tools.timeout = arguments.tools.timeout.unwrap_or(saved.timeout);
    tools.val_flags.extend_from_slice(&saved.validator_flags);
    let devices = [&arguments.device, &arguments.reference_device];
    let judge = saved_judge(&saved, &folder, devices, tools.allow_commands)?;
    if saved.command_files.iter().any(|file| !file.exists()) {
        // The commands' files are not here, so the folder's copies must serve.
        for program in [&mut tools.spirv_opt, &mut tools.spirv_val].into_iter().flatten() {
            *program = std::path::absolute(which::which(&program)?)?;
        }
        std::env::set_current_dir(&folder)?;
    }
    let (tools, input) = (Arc::new(ExternalTools::new(tools)), folder.join(INPUT_FILE));
    let settings = HuntSettings {
        output: folder,
        run: options.run.clone(),
        repeat: saved.repeat.max(1),
        ..HuntSettings::new(&input, judge)
    };
    if saved.given.is_some() {
        return Ok(bisect::recheck_command(&saved, &settings, &tools, &Watcher::new(console))?);
    }
    let plan = match Plan::new(
        &options,
        source::open(&input, &[])?,
        &input,
        &arguments.tools.opt_words()?,
        &tools,
    ) {
        // This version of spirv-opt lacks one of the passes.
        Err(error @ PlanError::Step(StepError::RejectedFlags(_))) => {
            return Ok(Recheck::cannot_tell(&saved, error.to_string()));
        }
        plan => plan?,
    };
    anyhow::ensure!(
        !plan.is_unmatched,
        "{OPTIONS_FILE} is for another module than {}",
        input.display()
    );
    Ok(bisect::recheck(&saved, &plan, &settings, &tools, &Watcher::new(console))?)
}
