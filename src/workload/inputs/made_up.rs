//! Repeatable values that real shaders survive: integers small enough to index and to loop by,
//! floats that are safe under `sqrt` and `pow`, invertible matrices, and smooth textures.

use std::f64::consts::TAU;

use fastrand::Rng;

use crate::workload::data::{Image, Kind, Part, Repeat, RepeatedLeaf, Role, Scalar, Shape, View};

/// Larger uniform buffers tend to hold weights, whose sums saturate if all are positive.
const TABLE_BYTES: usize = 2048;

/// The user's bounds on made-up values.
#[derive(Clone, Copy, Default)]
pub struct Ranges {
    pub integers: Option<[i64; 2]>,
    pub floats: Option<[f64; 2]>,
}

/// What a scalar is made up from. A range leaves out its end.
#[derive(Clone, Copy)]
enum Source {
    Zero,
    /// Its position in its buffer.
    Position,
    Integers(i64, i64),
    Floats(f64, f64),
}

pub struct Dice {
    seed: u64,
    rng: Rng,
}

impl Dice {
    /// Values depend on the seed and on `place` alone, never on names or on other resources.
    pub fn new(seed: u64, place: &str) -> Self {
        let hash = blake3::hash(format!("{seed} {place}").as_bytes());
        let state = hash.as_bytes().first_chunk().copied().unwrap_or_default();
        Self { seed, rng: Rng::with_seed(u64::from_le_bytes(state)) }
    }

    pub fn for_item(seed: u64, role: Role) -> Self {
        Self::new(seed, &role.to_string())
    }

    #[inline]
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + self.rng.f64() * (high - low)
    }

    /// `is_data` marks storage, whose values may range wider than parameters do.
    pub fn buffer(&mut self, shape: &Shape, size: usize, is_data: bool) -> Vec<u8> {
        let words: Vec<_> = (0..size.div_ceil(4) as u32).map(u32::to_le_bytes).collect();
        let mut bytes = words.into_flattened();
        bytes.truncate(size);
        shape.walk_repeats(size as u64 * 8, &mut |Repeat { leaves, count, stride }| {
            let source_of = |leaf: &RepeatedLeaf<'_>| match leaf.scalar.kind {
                _ if leaf.is_address => Source::Zero,
                Kind::Signed | Kind::Unsigned => self.integers(leaf.scalar, is_data),
                _ => self.floats(&leaf.path, is_data, size > TABLE_BYTES),
            };
            let mut sources: Vec<_> =
                leaves.iter().map(|leaf| (leaf.offset, leaf.scalar, source_of(leaf))).collect();
            // Each word already holds its position.
            sources.retain(|&(offset, scalar, source)| {
                !(matches!(source, Source::Position)
                    && scalar.bits == 32
                    && (offset | stride) % 32 == 0)
            });
            let mut dice = Self { seed: self.seed, rng: self.rng.clone() };
            for element in 0..if sources.is_empty() { 0 } else { count } {
                for &(offset, scalar, source) in &sources {
                    let offset = offset + element * stride;
                    match scalar {
                        Scalar::FLOAT => Scalar::FLOAT.store(
                            &mut bytes,
                            offset,
                            dice.draw(source, Scalar::FLOAT, offset),
                        ),
                        _ => scalar.store(&mut bytes, offset, dice.draw(source, scalar, offset)),
                    }
                }
            }
            *self = dice;
        });
        bytes
    }

    /// Parameters stay tiny, since they tend to be switches, counts and indices.
    fn integers(&self, scalar: Scalar, is_data: bool) -> Source {
        match (self.seed, self.seed % 3, is_data) {
            (0, ..) => Source::Position,
            (_, 1, false) => Source::Integers(1, 4),
            (_, 2, false) => Source::Integers(0, 2),
            (_, _, false) => Source::Integers(1, 17),
            (_, 1, true) => Source::Integers(0, 1024),
            (_, 2, true) => Source::Integers(0, 4),
            _ if scalar.kind == Kind::Signed => Source::Integers(-128, 128),
            _ => Source::Integers(0, 4096),
        }
    }

    fn floats(&self, path: &[Part<'_>], is_data: bool, is_large: bool) -> Source {
        match (path, self.seed % 4) {
            ([.., Part::Column(column), Part::Index(row)], _) if column == row => {
                Source::Floats(0.8, 1.2)
            }
            ([.., Part::Column(_), Part::Index(_)], _) => Source::Floats(0.0, 0.15),
            (_, 2) => Source::Floats(0.1, 4.0),
            (_, 3) if is_data => Source::Floats(-2.0, 2.0),
            (_, 1 | 3) if is_large && !is_data => Source::Floats(-0.4, 0.4),
            _ => Source::Floats(0.1, 1.0),
        }
    }

    /// The bits for a scalar that starts at `offset`.
    #[inline(always)]
    fn draw(&mut self, source: Source, scalar: Scalar, offset: u64) -> u64 {
        match source {
            Source::Zero => 0,
            Source::Position => offset / u64::from(scalar.bits.min(32)),
            Source::Integers(low, end) => self.rng.i64(low..end) as u64,
            Source::Floats(low, high) => scalar.nearest(odd_fraction(self.between(low, high))),
        }
    }

    /// Draws anew the scalars that have a range. Floats that are `smooth` are stretched from 0 to 1
    /// over theirs instead, so that they stay so.
    pub fn confine(&mut self, shape: &Shape, bytes: &mut [u8], ranges: Ranges, smooth: bool) {
        if ranges.integers.is_none() && ranges.floats.is_none() {
            return;
        }
        shape.walk(0, bytes.len() as u64 * 8, &mut |leaf| {
            let raw = match (leaf.scalar.is_integer(), ranges.integers, ranges.floats) {
                _ if leaf.pointer.is_some() => return,
                (true, Some([low, high]), _) => self.integer_within(low, high) as u64,
                (false, _, Some([low, high])) if smooth => {
                    leaf.scalar.nearest(low + (high - low) * leaf.scalar.to_float(leaf.load(bytes)))
                }
                (false, _, Some([low, high])) => {
                    let value = self.between(low, high);
                    let odd = Some(odd_fraction(value)).filter(|odd| (low..=high).contains(odd));
                    leaf.scalar.nearest(odd.unwrap_or(value))
                }
                _ => return,
            };
            leaf.store(bytes, raw);
        });
    }

    /// Gives floats to the integers that hold them; `float_width` says which do. A small integer
    /// would be a denormal, which hides whatever it is multiplied by.
    pub fn floats_in_integers(
        &mut self,
        shape: &Shape,
        bytes: &mut [u8],
        ranges: Ranges,
        float_width: impl Fn(&[Part<'_>]) -> Option<u8>,
    ) {
        shape.walk(0, bytes.len() as u64 * 8, &mut |leaf| {
            if !leaf.scalar.is_integer() || leaf.pointer.is_some() {
                return;
            }
            let Some(width) = float_width(leaf.path) else { return };
            let float = Scalar { kind: Kind::Float, bits: width };
            // A range of integers that starts above the denormals was chosen as the bits of floats.
            let fraction_bits = match width {
                16 => 10,
                32 => 23,
                _ => 52,
            };
            if ranges.integers.is_some_and(|[low, _]| low >= 1 << fraction_bits) {
                return;
            }
            for part in 0..u64::from(leaf.scalar.bits / width) {
                let raw = match ranges.floats {
                    Some([low, high]) => float.nearest(self.between(low, high)),
                    None => self.draw(self.floats(&[], false, false), float, 0),
                };
                float.store(bytes, leaf.offset + part * u64::from(width), raw);
            }
        });
    }

    /// One in four is a boundary: an end of the range, or next to a power of two within it.
    fn integer_within(&mut self, low: i64, high: i64) -> i64 {
        let any = self.rng.i64(low..=high);
        let power =
            any.unsigned_abs().checked_ilog2().map_or(0, |bits| 1i128 << self.rng.u32(..=bits + 1));
        let near_power = power * i128::from(any.signum()) + i128::from(self.rng.i8(-1..=1));
        match self.rng.u8(..16) {
            0 => low,
            1 => high,
            2 | 3 => near_power.clamp(low.into(), high.into()) as i64,
            _ => any,
        }
    }

    /// An input of any stage but the fragment stage. Its integers tend to be indices.
    pub fn attribute(&mut self, shape: &Shape, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        shape.walk(0, size as u64 * 8, &mut |leaf| {
            let source = match (leaf.scalar.is_integer(), self.seed) {
                (true, 0) => Source::Integers(0, 4),
                (true, _) => self.integers(leaf.scalar, false),
                (false, _) => self.floats(&[], true, false),
            };
            leaf.store(&mut bytes, self.draw(source, leaf.scalar, leaf.offset));
        });
        bytes
    }

    pub fn image(&mut self, image: &Image, is_data: bool) -> Vec<u8> {
        let size = image.byte_size() as usize;
        let is_integer = image.format.kind.is_integer();
        if image.view == View::Buffer || is_integer && is_data && !image.multisampled {
            return self.buffer(&image.shape(), size, true);
        }
        let mut bytes = vec![0; size];
        let [xs, ys, zs] = image
            .size
            .map(|length| Vec::from_iter((0..length).map(|at| f64::from(at) / f64::from(length))));
        let texel_bits = image.format.texel_bits();
        for (channel, (scalar, mut bit)) in image.format.channels().enumerate() {
            let mut pattern = Pattern::new(channel, [(); 2].map(|()| self.rng.f64()), xs.len());
            for (&z, &y) in zs.iter().flat_map(|z| ys.iter().map(move |y| (z, y))) {
                for &x in &xs {
                    scalar.store(&mut bytes, bit, pattern.at([x, y, z], scalar));
                    bit += texel_bits;
                }
            }
        }
        bytes
    }
}

/// Odd 1,024ths are never 0 or a round threshold, and their sums are exact in any order.
#[inline]
fn odd_fraction(value: f64) -> f64 {
    let scaled = value * 512.0;
    // `floor` is a library call on most processors, and this is done for every made-up float.
    let whole = if scaled.abs() < 1e15 { scaled as i64 as f64 } else { scaled.floor() };
    ((whole - f64::from(whole > scaled)) * 2.0 + 1.0) / 1024.0
}

/// Crossed waves. They are gentle and tile without a seam, so that a coordinate which rounds
/// another way, or a device which filters with fewer bits, stays within the tolerance.
struct Pattern {
    channel: usize,
    phases: [f64; 2],
    waves: [Wave; 2],
}

/// A sine that remembers its results. Each row of an image asks for much the same as the last.
struct Wave(Vec<(f64, f64)>);

impl Wave {
    #[inline]
    fn at(&mut self, turns: f64) -> f64 {
        let count = self.0.len();
        let known = &mut self.0[(turns * (count / 4) as f64) as i64 as usize & (count - 1)];
        if known.0 != turns {
            *known = (turns, (turns * TAU).sin());
        }
        known.1
    }
}

impl Pattern {
    fn new(channel: usize, phases: [f64; 2], width: usize) -> Self {
        let waves = [(); 2].map(|()| Wave(vec![(0.0, 0.0); 4 * width.next_power_of_two()]));
        Self { channel, phases, waves }
    }

    #[inline]
    fn at(&mut self, [x, y, z]: [f64; 3], scalar: Scalar) -> u64 {
        let (first, second) = match self.channel {
            0 => (2.0 * x, y),
            1 => (2.0 * y, x),
            2 => (x + y, x - y),
            _ => (x - y, 2.0 * x + y),
        };
        let level = 0.5
            + 0.25 * self.waves[0].at(first + z + self.phases[0])
            + 0.15 * self.waves[1].at(second + self.phases[1]);
        scalar.nearest(if scalar.is_integer() { (level * 4.0).floor() } else { level })
    }
}
