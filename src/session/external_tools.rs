//! The user's outside tools, and how they are run on a module.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Selector, StepError, ToolFailure, ToolFault};
use crate::host::exhaustion::Exhaustion;
use crate::host::files;
use crate::host::process::{self, Cancel, End, Finished, ProcessError};
use crate::host::scratch::Scratch;
use crate::host::shell::fill_placeholders;
use crate::host::tools::{self, MissingTool};
use crate::ir::{MODULE_SIZE_LIMIT, Module};

/// Makes spirv-val and spirv-opt accept what an HLSL compiler has not yet legalised.
pub const BEFORE_LEGALIZATION: &str = "--before-hlsl-legalization";

/// How much of a failed tool's output is kept.
const MESSAGE_LINES: usize = 12;
const MESSAGE_WIDTH: usize = 400;

#[derive(Clone, Debug)]
pub struct ToolSettings {
    /// `None` means the one on `PATH`.
    pub spirv_opt: Option<PathBuf>,
    pub spirv_val: Option<PathBuf>,
    pub target_env: Option<String>,
    pub val_flags: Vec<String>,
    /// How long an outside step may run before it counts as hung.
    pub timeout: Duration,
    pub allow_commands: bool,
    /// For folders, where a selector need not match in every module.
    pub skip_unmatched: bool,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            spirv_opt: None,
            spirv_val: None,
            target_env: None,
            val_flags: Vec::new(),
            timeout: Duration::from_secs(120),
            allow_commands: false,
            skip_unmatched: false,
        }
    }
}

/// What the user's spirv-opt has said about its flags.
#[derive(Default)]
pub(super) struct KnownFlags {
    pub recipes: Mutex<BTreeMap<String, Vec<String>>>,
    pub accepted: Mutex<BTreeSet<String>>,
}

/// Shared between threads. It remembers what it has asked the tools.
pub struct ExternalTools {
    pub settings: ToolSettings,
    pub cancel: Cancel,

    optimizer_version: OnceLock<Option<String>>,
    pub(super) known_flags: Arc<KnownFlags>,
    /// Whether each selector that was tried has matched in any module.
    selectors: Arc<Mutex<BTreeMap<Selector, bool>>>,
}

impl ExternalTools {
    pub fn new(settings: ToolSettings) -> Self {
        Self {
            settings,
            cancel: Cancel::default(),
            optimizer_version: OnceLock::new(),
            known_flags: Arc::default(),
            selectors: Arc::default(),
        }
    }

    /// The same tools, for modules that may lack what a step names.
    pub fn lenient(&self, timeout: Duration) -> Self {
        let settings = ToolSettings { skip_unmatched: true, timeout, ..self.settings.clone() };
        Self {
            cancel: self.cancel.clone(),
            known_flags: self.known_flags.clone(),
            selectors: self.selectors.clone(),
            ..Self::new(settings)
        }
    }

    pub fn optimizer(&self) -> Result<PathBuf, MissingTool> {
        tools::SPIRV_OPT.find(self.settings.spirv_opt.as_deref())
    }

    pub fn validator(&self) -> Result<PathBuf, MissingTool> {
        tools::SPIRV_VAL.find(self.settings.spirv_val.as_deref())
    }

    pub fn optimizer_version(&self) -> Option<&str> {
        self.optimizer_version.get_or_init(|| tools::version(&self.optimizer().ok()?)).as_deref()
    }

    pub(super) fn record_selector(&self, selector: &Selector, has_matched: bool) {
        *self.selectors.lock().entry(selector.clone()).or_default() |= has_matched;
    }

    /// With [`ToolSettings::skip_unmatched`], the selectors that have matched in no module.
    pub fn unmatched_selectors(&self) -> Vec<Selector> {
        let selectors = self.selectors.lock();
        selectors
            .iter()
            .filter(|(_, has_matched)| !**has_matched)
            .map(|(selector, _)| selector.clone())
            .collect()
    }

    /// `{input}` (or `{}`) is the module. Without `{output}`, standard output is the result.
    pub(super) fn run_command(
        &self,
        line: &str,
        module: &Module,
    ) -> Result<(Module, String), StepError> {
        if !self.settings.allow_commands {
            return Err(StepError::CommandNotAllowed(line.to_owned()));
        }
        let input = if line.contains("{}") || line.contains("{input}") { "" } else { " {input}" };
        self.transform("the command", module, !line.contains("{output}"), |source, target| {
            let paths = [("{}", source), ("{input}", source), ("{output}", target)];
            process::shell(&fill_placeholders(&format!("{}{input}", line.trim_end()), &paths))
        })
    }

    /// Runs a tool from one file to another, and returns the module and what the tool printed.
    pub(super) fn transform(
        &self,
        tool: &str,
        module: &Module,
        uses_stdout: bool,
        command: impl FnOnce(&Path, &Path) -> Command,
    ) -> Result<(Module, String), StepError> {
        let scratch = Scratch::new()?;
        let (source, target) =
            (scratch.write("input.spv", &module.to_bytes())?, scratch.path().join("output.spv"));
        let mut finished =
            process::run(&mut command(&source, &target), self.settings.timeout, &self.cancel)?;
        let piped = uses_stdout.then(|| std::mem::take(&mut finished.stdout));
        let output = excerpt(&finished, scratch.path());
        let fail = |fault, summary| ToolFailure { fault, summary, output: output.clone() };
        let ending = format!("{tool} {}", finished.end);
        match finished.end {
            End::Exited(0) => {}
            End::TimedOut => {
                return Err(fail(
                    ToolFault::Hung,
                    format!(
                        "{tool} hung: no result after {:.1?} (see --timeout)",
                        self.settings.timeout
                    ),
                )
                .into());
            }
            end if end.is_kill() => {
                let (program, cause) = (tool.to_owned(), Exhaustion::Killed);
                return Err(ProcessError::Exhausted { program, cause }.into());
            }
            end if end.is_not_started() => {
                return Err(StepError::NotStarted(format!("{tool} could not be run: {output}")));
            }
            end if end.is_crash() => {
                return Err(fail(ToolFault::Crashed, format!("crash: {ending}")).into());
            }
            _ => return Err(fail(ToolFault::Refused, ending).into()),
        }
        let bytes = piped.or_else(|| files::read(&target, MODULE_SIZE_LIMIT).ok());
        let bytes =
            bytes.ok_or_else(|| fail(ToolFault::Unreadable, format!("{tool} wrote no module")))?;
        let result = Module::from_bytes(&bytes).map_err(|cause| {
            fail(ToolFault::Unreadable, format!("{tool} wrote an unreadable module ({cause})"))
        })?;
        Ok((result, output))
    }
}

/// The start of a tool's message, without the scratch path, which differs on every run.
pub(super) fn excerpt(finished: &Finished, scratch: &Path) -> String {
    let message = finished.message().replace(&format!("{}{MAIN_SEPARATOR}", scratch.display()), "");
    let lines = message.lines().filter(|line| !line.trim().is_empty()).take(MESSAGE_LINES);
    lines
        .map(|line| line.chars().take(MESSAGE_WIDTH).collect::<String>())
        .collect::<Vec<_>>()
        .join("\n")
}
