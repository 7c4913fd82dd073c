//! The default command, which opens the terminal interface.

use std::path::PathBuf;

use super::Status;
use super::console::Console;
use super::input::ToolFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// A SPIR-V binary, a source file, or a folder of dumped shaders
    #[arg(value_name = "MODULE|DIR", required = true)]
    input: Option<PathBuf>,
    /// Steps to start with, pending: spvsect's YAML, or IGC's Options.txt
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn run(_arguments: &Arguments, _console: &Console) -> anyhow::Result<Status> {
    anyhow::bail!("the terminal interface is not built yet")
}
