//! The render pass and the pipeline that run a fragment shader once for each pixel.

use ash::vk;

use super::Doing;
use super::gpu::Gpu;
use super::images::{DeviceImage, LAYOUT, samples};
use crate::gpu::error::Result;

/// Drawing backwards takes at most this many tiles along each side.
const TILES: u32 = 32;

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
                .format(attachment.image.format.vulkan())
                .samples(samples(&attachment.image))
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

pub struct Drawing<'a> {
    pub attachments: Attachments,
    pub stages: [vk::PipelineShaderStageCreateInfo<'a>; 2],
    pub layout: vk::PipelineLayout,
    pub size: [u32; 2],
    /// Without it, a depth outside 0 to 1 is undefined.
    pub clamps_depth: bool,
    pub backwards: bool,
}

impl Drawing<'_> {
    pub fn record(&self, gpu: &Gpu<'_>) -> Result<()> {
        let ([width, height], device, commands) = (self.size, &gpu.device, gpu.commands);
        let pass = self.attachments.render_pass(gpu)?;
        let pipeline = self.pipeline(gpu, pass)?;
        self.attachments.begin(gpu, pass, [width, height, 1])?;
        unsafe { device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline) };
        // Tiles keep quads whole, and with them derivatives.
        let side =
            width.max(height).div_ceil(if self.backwards { TILES } else { 1 }).next_multiple_of(2);
        let steps = |length| (0..length).step_by(side as usize).rev();
        for (x, y) in steps(height).flat_map(|y| steps(width).map(move |x| (x, y))) {
            let tile = rectangle([x, y], [side.min(width - x), side.min(height - y)]);
            unsafe {
                device.cmd_set_scissor(commands, 0, &[tile]);
                device.cmd_draw(commands, 3, 1, 0, 0);
            }
        }
        unsafe { device.cmd_end_render_pass(commands) };
        Ok(())
    }

    fn pipeline(&self, gpu: &Gpu<'_>, pass: vk::RenderPass) -> Result<vk::Pipeline> {
        let [width, height] = self.size.map(|length| length as f32);
        let vertices = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(width).height(height).max_depth(1.0)];
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .depth_clamp_enable(self.clamps_depth)
            .front_face(vk::FrontFace::CLOCKWISE)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(self.attachments.depth.is_some())
            .depth_write_enable(self.attachments.depth.is_some())
            .depth_compare_op(vk::CompareOp::ALWAYS);
        let masked = |color: &Option<DeviceImage>| {
            let channels = color.map_or(0, |color| color.image.channels);
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::from_raw(channels.into()))
        };
        let masks: Vec<_> = self.attachments.colors.iter().map(masked).collect();
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::SCISSOR]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&self.stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .render_pass(pass);
        let made =
            unsafe { gpu.device.create_graphics_pipelines(Default::default(), &[info], None) };
        Ok(made.map_err(|(_, code)| code).doing("compile the shader")?[0])
    }
}
