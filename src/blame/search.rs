//! Chooses the invocations to examine, until a hypothesis holds for one of them.

use super::alignment::Alignment;
use super::builds::Builds;
use super::conclusion::Case;
use super::examination::Examination;
use super::experiment::Experiment;
use super::normal_form::NormalBuilds;
use super::suspect::Suspects;
use super::trials::HypothesisTrials;
use crate::interpreter::Config;
use crate::run::Limits;
use crate::trace::{self, Invocation};
use crate::workload::{Inputs, Result};

/// How many invocations are recorded before the search settles for a guess.
const MOST_INVOCATIONS: usize = 4;

/// Empty if the interpreter sees the two builds do the same.
pub fn first_divergence(builds: &Builds, inputs: &Inputs, limits: Limits) -> Result<Suspects> {
    find(builds, inputs, None, limits)
}

/// The same, if this invocation is one that goes wrong.
pub fn divergence_in(
    builds: &Builds,
    inputs: &Inputs,
    invocation: Invocation,
    limits: Limits,
) -> Result<Suspects> {
    find(builds, inputs, Some(invocation), limits)
}

/// Invocations with round coordinates compute many equal values, which are hard to tell apart.
/// Steps of the golden ratio avoid those, and spread over the whole list.
fn sample(all: &[Invocation]) -> Vec<Invocation> {
    const GOLDEN_RATIO: f64 = 1.618_033_988_75;
    let position = |step: usize| ((step as f64 * GOLDEN_RATIO).fract() * all.len() as f64) as usize;
    (1..=MOST_INVOCATIONS).filter_map(|step| all.get(position(step)).copied()).collect()
}

fn find(
    builds: &Builds,
    inputs: &Inputs,
    chosen: Option<Invocation>,
    limits: Limits,
) -> Result<Suspects> {
    let builds = &NormalBuilds::of(builds);
    let modules = [&builds.good.module, &builds.bad.module];
    let config = Config::new(limits.timeout, limits.cancel).on_one_device();
    let Some(whole) = Experiment::new(modules, inputs, config)? else {
        return Ok(Suspects::default());
    };
    let mut pending = match chosen {
        Some(invocation) => vec![invocation],
        None => sample(&whole.wrong_invocations()),
    };
    if pending.is_empty() {
        pending.push(Invocation::default());
    }
    pending.reverse();
    let mut trials = HypothesisTrials::new(inputs, &whole);
    let mut examined = Vec::new();
    while let Some(invocation) = pending.pop() {
        if examined.len() == MOST_INVOCATIONS || trials.is_out_of_budget() {
            break;
        }
        if examined.contains(&invocation) {
            continue;
        }
        examined.push(invocation);
        // Most hypotheses fail, which the invocation's own workgroup is enough to show.
        let config = Config { only_around: Some(invocation.0), threads: 1, ..whole.config };
        let record = |module| trace::record_with(module, inputs, invocation, &config);
        let (good, bad) = rayon::join(|| record(modules[0]), || record(modules[1]));
        let (good, bad) = (good?, bad?);
        let runs = &Alignment::of(&good, &bad);
        if chosen.is_some() && !runs.have_other_effects() {
            break;
        }
        let nearby = Experiment::new(modules, inputs, config)?;
        let case = &Case { builds, runs, whole: &whole, nearby: nearby.as_ref(), config };
        let examination = Examination::of(case);
        if let Some(suspects) = examination.try_hypotheses(&mut trials)? {
            return Ok(suspects);
        }
        examination.guess(&mut trials);
        if let Some(location) = examination.first_wrong_input() {
            pending.extend(trace::last_writer(modules[1], inputs, location, invocation, &config)?);
        }
    }
    Ok(Suspects { list: Vec::from_iter(trials.into_guess()), is_decided: false })
}
