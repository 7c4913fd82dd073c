//! How large a launch, a buffer or an image is when the module does not say.

use std::num::NonZeroU32;

use super::given::{Content, ITEM_BYTE_LIMIT};
use crate::workload::data::{Image, Rate, Shape, View};
use crate::workload::reflect::{Interface, Stage};
use crate::workload::settings::{Extent, RunSettings};
use crate::workload::work::Launch;

const BUFFER_WORDS: u32 = 1024;
const IMAGE_SIDE: u32 = 64;
const VOLUME_SIDE: u32 = 16;
const LAYERS: u32 = 4;
const VERTICES: u32 = 64;
const INSTANCES: u32 = 2;
const PRIMITIVES: u32 = 8;
const POINTS: u32 = 16;

/// One length makes a square.
fn sides(size: Option<&Extent>, default: u32) -> [u32; 2] {
    let width = size.and_then(|size| size.get(0)).unwrap_or(default);
    [width, size.and_then(|size| size.get(1)).unwrap_or(width)]
}

pub fn of_launch(settings: &RunSettings, interface: &Interface) -> Launch {
    let along = |axis| settings.dispatch.as_ref().and_then(|it| it.get(axis)).unwrap_or(1);
    let dispatch = [0, 1, 2].map(along);
    let or = |count: Option<NonZeroU32>, default| count.map_or(default, NonZeroU32::get);
    let primitives = or(settings.primitives, PRIMITIVES);
    // As many as the inputs have room for, so that no index into them strays.
    let inputs = interface.varyings.iter().filter(|it| !it.is_output && it.rate == Rate::PerVertex);
    let declared = inputs.filter_map(|it| u32::try_from(it.length?).ok()).min();
    let input_vertices = or(settings.patch_vertices, declared.unwrap_or(3));
    match interface.stage {
        Stage::Compute { workgroup } => Launch::GLCompute { dispatch, workgroup },
        Stage::Fragment => Launch::Fragment {
            size: sides(settings.image_size.as_ref(), IMAGE_SIDE),
            backwards: false,
        },
        Stage::Vertex => Launch::Vertex {
            vertices: or(settings.vertices, VERTICES),
            instances: or(settings.instances, INSTANCES),
        },
        Stage::TessellationControl { output_vertices } => {
            Launch::TessellationControl { patches: primitives, input_vertices, output_vertices }
        }
        Stage::TessellationEvaluation { .. } => Launch::TessellationEvaluation {
            patches: primitives,
            input_vertices,
            points: or(settings.vertices, POINTS),
        },
        Stage::Geometry { input_vertices, invocations, max_vertices } => {
            Launch::Geometry { primitives, input_vertices, invocations, max_vertices }
        }
        Stage::Mesh { workgroup, max_vertices, max_primitives } => {
            Launch::Mesh { dispatch, workgroup, max_vertices, max_primitives }
        }
        Stage::Task { workgroup } => Launch::Task { dispatch, workgroup },
    }
}

/// Unless the user says otherwise, there is room for an element per invocation.
pub fn of_buffer(settings: &RunSettings, launch: Launch, shape: &Shape) -> u64 {
    let fixed = shape.bits / 8;
    let Some(stride) = shape.open_stride() else { return fixed };
    let holding = |elements: u64| fixed.saturating_add((stride / 8).saturating_mul(elements));
    if let Some(words) = settings.buffer_words {
        return holding(1).max(u64::from(words) * 4);
    }
    let roomy = holding(launch.invocations()).min(ITEM_BYTE_LIMIT / 16);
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
