//! Finds the invocations that do something else in the bad build, earliest first.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpreter::{Step, Tracer};
use crate::ir::spirv::Op;
use crate::ir::{IdMap, Index, Instruction, Module};
use crate::locate::dataflow::{Place, Places, Shapes, Value};

/// About 100 MB. Later effects are not looked at.
const MOST_EFFECTS: usize = 1 << 20;

pub type Invocation = [u32; 3];

/// What each invocation stored where others can see it, with the time of each store.
pub struct Effects<'a> {
    module: &'a Module,
    index: Index<'a>,
    shapes: Shapes<'a>,
    places: Places,
    /// The values that some instruction shows outside, with its opcode.
    shown: IdMap<u16>,
    seen: FxHashMap<(Invocation, Place), Vec<(usize, Value)>>,
    count: usize,
}

impl<'a> Effects<'a> {
    pub fn new(module: &'a Module) -> Self {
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
        Self { module, index, shapes, places, shown, seen: FxHashMap::default(), count: 0 }
    }

    /// Those that stored a forbidden value come first, then those that did more or less than they
    /// should, then those whose values merely moved.
    pub fn differing(&self, bad: &Self) -> Vec<Invocation> {
        let mut ranks = FxHashMap::<Invocation, (u8, usize)>::default();
        let mut rank = |invocation, rank| {
            let known = ranks.entry(invocation).or_insert(rank);
            *known = rank.min(*known);
        };
        for (key @ (invocation, _), own) in &self.seen {
            let Some(other) = bad.seen.get(key) else {
                own.first()
                    .filter(|_| !bad.is_done())
                    .inspect(|(time, _)| rank(*invocation, (1, *time)));
                continue;
            };
            // A pass may drop a store that is overwritten, so then only the last ones compare.
            let compared = if own.len() == other.len() { own.len() } else { 1 };
            for ((time, good), (_, bad)) in own.iter().rev().zip(other.iter().rev()).take(compared)
            {
                if good.is_far_from(bad) {
                    rank(*invocation, (if good.forbids(bad) { 0 } else { 2 }, *time));
                }
            }
        }
        for (key @ (invocation, _), extra) in &bad.seen {
            if let Some((time, _)) =
                extra.first().filter(|_| !self.seen.contains_key(key) && !self.is_done())
            {
                rank(*invocation, (1, *time));
            }
        }
        // One that reads outside an image, as at its edge, shows little of what went wrong.
        let is_spoilt = |values: &[(usize, Value)]| values.iter().any(|(_, it)| it.is_undefined());
        let spoilt =
            FxHashSet::from_iter(self.seen.iter().filter(|it| is_spoilt(it.1)).map(|it| it.0.0));
        let order =
            |(invocation, (kind, time))| ((kind, spoilt.contains(&invocation), time), invocation);
        let mut ranked = Vec::from_iter(ranks.into_iter().map(order));
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, invocation)| invocation).collect()
    }

    fn record(&mut self, invocation: Invocation, place: Place, value: Value) {
        self.seen.entry((invocation, place)).or_default().push((self.count, value));
        self.count += 1;
    }
}

impl Tracer for Effects<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.is(Op::Store)
            || Places::shows_operands(instruction)
            || instruction.result().is_some_and(|id| self.shown.contains_key(&id))
    }

    fn follows(&self, _: Invocation) -> bool {
        true
    }

    fn step(&mut self, step: &mut Step) {
        let Some(instruction) = self.module.at(step.site()) else {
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
        self.count > MOST_EFFECTS
    }
}
