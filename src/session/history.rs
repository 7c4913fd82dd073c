//! The list of steps as a user edits it, with undo and redo.

use std::sync::Arc;

use super::options::{Entry, Trace};
use super::spirv_opt::settings_in;
use super::{OptPass, Plan, Step};
use crate::ir::{Id, Module};

/// How many edits can be undone.
const UNDO_DEPTH: usize = 2000;

/// The step is shared, so that undo can keep whole lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    pub step: Arc<Step>,
    pub is_on: bool,
}

impl Slot {
    fn new(step: Step) -> Self {
        Self { step: Arc::new(step), is_on: true }
    }
}

#[derive(Clone, Debug, Default)]
struct State {
    slots: Vec<Slot>,
    /// Where the steps on trial start.
    pipeline: usize,
    /// Where the pending steps start.
    pending: usize,
    /// 0 is the input, and k the k-th slot.
    cursor: usize,
    /// Changes with each edit. Running a pending step is none, even when that splits it up.
    edition: u64,
}

impl State {
    fn of(plan: &Plan) -> Self {
        let entries = plan.prepare.iter().chain(&plan.pipeline);
        let slots = entries.map(|it| Slot { is_on: it.is_on, ..Slot::new(it.step.clone()) });
        Self { slots: slots.collect(), pipeline: plan.prepare.len(), ..Self::default() }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("this step changes what the shader computes, so it cannot be on trial in the pipeline")]
pub struct NopOnTrial;

#[derive(Clone, Debug, Default)]
pub struct History {
    now: State,
    undone: Vec<State>,
    earlier: Vec<State>,
    saved: State,
    editions: u64,
}

impl History {
    /// Every step starts out pending.
    pub fn new(plan: &Plan) -> Self {
        Self { now: State::of(plan), saved: State::of(plan), ..Self::default() }
    }

    pub fn slots(&self) -> &[Slot] {
        &self.now.slots
    }

    pub fn pipeline_start(&self) -> usize {
        self.now.pipeline
    }

    pub fn pending_start(&self) -> usize {
        self.now.pending
    }

    /// How many slots lead up to the selection: 0 is the input.
    pub fn cursor(&self) -> usize {
        self.now.cursor
    }

    pub fn select(&mut self, cursor: usize) {
        self.now.cursor = cursor.min(self.now.slots.len());
    }

    pub fn selected(&self) -> Option<&Slot> {
        self.now.slots.get(self.now.cursor.checked_sub(1)?)
    }

    /// The positions of the pending steps that are switched on.
    pub fn pending(&self) -> impl Iterator<Item = usize> {
        (self.now.pending..self.now.slots.len()).filter(|&at| self.now.slots[at].is_on)
    }

    /// Every step just as a replay would run it: that gives each spirv-opt pass the settings of
    /// all.
    fn entries(&self) -> impl Iterator<Item = Entry<Step>> {
        let passes =
            self.now.slots.iter().filter(|it| it.is_on).filter_map(|it| it.step.as_opt_pass());
        let settings = settings_in(passes.flat_map(|pass| pass.settings.iter()));
        let settle = move |step: &Step| match step {
            Step::SpirvOpt(pass) => {
                Step::SpirvOpt(OptPass { settings: settings.clone(), ..pass.clone() })
            }
            other => other.clone(),
        };
        self.now
            .slots
            .iter()
            .map(move |it| Entry { is_on: it.is_on, ..Entry::new(settle(&it.step)) })
    }

    /// The steps that are switched on, pending or not.
    pub fn enabled(&self) -> Vec<Step> {
        self.entries().filter(|entry| entry.is_on).map(|entry| entry.step).collect()
    }

    /// Every step, pending or not, as a plan for an input.
    pub fn plan(&self, input: Module) -> Plan {
        let mut prepare: Vec<_> = self.entries().collect();
        let pipeline = prepare.split_off(self.now.pipeline);
        Plan {
            input,
            prepare,
            pipeline,
            notes: Vec::new(),
            is_unmatched: false,
            is_substituted: false,
            trace: Trace::default(),
        }
    }

    /// The steps that prepare the module, and those on trial, pending or not.
    pub fn parts(&self) -> (Vec<Entry<Step>>, Vec<Entry<Step>>) {
        let entry = |it: &Slot| Entry { is_on: it.is_on, ..Entry::new((*it.step).clone()) };
        let (prepare, pipeline) = self.now.slots.split_at(self.now.pipeline);
        (prepare.iter().map(entry).collect(), pipeline.iter().map(entry).collect())
    }

    pub fn is_dirty(&self) -> bool {
        let (now, saved) = (&self.now, &self.saved);
        now.edition != saved.edition && (&now.slots, now.pipeline) != (&saved.slots, saved.pipeline)
    }

    pub fn mark_saved(&mut self) {
        self.saved = self.now.clone();
    }

    fn remember(&mut self) {
        if self.earlier.len() == UNDO_DEPTH {
            self.earlier.remove(0);
        }
        self.earlier.push(self.now.clone());
        self.undone.clear();
    }

    fn edit(&mut self) -> &mut State {
        self.remember();
        self.editions += 1;
        self.now.edition = self.editions;
        &mut self.now
    }

    /// Whether there was anything to undo.
    pub fn undo(&mut self) -> bool {
        let Some(state) = self.earlier.pop() else { return false };
        self.undone.push(std::mem::replace(&mut self.now, state));
        true
    }

    pub fn redo(&mut self) -> bool {
        let Some(state) = self.undone.pop() else { return false };
        self.earlier.push(std::mem::replace(&mut self.now, state));
        true
    }

    /// Where a new step would go: after the selected one, but one that changes results before the pipeline.
    pub fn place_for(&self, step: &Step) -> usize {
        let at = self.now.cursor.min(self.now.pending);
        if step.changes_behaviour() { at.min(self.now.pipeline) } else { at }
    }

    /// Runs new steps at [`Self::place_for`] the first of them, and selects that one.
    pub fn insert(&mut self, steps: Vec<Step>) {
        let Some(first) = steps.first() else { return };
        let (at, is_outside, count) = (self.place_for(first), first.is_outside(), steps.len());
        let state = self.edit();
        if at < state.pipeline || at == state.pipeline && !is_outside {
            state.pipeline += count;
        }
        state.slots.splice(at..at, steps.into_iter().map(Slot::new));
        state.pending += count;
        state.cursor = at + 1;
    }

    /// Runs a step that prepares the module at a place, and selects it. The passes before it are no
    /// longer on trial.
    pub fn insert_preparing(&mut self, at: usize, step: Step) {
        let state = self.edit();
        state.slots.insert(at, Slot::new(step));
        (state.pipeline, state.pending) = (state.pipeline.max(at) + 1, state.pending.max(at) + 1);
        state.cursor = at + 1;
    }

    /// Runs the pending steps up to `end`, and selects the last of them.
    pub fn run_until(&mut self, end: usize) {
        self.remember();
        self.now.pending = end.clamp(self.now.pending, self.now.slots.len());
        self.select(end);
    }

    /// Splits the pending step at a position into `parts`, and runs the first of them.
    pub fn run_split(&mut self, at: usize, parts: Vec<Step>) {
        self.run_until(at + 1);
        if !parts.is_empty() {
            self.now.pipeline += if at < self.now.pipeline { parts.len() - 1 } else { 0 };
            self.now.slots.splice(at..=at, parts.into_iter().map(Slot::new));
        }
    }

    /// Makes the present state the one that undo ends at.
    pub fn forget_undo(&mut self) {
        self.earlier.clear();
    }

    pub fn replace(&mut self, at: usize, step: Step) {
        self.edit().slots[at].step = Arc::new(step);
    }

    pub fn toggle(&mut self, at: usize) {
        self.edit().slots[at].is_on ^= true;
    }

    pub fn remove(&mut self, at: usize) {
        let state = self.edit();
        state.slots.remove(at);
        state.pipeline -= usize::from(at < state.pipeline);
        state.pending -= usize::from(at < state.pending);
        state.cursor = (at + 1).min(state.slots.len());
    }

    /// Moves a step by one place. Joining or leaving the pipeline is a move of its own.
    pub fn shift(&mut self, at: usize, is_down: bool) -> Result<(), NopOnTrial> {
        let (count, pipeline) = (self.now.slots.len(), self.now.pipeline);
        let other = if is_down { Some(at + 1).filter(|&it| it < count) } else { at.checked_sub(1) };
        match other {
            _ if !is_down && at == pipeline => self.edit().pipeline += 1,
            Some(below) if is_down && below == pipeline => {
                if self.now.slots[at].step.changes_behaviour() {
                    return Err(NopOnTrial);
                }
                self.edit().pipeline -= 1;
            }
            Some(other) => {
                let state = self.edit();
                state.slots.swap(at, other);
                state.cursor = other + 1;
            }
            None => {}
        }
        Ok(())
    }

    /// Takes the steps of a file that was read again. Those up to the first change stay run.
    pub fn reload(&mut self, plan: &Plan) {
        let mut next = State::of(plan);
        let run = self.now.slots[..self.now.pending].iter();
        next.pending = run.zip(&next.slots).take_while(|(old, new)| old == new).count();
        next.cursor = self.now.cursor.min(next.pending);
        let state = self.edit();
        *state = State { edition: state.edition, ..next };
        self.mark_saved();
    }

    /// Takes other steps, runs them all and selects the last.
    pub fn adopt(&mut self, plan: &Plan) {
        let (next, state) = (State::of(plan), self.edit());
        let end = next.slots.len();
        *state = State { edition: state.edition, pending: end, cursor: end, ..next };
    }

    /// The positions of the `inline` steps that the latest edit may have turned to another call.
    /// Such a step names its call by position, or by an id that earlier steps hand out.
    pub fn retargeted(&self, input_bound: Id) -> Vec<usize> {
        let Some(earlier) = self.earlier.last() else { return Vec::new() };
        let enabled = |state: &State| -> Vec<(usize, Arc<Step>)> {
            let on = state.slots.iter().enumerate().filter(|(_, it)| it.is_on);
            on.map(|(at, it)| (at, it.step.clone())).collect()
        };
        let (old, new) = (enabled(earlier), enabled(&self.now));
        let same = old.iter().zip(&new).take_while(|(a, b)| Arc::ptr_eq(&a.1, &b.1)).count();
        let known: rustc_hash::FxHashSet<_> = old.iter().map(|it| Arc::as_ptr(&it.1)).collect();
        let renumbering = new.iter().chain(&old).find(|it| it.1.may_renumber()).map(|it| it.0);
        let is_loose = |(at, step): &&(usize, Arc<Step>)| match &**step {
            Step::Inline(target) if known.contains(&Arc::as_ptr(step)) => match target.call {
                Some(call) => call >= input_bound || renumbering.is_some_and(|it| it < *at),
                None => target.site.is_some(),
            },
            _ => false,
        };
        new[same..].iter().filter(is_loose).map(|it| it.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::{InlineTarget, Selector, Stubs};

    fn nop(name: &str) -> Step {
        Step::Nop(Stubs { functions: vec![Selector::new(name)], stub: Default::default() })
    }

    fn pass(flag: &str, settings: &[&str]) -> Step {
        let settings = settings.iter().map(|it| it.to_string()).collect();
        Step::SpirvOpt(OptPass { flag: flag.to_owned(), settings })
    }

    fn inline(site: Option<usize>, call: Option<Id>) -> Step {
        Step::Inline(InlineTarget { site, call, ..InlineTarget::default() })
    }

    fn history(steps: impl IntoIterator<Item = Step>) -> History {
        let mut history = History::default();
        for step in steps {
            history.insert(vec![step]);
        }
        history
    }

    #[test]
    fn a_nop_never_enters_the_pipeline() {
        let mut history = history([pass("--ccp", &[]), Step::InlineAll, nop("f")]);
        assert_eq!(history.enabled(), [nop("f"), pass("--ccp", &[]), Step::InlineAll]);
        assert_eq!((history.pipeline_start(), history.cursor()), (1, 1));
        assert_eq!(history.shift(0, true), Err(NopOnTrial));
    }

    #[test]
    fn moving_down_and_up_again_changes_nothing() {
        let mut history = history([Step::InlineAll, pass("--ccp", &[])]);
        history.mark_saved();
        history.shift(0, true).unwrap();
        assert!(history.pipeline_start() == 0 && history.is_dirty());
        history.shift(0, false).unwrap();
        assert!(!history.is_dirty());
    }

    #[test]
    fn undo_returns_to_the_saved_state() {
        let mut history = history([nop("f")]);
        history.mark_saved();
        history.remove(0);
        assert!(history.is_dirty() && history.undo() && !history.is_dirty());
        assert!(history.redo() && history.slots().is_empty() && !history.redo());
    }

    #[test]
    fn passes_share_their_settings_as_in_a_replay() {
        let settings = ["--preserve-bindings"];
        let history = history([pass("--ccp", &[]), pass("--merge-blocks", &settings)]);
        assert_eq!(history.enabled()[0], pass("--ccp", &settings));
    }

    #[test]
    fn only_calls_without_a_fixed_name_can_be_retargeted() {
        let calls =
            [inline(Some(1), Some(Id(7))), inline(Some(2), None), inline(Some(1), Some(Id(100)))];
        let mut history = history([nop("f")].into_iter().chain(calls));
        assert!(history.retargeted(Id(100)).is_empty());
        history.toggle(0);
        assert_eq!(history.retargeted(Id(100)), [2, 3]);
    }
}
