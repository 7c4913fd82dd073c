//! Tries sets of inputs within a budget, and keeps those that reach something new.

use rustc_hash::{FxHashMap, FxHashSet};

use super::knobs::{Knobs, Resource};
use super::recipe::Recipe;
use super::trial::{Comparisons, Goal, Quality, Trial};
use crate::interpreter::{self, Config, OneWay, StopReason};
use crate::ir::{Id, IdSet, Module};
use crate::run::limits::Limits;
use crate::run::subject::{error_of, ordinary_config};
use crate::workload::{Inputs, Launch, Result, Role, RunError, RunSettings};

/// The budget counts work and not time, so that a search always gives the same answer.
const STEP_BUDGET: u64 = 100_000_000;
/// What making the inputs and preparing the module is reckoned at.
const STEPS_PER_INSTRUCTION: u64 = 12;
const BYTES_PER_STEP: u64 = 2;
const LEAST_COST: u64 = STEP_BUDGET / 1000;
/// How many random changes in a row may bring nothing.
const PATIENCE: u32 = 80;
/// How many runs each wider range gets, whatever they cost.
const LEAST_WIDENINGS: u32 = 4;
/// A loop that takes this many times the steps of a run that ended is taken to be endless.
const ENDLESS_FACTOR: u64 = 32;
const LEAST_ENDLESS_STEPS: u64 = 200_000;
/// The side of the target of a fragment shader that is too slow to be tried often at full size.
const SMALL_SIDE: u32 = 16;

pub struct Explorer<'a> {
    module: &'a Module,
    user: &'a RunSettings,
    config: Config<'a>,
    comparisons: Comparisons,
    pub pool: Vec<Trial>,
    /// The best that any trial which reached a goal was.
    reached: FxHashMap<Goal, (Quality, u32)>,
    /// The comparisons, with their operands, that inputs have been changed for.
    turned: FxHashSet<(Id, u64, u64)>,
    spent: u64,
    is_timed_out: bool,
    image_side: Option<u32>,
}

impl<'a> Explorer<'a> {
    pub fn new(module: &'a Module, user: &'a RunSettings, limits: Limits<'a>) -> Self {
        let config = ordinary_config(limits);
        Self {
            module,
            user,
            config,
            comparisons: Comparisons::of(module),
            pool: Vec::new(),
            reached: FxHashMap::default(),
            turned: FxHashSet::default(),
            spent: 0,
            is_timed_out: false,
            image_side: None,
        }
    }

    fn inputs(&self, recipe: &Recipe) -> Result<Inputs> {
        Inputs::new(self.module, &recipe.settings(self.user), recipe.seed)
    }

    fn attempt(&mut self, recipe: Recipe) -> Result<Trial> {
        self.spent += LEAST_COST;
        let inputs = self.inputs(&recipe)?;
        let result =
            interpreter::interpret(self.module, inputs.work(), &inputs.items, &self.config);
        let steps = match &result {
            Ok(run) => run.steps,
            Err(stopped) => match &stopped.reason {
                StopReason::Endless(_) => {
                    self.config.step_budget.saturating_mul(4).min(STEP_BUDGET / 16)
                }
                StopReason::WildAddress(_) => 0,
                reason => return Err(error_of(reason.clone())),
            },
        };
        let instructions: usize = self.module.functions.iter().map(|it| it.code().len()).sum();
        let bytes: usize = inputs.items.iter().map(|it| it.bytes.len()).sum();
        let cost =
            steps + instructions as u64 * STEPS_PER_INSTRUCTION + bytes as u64 / BYTES_PER_STEP;
        self.spent += cost.saturating_sub(LEAST_COST);
        Ok(Trial::new(recipe, &inputs, &self.comparisons, result))
    }

    /// `None` if these inputs cannot be made or run, as when they are too large.
    fn attempt_changed(&mut self, recipe: Recipe) -> Result<Option<Trial>> {
        if self.is_timed_out {
            return Ok(None);
        }
        match self.attempt(Recipe { image_side: self.image_side, ..recipe }) {
            Err(RunError::Cancelled) => Err(RunError::Cancelled),
            Err(RunError::Fault(_)) => {
                (self.spent, self.is_timed_out) = (self.spent + STEP_BUDGET, true);
                Ok(None)
            }
            trial => Ok(trial.ok()),
        }
    }

    fn is_new(&mut self, trial: &Trial) -> bool {
        let (grade, mut is_new) = ((trial.quality, trial.breadth()), false);
        for &goal in &trial.goals {
            if self.reached.get(&goal).is_none_or(|&best| best < grade) {
                self.reached.insert(goal, grade);
                is_new = true;
            }
        }
        is_new
    }

    fn keep(&mut self, trial: Trial) -> usize {
        self.is_new(&trial);
        self.pool.push(trial);
        self.pool.len() - 1
    }

    /// Says whether it was kept.
    fn offer(&mut self, recipe: Recipe) -> Result<bool> {
        if self.spent > STEP_BUDGET || self.pool.iter().any(|it| it.recipe == recipe) {
            return Ok(false);
        }
        let trial = self.attempt_changed(recipe)?.filter(|trial| self.is_new(trial));
        Ok(trial.map(|trial| self.pool.push(trial)).is_some())
    }

    /// They become the first of the pool. Fails if the interpreter cannot run the shader.
    pub fn try_seeds(&mut self, seeds: impl Iterator<Item = u64>) -> Result<()> {
        for seed in seeds {
            let trial = self.attempt(Recipe::of_seed(seed))?;
            self.keep(trial);
        }
        let launch = self.inputs(&self.pool[0].recipe)?.work().launch;
        let steps = self.pool.iter().map(|it| it.steps).max().unwrap_or(0);
        let endless = (steps / launch.invocations().max(1)).saturating_mul(ENDLESS_FACTOR);
        self.config.step_budget = endless.max(LEAST_ENDLESS_STEPS).min(self.config.step_budget);
        if matches!(launch, Launch::Fragment { .. }) && steps > STEP_BUDGET / 300 {
            self.image_side = Some(SMALL_SIDE);
        }
        self.spent = 0;
        Ok(())
    }

    fn best(&self) -> &Trial {
        let rank = |it: &&Trial| (it.quality, it.blocks().count(), it.breadth());
        self.pool.iter().rev().max_by_key(rank).unwrap_or(&self.pool[0])
    }

    fn is_done(&self, blocks: &IdSet) -> bool {
        let is_reached = |&label| {
            self.reached.get(&Goal::Block(label)).is_some_and(|&(it, _)| it == Quality::Defined)
        };
        self.spent > STEP_BUDGET || blocks.iter().all(is_reached)
    }

    /// Goes on until all of `blocks` have run in a defined run, or the budget is spent.
    pub fn explore(&mut self, blocks: &IdSet) -> Result<()> {
        if !self.is_done(blocks) {
            let base = self.pool[0].recipe.clone();
            let knobs = Knobs::of(&self.inputs(&base)?);
            for value in [1, 2, 4, 8, 32] {
                self.offer(knobs.uniform(&base, value))?;
                if value >= 8 {
                    self.offer(
                        knobs.uniform(&base, value).with(|it| it.buffer_words = Some(1 << 16)),
                    )?;
                }
            }
        }
        let (mut rng, mut idle) = (fastrand::Rng::with_seed(0), 0);
        while !self.is_done(blocks) && idle < PATIENCE {
            let latest = self.pool.len().saturating_sub(4);
            let parent = if rng.bool() {
                self.best()
            } else {
                &self.pool[rng.usize(latest..self.pool.len())]
            };
            let (base, one_way) = (parent.recipe.clone(), parent.one_way.clone());
            let knobs = Knobs::of(&self.inputs(&base)?);
            let before = self.pool.len();
            // Most comparisons are not of inputs, so this may take only half of what is left.
            self.turn(&base, &knobs, &one_way, STEP_BUDGET.saturating_sub(self.spent) / 2)?;
            for _ in 0..8 {
                let changes = rng.u8(1..4);
                self.offer(
                    base.with(|it| (0..changes).for_each(|_| knobs.mutate(it, &one_way, &mut rng))),
                )?;
            }
            idle = if self.pool.len() > before { 0 } else { idle + 8 };
        }
        // Even with every block reached, a comparison may choose a value that no run has had.
        let (base, one_way) = (self.best().recipe.clone(), self.best().one_way.clone());
        self.turn(&base, &Knobs::of(&self.inputs(&base)?), &one_way, STEP_BUDGET / 10)
    }

    fn turn(
        &mut self,
        base: &Recipe,
        knobs: &Knobs,
        one_way: &[OneWay],
        allowance: u64,
    ) -> Result<()> {
        let end = self.spent + allowance;
        for comparison in one_way {
            if self.spent < end
                && self.turned.insert((comparison.id, comparison.left, comparison.right))
            {
                for recipe in knobs.turning(base, comparison) {
                    self.offer(recipe)?;
                }
            }
        }
        Ok(())
    }

    /// Coverage cannot see that a value is negative or large, but many bugs need one that is. Gives
    /// the positions in the pool of runs with as many such values as the shader stays defined under.
    pub fn widen(&mut self) -> Result<Vec<usize>> {
        let ranges = [
            ([-100, 100], Some([-2.0, 2.0])),
            ([0, 255], None),
            ([i32::MIN.into(), i32::MAX.into()], Some([-64.0, 64.0])),
        ];
        // The measure must be of the same size as the runs that it is compared with.
        let best = self.best().clone();
        let base = if best.recipe.image_side == self.image_side {
            Some(best)
        } else {
            self.attempt_changed(best.recipe)?
        };
        let Some(base) = base else { return Ok(Vec::new()) };
        let knobs = Knobs::of(&self.inputs(&base.recipe)?);
        let (mut kept, mut narrow_floats) = (Vec::new(), Vec::new());
        for (integers, floats) in ranges {
            let widened = self.widen_to(&base, &knobs, (integers, floats), &mut narrow_floats)?;
            kept.extend(widened.map(|trial| self.keep(trial)));
        }
        Ok(kept)
    }

    /// `narrow_floats` are the resources whose floats did not bear a range, and so bear no wider one.
    fn widen_to(
        &mut self,
        base: &Trial,
        knobs: &Knobs,
        (integers, floats): ([i64; 2], Option<[f64; 2]>),
        narrow_floats: &mut Vec<Role>,
    ) -> Result<Option<Trial>> {
        let is_as_good = |it: &Trial| {
            it.quality >= base.quality
                && it.blocks().count() * 4 >= base.blocks().count() * 3
                && it.breadth() + 1 >= base.breadth()
        };
        let mut changes = Vec::new();
        for Resource { role, is_parameter, has_integers, has_floats } in &knobs.resources {
            if *has_integers {
                changes.push((*is_parameter, *role, None));
            }
            if *has_floats && !narrow_floats.contains(role) {
                changes.extend(floats.map(|it| (false, *role, Some(it))));
            }
        }
        // Counts and strides seldom bear it, so they go last. A part that fails is tried by halves.
        changes.sort_by_key(|&(is_count, ..)| is_count);
        let (data, counts) = changes.split_at(changes.partition_point(|&(is_count, ..)| !is_count));
        let (mut pending, mut best) = (vec![counts, data], None::<Trial>);
        let (allowance, mut attempts, mut failed) = (self.spent + STEP_BUDGET / 6, 0, Vec::new());
        while let Some(part) = pending.pop()
            && (attempts < LEAST_WIDENINGS || self.spent < allowance)
        {
            if part.is_empty() {
                continue;
            }
            let mut recipe = best.as_ref().unwrap_or(base).recipe.clone();
            for &(_, role, floats) in part {
                match floats {
                    Some(floats) => recipe.floats.extend([(role, floats)]),
                    None => recipe.integers.extend([(role, integers)]),
                }
            }
            // Once one half has been borne, adding the other gives the whole again.
            if !failed.contains(&recipe) {
                attempts += 1;
                if let Some(trial) = self.attempt_changed(recipe.clone())?.filter(is_as_good) {
                    best = Some(trial);
                    continue;
                }
                failed.push(recipe);
            }
            if part.len() > 1 {
                pending.extend(<[_; 2]>::from(part.split_at(part.len() / 2)));
            } else {
                narrow_floats.extend(part.iter().filter(|it| it.2.is_some()).map(|it| it.1));
            }
        }
        Ok(best)
    }
}
