use std::path::PathBuf;

use super::console::{Console, Out};
use super::input::{ToolFlags, load_options};
use super::{Status, listing};
use crate::ir::{IdSet, Names, Printer};
use crate::session::{FunctionTable, Selector};

/// Print a module as assembly that spirv-as reads back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect show blur.frag.spv
  spvsect show blur.frag.spv --function tap --source
  spvsect show blur.frag.spv --options steps.yaml")]
pub struct Arguments {
    module: PathBuf,
    /// Print only this function: a name, a glob or an id; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Print ids as numbers, so that `spirv-as --preserve-numeric-ids` keeps them
    #[arg(long)]
    raw_ids: bool,
    /// Put each source line above its code, as a comment, where the module has them
    #[arg(long)]
    source: bool,
    /// Print the module as it is after this file's steps
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let options = load_options(arguments.options.as_deref(), console)?;
    let (plan, tools) = arguments.tools.plan(&options, &arguments.module, console)?;
    let module = plan.run(&options, &tools)?.module;
    let printer = if arguments.raw_ids {
        Printer::with_names(&module, Names::default())
    } else {
        Printer::new(&module)
    };
    let printer = if arguments.source { printer.with_source_lines() } else { printer };
    let coloured = console.is_coloured();
    let emit = |out: &mut Out, line: &_| listing::write_line(out, line, coloured);
    if arguments.function.is_empty() {
        console.print(|out| printer.write_module(out, emit))?;
        return Ok(Status::Done);
    }
    let (table, mut chosen) = (FunctionTable::of(&module), IdSet::default());
    for name in &arguments.function {
        chosen.extend(table.require(&Selector::new(name))?.ids);
    }
    let mut functions = module.functions.iter().filter(|function| chosen.contains(&function.id()));
    console.print(|out| {
        functions.try_for_each(|function| printer.write_function(out, function, emit))
    })?;
    Ok(Status::Done)
}
