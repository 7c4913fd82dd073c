//! What the interface was started with, and the options file that it keeps.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::real_inputs::RealInputs;
use crate::bisect::HuntSettings;
use crate::ir::Module;
use crate::judge::Watch;
use crate::run::Device;
use crate::session::folder::Folder;
use crate::session::options::Options;
use crate::session::{ExternalTools, Plan, PlanError, Step, ToolSettings};
use crate::workload::{BindingSettings, RunSettings};

/// The command line, as far as the interface needs it.
#[derive(Clone)]
pub struct Launch {
    pub input_path: PathBuf,
    pub options_path: Option<PathBuf>,
    pub options: Arc<Options>,
    /// The words of `--opt`.
    pub opt: Vec<String>,
    /// Without anything from the options file, which may change.
    pub settings: ToolSettings,
    pub device: Device,
    /// Without anything from the options file, too. The judge follows what the user last chose.
    pub hunt: HuntSettings,
    /// A build of the same shader that works.
    pub good: Option<(PathBuf, Module)>,
    /// If the options hold what an application gave the shader.
    pub real: Option<RealInputs>,
    pub step: Option<usize>,
    pub function: Option<String>,
}

pub enum Input {
    Shader {
        module: Module,
        plan: Box<Plan>,
        tools: Arc<ExternalTools>,
    },
    Folder(Folder),
    /// Its shaders go to the input folder.
    Application(Invocation),
}

/// How to start an application, and what a bisect judges of it.
#[derive(Clone)]
pub struct Invocation {
    /// The program and its arguments.
    pub words: Vec<String>,
    pub watch: Watch,
}

impl Launch {
    /// The interface's own. It runs any command, so [`Project::unallowed_command`] must be asked first.
    pub fn tools(&self) -> Arc<ExternalTools> {
        self.tools_allowing(true)
    }

    pub fn tools_allowing(&self, allow_commands: bool) -> Arc<ExternalTools> {
        let target_env = self.settings.target_env.clone().or(self.options.target_env.clone());
        Arc::new(ExternalTools::new(ToolSettings {
            target_env,
            allow_commands,
            ..self.settings.clone()
        }))
    }

    /// The options file's, with the command line's tolerance and robustness.
    pub fn run_settings(&self) -> RunSettings {
        let tolerance = self.hunt.run.tolerance.or(self.options.run.tolerance);
        let robustness = self.hunt.run.robustness.or(self.options.run.robustness);
        RunSettings { tolerance, robustness, ..self.options.run.clone() }
    }

    pub fn plan(
        &self,
        module: &Module,
        file: &Path,
        tools: &ExternalTools,
    ) -> Result<Plan, PlanError> {
        Plan::new(&self.options, module.clone(), file, &self.opt, tools)
    }
}

pub struct Project {
    /// Follows the options file as it is saved and reloaded.
    pub launch: Launch,
    pub tools: Arc<ExternalTools>,
    /// Whether the options file was last written here, which makes it safe to write again.
    pub has_saved: bool,
    /// Whether the `run:` section has changed since then.
    pub has_new_inputs: bool,
    /// The `command:` lines that the user has typed, or has read and allowed.
    allowed: FxHashSet<String>,
}

impl Project {
    pub fn new(launch: Launch, tools: Arc<ExternalTools>) -> Self {
        Self {
            launch,
            tools,
            has_saved: false,
            has_new_inputs: false,
            allowed: FxHashSet::default(),
        }
    }

    pub fn reloaded(&mut self, launch: Launch, tools: Arc<ExternalTools>) {
        *self = Self { allowed: std::mem::take(&mut self.allowed), ..Self::new(launch, tools) };
    }

    pub fn set_inputs(&mut self, run: RunSettings) {
        // Another seed alone is quickly found again.
        let differs = RunSettings { seed: run.seed, ..self.launch.options.run.clone() } != run;
        self.has_new_inputs |= differs;
        Arc::make_mut(&mut self.launch.options).run = run;
    }

    pub fn set_bindings(&mut self, bindings: Vec<BindingSettings>) {
        Arc::make_mut(&mut self.launch.options).run.bindings = bindings;
        self.has_new_inputs = true;
    }

    pub fn allow(&mut self, line: String) {
        self.allowed.insert(line);
    }

    /// The line of a `command` step that the user has yet to allow.
    pub fn unallowed_command<'a>(&self, step: &'a Step) -> Option<&'a str> {
        let Step::Command(line) = step else { return None };
        (!self.launch.settings.allow_commands && !self.allowed.contains(line)).then_some(line)
    }
}
