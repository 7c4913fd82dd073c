//! Runs the interpreter beside the logs of some invocations.
//!
//! Each invocation is given what its log took in, and what it gives out is held against the log. It
//! follows the interpreter's own branches. If rounding may have sent the device another way, the two
//! can part through nobody's fault, so nothing counts that was seen from there on.

use super::shader::IsolatedShader;
use crate::app::log::{Bound, Destination, Length, LoggedValue, Placeholder, Role};
use crate::app::protocol::InvocationLog;
use crate::interpreter::{Allowed, Determinacy, Reach, Reason, Step, Traced, Tracer};
use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{ExtSet, Id, Instruction, Module, ScalarKind, ScalarType, Site};
use crate::passes::words::{scalar_from_words, words_of};
use crate::workload::{Kind, Scalar, Tolerance, scalar_type};

/// An invocation with more than this has shown enough.
const MOST_ANOMALIES: usize = 8;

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
    /// The interpreter and the device took different ways.
    Parted,
}

pub struct Lane<'a> {
    pub log: &'a InvocationLog,
    rest: &'a [u32],
    record: &'a [u32],
    pub progress: Progress,
    /// How many anomalies there were when it first took a branch that was in doubt.
    pub before_doubt: Option<usize>,
    pub anomalies: Vec<Anomaly>,
    /// A bad value that went to other invocations. It counts if a NaN then reaches an output.
    passed_on: Option<Anomaly>,
    /// How many scalars that left it were held against a range, and how many had none.
    pub compared: u64,
    pub open: u64,
}

pub struct LogTracer<'a> {
    shader: &'a IsolatedShader,
    pub lanes: Vec<Lane<'a>>,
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

impl Lane<'_> {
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
        match self.before_doubt {
            Some(sure) => self.anomalies.truncate(sure),
            None => self.note(Anomaly::WrongPath),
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
                    self.progress = Progress::Ended;
                }
                None
            }
            Determinacy::Open => {
                self.open += 1;
                (is_bad && may_have_made_it(&allowed))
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
                if let Some(anomaly) = self.passed_on.filter(|_| is_bad && is_output) {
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

impl<'a> LogTracer<'a> {
    pub fn new(
        shader: &'a IsolatedShader,
        logs: impl IntoIterator<Item = &'a InvocationLog>,
    ) -> Self {
        let lane = |log: &'a InvocationLog| Lane {
            log,
            rest: &log.words,
            record: &[],
            progress: Progress::Running,
            before_doubt: None,
            anomalies: Vec::new(),
            passed_on: None,
            compared: 0,
            open: 0,
        };
        Self { shader, lanes: logs.into_iter().map(lane).collect() }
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

    fn exchange(shader: &IsolatedShader, lane: &mut Lane, value: &LoggedValue, step: &mut Step) {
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
            } else if scalar.kind != ScalarKind::Opaque
                && !step.is_in_doubt
                && lane.progress == Progress::Running
            {
                lane.compare(value, traced.allowed(encoding(module, scalar)), bits, position == 0);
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

    fn branch(lane: &mut Lane, condition: Option<&Traced>, is_in_doubt: bool) {
        let Some(allowed) = condition.map(|traced| traced.allowed(Scalar::WORD)) else { return };
        if allowed.determinacy() == Determinacy::Undefined && !is_in_doubt {
            lane.note(Anomaly::Undefined { allowed, reach: Reach::Branch, got: None });
        }
        if allowed.determinacy() != Determinacy::Exact {
            lane.before_doubt.get_or_insert(lane.anomalies.len());
        }
    }

    fn placeholder(&self, id: Option<Id>) -> Option<Placeholder> {
        self.shader.isolated.placeholders.get(&id?).copied()
    }
}

impl Tracer for LogTracer<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.is(Op::BranchConditional)
            || instruction.is(Op::Switch)
            || has_pole(instruction)
            || self.placeholder(instruction.result()).is_some()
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
        if let Some(Placeholder { record: position, value }) = placeholder {
            let record = &shader.boundary.records[position];
            match value {
                Some(value) => Self::exchange(shader, lane, &record.values[value], step),
                None => Self::begin_record(shader, lane, position),
            }
            let is_last = value.map_or(0, |value| value + 1) == record.values.len();
            if record.ends_log && is_last && lane.progress == Progress::Running {
                lane.progress = Progress::Ended;
            }
        } else if has_pole(instruction) {
            let is_normalize = instruction.arg(1) == GlslStd450Op::Normalize as u32;
            let types = shader.module.globals.scalars(instruction.result_type().unwrap_or(0));
            for (traced, scalar) in step.scalars.iter_mut().zip(types) {
                let is_infinite =
                    encoding(&shader.module, scalar).to_float(traced.bits()).is_infinite();
                let is_undefined =
                    traced.allowed(Scalar::WORD).determinacy() == Determinacy::Undefined;
                if is_undefined && traced.arose_here() && (is_infinite || is_normalize) {
                    traced.take_as_not_finite();
                }
            }
        } else if instruction.is(Op::BranchConditional) || instruction.is(Op::Switch) {
            Self::branch(lane, step.scalars.first(), step.is_in_doubt);
        }
        step.ends_invocation = lane.progress != Progress::Running;
    }

    fn is_done(&self) -> bool {
        false
    }
}
