//! The images of a render pass.

use ash::vk;

use super::convert;
use super::failure::Doing;
use super::gpu::Gpu;
use super::images::{DeviceImage, LAYOUT, samples};
use crate::workload::Result;

/// By location, and by input attachment index.
#[derive(Default)]
pub struct Attachments {
    pub colors: Vec<Option<DeviceImage>>,
    pub inputs: Vec<Option<DeviceImage>>,
    pub depth: Option<DeviceImage>,
}

pub fn rectangle([x, y]: [u32; 2], [width, height]: [u32; 2]) -> vk::Rect2D {
    let offset = vk::Offset2D { x: x as i32, y: y as i32 };
    vk::Rect2D { offset, extent: vk::Extent2D { width, height } }
}

impl Attachments {
    fn all(&self) -> impl Iterator<Item = &DeviceImage> {
        self.colors.iter().chain(&self.inputs).chain([&self.depth]).flatten()
    }

    pub fn render_pass(&self, gpu: &Gpu<'_>) -> Result<vk::RenderPass> {
        let describe = |attachment: &DeviceImage| {
            vk::AttachmentDescription::default()
                .format(convert::format(attachment.image.format))
                .samples(samples(attachment.image.multisampled))
                .load_op(vk::AttachmentLoadOp::LOAD)
                .store_op(vk::AttachmentStoreOp::STORE)
                .initial_layout(LAYOUT)
                .final_layout(LAYOUT)
        };
        let descriptions: Vec<_> = self.all().map(describe).collect();
        let mut numbers = 0..;
        let mut refer = |attachment: &Option<DeviceImage>| vk::AttachmentReference {
            attachment: attachment.and_then(|_| numbers.next()).unwrap_or(vk::ATTACHMENT_UNUSED),
            layout: LAYOUT,
        };
        let colors: Vec<_> = self.colors.iter().map(&mut refer).collect();
        let inputs: Vec<_> = self.inputs.iter().map(&mut refer).collect();
        let depth = refer(&self.depth);
        let subpasses = [vk::SubpassDescription::default()
            .color_attachments(&colors)
            .input_attachments(&inputs)
            .depth_stencil_attachment(&depth)];
        let info =
            vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
        unsafe { gpu.device.create_render_pass(&info, None) }.doing("create a render pass")
    }

    pub fn begin(&self, gpu: &Gpu<'_>, pass: vk::RenderPass, size: [u32; 3]) -> Result<()> {
        let [width, height, layers] = size;
        let views: Vec<_> = self.all().map(|attachment| attachment.view).collect();
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(width)
            .height(height)
            .layers(layers);
        let framebuffer = unsafe { gpu.device.create_framebuffer(&info, None) };
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer.doing("create a framebuffer")?)
            .render_area(rectangle([0, 0], [width, height]));
        unsafe {
            gpu.device.cmd_begin_render_pass(gpu.commands, &begin, vk::SubpassContents::INLINE)
        };
        Ok(())
    }
}
