//! A swapchain's image as a picture.

use super::texels::Layout;
use crate::workload::Picture;

/// Alpha is left out, as it is on a screen.
pub fn picture([width, height]: [u32; 2], format: u32, texels: &[u8]) -> Result<Picture, String> {
    let layout = Layout::of(format)?.encoded();
    let pixel = |texel| {
        let [red, green, blue, _] = layout.read(texel, 0).map(|it| (it * 255.0).round() as u8);
        [red, green, blue, 255]
    };
    Ok(Picture { width, height, pixels: texels.chunks_exact(layout.bytes).map(pixel).collect() })
}

#[cfg(test)]
mod tests {
    use ash::vk::Format;

    use super::*;

    #[test]
    fn a_frame_has_the_levels_that_a_screen_would_get() {
        let cases: [(Format, &[u8]); 4] = [
            (Format::B8G8R8A8_SRGB, &[0, 128, 255, 9]),
            (Format::A2R10G10B10_UNORM_PACK32, &[0, 0, 0xf8, 0x3f]),
            (Format::R16G16B16A16_SFLOAT, &[0, 0x40, 0, 0x38, 0, 0xbc, 0, 0]),
            (Format::R16G16B16A16_UNORM, &[255, 255, 0, 128, 0, 0, 0, 0]),
        ];
        for (format, texel) in cases {
            let pixels = picture([1, 1], format.as_raw() as u32, texel).unwrap().pixels;
            assert_eq!(pixels, [[255, 128, 0, 255]], "{format:?}");
        }
    }
}
