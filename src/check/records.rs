//! What a check remembers of each shader and variant. It does not grow with the length of a run.

use std::collections::{BTreeMap, HashMap};

use super::coverage::Tally;
use super::suspicion::Occasion;
use crate::app::Variant;
use crate::app::protocol::Tile;
use crate::ir::ShaderHash;

/// An alarm is muted once so many invocations that raised it have been judged.
const JUDGED_BEFORE_MUTING: u32 = 8;

#[derive(Default)]
pub struct VariantRecord {
    /// How many of its uses were in focus.
    pub uses: u64,
    /// The least position among those of the next one whose copy is wanted.
    pub next_copy: u64,
    pub is_checked_by_log: bool,
    /// For each alarm, how many invocations with it have been judged since it was last unmuted.
    judged: [u32; u32::BITS as usize],
    pub ever_judged: u32,
    /// The first place at which an invocation said that it had made a NaN or an infinity.
    pub first_not_finite: Option<(Occasion, Tile)>,
}

impl VariantRecord {
    pub fn note_judged(&mut self, alarms: u32) {
        self.ever_judged |= alarms;
        for (bit, count) in self.judged.iter_mut().enumerate() {
            *count = count.saturating_add(alarms >> bit & 1);
        }
    }

    pub fn muted_alarms(&self) -> u32 {
        let muted =
            self.judged.iter().enumerate().filter(|(_, count)| **count >= JUDGED_BEFORE_MUTING);
        muted.fold(0, |all, (bit, _)| all | 1 << bit)
    }

    /// What was harmless so far may not stay so.
    pub fn unmute(&mut self) {
        self.judged = Default::default();
    }
}

#[derive(Default)]
pub struct Records {
    pub shaders: BTreeMap<ShaderHash, Tally>,
    pub variants: HashMap<u32, VariantRecord>,
}

impl Records {
    pub fn of(&mut self, variant: &Variant) -> (&mut Tally, &mut VariantRecord) {
        (
            self.shaders.entry(variant.shader()).or_default(),
            self.variants.entry(variant.number).or_default(),
        )
    }
}
