//! Finds where the bad run departs from the good one, and what the good run does there instead.

use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::{Act, Alignment, Number};
use super::slice::Slice;
use super::steps::{Role, inputs_of, operation_of, role_of};
use crate::blame::normal_form::NormalBuilds;
use crate::trace::{Cell, Moment};

/// How many of the good run's instructions are offered for one departure.
const MOST_COUNTERPARTS: usize = 5;
/// How many of the good run's scalars are looked at on each side of a departure's time.
const WINDOW: usize = 4096;

/// A step of the bad run that the good run lacks, although it has all of that step's operands.
#[derive(Clone, Copy)]
pub struct Departure {
    pub moment: Moment,
    pub lane: usize,
    /// Whether it leads to a wrong output or decision. If not, it is probably only a rewrite.
    pub spreads: bool,
    /// How far the good run had come, to judge by the last step before it that both runs have once.
    good_time: Moment,
}

impl Alignment<'_> {
    /// The first departure of each instruction, earliest first, but those that spread before others.
    pub fn departures(&self) -> Vec<Departure> {
        let recording = self.bad.recording;
        let is_healed = |cell: Cell| self.agrees_again_at(cell);
        let spreads_through = |cell: Cell| self.bad.is_unpaired_cell(cell) && !is_healed(cell);
        let slice = self.bad.slice_of_effects(|act| !act.is_paired, spreads_through);
        let mut only_moment = FxHashMap::<Number, Option<Moment>>::default();
        for act in &self.good.acts {
            only_moment.entry(act.key).and_modify(|seen| *seen = None).or_insert(Some(act.moment));
        }
        let mut seen = FxHashSet::default();
        let mut departures = Vec::new();
        let mut good_time = 0;
        for &Act { moment, lane, key, is_paired } in &self.bad.acts {
            if is_paired {
                good_time = only_moment.get(&key).copied().flatten().unwrap_or(good_time);
                continue;
            }
            let lane = lane as usize;
            let own = recording.cells(moment).nth(lane);
            let computes = matches!(role_of(recording, moment), Role::Computation | Role::Input);
            let spreads = slice.has_step(moment) && !(computes && own.is_some_and(is_healed));
            if inputs_of(recording, moment, lane).into_iter().all(|cell| self.is_known(cell))
                && seen.insert((recording.site(moment), spreads))
            {
                departures.push(Departure { moment, lane, spreads, good_time });
            }
        }
        departures.sort_by_key(|departure| !departure.spreads);
        departures
    }

    /// The first step that uses the result of a departure. If the bad build has gained an instruction,
    /// such as a conversion, only this step has a counterpart.
    pub fn first_use(&self, departure: Departure) -> Option<Departure> {
        let recording = self.bad.recording;
        let result = recording.cells(departure.moment).nth(departure.lane)?;
        let start = self.bad.acts.partition_point(|act| act.moment <= departure.moment);
        let user = self.bad.acts[start..].iter().take(WINDOW).find(|act| {
            let mut inputs = inputs_of(recording, act.moment, act.lane as usize).into_iter();
            inputs.any(|input| self.bad.origin(input) == result)
        })?;
        Some(Departure { moment: user.moment, lane: user.lane as usize, ..departure })
    }

    /// Whether a departure only received another value, from memory or from other invocations.
    pub fn is_received(&self, departure: Departure) -> bool {
        let start = self.bad.acts.partition_point(|act| act.moment < departure.moment);
        let own = self.bad.acts[start..].iter().find(|act| act.lane as usize == departure.lane);
        own.is_some_and(|own| self.good.acts.iter().any(|act| act.key == own.key))
    }

    /// The good run's steps that are most like a departure, with their lanes. Those known
    /// to be the same instruction come first, then those that the fewest changes would turn into
    /// it. Among equals, the same source line comes first, then what leads to a wrong output, then
    /// what is nearest in time.
    pub fn counterparts(
        &self,
        departure: Departure,
        good_slice: &Slice,
        builds: &NormalBuilds,
    ) -> Vec<(Moment, usize)> {
        let (good, bad) = (self.good.recording, self.bad.recording);
        let (Some(bad_site), Some(instruction)) =
            (bad.site(departure.moment), bad.instruction(departure.moment))
        else {
            return Vec::new();
        };
        let role = role_of(bad, departure.moment);
        let operation = operation_of(instruction);
        let operands = self.bad.operand_numbers(departure.moment, departure.lane);
        let split = self.good.acts.partition_point(|act| act.moment <= departure.good_time);
        let (earlier, later) = self.good.acts.split_at(split);
        let nearby = later.iter().take(WINDOW).chain(earlier.iter().rev().take(WINDOW));
        let mut ranked = Vec::new();
        for (distance, act) in nearby.enumerate() {
            let (Some(site), Some(own)) = (good.site(act.moment), good.instruction(act.moment))
            else {
                continue;
            };
            if role_of(good, act.moment) != role {
                continue;
            }
            let own_operands = self.good.operand_numbers(act.moment, act.lane as usize);
            let shared = operands.iter().filter(|number| own_operands.contains(number)).count();
            let is_same_operation = operation_of(own) == operation;
            let is_same_instruction = builds.are_one_instruction(own, instruction);
            if shared == 0 && own.opcode() != instruction.opcode() && !is_same_instruction {
                continue;
            }
            let changes =
                operands.len().max(own_operands.len()) - shared + usize::from(!is_same_operation);
            let other_size = good.cells(act.moment).len() != bad.cells(departure.moment).len();
            let is_idle = (act.is_paired, !good_slice.has_step(act.moment));
            let other_line = self.good.line(site) != self.bad.line(bad_site);
            let rank = (!is_same_instruction, changes, other_line, other_size, is_idle, distance);
            ranked.push((rank, site, act.moment, act.lane as usize));
        }
        ranked.sort_unstable();
        let mut seen = FxHashSet::default();
        ranked.retain(|(_, site, ..)| seen.insert(*site));
        ranked
            .into_iter()
            .take(MOST_COUNTERPARTS)
            .map(|(.., moment, lane)| (moment, lane))
            .collect()
    }
}
