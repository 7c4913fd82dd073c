//! Runs the interpreter beside the logs of some invocations.
//!
//! Each invocation is given what its log took in, and what it gives out is compared with the log.
//!
//! Branches are not logged. Where rounding may send one either way, the invocation takes the way of
//! the interpreter's own value. If the log then disagrees, other ways are tried, and it counts as
//! wrong only if none of those explains it.

use super::shader::IsolatedShader;
use crate::app::log::{Bound, Destination, Length, LoggedValue, Placeholder, Role};
use crate::app::protocol::InvocationLog;
use crate::host::process::Cancel;
use crate::interpreter::{
    Allowed, Cause, Determinacy, Explanation, Reach, Reason, Step, Stopped, Traced, Tracer,
};
use crate::ir::spirv::GlslStd450Op;
use crate::ir::{ExtSet, Id, IdMap, Instruction, Module, ScalarKind, ScalarType, Site};
use crate::passes::words::{scalar_from_words, words_of};
use crate::workload::{Kind, Scalar, Tolerance, scalar_type};

/// An invocation with more than this has shown enough.
const MOST_ANOMALIES: usize = 8;
/// The other ways that are tried: each mixture of the first four branches in doubt, and each of the
/// next four alone. Bit N turns the Nth round.
const OTHER_WAYS: [u32; 19] = [1, 2, 4, 8, 16, 32, 64, 128, 3, 5, 6, 9, 10, 12, 7, 11, 13, 14, 15];
/// In one batch, so many invocations are tried on other ways. The rest stay unjudged.
const RETRIED_LANES: usize = 64;

#[derive(Clone, Copy)]
pub enum Anomaly {
    /// `is_slight` says that a rearranged expression might explain it.
    WrongValue {
        allowed: Allowed,
        got: u64,
        site: Site,
        is_slight: bool,
    },
    /// The device went another way, although no branch was in doubt.
    WrongPath,
    Overrun {
        index: i64,
        length: u32,
        site: Site,
    },
    /// `got` is what the device gave out in its place, if that is known.
    Undefined {
        allowed: Allowed,
        reach: Reach,
        got: Option<u64>,
    },
    NotFinite {
        allowed: Allowed,
        got: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Running,
    Ended,
    /// The slot had no room for the rest of the log.
    Truncated,
    /// The log disagrees with the interpreter, in a value or in the way that it took.
    Parted,
}

pub struct Lane<'a> {
    pub log: &'a InvocationLog,
    rest: &'a [u32],
    record: &'a [u32],
    pub progress: Progress,
    /// How many anomalies there were when it first met a branch that was in doubt.
    pub before_doubt: Option<usize>,
    doubts: u32,
    /// Which of the branches in doubt it takes the other way, as in [`OTHER_WAYS`].
    pub way: u32,
    pub anomalies: Vec<Anomaly>,
    /// A bad value that went to other invocations. It counts if a NaN then reaches an output.
    passed_on: Option<Anomaly>,
    /// How many scalars that left it were compared with a range, and how many had none.
    pub compared: u64,
    pub open: u64,
    /// Why the first of those had none.
    open_cause: Option<Cause>,
}

pub struct LogTracer<'a> {
    shader: &'a IsolatedShader,
    pub lanes: Vec<Lane<'a>>,
    /// If it is there, it gathers what the branches did, by their placeholders.
    pub branches: Option<IdMap<Outcomes>>,
    /// If it is there, it gathers the values that left, each scalar with what the device gave.
    pub outgoing: Option<Vec<Outgoing<'a>>>,
}

pub type Outgoing<'a> = (&'a LoggedValue, Vec<(Allowed, u64)>);

#[derive(Clone, Copy)]
pub struct Outcomes {
    pub condition: u64,
    pub is_constant: bool,
    pub was_in_doubt: bool,
}

/// How the bits of a scalar are read. A Boolean takes a word.
pub fn encoding(module: &Module, scalar: &ScalarType) -> Scalar {
    scalar_type(&module.globals, scalar.id).unwrap_or(Scalar::WORD)
}

/// Floats may be stored as integers, by a cast.
pub fn is_not_finite(allowed: &Allowed, bits: u64) -> bool {
    let meaning = allowed.meaning();
    meaning.kind == Kind::Float && !meaning.to_float(bits).is_finite()
}

fn is_slight(allowed: &Allowed, got: u64) -> bool {
    let meaning = allowed.meaning();
    let [expected, got] = [allowed.bits(), got].map(|bits| meaning.to_float(bits));
    let flushed = if meaning.bits == 16 { 2_f64.powi(-14) } else { f32::MIN_POSITIVE.into() };
    let leeway = Tolerance::default().value() * expected.abs().max(got.abs()) + flushed;
    meaning.kind == Kind::Float && leeway.is_finite() && (expected - got).abs() <= leeway
}

/// GLSL leaves these undefined at zero, but every device gives an infinity or a NaN there, and front
/// ends count on that: `exp2(y * log2(x))` is how they write a power.
fn has_pole(instruction: &Instruction) -> bool {
    use GlslStd450Op::{InverseSqrt, Log, Log2, Normalize};
    let is = |op: GlslStd450Op| instruction.extension() == Some((ExtSet::GLSL, op as u32));
    [InverseSqrt, Log, Log2, Normalize].into_iter().any(is)
}

impl<'a> Lane<'a> {
    pub fn new(log: &'a InvocationLog, way: u32) -> Self {
        Self {
            log,
            rest: &log.words,
            record: &[],
            progress: Progress::Running,
            before_doubt: None,
            doubts: 0,
            way,
            anomalies: Vec::new(),
            passed_on: None,
            compared: 0,
            open: 0,
            open_cause: None,
        }
    }

    /// Drops all that was seen since the first branch in doubt.
    fn distrust(&mut self) {
        self.anomalies.truncate(self.before_doubt.unwrap_or(usize::MAX));
    }

    fn note(&mut self, anomaly: Anomaly) {
        let cause = |anomaly: &Anomaly| match anomaly {
            Anomaly::Undefined { allowed, .. } | Anomaly::NotFinite { allowed, .. } => {
                allowed.cause()
            }
            _ => None,
        };
        let own = cause(&anomaly);
        let is_known = own.is_some() && self.anomalies.iter().any(|known| cause(known) == own);
        if !is_known && self.anomalies.len() < MOST_ANOMALIES {
            self.anomalies.push(anomaly);
        }
    }

    fn part(&mut self) {
        self.progress = Progress::Parted;
        if self.before_doubt.is_none() {
            self.note(Anomaly::WrongPath);
        }
    }

    /// Judges one scalar that leaves the invocation. `is_first` says that it is its value's first.
    fn compare(&mut self, value: &LoggedValue, allowed: Allowed, got: u64, is_first: bool) {
        let destination = match value.role {
            Role::Outgoing(destination) => destination,
            Role::Incoming | Role::Index(_) => Destination::Address,
        };
        let is_output = matches!(destination, Destination::Output { .. });
        let is_bad = is_not_finite(&allowed, got);
        let anomaly = match allowed.determinacy() {
            Determinacy::Exact | Determinacy::Range => {
                self.compared += 1;
                if !allowed.permits(got) {
                    let (site, is_slight) = (value.site, is_slight(&allowed, got));
                    self.note(Anomaly::WrongValue { allowed, got, site, is_slight });
                    self.progress = Progress::Parted;
                }
                None
            }
            Determinacy::Open => {
                self.open += 1;
                self.open_cause = self.open_cause.or(allowed.cause());
                (is_bad && may_have_made_it(&allowed) || is_converted(&allowed))
                    .then_some(Anomaly::NotFinite { allowed, got })
            }
            // Front ends pad vectors and structures with undefined parts, which nothing reads.
            Determinacy::Undefined if allowed.is_copy_of_unset() => {
                let is_read = matches!(
                    destination,
                    Destination::Output { is_sure_to_be_read: true } | Destination::Address
                );
                (is_first && is_read).then(|| undefined(allowed, destination, got))
            }
            Determinacy::Undefined => Some(undefined(allowed, destination, got)),
        };
        match anomaly {
            Some(anomaly @ Anomaly::Undefined { reach: Reach::Address, .. }) => self.note(anomaly),
            Some(anomaly) if is_output => self.note(anomaly),
            Some(anomaly) if is_bad => self.passed_on = self.passed_on.or(Some(anomaly)),
            Some(_) => {}
            None => {
                if is_bad
                    && is_output
                    && let Some(anomaly) = self.passed_on
                {
                    self.note(anomaly);
                }
            }
        }
    }
}

fn undefined(allowed: Allowed, destination: Destination, got: u64) -> Anomaly {
    let reach = if destination == Destination::Address { Reach::Address } else { Reach::Output };
    Anomaly::Undefined { allowed, reach, got: Some(got) }
}

/// Whether it follows from a NaN or an infinity that the shader made, and converted to an integer.
pub fn is_converted(allowed: &Allowed) -> bool {
    allowed.cause().is_some_and(|cause| cause.reason() == Reason::ConvertedNotFinite)
}

/// Whether the shader's own arithmetic is what left open a value that the device made a NaN or an
/// infinity. If the interpreter's value is no better and has another cause, it came from outside.
fn may_have_made_it(allowed: &Allowed) -> bool {
    use Reason::*;
    match allowed.cause().map(|cause| cause.reason()) {
        Some(NotFinite) => true,
        Some(PossibleOverflow | RelaxedOverflow | DomainEdge) => {
            !is_not_finite(allowed, allowed.bits())
        }
        _ => false,
    }
}

pub struct Judged<'a> {
    /// Each log's invocation, as it ended.
    pub lanes: Vec<Lane<'a>>,
    /// Why the run stopped early, if it did.
    pub stop: Option<Stopped>,
    /// Why the first value that could not be compared has no range.
    pub first_open: Option<Explanation>,
}

/// Runs every log.
pub fn judge<'a>(
    shader: &'a IsolatedShader,
    logs: impl Iterator<Item = &'a InvocationLog>,
    cancel: &Cancel,
) -> Result<Judged<'a>, String> {
    let mut tracer = LogTracer::new(shader, logs.map(|log| Lane::new(log, 0)).collect());
    let run = shader.run(tracer.lanes.len(), &mut tracer, cancel)?;
    let mut lanes = tracer.lanes;
    let open_cause = lanes.iter().find_map(|lane| lane.open_cause);
    let (first_open, stop) = match run {
        Ok(run) => (open_cause.map(|cause| run.explain(cause)), None),
        Err(stopped) => (None, Some(stopped)),
    };
    let (mut retries, mut owners, mut retried) = (Vec::new(), Vec::new(), 0);
    for (position, lane) in lanes.iter_mut().enumerate() {
        if lane.progress == Progress::Ended || lane.before_doubt.is_none() {
            continue;
        }
        if lane.progress != Progress::Parted || retried == RETRIED_LANES {
            lane.distrust();
            continue;
        }
        retried += 1;
        // Only a wrong value can be shown again with the branches fixed.
        let wrong = lane.anomalies.pop_if(|it| matches!(it, Anomaly::WrongValue { .. }));
        lane.distrust();
        lane.anomalies.extend(wrong);
        // Another way may meet more branches in doubt than this one did.
        let ways = OTHER_WAYS.into_iter().filter(|way| way.trailing_zeros() < lane.doubts);
        retries.extend(ways.map(|way| Lane::new(lane.log, way)));
        owners.resize(retries.len(), position);
    }
    if !retries.is_empty() {
        let mut tracer = LogTracer::new(shader, retries);
        shader.run(owners.len(), &mut tracer, cancel)?.ok();
        for (mut retry, owner) in tracer.lanes.into_iter().zip(owners) {
            if retry.progress != Progress::Parted && lanes[owner].progress != Progress::Ended {
                if retry.progress != Progress::Ended {
                    retry.distrust();
                }
                lanes[owner] = retry;
            }
        }
    }
    Ok(Judged { lanes, stop, first_open })
}

impl<'a> LogTracer<'a> {
    pub fn new(shader: &'a IsolatedShader, lanes: Vec<Lane<'a>>) -> Self {
        Self { shader, lanes, branches: None, outgoing: None }
    }

    fn begin_record(shader: &IsolatedShader, lane: &mut Lane, expected: usize) {
        match shader.boundary.record_at(lane.rest) {
            Some((position, record)) if position == expected => {
                (lane.record, lane.rest) = lane.rest.split_at(record.words);
            }
            None if lane.log.full_length as usize > lane.log.words.len() => {
                lane.progress = Progress::Truncated;
            }
            _ => lane.part(),
        }
    }

    /// `on_leaving` hears of each scalar that leaves the invocation.
    fn exchange(
        shader: &IsolatedShader,
        lane: &mut Lane,
        value: &LoggedValue,
        step: &mut Step,
        mut on_leaving: impl FnMut(Allowed, u64),
    ) {
        let module = &shader.boundary.module;
        let mut words = lane.record.get(value.offset..).unwrap_or_default();
        let mut index = 0;
        let scalars = step.scalars.iter_mut().zip(module.globals.scalars(value.type_id));
        for (position, (traced, scalar)) in scalars.enumerate() {
            let bits = scalar_from_words(scalar.kind, words);
            words = words.get(words_of(scalar.kind)..).unwrap_or_default();
            index = encoding(module, scalar).sign_extended(bits);
            if value.role == Role::Incoming {
                traced.supply(bits);
            } else if scalar.kind != ScalarKind::Opaque {
                let allowed = traced.allowed(encoding(module, scalar));
                on_leaving(allowed, bits);
                if lane.progress == Progress::Running {
                    lane.compare(value, allowed, bits, position == 0);
                }
            }
        }
        // The device logged both numbers, so this holds whichever way the interpreter has gone.
        if let Role::Index(Some(Bound { length, is_in_buffer })) = value.role
            && !(is_in_buffer && shader.has_robust_buffers)
            && lane.progress == Progress::Running
        {
            let length = match length {
                Length::Fixed(length) => length,
                Length::OfBuffer { .. } => words.first().copied().unwrap_or(u32::MAX),
            };
            let is_known =
                |it: &Anomaly| matches!(it, Anomaly::Overrun { site, .. } if *site == value.site);
            if !(0..length.into()).contains(&index) && !lane.anomalies.iter().any(is_known) {
                lane.note(Anomaly::Overrun { index, length, site: value.site });
            }
        }
    }

    /// Settles a condition that is in doubt, and says whether it was.
    fn decide(lane: &mut Lane, condition: &mut Traced, is_boolean: bool) -> bool {
        let allowed = condition.allowed(Scalar::WORD);
        if allowed.determinacy() == Determinacy::Exact {
            return false;
        }
        if allowed.determinacy() == Determinacy::Undefined {
            lane.note(Anomaly::Undefined { allowed, reach: Reach::Branch, got: None });
        }
        lane.before_doubt.get_or_insert(lane.anomalies.len());
        let is_turned = is_boolean && lane.way.unbounded_shr(lane.doubts) & 1 != 0;
        lane.doubts = lane.doubts.saturating_add(1);
        condition.supply(condition.bits() ^ u64::from(is_turned));
        true
    }

    fn placeholder(&self, id: Option<Id>) -> Option<Placeholder> {
        self.shader.isolated.placeholders.get(&id?).copied()
    }
}

impl Tracer for LogTracer<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        has_pole(instruction) || self.placeholder(instruction.result()).is_some()
    }

    fn follows(&self, _: [u32; 3]) -> bool {
        true
    }

    fn step(&mut self, step: &mut Step) {
        let shader = self.shader;
        let Some(instruction) = shader.module.at(step.site) else { return };
        let placeholder = self.placeholder(instruction.result());
        let Some(lane) = self.lanes.get_mut(step.invocation[0] as usize) else {
            step.ends_invocation = step.site.function.is_some();
            return;
        };
        let records = &shader.boundary.records;
        let types = shader.module.globals.scalars(instruction.type_id());
        // The record that the step belongs to, and how many of its values are then done.
        let done = match placeholder {
            Some(Placeholder::Start { record }) => {
                Self::begin_record(shader, lane, record);
                Some((&records[record], 0))
            }
            Some(Placeholder::Value { record, value }) => {
                let (logged, mut scalars) = (&records[record].values[value], Vec::new());
                let gathers = self.outgoing.is_some();
                Self::exchange(shader, lane, logged, step, |allowed, got| {
                    if gathers {
                        scalars.push((allowed, got));
                    }
                });
                if !scalars.is_empty()
                    && let Some(outgoing) = self.outgoing.as_mut()
                {
                    outgoing.push((logged, scalars));
                }
                Some((&records[record], value + 1))
            }
            Some(Placeholder::Condition) => {
                for (traced, scalar) in step.scalars.iter_mut().zip(types) {
                    let was_in_doubt = Self::decide(lane, traced, scalar.kind == ScalarKind::Bool);
                    if let Some((branches, id)) = self.branches.as_mut().zip(instruction.result()) {
                        let condition = traced.bits();
                        let first = Outcomes { condition, is_constant: true, was_in_doubt };
                        let outcomes = branches.entry(id).or_insert(first);
                        outcomes.is_constant &= outcomes.condition == condition;
                        outcomes.was_in_doubt |= was_in_doubt;
                    }
                }
                None
            }
            None if has_pole(instruction) => {
                let is_normalize = instruction.arg(1) == GlslStd450Op::Normalize as u32;
                for (traced, scalar) in step.scalars.iter_mut().zip(types) {
                    let allowed = traced.allowed(encoding(&shader.module, scalar));
                    let is_infinite = allowed.meaning().to_float(traced.bits()).is_infinite();
                    let is_undefined = allowed.determinacy() == Determinacy::Undefined;
                    if is_undefined && traced.arose_here() && (is_infinite || is_normalize) {
                        traced.take_as_not_finite();
                    }
                }
                None
            }
            None => None,
        };
        let is_over =
            done.is_some_and(|(record, done)| record.ends_log && done == record.values.len());
        if is_over && lane.progress == Progress::Running {
            lane.progress = Progress::Ended;
        }
        step.ends_invocation = lane.progress != Progress::Running;
    }

    fn is_done(&self) -> bool {
        false
    }
}
