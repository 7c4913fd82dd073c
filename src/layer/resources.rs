//! The buffers, images and samplers that a capture may have to copy.

use std::collections::{HashMap, HashSet};

use crate::protocol::{BufferRange, Sampler};

#[derive(Clone, Copy)]
pub struct Buffer {
    pub size: u64,
    /// Once the application has asked for it.
    pub address: Option<u64>,
    /// From when it is bound until it is freed.
    pub memory: Option<u64>,
    pub can_copy: bool,
}

#[derive(Clone, Copy)]
pub struct Image {
    pub format: u32,
    pub extent: [u32; 3],
    pub levels: u32,
    pub layers: u32,
    pub is_multisampled: bool,
    pub can_copy: bool,
}

/// Its counts may stand for all that remain.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub image: u64,
    pub format: u32,
    pub swizzle: [u32; 4],
    pub aspect: u32,
    pub first_level: u32,
    pub levels: u32,
    pub first_layer: u32,
    pub layers: u32,
}

impl View {
    /// A copy of a stencil aspect has plain bytes, whatever the depth beside them.
    pub fn copied_format(&self) -> u32 {
        const R8_UINT: u32 = 13;
        if self.aspect == STENCIL_ASPECT { R8_UINT } else { self.format }
    }
}

#[derive(Default)]
pub struct Resources {
    pub buffers: HashMap<u64, Buffer>,
    /// Each has its format.
    pub buffer_views: HashMap<u64, (BufferRange, u32)>,
    pub images: HashMap<u64, Image>,
    pub views: HashMap<u64, View>,
    pub samplers: HashMap<u64, Sampler>,
    /// For an image to whose usage the layer has added, the application's own.
    pub own_usages: HashMap<u64, u32>,
    /// Imported from a host pointer, whose pages the layer cannot keep.
    pub host_memory: HashSet<u64>,
    /// Of the queues that the application created.
    pub has_several_queues: bool,
    pub has_queue_without_graphics: bool,
}

impl Resources {
    pub fn forget_memory(&mut self, memory: u64) {
        self.host_memory.remove(&memory);
        for buffer in self.buffers.values_mut() {
            buffer.memory.take_if(|own| *own == memory);
        }
    }

    pub fn is_in_host_memory(&self, buffer: u64) -> bool {
        let memory = self.buffers.get(&buffer).and_then(|it| it.memory);
        memory.is_some_and(|it| self.host_memory.contains(&it))
    }
}

pub const COLOR_ASPECT: u32 = 1;
const DEPTH_ASPECT: u32 = 2;
const STENCIL_ASPECT: u32 = 4;
const FIRST_PLANE_ASPECT: u32 = 0x10;

/// The last format of each run of core formats with one size of texel, and that size.
#[rustfmt::skip]
const TEXEL_BYTES: [(u32, u64); 26] = [
    (1, 1), (8, 2), (15, 1), (22, 2), (36, 3), (69, 4), (76, 2), (83, 4), (90, 6), (97, 8),
    (100, 4), (103, 8), (106, 12), (109, 16), (112, 8), (115, 16), (118, 24), (121, 32), (123, 4),
    (124, 2), (125, 4), (126, 4), (127, 1), (128, 2), (129, 4), (130, 4),
];

/// As a copy lays it out. `None` for a format that is compressed, or holds several planes.
pub fn texel_bytes(format: u32, aspect: u32) -> Option<u64> {
    let bytes = match format {
        1_000_340_000 | 1_000_340_001 | 1_000_470_000 => 2,
        1_000_470_001 => 1,
        _ => TEXEL_BYTES.iter().find(|(last, _)| (1..=*last).contains(&format))?.1,
    };
    Some(if aspect == STENCIL_ASPECT { 1 } else { bytes })
}

impl Image {
    /// What a barrier names. Depth and stencil go together, unless each has a layout of its own.
    pub fn aspects(&self, view: &View, has_separate_layouts: bool) -> u32 {
        match self.format {
            128..=130 if has_separate_layouts => view.aspect,
            124..=126 => DEPTH_ASPECT,
            127 => STENCIL_ASPECT,
            128..=130 => DEPTH_ASPECT | STENCIL_ASPECT,
            _ => COLOR_ASPECT,
        }
    }

    /// The chroma planes of 4:2:0 and 4:2:2 formats are smaller than the image.
    pub fn extent_of(&self, aspect: u32, level: u32) -> [u32; 3] {
        const FIRST_YCBCR: u32 = 1_000_156_000;
        let [width, height, depth] = self.extent.map(|it| it.unbounded_shr(level).max(1));
        match self.format.wrapping_sub(FIRST_YCBCR) {
            _ if aspect <= FIRST_PLANE_ASPECT => [width, height, depth],
            2 | 3 | 12 | 13 | 22 | 23 | 29 | 30 => [width / 2, height / 2, depth],
            4 | 5 | 14 | 15 | 24 | 25 | 31 | 32 => [width / 2, height, depth],
            _ => [width, height, depth],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_texel_s_size_is_the_sum_of_the_bits_in_its_format_s_name() {
        for format in (1..=123).chain([1_000_340_000, 1_000_340_001, 1_000_470_000, 1_000_470_001])
        {
            let name = format!("{:?}", ash::vk::Format::from_raw(format));
            let channels = name.split('_').next().unwrap_or_default();
            let bits: u64 =
                channels.split(char::is_alphabetic).filter_map(|it| it.parse::<u64>().ok()).sum();
            assert_eq!(texel_bytes(format as u32, COLOR_ASPECT), Some(bits / 8), "{name}");
        }
        assert_eq!([0, 131].map(|format| texel_bytes(format, COLOR_ASPECT)), [None; 2]);
    }
}
