//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::console::Console;
use crate::host::{files, shell, tools};
use crate::ir::Module;
use crate::run::{Device, list_devices};
use crate::session::folder::Folder;
use crate::session::options::{Options, unread_variables};
use crate::session::{ExternalTools, Plan, ToolSettings, parse_environment, source};

/// Several flags given as one argument, split as a shell would.
#[derive(Clone, Debug, Default)]
struct Flags(Vec<String>);

impl std::str::FromStr for Flags {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        shell::split(text).map(Self).ok_or("a quote is not closed")
    }
}

fn flatten(flags: &[Flags]) -> Vec<String> {
    flags.iter().flat_map(|flags| flags.0.clone()).collect()
}

#[derive(clap::Args, Clone, Default)]
pub struct SourceFlags {
    /// Extra flags for the compiler, when the input is GLSL, HLSL, Slang, LLVM IR or assembly
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    compiler_flags: Vec<Flags>,
    /// The input's language [default: by its extension]
    #[arg(long, ignore_case = true)]
    language: Option<source::Language>,
    /// Those that the command will run the input on.
    #[arg(skip)]
    pub devices: Vec<Device>,
}

impl SourceFlags {
    pub fn words(&self) -> Vec<String> {
        flatten(&self.compiler_flags)
            .into_iter()
            .chain(self.language.map(source::Language::flag))
            .collect()
    }

    pub fn open(&self, path: &Path) -> anyhow::Result<Module> {
        let is_old = |device: &Device| {
            let devices = list_devices(device).unwrap_or_default();
            devices.first().is_some_and(|first| first.vulkan_version.starts_with("1.1."))
        };
        Ok(source::open_for(path, &self.words(), || self.devices.iter().any(is_old))?)
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    duration.filter(|it| !it.is_zero()).ok_or("expected a number of seconds above 0")
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Outside tools")]
pub struct ToolFlags {
    /// spirv-opt's flags, such as -O, added to the pipeline as one step for each pass
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    opt: Vec<Flags>,
    /// The optimiser to run [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    spirv_opt: Option<PathBuf>,
    /// The validator to run [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    spirv_val: Option<PathBuf>,
    /// For both tools, such as vulkan1.2 [default: the strictest that the input passes]
    #[arg(long, value_name = "ENV", value_parser = parse_environment)]
    target_env: Option<String>,
    /// Extra flags for spirv-val, such as --scalar-block-layout
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    val: Vec<Flags>,
    /// How long a tool, a test or a shader may run before it counts as hung [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Let the options file's `command:` steps run
    #[arg(long)]
    allow_commands: bool,
    #[command(flatten)]
    pub source: SourceFlags,
}

impl ToolFlags {
    /// A tool that was asked for by its path must exist.
    pub fn settings(&self, options: &Options) -> anyhow::Result<ToolSettings> {
        for (tool, chosen) in
            [(tools::SPIRV_OPT, &self.spirv_opt), (tools::SPIRV_VAL, &self.spirv_val)]
        {
            chosen.as_deref().map(|path| tool.find(Some(path))).transpose()?;
        }
        let defaults = ToolSettings::default();
        Ok(ToolSettings {
            spirv_opt: self.spirv_opt.clone(),
            spirv_val: self.spirv_val.clone(),
            target_env: self.target_env.clone().or_else(|| options.target_env.clone()),
            val_flags: flatten(&self.val),
            timeout: self.timeout.unwrap_or(defaults.timeout),
            allow_commands: self.allow_commands,
            ..defaults
        })
    }

    /// The tools for a module, or for a folder, in which a name need not match in every module.
    pub fn external_tools(
        &self,
        options: &Options,
        input: &Path,
    ) -> anyhow::Result<Arc<ExternalTools>> {
        self.tools(options, input.is_dir())
    }

    /// Among many shaders, a name need not match in each.
    pub fn tools(
        &self,
        options: &Options,
        is_for_many: bool,
    ) -> anyhow::Result<Arc<ExternalTools>> {
        let settings = ToolSettings { skip_unmatched: is_for_many, ..self.settings(options)? };
        Ok(Arc::new(ExternalTools::new(settings)))
    }

    /// The words of `--opt`, with each `-Oconfig` file read in.
    pub fn opt_words(&self) -> anyhow::Result<Vec<String>> {
        let mut words = Vec::new();
        for word in flatten(&self.opt) {
            match word.strip_prefix("-Oconfig=") {
                Some(path) => {
                    let text = files::text_of(&files::read(Path::new(path), 1 << 20)?);
                    let flags = shlex::split(&text.replace('\r', ""));
                    words.extend(flags.with_context(|| format!("{path}: a quote is not closed"))?);
                }
                None => words.push(word),
            }
        }
        Ok(words)
    }

    /// Opens a module and works out its steps.
    pub fn plan(
        &self,
        options: &Options,
        path: &Path,
        console: &Console,
    ) -> anyhow::Result<(Plan, Arc<ExternalTools>)> {
        let tools = self.external_tools(options, path)?;
        let plan = Plan::new(options, self.source.open(path)?, path, &self.opt_words()?, &tools)?;
        for note in &plan.notes {
            console.tell(note);
        }
        Ok((plan, tools))
    }

    /// Like [`Self::plan`], but leaves `spec_constants` to the caller, who has two builds to give
    /// them to.
    pub fn unspecialized_plan(
        &self,
        options: &Options,
        path: &Path,
        console: &Console,
    ) -> anyhow::Result<(Plan, Arc<ExternalTools>)> {
        let mut options = options.clone();
        options.run.spec_constants.clear();
        self.plan(&options, path, console)
    }
}

/// Reads an options file of either kind, and prints its warnings. No file is an empty one.
pub fn load_options(path: Option<&Path>, console: &Console) -> anyhow::Result<Options> {
    let options = path.map(Options::load).transpose()?.unwrap_or_default();
    options.warnings.iter().chain(&unread_variables()).for_each(|warning| console.warning(warning));
    Ok(options)
}

/// Finds a folder's modules, and prints what could not be looked at.
pub fn scan_folder(path: &Path, console: &Console) -> anyhow::Result<Folder> {
    let folder = Folder::scan(path)?;
    for problem in &folder.problems {
        console.warning(&problem.to_string());
    }
    anyhow::ensure!(
        !folder.files.is_empty(),
        "{}: no file in this folder starts with SPIR-V's magic number",
        path.display()
    );
    Ok(folder)
}
