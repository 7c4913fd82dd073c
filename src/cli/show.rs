use std::path::PathBuf;

use super::console::Console;
use super::input::SourceFlags;
use super::{Status, listing};
use crate::ir::{Names, Printer};

/// Print a module as assembly that spirv-as reads back
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spvsect show blur.frag.spv\n  spvsect show blur.frag.spv --function tap"
)]
pub struct Arguments {
    module: PathBuf,
    /// Print ids as numbers, so that `spirv-as --preserve-numeric-ids` keeps them
    #[arg(long)]
    raw_ids: bool,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let module = arguments.source.open(&arguments.module)?;
    let printer = if arguments.raw_ids {
        Printer::with_names(&module, Names::default())
    } else {
        Printer::new(&module)
    };
    let coloured = console.is_coloured();
    console.print(|out| {
        printer.write_module(out, |out, line| listing::write_line(out, line, coloured))
    })?;
    Ok(Status::Done)
}
