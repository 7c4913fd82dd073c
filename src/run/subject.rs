//! A module with its work and inputs, and what the interpreter has said of it so far.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::limits::Limits;
use crate::interpreter::{self, Config, Interpretation, StopReason, Stopped, Subgroups};
use crate::ir::Module;
use crate::workload::{
    DeviceInfo, FaultKind, Inputs, Result, Robustness, RunError, SubgroupSizes, Work, refused,
};

/// A driver's timeout says little about the time that the interpreter needs to advise on its run.
const ADVICE_TIMEOUT: Duration = Duration::from_secs(30);

/// A variant that takes this many times the steps of the original counts as endless.
const SLOWDOWN: u64 = 256;
const LEAST_STEPS: u64 = 1 << 18;

/// What a device has said of the choices that the specification leaves to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    subgroup_sizes: SubgroupSizes,
    sub_texel_bits: Option<u32>,
    robustness: Robustness,
}

impl Choices {
    pub fn of(device: &DeviceInfo) -> Self {
        let &DeviceInfo { subgroup_sizes, sub_texel_bits, robustness, .. } = device;
        Self { subgroup_sizes, sub_texel_bits, robustness }
    }

    pub fn without_robustness(self) -> Self {
        Self { robustness: Robustness::default(), ..self }
    }

    fn config(self, limits: Limits<'_>) -> Config<'_> {
        Config {
            subgroups: Subgroups::Among(self.subgroup_sizes),
            sub_texel_bits: self.sub_texel_bits,
            robustness: self.robustness,
            ..Config::new(limits.timeout, limits.cancel)
        }
    }
}

/// Stands for one ordinary device, so that a shader need be run only once.
pub fn ordinary_config(limits: Limits<'_>) -> Config<'_> {
    Config { sub_texel_bits: Some(8), ..Config::new(limits.timeout, limits.cancel) }.on_one_device()
}

/// What every variant of a module shares.
#[derive(Debug)]
pub struct Shared {
    pub inputs: Inputs,
    /// Whether the interpreter has run out of time on these inputs, and would again.
    is_too_slow: AtomicBool,
    original: Module,
    /// How much of the budget the original took, once it has been interpreted to its end.
    steps: OnceLock<u64>,
}

impl Shared {
    pub fn new(original: &Module, inputs: Inputs) -> Self {
        Self {
            inputs,
            is_too_slow: false.into(),
            original: original.clone(),
            steps: OnceLock::new(),
        }
    }

    pub fn is_known_to_end(&self) -> bool {
        self.steps.get().is_some()
    }

    /// A stub can make a loop endless, which the whole budget takes a minute to show.
    fn step_budget(&self) -> u64 {
        let for_variant =
            |steps: &u64| steps.saturating_mul(SLOWDOWN).clamp(LEAST_STEPS, Config::STEP_BUDGET);
        self.steps.get().map_or(Config::STEP_BUDGET, for_variant)
    }
}

type Interpreted = Result<Arc<Interpretation>, StopReason>;

pub struct RunSubject {
    pub module: Module,
    pub work: Work,
    shared: Arc<Shared>,
    interpreted: Mutex<Vec<(Choices, Interpreted)>>,
}

impl RunSubject {
    pub fn new(module: &Module, shared: &Arc<Shared>) -> Result<Self> {
        let work = shared.inputs.work_for(module)?;
        Ok(Self {
            module: module.clone(),
            work,
            shared: shared.clone(),
            interpreted: Mutex::default(),
        })
    }

    pub fn inputs(&self) -> &Inputs {
        &self.shared.inputs
    }

    /// Once for each set of choices; other threads wait for the first.
    pub fn interpret(&self, choices: Choices, limits: Limits<'_>) -> Interpreted {
        let mut known = self.interpreted.lock();
        if let Some((_, interpreted)) = known.iter().find(|(it, _)| *it == choices) {
            return interpreted.clone();
        }
        let config = Config { step_budget: self.shared.step_budget(), ..choices.config(limits) };
        let interpreted =
            interpreter::interpret(&self.module, &self.work, &self.inputs().items, &config);
        if self.module == self.shared.original
            && let Some(ended) = interpreted.as_ref().ok()
        {
            self.shared.steps.get_or_init(|| ended.budget_needed);
        }
        let interpreted = interpreted.map(Arc::new).map_err(|Stopped { reason, .. }| reason);
        if !matches!(interpreted, Err(StopReason::Cancelled | StopReason::TimedOut(_))) {
            known.push((choices, interpreted.clone()));
        }
        interpreted
    }

    /// Under these choices if it has been interpreted under them, or else under any.
    pub fn known(&self, choices: Choices) -> Option<Arc<Interpretation>> {
        let known = self.interpreted.lock();
        let ended = known.iter().filter_map(|(own, it)| Some((*own == choices, it.clone().ok()?)));
        ended.max_by_key(|&(is_exact, _)| is_exact).map(|(_, it)| it)
    }

    /// What is allowed of another module that the interpreter runs too.
    pub fn beside(&self, other: &Self, limits: Limits<'_>) -> Result<Option<Interpretation>> {
        let config = Config::new(limits.timeout.max(ADVICE_TIMEOUT), limits.cancel);
        match interpreter::interpret_beside(
            &self.module,
            &other.module,
            &self.work,
            &self.inputs().items,
            &config,
        ) {
            Err(Stopped { reason: StopReason::Cancelled, .. }) => Err(RunError::Cancelled),
            interpreted => Ok(interpreted.ok()),
        }
    }

    /// This module and another, with the undefined results that they share pinned to one value.
    pub fn pinned_with(
        &self,
        other: &Self,
        stand_in: f64,
        limits: Limits<'_>,
    ) -> Result<Option<[Interpretation; 2]>> {
        let config = Config {
            step_budget: self.shared.step_budget(),
            ..Config::new(limits.timeout.max(ADVICE_TIMEOUT), limits.cancel)
        };
        let sides = [self, other].map(|side| (&side.module, &side.work));
        match interpreter::interpret_pinned(sides, &self.inputs().items, &config, stand_in) {
            Err(Stopped { reason: StopReason::Cancelled, .. }) => Err(RunError::Cancelled),
            interpreted => Ok(interpreted.ok().flatten()),
        }
    }

    /// What the specification allows, or else why the interpreter cannot tell.
    pub fn allowed_results(&self, choices: Choices, limits: Limits<'_>) -> Result<Interpreted> {
        if self.shared.is_too_slow.load(Ordering::Relaxed) {
            let known = self.interpreted.lock().iter().find(|(it, _)| *it == choices).cloned();
            let too_slow =
                || Err(StopReason::TimedOut("the interpreter takes too long".to_owned()));
            return Ok(known.map_or_else(too_slow, |(_, interpreted)| interpreted));
        }
        let allowed = self
            .interpret(choices, Limits { timeout: limits.timeout.max(ADVICE_TIMEOUT), ..limits });
        match allowed {
            Err(StopReason::Cancelled) => return Err(RunError::Cancelled),
            Err(StopReason::TimedOut(_)) => self.shared.is_too_slow.store(true, Ordering::Relaxed),
            _ => {}
        }
        Ok(allowed)
    }
}

pub fn error_of(reason: StopReason) -> RunError {
    match reason {
        StopReason::Refused(message) => refused(message),
        StopReason::WildAddress(message) => {
            refused(format!("{message}; give it real memory through bisect's --test"))
        }
        StopReason::Endless(message) | StopReason::TimedOut(message) => {
            RunError::fault(FaultKind::RunHang, message)
        }
        StopReason::Cancelled => RunError::Cancelled,
    }
}
