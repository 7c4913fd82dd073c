//! The probes that are made of one needed function.

use crate::bisect::findings::{Findings, Method};
use crate::bisect::phases::stubs::{PROBE_STUB, tidying_steps};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::ir::{FunctionSummary, InlineControl};
use crate::judge::Result;
use crate::passes::{Stub, StubValue};
use crate::search::Verdict;
use crate::session::{Graft, Selector, Step, Stubs};

/// No one value suits every bug: some need a large operand, and some a small or a negative one.
pub const FEED_VALUES: [StubValue; 3] =
    [StubValue::whole(40_503), StubValue::whole(3), StubValue::whole(-123_456_789)];

/// What the probes say of one needed function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Its optimised code alone, in the unoptimised module, shows the bug.
    Isolated,
    /// The bug stays when it is kept out of line.
    SelfContained,
    /// The bug needs it inlined, but not that the optimiser sees its result.
    ContainedOnceInlined,
    /// The bug needs it inlined, and may need its result in sight.
    NeedsInlining,
    /// Only its stub's effect is known.
    Unexamined,
    /// Something else can stand in for it.
    Feeder,
}

impl Standing {
    pub fn holds_fault(self) -> bool {
        matches!(self, Self::Isolated | Self::SelfContained | Self::ContainedOnceInlined)
    }

    pub fn survives_out_of_line(self) -> Option<bool> {
        match self {
            Self::Isolated | Self::SelfContained => Some(true),
            Self::ContainedOnceInlined | Self::NeedsInlining => Some(false),
            Self::Unexamined | Self::Feeder => None,
        }
    }
}

pub struct Examination<'a> {
    pub prober: &'a Prober<'a>,
    pub findings: &'a Findings,
    /// As it is in the reproducer.
    pub function: &'a FunctionSummary,
    pub selector: Selector,
    pub evidence: &'a mut Vec<String>,
}

impl Examination<'_> {
    /// `is_leaf` says that whatever it calls is only a feeder.
    pub fn run(&mut self, is_leaf: bool) -> Result<Standing> {
        let has_pipeline = !self.findings.passes.is_empty();
        let can_stub = is_leaf && self.function.call_sites > 0;
        if has_pipeline && self.findings.bug.judge.is_some() {
            let standing = self.optimized()?;
            let is_open = !standing.holds_fault() && standing != Standing::Feeder;
            return Ok(if is_open && can_stub && self.is_replaceable()? {
                Standing::Feeder
            } else {
                standing
            });
        }
        if can_stub && self.is_replaceable()? {
            return Ok(Standing::Feeder);
        }
        if has_pipeline { self.optimized() } else { Ok(Standing::Unexamined) }
    }

    fn verdict(&self, probe: &Probe) -> Result<Verdict> {
        self.prober.verdict(probe, &self.findings.bug)
    }

    /// Records a standing, once the probe that it rests on is confirmed.
    fn conclude(
        &mut self,
        standing: Standing,
        probe: &Probe,
        evidence: String,
    ) -> Result<Standing> {
        if standing.holds_fault() || standing == Standing::Feeder {
            self.prober.confirm(
                probe,
                &self.findings.bug,
                self.findings.bug.certainty_of_evidence(),
            )?;
        }
        self.evidence.push(evidence);
        Ok(standing)
    }

    fn dont_inline(&self) -> Step {
        Step::DontInline(vec![self.selector.clone()])
    }

    /// Whether the bug needs only some value from the function, and none of its code.
    fn is_replaceable(&mut self) -> Result<bool> {
        let Method::Stubbing(tidying) = self.findings.needed.method else { return Ok(false) };
        // To a tool that fails at compile time, a value is either constant or it is not.
        let stand_ins = match self.findings.bug.judge {
            None => vec![(StubValue::ZERO, true), (FEED_VALUES[0], false)],
            Some(_) => FEED_VALUES.map(|value| (value, false)).to_vec(),
        };
        for (value, is_opaque) in stand_ins {
            let nop = Step::Nop(Stubs {
                functions: vec![self.selector.clone()],
                stub: Stub { value, ..PROBE_STUB },
            });
            let steps = [nop].into_iter().chain(tidying_steps(tidying));
            let probe =
                self.findings.reproducer.then(steps.chain(is_opaque.then(|| self.dont_inline())));
            if self.verdict(&probe)? == Verdict::Bad {
                let stand_in = if is_opaque {
                    "is kept out of line".into()
                } else {
                    format!("returns {value}")
                };
                let evidence = format!(
                    "{} only feeds the culprit: the bug stays when it is a stub that {stand_in}.",
                    self.function.name
                );
                return self.conclude(Standing::Feeder, &probe, evidence).map(|_| true);
            }
        }
        Ok(false)
    }

    fn optimized(&mut self) -> Result<Standing> {
        let is_apart = self.function.call_sites == 0
            || self.function.inline_control == InlineControl::DontInline;
        let apart = self.findings.reproducer.then((!is_apart).then(|| self.dont_inline()));
        match self.verdict(&apart)? {
            Verdict::Bad => self.out_of_line(&apart),
            Verdict::Good => self.inlined(),
            Verdict::Skip => Ok(Standing::Unexamined),
        }
    }

    /// Judges the module with only this function optimised. A crash leaves nothing to graft from.
    fn out_of_line(&mut self, apart: &Probe) -> Result<Standing> {
        let (name, is_judged) = (&self.function.name, self.findings.bug.judge.is_some());
        if let Some(from) = self.prober.donor_file(apart)? {
            let graft =
                apart.under(&[Step::Graft(Graft { from, functions: vec![self.selector.clone()] })]);
            match self.verdict(&graft)? {
                Verdict::Bad => {
                    let evidence = format!(
                        "With only {name} taken from the optimised module, and all else \
                         unoptimised, the bug shows."
                    );
                    return self.conclude(Standing::Isolated, &graft, evidence);
                }
                Verdict::Good if is_judged => {
                    let evidence = format!(
                        "{name} is optimised correctly: its optimised code, in the unoptimised \
                         module, gives the right result."
                    );
                    return self.conclude(Standing::Feeder, &graft, evidence);
                }
                _ => {}
            }
        }
        if is_judged {
            return Ok(Standing::Unexamined);
        }
        let evidence =
            format!("The bug stays when {name} is kept out of line, and goes when it is stubbed.");
        self.conclude(Standing::SelfContained, apart, evidence)
    }

    fn inlined(&mut self) -> Result<Standing> {
        let name = &self.function.name;
        let hidden = self.findings.reproducer.then([Step::HideResult(vec![self.selector.clone()])]);
        let (standing, evidence) = match self.verdict(&hidden)? {
            Verdict::Bad => (
                Standing::ContainedOnceInlined,
                format!(
                    "The bug needs {name} inlined, but stays when its result is hidden from the \
                     optimiser, so it arises before {name} returns."
                ),
            ),
            Verdict::Good => (
                Standing::NeedsInlining,
                format!("The bug needs the optimiser to see the result of {name}."),
            ),
            Verdict::Skip => {
                (Standing::NeedsInlining, format!("The bug goes when {name} is kept out of line."))
            }
        };
        self.conclude(standing, &hidden, evidence)
    }
}
