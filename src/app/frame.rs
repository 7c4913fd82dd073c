//! A swapchain's image as a picture.

use ash::vk::Format;

use crate::workload::Picture;

/// Alpha is left out, as it is on a screen.
pub fn picture([width, height]: [u32; 2], format: u32, texels: &[u8]) -> Result<Picture, String> {
    let packed = |channels: [u32; 3]| {
        let pixel = |&texel| channels.map(|shift| (u32::from_le_bytes(texel) >> shift) as u8);
        Vec::from_iter(texels.as_chunks().0.iter().map(pixel))
    };
    let half = |texel: &[u8; 8], at: usize| {
        (half::f16::from_le_bytes([texel[at], texel[at + 1]]).to_f32() * 255.0).round() as u8
    };
    let colours = match Format::from_raw(format as i32) {
        Format::R8G8B8A8_UNORM
        | Format::R8G8B8A8_SRGB
        | Format::A8B8G8R8_UNORM_PACK32
        | Format::A8B8G8R8_SRGB_PACK32 => packed([0, 8, 16]),
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => packed([16, 8, 0]),
        Format::A2B10G10R10_UNORM_PACK32 => packed([2, 12, 22]),
        Format::A2R10G10B10_UNORM_PACK32 => packed([22, 12, 2]),
        Format::R16G16B16A16_SFLOAT => {
            texels.as_chunks().0.iter().map(|texel| [0, 2, 4].map(|at| half(texel, at))).collect()
        }
        other => return Err(format!("the swapchain's format, {other:?}, cannot be read")),
    };
    let pixels = colours.into_iter().map(|[red, green, blue]| [red, green, blue, 255]).collect();
    Ok(Picture { width, height, pixels })
}
