//! The command line: parses, calls the layers below, and prints.

mod console;
mod diff;
mod diff_text;
mod doctor;
mod input;
mod interface;
mod list;
mod listing;
mod manual;
mod passes;
mod replay;
mod run;
mod show;
mod table;

use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

use crate::host::shutdown;
use console::Console;

const EXAMPLES: &str = "Examples:
  spvsect blur.frag.spv                      step through a shader in the terminal
  spvsect blur.frag --opt=-O                 walk spirv-opt's passes, reading each diff
  spvsect bisect sort.comp.spv --opt=-O      find the pass and the function that go wrong
  spvsect replay steps.yaml blur.frag.spv -o out.spv

Exit status: 0 done; 1 the answer is negative; 2 bad input or usage; 3 a bisect is uncertain.";

#[derive(Parser)]
#[command(name = "spvsect", version, about, after_help = EXAMPLES)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
struct Arguments {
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
    Run(run::Arguments),
    Passes(passes::Arguments),
    Doctor(doctor::Arguments),
    Completions(manual::Completions),
    Man(manual::Man),
    #[command(name = crate::gpu::CHILD_COMMAND, hide = true)]
    VulkanChild {
        folder: std::path::PathBuf,
    },
}

/// The exit status. Bad input or usage is an error instead, with status 2.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Done = 0,
    Negative = 1,
    Failed = 2,
    Uncertain = 3,
}

/// Runs spvsect on the process's arguments.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let console = Console::new(arguments.color);
    let result = shutdown::watch_signals().map_err(anyhow::Error::from).and_then(|()| {
        let Some(command) = arguments.command else {
            return interface::run(&arguments.interface, &console);
        };
        match command {
            Command::List(arguments) => list::run(&arguments, &console),
            Command::Replay(arguments) => replay::run(&arguments, &console),
            Command::Passes(arguments) => passes::run(&arguments, &console),
            Command::Completions(arguments) => {
                manual::completions(&arguments, Arguments::command(), &console)
            }
            Command::Man(arguments) => manual::man(&arguments, Arguments::command(), &console),
            Command::Show(arguments) => show::run(&arguments, &console),
            Command::Diff(arguments) => diff::run(&arguments, &console),
            Command::Run(arguments) => run::run(&arguments, &console),
            Command::Doctor(arguments) => doctor::run(&arguments, &console),
            Command::VulkanChild { folder } => crate::gpu::serve(&folder),
        }
    });
    shutdown::clean_up();
    let status = result.unwrap_or_else(|error| {
        console.error(&format!("{error:#}"));
        Status::Failed
    });
    ExitCode::from(status as u8)
}
