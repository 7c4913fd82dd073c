//! Runs a shader on the interpreter, and keeps what one invocation does.

use rustc_hash::FxHashMap;

use super::invocation::Invocation;
use super::reading::{Component, MOST_SCALARS, ScalarReading, components_by_type};
use super::recording::{Execution, Loaded, Moment, Recording, Slots};
use crate::host::wording::counted;
use crate::interpreter::{
    self, Config, Determinacy, Interpretation, Location, Step, StopReason, Stopped, Tracer,
};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Index, Instruction, Module, Outline};
use crate::run::Limits;
use crate::workload::{Inputs, Result, RunError, Scalar};

/// Together about 130 MB.
const MOST_STEPS: usize = 2_000_000;
const MOST_KEPT_SCALARS: usize = 6_000_000;
/// At this many places in memory, the stores so far are forgotten.
const MOST_LOCATIONS: usize = 400_000;

/// For each slot, the type of the value that it gives, stores, returns or branches on.
fn shown_types(module: &Module) -> Vec<Id> {
    let index = Index::of(module);
    let shown = |instruction: &Instruction| match instruction.op() {
        Op::Store => index.type_of(instruction.arg(1)),
        Op::CopyMemory => module.globals.pointee(index.type_of(instruction.arg(0))).unwrap_or(0),
        Op::ReturnValue | Op::BranchConditional | Op::Switch => index.type_of(instruction.arg(0)),
        _ => instruction.result_type().unwrap_or(0),
    };
    module.sites().map(|(_, instruction)| shown(instruction)).collect()
}

fn scalars_of<'a>(
    step: &'a Step,
    components: Option<&'a Vec<Component>>,
) -> impl Iterator<Item = ScalarReading> + Clone + 'a {
    let pairs = step.scalars.iter().zip(components.into_iter().flatten());
    pairs.take(MOST_SCALARS).map(|(traced, &component)| ScalarReading {
        component,
        bits: traced.bits(),
        determinacy: traced.allowed(Scalar::WORD).determinacy(),
    })
}

struct Recorder {
    recording: Recording,
    /// The latest store to each place, and what it left there, which for an atomic is not known.
    memory: FxHashMap<Location, (Moment, Option<u64>)>,
    has_forgotten_stores: bool,
}

impl Recorder {
    /// A value may have been put together by several stores. The one that is asked about is the one
    /// with a bad part, or else the latest.
    fn loaded(&self, step: &Step) -> Option<Loaded> {
        let stores = step.locations.iter().zip(step.scalars.iter()).filter_map(|(at, scalar)| {
            let &(moment, _) =
                self.memory.get(at).filter(|it| it.1.is_none_or(|bits| bits == scalar.bits()))?;
            let is_undefined = scalar.allowed(Scalar::WORD).determinacy() == Determinacy::Undefined;
            Some((is_undefined, moment))
        });
        let given = || {
            step.locations
                .first()
                .filter(|_| !self.has_forgotten_stores)
                .copied()
                .map(Loaded::Given)
        };
        stores.max().map(|(_, moment)| Loaded::Stored(moment)).or_else(given)
    }
}

impl Tracer for Recorder {
    fn wants(&self, _: &Instruction) -> bool {
        true
    }

    fn follows(&self, invocation: [u32; 3]) -> bool {
        invocation == self.recording.invocation.0
    }

    fn step(&mut self, step: &mut Step) {
        let site = step.site;
        let Some(slot) = self.recording.slots.slot(site).filter(|_| !self.is_done()) else {
            return;
        };
        let moment = self.recording.steps.len() as Moment;
        let instruction = self.recording.module.at(site);
        let is_store = instruction.is_some_and(|it| matches!(it.op(), Op::Store | Op::CopyMemory));
        let is_update = instruction.is_some_and(|it| it.is_atomic() && !it.is(Op::AtomicLoad));
        if !is_store {
            let loaded = self.loaded(step);
            self.recording.loads.extend(loaded.map(|it| (moment, it)));
        }
        if is_store || is_update {
            if self.memory.len() >= MOST_LOCATIONS {
                self.memory.clear();
                self.has_forgotten_stores = true;
            }
            let stored = step.scalars.iter().map(|it| (moment, is_store.then(|| it.bits())));
            self.memory.extend(step.locations.iter().copied().zip(stored));
        }
        let Recording { steps, bits, determinacies, components, types, .. } = &mut self.recording;
        steps.push(Execution { slot: slot as u32, first_scalar: bits.len() as u32 });
        for scalar in scalars_of(step, components.get(&types[slot])) {
            bits.push(scalar.bits);
            determinacies.push(scalar.determinacy);
        }
    }

    fn is_done(&self) -> bool {
        self.recording.steps.len() >= MOST_STEPS || self.recording.bits.len() >= MOST_KEPT_SCALARS
    }
}

/// The inner error is a run that started and did not end.
fn run(
    module: &Module,
    inputs: &Inputs,
    limits: Limits,
    tracer: &mut dyn Tracer,
) -> Result<Result<Interpretation, Stopped>> {
    let (work, config) = (inputs.work_for(module)?, Config::new(limits.timeout, limits.cancel));
    match interpreter::trace(module, &work, &inputs.items, &config, tracer) {
        Err(Stopped { reason: StopReason::Cancelled, .. }) => Err(RunError::Cancelled),
        Err(Stopped { reason: StopReason::Refused(why), .. }) => Err(RunError::Refused(why)),
        ended => Ok(ended),
    }
}

/// A shader that never ends still gives the steps up to there.
pub fn record(
    module: &Module,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Recording> {
    invocation.check(inputs.work().launch).map_err(RunError::Settings)?;
    let recording = Recording {
        module: module.clone(),
        invocation,
        undefined: Vec::new(),
        cut_short: None,
        slots: Slots::of(module),
        types: shown_types(module),
        components: components_by_type(&module.globals),
        steps: Vec::new(),
        bits: Vec::new(),
        determinacies: Vec::new(),
        loads: Vec::new(),
        moments: Vec::new(),
        moment_starts: Vec::new(),
        outlines: module.functions.iter().map(|function| Outline::of(function)).collect(),
    };
    let mut recorder =
        Recorder { recording, memory: FxHashMap::default(), has_forgotten_stores: false };
    let ended = run(module, inputs, limits, &mut recorder)?;
    let (is_full, mut recording) = (recorder.is_done(), recorder.recording);
    let kept = || format!("only its first {} are kept", counted(recording.steps.len(), "step"));
    (recording.undefined, recording.cut_short) = match ended {
        Ok(interpretation) => (interpretation.undefined, is_full.then(kept)),
        Err(stopped) => (stopped.undefined, Some(stopped.reason.to_string())),
    };
    recording.index();
    Ok(recording)
}

struct NanWatch {
    slots: Slots,
    types: Vec<Id>,
    components: IdMap<Vec<Component>>,
    found: Option<Invocation>,
}

impl Tracer for NanWatch {
    fn wants(&self, instruction: &Instruction) -> bool {
        let components = instruction.result_type().and_then(|it| self.components.get(&it));
        let is_float = |it: &Component| matches!(it, Component::Number(it) if !it.is_integer());
        components.is_some_and(|components| components.iter().any(is_float))
    }

    fn follows(&self, _: [u32; 3]) -> bool {
        self.found.is_none()
    }

    fn step(&mut self, step: &mut Step) {
        let slot = self.slots.slot(step.site);
        let components = slot.and_then(|slot| self.components.get(&self.types[slot]));
        if step.site.function.is_some() && scalars_of(step, components).any(ScalarReading::is_nan) {
            self.found = Some(Invocation(step.invocation));
        }
    }

    fn is_done(&self) -> bool {
        self.found.is_some()
    }
}

/// The first invocation in which an instruction gives a NaN.
pub fn first_nan(module: &Module, inputs: &Inputs, limits: Limits) -> Result<Option<Invocation>> {
    let (slots, components) = (Slots::of(module), components_by_type(&module.globals));
    let mut watch = NanWatch { slots, types: shown_types(module), components, found: None };
    run(module, inputs, limits, &mut watch).map(|_| watch.found)
}

/// The invocation that last stores to a bit of a resource.
pub fn writer(
    module: &Module,
    inputs: &Inputs,
    (resource, bit): (usize, u64),
    limits: Limits,
) -> Result<Option<Invocation>> {
    let (work, config) = (inputs.work_for(module)?, Config::new(limits.timeout, limits.cancel));
    let ended = interpreter::interpret(module, &work, &inputs.items, &config);
    let ended = ended.map_err(|stopped| match stopped.reason {
        StopReason::Cancelled => RunError::Cancelled,
        _ => RunError::Refused(stopped.to_string()),
    });
    Ok(ended?.writer(resource, bit).map(Invocation))
}
