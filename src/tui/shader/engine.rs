//! The work that jobs do on one shader. Every call here may take long.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::chain::{Chain, StepsKey};
use crate::ir::Module;
use crate::passes::NoteKind;
use crate::run::{self, ComparedPictures, Comparison, Device, Limits, Runner};
use crate::session::{ExternalTools, Snapshots, StepError, Validator, Validity};
use crate::tui::project::Project;
use crate::workload::{ItemSummary, RunError, RunSettings};

/// Enough for walking the steps without running any of them twice.
const KEPT_RUNS: usize = 4;

/// All that is remembered of a step, so that thousands of them take little memory.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub added: usize,
    pub removed: usize,
    pub is_changed: bool,
    /// Whether it warned, or left something alone.
    pub has_remarks: bool,
}

/// What a step did to the shader's output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// There is nothing before it to compare with.
    Ran,
    Same,
    Differs,
    Failed(RunError),
}

pub struct Run {
    pub effect: Effect,
    /// The inputs and the device.
    pub setup: String,
    pub pictures: Vec<ComparedPictures>,
    pub comparison: Comparison,
    pub items: Vec<ItemSummary>,
    /// Why a difference may not be the step's doing.
    pub doubts: Vec<String>,
}

type Ran = Result<Arc<run::Run>, RunError>;

pub struct Engine {
    pub input: Module,
    pub snapshots: Snapshots,
    pub tools: Arc<ExternalTools>,
    pub validator: Validator,
    settings: RunSettings,
    device: Device,
    runner: OnceLock<Result<Runner, RunError>>,
    runs: Mutex<VecDeque<(StepsKey, Ran)>>,
}

impl Engine {
    pub fn new(input: Module, project: &Project) -> Self {
        let tools = project.tools.clone();
        Self {
            snapshots: Snapshots::new(input.clone(), tools.clone()),
            validator: Validator::new(&input, tools.clone()),
            settings: project.launch.run_settings(),
            device: project.launch.device.clone(),
            runner: OnceLock::new(),
            runs: Mutex::default(),
            input,
            tools,
        }
    }

    pub fn module(&self, chain: &Chain, count: usize) -> Result<Module, StepError> {
        let outcome = self.snapshots.after(&chain.steps[..count]).map_err(|it| it.error)?;
        Ok(outcome.module.clone())
    }

    pub fn counts(&self, chain: &Chain, count: usize) -> Result<Counts, StepError> {
        let before = self.module(chain, count - 1)?;
        let after = self.snapshots.after(&chain.steps[..count]).map_err(|it| it.error)?;
        let is_changed = !before.has_same_instructions(&after.module);
        let diff = is_changed.then(|| chain.steps[count - 1].diff(&before, &after.module));
        let (added, removed) = diff.map_or((0, 0), |diff| (diff.added(), diff.removed()));
        let has_remarks = after.notes.iter().any(|note| note.kind != NoteKind::Changed);
        Ok(Counts { added, removed, is_changed, has_remarks })
    }

    pub fn validity(&self, chain: &Chain, count: usize) -> Validity {
        match self.module(chain, count) {
            Ok(module) => self.validator.describe(&module),
            Err(error) => Validity::Unchecked { reason: error.to_string() },
        }
    }

    /// Runs the module after `count` steps, and compares it with the one after `earlier` steps.
    pub fn run(&self, chain: &Chain, earlier: usize, count: usize) -> Run {
        self.compare(chain, earlier, count).unwrap_or_else(|error| Run {
            effect: Effect::Failed(error),
            setup: String::new(),
            pictures: Vec::new(),
            comparison: Comparison::default(),
            items: Vec::new(),
            doubts: Vec::new(),
        })
    }

    fn compare(&self, chain: &Chain, earlier: usize, count: usize) -> Result<Run, RunError> {
        let make = || Runner::new(&self.input, &self.settings, self.settings.seed.unwrap_or(0));
        let runner = self.runner.get_or_init(make).as_ref().map_err(RunError::clone)?;
        let after = self.ran(chain, count, runner)?;
        let before = self.ran(chain, earlier, runner);
        let check = before
            .as_ref()
            .map_err(RunError::clone)
            .and_then(|it| it.compare(&after, self.limits()));
        let comparison = check.iter().find_map(|it| it.comparison().cloned()).unwrap_or_default();
        let effect = match comparison.is_same() && !matches!(check, Ok(run::Check::Differs(_))) {
            _ if earlier == count || check.is_err() => Effect::Ran,
            true => Effect::Same,
            false => Effect::Differs,
        };
        let doubts = match &check {
            Ok(check) => check.doubts().iter().map(ToString::to_string).collect(),
            Err(error) => vec![format!("before this step: {error}")],
        };
        Ok(Run {
            setup: format!("ran {} on {}", runner.inputs().describe(), after.outputs().device.name),
            pictures: before.as_ref().unwrap_or(&after).pictures(&after, check.as_ref().ok()),
            items: after.outputs().summary(),
            effect,
            comparison,
            doubts,
        })
    }

    fn limits(&self) -> Limits<'_> {
        Limits { timeout: self.tools.settings.timeout, cancel: &self.tools.cancel }
    }

    fn ran(&self, chain: &Chain, count: usize, runner: &Runner) -> Ran {
        let key = chain.keys[count];
        if let Some((_, known)) = self.runs.lock().iter().find(|(it, _)| *it == key) {
            return known.clone();
        }
        let module = self.module(chain, count).map_err(|it| RunError::Refused(it.to_string()))?;
        let ran = runner.run(&module, &self.device, self.limits()).map(Arc::new);
        let mut runs = self.runs.lock();
        runs.push_front((key, ran.clone()));
        runs.truncate(KEPT_RUNS);
        ran
    }
}
