//! A buffer, an image or a shared variable: what it held at first, and pages of what was stored.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::allowance::Allowance;
use super::pages::Pages;
use super::races::History;
use crate::interpreter::program::MemoryClass;
use crate::interpreter::value::{BitKnowledge, Compact, Form, Reason, Value, mask};
use crate::workload::{Format, Scalar};

/// An image has this many cells for each texel, whatever its format.
pub const CHANNELS: u32 = 4;

/// A scalar that takes several cells is in each of them, whole.
#[derive(Clone, Copy, Debug)]
struct Cell {
    value: Value,
    /// Of the scalar; 0 if nothing was stored here.
    size: u8,
    /// This cell's offset in it.
    offset: u8,
    /// The invocation that stored it, in 24, 14 and 10 bits.
    writer: [u16; 3],
}

impl Default for Cell {
    fn default() -> Self {
        Self { value: Value::ZERO, size: 0, offset: 0, writer: [0; 3] }
    }
}

#[derive(Clone, Debug)]
pub enum Contents {
    /// With the offsets of the device addresses among them.
    Bytes(Arc<Vec<u8>>, Arc<FxHashSet<u32>>),
    /// A cell holds one channel's bits.
    Texels(Arc<Vec<u8>>, Format),
    /// The same value everywhere.
    Filled(Value),
}

#[derive(Debug)]
pub struct Object {
    pub contents: Contents,
    pub size: u32,
    /// A cell's size, as a power of two.
    shift: u8,
    /// Whether the program has code that may store to it, so that its accesses are tracked.
    pub is_mutable: bool,
    pub class: MemoryClass,
    pub was_read: bool,
    /// What left all of it in doubt.
    pub smear: Option<Value>,
    /// The width of a render target. Each pixel is stored once, by its own invocation, and what fits
    /// goes into `pixels` in place of `cells`.
    pub target_width: Option<u32>,
    pixels: Pages<Compact>,
    cells: Pages<Cell>,
    histories: Pages<History>,
}

impl Object {
    pub fn new(
        contents: Contents,
        class: MemoryClass,
        size: u32,
        granule: u8,
        allowance: &Arc<Allowance>,
    ) -> Self {
        Self {
            contents,
            size,
            shift: granule.trailing_zeros() as u8,
            is_mutable: false,
            class,
            was_read: false,
            smear: None,
            target_width: None,
            pixels: Pages::new(allowance),
            cells: Pages::new(allowance),
            histories: Pages::new(allowance),
        }
    }

    /// Whether each workgroup has one of its own.
    pub fn is_shared(&self) -> bool {
        self.class >= MemoryClass::Workgroup
    }

    pub fn clear(&mut self) {
        self.cells.clear();
        self.histories.clear();
        (self.was_read, self.smear) = (false, None);
    }

    pub fn forget_histories(&mut self) {
        self.histories.clear();
    }

    /// Why a scalar cannot be at an offset, if it cannot.
    #[inline]
    pub fn fault(&self, offset: u32, size: u8) -> Option<Reason> {
        if u64::from(offset) + u64::from(size) > self.size.into() {
            Some(Reason::OutOfBounds)
        } else {
            (offset & (u32::from(size.min(4)) - 1) != 0).then_some(Reason::Misaligned)
        }
    }

    #[inline]
    pub fn cells_of(&self, offset: u32, size: u8) -> Range<usize> {
        (offset >> self.shift) as usize
            ..((offset as usize + usize::from(size) - 1) >> self.shift) + 1
    }

    #[inline]
    pub fn history(&mut self, cell: usize) -> &mut History {
        self.histories.entry(cell)
    }

    /// What it held before the run. A device address has no site until it is loaded.
    #[inline]
    pub fn initial(&self, offset: u32, size: u8) -> Value {
        match &self.contents {
            Contents::Bytes(bytes, addresses) => {
                let bits = match (size, bytes.get(offset as usize..).unwrap_or_default()) {
                    (4, &[a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]).into(),
                    (_, rest) => rest
                        .iter()
                        .take(size.into())
                        .rfold(0, |bits, &it| bits << 8 | u64::from(it)),
                };
                if !addresses.is_empty() && addresses.contains(&(offset & !3)) {
                    return Value::because(bits, Reason::DeviceAddress, 0);
                }
                Value::exact(bits)
            }
            Contents::Texels(bytes, format) => {
                let channel = channel_at(*format, offset);
                Value::exact(channel.map_or(0, |(scalar, bit)| scalar.load(bytes, bit)))
            }
            Contents::Filled(value) => *value,
        }
    }

    #[inline]
    fn stored(&self, cell: usize) -> Option<&Cell> {
        self.cells.get(cell).filter(|it| it.size != 0)
    }

    #[inline]
    fn pixel(&self, offset: u32) -> Option<Value> {
        self.pixels.get(offset as usize)?.value()
    }

    #[inline]
    pub fn first_stored(&self, offset: u32, size: u8) -> Option<Value> {
        self.pixel(offset)
            .or_else(|| self.cells_of(offset, size).find_map(|cell| Some(self.stored(cell)?.value)))
    }

    pub fn writer(&self, offset: u32) -> Option<[u32; 3]> {
        if let Some(width) = self.target_width
            && self.pixel(offset).is_some()
        {
            return Some([offset / CHANNELS % width, offset / CHANNELS / width, 0]);
        }
        let [low, middle, high] =
            self.stored((offset >> self.shift) as usize)?.writer.map(u64::from);
        let packed = low | middle << 16 | high << 32;
        Some([packed & 0xff_ffff, packed >> 24 & 0x3fff, packed >> 38].map(|it| it as u32))
    }

    /// Every scalar that was stored, with its offset and size.
    pub fn all_stored(&self) -> impl Iterator<Item = (u32, u8, Value)> {
        let pixels =
            self.pixels.iter().filter_map(|(index, pixel)| Some((index as u32, 1, pixel.value()?)));
        let firsts = self.cells.iter().filter(|(_, cell)| cell.size != 0 && cell.offset == 0);
        pixels.chain(
            firsts.map(|(index, cell)| ((index << self.shift) as u32, cell.size, cell.value)),
        )
    }

    /// The bits of its resource outside which it surely holds what it held at first.
    pub fn touched_bits(&self) -> Option<Range<u64>> {
        let cells = match &self.contents {
            Contents::Bytes(_, addresses) if addresses.is_empty() && self.smear.is_none() => {
                self.cells.extent()?
            }
            _ => return Some(0..u64::MAX),
        };
        Some((cells.start as u64) << self.shift << 3..(cells.end as u64) << self.shift << 3)
    }

    /// The scalar, with the doubt of any store that may have hit it.
    #[inline]
    pub fn held(&self, (offset, size): (u32, u8)) -> Value {
        let value = self.get(offset, size);
        self.smear.map_or(value, |doubt| value.depending_on(&doubt))
    }

    #[inline]
    pub fn get(&self, offset: u32, size: u8) -> Value {
        let cells = self.cells_of(offset, size);
        let is_intact = |index: usize| {
            let place = ((index << self.shift) as u32).wrapping_sub(offset);
            self.stored(index).is_some_and(|it| it.size == size && u32::from(it.offset) == place)
        };
        match self.stored(cells.start) {
            Some(first) if cells.clone().all(is_intact) => first.value,
            None if cells.len() == 1 => {
                self.pixel(offset).unwrap_or_else(|| self.initial(offset, size))
            }
            _ => self.assemble(offset, size),
        }
    }

    /// A scalar that was stored as others of another size.
    #[cold]
    fn assemble(&self, offset: u32, size: u8) -> Value {
        let (mut bits, mut ends, mut vaguest, mut field) = (0, Some([0; 2]), Value::ZERO, 8);
        let mut known = BitKnowledge { defined: 0, exact: 0 };
        for byte in 0..u32::from(size) {
            let at = offset + byte;
            let (value, whole, within) = match self.stored((at >> self.shift) as usize) {
                Some(cell) => {
                    (cell.value, cell.size, u32::from(cell.offset) + at % (1 << self.shift))
                }
                None => (self.initial(at, 1), 1, 0),
            };
            let moved = |bits: u64| (bits >> (8 * within) & 0xff) << (8 * byte);
            bits |= moved(value.bits);
            vaguest = *vaguest.vaguest(&value);
            let own = value.bit_knowledge(whole * 8).map(moved);
            known = BitKnowledge {
                defined: known.defined | own.defined,
                exact: known.exact | own.exact,
            };
            // Only a smaller scalar that lies here whole keeps its range.
            let is_field = value.is_exact() || whole < size && byte % u32::from(whole) == within;
            let range =
                value.integer_range(whole * 8).filter(|[low, high]| is_field && low <= high);
            ends = ends
                .zip(range)
                .map(|(ends, range)| [0, 1].map(|end| ends[end] | moved(range[end])));
            field = if value.is_exact() { field } else { field.max(whole * 8) };
        }
        match (vaguest.form(), ends) {
            (Form::Exact, _) => Value::exact(bits),
            (Form::Unset, _) => vaguest,
            (Form::Undefined, _) => vaguest.in_part(bits, known, size * 8, vaguest.cause().site()),
            (_, Some(ends)) => Value::fields(bits, ends, field, vaguest.cause()),
            _ => vaguest.spread(bits),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, offset: u32, size: u8, value: Value, invocation: [u32; 3]) {
        if self.target_width.is_some()
            && let Some(compact) = Compact::of(&value)
        {
            *self.pixels.entry(offset as usize) = compact;
        } else {
            self.set_cells(offset, size, value, invocation);
        }
    }

    fn set_cells(&mut self, offset: u32, size: u8, value: Value, invocation: [u32; 3]) {
        let (value, [x, y, z]) = (value.leaving(invocation), invocation.map(u64::from));
        let writer = [0, 16, 32]
            .map(|shift| ((x & 0xff_ffff | (y & 0x3fff) << 24 | z << 38) >> shift) as u16);
        for index in self.cells_of(offset, size) {
            let within = ((index << self.shift) as u32).wrapping_sub(offset) as u8;
            *self.cells.entry(index) = Cell { value, size, offset: within, writer };
        }
    }

    /// Writes what was stored over the bytes that it held at first.
    pub fn overwrite(&self, bytes: &mut [u8]) {
        if let Contents::Texels(_, format) = self.contents {
            let (channels, texel_bits) = (Vec::from_iter(format.channels()), format.texel_bits());
            self.all_stored().for_each(|(cell, _, value)| {
                if let Some(&(scalar, bit)) = channels.get((cell % CHANNELS) as usize) {
                    scalar.store(bytes, u64::from(cell / CHANNELS) * texel_bits + bit, value.bits);
                }
            });
            return;
        }
        for (index, cell) in self.cells.iter().filter(|(_, cell)| cell.size != 0) {
            let bits = (cell.value.bits & mask(cell.size * 8)).to_le_bytes();
            let own = bits.iter().skip(cell.offset.into()).take(1 << self.shift);
            bytes
                .iter_mut()
                .skip(index << self.shift)
                .zip(own)
                .for_each(|(byte, own)| *byte = *own);
        }
    }

    /// Takes in what another thread stored. Fails if either changed what the other touched.
    pub fn merge(&mut self, other: &mut Self) -> bool {
        let touched =
            |object: &Self, cell| object.histories.get(cell).is_some_and(|it| !it.is_empty());
        let collides = other.histories.iter().filter(|(_, it)| !it.is_empty()).any(|(cell, _)| {
            self.stored(cell).is_some() || other.stored(cell).is_some() && touched(self, cell)
        });
        let is_smeared = self.smear.is_some() || other.smear.is_some();
        if collides || is_smeared && (self.was_read || other.was_read) {
            return false;
        }
        self.pixels.absorb(&mut other.pixels, |pixel| pixel.value().is_some());
        self.cells.absorb(&mut other.cells, |cell| cell.size != 0);
        self.histories.absorb(&mut other.histories, |history| !history.is_empty());
        self.smear = self.smear.or(other.smear);
        self.was_read |= other.was_read;
        other.clear();
        true
    }
}

/// The type of the channel in a cell of an image, and the bit at which it starts.
pub fn channel_at(format: Format, cell: u32) -> Option<(Scalar, u64)> {
    let (scalar, offset) = format.channels().nth((cell % CHANNELS) as usize)?;
    Some((scalar, u64::from(cell / CHANNELS) * format.texel_bits() + offset))
}
