use std::io::Write;

use anstyle::Style;

use super::Status;
use super::console::Console;
use super::input::ToolFlags;
use super::table::write_table;
use crate::session::options::Options;
use crate::session::{CATALOG, ExternalTools};

/// List the passes that a step can run, or those that --opt stands for
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  spvsect passes\n  spvsect passes --opt=-O")]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let heading = console.style(Style::new().bold());
    let words = arguments.tools.opt_words()?;
    if words.is_empty() && arguments.json {
        console.print_json(&serde_json::json!({ "passes": &CATALOG[..] }))?;
    } else if words.is_empty() {
        console.print(|out| {
            for pass in CATALOG.iter() {
                writeln!(out, "{heading}{:22}{heading:#} {}", pass.about.name, pass.about.summary)?;
                if pass.about.example != pass.about.name {
                    writeln!(out, "{:22}   - {}", "", pass.about.example)?;
                }
            }
            Ok(())
        })?;
    } else {
        let passes = ExternalTools::new(arguments.tools.settings(&Options::default())?)
            .parse_opt_flags(&words)?;
        let numbered = || (1..).zip(&passes);
        if arguments.json {
            let listed: Vec<_> = numbered()
                .map(|(index, pass)| serde_json::json!({ "index": index, "name": pass.name() }))
                .collect();
            console.print_json(&serde_json::json!({ "passes": listed }))?;
        } else {
            let rows = numbered()
                .map(|(index, pass): (usize, _)| [index.to_string(), pass.name().to_owned()]);
            console.print(|out| write_table(out, [">index", "pass"], rows, heading))?;
        }
    }
    Ok(Status::Done)
}
