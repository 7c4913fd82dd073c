//! Reads texels and vertex attributes of any plain format, whose name spells out its layout.

use ash::vk::{self, ComponentSwizzle as Swizzle};

use crate::workload::{Format, Kind, Scalar};

pub struct Layout {
    pub name: String,
    /// For each of red, green, blue and alpha that is there: its place, type and first bit.
    channels: Vec<(usize, Scalar, u64)>,
    pub bytes: usize,
    is_srgb: bool,
}

impl Layout {
    /// Of a format with both, it reads the depth, as a copy lays that out.
    pub fn of(format: u32) -> Result<Self, String> {
        let name = format!("{:?}", vk::Format::from_raw(format as i32));
        Self::named(&name.replace("X8_D24", "D24"))
            .ok_or(format!("its format, {name}, cannot be read"))
    }

    fn named(name: &str) -> Option<Self> {
        let [letters, number, ref rest @ ..] = name.split('_').collect::<Vec<_>>()[..] else {
            return None;
        };
        let kind = match number {
            "UNORM" | "SRGB" => Kind::Unorm,
            "SNORM" => Kind::Snorm,
            "UINT" | "USCALED" => Kind::Unsigned,
            "SINT" | "SSCALED" => Kind::Signed,
            "SFLOAT" | "UFLOAT" => Kind::Float,
            _ => return None,
        };
        let widths = letters.split(char::is_alphabetic).skip(1);
        let mut fields = Vec::from_iter(letters.matches(char::is_alphabetic).zip(widths));
        // A packed format is named from its highest bits down.
        if rest.first().is_some_and(|it| it.starts_with("PACK")) {
            fields.reverse();
        }
        let (mut channels, mut end) = (Vec::new(), 0);
        for (letter, width) in fields {
            let (place, bits) = ("RGBAD".find(letter)? % 4, width.parse::<u8>().ok()?);
            channels.push((place, Scalar { kind, bits }, end));
            end += u64::from(bits);
        }
        let bytes = if letters == "D24" { 4 } else { end as usize / 8 };
        Some(Self { name: name.to_owned(), channels, bytes, is_srgb: number == "SRGB" })
    }

    /// Reads sRGB levels as they are stored, which is how a screen gets them.
    pub fn encoded(self) -> Self {
        Self { is_srgb: false, ..self }
    }

    /// Zero past the end of `bytes`, as with robust access.
    pub fn read(&self, bytes: &[u8], start: usize) -> [f64; 4] {
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        let Some(bytes) = bytes.get(start..).and_then(|it| it.get(..self.bytes)) else {
            return texel;
        };
        for &(place, scalar, bit) in &self.channels {
            let value = scalar.to_float(scalar.load(bytes, bit));
            texel[place] = if !self.is_srgb || place >= 3 {
                value
            } else if value <= 0.04045 {
                value / 12.92
            } else {
                ((value + 0.055) / 1.055).powf(2.4)
            };
        }
        texel
    }

    /// A format of the runner's with four channels, in which no two of these values become one.
    pub fn holder(&self) -> Option<Format> {
        let mut scalars = self.channels.iter().map(|&(_, scalar, _)| scalar);
        let first = scalars.clone().next()?;
        let is_plain = !self.is_srgb && !self.name.contains("SCALED");
        let is_even = is_plain && scalars.clone().all(|it| it == first);
        let fits_half = scalars.all(|it| it.bits <= if it.kind == Kind::Float { 16 } else { 8 });
        let wide = if is_plain && first.is_integer() {
            Scalar { bits: 32, ..first }
        } else {
            Scalar { kind: Kind::Float, bits: if fits_half { 16 } else { 32 } }
        };
        if is_even && let Some(format) = Format::holding(first) {
            return Some(format);
        }
        Format::holding(wide)
    }

    /// The texels as a view's swizzle shows them, in another format.
    pub fn convert(&self, bytes: &[u8], swizzle: [u32; 4], format: Format) -> Vec<u8> {
        let (count, size) = (bytes.len() / self.bytes, format.texel_bits());
        let mut converted = vec![0; count * size as usize / 8];
        for at in 0..count {
            let texel = self.read(bytes, at * self.bytes);
            for (own, (scalar, offset)) in format.channels().enumerate() {
                let value =
                    source_of(swizzle, own).map_or_else(|constant| constant, |it| texel[it]);
                scalar.store(&mut converted, at as u64 * size + offset, scalar.nearest(value));
            }
        }
        converted
    }
}

/// The channel that another one shows, or else a constant.
fn source_of(swizzle: [u32; 4], channel: usize) -> Result<usize, f64> {
    match Swizzle::from_raw(swizzle[channel] as i32) {
        Swizzle::R => Ok(0),
        Swizzle::G => Ok(1),
        Swizzle::B => Ok(2),
        Swizzle::A => Ok(3),
        Swizzle::ZERO => Err(0.0),
        Swizzle::ONE => Err(1.0),
        _ => Ok(channel),
    }
}

pub fn is_identity(swizzle: [u32; 4]) -> bool {
    (0..4).all(|channel| source_of(swizzle, channel) == Ok(channel))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_converted_format_keeps_its_precision() {
        for (format, holder) in [
            (vk::Format::R32_SFLOAT, "R32G32B32A32_SFLOAT"),
            (vk::Format::D24_UNORM_S8_UINT, "R32G32B32A32_SFLOAT"),
            (vk::Format::A2R10G10B10_UNORM_PACK32, "R32G32B32A32_SFLOAT"),
            (vk::Format::R16G16_SSCALED, "R32G32B32A32_SFLOAT"),
            (vk::Format::A2R10G10B10_UINT_PACK32, "R32G32B32A32_UINT"),
            (vk::Format::D16_UNORM, "R16G16B16A16_UNORM"),
            (vk::Format::B8G8R8A8_UNORM, "R8G8B8A8_UNORM"),
            (vk::Format::B8G8R8A8_SRGB, "R16G16B16A16_SFLOAT"),
            (vk::Format::B10G11R11_UFLOAT_PACK32, "R16G16B16A16_SFLOAT"),
        ] {
            let layout = Layout::of(format.as_raw() as u32).unwrap();
            assert_eq!(layout.holder(), Format::named(holder), "{format:?}");
        }
    }

    #[test]
    fn a_format_s_name_gives_its_layout() {
        let read = |format: vk::Format, bytes: &[u8]| {
            Layout::of(format.as_raw() as u32).map(|it| it.read(bytes, 0))
        };
        assert_eq!(read(vk::Format::B8G8R8A8_UNORM, &[255, 0, 51, 0]), Ok([0.2, 0.0, 1.0, 0.0]));
        assert_eq!(read(vk::Format::R5G6B5_UNORM_PACK16, &[0x1f, 0]), Ok([0.0, 0.0, 1.0, 1.0]));
        assert_eq!(
            read(vk::Format::A2B10G10R10_UINT_PACK32, &[5, 4, 0, 0xc0]),
            Ok([5.0, 1.0, 0.0, 3.0])
        );
        assert_eq!(
            read(vk::Format::R16G16_SSCALED, &[0xff, 0xff, 2, 0]),
            Ok([-1.0, 2.0, 0.0, 1.0])
        );
        assert_eq!(
            read(vk::Format::D24_UNORM_S8_UINT, &[255, 255, 255, 9]),
            Ok([1.0, 0.0, 0.0, 1.0])
        );
        assert_eq!(read(vk::Format::R8_SRGB, &[188]).map(|it| (it[0] * 100.0).round()), Ok(50.0));
        for unread in [vk::Format::BC1_RGB_UNORM_BLOCK, vk::Format::E5B9G9R9_UFLOAT_PACK32] {
            assert!(read(unread, &[0; 8]).is_err());
        }
    }
}
