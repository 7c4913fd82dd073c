use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::Style;
use rayon::prelude::*;
use serde::Serialize;

use super::Status;
use super::console::{Console, Out};
use super::input::{SourceFlags, scan_folder};
use super::table::write_table;
use crate::host::text::printable;
use crate::host::wording::{counted, listed};
use crate::ir::{
    EntryPoint, FunctionSummary, Id, IdMap, InlineControl, Linkage, Module, ShaderHash, summarize,
};

/// List a module's functions, or a folder's modules
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  spvsect list blur.frag.spv\n  spvsect list dump/ --json")]
pub struct Arguments {
    #[arg(value_name = "MODULE|DIR")]
    input: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Serialize)]
struct ModuleListing {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    hash: ShaderHash,
    version: String,
    bytes: usize,
    entry_points: Vec<EntryListing>,
    functions: Vec<FunctionListing>,
}

#[derive(Serialize)]
struct EntryListing {
    name: String,
    stage: String,
}

#[derive(Serialize)]
struct FunctionListing {
    id: Id,
    name: String,
    full_name: String,
    linkage: Linkage,
    linkage_name: Option<String>,
    entry_points: Vec<EntryListing>,
    inline_control: InlineControl,
    instructions: usize,
    has_body: bool,
    callers: Vec<String>,
    caller_ids: Vec<Id>,
    call_sites: usize,
    dead: bool,
    opaque: bool,
}

fn entries(entry_points: &[EntryPoint]) -> Vec<EntryListing> {
    entry_points
        .iter()
        .map(|entry| EntryListing { name: entry.name.clone(), stage: entry.stage() })
        .collect()
}

impl ModuleListing {
    fn of(module: &Module, file: Option<&Path>) -> Self {
        let functions = summarize(module);
        let names: IdMap<String> = functions.iter().map(|it| (it.id, it.name.clone())).collect();
        let describe = |function: FunctionSummary| FunctionListing {
            id: function.id,
            name: function.name,
            full_name: function.full_name,
            linkage: function.linkage,
            linkage_name: function.linkage_name,
            entry_points: entries(&function.entry_points),
            inline_control: function.inline_control,
            instructions: function.instructions,
            has_body: function.has_body,
            callers: function.callers.iter().filter_map(|id| names.get(id).cloned()).collect(),
            caller_ids: function.callers,
            call_sites: function.call_sites,
            dead: function.dead,
            opaque: function.opaque,
        };
        let ((major, minor), bytes) = (module.version(), module.to_bytes());
        Self {
            file: file.map(|it| it.display().to_string()),
            hash: ShaderHash::of(&bytes),
            version: format!("{major}.{minor}"),
            bytes: bytes.len(),
            entry_points: entries(module.globals.entry_points()),
            functions: functions.into_iter().map(describe).collect(),
        }
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let heading = console.style(Style::new().bold());
    if !arguments.input.is_dir() {
        let listing = ModuleListing::of(&arguments.source.open(&arguments.input)?, None);
        if arguments.json {
            console.print_json(&listing)
        } else {
            console.print(|out| write_functions(out, &arguments.input, &listing, heading))
        }?;
        return Ok(Status::Done);
    }
    #[derive(Serialize)]
    struct FolderListing {
        modules: Vec<ModuleListing>,
    }
    let folder = scan_folder(&arguments.input, console)?;
    let list = |file: &PathBuf| {
        folder
            .open(file)
            .inspect_err(|error| console.warning(&error.to_string()))
            .ok()
            .map(|module| ModuleListing::of(&module, Some(file)))
    };
    let listing = FolderListing { modules: folder.files.par_iter().filter_map(list).collect() };
    if arguments.json {
        console.print_json(&listing)
    } else {
        console.print(|out| write_modules(out, &listing.modules, heading))
    }?;
    Ok(Status::Done)
}

fn or_dash(words: impl IntoIterator<Item = String>) -> String {
    let words: Vec<_> = words.into_iter().collect();
    if words.is_empty() { "-".to_owned() } else { listed(words, 4) }
}

fn entry_cell(entry_points: &[EntryListing]) -> String {
    or_dash(entry_points.iter().map(|entry| format!("{} {}", entry.stage, entry.name)))
}

fn write_functions(
    out: &mut Out,
    path: &Path,
    module: &ModuleListing,
    heading: Style,
) -> io::Result<()> {
    let (name, count) = (path.display().to_string(), counted(module.functions.len(), "function"));
    writeln!(
        out,
        "{}  SPIR-V {}  hash {}  {count}\n",
        printable(&name),
        module.version,
        module.hash
    )?;
    let mut holders = rustc_hash::FxHashMap::<&str, usize>::default();
    for function in &module.functions {
        *holders.entry(&function.name).or_default() += 1;
    }
    let row = |function: &FunctionListing| {
        let flags = [
            (function.inline_control == InlineControl::Inline, "inline"),
            (function.inline_control == InlineControl::DontInline, "dont-inline"),
            (function.opaque, "opaque"),
            (function.dead, "dead"),
        ];
        let is_overloaded =
            holders[function.name.as_str()] > 1 && function.name != function.full_name;
        [
            format!("%{}", function.id),
            if is_overloaded {
                format!("{} [{}]", function.name, function.full_name)
            } else {
                function.name.clone()
            },
            entry_cell(&function.entry_points),
            <&str>::from(function.linkage).to_owned(),
            function.instructions.to_string(),
            function.call_sites.to_string(),
            or_dash(
                flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag.to_owned()),
            ),
            or_dash(function.callers.iter().cloned()),
        ]
    };
    write_table(
        out,
        [">id", "name", "entry", "linkage", ">size", ">uses", "flags", "callers"],
        module.functions.iter().map(row),
        heading,
    )
}

fn write_modules(out: &mut Out, modules: &[ModuleListing], heading: Style) -> io::Result<()> {
    let row = |module: &ModuleListing| {
        let file = module.file.clone().unwrap_or_default();
        [
            module.hash.to_string(),
            module.bytes.to_string(),
            module.functions.len().to_string(),
            entry_cell(&module.entry_points),
            file,
        ]
    };
    write_table(
        out,
        ["hash", ">bytes", ">functions", "entry", "file"],
        modules.iter().map(row),
        heading,
    )
}
