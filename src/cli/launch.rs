use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Status;
use super::console::Console;
use super::input::{ToolFlags, load_options};
use crate::app::{
    Activity, Captured, Collector, Event, Inspector, Launcher, Overrides, Rewriter, Steps, Wanted,
    file_name, never_reported,
};
use crate::host::files::{self, failed_to};
use crate::host::process::{self, End};
use crate::host::shutdown;
use crate::host::wording::counted;
use crate::ir::ShaderHash;
use crate::session::{ExternalTools, Plan, empty_shader};

/// In a dump, it names the shaders that were used.
const USED_FILE: &str = "used.txt";
/// For a capture without `--dump`.
const DEFAULT_DUMP: &str = "shaders";

/// Run a Vulkan application, with steps applied to its shaders as it creates them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect launch --dump shaders -- ./game
  spvsect launch --options Options.txt -- ./game --level 3
  spvsect launch --opt=-O -- ./game
  spvsect launch --dump shaders --capture 26cb21b545a10874 -- ./game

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
    /// Also save this shader's real inputs, in the options file HASH.yaml; or `all`
    #[arg(long, value_name = "HASH", value_parser = shader_or_all)]
    capture: Vec<Choice>,
    /// Capture this many of a shader's dispatches or render passes, as they are submitted
    #[arg(long, value_name = "N", default_value = "1", requires = "capture")]
    uses: NonZeroUsize,
    /// Capture from this frame on; where nothing is presented, a frame is a submission
    #[arg(long, value_name = "N", default_value = "1", requires = "capture")]
    frame: NonZeroU64,
    /// The application and its arguments
    #[arg(value_name = "APP", last = true, required = true)]
    application: Vec<OsString>,
    #[command(flatten)]
    tools: ToolFlags,
}

/// `None` stands for every shader.
#[derive(Clone)]
struct Choice(Option<ShaderHash>);

pub fn shader_hash(text: &str) -> Result<ShaderHash, &'static str> {
    let digits = text.trim_end_matches(".spv").trim_start_matches("0x");
    let hash = u64::from_str_radix(digits, 16);
    hash.map(ShaderHash).map_err(|_| "expected a shader's hash of 16 hexadecimal digits")
}

fn shader_or_all(text: &str) -> Result<Choice, String> {
    if text == "all" {
        return Ok(Choice(None));
    }
    shader_hash(text).map(|hash| Choice(Some(hash))).map_err(|error| format!("{error}, or all"))
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let (steps, tools) = steps(arguments.options.as_deref(), &arguments.tools, console)?;
    let overrides = arguments.overrides.as_deref().map(Overrides);
    if let Some(Overrides(folder)) = overrides {
        std::fs::read_dir(folder).map_err(failed_to("read", folder))?;
    }
    let rewriter = steps.as_ref().map(|it| it as &dyn Rewriter);
    let rewriter = rewriter.or(overrides.as_ref().map(|it| it as &dyn Rewriter));
    let wants_captures = !arguments.capture.is_empty();
    let dump = arguments.dump.as_deref().or(wants_captures.then_some(Path::new(DEFAULT_DUMP)));
    let shaders: Option<BTreeSet<_>> = arguments.capture.iter().map(|it| it.0).collect();
    let (uses, first_frame) = (arguments.uses.get(), arguments.frame.get());
    let on_capture = |captured: &Captured, _| tell_of(captured, console);
    let collector = match dump {
        Some(folder) if wants_captures => Some(Collector::new(
            Wanted { shaders: shaders.as_ref(), uses, first_frame, folder },
            &on_capture,
        )),
        _ => None,
    };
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
    let launcher = Launcher {
        rewriter,
        dump,
        inspector: collector.as_ref().map(|it| it as &dyn Inspector),
        on_event: Some(&on_event),
        disables_driver_caches: rewriter.is_some(),
        ..Launcher::default()
    };
    let mut command = process::program(&arguments.application);
    let (end, activity) = launcher.run(&mut command, process::run_in_foreground)?;
    let end = end?;
    if activity.devices.is_empty() {
        console.warning(&never_reported(end.failure().as_deref()));
    } else {
        summarize(&activity, rewriter.is_some(), &tools, console);
    }
    let captures = collector.map(Collector::into_captures).unwrap_or_default();
    let is_missed = |hash: &&ShaderHash| captures.iter().all(|it| it.shader != **hash);
    for hash in shaders.iter().flatten().filter(is_missed) {
        let what = match first_frame {
            _ if !activity.shaders.contains_key(hash) => "created".to_owned(),
            1 => "dispatched or drawn".to_owned(),
            frame => format!("dispatched or drawn from frame {frame} on"),
        };
        console.warning(&format!("shader {hash} was never {what}, so it was not captured"));
    }
    if let End::Signalled(_) = end {
        console.note(&format!("the application {end}"));
    }
    shutdown::clean_up();
    std::process::exit(end.shell_status())
}

/// A mistake that every shader would meet is found before the application starts.
pub fn steps(
    options_file: Option<&Path>,
    flags: &ToolFlags,
    console: &Console,
) -> anyhow::Result<(Option<Steps>, Arc<ExternalTools>)> {
    let (options, opt) = (load_options(options_file, console)?, flags.opt_words()?);
    let tools = flags.tools(&options, true)?;
    if options_file.is_none() && opt.is_empty() {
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

fn tell_of(Captured { shader, saved, omissions }: &Captured, console: &Console) {
    match saved {
        Ok(path) => console.note(&format!("captured {}", path.display())),
        Err(reason) => console.warning(&format!("shader {shader} was not captured: {reason}")),
    }
    for omission in omissions {
        console.warning(&format!("of shader {shader}, not captured: {omission}"));
    }
}

fn summarize(activity: &Activity, alters: bool, tools: &ExternalTools, console: &Console) {
    for selector in tools.unmatched_selectors() {
        console.warning(&format!("no function in any shader matches `{}`", selector.as_str()));
    }
    let (all, used) = (counted(activity.shaders.len(), "shader"), activity.count(|it| it.is_used));
    let changed = alters.then(|| format!(", {} changed", activity.count(|it| it.is_replaced)));
    console.note(&format!("{all} created, {used} used{}", changed.unwrap_or_default()));
}
