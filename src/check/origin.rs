//! Turns what was seen of one invocation into a suspicion.
//!
//! For an undefined value or a NaN, the invocation is run once more to see the operands of the
//! instruction at which that began. They show whether the shader is at fault there at all.

use super::logs::{Anomaly, Lane, LogTracer, Outgoing, encoding, is_converted, is_not_finite};
use super::shader::IsolatedShader;
use super::suspicion::{DeviceOutput, FindingKind, Occasion, Reproducer, StandIn, Suspicion};
use crate::app::log::{Destination, Emphasis, Role};
use crate::host::process::Cancel;
use crate::interpreter::{Allowed, Cause, Determinacy, Reach, Reason, Step, Tracer};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Instruction, Module, Site};

/// A matrix is shown whole, and an array only in part.
const SHOWN_SCALARS: usize = 16;
const SHOWN_OUTPUTS: usize = 8;

struct Operand {
    is_constant: bool,
    scalars: Vec<Allowed>,
}

/// Keeps the operands of the latest instruction at which a cause arose.
struct OperandWatch<'a> {
    inner: LogTracer<'a>,
    module: &'a Module,
    cause: Cause,
    values: IdMap<Vec<Allowed>>,
    operands: Vec<Operand>,
    result: Vec<Allowed>,
    /// How many anomalies the invocation has once it has shown the one in question.
    anomaly_count: usize,
}

impl Tracer for OperandWatch<'_> {
    fn wants(&self, _: &Instruction) -> bool {
        true
    }

    fn follows(&self, _: [u32; 3]) -> bool {
        true
    }

    fn step(&mut self, step: &mut Step) {
        self.inner.step(step);
        if step.invocation[0] != 0 {
            return;
        }
        let Some(instruction) = self.module.at(step.site) else {
            return;
        };
        let (Some(id), Some(type_id)) = (instruction.result(), instruction.result_type()) else {
            return;
        };
        let typed = step.scalars.iter().zip(self.module.globals.scalars(type_id));
        let result = Vec::from_iter(
            typed.map(|(traced, scalar)| traced.allowed(encoding(self.module, scalar))),
        );
        let has_cause = |allowed: &Allowed| allowed.cause() == Some(self.cause);
        if step.scalars.iter().any(|traced| traced.arose_here()) && result.iter().any(has_cause) {
            let mut operands = Vec::new();
            instruction.for_each_use(|id| {
                let is_constant = self.module.globals.definition(id).is_some();
                let scalars = self.values.get(&id).filter(|scalars| !scalars.is_empty()).cloned();
                operands.extend(scalars.map(|scalars| Operand { is_constant, scalars }));
            });
            // In a loop, the instruction may only be spreading what it made in an earlier round.
            if !operands.iter().flat_map(|operand| &operand.scalars).any(has_cause) {
                self.operands = operands;
                self.result.clone_from(&result);
            }
        }
        self.values.insert(id, result);
    }

    fn is_done(&self) -> bool {
        self.inner.lanes.iter().all(|lane| lane.anomalies.len() >= self.anomaly_count)
    }
}

fn list(scalars: impl ExactSizeIterator<Item = String>) -> String {
    let count = scalars.len();
    let list = Vec::from_iter(scalars.take(SHOWN_SCALARS)).join(", ");
    match count {
        1 => list,
        count if count > SHOWN_SCALARS => format!("({list}, ...)"),
        _ => format!("({list})"),
    }
}

fn show(scalars: &[Allowed]) -> String {
    list(scalars.iter().map(|it| it.meaning().show(it.bits())))
}

/// Whether the instruction only passes on a NaN or an infinity that it was given.
fn only_spreads(operands: &[Operand]) -> bool {
    operands.iter().flat_map(|it| &it.scalars).any(|scalar| is_not_finite(scalar, scalar.bits()))
}

/// Whether the shader writes an infinity as `1.0 / 0.0` or the like.
fn is_asked_for(instruction: &Instruction, operands: &[Operand]) -> bool {
    let divides_by_constant_zero = instruction.is(Op::FDiv)
        && operands.get(1).is_some_and(|divisor| {
            divisor.is_constant
                && divisor.scalars.iter().any(|it| it.float_range() == Some([0.0; 2]))
        });
    divides_by_constant_zero || !operands.is_empty() && operands.iter().all(|it| it.is_constant)
}

fn are_exact(operands: &[Operand]) -> bool {
    let mut scalars = operands.iter().flat_map(|it| &it.scalars);
    !operands.is_empty() && scalars.all(|it| it.determinacy() == Determinacy::Exact)
}

/// Whether rounding alone decides if an operand is in its domain. All domains end at 0 or at 1.
fn is_at_edge(operands: &[Operand]) -> bool {
    let inexact = operands
        .iter()
        .flat_map(|it| &it.scalars)
        .filter(|it| it.determinacy() == Determinacy::Range);
    inexact.filter_map(Allowed::float_range).any(|[low, high]| {
        low < high && [-1.0, 0.0, 1.0].iter().any(|edge| (low..=high).contains(edge))
    })
}

/// One invocation that showed something.
pub struct Witness<'a> {
    pub shader: &'a IsolatedShader,
    pub occasion: &'a Occasion,
    pub lane: &'a Lane<'a>,
    pub cancel: &'a Cancel,
}

impl Witness<'_> {
    fn suspicion(&self, kind: FindingKind, site: Option<Site>, message: String) -> Suspicion {
        let module = &self.shader.boundary.module;
        let invocation = self.lane.log.invocation;
        Suspicion { site, invocation, ..Suspicion::new(kind, self.occasion, module, message) }
    }

    /// `None` if the anomaly at this position of the lane's turns out to be no fault.
    pub fn examine(&self, position: usize) -> Option<Suspicion> {
        let is_after_doubt = self.lane.before_doubt.is_some_and(|sure| position >= sure);
        let mut suspicion = match *self.lane.anomalies.get(position)? {
            Anomaly::WrongValue { allowed, got, site, is_slight } => {
                let message = "a value that leaves the shader here is not what its inputs allow";
                Suspicion {
                    expected: Some(allowed.to_string()),
                    got: Some(allowed.meaning().show(got)),
                    stands_alone: !is_slight && !is_after_doubt,
                    ..self.suspicion(FindingKind::WrongValue, Some(site), message.to_owned())
                }
            }
            Anomaly::WrongPath => {
                let message = "the device took a branch that the shader's inputs do not allow";
                self.suspicion(FindingKind::WrongValue, None, message.to_owned())
            }
            Anomaly::Overrun { index, length, site } => {
                let name = self.shader.boundary.module.at(site)?.name();
                let message = format!("{name} uses the index {index} in an array of {length}");
                Suspicion {
                    expected: Some(format!("an index below {length}")),
                    got: Some(index.to_string()),
                    reason: Some(Reason::IndexOutOfRange),
                    is_decided: true,
                    ..self.suspicion(FindingKind::Undefined, Some(site), message)
                }
            }
            Anomaly::Undefined { allowed, reach, got } => {
                self.trace_back(position, allowed, reach, got)?
            }
            Anomaly::NotFinite { allowed, got } => {
                self.trace_back(position, allowed, Reach::Output, Some(got))?
            }
        };
        let mut emphasis = Emphasis::default();
        match self.lane.anomalies[position] {
            Anomaly::Overrun { site, .. } => emphasis.overrun = Some(site),
            Anomaly::WrongPath => emphasis.marks_path = true,
            _ => {}
        }
        if is_after_doubt {
            emphasis.branches = self.branches_in_doubt();
        }
        let undefined = suspicion.origin.as_ref().and_then(|origin| origin.id);
        let stand_in = match suspicion.reason {
            _ if emphasis.overrun.is_some() => Some(StandIn::Overrun),
            Some(Reason::UndefinedValue) => undefined.map(StandIn::TakesUndefined),
            _ => None,
        };
        suspicion.reproducer = self.reproducer(&emphasis).map(|it| Reproducer { stand_in, ..it });
        Some(suspicion)
    }

    pub fn reproducer(&self, emphasis: &Emphasis) -> Option<Reproducer> {
        self.shader.reproducer(&self.lane.log.words, emphasis, self.outputs())
    }

    /// The last outputs, after any value that is not allowed.
    fn outputs(&self) -> Vec<DeviceOutput> {
        let mut tracer = self.tracer();
        tracer.outgoing = Some(Vec::new());
        // A run that stops early has still seen the values up to there.
        let _ = self.shader.run(1, &mut tracer, self.cancel);
        let is_allowed = |(_, scalars): &Outgoing| scalars.iter().all(|(it, got)| it.permits(*got));
        let is_output = |(value, _): &Outgoing| {
            matches!(value.role, Role::Outgoing(Destination::Output { .. }))
        };
        let (mut allowed, wrong): (Vec<_>, Vec<_>) =
            tracer.outgoing.into_iter().flatten().partition(is_allowed);
        allowed.retain(is_output);
        allowed.drain(..allowed.len().saturating_sub(SHOWN_OUTPUTS));
        let module = &self.shader.boundary.module;
        let describe = |outgoing: Outgoing| DeviceOutput {
            is_allowed: is_allowed(&outgoing),
            name: module.at(outgoing.0.site).map(|it| module.label_of(it)).unwrap_or_default(),
            got: list(outgoing.1.iter().map(|(allowed, got)| allowed.meaning().show(*got))),
            allowed: list(outgoing.1.iter().map(|(allowed, _)| allowed.to_string())),
        };
        wrong.into_iter().chain(allowed).map(describe).collect()
    }

    fn tracer(&self) -> LogTracer<'_> {
        LogTracer::new(self.shader, vec![Lane::new(self.lane.log, self.lane.way)])
    }

    /// The way that each branch in doubt took, where that was always the same.
    fn branches_in_doubt(&self) -> IdMap<u64> {
        let mut tracer = self.tracer();
        tracer.branches = Some(IdMap::default());
        // A run that stops early has still seen the branches up to there.
        let _ = self.shader.run(1, &mut tracer, self.cancel);
        let branches = tracer.branches.into_iter().flatten();
        let fixed = branches.filter(|(_, outcomes)| outcomes.was_in_doubt && outcomes.is_constant);
        fixed.map(|(id, outcomes)| (id, outcomes.condition)).collect()
    }

    fn trace_back(
        &self,
        position: usize,
        value: Allowed,
        reach: Reach,
        got: Option<u64>,
    ) -> Option<Suspicion> {
        let (shader, cause) = (self.shader, value.cause()?.before_conversion());
        let mut watch = OperandWatch {
            inner: self.tracer(),
            module: &shader.module,
            cause,
            values: IdMap::default(),
            operands: Vec::new(),
            result: Vec::new(),
            anomaly_count: position + 1,
        };
        let run = shader.run(1, &mut watch, self.cancel).ok()?.ok()?;
        let explanation = run.explain(cause);
        let id: Option<Id> = explanation.place.id;
        let module = &shader.boundary.module;
        let site = id.and_then(|id| module.site_of(id));
        let is_bad = got.is_some_and(|got| is_not_finite(&value, got));
        let is_undefined = cause.reason().is_undefined();
        let is_excused = only_spreads(&watch.operands)
            // An output that is never written is fine, as long as the pipeline has no use for it.
            || id.is_some_and(|id| shader.boundary.output_loads.contains_key(&id))
            || cause.reason() == Reason::OutsideDomain && !is_bad && is_at_edge(&watch.operands)
            // The device's integer cannot confirm the NaN, so no rounding may have a say in it.
            || is_converted(&value) && !are_exact(&watch.operands)
            || !is_undefined
                && site.and_then(|site| module.at(site)).is_some_and(|it| is_asked_for(it, &watch.operands));
        if is_excused {
            return None;
        }
        let reached = match reach {
            Reach::Output => "reaches an output",
            Reach::Branch => "decides a branch",
            Reach::Address | Reach::Barrier => "is used in an address",
        };
        let suspicion = if is_undefined {
            let undefined = run.explain_undefined(&value, reach);
            let site = site.or_else(|| shader.original(undefined.sites[0]?));
            let own = site.and_then(|site| module.at(site));
            let message = match (own, undefined.origin.as_ref().and_then(|origin| origin.id)) {
                // The interpreter may have seen a placeholder take it.
                (Some(own), Some(taken)) if own.result() != id => {
                    format!("{} takes an undefined value, %{taken} OpUndef", own.name())
                }
                _ => undefined.message,
            };
            let message = format!("{message}; the value {reached}");
            Suspicion {
                is_decided: true,
                reason: Some(undefined.kind),
                origin: undefined.origin,
                ..self.suspicion(FindingKind::Undefined, site, message)
            }
        } else {
            let shown = value.meaning().show(got?);
            let message = if is_converted(&value) {
                format!("{}; that is converted to an integer, which {reached}", explanation.message)
            } else {
                format!("{}; it {reached} as {shown}", explanation.message)
            };
            let is_decided = cause.reason() == Reason::NotFinite;
            Suspicion {
                expected: Some("a finite value".to_owned()),
                got: Some(if is_decided && !watch.result.is_empty() {
                    show(&watch.result)
                } else {
                    shown
                }),
                is_decided,
                ..self.suspicion(FindingKind::NotFinite, site, message)
            }
        };
        let operands = watch.operands.iter().map(|operand| show(&operand.scalars)).collect();
        Some(Suspicion { operands, ..suspicion })
    }
}
