//! The default command, which opens the terminal interface.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::Status;
use super::console::Console;
use super::finding_folder::FindingFolder;
use super::hunt_flags::HuntFlags;
use super::input::{ToolFlags, scan_folder};
use crate::host::files;
use crate::host::scratch::Scratch;
use crate::judge::Watch;
use crate::session::folder::Folder;
use crate::session::options::{Options, unread_variables};
use crate::session::{FunctionTable, Selector, pass_dumps};
use crate::tui::{self, Input, Invocation, Launch, RealInputs};

const NO_TERMINAL: &str = "cannot use the terminal";

#[derive(clap::Args)]
pub struct Arguments {
    /// A SPIR-V binary, a source file, a folder of dumped shaders or passes, or a finding's folder
    #[arg(value_name = "MODULE|DIR", required_unless_present = "application")]
    input: Option<PathBuf>,
    /// A Vulkan application and its arguments, whose shaders are listed as it creates them
    #[arg(value_name = "APP", last = true, conflicts_with = "input")]
    application: Vec<String>,
    /// What a bisect judges of the application: output (the default), status, file:PATH or frame:N
    #[arg(long, value_name = "WHAT", conflicts_with_all = ["input", "judge", "device", "reference_device"])]
    watch: Option<Watch>,
    /// Steps to start with, pending: spvsect's YAML, or IGC's Options.txt
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    /// A build of the same shader that works: open on their diff, and bisect against it
    #[arg(long, value_name = "MODULE")]
    good: Option<PathBuf>,
    /// Run the first N steps and select the last of them
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// Select this function, and scroll the diff to it
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    hunt: HuntFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let dump = arguments.application.first().map(|program| dump_for(program)).transpose()?;
    let finding = arguments.input.as_deref().and_then(FindingFolder::at);
    let options_path = arguments.options.clone().or(finding.as_ref().map(|it| it.options.clone()));
    let named = finding.as_ref().map(|finding| &finding.input).or(arguments.input.as_ref());
    let path = named.or(dump.as_ref().map(|(_, path)| path));
    let path: &Path = path.context("name a module or a folder")?;
    let has_steps = options_path.is_some() || !arguments.tools.opt_words()?.is_empty();
    let dumps = if path.is_dir() && !has_steps { pass_dumps::scan(path)? } else { Vec::new() };
    if !dumps.is_empty() {
        require_terminal()?;
        let has_shaders = !Folder::scan(path)?.files.is_empty();
        if !tui::run_dumps(path, dumps, has_shaders, console.is_coloured()).context(NO_TERMINAL)? {
            return Ok(Status::Done);
        }
    }
    let mut options = read_options(options_path.as_deref())?;
    options.warnings.extend(unread_variables());
    let mut launch = Launch {
        hunt: arguments.hunt.settings(
            path,
            arguments.options.as_deref(),
            &Options::default(),
            &arguments.tools,
        ),
        input_path: path.to_owned(),
        options_path: arguments.options.clone(),
        options: Arc::new(options),
        opt: arguments.tools.opt_words()?,
        settings: arguments.tools.settings(&Options::default())?,
        device: arguments.hunt.device.clone().unwrap_or_default(),
        good: None,
        real: finding
            .as_ref()
            .and(arguments.input.as_deref())
            .map_or(Ok(None), RealInputs::saved_in)?,
        step: arguments.step,
        function: arguments.function.clone(),
    };
    let input = if path.is_dir() {
        anyhow::ensure!(
            launch.step.is_none() && launch.function.is_none() && arguments.good.is_none(),
            "--step, --function and --good need one module, not a folder"
        );
        launch.settings.skip_unmatched = true;
        match dump {
            Some(_) => Input::Application(Invocation {
                words: arguments.application.clone(),
                watch: arguments.watch.clone().unwrap_or_default(),
            }),
            None => Input::Folder(scan_folder(path, console)?),
        }
    } else {
        if let Some(good) = &arguments.good {
            launch.good = Some((good.clone(), arguments.tools.source.open(good)?));
        }
        open_shader(arguments, &launch)?
    };
    require_terminal()?;
    tui::run(launch, input, console.is_coloured()).context(NO_TERMINAL)?;
    Ok(Status::Done)
}

fn require_terminal() -> anyhow::Result<()> {
    anyhow::ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "the interface needs a terminal; in a script or a pipe use `spvsect list`, `spvsect show` \
         or `spvsect replay`"
    );
    Ok(())
}

/// A folder for an application's shaders. Saved files are named after it.
fn dump_for(program: &str) -> anyhow::Result<(Scratch, PathBuf)> {
    let scratch = Scratch::new()?;
    let path =
        scratch.path().join(Path::new(program).file_name().unwrap_or("application".as_ref()));
    files::create_folder(&path)?;
    Ok((scratch, path))
}

/// As in an editor, a file that does not exist yet is where to save.
fn read_options(path: Option<&Path>) -> anyhow::Result<Options> {
    let Some(path) = path else { return Ok(Options::default()) };
    if path.exists() {
        return Ok(Options::load(path)?);
    }
    let mut options = Options::default();
    options.warnings.push(format!("{} does not exist yet; w creates it", path.display()));
    Ok(options)
}

fn open_shader(arguments: &Arguments, launch: &Launch) -> anyhow::Result<Input> {
    let (module, tools) = (arguments.tools.source.open(&launch.input_path)?, launch.tools());
    let plan = launch.plan(&module, &launch.input_path, &tools)?;
    let (asked, count) = (launch.step.unwrap_or(0), plan.entries().count());
    anyhow::ensure!(asked <= count, "--step {asked}: the last step is {count}");
    if asked == 0
        && let Some(name) = launch.function.as_ref()
    {
        FunctionTable::of(&module).require(&Selector::new(name)).context("--function")?;
    }
    Ok(Input::Shader { module, plan: Box::new(plan), tools })
}
