//! Collects the effects of every invocation of a run.

use super::effects::{Effects, Invocation};
use crate::blame::dataflow::{Place, Places, Shapes, Value};
use crate::interpreter::{Step, Tracer};
use crate::ir::spirv::Op;
use crate::ir::{IdMap, Index, Instruction, Module};

pub struct Watcher<'a> {
    module: &'a Module,
    index: Index<'a>,
    shapes: Shapes<'a>,
    places: Places,
    /// The values that some instruction shows outside, with its opcode.
    shown: IdMap<u16>,
    /// For a mutant, those of the good build and the bad.
    models: Option<[&'a Effects; 2]>,
    pub effects: Effects,
}

impl<'a> Watcher<'a> {
    pub fn new(module: &'a Module, models: Option<[&'a Effects; 2]>) -> Self {
        let mut shown = IdMap::default();
        for instruction in module.instructions().filter(|it| Places::shows_operands(it)) {
            instruction.for_each_use(|id| {
                shown.extend(
                    module.globals.definition(id).is_none().then_some((id, instruction.opcode())),
                );
            });
        }
        let (index, shapes, places) =
            (Index::of(module), Shapes::of(&module.globals), Places::of(&module.globals));
        Self { module, index, shapes, places, shown, models, effects: Effects::default() }
    }

    fn record(&mut self, invocation: Invocation, place: Place, value: Value) {
        self.effects.record((invocation, place), value, self.models);
    }
}

impl Tracer for Watcher<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.is(Op::Store)
            || Places::shows_operands(instruction)
            || instruction.result().is_some_and(|id| self.shown.contains_key(&id))
    }

    fn follows(&self, _: Invocation) -> bool {
        true
    }

    fn step(&mut self, step: &mut Step) {
        let Some(instruction) = self.module.at(step.site) else {
            return;
        };
        if instruction.is(Op::Store)
            && step.locations.first().is_some_and(|&it| self.places.outside(it).is_some())
        {
            let shape = self.shapes.of_type(self.index.type_of(instruction.arg(1)));
            for ((traced, &kind), &location) in step.scalars.iter().zip(&*shape).zip(step.locations)
            {
                self.places.outside(location).inspect(|&place| {
                    self.record(step.invocation, place, Value::new(traced, kind))
                });
            }
        }
        if Places::shows_operands(instruction) {
            self.record(
                step.invocation,
                Place::Operand { opcode: instruction.opcode(), position: 0 },
                Value::OPAQUE,
            );
        }
        if let Some(&opcode) = instruction.result().and_then(|id| self.shown.get(&id)) {
            let shape = self.shapes.of_type(instruction.result_type().unwrap_or(0));
            for (at, (traced, &kind)) in (1..).zip(step.scalars.iter().zip(&*shape)) {
                // Coordinates and texels are told apart by their size and class.
                let position = (shape.len() as u16) << 8 | (kind.0 as u16) << 6 | at;
                self.record(
                    step.invocation,
                    Place::Operand { opcode, position },
                    Value::new(traced, kind),
                );
            }
        }
    }

    fn is_done(&self) -> bool {
        self.effects.is_cut_short
    }
}
