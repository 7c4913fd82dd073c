//! Checks modules with the user's spirv-val, in the strictest environment that the input passes.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::external_tools::{BEFORE_LEGALIZATION, excerpt};
use super::{ExternalTools, StepError};
use crate::host::process::{self, End};
use crate::host::scratch::Scratch;
use crate::host::tools::MissingTool;
use crate::ir::Module;
use crate::ir::spirv::Capability;

/// Validating a large, fully inlined module takes minutes.
const TIMEOUT: Duration = Duration::from_secs(900);

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Validity {
    Valid {
        environment: String,
    },
    Invalid {
        message: String,
    },
    /// The validator is missing or gave no answer. This is never shown as valid.
    Unchecked {
        reason: String,
    },
}

impl Validity {
    pub fn is_valid(&self) -> bool {
        matches!(self, Self::Valid { .. })
    }

    pub fn error(&self) -> Option<&str> {
        if let Self::Invalid { message } = self { Some(message) } else { None }
    }
}

/// Checks the form of a target environment's name. Which ones exist is the tools' business.
pub fn parse_environment(typed: &str) -> Result<String, &'static str> {
    let name = typed.to_ascii_lowercase();
    let version =
        ["vulkan", "spv", "opencl", "opengl"].iter().find_map(|family| name.strip_prefix(family));
    let is_plain = |version: &str| {
        version.contains('.') && version.chars().all(|it| it.is_ascii_alphanumeric() || it == '.')
    };
    version
        .is_some_and(is_plain)
        .then_some(name)
        .ok_or("expected an environment such as vulkan1.2, spv1.5 or opencl2.2")
}

/// A target environment and the flags that go with it.
type Environment = Vec<String>;

/// Shared between threads. Every check blocks until spirv-val has answered.
pub struct Validator {
    input: Module,
    tools: Arc<ExternalTools>,
    program: Result<PathBuf, MissingTool>,
    baseline: OnceLock<(Validity, Option<Environment>)>,
    /// What has kept spirv-val from answering, unless that was its own crash.
    obstacle: OnceLock<StepError>,
}

impl Validator {
    pub fn new(input: &Module, tools: Arc<ExternalTools>) -> Self {
        let program = tools.validator();
        Self {
            input: input.clone(),
            tools,
            program,
            baseline: OnceLock::new(),
            obstacle: OnceLock::new(),
        }
    }

    fn baseline(&self) -> &(Validity, Option<Environment>) {
        self.baseline.get_or_init(|| self.strictest(&self.input))
    }

    pub fn input_validity(&self) -> &Validity {
        &self.baseline().0
    }

    /// spirv-val's flags for the environment that the input passes.
    pub fn flags(&self) -> Vec<String> {
        self.baseline().1.iter().flat_map(|environment| self.arguments(environment)).collect()
    }

    /// Holds a module to the input's environment; if the input passes none, to any.
    pub fn check(&self, module: &Module) -> Validity {
        match self.baseline() {
            (validity, _) if *module == self.input => validity.clone(),
            (_, Some(environment)) => self.run(module, environment),
            (_, None) => self.strictest(module).0,
        }
    }

    /// Like [`Self::check`], but a wrong flag, a full disk or the like is an error.
    pub fn try_check(&self, module: &Module) -> Result<Validity, StepError> {
        let validity = self.check(module);
        self.obstacle.get().cloned().map_or(Ok(validity), Err)
    }

    /// The error, if a module is invalid and the input is not. Most modules pass the strictest
    /// environment, and then the input need not be looked at.
    pub fn regression(&self, module: &Module) -> Option<String> {
        let passes_strictest = || {
            self.environments(&self.input).first().is_some_and(|it| self.run(module, it).is_valid())
        };
        if *module == self.input
            || self.baseline.get().is_none() && passes_strictest()
            || !self.input_validity().is_valid()
        {
            return None;
        }
        self.check(module).error().map(str::to_owned)
    }

    /// Like [`Self::check`], but notices when a step has made a shader fit for Vulkan.
    pub fn describe(&self, module: &Module) -> Validity {
        let is_generic =
            self.baseline().1.as_ref().is_some_and(|environment| environment[0].starts_with("spv"));
        let better = self
            .environments(module)
            .into_iter()
            .next()
            .filter(|it| is_generic && it[0].starts_with("vulkan") && *module != self.input);
        better
            .map(|environment| self.run(module, &environment))
            .filter(Validity::is_valid)
            .unwrap_or_else(|| self.check(module))
    }

    fn strictest(&self, module: &Module) -> (Validity, Option<Environment>) {
        let mut last = Validity::Unchecked { reason: String::new() };
        for environment in self.environments(module) {
            last = self.run(module, &environment);
            match last {
                Validity::Valid { .. } => return (last, Some(environment)),
                Validity::Unchecked { .. } => break,
                Validity::Invalid { .. } => {}
            }
        }
        (last, None)
    }

    /// Strictest first.
    fn environments(&self, module: &Module) -> Vec<Environment> {
        if let Some(chosen) = &self.tools.settings.target_env {
            return vec![vec![chosen.clone()]];
        }
        let minor = module.version().1.min(6);
        let generic = format!("spv1.{minor}");
        let globals = &module.globals;
        let mut names = Vec::new();
        if globals.declares(Capability::Kernel) {
            if minor <= 2 {
                names.push("opencl2.2");
            }
        } else if !globals.declares(Capability::Linkage) {
            let oldest = [
                "vulkan1.0",
                "vulkan1.1",
                "vulkan1.1",
                "vulkan1.1",
                "vulkan1.1spv1.4",
                "vulkan1.2",
                "vulkan1.3",
            ][usize::from(minor)];
            names.extend([oldest, "vulkan1.3", "vulkan1.3 --scalar-block-layout"]);
        }
        names.push(&generic);
        let unlegalized = format!("{generic} {BEFORE_LEGALIZATION}");
        if module.is_from_hlsl() || module.needs_legalization() {
            names.push(&*unlegalized);
        }
        names.dedup();
        names.into_iter().map(|name| name.split(' ').map(str::to_owned).collect()).collect()
    }

    fn arguments(&self, environment: &Environment) -> Vec<String> {
        [&["--target-env".to_owned()], environment.as_slice(), &self.tools.settings.val_flags]
            .concat()
    }

    fn run(&self, module: &Module, environment: &Environment) -> Validity {
        let program = match &self.program {
            Ok(program) => program,
            Err(missing) => return Validity::Unchecked { reason: missing.to_string() },
        };
        let attempt = || -> Result<Validity, StepError> {
            let mut command = Command::new(program);
            let scratch = Scratch::new()?;
            command
                .args(self.arguments(environment))
                .arg(scratch.write("module.spv", &module.to_bytes())?);
            let finished = process::run(&mut command, TIMEOUT, &self.tools.cancel)?;
            let message = excerpt(&finished, scratch.path());
            // A wrong flag also ends with status 1, and is no verdict on the module.
            let is_misused = ["Unrecognized target env", "USAGE:", "More than one input file"]
                .iter()
                .any(|it| message.contains(it));
            match finished.end {
                End::Exited(0) => Ok(Validity::Valid { environment: environment.join(" ") }),
                End::Exited(_) if is_misused => {
                    let flags = self.arguments(environment).join(" ");
                    Err(StepError::NotStarted(format!("spirv-val rejects `{flags}`")))
                }
                End::Exited(1) => Ok(Validity::Invalid { message }),
                end => Ok(Validity::Unchecked { reason: format!("spirv-val {end}") }),
            }
        };
        attempt().unwrap_or_else(|error| Validity::Unchecked {
            reason: self.obstacle.get_or_init(|| error).to_string(),
        })
    }
}
