use std::path::PathBuf;

use super::console::Console;
use super::input::SourceFlags;
use super::{Status, diff_text};
use crate::diff::{Diff, Side, TextOptions};
use crate::ir::{IdSet, Module};
use crate::session::{FunctionTable, Selector};

/// Compare two modules, whatever their numbering; exit 0 if the same, 1 if not
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect diff before.spv after.spv
  spvsect diff before.spv after.spv --function tap --source
  spvsect diff before.spv after.spv --stat")]
pub struct Arguments {
    before: PathBuf,
    after: PathBuf,
    /// Compare only this function and the declarations that it uses; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Unchanged lines to show around each change
    #[arg(long, short = 'U', value_name = "N", default_value_t = TextOptions::default().context)]
    context: usize,
    /// Show the source line above its code, where the module has line info
    #[arg(long)]
    source: bool,
    /// Print only how many lines each function gained and lost
    #[arg(long, conflicts_with_all = ["context", "source"])]
    stat: bool,
    #[command(flatten)]
    input: SourceFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let before = arguments.input.open(&arguments.before)?;
    let after = arguments.input.open(&arguments.after)?;
    let mut diff = Diff::between(&before, &after);
    if !arguments.function.is_empty() {
        let [old, new] = select(&arguments.function, [&before, &after])?;
        diff = diff
            .of_functions(|side, id| if side == Side::Before { &old } else { &new }.contains(&id));
    }
    let coloured = console.is_coloured();
    let options = TextOptions { context: arguments.context, source: arguments.source };
    console.print(|out| {
        if arguments.stat {
            diff_text::write_stat(out, &diff, coloured)
        } else {
            diff_text::write_diff(out, &diff, options, coloured)
        }
    })?;
    Ok(if diff.is_empty() { Status::Done } else { Status::Negative })
}

/// The functions of each module that answer to one of the names. A name need be in only one.
fn select(names: &[String], modules: [&Module; 2]) -> anyhow::Result<[IdSet; 2]> {
    let [before, after] = modules.map(FunctionTable::of);
    let [mut old, mut new] = [IdSet::default(), IdSet::default()];
    for selector in names.iter().map(Selector::new) {
        let earlier = before.matches(&selector).ids;
        let later =
            if earlier.is_empty() { after.require(&selector)? } else { after.matches(&selector) };
        old.extend(earlier);
        new.extend(later.ids);
    }
    Ok([old, new])
}
