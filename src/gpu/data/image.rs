//! Texel formats, the geometry of images, and pictures for people.

use std::sync::Arc;

use ash::vk;
use serde::{Deserialize, Serialize};

use super::{Kind, Member, Scalar, Shape, Step};
use crate::ir::spirv::ImageFormat;

const CHANNELS: [&str; 4] = ["r", "g", "b", "a"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Format {
    vulkan: i32,
    pub kind: Kind,
    /// Of each channel, lowest bits first; 0 for a channel that is absent.
    bits: [u8; 4],
}

macro_rules! formats {
    ($($spirv:ident $vulkan:ident $kind:ident $($bits:literal)+;)*) => {
        const FORMATS: &[(ImageFormat, Format)] =
            &[$((ImageFormat::$spirv, Format::new(vk::Format::$vulkan, Kind::$kind, &[$($bits),+]))),*];
    };
}

formats! {
    Rgba32f R32G32B32A32_SFLOAT Float 32 32 32 32; Rg32f R32G32_SFLOAT Float 32 32; R32f R32_SFLOAT Float 32;
    Rgba16f R16G16B16A16_SFLOAT Float 16 16 16 16; Rg16f R16G16_SFLOAT Float 16 16; R16f R16_SFLOAT Float 16;
    Rgba16 R16G16B16A16_UNORM Unorm 16 16 16 16; Rg16 R16G16_UNORM Unorm 16 16; R16 R16_UNORM Unorm 16;
    Rgba8 R8G8B8A8_UNORM Unorm 8 8 8 8; Rg8 R8G8_UNORM Unorm 8 8; R8 R8_UNORM Unorm 8;
    Rgba16Snorm R16G16B16A16_SNORM Snorm 16 16 16 16; Rg16Snorm R16G16_SNORM Snorm 16 16; R16Snorm R16_SNORM Snorm 16;
    Rgba8Snorm R8G8B8A8_SNORM Snorm 8 8 8 8; Rg8Snorm R8G8_SNORM Snorm 8 8; R8Snorm R8_SNORM Snorm 8;
    Rgba32i R32G32B32A32_SINT Signed 32 32 32 32; Rg32i R32G32_SINT Signed 32 32; R32i R32_SINT Signed 32;
    Rgba16i R16G16B16A16_SINT Signed 16 16 16 16; Rg16i R16G16_SINT Signed 16 16; R16i R16_SINT Signed 16;
    Rgba8i R8G8B8A8_SINT Signed 8 8 8 8; Rg8i R8G8_SINT Signed 8 8; R8i R8_SINT Signed 8;
    Rgba32ui R32G32B32A32_UINT Unsigned 32 32 32 32; Rg32ui R32G32_UINT Unsigned 32 32; R32ui R32_UINT Unsigned 32;
    Rgba16ui R16G16B16A16_UINT Unsigned 16 16 16 16; Rg16ui R16G16_UINT Unsigned 16 16; R16ui R16_UINT Unsigned 16;
    Rgba8ui R8G8B8A8_UINT Unsigned 8 8 8 8; Rg8ui R8G8_UINT Unsigned 8 8; R8ui R8_UINT Unsigned 8;
    R64i R64_SINT Signed 64; R64ui R64_UINT Unsigned 64;
    R11fG11fB10f B10G11R11_UFLOAT_PACK32 Float 11 11 10;
    Rgb10A2 A2B10G10R10_UNORM_PACK32 Unorm 10 10 10 2;
    Rgb10a2ui A2B10G10R10_UINT_PACK32 Unsigned 10 10 10 2;
}

impl Format {
    pub const DEPTH: Self = Self::new(vk::Format::D32_SFLOAT, Kind::Float, &[32]);

    const fn new(vulkan: vk::Format, kind: Kind, channels: &[u8]) -> Self {
        let mut bits = [0; 4];
        bits.split_at_mut(channels.len()).0.copy_from_slice(channels);
        Self { vulkan: vulkan.as_raw(), kind, bits }
    }

    pub fn declared(format: u32) -> Option<Self> {
        FORMATS.iter().find(|(known, _)| *known as u32 == format).map(|&(_, format)| format)
    }

    /// The format with the most channels of one type.
    pub fn holding(scalar: Scalar) -> Option<Self> {
        let mut formats = FORMATS.iter().map(|&(_, format)| format);
        formats.find(|format| format.kind == scalar.kind && format.bits[0] == scalar.bits)
    }

    pub fn vulkan(self) -> vk::Format {
        vk::Format::from_raw(self.vulkan)
    }

    pub fn texel_bits(self) -> u64 {
        self.bits.iter().map(|&bits| u64::from(bits)).sum()
    }

    /// The type and the offset of each channel.
    pub fn channels(self) -> impl Iterator<Item = (Scalar, u64)> {
        self.bits.into_iter().take_while(|&bits| bits != 0).scan(0, move |end, bits| {
            let offset = std::mem::replace(end, *end + u64::from(bits));
            Some((Scalar { kind: self.kind, bits }, offset))
        })
    }
}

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
    /// Width, height, and the number of slices, layers or faces.
    pub size: [u32; 3],
    /// One bit for each channel that the shader gives a meaning; the others are padding.
    pub channels: u8,
}

impl Image {
    pub fn plane(format: Format, [width, height]: [u32; 2], channels: u8) -> Self {
        let size = [width, height, 1];
        Self { format, view: View::Plane, arrayed: false, multisampled: false, size, channels }
    }

    pub fn byte_size(&self) -> u64 {
        self.size.into_iter().map(u64::from).fold(self.format.texel_bits() / 8, u64::saturating_mul)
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
    pub fn locate(path: &[Step<'_>]) -> ([u64; 3], usize) {
        match *path {
            [Step::Index(z), Step::Index(y), Step::Index(x), Step::Member(name)] => {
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

/// RGBA in rows from the top. The slices of an image stand one below another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub(in crate::gpu) fn black(width: u32, height: u32) -> Self {
        Self { width, height, pixels: vec![[0, 0, 0, 255]; width as usize * height as usize] }
    }

    pub(super) fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }

    pub(in crate::gpu) fn from_png(bytes: &[u8], texel_limit: u64) -> Result<Self, String> {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
        let (width, height) = reader.info().size();
        if u64::from(width) * u64::from(height) > texel_limit {
            return Err(format!("{width}x{height} is more than {texel_limit} texels"));
        }
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut samples).map_err(|error| error.to_string())?;
        let pixels = samples.chunks(frame.color_type.samples()).map(|pixel| match *pixel {
            [grey] => [grey, grey, grey, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue] => [red, green, blue, 255],
            _ => pixel.try_into().unwrap_or_default(),
        });
        Ok(Self { width, height, pixels: pixels.collect() })
    }
}
