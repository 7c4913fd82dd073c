//! The buffer in which shaders log, in 32-bit words. The layer fills it in, and spvsect writes the
//! shaders' code for it.
//!
//! A shader knows only the buffer's address and its own variant's number. Before each render pass
//! and each dispatch, the command buffer writes a tag. The tag and the variant lead to an entry,
//! which the layer fills in at each submission, and that leads to the region of this use.

/// Render passes share the first tag. Dispatches on several queues may run at once, so each compute
/// variant takes one of the others.
pub const TAGS: u32 = 0;
pub const TAG_COUNT: u32 = 1024;
/// A command buffer sets its marker when it has finished.
pub const MARKERS: u32 = TAGS + TAG_COUNT;
pub const MARKER_COUNT: u32 = 1 << 14;
/// Each entry holds a tag, a variant and the start of a region.
pub const ENTRIES: u32 = MARKERS + MARKER_COUNT;
pub const ENTRY_COUNT: u32 = 1 << 16;
pub const ENTRY_WORDS: u32 = 4;
pub const TAG_FACTOR: u32 = 1021;
/// The region of a use that has no entry. Nothing logs there.
pub const IDLE_REGION: u32 = ENTRIES + ENTRY_COUNT * ENTRY_WORDS;
pub const FIRST_REGION: u32 = IDLE_REGION + region::SLOTS;
pub const WORDS: u32 = 1 << 25;

pub fn dispatch_tag(variant: u32) -> u32 {
    TAGS + 1 + variant % (TAG_COUNT - 1)
}

pub fn entry(tag: u32, variant: u32) -> u32 {
    ENTRIES + tag.wrapping_mul(TAG_FACTOR).wrapping_add(variant) % ENTRY_COUNT * ENTRY_WORDS
}

/// Offsets in a region.
///
/// An invocation is drawn by lot if a hash of its coordinates and the seed is below the threshold.
/// The threshold halves after every so many claims, so that the slots last however many invocations
/// come. An invocation that raises an alarm marks its tile, and those that start there later take
/// slots of a second pool.
pub mod region {
    pub const SEED: u32 = 0;
    pub const THRESHOLD: u32 = 1;
    pub const CLAIMS_PER_HALVING: u32 = 2;
    pub const MUTED_ALARMS: u32 = 3;
    pub const SLOT_WORDS: u32 = 4;
    /// These two have a word for each pool.
    pub const SLOT_COUNTS: u32 = 5;
    pub const CLAIMS: u32 = 7;
    /// All ones if only the very invocation that a tile names is watched, and not its neighbours.
    pub const EXACTNESS: u32 = 9;
    /// Each tile holds its alarms and the three coordinates of an invocation.
    pub const TILES: u32 = 12;
    pub const TILE_COUNT: u32 = 64;
    pub const TILE_WORDS: u32 = 4;
    pub const SLOTS: u32 = TILES + TILE_COUNT * TILE_WORDS;
}

/// Offsets in a slot. All but the log itself is written when the invocation ends.
pub mod slot {
    /// Of the seed and the log. It tells a whole log from what an earlier use left in the slot.
    pub const CHECKSUM: u32 = 0;
    /// The position in the buffer at which the log ends, and at which it would if all had fitted.
    pub const END: u32 = 1;
    pub const FULL_END: u32 = 2;
    pub const ALARMS: u32 = 3;
    pub const INVOCATION: u32 = 4;
    pub const LOG: u32 = 8;
}

pub const CHECKSUM_FACTOR: u32 = 0x9e37_79b1;

/// The invocation gave out a NaN or an infinity, and took none in.
pub const NOT_FINITE_ALARM: u32 = 1 << 31;
/// No alarm, but the mark of a tile that is watched because of an earlier use.
pub const WATCHED: u32 = 1 << 30;
/// The other bits stand for instructions whose operands were outside their domain.
pub const DOMAIN_ALARMS: u32 = 30;
