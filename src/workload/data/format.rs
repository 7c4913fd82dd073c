//! Texel formats, as SPIR-V declares them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Kind, Scalar};
use crate::ir::spirv::ImageFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Format {
    /// An `ImageFormat`; `Unknown` for depth.
    spirv: u32,
    pub kind: Kind,
    /// Of each channel, lowest bits first; 0 for a channel that is absent.
    bits: [u8; 4],
}

macro_rules! formats {
    ($($spirv:ident $kind:ident $($bits:literal)+;)*) => {
        const FORMATS: &[(ImageFormat, Format)] =
            &[$((ImageFormat::$spirv, Format::new(ImageFormat::$spirv, Kind::$kind, &[$($bits),+]))),*];
    };
}

formats! {
    Rgba32f      Float    32 32 32 32;
    Rg32f        Float    32 32;
    R32f         Float    32;
    Rgba16f      Float    16 16 16 16;
    Rg16f        Float    16 16;
    R16f         Float    16;
    Rgba16       Unorm    16 16 16 16;
    Rg16         Unorm    16 16;
    R16          Unorm    16;
    Rgba8        Unorm    8 8 8 8;
    Rg8          Unorm    8 8;
    R8           Unorm    8;
    Rgba16Snorm  Snorm    16 16 16 16;
    Rg16Snorm    Snorm    16 16;
    R16Snorm     Snorm    16;
    Rgba8Snorm   Snorm    8 8 8 8;
    Rg8Snorm     Snorm    8 8;
    R8Snorm      Snorm    8;
    Rgba32i      Signed   32 32 32 32;
    Rg32i        Signed   32 32;
    R32i         Signed   32;
    Rgba16i      Signed   16 16 16 16;
    Rg16i        Signed   16 16;
    R16i         Signed   16;
    Rgba8i       Signed   8 8 8 8;
    Rg8i         Signed   8 8;
    R8i          Signed   8;
    Rgba32ui     Unsigned 32 32 32 32;
    Rg32ui       Unsigned 32 32;
    R32ui        Unsigned 32;
    Rgba16ui     Unsigned 16 16 16 16;
    Rg16ui       Unsigned 16 16;
    R16ui        Unsigned 16;
    Rgba8ui      Unsigned 8 8 8 8;
    Rg8ui        Unsigned 8 8;
    R8ui         Unsigned 8;
    R64i         Signed   64;
    R64ui        Unsigned 64;
    R11fG11fB10f Float    11 11 10;
    Rgb10A2      Unorm    10 10 10 2;
    Rgb10a2ui    Unsigned 10 10 10 2;
}

impl Format {
    pub const DEPTH: Self = Self::new(ImageFormat::Unknown, Kind::Float, &[32]);

    const fn new(spirv: ImageFormat, kind: Kind, channels: &[u8]) -> Self {
        let mut bits = [0; 4];
        bits.split_at_mut(channels.len()).0.copy_from_slice(channels);
        Self { spirv: spirv as u32, kind, bits }
    }

    pub fn declared(format: u32) -> Option<Self> {
        FORMATS.iter().find(|(known, _)| *known as u32 == format).map(|&(_, format)| format)
    }

    /// By the name that it is shown with.
    pub fn named(name: &str) -> Option<Self> {
        let mut formats = FORMATS.iter().map(|&(_, format)| format).chain([Self::DEPTH]);
        formats.find(|format| format.to_string().eq_ignore_ascii_case(name))
    }

    /// The format with the most channels of one type.
    pub fn holding(scalar: Scalar) -> Option<Self> {
        let mut formats = FORMATS.iter().map(|&(_, format)| format);
        formats.find(|format| format.kind == scalar.kind && format.bits[0] == scalar.bits)
    }

    /// Whether a shader that reads another format can be given this one.
    pub fn can_replace(self, other: Self) -> bool {
        let class = |it: Self| (it.kind.is_integer().then_some(it.kind), it.bits[0] == 64);
        class(self) == class(other) && (other != Self::DEPTH || self == other)
    }

    pub fn spirv(self) -> ImageFormat {
        ImageFormat::from_u32(self.spirv).unwrap_or(ImageFormat::Unknown)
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

/// Such as `R8G8B8A8_UNORM`.
impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Unsigned => "UINT",
            Kind::Signed => "SINT",
            Kind::Float => "SFLOAT",
            Kind::Unorm => "UNORM",
            Kind::Snorm => "SNORM",
        };
        match self.bits[0] {
            _ if *self == Self::DEPTH => write!(formatter, "D32_{kind}"),
            11 => write!(formatter, "B10G11R11_UFLOAT_PACK32"),
            10 => write!(formatter, "A2B10G10R10_{kind}_PACK32"),
            _ => {
                for ((scalar, _), letter) in self.channels().zip("RGBA".chars()) {
                    write!(formatter, "{letter}{}", scalar.bits)?;
                }
                write!(formatter, "_{kind}")
            }
        }
    }
}
