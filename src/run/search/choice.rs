//! Picks the few sets of inputs that a hunt should try.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::explorer::Explorer;
use super::recipe::Recipe;
use super::trial::{Goal, Quality, Trial};
use super::unreached::{self, NeverRan};
use crate::ir::{IdSet, Module};
use crate::run::limits::Limits;
use crate::workload::{Inputs, Result, RunError, RunSettings, conflicting_defaults};

const SEEDS: usize = 4;
/// How many sets may be taken for the blocks and comparisons that only they reach.
const COVERING_SETS: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct InputSearch {
    /// Best first, and at least one. Each is a whole `run:` section, with its seed.
    pub sets: Vec<RunSettings>,
    /// `None` if the interpreter cannot run the shader, so that the sets are only other seeds.
    pub coverage: Option<Coverage>,
    /// What ran under none of the sets.
    pub never_ran: Vec<NeverRan>,
    /// What the user could set to reach more.
    pub hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Coverage {
    pub blocks: usize,
    /// Under the settings as they were given, and under any of the sets.
    pub reached_at_first: usize,
    pub reached: usize,
}

/// The module must have been specialised. What the settings state holds in every set. The timeout
/// is for each of the many runs.
pub fn search_inputs(
    module: &Module,
    settings: &RunSettings,
    limits: Limits<'_>,
) -> Result<InputSearch> {
    let first = settings.seed.unwrap_or(0);
    let seeds = || (0..SEEDS as u64).map(|offset| first.wrapping_add(offset));
    let entry = Inputs::new(module, settings, first)?.entry;
    let hints = conflicting_defaults(module);
    let mut explorer = Explorer::new(module, settings, limits);
    match explorer.try_seeds(seeds()) {
        Err(RunError::Refused(_) | RunError::Fault(_)) => {
            let sets = seeds().map(|seed| Recipe::of_seed(seed).settings(settings)).collect();
            return Ok(InputSearch { sets, coverage: None, never_ran: Vec::new(), hints });
        }
        other => other?,
    }
    let blocks = unreached::blocks(module, entry);
    explorer.explore(&blocks)?;
    let widened = explorer.widen()?;
    let chosen: Vec<_> =
        choose(&explorer.pool, &widened).into_iter().map(|it| &explorer.pool[it]).collect();
    let ran: IdSet = chosen.iter().flat_map(|trial| trial.blocks()).collect();
    let coverage = Coverage {
        blocks: blocks.len(),
        reached_at_first: explorer.pool[0].blocks().filter(|it| blocks.contains(it)).count(),
        reached: ran.intersection(&blocks).count(),
    };
    Ok(InputSearch {
        sets: chosen.iter().map(|trial| trial.recipe.settings(settings)).collect(),
        coverage: Some(coverage),
        never_ran: unreached::never_ran(module, entry, &ran),
        hints,
    })
}

/// Positions in the pool, which starts with the seeds.
fn choose(pool: &[Trial], widened: &[usize]) -> Vec<usize> {
    // The user's own settings come first if the shader is defined under them.
    let mut chosen = Vec::from_iter((pool[0].quality == Quality::Defined).then_some(0));
    let mut left = COVERING_SETS;
    for least in [Quality::Defined, Quality::Undefined] {
        while left > 0 {
            let good = || chosen.iter().map(|&it| &pool[it]).filter(|it| it.quality >= least);
            let reached: FxHashSet<_> = good().flat_map(|it| &it.goals).collect();
            let breadth = good().map(Trial::breadth).max();
            let gain = |trial: &Trial| {
                let new = || trial.goals.iter().filter(|it| !reached.contains(it));
                (new().filter(|it| matches!(it, Goal::Block(_))).count(), new().count())
            };
            let is_broader = |trial: &Trial| breadth.is_some_and(|most| trial.breadth() > most + 1);
            let candidates = pool
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, it)| it.quality >= least && (gain(it) > (0, 0) || is_broader(it)));
            let Some((position, _)) = candidates.max_by_key(|(_, it)| (gain(it), it.breadth()))
            else {
                break;
            };
            chosen.push(position);
            left -= 1;
        }
    }
    let defined = chosen.iter().map(|&it| &pool[it]).filter(|it| it.quality == Quality::Defined);
    let (breadth, defined_blocks) = (
        defined.clone().map(Trial::breadth).max(),
        IdSet::from_iter(defined.flat_map(Trial::blocks)),
    );
    for position in (0..SEEDS).chain(widened.iter().copied()) {
        // Inputs that make the shader undefined are worth a run only for what no others reach.
        let trial = &pool[position];
        let is_wanted = trial.quality == Quality::Defined
            || Some(trial.breadth()) > breadth
            || trial.blocks().any(|block| !defined_blocks.contains(&block));
        if trial.is_evidence() && is_wanted && !chosen.contains(&position) {
            chosen.push(position);
        }
    }
    // Even a run that shows no value can crash a compiler.
    if chosen.is_empty() {
        chosen.extend((0..pool.len()).rev().max_by_key(|&it| pool[it].quality));
    }
    chosen
}
