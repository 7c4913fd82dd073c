//! Gives equal numbers to equal values in the two runs, and finds the steps that only one run has.

use std::cell::OnceCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::steps::{Role, inputs_of, is_commutative, operation_of, role_of, works_by_component};
use crate::ir::spirv::Op;
use crate::ir::{Function, Instruction, ScalarKind, Site, SourceMap};
use crate::trace::{Cell, Moment, Recording, Value};

/// Both builds run on one interpreter, so only a rearranged expression rounds differently. This
/// many units in the last place allow for a few dozen rearranged operations, or a few of a half.
const SINGLE_ULPS: f64 = 32.0;
const HALF_ULPS: f64 = 2.0;

/// Equal for values that are the same, and for steps that do the same to the same values.
pub type Number = u64;

fn hash(parts: impl Hash) -> Number {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(parts)
}

/// Signedness is left out, since it is only a hint. All undefined values are alike.
fn number_of_value(value: Value) -> Number {
    let kind = match value.kind {
        ScalarKind::Integer { width, .. } => ScalarKind::Integer { width, is_signed: false },
        other => other,
    };
    hash((kind, if value.is_undefined() { None } else { Some(value.bits) }))
}

/// One recording, with a number for each scalar.
pub struct NumberedRun<'a> {
    pub recording: &'a Recording,
    numbers: Vec<Number>,
    /// What each scalar of each step does, in the order of the steps. A step without scalars that
    /// is seen outside counts as one scalar.
    pub(super) acts: Vec<Act>,
    /// By moment, whether the other run lacks something that the step does.
    unpaired: Vec<bool>,
    /// By cell, whether the other run lacks the computation or the load that gave it.
    unpaired_cells: Vec<bool>,
    /// For each function, the source line of each instruction.
    lines: OnceCell<Vec<Vec<Option<u32>>>>,
}

#[derive(Clone, Copy)]
pub(super) struct Act {
    pub moment: Moment,
    pub lane: u32,
    pub key: Number,
    pub is_paired: bool,
}

impl<'a> NumberedRun<'a> {
    /// `number_for` says what number a scalar gets, from its value and the key of its act.
    fn numbered(
        recording: &'a Recording,
        mut number_for: impl FnMut(Value, &mut Act, bool) -> Number,
    ) -> Self {
        let mut run = Self {
            recording,
            numbers: Vec::with_capacity(recording.cell_count() as usize),
            acts: Vec::new(),
            unpaired: vec![false; recording.span().end as usize],
            unpaired_cells: vec![false; recording.cell_count() as usize],
            lines: OnceCell::new(),
        };
        // A geometry shader stores to the same outputs again for each vertex that it emits.
        let mut vertices_emitted = 0_u32;
        for moment in 0..recording.span().end {
            let role = role_of(recording, moment);
            if role == Role::Effect {
                run.acts.push(run.act(moment, 0, None));
                let op = recording.instruction(moment).map(Instruction::op);
                vertices_emitted +=
                    u32::from(matches!(op, Some(Op::EmitVertex | Op::EmitStreamVertex)));
            }
            for (lane, cell) in recording.cells(moment).enumerate() {
                let value = recording.value(cell);
                let copied = recording.source(cell).map(|source| run.number(source));
                let number = match (role, copied) {
                    (Role::Computation, _) | (Role::Input, None) => {
                        let mut act = run.act(moment, lane, Some(cell));
                        let instruction = recording.instruction(moment);
                        let is_pure = instruction.is_some_and(|own| own.effects().is_pure());
                        let number = number_for(value, &mut act, is_pure);
                        run.acts.push(act);
                        // There are only two Booleans, so one is known by how it was computed.
                        if value.kind == ScalarKind::Bool {
                            hash((act.key, value.bits))
                        } else {
                            number
                        }
                    }
                    _ => copied.unwrap_or_else(|| number_of_value(value)),
                };
                run.numbers.push(number);
                if matches!(role, Role::Output | Role::Decision) {
                    let mut act = run.act(moment, lane, Some(cell));
                    if role == Role::Output {
                        act.key = hash((act.key, vertices_emitted));
                    }
                    run.acts.push(act);
                }
            }
        }
        run
    }

    /// The operands of one scalar of a step, as numbers. A place in memory counts as an operand.
    pub(super) fn operand_numbers(&self, moment: Moment, lane: usize) -> SmallVec<[Number; 4]> {
        let inputs = inputs_of(self.recording, moment, lane);
        let mut numbers = SmallVec::from_iter(inputs.into_iter().map(|cell| self.number(cell)));
        let cell = self.recording.cells(moment).nth(lane);
        numbers.extend(cell.and_then(|cell| self.recording.location(cell)).map(hash));
        numbers
    }

    fn act(&self, moment: Moment, lane: usize, cell: Option<Cell>) -> Act {
        let recording = self.recording;
        let has_place = cell.is_some_and(|cell| recording.location(cell).is_some());
        let own_lane = if has_place || works_by_component(recording, moment) { 0 } else { lane };
        let instruction = recording.instruction(moment);
        let mut operands = self.operand_numbers(moment, lane);
        if instruction.is_some_and(is_commutative) {
            operands.sort_unstable();
        }
        let key = hash((instruction.map(operation_of), own_lane, operands));
        Act { moment, lane: lane as u32, key, is_paired: true }
    }

    pub(super) fn counts(&self) -> FxHashMap<Number, usize> {
        let mut counts = FxHashMap::default();
        for act in &self.acts {
            *counts.entry(act.key).or_default() += 1;
        }
        counts
    }

    fn mark_unpaired(&mut self, is_paired: impl Fn(&Act) -> bool) {
        for act in &mut self.acts {
            act.is_paired &= is_paired(act);
            if !act.is_paired {
                self.unpaired[act.moment as usize] = true;
                if let Some(cell) = self.recording.cells(act.moment).nth(act.lane as usize) {
                    self.unpaired_cells[cell as usize] = true;
                }
            }
        }
    }

    pub fn number(&self, cell: Cell) -> Number {
        self.numbers[cell as usize]
    }

    pub fn line(&self, site: Site) -> Option<u32> {
        let lines = self.lines.get_or_init(|| {
            let sources = SourceMap::of(&self.recording.module);
            let lines_of = |function: &Function| {
                let positions = sources.positions(function).into_iter();
                positions.map(|position| Some(sources.line(position?)?.line)).collect()
            };
            self.recording.module.functions.iter().map(|function| lines_of(function)).collect()
        });
        *lines.get(site.function? as usize)?.get(site.index as usize)?
    }

    pub fn is_unpaired(&self, moment: Moment) -> bool {
        self.unpaired[moment as usize]
    }

    pub fn is_unpaired_cell(&self, cell: Cell) -> bool {
        self.unpaired_cells[cell as usize]
    }

    /// Where a scalar was computed or came in, at the far end of any copies.
    pub fn origin(&self, cell: Cell) -> Cell {
        self.recording.copies(cell).last().unwrap_or(cell)
    }

    pub fn origin_role(&self, cell: Cell) -> Role {
        role_of(self.recording, self.recording.moment_of(self.origin(cell)))
    }

    /// Whether a scalar is computed from anything that an optimiser cannot know.
    pub fn depends_on_inputs(&self, cell: Cell) -> bool {
        let (mut pending, mut seen) = (vec![cell], FxHashSet::default());
        while let Some(cell) = pending.pop() {
            let step = self.recording.moment_of(self.origin(cell));
            if role_of(self.recording, step) == Role::Input {
                return true;
            }
            if seen.insert(step) {
                let operands = self.recording.operands(step).iter();
                pending.extend(operands.flat_map(|&operand| self.recording.cells(operand)));
            }
        }
        false
    }

    /// The steps of some roles that the other run lacks, in their order.
    pub fn unpaired_steps(&self, roles: &'static [Role]) -> impl Iterator<Item = Moment> + '_ {
        self.recording.span().filter(move |&moment| {
            self.is_unpaired(moment) && roles.contains(&role_of(self.recording, moment))
        })
    }
}

/// The values that the good run computed.
struct KnownValues {
    numbers: FxHashSet<Number>,
    /// Those of its constants.
    constants: FxHashSet<Number>,
    /// The defined floats, in rising order.
    floats: Vec<(f64, Number)>,
}

impl KnownValues {
    fn of(run: &NumberedRun) -> Self {
        let constants = run.recording.cells(run.recording.span().start).start as usize;
        let constants = run.numbers[..constants].iter().copied().collect();
        let mut known = Self { numbers: FxHashSet::default(), constants, floats: Vec::new() };
        for (cell, &number) in (0..).zip(&run.numbers) {
            let value = run.recording.value(cell);
            if known.numbers.insert(number)
                && !value.is_undefined()
                && let Some(float) = value.float()
                && float.is_finite()
            {
                known.floats.push((float, number));
            }
        }
        known.floats.sort_by(|one, other| one.0.total_cmp(&other.0));
        known
    }

    /// The number of the same value, or of a float that differs only by rounding.
    fn find(&self, value: Value) -> Option<Number> {
        let exact = number_of_value(value);
        if self.numbers.contains(&exact) {
            return Some(exact);
        }
        if value.is_undefined() {
            return None;
        }
        let float = value.float()?;
        let rounding = match value.kind {
            ScalarKind::Float { width: 16 } => HALF_ULPS * f64::from(half::f16::EPSILON),
            _ => SINGLE_ULPS * f64::from(f32::EPSILON),
        };
        let above = self.floats.partition_point(|(known, _)| *known < float);
        let neighbours = &self.floats[above.saturating_sub(1)..self.floats.len().min(above + 1)];
        let distance = |known: f64| (known - float).abs();
        let nearest = neighbours.iter().min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)))?;
        let is_near = distance(nearest.0) <= rounding * nearest.0.abs();
        if is_near { Some(nearest.1) } else { None }
    }
}

pub struct Alignment<'a> {
    pub good: NumberedRun<'a>,
    pub bad: NumberedRun<'a>,
    known: KnownValues,
    /// The results of the steps that only the good run has.
    unpaired_results: FxHashSet<Number>,
}

impl<'a> Alignment<'a> {
    /// Both modules must give the same ids to the same variables.
    pub fn of(good: &'a Recording, bad: &'a Recording) -> Self {
        let mut results = FxHashMap::<Number, Number>::default();
        let mut good = NumberedRun::numbered(good, |value, act, _| {
            let number = number_of_value(value);
            results.entry(act.key).or_insert(number);
            number
        });
        let known = KnownValues::of(&good);
        let mut bad =
            NumberedRun::numbered(bad, |value, act, is_pure| match results.get(&act.key) {
                Some(&number) if is_pure => number,
                // What comes from memory or from other invocations may differ under the same key.
                _ => known.find(value).unwrap_or_else(|| {
                    act.is_paired = value.kind == ScalarKind::Bool;
                    number_of_value(value)
                }),
            });
        let (good_counts, bad_counts) = (good.counts(), bad.counts());
        // An optimiser computes a value once for all its uses, but it cannot merge two barriers or
        // two branches that are alike. If the bad run has fewer, any of them may be missing.
        let recording = good.recording;
        good.mark_unpaired(|act| {
            let counts_each = recording.instruction(act.moment).is_some_and(|instruction| {
                instruction.is_terminator() || instruction.effects().is_visible_outside
            });
            let needed = if counts_each { good_counts[&act.key] } else { 1 };
            bad_counts.get(&act.key).is_some_and(|&count| count >= needed)
        });
        bad.mark_unpaired(|act| good_counts.contains_key(&act.key));
        let unpaired = (0..recording.cell_count()).filter(|&cell| good.is_unpaired_cell(cell));
        let unpaired_results = unpaired.map(|cell| good.number(cell)).collect();
        Self { good, bad, known, unpaired_results }
    }

    /// Whether the good run has a scalar of the bad run too, or could have had it for nothing.
    pub fn is_known(&self, bad_cell: Cell) -> bool {
        self.known.numbers.contains(&self.bad.number(bad_cell))
            || self.bad.recording.value(bad_cell).kind == ScalarKind::Bool
            || !matches!(self.bad.origin_role(bad_cell), Role::Computation | Role::Input)
    }

    /// Whether either run has an output or an effect that the other lacks.
    pub fn have_other_effects(&self) -> bool {
        let shown = &[Role::Output, Role::Effect];
        self.good.unpaired_steps(shown).chain(self.bad.unpaired_steps(shown)).next().is_some()
    }

    pub fn are_same(&self, good_cell: Cell, bad_cell: Cell) -> bool {
        self.good.number(good_cell) == self.bad.number(bad_cell)
    }

    /// Whether a scalar of the bad run is a computed float. Two of those are not equal by chance, as
    /// small integers are, and as the bounds are to which a shader clamps.
    pub(super) fn is_distinctive(&self, bad_cell: Cell) -> bool {
        let value = self.bad.recording.value(bad_cell);
        !value.is_undefined()
            && value.float().is_some_and(f64::is_normal)
            && !self.known.constants.contains(&self.bad.number(bad_cell))
    }

    /// Whether the runs agree again at a scalar of the bad run: the good run gets the same float in
    /// another way, so the two steps end a rewritten expression.
    pub(super) fn agrees_again_at(&self, bad_cell: Cell) -> bool {
        self.is_distinctive(bad_cell) && self.unpaired_results.contains(&self.bad.number(bad_cell))
    }
}
