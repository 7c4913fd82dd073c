//! The host's side of the log buffer: gives each use a region, and reads what it left there.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::protocol::log_layout::{self as layout, region, slot};
use crate::protocol::{InvocationLog, Sampling, Tile};

/// Of the logs of one use that raised an alarm, so many are sent for each kind of alarm.
const LOGS_PER_ALARM: u32 = 8;

pub struct Region {
    start: u32,
    entry: u32,
}

/// What the invocations of a use left in its region.
pub struct Harvest {
    pub claims: u32,
    pub tiles: Vec<Tile>,
    pub logs: Vec<InvocationLog>,
}

#[derive(Default)]
pub struct LogBuffer {
    words: &'static [AtomicU32],
    /// The length of each region that is in use, by its start.
    regions: BTreeMap<u32, u32>,
    markers_given: u32,
    free_markers: Vec<u32>,
    last_tag: u32,
}

impl LogBuffer {
    /// `words` has at least room for everything before the first region.
    pub fn new(words: &'static [AtomicU32]) -> Self {
        let buffer = Self { words, ..Self::default() };
        (0..layout::FIRST_REGION).for_each(|at| buffer.set(at, 0));
        buffer.set(layout::IDLE_REGION + region::CLAIMS_PER_HALVING, 1);
        buffer.set(layout::IDLE_REGION + region::MUTED_ALARMS, u32::MAX);
        buffer
    }

    fn get(&self, at: u32) -> u32 {
        self.words.get(at as usize).map_or(0, |word| word.load(Ordering::Acquire))
    }

    fn set(&self, at: u32, value: u32) {
        if let Some(word) = self.words.get(at as usize) {
            word.store(value, Ordering::Release);
        }
    }

    fn invocation_at(&self, at: u32) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.get(at + axis))
    }

    /// Never 0, which is the tag of a free entry.
    pub fn new_tag(&mut self) -> u32 {
        self.last_tag = self.last_tag.checked_add(1).unwrap_or(1);
        self.last_tag
    }

    pub fn new_marker(&mut self) -> Option<u32> {
        if self.free_markers.is_empty() && self.markers_given < layout::MARKER_COUNT {
            self.free_markers.push(layout::MARKERS + self.markers_given);
            self.markers_given += 1;
        }
        self.free_markers.pop()
    }

    pub fn free_marker(&mut self, marker: u32) {
        self.free_markers.push(marker);
    }

    pub fn clear_marker(&self, marker: u32) {
        self.set(marker, 0);
    }

    pub fn is_marked(&self, marker: u32) -> bool {
        self.get(marker) != 0
    }

    pub fn free_words(&self) -> u32 {
        let taken: u32 = self.regions.values().sum();
        (self.words.len() as u32).saturating_sub(layout::FIRST_REGION + taken)
    }

    /// The lowest gap is taken, so that a long run keeps using the same pages.
    fn allocate(&mut self, length: u32) -> Option<u32> {
        let mut start = layout::FIRST_REGION;
        for (&taken, &taken_length) in &self.regions {
            if taken - start >= length {
                break;
            }
            start = taken + taken_length;
        }
        if start.checked_add(length)? as usize > self.words.len() {
            return None;
        }
        self.regions.insert(start, length);
        Some(start)
    }

    /// `None` if there is no room, or another use has the entry.
    pub fn open(&mut self, tag: u32, variant: u32, sampling: &Sampling) -> Option<Region> {
        let entry = layout::entry(tag, variant);
        if self.get(entry) != 0 {
            return None;
        }
        let [drawn, watching] = sampling.slots;
        let slot_words = drawn.checked_add(watching)?.checked_mul(sampling.slot_words)?;
        let start = self.allocate(slot_words.checked_add(region::SLOTS)?)?;
        (0..region::SLOTS).for_each(|offset| self.set(start + offset, 0));
        let header = [
            (region::SEED, sampling.seed),
            (region::THRESHOLD, sampling.threshold),
            (region::CLAIMS_PER_HALVING, sampling.claims_per_halving.max(1)),
            (region::MUTED_ALARMS, sampling.muted_alarms),
            (region::SLOT_WORDS, sampling.slot_words),
            (region::SLOT_COUNTS, drawn),
            (region::SLOT_COUNTS + 1, watching),
        ];
        for (offset, value) in header {
            self.set(start + offset, value);
        }
        for tile in &sampling.watched {
            self.watch(tile_start(start, tile.position % region::TILE_COUNT), tile.invocation);
        }
        // Only the shader knows in which tile it will look.
        if let Some(invocation) = sampling.picked {
            self.set(start + region::EXACTNESS, u32::MAX);
            for position in 0..region::TILE_COUNT {
                self.watch(tile_start(start, position), invocation);
            }
        }
        self.set(entry + 1, variant);
        self.set(entry + 2, start);
        self.set(entry, tag);
        Some(Region { start, entry })
    }

    fn watch(&self, tile: u32, invocation: [u32; 3]) {
        self.set(tile, layout::WATCHED);
        (1..).zip(invocation).for_each(|(offset, value)| self.set(tile + offset, value));
    }

    /// Reads a region that the device has finished with, and frees it.
    pub fn close(&mut self, Region { start, entry }: Region, sampling: &Sampling) -> Harvest {
        self.set(entry, 0);
        self.regions.remove(&start);
        let tile = |position| {
            let at = tile_start(start, position);
            let alarms = self.get(at) & !layout::WATCHED;
            Tile { position, alarms, invocation: self.invocation_at(at + 1) }
        };
        let tiles = (0..region::TILE_COUNT).map(tile).filter(|tile| tile.alarms != 0).collect();
        let claims = [0, 1].map(|pool| self.get(start + region::CLAIMS + pool));
        let [drawn, watching] = [0, 1].map(|pool| claims[pool].min(sampling.slots[pool]));
        let slot_start = |number: u32| start + region::SLOTS + number * sampling.slot_words;
        let mut logs = Vec::new();
        let mut sent_by_alarms = BTreeMap::<u32, u32>::new();
        for number in (0..drawn).chain(sampling.slots[0]..sampling.slots[0] + watching) {
            let alarms = self.get(slot_start(number) + slot::ALARMS) & !sampling.muted_alarms;
            let sent = sent_by_alarms.entry(alarms).or_default();
            let is_alarming = alarms != 0 && *sent < LOGS_PER_ALARM;
            let is_wanted = is_alarming
                || sampling.picked.is_some()
                || number < drawn && is_in_sample(number, drawn, sampling);
            if is_wanted && let Some(log) = self.read_slot(slot_start(number), sampling) {
                *sent += 1;
                logs.push(log);
            }
        }
        Harvest { claims: claims[usize::from(sampling.picked.is_some())], tiles, logs }
    }

    fn read_slot(&self, start: u32, sampling: &Sampling) -> Option<InvocationLog> {
        let length_to = |end: u32| self.get(start + end).checked_sub(start + slot::LOG);
        let length = length_to(slot::END)?;
        if length > sampling.slot_words.checked_sub(slot::LOG)? {
            return None;
        }
        let words = Vec::from_iter((0..length).map(|offset| self.get(start + slot::LOG + offset)));
        let add =
            |sum: u32, word: &u32| sum.wrapping_mul(layout::CHECKSUM_FACTOR).wrapping_add(*word);
        if words.iter().fold(sampling.seed, add) != self.get(start + slot::CHECKSUM) {
            return None;
        }
        Some(InvocationLog {
            invocation: self.invocation_at(start + slot::INVOCATION),
            alarms: self.get(start + slot::ALARMS),
            full_length: length_to(slot::FULL_END)?,
            words,
        })
    }
}

fn tile_start(region_start: u32, position: u32) -> u32 {
    region_start + region::TILES + position * region::TILE_WORDS
}

/// Takes the wanted number of slots, evenly spaced from a place that changes with the seed.
fn is_in_sample(number: u32, count: u32, sampling: &Sampling) -> bool {
    let (wanted, count) = (u64::from(sampling.quiet_logs), u64::from(count));
    (u64::from(number) + u64::from(sampling.seed)) * wanted % count < wanted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(room: u32) -> LogBuffer {
        let words = Vec::from_iter((0..layout::FIRST_REGION + room).map(|_| AtomicU32::new(!0)));
        LogBuffer::new(words.leak())
    }

    fn sampling() -> Sampling {
        Sampling { seed: 5, slots: [2, 0], slot_words: 16, quiet_logs: 2, ..Sampling::default() }
    }

    #[test]
    fn a_closed_region_s_room_and_entry_serve_the_next_use() {
        let mut log = buffer(2 * (region::SLOTS + 32));
        let first = log.open(1, 7, &sampling()).unwrap();
        assert!(log.open(1, 7, &sampling()).is_none(), "its entry is taken");
        log.open(2, 7, &sampling()).unwrap();
        assert!(log.open(3, 7, &sampling()).is_none(), "there is no room");
        log.close(first, &sampling());
        assert_eq!(log.open(1, 7, &sampling()).unwrap().start, layout::FIRST_REGION);
    }

    #[test]
    fn a_slot_that_was_claimed_and_never_finished_gives_no_log() {
        let mut log = buffer(1000);
        let opened = log.open(1, 7, &sampling()).unwrap();
        log.set(opened.start + region::CLAIMS, 2);
        let checksum = 5_u32.wrapping_mul(layout::CHECKSUM_FACTOR) + 42;
        for (number, word) in [(0, 41), (1, 42)] {
            let start = opened.start + region::SLOTS + number * 16;
            log.set(start + slot::CHECKSUM, checksum);
            log.set(start + slot::END, start + slot::LOG + 1);
            log.set(start + slot::LOG, word);
        }
        let logs = log.close(opened, &sampling()).logs;
        assert_eq!(Vec::from_iter(logs.into_iter().map(|log| log.words)), [[42]]);
    }
}
