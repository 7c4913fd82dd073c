//! The functions by which an invocation finds its region of the log buffer, claims a slot there, and
//! fills it. `log_layout` describes the buffer.
//!
//! The driver under suspicion compiles this code too. So it uses few kinds of instruction, and a log
//! counts only if its checksum holds.

use crate::app::protocol::log_layout::{self as layout, region, slot};
use crate::ir::spirv::{
    Capability, Decoration, ExecutionModel, MemoryAccess, Op, Scope, StorageClass,
};
use crate::ir::{Id, Words, words};
use crate::passes::EntryEditor;

const ALIGNED: [u32; 2] = [MemoryAccess::ALIGNED.bits(), 4];
/// A tile is 8 by 8 pixels, or 32 neighbours in a row in any other stage.
const PIXEL_TILE_SHIFTS: [u32; 3] = [3, 3, 0];
const ROW_TILE_SHIFTS: [u32; 3] = [5, 0, 0];

pub struct Slots<'a> {
    pub shader: EntryEditor<'a>,
    address: Id,
    buffer_pointer_type: Id,
    word_pointer_type: Id,
    /// The rest are private variables. These three gather the alarms; the latter two do so in
    /// their highest bit.
    pub alarms: Id,
    pub took_not_finite: Id,
    pub gave_not_finite: Id,
    /// The alarms that the region mutes, and those that its tile has heard of already.
    silenced: Id,
    coordinates: [Id; 3],
    /// Positions in the buffer. `limit` is the end of the slot, or 0 without one.
    tile: Id,
    log_start: Id,
    cursor: Id,
    written: Id,
    limit: Id,
    checksum: Id,
}

impl<'a> Slots<'a> {
    pub fn new(mut shader: EntryEditor<'a>, address: u64) -> Self {
        let block = shader.block_of_words(Decoration::Block, None);
        let class = StorageClass::PhysicalStorageBuffer;
        let out = &mut shader.out;
        let halves = [address as u32, (address >> 32) as u32].map(|half| out.editor.uint(half));
        let pair = out.vector_type(out.uint, 2);
        Self {
            address: out.editor.intern(Op::ConstantComposite, Some(pair), halves.as_words()),
            buffer_pointer_type: shader.pointer_type(class, block),
            word_pointer_type: shader.pointer_type(class, shader.out.uint),
            alarms: shader.private_word(),
            took_not_finite: shader.private_word(),
            gave_not_finite: shader.private_word(),
            silenced: shader.private_word(),
            coordinates: [(); 3].map(|()| shader.private_word()),
            tile: shader.private_word(),
            log_start: shader.private_word(),
            cursor: shader.private_word(),
            written: shader.private_word(),
            limit: shader.private_word(),
            checksum: shader.private_word(),
            shader,
        }
    }

    fn get(&mut self, variable: Id) -> Id {
        self.shader.out.word(Op::Load, &words![variable])
    }

    fn set(&mut self, variable: Id, value: Id) {
        self.shader.out.push(Op::Store, &words![variable, value]);
    }

    fn constant(&mut self, word: u32) -> Id {
        self.shader.out.editor.uint(word)
    }

    fn op(&mut self, op: Op, first: Id, second: Id) -> Id {
        self.shader.out.word(op, &words![first, second])
    }

    fn op_with(&mut self, op: Op, first: Id, second: u32) -> Id {
        self.shader.out.with_constant(op, first, second)
    }

    fn test_with(&mut self, op: Op, first: Id, second: u32) -> Id {
        let second = self.constant(second);
        self.shader.out.test(op, &[first, second])
    }

    /// Sets the bits of some words in a private variable.
    pub fn merge_into(&mut self, variable: Id, words: &[Id]) {
        if !words.is_empty() {
            let before = self.get(variable);
            let merged = words.iter().fold(before, |all, &word| self.op(Op::BitwiseOr, all, word));
            self.set(variable, merged);
        }
    }

    fn pointer(&mut self, position: Id, offset: u32) -> Id {
        let index = if offset == 0 { position } else { self.op_with(Op::IAdd, position, offset) };
        let (member, out) = (self.constant(0), &mut self.shader.out);
        let buffer = out.emit(Op::Bitcast, self.buffer_pointer_type, &words![self.address]);
        out.emit(Op::AccessChain, self.word_pointer_type, &words![buffer, member, index])
    }

    fn read(&mut self, position: Id, offset: u32) -> Id {
        let pointer = self.pointer(position, offset);
        self.shader.out.word(Op::Load, &words![pointer, ALIGNED[0], ALIGNED[1]])
    }

    fn write(&mut self, position: Id, offset: u32, word: Id) {
        let pointer = self.pointer(position, offset);
        self.shader.out.push(Op::Store, &words![pointer, word, ALIGNED[0], ALIGNED[1]]);
    }

    fn atomic(&mut self, op: Op, position: Id, offset: u32, operands: &[Id]) -> Id {
        // With Vulkan's own memory model, the device's scope needs a feature.
        let has_model = self.shader.out.editor.globals.declares(Capability::VulkanMemoryModel);
        let scope =
            self.constant(if has_model { Scope::QueueFamily } else { Scope::Device } as u32);
        let (pointer, relaxed) = (self.pointer(position, offset), self.constant(0));
        self.shader.out.word(op, &words![pointer, scope, relaxed, operands])
    }

    fn only_if(&mut self, condition: Id, body: impl FnOnce(&mut Self)) {
        let [inside, after] = [(); 2].map(|()| self.shader.out.editor.fresh_id());
        self.shader.out.push(Op::SelectionMerge, &words![after, 0]);
        self.shader.out.push(Op::BranchConditional, &words![condition, inside, after]);
        self.shader.out.push(Op::Label, &words![inside]);
        body(self);
        self.shader.out.push(Op::Branch, &words![after]);
        self.shader.out.push(Op::Label, &words![after]);
    }

    /// Every bit of the result depends on every bit of the words.
    fn hash(&mut self, seed: Id, words: &[Id]) -> Id {
        let mut hash = seed;
        for &word in words.iter().chain([&seed]) {
            hash = self.op(Op::IAdd, hash, word);
            hash = self.op_with(Op::IMul, hash, 0x9e37_79b1);
            let high = self.op_with(Op::ShiftRightLogical, hash, 15);
            hash = self.op(Op::BitwiseXor, hash, high);
        }
        hash
    }

    fn find_region(&mut self, variant: u32) -> Id {
        let is_dispatch = self.shader.entry.is(ExecutionModel::GLCompute);
        let tag_position = if is_dispatch { layout::dispatch_tag(variant) } else { layout::TAGS };
        let tag_position = self.constant(tag_position);
        let tag = self.read(tag_position, 0);
        let mut entry = self.op_with(Op::IMul, tag, layout::TAG_FACTOR);
        entry = self.op_with(Op::IAdd, entry, variant);
        entry = self.op_with(Op::UMod, entry, layout::ENTRY_COUNT);
        entry = self.op_with(Op::IMul, entry, layout::ENTRY_WORDS);
        let [own_tag, own_variant, start] =
            [0, 1, 2].map(|at| self.read(entry, layout::ENTRIES + at));
        let has_tag = self.shader.out.test(Op::IEqual, &[own_tag, tag]);
        let has_variant = self.test_with(Op::IEqual, own_variant, variant);
        let is_open = self.test_with(Op::INotEqual, own_tag, 0);
        let idle = self.constant(layout::IDLE_REGION);
        [has_tag, has_variant, is_open].into_iter().fold(start, |start, holds| {
            self.shader.out.word(Op::Select, &words![holds, start, idle])
        })
    }

    /// Finds the invocation's tile, and gives whether that is watched.
    fn find_tile(&mut self, region: Id, coordinates: &[Id]) -> Id {
        let is_fragment = self.shader.entry.is(ExecutionModel::Fragment);
        let shifts = if is_fragment { PIXEL_TILE_SHIFTS } else { ROW_TILE_SHIFTS };
        let mut key = Vec::new();
        for (&coordinate, shift) in coordinates.iter().zip(shifts) {
            key.push(self.op_with(Op::ShiftRightLogical, coordinate, shift));
        }
        let one = self.constant(1);
        let mut tile = self.hash(one, &key);
        tile = self.op_with(Op::UMod, tile, region::TILE_COUNT);
        tile = self.op_with(Op::IMul, tile, region::TILE_WORDS);
        tile = self.op(Op::IAdd, tile, region);
        tile = self.op_with(Op::IAdd, tile, region::TILES);
        self.set(self.tile, tile);
        // Other invocations write these words meanwhile. An old value only costs a log.
        let heard = self.read(tile, 0);
        let muted = self.read(region, region::MUTED_ALARMS);
        let silenced = self.op(Op::BitwiseOr, heard, muted);
        self.set(self.silenced, silenced);
        let mut is_watched = self.test_with(Op::INotEqual, heard, 0);
        let exactness = self.read(region, region::EXACTNESS);
        for ((offset, &own), shift) in (1..).zip(coordinates).zip(shifts) {
            let marked = self.read(tile, offset);
            let difference = self.op(Op::BitwiseXor, marked, own);
            let compared_bits = self.op_with(Op::BitwiseOr, exactness, u32::MAX << shift);
            let difference = self.op(Op::BitwiseAnd, difference, compared_bits);
            let is_same = self.test_with(Op::IEqual, difference, 0);
            is_watched = self.shader.out.test(Op::LogicalAnd, &[is_watched, is_same]);
        }
        is_watched
    }

    fn is_drawn(&mut self, region: Id, seed: Id, coordinates: &[Id]) -> Id {
        let lot = self.hash(seed, coordinates);
        let [threshold, claims, per_halving] =
            [region::THRESHOLD, region::CLAIMS, region::CLAIMS_PER_HALVING]
                .map(|offset| self.read(region, offset));
        let halvings = self.op(Op::UDiv, claims, per_halving);
        let is_few = self.test_with(Op::ULessThan, halvings, 31);
        let most = self.constant(31);
        let halvings = self.shader.out.word(Op::Select, &words![is_few, halvings, most]);
        let threshold = self.op(Op::ShiftRightLogical, threshold, halvings);
        self.shader.out.test(Op::ULessThan, &[lot, threshold])
    }

    fn claim(&mut self, region: Id, is_drawn: Id) {
        let [zero, one] = [0, 1].map(|word| self.constant(word));
        let pool = self.shader.out.word(Op::Select, &words![is_drawn, zero, one]);
        let of_pool = self.op(Op::IAdd, region, pool);
        let claim = self.atomic(Op::AtomicIIncrement, of_pool, region::CLAIMS, &[]);
        let [count, first_count] = [of_pool, region].map(|at| self.read(at, region::SLOT_COUNTS));
        let slot_words = self.read(region, region::SLOT_WORDS);
        let skipped = self.op(Op::IMul, pool, first_count);
        let number = self.op(Op::IAdd, skipped, claim);
        let mut start = self.op(Op::IMul, number, slot_words);
        start = self.op(Op::IAdd, start, region);
        start = self.op_with(Op::IAdd, start, region::SLOTS);
        let end = self.op(Op::IAdd, start, slot_words);
        let has_slot = self.shader.out.test(Op::ULessThan, &[claim, count]);
        let limit = self.shader.out.word(Op::Select, &words![has_slot, end, zero]);
        self.set(self.limit, limit);
        let log_start = self.op_with(Op::IAdd, start, slot::LOG);
        for variable in [self.log_start, self.cursor, self.written] {
            self.set(variable, log_start);
        }
    }

    /// The function that now starts the entry point: it claims a slot, and runs the shader's own.
    pub fn start_function(&mut self, variant: u32, close: Id) -> Option<Id> {
        let (function, _) = self.shader.begin_function(0);
        let coordinates = self.shader.coordinates()?;
        for (variable, &coordinate) in self.coordinates.into_iter().zip(&coordinates) {
            self.set(variable, coordinate);
        }
        let region = self.find_region(variant);
        let seed = self.read(region, region::SEED);
        self.set(self.checksum, seed);
        let is_watched = self.find_tile(region, &coordinates);
        let is_drawn = self.is_drawn(region, seed, &coordinates);
        let wants_slot = self.shader.out.test(Op::LogicalOr, &[is_watched, is_drawn]);
        self.only_if(wants_slot, |slots| slots.claim(region, is_drawn));
        self.shader.call(self.shader.entry.function, &[]);
        self.shader.call(close, &[]);
        self.shader.end_function();
        Some(function)
    }

    /// All ones. A compiler may give an undefined word another value at each use, so that the
    /// checksum fails. A mask that it cannot see through settles the word.
    fn opaque_mask(&mut self, limit: Id) -> Id {
        let zero = self.op_with(Op::ShiftRightArithmetic, limit, 31);
        self.op_with(Op::IAdd, zero, u32::MAX)
    }

    /// A function that appends so many words to the log, if there is a slot with room for them.
    pub fn append_function(&mut self, count: usize) -> Id {
        let (function, words) = self.shader.begin_function(count);
        let (cursor, limit) = (self.get(self.cursor), self.get(self.limit));
        let end = self.op_with(Op::IAdd, cursor, count as u32);
        self.set(self.cursor, end);
        let fits = self.shader.out.test(Op::ULessThan, &[end, limit]);
        self.only_if(fits, |slots| {
            let mut checksum = slots.get(slots.checksum);
            let mask = slots.opaque_mask(limit);
            for (offset, word) in (0..).zip(words) {
                let word = slots.op(Op::BitwiseAnd, word, mask);
                slots.write(cursor, offset, word);
                checksum = slots.op_with(Op::IMul, checksum, layout::CHECKSUM_FACTOR);
                checksum = slots.op(Op::IAdd, checksum, word);
            }
            slots.set(slots.checksum, checksum);
            slots.set(slots.written, end);
        });
        self.shader.end_function();
        function
    }

    /// A function that finishes the slot, and marks the tile if there is a new alarm.
    pub fn close_function(&mut self) -> Id {
        let (function, _) = self.shader.begin_function(0);
        let [took, gave, alarms, silenced, limit] =
            [self.took_not_finite, self.gave_not_finite, self.alarms, self.silenced, self.limit]
                .map(|variable| self.get(variable));
        let coordinates = self.coordinates.map(|variable| self.get(variable));
        let took_none = self.shader.out.word(Op::Not, &words![took]);
        let made = self.op(Op::BitwiseAnd, gave, took_none);
        let made = self.op_with(Op::BitwiseAnd, made, layout::NOT_FINITE_ALARM);
        let alarms = self.op(Op::BitwiseOr, alarms, made);
        let has_slot = self.test_with(Op::INotEqual, limit, 0);
        self.only_if(has_slot, |slots| {
            let [log_start, cursor, written, checksum] =
                [slots.log_start, slots.cursor, slots.written, slots.checksum]
                    .map(|variable| slots.get(variable));
            let start = slots.op_with(Op::IAdd, log_start, slot::LOG.wrapping_neg());
            // If the driver gets the masking wrong, it spoils the checksum along with the words.
            let mask = slots.opaque_mask(limit);
            let checksum = slots.op(Op::BitwiseAnd, checksum, mask);
            slots.write(start, slot::CHECKSUM, checksum);
            slots.write(start, slot::END, written);
            slots.write(start, slot::FULL_END, cursor);
            slots.write(start, slot::ALARMS, alarms);
            for (offset, coordinate) in (slot::INVOCATION..).zip(coordinates) {
                slots.write(start, offset, coordinate);
            }
        });
        let audible = self.shader.out.word(Op::Not, &words![silenced]);
        let news = self.op(Op::BitwiseAnd, alarms, audible);
        let has_news = self.test_with(Op::INotEqual, news, 0);
        self.only_if(has_news, |slots| {
            let tile = slots.get(slots.tile);
            slots.atomic(Op::AtomicOr, tile, 0, &[alarms]);
            for (offset, coordinate) in (1..).zip(coordinates) {
                slots.write(tile, offset, coordinate);
            }
        });
        self.shader.end_function();
        function
    }
}
