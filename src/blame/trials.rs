//! Runs the experiments of one search, within a budget, and keeps the best guess.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::conclusion::{Case, Upheld};
use super::experiment::{Experiment, Outcome};
use super::hypotheses::{Edit, Hypothesis};
use super::suspect::Suspect;
use crate::trace;
use crate::workload::{Inputs, Result};

/// Some seconds' work, counted in interpreted instructions so that the answer repeats.
const MOST_STEPS: u64 = 150_000_000;
/// However large the shader is, the budget allows so many experiments.
const LEAST_EXPERIMENTS: usize = 64;
/// What it costs to prepare one instruction of a module, in the same unit.
const STEPS_TO_PREPARE: u64 = 32;
/// The budget is looked at after so many experiments, which run side by side.
const BATCH: usize = 16;

/// What speaks for a guess, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Support {
    /// It only received a wrong value from another invocation.
    WrongInput,
    /// The runs part there, but the invocation had also received a wrong value.
    AfterWrongInput,
    FirstDeparture,
    /// Changing it gives this share of the wrong outputs.
    Reproduces(f64),
}

pub struct HypothesisTrials<'a> {
    inputs: &'a Inputs,
    whole: &'a Experiment<'a>,
    tried: FxHashSet<Edit>,
    steps: u64,
    experiments: usize,
    guess: Option<(Support, Suspect)>,
}

impl<'a> HypothesisTrials<'a> {
    pub fn new(inputs: &'a Inputs, whole: &'a Experiment<'a>) -> Self {
        Self { inputs, whole, tried: FxHashSet::default(), steps: 0, experiments: 0, guess: None }
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.steps > MOST_STEPS && self.experiments >= LEAST_EXPERIMENTS
    }

    pub fn offer(&mut self, support: Support, guess: impl FnOnce() -> Suspect) {
        if self.guess.as_ref().is_none_or(|(best, _)| support > *best) {
            self.guess = Some((support, guess()));
        }
    }

    pub fn into_guess(self) -> Option<Suspect> {
        self.guess.map(|(_, guess)| guess)
    }

    /// The hypotheses that hold near the case's invocation, in their order. None is tried twice.
    pub fn try_nearby(
        &mut self,
        case: &Case,
        mut hypotheses: Vec<Hypothesis>,
    ) -> Result<Vec<Upheld>> {
        hypotheses.retain(|hypothesis| self.tried.insert(hypothesis.edit.clone()));
        let (good, bad) = (case.runs.good.recording, case.runs.bad.recording);
        let experiment = case.nearby.unwrap_or(self.whole);
        let (inputs, config) = (self.inputs, &case.config);
        let try_out = |hypothesis: &Hypothesis| {
            let Some(module) = hypothesis.edit.apply(&good.module, &bad.module.globals) else {
                return Ok((Outcome::default(), None));
            };
            let outcome = experiment.try_out(&module)?;
            if !outcome.is_upheld {
                return Ok((outcome, None));
            }
            let changed = trace::record_with(&module, inputs, good.invocation, config)?;
            Ok((outcome, Some(Upheld::new(hypothesis.clone(), &changed, [good, bad]))))
        };
        let preparation = good.module.instruction_count() as u64 * STEPS_TO_PREPARE;
        let mut upheld = Vec::new();
        for batch in hypotheses.chunks(BATCH) {
            if self.is_out_of_budget() {
                break;
            }
            self.experiments += batch.len();
            let results: Vec<_> = batch.par_iter().map(try_out).collect::<Result<_>>()?;
            for (hypothesis, (outcome, holds)) in batch.iter().zip(results) {
                // One that holds has run a second time, to be recorded.
                let runs = if holds.is_some() { 2 } else { 1 };
                self.steps += runs * (preparation + outcome.steps);
                if outcome.share > 0.0 {
                    self.offer(Support::Reproduces(outcome.share), || case.suspect(hypothesis));
                }
                upheld.extend(holds);
            }
        }
        Ok(upheld)
    }

    /// The best hypothesis that holds, if it leaves nothing to look for.
    pub fn convincing<'u>(&mut self, upheld: &'u mut [Upheld]) -> Result<Option<&'u Upheld>> {
        Ok(self.best_of(upheld)?.first().copied().filter(|best| best.is_convincing()))
    }

    /// The hypotheses of the highest rank that hold in the whole launch, in their order.
    pub fn best_of<'u>(&mut self, upheld: &'u mut [Upheld]) -> Result<Vec<&'u Upheld>> {
        upheld.sort_by_key(Upheld::rank);
        for equals in upheld.chunk_by_mut(|one, other| one.rank() == other.rank()) {
            let mut confirmed = FxHashSet::default();
            for rival in equals.iter_mut() {
                if rival.holds_everywhere.is_none() && !confirmed.contains(&rival.hypothesis.site) {
                    let outcome = self.whole.try_out(&rival.module)?;
                    self.steps += outcome.steps;
                    rival.holds_everywhere = Some(outcome.is_upheld);
                }
                if rival.holds_everywhere == Some(true) {
                    confirmed.insert(rival.hypothesis.site);
                }
            }
            if !confirmed.is_empty() {
                return Ok(equals
                    .iter()
                    .filter(|own| own.holds_everywhere == Some(true))
                    .collect());
            }
        }
        Ok(Vec::new())
    }
}
