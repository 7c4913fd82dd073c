//! Texel formats, as SPIR-V and Vulkan name them.

use ash::vk;
use serde::{Deserialize, Serialize};

use super::{Kind, Scalar};
use crate::ir::spirv::ImageFormat;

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
    Rgba32f      R32G32B32A32_SFLOAT      Float    32 32 32 32;
    Rg32f        R32G32_SFLOAT            Float    32 32;
    R32f         R32_SFLOAT               Float    32;
    Rgba16f      R16G16B16A16_SFLOAT      Float    16 16 16 16;
    Rg16f        R16G16_SFLOAT            Float    16 16;
    R16f         R16_SFLOAT               Float    16;
    Rgba16       R16G16B16A16_UNORM       Unorm    16 16 16 16;
    Rg16         R16G16_UNORM             Unorm    16 16;
    R16          R16_UNORM                Unorm    16;
    Rgba8        R8G8B8A8_UNORM           Unorm    8 8 8 8;
    Rg8          R8G8_UNORM               Unorm    8 8;
    R8           R8_UNORM                 Unorm    8;
    Rgba16Snorm  R16G16B16A16_SNORM       Snorm    16 16 16 16;
    Rg16Snorm    R16G16_SNORM             Snorm    16 16;
    R16Snorm     R16_SNORM                Snorm    16;
    Rgba8Snorm   R8G8B8A8_SNORM           Snorm    8 8 8 8;
    Rg8Snorm     R8G8_SNORM               Snorm    8 8;
    R8Snorm      R8_SNORM                 Snorm    8;
    Rgba32i      R32G32B32A32_SINT        Signed   32 32 32 32;
    Rg32i        R32G32_SINT              Signed   32 32;
    R32i         R32_SINT                 Signed   32;
    Rgba16i      R16G16B16A16_SINT        Signed   16 16 16 16;
    Rg16i        R16G16_SINT              Signed   16 16;
    R16i         R16_SINT                 Signed   16;
    Rgba8i       R8G8B8A8_SINT            Signed   8 8 8 8;
    Rg8i         R8G8_SINT                Signed   8 8;
    R8i          R8_SINT                  Signed   8;
    Rgba32ui     R32G32B32A32_UINT        Unsigned 32 32 32 32;
    Rg32ui       R32G32_UINT              Unsigned 32 32;
    R32ui        R32_UINT                 Unsigned 32;
    Rgba16ui     R16G16B16A16_UINT        Unsigned 16 16 16 16;
    Rg16ui       R16G16_UINT              Unsigned 16 16;
    R16ui        R16_UINT                 Unsigned 16;
    Rgba8ui      R8G8B8A8_UINT            Unsigned 8 8 8 8;
    Rg8ui        R8G8_UINT                Unsigned 8 8;
    R8ui         R8_UINT                  Unsigned 8;
    R64i         R64_SINT                 Signed   64;
    R64ui        R64_UINT                 Unsigned 64;
    R11fG11fB10f B10G11R11_UFLOAT_PACK32  Float    11 11 10;
    Rgb10A2      A2B10G10R10_UNORM_PACK32 Unorm    10 10 10 2;
    Rgb10a2ui    A2B10G10R10_UINT_PACK32  Unsigned 10 10 10 2;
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
