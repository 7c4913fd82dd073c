//! The values beside the code: whose they are, and at which moment of its run.

use std::sync::Arc;

use super::engine::Engine;
use super::scene::{Scene, Spot};
use super::traces::{Finding, Goal, Problem, Traces, Tracing};
use crate::diff::Side;
use crate::host::process::Cancel;
use crate::ir::Site;
use crate::run::Limits;
use crate::trace::{Invocation, Moment, Reading, Recording};
use crate::tui::jobs::{Jobs, Waker};
use crate::workload::RunError;

/// How many steps back the other side's moment is looked for.
const ALIGNMENT_REACH: usize = 2000;

/// A moment of each side's run. One of them leads, and the other follows it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Counts the recordings, since a moment means nothing in another.
    recording: u64,
    moments: [Moment; 2],
    is_led_by_before: bool,
}

/// What values are of.
#[derive(Clone)]
struct Basis {
    scene: Arc<Scene>,
    engine: Arc<Engine>,
}

impl Basis {
    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.scene, &other.scene) && Arc::ptr_eq(&self.engine, &other.engine)
    }
}

/// What stands beside a line.
#[derive(Default)]
pub struct Beside {
    /// The value before the step, if the line has another after it.
    pub was: Option<Reading>,
    pub value: Option<Reading>,
    pub has_run: bool,
    pub problem: Option<Problem>,
}

/// How the search for a goal has ended.
pub enum Arrival {
    At(Finding),
    Nothing(Goal),
    Failed(RunError),
}

type Traced = Result<(Arc<Traces>, Option<Finding>), RunError>;

pub struct Values {
    pub is_on: bool,
    pub invocation: Invocation,
    /// Whether the user chose the invocation.
    is_chosen: bool,
    pub now: Now,
    basis: Option<Basis>,
    /// Of the basis and the invocation; absent while a job records them.
    traces: Option<Result<Arc<Traces>, RunError>>,
    goal: Option<Goal>,
    /// The last problem that was gone to.
    marked: Option<(Problem, Spot)>,
    job: Option<(Jobs<Traced>, Cancel)>,
    waker: Waker,
}

impl Drop for Values {
    fn drop(&mut self) {
        self.abandon_job();
    }
}

impl Values {
    pub fn new(waker: &Waker) -> Self {
        Self {
            is_on: false,
            invocation: Invocation::default(),
            is_chosen: false,
            now: Now::default(),
            basis: None,
            traces: None,
            goal: None,
            marked: None,
            job: None,
            waker: waker.clone(),
        }
    }

    fn abandon_job(&mut self) {
        if let Some((_, cancel)) = self.job.take() {
            cancel.cancel();
        }
    }

    fn forget(&mut self) {
        self.abandon_job();
        (self.traces, self.marked) = (None, None);
    }

    pub fn toggle(&mut self) {
        self.forget();
        (self.is_on, self.goal) = (!self.is_on, None);
    }

    pub fn choose(&mut self, invocation: Invocation) {
        self.forget();
        (self.is_on, self.invocation, self.is_chosen) = (true, invocation, true);
    }

    pub fn seek(&mut self, goal: Goal) {
        self.abandon_job();
        self.is_chosen |= matches!(goal, Goal::Pixel { .. });
        (self.is_on, self.goal) = (true, Some(goal));
    }

    /// Each call goes on to the next kind.
    pub fn seek_problem(&mut self, cursor: Option<Spot>) {
        let passed = self.marked.filter(|&(_, spot)| Some(spot) == cursor);
        let first = passed.map_or(Problem::Wrong, |(problem, _)| problem.next());
        self.seek(Goal::Problem { first, is_chosen: self.is_chosen });
    }

    pub fn mark(&mut self, problem: Problem, spot: Spot) {
        self.marked = Some((problem, spot));
    }

    pub fn is_at_problem(&self, cursor: Option<Spot>) -> bool {
        self.marked.is_some_and(|(_, spot)| Some(spot) == cursor)
    }

    pub fn is_working(&self) -> bool {
        self.job.is_some()
    }

    /// Whether a key that acts on the values would come too early.
    pub fn is_unsettled(&self) -> bool {
        self.is_on && (self.goal.is_some() || self.traces.is_none())
    }

    pub fn traces(&self) -> Option<&Arc<Traces>> {
        self.traces.as_ref()?.as_ref().ok()
    }

    pub fn failure(&self) -> Option<&RunError> {
        self.traces.as_ref()?.as_ref().err()
    }

    /// Keeps up with the scene. Nothing is recorded for one that is about to be replaced.
    pub fn advance(
        &mut self,
        scene: &Arc<Scene>,
        engine: &Arc<Engine>,
        is_current: bool,
    ) -> Option<Arrival> {
        let basis = Basis { scene: scene.clone(), engine: engine.clone() };
        if self.basis.replace(basis.clone()).is_none_or(|old| !old.is(&basis)) {
            self.forget();
        }
        if let Some(traced) = self.job.as_mut().and_then(|(job, _)| job.next()) {
            self.job = None;
            return self.absorb(traced);
        }
        let is_due = self.traces.is_none() || self.goal.is_some();
        if self.is_on && is_current && is_due && self.job.is_none() {
            self.start(basis);
        }
        None
    }

    fn start(&mut self, Basis { scene, engine }: Basis) {
        let (known, goal, invocation) =
            (self.traces().cloned(), self.goal.clone(), self.invocation);
        let (mut job, cancel) = (Jobs::new(&self.waker), Cancel::default());
        let own_cancel = cancel.clone();
        job.spawn(move |_| {
            let limits = Limits { timeout: engine.tools.settings.timeout, cancel: &own_cancel };
            let tracing = Tracing { engine: &engine, scene: &scene, limits };
            let traces = known.map_or_else(|| tracing.record(invocation), Ok)?;
            match goal {
                Some(goal) => tracing.pursue(&goal, traces),
                None => Ok((traces, None)),
            }
        });
        self.job = Some((job, cancel));
    }

    fn absorb(&mut self, traced: Traced) -> Option<Arrival> {
        let goal = self.goal.take();
        let (traces, finding) = match traced {
            Ok(traced) => traced,
            Err(error) => {
                self.traces.get_or_insert(Err(error.clone()));
                return Some(Arrival::Failed(error));
            }
        };
        if self.traces().is_none_or(|known| !Arc::ptr_eq(known, &traces)) {
            let moments = Side::BOTH.map(|side| traces.on(side).map_or(0, |it| it.span().start));
            self.is_chosen &=
                self.invocation == traces.invocation || matches!(goal, Some(Goal::Pixel { .. }));
            (self.invocation, self.marked) = (traces.invocation, None);
            self.now = Now { recording: self.now.recording + 1, moments, is_led_by_before: false };
            self.traces = Some(Ok(traces));
        }
        let Some(finding) = finding else { return goal.map(Arrival::Nothing) };
        self.marked = None;
        let side = finding.spot.side;
        if let Some(moment) = finding.moments[side as usize] {
            self.set(side, moment);
        }
        if let Some(moment) = finding.moments[side.other() as usize] {
            self.now.moments[side.other() as usize] = moment;
        }
        Some(Arrival::At(finding))
    }

    pub fn return_to(&mut self, now: Now) {
        if now.recording == self.now.recording {
            self.now = now;
        }
    }

    pub fn moment_on(&self, side: Side) -> Option<(&Recording, Moment)> {
        Some((self.traces()?.on(side)?, self.now.moments[side as usize]))
    }

    /// The side that leads, its run and its moment.
    pub fn position(&self) -> Option<(Side, &Recording, Moment)> {
        let side = if self.now.is_led_by_before { Side::Before } else { Side::After };
        Some((side, self.traces()?.on(side)?, self.now.moments[side as usize]))
    }

    /// The other side goes to the same round of the latest instruction that both have.
    pub fn set(&mut self, side: Side, moment: Moment) {
        let aligned = self.traces().zip(self.basis.as_ref()).and_then(|(traces, basis)| {
            let (own, other) = (traces.on(side)?, traces.on(side.other())?);
            (own.span().start..=moment).rev().take(ALIGNMENT_REACH).find_map(|earlier| {
                let all = other.moments(basis.scene.twin(Spot { side, site: own.site(earlier)? })?);
                all.get(own.round(earlier).0).or(all.last()).copied()
            })
        });
        self.now.moments[side as usize] = moment;
        self.now.is_led_by_before = side == Side::Before;
        if let Some(it) = aligned {
            self.now.moments[side.other() as usize] = it;
        }
    }

    /// The execution of an instruction that belongs with the present moment.
    pub fn execution(&self, Spot { side, site }: Spot) -> Option<(&Recording, Moment)> {
        let recording = self.traces()?.on(side)?;
        Some((recording, recording.execution_near(site, self.now.moments[side as usize])?))
    }

    pub fn reading(&self, spot: Spot) -> Option<Reading> {
        self.execution(spot).and_then(|(recording, moment)| recording.reading(moment))
    }

    /// The moment goes where the cursor does. `sites` are those of the cursor's line.
    pub fn follow(&mut self, sites: [Option<Site>; 2]) {
        let is_there = self.position().is_some_and(|(side, recording, moment)| {
            sites[side as usize].is_some() && recording.site(moment) == sites[side as usize]
        });
        let spot =
            if !is_there { sites[1].map(Spot::after).or(sites[0].map(Spot::before)) } else { None };
        match spot.and_then(|spot| Some((spot.side, self.execution(spot)?.1))) {
            Some((side, moment)) if moment == self.now.moments[side as usize] => {
                self.now.is_led_by_before = side == Side::Before;
            }
            Some((side, moment)) => self.set(side, moment),
            None => {}
        }
    }

    /// `None` while there are no values.
    pub fn beside(&self, [before, after]: [Option<Site>; 2]) -> Option<Beside> {
        let traces = self.traces()?;
        let spot = after.map(Spot::after).or(before.map(Spot::before))?;
        let (recording, now) = (traces.on(spot.side)?, self.now.moments[spot.side as usize]);
        let value = self.reading(spot);
        let was = if after.is_some() {
            before.and_then(|site| self.reading(Spot::before(site)))
        } else {
            None
        };
        let is_marked =
            |&(_, it): &(Problem, Spot)| [before, after][it.side as usize] == Some(it.site);
        Some(Beside {
            was: was.filter(|was| {
                value.as_ref().is_none_or(|it| !was.agrees_with(it, traces.tolerance))
            }),
            has_run: recording.has_run_near(spot.site, now),
            problem: self.marked.filter(is_marked).map(|(problem, _)| problem),
            value,
        })
    }
}
