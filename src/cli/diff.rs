use std::path::PathBuf;

use super::console::Console;
use super::input::SourceFlags;
use super::{Status, diff_text};
use crate::diff::{Diff, Side, TextOptions};
use crate::ir::{FunctionSummary, Id, IdSet, Module, summarize};

/// Compare two modules, whatever their numbering; exit 0 if the same, 1 if not
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spvsect diff before.spv after.spv\n  spvsect diff before.spv after.spv --function tap --source\n  spvsect diff before.spv after.spv --stat"
)]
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
    let known =
        modules.map(|module| summarize(module).into_iter().flat_map(aliases).collect::<Vec<_>>());
    for name in names {
        let all = known.iter().flatten().map(|(alias, _)| alias);
        if !all.clone().any(|alias| alias == name) {
            let nearest = all.min_by_key(|alias| strsim::damerau_levenshtein(alias, name));
            let hint = nearest.map(|alias| format!("; the nearest is `{alias}`"));
            anyhow::bail!("neither module has a function `{name}`{}", hint.unwrap_or_default());
        }
    }
    Ok(known.map(|it| it.into_iter().filter(|it| names.contains(&it.0)).map(|it| it.1).collect()))
}

fn aliases(function: FunctionSummary) -> impl Iterator<Item = (String, Id)> {
    let entry_names = function.entry_points.into_iter().map(|entry| entry.name);
    let own = [function.name, function.full_name, format!("%{}", function.id)];
    own.into_iter().chain(function.linkage_name).chain(entry_names).map(move |it| (it, function.id))
}
