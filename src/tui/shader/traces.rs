//! The work behind the values: recording an invocation on both sides of a step, and finding the
//! first value that is wrong, undefined or NaN. Every call here may take long.

use std::sync::Arc;

use super::engine::Engine;
use super::scene::{Scene, Spot};
use crate::blame::{self, Builds, Suspect};
use crate::check::FindingKind;
use crate::diff::Side;
use crate::ir::{Id, Site};
use crate::run::Limits;
use crate::trace::{self, Invocation, Moment, Reading, Recording};
use crate::tui::real_inputs::Fault;
use crate::workload::{Inputs, RunError, Tolerance};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Wrong,
    /// No experiment has singled the instruction out.
    ProbablyWrong,
    Undefined,
    Nan,
}

impl Problem {
    pub fn next(self) -> Self {
        match self {
            Self::Wrong | Self::ProbablyWrong => Self::Undefined,
            Self::Undefined => Self::Nan,
            Self::Nan => Self::Wrong,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::ProbablyWrong => "probably wrong",
            Self::Undefined => "undefined",
            Self::Nan => "NaN",
        }
    }
}

/// What a job is to find, besides the values.
#[derive(Clone, Debug)]
pub enum Goal {
    /// This kind, or else the next that there is. An invocation that the user chose comes first.
    Problem { first: Problem, is_chosen: bool },
    /// The invocation that wrote a texel of an output.
    Pixel { image: String, at: [u32; 2] },
    /// An instruction that a bisect has blamed.
    Blamed { id: Id, expected: Option<String> },
    /// What a check has found on the device.
    Fault(Fault),
}

/// Where the cursor is to go.
pub struct Finding {
    pub problem: Option<Problem>,
    pub spot: Spot,
    /// What the other side has in its place. The source goes by this, as it has not been changed.
    pub original: Option<Spot>,
    /// On each side that has it.
    pub moments: [Option<Moment>; 2],
    pub message: String,
}

pub struct Traces {
    pub invocation: Invocation,
    pub before: Option<Recording>,
    /// Why there is no recording of the other side, though the scene has one.
    pub refusal: Option<RunError>,
    pub after: Recording,
    pub tolerance: Tolerance,
}

impl Traces {
    pub fn on(&self, side: Side) -> Option<&Recording> {
        if side == Side::Before { self.before.as_ref() } else { Some(&self.after) }
    }
}

pub struct Tracing<'a> {
    pub engine: &'a Engine,
    pub scene: &'a Scene,
    pub limits: Limits<'a>,
}

type Traced = (Arc<Traces>, Option<Finding>);

impl Tracing<'_> {
    fn inputs(&self) -> Result<&Inputs, RunError> {
        self.engine.runner().map(|runner| runner.inputs())
    }

    pub fn record(&self, invocation: Invocation) -> Result<Arc<Traces>, RunError> {
        let inputs = self.inputs()?;
        let record = |module| trace::record(module, inputs, invocation, self.limits);
        self.scene.index_ids();
        self.scene.listing(Side::Before);
        let after = record(&self.scene.module)?;
        let before = self.scene.before.as_ref().map(|(module, _)| record(module));
        Ok(Arc::new(Traces {
            after,
            refusal: before.as_ref().and_then(|it| it.as_ref().err().cloned()),
            before: before.and_then(Result::ok),
            tolerance: self.engine.tolerance(),
            invocation,
        }))
    }

    pub fn pursue(&self, goal: &Goal, traces: Arc<Traces>) -> Result<Traced, RunError> {
        match goal {
            &Goal::Problem { first, is_chosen } => {
                let kinds = [first, first.next(), first.next().next()];
                let rounds: &[bool] = if is_chosen { &[true, false] } else { &[false] };
                for (kind, stays) in
                    rounds.iter().flat_map(|&stays| kinds.map(|kind| (kind, stays)))
                {
                    if let found @ (_, Some(_)) = self.find(kind, &traces, stays)? {
                        return Ok(found);
                    }
                }
                Ok((traces, None))
            }
            Goal::Pixel { image, at } => {
                let traces = self.in_invocation(self.writer(image, *at)?, &traces)?;
                let finding = self.find(Problem::Wrong, &traces, true)?.1;
                Ok((traces, finding))
            }
            Goal::Blamed { id, expected } => {
                let sides =
                    [Side::After, Side::Before].into_iter().filter(|&it| traces.on(it).is_some());
                let mut spots = sides.filter_map(|side| {
                    Some(Spot { side, site: self.scene.module_on(side).site_of(*id)? })
                });
                let finding = spots.next().map(|spot| {
                    let mut moments = [None; 2];
                    moments[spot.side as usize] = traces
                        .on(spot.side)
                        .and_then(|it| it.first_giving(spot.site, expected.as_deref()));
                    Finding { problem: None, spot, original: None, moments, message: String::new() }
                });
                Ok((traces, finding))
            }
            Goal::Fault(fault) => {
                let finding = self.find_fault(fault, &traces);
                Ok((traces, finding))
            }
        }
    }

    /// The execution that is shown is the first with a bad value, or with the expected one.
    fn find_fault(&self, fault: &Fault, traces: &Traces) -> Option<Finding> {
        let (recording, site) = (&traces.after, fault.site_in(&self.scene.module)?);
        let is_bad = |moment: &Moment| recording.reading(*moment).is_some_and(|it| !it.is_finite());
        let first_bad = recording.moments(site).iter().copied().find(is_bad);
        let moment = first_bad.or_else(|| recording.first_giving(site, fault.expected.as_deref()));
        let problem = match fault.kind {
            _ if !fault.is_decided => Problem::ProbablyWrong,
            FindingKind::WrongValue => Problem::Wrong,
            FindingKind::Undefined => Problem::Undefined,
            FindingKind::NotFinite => Problem::Nan,
        };
        let (spot, message) = (Spot::after(site), fault.message.clone());
        Some(Finding {
            problem: Some(problem),
            spot,
            original: None,
            moments: [None, moment],
            message,
        })
    }

    fn in_invocation(
        &self,
        invocation: Invocation,
        known: &Arc<Traces>,
    ) -> Result<Arc<Traces>, RunError> {
        if invocation == known.invocation { Ok(known.clone()) } else { self.record(invocation) }
    }

    fn writer(&self, image: &str, [x, y]: [u32; 2]) -> Result<Invocation, RunError> {
        trace::pixel_writer(&self.scene.module, self.inputs()?, image, [x, y], self.limits)?
            .ok_or_else(|| RunError::Refused(format!("no invocation writes {image}({x}, {y})")))
    }

    /// Unless it `stays`, it looks in every invocation.
    fn find(&self, problem: Problem, known: &Arc<Traces>, stays: bool) -> Result<Traced, RunError> {
        let (invocation, holds): (_, fn(&Reading) -> bool) = match problem {
            Problem::Wrong | Problem::ProbablyWrong => return self.find_wrong(known, stays),
            Problem::Undefined => return self.find_undefined(known, stays),
            Problem::Nan if stays => (Some(known.invocation), Reading::has_nan),
            Problem::Nan => (
                trace::first_nan(&self.scene.module, self.inputs()?, self.limits)?,
                Reading::has_nan,
            ),
        };
        let Some(invocation) = invocation else { return Ok((known.clone(), None)) };
        let traces = self.in_invocation(invocation, known)?;
        let message = format!("the first NaN, in invocation {invocation}");
        let finding =
            traces.after.first_where(holds).and_then(|it| after(&traces, problem, it, message));
        Ok((traces, finding))
    }

    /// Only what reaches an output, a branch or an address counts.
    fn find_undefined(&self, known: &Arc<Traces>, stays: bool) -> Result<Traced, RunError> {
        let Some(first) = known.after.undefined.first() else { return Ok((known.clone(), None)) };
        let invocation = if stays { known.invocation } else { Invocation(first.invocation) };
        let traces = self.in_invocation(invocation, known)?;
        let mut found = traces.after.earliest_of(&known.after.undefined, invocation);
        if found.is_none() && !stays {
            // A store, a barrier or an output that is never written has no id to go to.
            let moment = traces.after.first_where(Reading::is_undefined);
            found = moment.or(traces.after.span().last()).map(|moment| (moment, first));
        }
        let finding = found.and_then(|(moment, undefined)| {
            after(&traces, Problem::Undefined, moment, undefined.to_string())
        });
        Ok((traces, finding))
    }

    fn find_wrong(&self, known: &Arc<Traces>, stays: bool) -> Result<Traced, RunError> {
        if known.before.is_none() {
            return Ok((known.clone(), None));
        }
        let Some((good, _)) = self.scene.before.clone() else {
            return Ok((known.clone(), None));
        };
        let builds = if self.scene.shares_ids {
            Builds::across_pass(good, self.scene.module.clone())
        } else {
            Builds::unrelated(good, self.scene.module.clone())
        };
        let suspects = if stays {
            blame::divergence_in(&builds, self.inputs()?, known.invocation, self.limits)?
        } else {
            blame::first_divergence(&builds, self.inputs()?, self.limits)?
        };
        let Some(Suspect { good, bad, grounds, rounds, sighting: Some(seen), .. }) =
            suspects.list.first()
        else {
            return Ok((known.clone(), None));
        };
        let traces = self.in_invocation(Invocation(seen.invocation), known)?;
        let moments = [(Side::Before, good), (Side::After, bad)].map(|(side, site)| {
            traces.on(side)?.moments((*site)?).get(rounds[side as usize]?).copied()
        });
        let in_code = |site: &Option<Site>| site.filter(|it| it.function.is_some());
        let spot = in_code(bad).map(Spot::after).or(good.map(Spot::before));
        let original = in_code(good).map(Spot::before);
        let (doubt, problem) = if suspects.is_decided {
            ("", Problem::Wrong)
        } else {
            (", probably", Problem::ProbablyWrong)
        };
        let values =
            seen.values().map(|(expected, got)| format!(": expected {expected}, got {got}"));
        let message = format!(
            "{}{doubt}, in invocation {}{}",
            grounds.label(),
            traces.invocation,
            values.unwrap_or_default()
        );
        Ok((
            traces,
            spot.map(|spot| Finding { problem: Some(problem), spot, original, moments, message }),
        ))
    }
}

fn after(traces: &Traces, problem: Problem, moment: Moment, message: String) -> Option<Finding> {
    let spot = Spot::after(traces.after.site(moment)?);
    Some(Finding {
        problem: Some(problem),
        spot,
        original: None,
        moments: [None, Some(moment)],
        message,
    })
}
