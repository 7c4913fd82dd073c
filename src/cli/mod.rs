//! The command line: parses, calls the layers below, and prints.

mod console;
mod diff;
mod diff_text;
mod doctor;
mod input;
mod listing;
mod run;
mod show;

use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};

use crate::host::shutdown;
use console::Console;

#[derive(Parser)]
#[command(name = "spvsect", version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// When to use colour; NO_COLOR turns `auto` off
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Show(show::Arguments),
    Diff(diff::Arguments),
    Run(run::Arguments),
    Doctor(doctor::Arguments),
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
        match arguments.command {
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
