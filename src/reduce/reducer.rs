//! The best candidate so far, and the checks that another must pass to take its place.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::behaviour::{Behaviour, Path};
use super::candidate::Candidate;
use super::inputs::{CandidateInputs, Loaded};
use super::task::{BugShown, Interface, Oracle, SMALL, Task};
use super::twin;
use crate::interpreter::Determinacy;
use crate::ir::Id;
use crate::judge::{JudgeError, Result};
use crate::passes::code::Binding;
use crate::session::{CodeEdit, Spared, Step};
use crate::workload::{Inputs, RunSettings};

/// Candidates that cost no probe still cost time. This bounds the sum of their parents' sizes.
const MOST_WORK: usize = 30_000_000;

/// A candidate that has yet to be tidied and checked.
pub struct Change {
    pub candidate: Candidate,
    /// Another launch, or other sizes.
    pub settings: Option<RunSettings>,
    pub loaded: Option<Loaded>,
    /// Whether the inputs are made up anew.
    pub forgets_inputs: bool,
    /// The ids that tidying must leave; `None` if there is to be no tidying.
    pub spared: Option<Vec<Id>>,
    pub may_grow: bool,
}

pub struct State {
    pub candidate: Candidate,
    pub settings: RunSettings,
    pub inputs: Option<Inputs>,
    /// `None` if the interpreter cannot tell.
    pub behaviour: Option<Rc<Behaviour>>,
    pub spared: Option<Vec<Id>>,
    /// The buffer that `load-value` has added.
    pub buffer: Option<Binding>,
    sighting: BugShown,
    path: OnceCell<Path>,
}

pub enum Trial {
    Shows(Box<State>),
    /// The judge was asked, and did not see the bug.
    Lost,
    /// It was not worth a probe.
    Unfit,
}

pub struct Reducer<'a> {
    pub task: &'a Task<'a>,
    pub oracle: &'a dyn Oracle,
    pub best: State,
    /// The earliest value that shows the bug. While it is set, every candidate must have it.
    pub anchor: Option<Id>,
    /// Single edits that have lost the bug, and are not tried again.
    pub refuted: FxHashSet<CodeEdit>,
    /// How often a candidate has been accepted.
    pub progress: usize,
    /// Probes that are held back for later cuts.
    pub reserve: usize,
    work: usize,
}

impl<'a> Reducer<'a> {
    pub fn new(task: &'a Task<'a>, oracle: &'a dyn Oracle) -> Result<Self> {
        let (module, twin) = (task.module.clone(), task.twin.clone());
        let made_up =
            || Some(CandidateInputs::of(&module, task.settings.clone(), None, None)?.inputs);
        let inputs = task.inputs.clone().or_else(made_up);
        let behaviour = inputs.as_ref().map(|it| Behaviour::of(&module, it, None, task.limits));
        let best = State {
            behaviour: behaviour.transpose()?.flatten().map(Rc::new),
            candidate: Candidate { twin, ..Candidate::of(module) },
            settings: task.settings.clone(),
            inputs,
            spared: Some(Vec::new()),
            buffer: None,
            sighting: task.sighting,
            path: OnceCell::new(),
        };
        Ok(Self {
            task,
            oracle,
            best,
            anchor: None,
            refuted: FxHashSet::default(),
            progress: 0,
            reserve: 0,
            work: 0,
        })
    }

    pub fn is_small(&self) -> bool {
        self.best.candidate.cost().0 <= SMALL
    }

    pub fn is_out_of_budget(&self) -> bool {
        let budget = self.task.budget;
        let probes = if self.is_small() { budget.polishing } else { budget.most };
        self.oracle.probes() + self.reserve >= probes || self.work > MOST_WORK
    }

    pub fn is_valid(&self, change: Option<Change>) -> Result<bool> {
        change.map_or(Ok(false), |it| self.oracle.is_valid(&it.candidate))
    }

    /// Whether edits may change what the shader computes, with the interpreter to check them.
    pub fn may_change_results(&self) -> bool {
        self.best.behaviour.is_some() && !self.task.must_compute_the_same
    }

    pub fn owns_interface(&self) -> bool {
        self.task.interface != Interface::Fixed
    }

    pub fn has_one_invocation(&self) -> bool {
        let work =
            self.best.inputs.as_ref().and_then(|it| it.work_for(&self.best.candidate.module).ok());
        work.is_some_and(|it| it.launch.invocations() == 1)
    }

    /// The invocation that goes wrong, or else the first.
    pub fn invocation(&self) -> [u32; 3] {
        let seen = self.best.behaviour.as_ref().zip(self.best.sighting.wrong_place);
        let named = if self.best.candidate.run.is_none() { self.task.invocation } else { None };
        named.or_else(|| seen.and_then(|(it, place)| it.writer(place))).unwrap_or_default()
    }

    /// What that invocation does. It is empty if the interpreter cannot tell.
    pub fn path(&self) -> Result<&Path> {
        let State { candidate, inputs, behaviour, path, .. } = &self.best;
        if let (None, Some(inputs), Some(_)) = (path.get(), inputs, behaviour) {
            _ = path.set(Path::of(&candidate.module, inputs, self.invocation(), self.task.limits)?);
        }
        Ok(path.get_or_init(Path::default))
    }

    /// `None` if an edit is refused.
    pub fn change(&self, edits: impl IntoIterator<Item = CodeEdit>) -> Option<Change> {
        Some(Change {
            candidate: edits.into_iter().try_fold(self.best.candidate.clone(), Candidate::then)?,
            settings: None,
            loaded: None,
            forgets_inputs: false,
            spared: self.best.spared.clone(),
            may_grow: false,
        })
    }

    /// Takes a change through the checks, the cheapest first.
    pub fn try_out(&mut self, change: Option<Change>) -> Result<Trial> {
        if self.task.limits.cancel.is_cancelled() {
            return Err(JudgeError::Cancelled);
        }
        self.work += self.best.candidate.module.instruction_count();
        let prepared =
            if self.is_out_of_budget() { None } else { change.and_then(|it| self.prepare(it)) };
        let Some(mut state) = prepared else { return Ok(Trial::Unfit) };
        if !self.oracle.is_valid(&state.candidate)? {
            return Ok(Trial::Unfit);
        }
        let (module, parent) = (&state.candidate.module, self.best.behaviour.as_deref());
        let steps = &state.candidate.steps[self.best.candidate.steps.len()..];
        let is_same_run = self.task.interface != Interface::Unused && state.candidate.run.is_none();
        if parent.is_some() && is_same_run && !steps.iter().any(Step::changes_behaviour) {
            state.behaviour.clone_from(&self.best.behaviour);
        } else if let Some(inputs) = &state.inputs {
            state.behaviour = Behaviour::of(module, inputs, parent, self.task.limits)?.map(Rc::new);
        }
        let asked = match self.task.interface {
            Interface::Unused => Determinacy::Open,
            Interface::Runner if !self.task.is_wrong_result => Determinacy::Open,
            Interface::Runner => Determinacy::Range,
            // It may compare exactly, and would then see a rounding as the bug.
            Interface::Fixed => Determinacy::Exact,
        };
        let own = state.behaviour.as_ref();
        if parent.is_some_and(|parent| !own.is_some_and(|it| it.is_as_defined_as(parent, asked))) {
            return Ok(Trial::Unfit);
        }
        Ok(match self.oracle.judge(&state.candidate)? {
            Some(sighting) => Trial::Shows(Box::new(State { sighting, ..state })),
            None => Trial::Lost,
        })
    }

    /// Tidies a change and gives it inputs, unless it is no gain.
    fn prepare(&self, change: Change) -> Option<State> {
        let Change { mut candidate, settings, loaded, forgets_inputs, mut spared, may_grow } =
            change;
        let best = &self.best;
        if let Some(spared) = &mut spared {
            let present = candidate.module.instructions().filter_map(|it| it.result());
            let present: FxHashSet<Id> =
                present.take(if spared.is_empty() { 0 } else { usize::MAX }).collect();
            spared.retain(|id| present.contains(id));
            let keeps_interface = !self.owns_interface();
            candidate =
                candidate.then(CodeEdit::Tidy(Spared { keeps_interface, keep: spared.clone() }))?;
        }
        let distance =
            |it: &Candidate| it.twin.as_ref().map(|twin| twin::distance(&it.module, twin));
        let changes_behaviour =
            candidate.steps[best.candidate.steps.len()..].iter().any(Step::changes_behaviour);
        let is_new = candidate.module != best.candidate.module
            || candidate.twin != best.candidate.twin
            || settings.is_some()
            || forgets_inputs;
        if !is_new
            || !may_grow && candidate.cost() >= best.candidate.cost()
            || self.anchor.is_some_and(|id| candidate.module.site_of(id).is_none())
            || self.task.takes_same_edits
                && changes_behaviour
                && distance(&candidate) > distance(&best.candidate)
        {
            return None;
        }
        let buffer = loaded.as_ref().map(|it| it.binding).or(best.buffer);
        let keeps_inputs = match self.task.interface {
            Interface::Runner => candidate.run.is_none() && settings.is_none() && loaded.is_none(),
            Interface::Fixed => true,
            Interface::Unused => false,
        };
        let (mut settings, mut inputs) = (settings.unwrap_or(best.settings.clone()), None);
        if keeps_inputs {
            inputs.clone_from(&best.inputs);
        } else {
            // A module that is never run in the finding must be well defined on made-up inputs.
            let is_run = self.task.interface == Interface::Runner;
            let earlier = if is_run && !forgets_inputs { best.inputs.as_ref() } else { None };
            let loaded = if is_run { loaded.as_ref() } else { None };
            match CandidateInputs::of(&candidate.module, settings.clone(), earlier, loaded) {
                Some(run) => {
                    candidate.run =
                        is_run.then_some(RunSettings { after_steps: true, ..run.settings });
                    candidate.has_moved |= is_run;
                    (settings, inputs) = (run.base, Some(run.inputs));
                }
                None if is_run => return None,
                None => {}
            }
        }
        let (behaviour, sighting, path) = Default::default();
        Some(State { candidate, settings, inputs, behaviour, spared, buffer, sighting, path })
    }

    pub fn accept(&mut self, state: State) -> Result<()> {
        (self.best, self.progress) = (state, self.progress + 1);
        self.oracle.accepted(&self.best.candidate)
    }

    /// Goes on from a change if it shows the bug, and says whether it does.
    pub fn attempt(&mut self, change: Option<Change>) -> Result<bool> {
        match self.try_out(change)? {
            Trial::Shows(state) => self.accept(*state).map(|()| true),
            Trial::Lost | Trial::Unfit => Ok(false),
        }
    }

    /// Like [`Self::attempt`], for one edit that is never judged twice.
    pub fn attempt_edit(&mut self, edit: CodeEdit) -> Result<bool> {
        if self.refuted.contains(&edit) {
            return Ok(false);
        }
        match self.try_out(self.change([edit.clone()]))? {
            Trial::Shows(state) => return self.accept(*state).map(|()| true),
            Trial::Lost => _ = self.refuted.insert(edit),
            Trial::Unfit => {}
        }
        Ok(false)
    }
}

impl Change {
    pub fn growing(self) -> Self {
        Self { may_grow: true, ..self }
    }

    /// For an interface that the inputs of the original module do not fit.
    pub fn with_own_run(self, reducer: &Reducer) -> Self {
        Self { settings: Some(reducer.best.settings.clone()), ..self }
    }
}
