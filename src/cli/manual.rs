//! Shell completions and man pages, made from the definitions of the commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use clap_complete::Shell;

use super::Status;
use super::console::Console;
use crate::host::files;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:
  spvsect completions bash > ~/.local/share/bash-completion/completions/spvsect")]
pub struct Completions {
    shell: Shell,
}

/// Print the man page, or write one for every command
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spvsect man | man -l -\n  spvsect man -o ~/.local/share/man/man1"
)]
pub struct Man {
    /// Write spvsect.1 and a page for each command here
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn completions(
    arguments: &Completions,
    mut command: clap::Command,
    console: &Console,
) -> anyhow::Result<Status> {
    // clap_complete panics on a failed write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "spvsect", &mut script);
    console.print(|out| out.write_all(&script))?;
    Ok(Status::Done)
}

pub fn man(arguments: &Man, command: clap::Command, console: &Console) -> anyhow::Result<Status> {
    match &arguments.output {
        Some(folder) => {
            files::create_folder(folder)?;
            clap_mangen::generate_to(command, folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
        }
        None => console.print(|out| clap_mangen::Man::new(command).render(out))?,
    }
    Ok(Status::Done)
}
