//! Repeatable values that real shaders survive: integers small enough to index and to loop by,
//! floats that are safe under `sqrt` and `pow`, invertible matrices, and smooth textures.

use std::f64::consts::TAU;

use fastrand::Rng;

use crate::workload::data::{Image, Kind, Leaf, Part, Role, Scalar, Shape, View};

/// Larger uniform buffers tend to hold weights, whose sums saturate if all are positive.
const TABLE_BYTES: usize = 2048;

/// The user's bounds on made-up values.
#[derive(Clone, Copy, Default)]
pub struct Ranges {
    pub integers: Option<[i64; 2]>,
    pub floats: Option<[f64; 2]>,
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

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + self.rng.f64() * (high - low)
    }

    /// `is_data` marks storage, whose values may range wider than parameters do.
    pub fn buffer(&mut self, shape: &Shape, size: usize, is_data: bool) -> Vec<u8> {
        let mut bytes: Vec<u8> = (0u32..).flat_map(u32::to_le_bytes).take(size).collect();
        shape.walk(0, size as u64 * 8, &mut |leaf| {
            let raw = match leaf.scalar.kind {
                _ if leaf.pointer.is_some() => 0,
                Kind::Signed | Kind::Unsigned => self.integer(&leaf, is_data),
                _ => leaf.scalar.nearest(self.float(leaf.path, is_data, size > TABLE_BYTES)),
            };
            leaf.store(&mut bytes, raw);
        });
        bytes
    }

    /// Parameters stay tiny, since they tend to be switches, counts and indices.
    fn integer(&mut self, leaf: &Leaf<'_, '_>, is_data: bool) -> u64 {
        match (self.seed, self.seed % 3, is_data) {
            (0, ..) => leaf.offset / u64::from(leaf.scalar.bits.min(32)),
            (_, 1, false) => self.rng.u64(1..4),
            (_, 2, false) => self.rng.u64(0..2),
            (_, _, false) => self.rng.u64(1..17),
            (_, 1, true) => self.rng.u64(0..1024),
            (_, 2, true) => self.rng.u64(0..4),
            _ if leaf.scalar.kind == Kind::Signed => self.rng.i64(-128..128) as u64,
            _ => self.rng.u64(0..4096),
        }
    }

    fn float(&mut self, path: &[Part<'_>], is_data: bool, is_large: bool) -> f64 {
        let value = match (path, self.seed % 4) {
            ([.., Part::Column(column), Part::Index(row)], _) if column == row => {
                self.between(0.8, 1.2)
            }
            ([.., Part::Column(_), Part::Index(_)], _) => self.between(0.0, 0.15),
            (_, 2) => self.between(0.1, 4.0),
            (_, 3) if is_data => self.between(-2.0, 2.0),
            (_, 1 | 3) if is_large && !is_data => self.between(-0.4, 0.4),
            _ => self.between(0.1, 1.0),
        };
        odd_fraction(value)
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
                let value = match ranges.floats {
                    Some([low, high]) => self.between(low, high),
                    None => self.float(&[], false, false),
                };
                float.store(bytes, leaf.offset + part * u64::from(width), float.nearest(value));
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
            let raw = match (leaf.scalar.is_integer(), self.seed) {
                (true, 0) => self.rng.u64(0..4),
                (true, _) => self.integer(&leaf, false),
                (false, _) => leaf.scalar.nearest(self.float(&[], true, false)),
            };
            leaf.store(&mut bytes, raw);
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
        let [width, height, depth] = image.size.map(u64::from);
        for (channel, (scalar, offset)) in image.format.channels().enumerate() {
            let pattern = Pattern { channel, phases: [(); 2].map(|()| self.rng.f64()) };
            for texel in 0..width * height * depth {
                let along = |index: u64, length: u64| (index % length) as f64 / length as f64;
                let at = [
                    along(texel, width),
                    along(texel / width, height),
                    along(texel / width / height, depth),
                ];
                let bit = texel * image.format.texel_bits() + offset;
                scalar.store(&mut bytes, bit, pattern.at(at, scalar));
            }
        }
        bytes
    }
}

/// Odd 1,024ths are never 0 or a round threshold, and their sums are exact in any order.
fn odd_fraction(value: f64) -> f64 {
    ((value * 512.0).floor() * 2.0 + 1.0) / 1024.0
}

/// Crossed waves. They are gentle and tile without a seam, so that a coordinate which rounds
/// another way, or a device which filters with fewer bits, stays within the tolerance.
struct Pattern {
    channel: usize,
    phases: [f64; 2],
}

impl Pattern {
    fn at(&self, [x, y, z]: [f64; 3], scalar: Scalar) -> u64 {
        let (first, second) = match self.channel {
            0 => (2.0 * x, y),
            1 => (2.0 * y, x),
            2 => (x + y, x - y),
            _ => (x - y, 2.0 * x + y),
        };
        let wave = |turns: f64| (turns * TAU).sin();
        let level =
            0.5 + 0.25 * wave(first + z + self.phases[0]) + 0.15 * wave(second + self.phases[1]);
        scalar.nearest(if scalar.is_integer() { (level * 4.0).floor() } else { level })
    }
}
