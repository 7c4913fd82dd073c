//! Fills a multisampled image. Nothing can be copied into one, but parts of it can be cleared.

use ash::vk;

use super::attachments::{Attachments, rectangle};
use super::gpu::Gpu;
use super::images::DeviceImage;
use crate::workload::{Format, Kind, Result};

pub fn paint(gpu: &Gpu<'_>, target: DeviceImage, texels: &[u8]) -> Result<()> {
    let [width, height, layers] = target.image.size;
    let attachments = Attachments { colors: vec![Some(target)], ..Attachments::default() };
    attachments.begin(gpu, attachments.render_pass(gpu)?, target.image.size)?;
    let side = target.image.square_side();
    let steps = |length| (0..length).step_by(side as usize);
    for layer in 0..layers {
        for (x, y) in steps(height).flat_map(|y| steps(width).map(move |x| (x, y))) {
            let texel = u64::from((layer * height + y) * width + x);
            let clear = vk::ClearAttachment::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .clear_value(clear_value(target.image.format, texels, texel));
            let rect = rectangle([x, y], [side.min(width - x), side.min(height - y)]);
            let area = vk::ClearRect { rect, base_array_layer: layer, layer_count: 1 };
            unsafe { gpu.device.cmd_clear_attachments(gpu.commands, &[clear], &[area]) };
        }
    }
    unsafe { gpu.device.cmd_end_render_pass(gpu.commands) };
    Ok(())
}

fn clear_value(format: Format, texels: &[u8], texel: u64) -> vk::ClearValue {
    let mut uint32 = [0; 4];
    for (word, (scalar, offset)) in uint32.iter_mut().zip(format.channels()) {
        let raw = scalar.load(texels, texel * format.texel_bits() + offset);
        *word = match scalar.kind {
            Kind::Unsigned => raw as u32,
            Kind::Signed => scalar.sign_extended(raw) as u32,
            _ => (scalar.to_float(raw) as f32).to_bits(),
        };
    }
    vk::ClearValue { color: vk::ClearColorValue { uint32 } }
}
