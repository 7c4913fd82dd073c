//! Tells the reducer whether a candidate shows the bug of a hunt's findings.

use std::cell::Cell;

use crate::bisect::findings::{Bug, Findings, Reduction};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::report;
use crate::bisect::verdicts::Certainty;
use crate::judge::{Failure, JudgeError, Observation, Result, Signature};
use crate::reduce::{BugShown, Candidate, Oracle, size};
use crate::run::resource_and_bit;
use crate::session::Step;

/// About how many probes a reduction takes, for the estimate of progress.
const TYPICAL_PROBES: usize = 60;

pub struct HuntOracle<'a> {
    pub prober: &'a Prober<'a>,
    pub findings: &'a Findings,
    /// Pipelines besides the reproducer's, each with whether the symptom must show under it.
    pub conditions: Vec<(&'a [Step], bool)>,
    /// How sure a verdict has to be before the reduction goes on from it.
    pub certainty: Cell<Certainty>,
    /// Whether the best candidate is kept on disk.
    pub saves: bool,
    pub first_probe: usize,
}

pub fn sighting(failure: &Failure) -> BugShown {
    let Signature::WrongAt(ranges) = &failure.signature else { return BugShown::default() };
    BugShown { wrong_place: ranges.first().map(|&[place, _]| resource_and_bit(place)) }
}

impl HuntOracle<'_> {
    /// A candidate in the hunt's terms. Once a wrong value has been moved on purpose, its place no
    /// longer tells the bug from others; the reducer then keeps the instruction that first shows it.
    pub fn reduction(&self, candidate: &Candidate) -> Result<Reduction> {
        let (prober, mut bug) = (self.prober, self.findings.bug.clone());
        let mut probe = self.findings.reproducer.then(candidate.steps.iter().cloned());
        prober.remember(&probe.steps, &candidate.module);
        if let Some(twin) = &candidate.twin {
            probe.pipeline = vec![Step::Replace(prober.keep(twin)?)];
        }
        if candidate.has_moved && matches!(bug.failure.signature, Signature::WrongAt(_)) {
            bug.failure.signature = Signature::Unknown;
        }
        let kind = prober.context.settings.judge.kind;
        if let Some((run, judge)) = candidate.run.as_ref().zip(bug.judge.as_ref())
            && let Some(rebuilt) = judge.rebuilt(&|options| (kind.build)(options, run))
        {
            bug.judge = rebuilt.with_inputs_for(&candidate.module, None)?.pop();
        }
        Ok(Reduction { probe, bug })
    }

    /// The failure, if a probe shows the bug.
    pub fn failure(
        &self,
        probe: &Probe,
        bug: &Bug,
        certainty: Certainty,
    ) -> Result<Option<Failure>> {
        let seen = self.observe(probe, bug, certainty)?;
        Ok(seen.failure().filter(|it| it.is_like(&bug.failure)).cloned())
    }

    fn observe(&self, probe: &Probe, bug: &Bug, certainty: Certainty) -> Result<Observation> {
        match self.prober.observe_for(probe, bug, certainty) {
            Err(JudgeError::Unfit(reason)) => Ok(Observation::Skip(reason)),
            other => other,
        }
    }

    pub fn meets(&self, reduction: &Reduction, (pipeline, shows): (&[Step], bool)) -> Result<bool> {
        let Reduction { probe, bug, .. } = reduction;
        let seen = self.observe(&probe.under(pipeline), bug, Certainty::Provisional)?;
        Ok(if shows { seen.shows(bug.failure.symptom) } else { seen.is_good() })
    }
}

impl Oracle for HuntOracle<'_> {
    fn is_valid(&self, candidate: &Candidate) -> Result<bool> {
        for module in [&candidate.module].into_iter().chain(&candidate.twin) {
            if self.prober.invalidity(module)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn judge(&self, candidate: &Candidate) -> Result<Option<BugShown>> {
        let left = TYPICAL_PROBES.saturating_sub(self.probes()).max(5);
        self.prober.context.progress.enter(Phase::Reducing, left);
        let reduction = match self.reduction(candidate) {
            Err(JudgeError::CannotRun(_) | JudgeError::Unfit(_)) => return Ok(None),
            other => other?,
        };
        let Reduction { probe, bug, .. } = &reduction;
        let Some(failure) = self.failure(probe, bug, Certainty::Provisional)? else {
            return Ok(None);
        };
        for &condition in &self.conditions {
            if !self.meets(&reduction, condition)? {
                return Ok(None);
            }
        }
        match self.failure(probe, bug, self.certainty.get()) {
            Err(JudgeError::Overturned) => Ok(None),
            confirmed => Ok(confirmed?.map(|_| sighting(&failure))),
        }
    }

    fn probes(&self) -> usize {
        self.prober.probes().saturating_sub(self.first_probe)
    }

    fn accepted(&self, candidate: &Candidate) -> Result<()> {
        if self.saves {
            self.prober.context.progress.update(|it| {
                it.instructions = Some(size(&candidate.module));
                it.smallest = Some(candidate.module.clone());
            });
            let reduction = Some(self.reduction(candidate)?);
            report::save_progress(self.prober, &Findings { reduction, ..self.findings.clone() })?;
        }
        Ok(())
    }
}
