//! Turns the steps of one invocation into a recording.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::control::Control;
use super::copies::source_of;
use super::invocation::Invocation;
use super::recording::{Cell, Contents, Execution, Moment, NONE, Recording};
use super::run::run_traced;
use super::value::Value;
use crate::host::wording::counted;
use crate::interpreter::{Config, Determinacy, Location, Step, Tracer};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Index, Instruction, Module, ScalarKind, ScalarType};
use crate::run::Limits;
use crate::workload::{Inputs, Result, RunError};

/// A recording ends at whichever of these it reaches first. Each stands for 50 to 100 MB.
const MOST_STEPS: usize = 2_000_000;
const MOST_CELLS: usize = 4_000_000;
const MOST_LOCATIONS: usize = 1_000_000;

/// The last write to a place in memory.
#[derive(Clone, Copy)]
enum Write {
    Store(Cell),
    /// What an atomic leaves behind is not among its scalars.
    Atomic(Moment),
}

struct Recorder<'a> {
    module: &'a Module,
    /// For each slot, the scalars that it gives, stores, returns or branches on.
    shapes: Vec<&'a [ScalarType]>,
    recording: Recording,
    control: Control,
    /// The latest step that gave each id.
    latest: IdMap<Moment>,
    /// The phis of a block all read what was there before the first of them.
    pending_phis: Vec<(Id, Moment)>,
    location_numbers: FxHashMap<Location, u32>,
    /// By location number.
    writes: Vec<Option<Write>>,
}

fn shapes_by_slot(module: &Module) -> Vec<&[ScalarType]> {
    let (index, globals) = (Index::of(module), &module.globals);
    let shape = |instruction: &Instruction| {
        let type_id = match instruction.op() {
            _ if instruction.is_store() => Some(index.type_of(instruction.id(1))),
            Op::CopyMemory => globals.pointee(index.type_of(instruction.id(0))),
            Op::ReturnValue | Op::BranchConditional | Op::Switch => {
                Some(index.type_of(instruction.id(0)))
            }
            _ => instruction.result_type(),
        };
        type_id.map_or(&[][..], |type_id| globals.scalars(type_id))
    };
    module.sites().map(|(_, instruction)| shape(instruction)).collect()
}

impl Recorder<'_> {
    fn operands_of(&self, instruction: &Instruction, step: &Step) -> SmallVec<[Moment; 4]> {
        let mut operands = SmallVec::new();
        let mut add = |id: Id| operands.extend(self.latest.get(&id).copied());
        match instruction.op() {
            _ if step.site.function.is_none() => {}
            Op::Phi => {
                let parent = self.control.came_from().map(|(block, _)| block);
                let mut pairs = instruction.ids().as_chunks().0.iter();
                if let Some(&[value, _]) = pairs.find(|[_, block]| Some(*block) == parent) {
                    add(value);
                }
            }
            Op::FunctionParameter => {
                let position = self.module.function_at(step.site).and_then(|function| {
                    function.parameters().position(|parameter| parameter == instruction)
                });
                if let (Some(position), Some(call)) = (position, self.control.call(self.module)) {
                    add(call.id(1 + position));
                }
            }
            Op::FunctionCall => operands.extend(self.now().checked_sub(1)),
            _ => instruction.for_each_use(add),
        }
        operands
    }

    fn now(&self) -> Moment {
        self.recording.steps.len() as Moment
    }

    fn number_of(&mut self, location: Location) -> u32 {
        *self.location_numbers.entry(location).or_insert_with(|| {
            self.recording.locations.push(location);
            self.writes.push(None);
            self.writes.len() as u32 - 1
        })
    }

    /// Adds the scalars of the step that was just added.
    fn add_cells(&mut self, instruction: &Instruction, step: &Step, operands: &[Moment]) {
        let Some(execution) = self.recording.steps.last() else { return };
        let shape = self.shapes[execution.slot as usize];
        if shape.iter().any(|scalar| scalar.kind == ScalarKind::Opaque) {
            return;
        }
        // The interpreter gives an OpUndef no scalars until something uses it.
        if instruction.is(Op::Undef) {
            self.recording.cells.extend(shape.iter().map(|scalar| Contents {
                bits: 0,
                kind: scalar.kind,
                determinacy: Determinacy::Undefined,
                source: NONE,
                location: NONE,
            }));
            return;
        }
        if shape.len() != step.scalars.len() {
            return;
        }
        let is_store = instruction.is_store() || instruction.is(Op::CopyMemory);
        for (lane, (traced, scalar)) in step.scalars.iter().zip(shape).enumerate() {
            let Value { kind, bits, determinacy } = Value::new(traced, scalar.kind);
            let location = step.locations.get(lane).map_or(NONE, |&place| self.number_of(place));
            let mut source = source_of(&self.recording, instruction, operands, lane);
            if let Some(write) = self.writes.get_mut(location as usize) {
                match *write {
                    _ if is_store => *write = Some(Write::Store(self.recording.cell_count())),
                    Some(Write::Store(stored)) => source = Some(stored),
                    Some(Write::Atomic(moment)) if lane == 0 => {
                        self.recording.operands.push(moment);
                    }
                    _ => {}
                }
            }
            // Another invocation may have stored there since.
            let source = source.filter(|&cell| self.recording.value(cell).bits == bits);
            let source = source.unwrap_or(NONE);
            self.recording.cells.push(Contents { bits, kind, determinacy, source, location });
        }
    }
}

impl Tracer for Recorder<'_> {
    fn wants(&self, _: &Instruction) -> bool {
        true
    }

    fn follows(&self, invocation: [u32; 3]) -> bool {
        invocation == self.recording.invocation.0
    }

    fn step(&mut self, step: &mut Step) {
        let (Some(instruction), Some(slot), false) =
            (self.module.at(step.site), self.recording.slots.slot(step.site), self.is_done())
        else {
            return;
        };
        self.control.enter(self.module, step.site, instruction);
        let guard = if instruction.is(Op::Phi) {
            self.control.came_from().and_then(|(_, guard)| guard)
        } else {
            self.latest.extend(self.pending_phis.drain(..));
            self.control.guard()
        };
        let moment = self.now();
        let operands = self.operands_of(instruction, step);
        self.recording.steps.push(Execution {
            slot: slot as u32,
            first_cell: self.recording.cell_count(),
            first_operand: self.recording.operands.len() as u32,
            guard: guard.unwrap_or(NONE),
        });
        self.recording.operands.extend_from_slice(&operands);
        self.add_cells(instruction, step, &operands);

        match (instruction.op(), instruction.result()) {
            (Op::BranchConditional | Op::Switch, _) => self.control.branch(moment),
            (Op::Return | Op::ReturnValue, _) => self.control.leave(),
            (Op::Label, _) | (_, None) => {}
            (Op::Phi, Some(id)) => self.pending_phis.push((id, moment)),
            (_, Some(id)) => _ = self.latest.insert(id, moment),
        }
        if instruction.is_atomic() && !instruction.is(Op::AtomicLoad) {
            for &location in step.locations {
                let number = self.number_of(location);
                self.writes[number as usize] = Some(Write::Atomic(moment));
            }
        }
    }

    fn is_done(&self) -> bool {
        self.recording.steps.len() >= MOST_STEPS
            || self.recording.cells.len() >= MOST_CELLS
            || self.recording.locations.len() >= MOST_LOCATIONS
    }
}

/// Records one invocation of a whole run. A shader that never ends still gives its first steps.
pub fn record(
    module: &Module,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Recording> {
    invocation.check(inputs.work().launch).map_err(RunError::Settings)?;
    record_with(module, inputs, invocation, &Config::new(limits.timeout, limits.cancel))
}

/// The same, for a run with other limits or fewer invocations.
pub fn record_with(
    module: &Module,
    inputs: &Inputs,
    invocation: Invocation,
    config: &Config,
) -> Result<Recording> {
    let mut recorder = Recorder {
        module,
        shapes: shapes_by_slot(module),
        recording: Recording::empty(module, invocation),
        control: Control::default(),
        latest: IdMap::default(),
        pending_phis: Vec::new(),
        location_numbers: FxHashMap::default(),
        writes: Vec::new(),
    };
    let ended = run_traced(module, inputs, config, &mut recorder)?;
    let is_full = recorder.is_done();
    let mut recording = recorder.recording;
    match ended {
        Ok(interpretation) => {
            recording.undefined = interpretation.undefined;
            if is_full {
                let steps = counted(recording.steps.len(), "step");
                recording.cut_short = Some(format!("only its first {steps} are kept"));
            }
        }
        Err(stopped) => {
            recording.cut_short = Some(stopped.reason.to_string());
            recording.undefined = stopped.undefined;
        }
    }
    recording.index();
    Ok(recording)
}
