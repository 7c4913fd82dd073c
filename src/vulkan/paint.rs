//! Fills a multisampled image. Nothing can be copied into one, so each sample is drawn.

use ash::vk::{self, ShaderStageFlags as Stage};

use super::attachments::Attachments;
use super::descriptors;
use super::gpu::Gpu;
use super::graphics::Drawing;
use super::images::DeviceImage;
use crate::workload::{Format, Image, Kind, Result, SAMPLES, Slot, painter, refused};

pub fn paint(gpu: &Gpu<'_>, target: DeviceImage, texels: &[u8]) -> Result<()> {
    if target.image.format == Format::DEPTH {
        return Err(refused(format!("a multisampled image cannot be filled as {}", Format::DEPTH)));
    }
    let ([width, height, layers], [vertex, fragment]) =
        (target.image.size, painter(&target.image)?);
    let stages = [
        gpu.stage(Stage::VERTEX, &vertex, c"main")?,
        gpu.stage(Stage::FRAGMENT, &fragment, c"main")?,
    ];
    let slot = [Slot::storage_buffer(0, 0)];
    for (layer, sample) in (0..layers).flat_map(|layer| (0..SAMPLES).map(move |it| (layer, it))) {
        let pixels = layer * width * height..(layer + 1) * width * height;
        let colour =
            |pixel| colour(&target.image, texels, target.image.holder_of_sample(pixel, sample));
        let bytes = Vec::from_iter(pixels.flat_map(colour).flat_map(u32::to_le_bytes));
        let buffer = gpu.buffer_with(&bytes, vk::BufferUsageFlags::STORAGE_BUFFER)?;
        let layout = descriptors::bind(gpu, &slot, &[buffer.into()], None, Stage::FRAGMENT)?;
        let attachments =
            Attachments { colors: vec![Some(target.layer(gpu, layer)?)], ..Attachments::default() };
        let (stages, size) = (&stages[..], [width, height]);
        Drawing {
            attachments,
            stages,
            layout,
            size,
            clamps_depth: false,
            backwards: false,
            sample: Some(sample),
        }
        .record(gpu)?;
        gpu.barrier(&[]);
    }
    Ok(())
}

fn colour(image: &Image, texels: &[u8], texel: u32) -> [u32; 4] {
    let mut words = [0; 4];
    for (word, (scalar, offset)) in words.iter_mut().zip(image.format.channels()) {
        let raw = scalar.load(texels, u64::from(texel) * image.format.texel_bits() + offset);
        *word = match scalar.kind {
            Kind::Unsigned => raw as u32,
            Kind::Signed => scalar.sign_extended(raw) as u32,
            _ => (scalar.to_float(raw) as f32).to_bits(),
        };
    }
    words
}
