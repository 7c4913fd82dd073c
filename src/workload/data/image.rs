//! The geometry of an image, and where its texels lie.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Format, Member, Part, Picture, Shape};

/// The samples of a multisampled image.
pub const SAMPLES: u32 = 4;
const CHANNELS: [&str; 4] = ["r", "g", "b", "a"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum View {
    Line,
    Plane,
    Volume,
    Cube,
    /// A texel buffer.
    Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Image {
    pub format: Format,
    pub view: View,
    pub arrayed: bool,
    pub multisampled: bool,
    /// One value is kept for each texel. Each later sample has that of a texel so much further right.
    pub sample_shift: u8,
    /// Width, height, and the number of slices, layers or faces.
    pub size: [u32; 3],
    /// Mip levels. Their texels lie end to end; shapes and pictures are of the first.
    pub levels: u8,
    /// One bit for each channel that the shader gives a meaning; the others are padding.
    pub channels: u8,
}

impl Image {
    pub fn plane(format: Format, [width, height]: [u32; 2], channels: u8) -> Self {
        let size = [width, height, 1];
        Self {
            format,
            view: View::Plane,
            arrayed: false,
            multisampled: false,
            sample_shift: 0,
            size,
            levels: 1,
            channels,
        }
    }

    pub fn byte_size(&self) -> u64 {
        self.each_level().last().map_or(0, |(last, start)| start.saturating_add(last.level_bytes()))
    }

    /// Each level as an image by itself, with the byte at which it starts.
    pub fn each_level(&self) -> impl Iterator<Item = (Self, u64)> + use<> {
        let whole = *self;
        (0..self.levels).scan(0u64, move |end, level| {
            let shrinks = |axis| axis < 2 || whole.view == View::Volume;
            let size = [0, 1, 2].map(|axis| {
                if shrinks(axis) { (whole.size[axis] >> level).max(1) } else { whole.size[axis] }
            });
            let image = Self { size, levels: 1, ..whole };
            Some((image, std::mem::replace(end, end.saturating_add(image.level_bytes()))))
        })
    }

    fn level_bytes(&self) -> u64 {
        self.size.into_iter().map(u64::from).fold(self.format.texel_bits() / 8, u64::saturating_mul)
    }

    /// The number of the texel that holds the value of a texel's sample.
    pub fn holder_of_sample(&self, texel: u32, sample: u32) -> u32 {
        let (width, shift) = (self.size[0], sample % SAMPLES * u32::from(self.sample_shift));
        texel - texel % width + (texel % width + shift) % width
    }

    /// Slices of rows of texels.
    pub fn shape(&self) -> Arc<Shape> {
        let channels = self.format.channels().zip(CHANNELS).enumerate();
        let members = channels.filter(|(index, _)| self.channels >> index & 1 != 0).map(
            |(_, ((scalar, offset), name))| Member {
                name: name.to_owned(),
                offset,
                shape: Shape::scalar(scalar),
            },
        );
        let texel = (Shape::structure(members.collect()), self.format.texel_bits());
        let nest = |(element, stride): (_, u64), length: u64| {
            (Shape::array(element, Some(length), stride), stride.saturating_mul(length))
        };
        self.size.into_iter().map(u64::from).fold(texel, nest).0
    }

    /// The texel, as x, y and slice, and the channel that a path through [`Self::shape`] leads to.
    pub fn locate(path: &[Part<'_>]) -> ([u64; 3], usize) {
        match *path {
            [Part::Index(z), Part::Index(y), Part::Index(x), Part::Member(name, _)] => {
                ([x, y, z], CHANNELS.iter().position(|&channel| channel == name).unwrap_or(0))
            }
            _ => ([0; 3], 0),
        }
    }

    /// Floats from 0 to 1 span the range, and integers show their low byte.
    pub fn picture(&self, bytes: &[u8]) -> Picture {
        let [width, height, slices] = self.size;
        let mut picture = Picture::black(width, height * slices);
        let shape = self.shape();
        let is_grey = self.format.channels().count() == 1 || self.channels == 1;
        shape.walk(0, u64::MAX, &mut |leaf| {
            let raw = leaf.load(bytes);
            let level = if leaf.scalar.is_integer() {
                raw as u8
            } else {
                (leaf.scalar.to_float(raw) * 255.0).round() as u8
            };
            let pixel = &mut picture.pixels[(leaf.offset / self.format.texel_bits()) as usize];
            if is_grey {
                pixel[..3].fill(level);
            } else {
                pixel[Self::locate(leaf.path).1] = level;
            }
        });
        picture
    }
}
