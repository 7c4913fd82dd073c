//! The command line: parses, calls the layers below, and prints.
//!
//! Most commands have a file or a folder of their name, with the clap arguments and a function
//! `run` that gives the exit status. Results and messages go through `Console`, which escapes what
//! must not reach a terminal.
//!
//! There is no logic about SPIR-V or about hunts here. Flags, exit statuses and JSON fields are
//! promised to keep working.

mod bisect;
mod check;
mod console;
mod diff;
mod diff_text;
mod doctor;
mod finding_folder;
mod hunt_flags;
mod input;
mod interface;
mod judge_flags;
mod launch;
mod list;
mod listing;
mod manual;
mod passes;
mod recheck;
mod reduce;
mod replay;
mod run;
mod show;
mod status;
mod table;
mod watcher;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::host::shutdown;
use crate::host::system::huge_pages;
use console::Console;
use status::Status;

const EXAMPLES: &str = "Examples:
  spvsect blur.frag.spv                      step through a shader in the terminal
  spvsect blur.frag --opt=-O                 walk spirv-opt's passes, reading each diff
  spvsect check -- ./game                    find a wrong value, a NaN or undefined behaviour
  spvsect bisect sort.comp.spv --opt=-O      find the pass and the function that go wrong
  spvsect replay steps.yaml blur.frag.spv -o out.spv

Exit status: 0 done; 1 the answer is negative; 2 bad input or usage; 3 the answer is uncertain.";

#[derive(Parser)]
#[command(name = "spvsect", version, about, after_help = EXAMPLES)]
#[command(
    override_usage = "spvsect <MODULE|DIR> [OPTIONS]\n       spvsect [OPTIONS] -- <APP>...\n       spvsect <COMMAND> [OPTIONS]"
)]
#[command(subcommand_negates_reqs = true, arg_required_else_help = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    /// When to use colour; NO_COLOR turns `auto` off
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    #[command(flatten)]
    interface: interface::Arguments,
}

#[derive(Subcommand)]
enum Command {
    List(list::Arguments),
    Show(show::Arguments),
    Diff(diff::Arguments),
    Replay(replay::Arguments),
    Check(check::Arguments),
    Bisect(bisect::Arguments),
    Reduce(reduce::Arguments),
    Recheck(recheck::Arguments),
    Run(run::Arguments),
    Launch(launch::Arguments),
    Passes(passes::Arguments),
    Doctor(doctor::Arguments),
    Completions(manual::Completions),
    Man(manual::Man),
    #[command(name = crate::vulkan::CHILD_COMMAND, hide = true)]
    VulkanChild {
        folder: std::path::PathBuf,
    },
}

/// The interface's flags would be dropped in silence if they stood before another command.
fn parse() -> CommandLine {
    let mut command = CommandLine::command();
    let matches = command.get_matches_mut();
    let is_given =
        |id: &&str| *id != "color" && matches.value_source(id) == Some(ValueSource::CommandLine);
    let misplaced = command.get_arguments().map(|it| it.get_id().as_str()).any(|id| is_given(&id));
    if misplaced && let Some(name) = matches.subcommand_name() {
        command
            .error(
                ErrorKind::ArgumentConflict,
                format!("the command comes first: spvsect {name} ..."),
            )
            .exit();
    }
    CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

/// Runs spvsect on the process's arguments.
pub fn main() -> ExitCode {
    // Its start is added to an application's, and parsing is half of that.
    if std::env::args_os().nth(1).is_some_and(|command| command == "launch") {
        huge_pages::forgo();
    }
    let arguments = parse();
    let console = Console::new(arguments.color);
    let result = shutdown::watch_signals().map_err(anyhow::Error::from).and_then(|()| {
        let Some(command) = arguments.command else {
            return interface::run(&arguments.interface, &console);
        };
        match command {
            Command::List(arguments) => list::run(&arguments, &console),
            Command::Replay(arguments) => replay::run(&arguments, &console),
            Command::Bisect(arguments) => bisect::run(&arguments.knowing_devices(), &console),
            Command::Check(arguments) => check::run(&arguments, &console),
            Command::Reduce(arguments) => reduce::run(arguments, &console),
            Command::Recheck(arguments) => recheck::run(&arguments, &console),
            Command::Passes(arguments) => passes::run(&arguments, &console),
            Command::Completions(arguments) => {
                manual::completions(&arguments, CommandLine::command(), &console)
            }
            Command::Man(arguments) => manual::man(&arguments, CommandLine::command(), &console),
            Command::Show(arguments) => show::run(&arguments, &console),
            Command::Diff(arguments) => diff::run(&arguments, &console),
            Command::Run(arguments) => run::run(&arguments.knowing_devices(), &console),
            Command::Launch(arguments) => launch::run(&arguments, &console),
            Command::Doctor(arguments) => doctor::run(&arguments, &console),
            Command::VulkanChild { folder } => crate::vulkan::serve(&folder),
        }
    });
    shutdown::clean_up();
    let status = result.unwrap_or_else(|error| {
        console.error(&format!("{error:#}"));
        Status::Failed
    });
    ExitCode::from(status as u8)
}
