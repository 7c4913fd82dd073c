//! How large buffers and images are when the module does not say.

use super::given::{Content, ITEM_BYTE_LIMIT};
use crate::workload::data::{Image, Shape, View};
use crate::workload::settings::{Extent, RunSettings};
use crate::workload::work::Launch;

const BUFFER_WORDS: u32 = 1024;
const IMAGE_SIDE: u32 = 64;
const VOLUME_SIDE: u32 = 16;
const LAYERS: u32 = 4;

/// One length makes a square.
fn sides(size: Option<&Extent>, default: u32) -> [u32; 2] {
    let width = size.and_then(|size| size.get(0)).unwrap_or(default);
    [width, size.and_then(|size| size.get(1)).unwrap_or(width)]
}

pub fn of_target(settings: &RunSettings) -> [u32; 2] {
    sides(settings.image_size.as_ref(), IMAGE_SIDE)
}

/// Unless the user says otherwise, there is room for an element per invocation.
pub fn of_buffer(settings: &RunSettings, launch: Launch, shape: &Shape) -> u64 {
    let fixed = shape.bits / 8;
    let Some(stride) = shape.open_stride() else { return fixed };
    let holding = |elements: u64| fixed.saturating_add((stride / 8).saturating_mul(elements));
    if let Some(words) = settings.buffer_words {
        return holding(1).max(u64::from(words) * 4);
    }
    let invocations = match launch {
        Launch::GLCompute { dispatch, workgroup } => {
            dispatch.into_iter().chain(workgroup).map(u64::from).fold(1, u64::saturating_mul)
        }
        Launch::Fragment { size: [width, height], .. } => u64::from(width) * u64::from(height),
    };
    let roomy = holding(invocations).min(ITEM_BYTE_LIMIT / 16);
    roomy.max(holding(1)).max(u64::from(BUFFER_WORDS) * 4)
}

pub fn of_image(
    settings: &RunSettings,
    image: &Image,
    own: Option<&Extent>,
    content: Option<&Content>,
) -> [u32; 3] {
    let size = own.or(settings.image_size.as_ref());
    let side = if image.view == View::Volume { VOLUME_SIDE } else { IMAGE_SIDE };
    let [width, height] = match (own, content) {
        (None, Some(Content::Picture(picture))) => [picture.width, picture.height],
        _ => sides(size, side),
    };
    let depth = size.and_then(|size| size.get(2));
    let layers = if image.arrayed { depth.unwrap_or(LAYERS) } else { 1 };
    match (image.view, own, content) {
        (View::Buffer, None, Some(Content::Raw(bytes))) => {
            [(bytes.len() as u64 * 8 / image.format.texel_bits()).max(1) as u32, 1, 1]
        }
        (View::Buffer, None, None) => [settings.buffer_words.unwrap_or(BUFFER_WORDS).max(1), 1, 1],
        (View::Buffer | View::Line, ..) => [width, 1, layers],
        (View::Plane, ..) => [width, height, layers],
        (View::Volume, ..) => [width, height, depth.unwrap_or(VOLUME_SIDE)],
        (View::Cube, ..) => [width, width, layers.saturating_mul(6)],
    }
}
