use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::Status;
use super::console::Console;
use super::input::{ToolFlags, load_options};
use crate::app::{
    Activity, Event, Launcher, NEVER_REPORTED, Overrides, Rewriter, Steps, file_name,
};
use crate::host::files::{self, failed_to};
use crate::host::process::{self, End};
use crate::host::shutdown;
use crate::host::wording::counted;
use crate::session::{ExternalTools, Plan, empty_shader};

/// In a dump, it names the shaders that were used.
const USED_FILE: &str = "used.txt";

/// Run a Vulkan application, with steps applied to its shaders as it creates them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect launch --dump shaders -- ./game
  spvsect launch --options Options.txt -- ./game --level 3
  spvsect launch --opt=-O -- ./game

The application's output and exit status pass through.")]
pub struct Arguments {
    /// The steps: spvsect's YAML, or IGC's Options.txt
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    /// In place of steps, a folder whose HASH.spv replace those shaders
    #[arg(long, value_name = "DIR", conflicts_with_all = ["options", "opt"])]
    overrides: Option<PathBuf>,
    /// Write each shader here as HASH.spv, and name those that are used in used.txt
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// The application and its arguments
    #[arg(value_name = "APP", last = true, required = true)]
    application: Vec<OsString>,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let (steps, tools) = steps(arguments, console)?;
    let overrides = arguments.overrides.as_deref().map(Overrides);
    if let Some(Overrides(folder)) = overrides {
        std::fs::read_dir(folder).map_err(failed_to("read", folder))?;
    }
    let rewriter = steps.as_ref().map(|it| it as &dyn Rewriter);
    let rewriter = rewriter.or(overrides.as_ref().map(|it| it as &dyn Rewriter));
    let dump = arguments.dump.as_deref();
    let used = dump.map(create_used_file).transpose()?;
    let on_event = |event| match (event, used.as_ref()) {
        (Event::Problem(problem), _) => console.warning(&problem),
        // Written at once, since a hung application is ended together with spvsect.
        (Event::Used(hash), Some(mut used)) => {
            if let Err(error) =
                used.write_all(format!("{}\n", file_name(hash).display()).as_bytes())
            {
                console.warning(&format!("cannot write {USED_FILE}: {error}"));
            }
        }
        _ => {}
    };
    let launcher = Launcher { rewriter, dump, on_event: Some(&on_event), ..Launcher::default() };
    let mut command = Command::new(&arguments.application[0]);
    let (end, activity) =
        launcher.run(command.args(&arguments.application[1..]), process::run_in_foreground)?;
    let end = end?;
    summarize(&activity, rewriter.is_some(), &tools, console);
    if let End::Signalled(_) = end {
        console.note(&format!("the application {end}"));
    }
    shutdown::clean_up();
    std::process::exit(end.shell_status())
}

/// A mistake that every shader would meet is found before the application starts.
fn steps(
    arguments: &Arguments,
    console: &Console,
) -> anyhow::Result<(Option<Steps>, Arc<ExternalTools>)> {
    let (options, opt) =
        (load_options(arguments.options.as_deref(), console)?, arguments.tools.opt_words()?);
    let tools = arguments.tools.tools_for_many(&options)?;
    if arguments.options.is_none() && opt.is_empty() {
        return Ok((None, tools));
    }
    let plan = Plan::new(&options, empty_shader()?, Path::new(""), &opt, &tools)?;
    tools.check_allowed(&plan.steps())?;
    Ok((Some(Steps::new(Arc::new(options), opt, tools.clone())), tools))
}

fn create_used_file(dump: &Path) -> anyhow::Result<File> {
    files::create_folder(dump)?;
    let path = dump.join(USED_FILE);
    Ok(File::create(&path).map_err(failed_to("write", &path))?)
}

fn summarize(activity: &Activity, alters: bool, tools: &ExternalTools, console: &Console) {
    if activity.devices.is_empty() {
        return console.warning(NEVER_REPORTED);
    }
    for selector in tools.unmatched_selectors() {
        console.warning(&format!("no function in any shader matches `{}`", selector.as_str()));
    }
    let (all, used) = (counted(activity.shaders.len(), "shader"), activity.count(|it| it.is_used));
    let changed = alters.then(|| format!(", {} changed", activity.count(|it| it.is_replaced)));
    console.note(&format!("{all} created, {used} used{}", changed.unwrap_or_default()));
}
