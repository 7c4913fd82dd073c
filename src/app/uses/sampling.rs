//! How many invocations of a use log, and how much room each gets.
//!
//! Neither the number of a draw's invocations nor the length of a loop's log is known beforehand.
//! Both are guessed for the first use, and taken from the latest use after that.

use super::inspector::Interest;
use crate::app::log::Boundary;
use crate::app::protocol::log_layout::{region, slot};
use crate::app::protocol::{Sampling, Tile, Use, UseReport};
use crate::workload::workgroup_invocations;

/// A use logs at least this many invocations, however few are sent on. A small dispatch is then
/// logged whole, and the invocation that raises an alarm has its log at once.
const LEAST_SLOTS: u32 = 256;
const WATCHING_SLOTS: u32 = 256;
/// With this many halvings of the threshold, the slots last for some millions of invocations.
const HALVINGS: u32 = 18;
/// For a shader with loops, before any log of it has been seen.
const FIRST_LOOP_WORDS: u32 = 1 << 14;
const FIRST_LOOP_SLOTS: u32 = 64;
const MOST_SLOT_WORDS: u32 = 1 << 20;

/// What is known of a variant's uses.
#[derive(Default)]
pub struct Sampler {
    /// The longest log without repeats of any loop.
    straight_words: u32,
    has_loops: bool,
    longest_seen: Option<u32>,
    workgroup_size: Option<u64>,
    /// About how many invocations the latest use had.
    population: Option<f64>,
    alarming: Vec<Tile>,
}

impl Sampler {
    pub fn new(boundary: &Boundary) -> Self {
        Self {
            straight_words: boundary.straight_log_words().min(MOST_SLOT_WORDS.into()) as u32,
            has_loops: boundary.has_loops(),
            workgroup_size: workgroup_invocations(&boundary.module, &boundary.entry.name),
            ..Self::default()
        }
    }

    fn invocations(&self, about: &Use) -> Option<u64> {
        Some(self.workgroup_size?.saturating_mul(about.workgroups)).filter(|&count| count > 0)
    }

    fn slot_words(&self, room: u32) -> u32 {
        let log_words = match self.longest_seen {
            _ if !self.has_loops => self.straight_words,
            Some(longest) => longest.saturating_mul(2).max(self.straight_words),
            None => (room / FIRST_LOOP_SLOTS).min(FIRST_LOOP_WORDS).max(self.straight_words * 2),
        };
        // A log is written only if it ends before its slot does.
        log_words.min(MOST_SLOT_WORDS) + slot::LOG + 1
    }

    fn slots(&self, about: &Use, interest: &Interest) -> [u32; 2] {
        let drawn = (interest.logs * 2).max(LEAST_SLOTS);
        match self.invocations(about) {
            _ if interest.picked.is_some() => [0, WATCHING_SLOTS],
            Some(count) if count <= drawn.into() => [count as u32, 0],
            _ => [drawn, WATCHING_SLOTS],
        }
    }

    /// The room that a use would take if there were no end to it.
    pub fn wanted_words(&self, about: &Use, interest: &Interest) -> u64 {
        let slots: u32 = self.slots(about, interest).iter().sum();
        u64::from(slots) * u64::from(self.slot_words(u32::MAX)) + u64::from(region::SLOTS)
    }

    pub fn sampling(&self, about: &Use, interest: &Interest, room: u32) -> Sampling {
        let room = room.saturating_sub(region::SLOTS);
        let slot_words = self.slot_words(room).min(room).max(slot::LOG);
        let [mut drawn, mut watching] = self.slots(about, interest);
        let fitting = room / slot_words;
        if interest.picked.is_some() {
            let slots = [0, watching.min(fitting)];
            // An alarm would put another invocation in the picked one's place.
            return Sampling { slots, slot_words, muted_alarms: u32::MAX, ..Sampling::default() };
        }
        if drawn + watching > fitting {
            watching = fitting / 4;
            drawn = drawn.min(fitting - watching);
        }
        let exact = self.invocations(about);
        let (share, claims_per_halving) = match (exact, self.population) {
            (Some(count), _) if count <= drawn.into() => (1.0, u32::MAX),
            (Some(count), _) => (0.8 * f64::from(drawn) / count as f64, drawn),
            (None, Some(population)) => (0.5 * f64::from(drawn) / population, drawn / 2),
            (None, None) => (1.0, drawn / HALVINGS),
        };
        Sampling {
            threshold: (share * f64::from(u32::MAX)) as u32,
            claims_per_halving: claims_per_halving.max(1),
            slots: [drawn, watching],
            slot_words,
            muted_alarms: interest.muted_alarms,
            watched: self.watched(interest.muted_alarms),
            quiet_logs: interest.logs,
            ..Sampling::default()
        }
    }

    fn watched(&self, muted_alarms: u32) -> Vec<Tile> {
        self.alarming.iter().filter(|tile| tile.alarms & !muted_alarms != 0).copied().collect()
    }

    pub fn learn(&mut self, report: &UseReport) {
        let Some(claims) = report.claims else { return };
        let longest = report.logs.iter().map(|log| log.full_length).max();
        self.longest_seen = self.longest_seen.max(longest);
        if report.sampling.picked.is_none() {
            self.alarming.clone_from(&report.tiles);
            self.population = Some(population(&report.sampling, claims));
        }
    }
}

/// About how many invocations it takes to make so many claims.
fn population(sampling: &Sampling, claims: u32) -> f64 {
    let per_halving = sampling.claims_per_halving.max(1);
    // A GPU starts thousands of invocations at once, which all claim before any sees a halving.
    let growth = 2_f64.powi((claims / per_halving).min(HALVINGS) as i32);
    let offered =
        f64::from(per_halving) * (growth - 1.0) + f64::from(claims % per_halving) * growth;
    let share = f64::from(sampling.threshold.max(1)) / f64::from(u32::MAX);
    // With no claim at all, the next use starts again from a much greater share.
    (offered / share).max(1.0).min(f64::from(u32::MAX))
}

/// Gives each use what it wants, or an equal part of what the more modest ones leave.
pub fn share_out(wanted: &[u64], mut room: u64) -> Vec<u32> {
    let mut order = Vec::from_iter(0..wanted.len());
    order.sort_by_key(|&position| wanted[position]);
    let mut shares = vec![0; wanted.len()];
    for (served, position) in order.into_iter().enumerate() {
        let share = wanted[position].min(room / (wanted.len() - served) as u64);
        shares[position] = share as u32;
        room -= share;
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modest_uses_get_all_that_they_want() {
        assert_eq!(share_out(&[900, 10, 0, 500], 410), [200, 10, 0, 200]);
    }

    #[test]
    fn a_draw_s_size_is_learned_from_its_claims() {
        let interest = Interest { logs: 256, ..Interest::default() };
        let mut sampler = Sampler { straight_words: 20, ..Sampler::default() };
        let mut random = fastrand::Rng::with_seed(1);
        let mut late_claims = Vec::new();
        for _ in 0..2 {
            let sampling = sampler.sampling(&Use::default(), &interest, 1 << 20);
            let (mut claims, mut late) = (0, 0);
            for invocation in 0..1_000_000 {
                if random.u32(..) < sampling.threshold >> (claims / sampling.claims_per_halving) {
                    claims += 1;
                    late += u32::from(invocation >= 500_000);
                }
            }
            assert!(claims <= sampling.slots[0], "the slots last to the end");
            late_claims.push(late);
            sampler.learn(&UseReport { sampling, claims: Some(claims), ..UseReport::default() });
        }
        assert!(late_claims[0] >= 15 && late_claims[1] >= 80, "{late_claims:?}");
    }
}
