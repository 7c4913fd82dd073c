//! One level of an image as a sampler sees it, with what lies beyond its edges.

use std::sync::{Arc, OnceLock};

use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::ir::spirv::ImageFormat;
use crate::workload::{Address, Image, Item, Sampler, View};

/// Larger images are decoded at each read.
const DECODED_TEXELS: usize = 1 << 20;

pub type Texel = [f64; 4];

pub struct Texture {
    pub image: Image,
    /// How many texels the levels before it have.
    pub start: u32,
    bytes: Arc<Vec<u8>>,
    is_rgba16f: bool,
    decoded: OnceLock<Vec<Texel>>,
    extremes: OnceLock<[Texel; 2]>,
}

/// For each face of a cube: its major axis, and the axes and signs of its two coordinates.
const FACES: [(usize, [(usize, f64); 2]); 6] = [
    (0, [(2, -1.0), (1, -1.0)]),
    (0, [(2, 1.0), (1, -1.0)]),
    (1, [(0, 1.0), (2, 1.0)]),
    (1, [(0, 1.0), (2, -1.0)]),
    (2, [(0, 1.0), (1, -1.0)]),
    (2, [(0, -1.0), (1, -1.0)]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Face(pub usize);

impl Face {
    pub fn of(direction: [f64; 3]) -> Self {
        let [x, y, z] = direction.map(f64::abs);
        let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
        Self(2 * axis + usize::from(direction[axis] < 0.0))
    }

    /// The major axis, and the sign of the directions along it.
    pub fn major(self) -> (usize, f64) {
        (FACES[self.0].0, if self.0.is_multiple_of(2) { 1.0 } else { -1.0 })
    }

    pub fn minor(self) -> [(usize, f64); 2] {
        FACES[self.0].1
    }
}

impl Texture {
    /// None if it is no image.
    pub fn levels(item: &Item) -> Vec<Self> {
        let level = |(image, offset): (Image, u64)| Self {
            image,
            start: (offset * 8 / image.format.texel_bits()) as u32,
            bytes: item.bytes.clone(),
            is_rgba16f: image.format.spirv() == ImageFormat::Rgba16f,
            decoded: OnceLock::new(),
            extremes: OnceLock::new(),
        };
        item.image.iter().flat_map(Image::each_level).map(level).collect()
    }

    /// It has only the channels of the format.
    pub fn border(&self, sampler: &Sampler) -> Texel {
        let count = self.image.format.channels().count();
        [0, 1, 2, 3]
            .map(|at| if at < count { sampler.border[at].into() } else { f64::from(at == 3) })
    }

    /// How many coordinates a texel has within a layer or a face.
    pub fn dimensions(&self) -> usize {
        match self.image.view {
            View::Line | View::Buffer => 1,
            View::Plane | View::Cube => 2,
            View::Volume => 3,
        }
    }

    fn count(&self) -> usize {
        self.image.size.iter().map(|&it| it as usize).product()
    }

    #[inline(always)]
    fn decode(&self, index: usize) -> Texel {
        // Made-up images have this format.
        if self.is_rgba16f
            && let Some(bytes) = self.bytes.as_chunks::<8>().0.get(index + self.start as usize)
        {
            let halves = [0, 2, 4, 6].map(|at| f16::from_le_bytes([bytes[at], bytes[at + 1]]));
            let mut floats = [0.0; 4];
            halves.convert_to_f32_slice(&mut floats);
            // `map` is not inlined here, and this is done for every texel that is read.
            let [red, green, blue, alpha] = floats;
            return [red.into(), green.into(), blue.into(), alpha.into()];
        }
        let (mut texel, start) = (
            [0.0, 0.0, 0.0, 1.0],
            (index as u64 + u64::from(self.start)) * self.image.format.texel_bits(),
        );
        for (channel, (scalar, offset)) in texel.iter_mut().zip(self.image.format.channels()) {
            *channel = scalar.to_float(scalar.load(&self.bytes, start + offset));
        }
        texel
    }

    #[inline(always)]
    fn at(&self, [x, y, z]: [usize; 3]) -> Texel {
        let [width, height, _] = self.image.size.map(|it| it as usize);
        let count = || if self.count() <= DECODED_TEXELS { self.count() } else { 0 };
        let decoded = self.decoded.get_or_init(|| (0..count()).map(|it| self.decode(it)).collect());
        let index = (z * height + y) * width + x;
        decoded.get(index).copied().unwrap_or_else(|| self.decode(index))
    }

    /// The least and the greatest value of each channel.
    pub fn extremes(&self) -> [Texel; 2] {
        *self.extremes.get_or_init(|| {
            (0..self.count()).map(|it| self.decode(it)).fold(
                [[f64::MAX; 4], [f64::MIN; 4]],
                |[low, high], texel| {
                    let number = |at: usize, infinity: f64| {
                        if texel[at].is_nan() { infinity } else { texel[at] }
                    };
                    [
                        [0, 1, 2, 3].map(|at| low[at].min(number(at, f64::NEG_INFINITY))),
                        [0, 1, 2, 3].map(|at| high[at].max(number(at, f64::INFINITY))),
                    ]
                },
            )
        })
    }

    /// `slice` is the layer, or for a cube the face counted over all layers. A cube's corner has no
    /// texel, and devices differ in what they put there.
    #[inline]
    pub fn fetch(
        &self,
        sampler: &Sampler,
        [x, y, z]: [i64; 3],
        slice: usize,
        is_seamless: bool,
    ) -> Option<Texel> {
        let [width, height, depth] = self.image.size.map(|it| i64::from(it.max(1)));
        if self.image.view != View::Cube {
            let dimensions = self.dimensions();
            let place = || {
                Some([
                    wrap(sampler.address[0], x, width)?,
                    if dimensions > 1 { wrap(sampler.address[1], y, height)? } else { 0 },
                    if dimensions > 2 { wrap(sampler.address[2], z, depth)? } else { slice },
                ])
            };
            return Some(place().map_or_else(|| self.border(sampler), |place| self.at(place)));
        }
        let clamp = |at: i64| at.clamp(0, width - 1) as usize;
        match [x, y].map(|at| (0..width).contains(&at)) {
            [false, false] if is_seamless => None,
            [true, false] | [false, true] if is_seamless => {
                let (face, size) = (Face(slice % 6), width as f64);
                let mut direction = [0.0; 3];
                direction[face.major().0] = face.major().1;
                for ((axis, sign), at) in face.minor().into_iter().zip([x, y]) {
                    direction[axis] = sign * (2.0 * (at as f64 + 0.5) / size - 1.0);
                }
                let next = Face::of(direction);
                let [x, y] = next.minor().map(|(axis, sign)| {
                    clamp(((sign * direction[axis] + 1.0) * 0.5 * size) as i64)
                });
                Some(self.at([x, y, slice - face.0 + next.0]))
            }
            _ => Some(self.at([clamp(x), clamp(y), slice])),
        }
    }
}

/// `None` in the border.
#[inline(always)]
fn wrap(address: Address, at: i64, size: i64) -> Option<usize> {
    let mirrored = |at: i64| if at < 0 { -1 - at } else { at };
    Some(match address {
        _ if (0..size).contains(&at) => at,
        Address::Repeat => at.rem_euclid(size),
        Address::Mirror => size - 1 - mirrored(at.rem_euclid(2 * size) - size),
        Address::Clamp => at.clamp(0, size - 1),
        Address::MirrorClamp => mirrored(at).min(size - 1),
        Address::Border => return None,
    } as usize)
}
