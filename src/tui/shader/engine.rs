//! The work that jobs do on one shader. Every call here may take long.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::chain::{Chain, SceneKey, StepsKey};
use crate::ir::{Id, Module};
use crate::passes::NoteKind;
use crate::passes::code::DebugPart;
use crate::run::{self, ComparedPictures, Comparison, Device, Limits, Runner, with_inputs_from};
use crate::session::{
    CodeEdit, ExternalTools, Keep, Plan, Snapshots, Step, StepError, Validator, Validity,
};
use crate::tui::project::Project;
use crate::workload::{self, ItemSummary, RunError, RunSettings, Tolerance};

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

pub struct StepOutput {
    pub effect: Effect,
    /// The inputs and the device.
    pub setup: String,
    pub pictures: Vec<ComparedPictures>,
    pub comparison: Comparison,
    pub items: Vec<ItemSummary>,
    /// Why a difference may not be the step's doing.
    pub doubts: Vec<String>,
}

type Ran = Result<Arc<run::ModuleRun>, RunError>;

pub struct Engine {
    pub input: Module,
    pub good: Option<Module>,
    /// The application's shader, if the input replays one invocation of it.
    pub replayed: Option<Module>,
    pub snapshots: Arc<Snapshots>,
    pub tools: Arc<ExternalTools>,
    pub validator: Arc<Validator>,
    /// For an input that only its debug info makes invalid, the step that strips that.
    debug_cure: Arc<OnceLock<Option<Step>>>,
    pub settings: RunSettings,
    /// The steps that it was opened with, whose result `after_steps` makes the inputs for.
    preparing: Vec<Step>,
    device: Device,
    runner: OnceLock<Result<Runner, RunError>>,
    runs: Mutex<VecDeque<(StepsKey, Ran)>>,
}

impl Engine {
    pub fn new(plan: Plan, project: &Project) -> Self {
        let preparing = plan.prepare.into_iter().filter(|it| it.is_on).map(|it| it.step);
        let (preparing, input) = (preparing.collect(), plan.input);
        let tools = project.tools.clone();
        Self {
            good: project.launch.good.as_ref().map(|(_, good)| {
                workload::specialize_where_present(good, &project.launch.options.run)
                    .unwrap_or_else(|_| good.clone())
            }),
            replayed: project.launch.real.as_ref().and_then(|real| real.shader.clone()),
            debug_cure: Arc::default(),
            snapshots: Arc::new(Snapshots::new(input.clone(), tools.clone())),
            validator: Arc::new(Validator::new(&input, tools.clone())),
            settings: project.launch.run_settings(),
            device: project.launch.device.clone(),
            runner: OnceLock::new(),
            runs: Mutex::default(),
            preparing,
            input,
            tools,
        }
    }

    /// The same modules, with other inputs.
    pub fn with_settings(&self, settings: RunSettings) -> Self {
        Self {
            input: self.input.clone(),
            good: self.good.clone(),
            replayed: self.replayed.clone(),
            snapshots: self.snapshots.clone(),
            tools: self.tools.clone(),
            validator: self.validator.clone(),
            debug_cure: self.debug_cure.clone(),
            preparing: self.preparing.clone(),
            device: self.device.clone(),
            runner: OnceLock::new(),
            runs: Mutex::default(),
            settings,
        }
    }

    /// The good build is what the input, and every total, is compared with.
    pub fn good_for(&self, scene_key: SceneKey) -> Option<&Module> {
        if scene_key.is_total || scene_key.count == 0 { self.good.as_ref() } else { None }
    }

    pub fn runner(&self) -> Result<&Runner, RunError> {
        let make = || {
            // A command runs only as part of the chain, once the user has allowed it.
            let is_due = |step: &&Step| step.command().is_none();
            let steps = &self.preparing[..self.preparing.iter().take_while(is_due).count()];
            let prepared = || match self.snapshots.after(steps) {
                Ok(prepared) => Ok(prepared.module.clone()),
                Err(failure) => Err(RunError::Refused(failure.to_string())),
            };
            let skip_unmatched = self.tools.settings.skip_unmatched;
            let settings = &RunSettings { skip_unmatched, ..self.settings.clone() };
            with_inputs_from(&self.input, prepared, settings, |it| {
                Runner::new(it, settings, settings.seed.unwrap_or(0))
            })
        };
        self.runner.get_or_init(make).as_ref().map_err(RunError::clone)
    }

    /// The ids of the code by which a replay reads its log and writes its results.
    pub fn added_ids(&self) -> Range<Id> {
        self.replayed.as_ref().map_or(Id::INVALID..Id::INVALID, |shader| {
            Id(shader.header.bound)..Id(self.input.header.bound)
        })
    }

    pub fn tolerance(&self) -> Tolerance {
        self.settings.tolerance.unwrap_or_default()
    }

    /// Known as soon as the input's validity is.
    pub fn debug_cure(&self) -> Option<&Step> {
        self.debug_cure.get()?.as_ref()
    }

    /// Names and lines stay if they can.
    fn find_debug_cure(&self) -> Option<Step> {
        let innocent = DebugPart::ALL.into_iter().filter(|&it| it != DebugPart::DebugInfo);
        let edits = [innocent.collect(), Vec::new()].map(|keep| CodeEdit::StripDebug(Keep(keep)));
        let cures = |edit: &CodeEdit| {
            edit.edited(&self.input).is_ok_and(|module| self.validator.describe(&module).is_valid())
        };
        edits.into_iter().find(cures).map(Step::Code)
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
        let validity = match self.module(chain, count) {
            Ok(module) => self.validator.describe(&module),
            Err(error) => Validity::Unchecked { reason: error.to_string() },
        };
        if count == 0 && validity.error().is_some() {
            self.debug_cure.get_or_init(|| self.find_debug_cure());
        }
        validity
    }

    /// Runs both sides of a scene, and compares them.
    pub fn run(&self, chain: &Chain, scene_key: SceneKey) -> StepOutput {
        self.compare(chain, scene_key).unwrap_or_else(|error| StepOutput {
            effect: Effect::Failed(error),
            setup: String::new(),
            pictures: Vec::new(),
            comparison: Comparison::default(),
            items: Vec::new(),
            doubts: Vec::new(),
        })
    }

    fn compare(&self, chain: &Chain, scene_key: SceneKey) -> Result<StepOutput, RunError> {
        let (runner, count, good) = (self.runner()?, scene_key.count, self.good_for(scene_key));
        let earlier = if scene_key.is_total { 0 } else { count.saturating_sub(1) };
        let after = self.ran(chain, count, runner)?;
        let before = match good {
            Some(good) => runner.run(good, &self.device, self.limits()).map(Arc::new),
            None => self.ran(chain, earlier, runner),
        };
        let check = before
            .as_ref()
            .map_err(RunError::clone)
            .and_then(|it| it.compare(&after, self.limits()));
        let comparison = check.iter().find_map(|it| it.comparison().cloned()).unwrap_or_default();
        let effect = if earlier == count && good.is_none() || check.is_err() {
            Effect::Ran
        } else if comparison.is_same() && !matches!(check, Ok(run::Check::Differs(_))) {
            Effect::Same
        } else {
            Effect::Differs
        };
        let doubts = match &check {
            Ok(check) => check.doubts().iter().map(ToString::to_string).collect(),
            Err(error) => vec![format!("before this step: {error}")],
        };
        Ok(StepOutput {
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
