//! Measures how much of the bad run the good run leaves unexplained.

use rustc_hash::FxHashSet;

use super::numbering::{Act, Alignment, NumberedRun};
use super::steps::{Role, inputs_of, role_of};
use crate::ir::{IdSet, ScalarKind, Site};
use crate::trace::Cell;

/// All but the last are of instructions of the bad build.
#[derive(Debug)]
pub struct Remainder {
    /// They compute or store a new number, and are no part of a rewritten expression.
    pub new: usize,
    /// They give a Boolean or an undefined value in a new way. Such a result cannot show whether
    /// the step is only a rewrite.
    pub doubtful: usize,
    /// The good run has no such step, for whatever reason.
    pub unpaired: FxHashSet<Site>,
    /// The good run has such a step only on another source line.
    pub misplaced: usize,
    /// The conditions of the good run's decisions that the bad run lacks.
    pub missing_conditions: IdSet,
}

impl Alignment<'_> {
    pub fn remainder(&self) -> Remainder {
        let recording = self.bad.recording;
        let used = self.bad.slice_of_effects(|_| true, |_| true);
        let rewritten = self.bad.behind(self.inputs_of_rewrites());
        let (mut new, mut doubtful) = (self.repeated_computations(), Vec::new());
        let unpaired = Vec::from_iter(self.bad.acts.iter().filter(|act| !act.is_paired));
        for &act in &unpaired {
            let Some(cell) = recording.cells(act.moment).nth(act.lane as usize) else { continue };
            let value = recording.value(cell);
            let is_doubtful = value.kind == ScalarKind::Bool || value.is_undefined();
            match role_of(recording, act.moment) {
                Role::Output if !is_doubtful && self.is_known(cell) => new.push(act),
                Role::Computation | Role::Input
                    if used.has_cell[cell as usize] && !rewritten.has_cell[cell as usize] =>
                {
                    if is_doubtful {
                        doubtful.push(act);
                    } else if !self.is_known(cell)
                        || self.is_distinctive(cell) && !self.agrees_again_at(cell)
                    {
                        new.push(act);
                    }
                }
                _ => {}
            }
        }
        let sites = |acts: Vec<&Act>| {
            FxHashSet::from_iter(acts.into_iter().filter_map(|act| recording.site(act.moment)))
        };
        Remainder {
            new: sites(new).len(),
            doubtful: sites(doubtful).len(),
            unpaired: sites(unpaired),
            misplaced: sites(self.on_other_lines()).len(),
            missing_conditions: (self.good.unpaired_steps(&[Role::Decision]))
                .filter_map(|step| Some(self.good.recording.instruction(step)?.id(0)))
                .collect(),
        }
    }

    /// The scalar that an act of the bad run computes.
    fn computed_by(&self, act: &Act) -> Option<Cell> {
        if role_of(self.bad.recording, act.moment) != Role::Computation {
            return None;
        }
        self.bad.recording.cells(act.moment).nth(act.lane as usize)
    }

    /// The operands of the unpaired steps at which the runs agree again.
    fn inputs_of_rewrites(&self) -> Vec<Cell> {
        let mut inputs = Vec::new();
        for act in self.bad.acts.iter().filter(|act| !act.is_paired) {
            if self.computed_by(act).is_some_and(|cell| self.agrees_again_at(cell)) {
                inputs.extend(inputs_of(self.bad.recording, act.moment, act.lane as usize));
            }
        }
        inputs
    }

    /// An optimiser never computes a value more often than its input did. So if the bad run is the
    /// shorter one, what it computes more often than the good run is new.
    fn repeated_computations(&self) -> Vec<&Act> {
        if self.bad.recording.span().len() >= self.good.recording.span().len() {
            return Vec::new();
        }
        let (good_counts, bad_counts) = (self.good.counts(), self.bad.counts());
        let is_repeated = |act: &&Act| {
            act.is_paired
                && bad_counts.get(&act.key) > good_counts.get(&act.key)
                && self.computed_by(act).is_some_and(|cell| self.is_distinctive(cell))
        };
        self.bad.acts.iter().filter(is_repeated).collect()
    }

    fn on_other_lines(&self) -> Vec<&Act> {
        let with_line = |run: &NumberedRun, act: &Act| {
            (act.key, run.recording.site(act.moment).and_then(|site| run.line(site)))
        };
        let good_acts = self.good.acts.iter().map(|act| with_line(&self.good, act));
        let good_acts = FxHashSet::from_iter(good_acts);
        let is_misplaced = |act: &&Act| {
            let (key, line) = with_line(&self.bad, act);
            act.is_paired && line.is_some() && !good_acts.contains(&(key, line))
        };
        self.bad.acts.iter().filter(is_misplaced).collect()
    }
}
