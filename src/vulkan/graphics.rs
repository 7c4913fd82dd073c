//! The pipeline that runs a fragment shader once for each pixel.

use ash::vk;

use super::attachments::{Attachments, rectangle};
use super::failure::Doing;
use super::gpu::Gpu;
use super::images::{DeviceImage, samples};
use super::job::Phase;
use crate::workload::Result;

/// Drawing backwards takes at most this many tiles along each side.
const TILES: u32 = 32;

pub struct Drawing<'a> {
    pub attachments: Attachments,
    pub stages: &'a [vk::PipelineShaderStageCreateInfo<'a>],
    pub layout: vk::PipelineLayout,
    pub size: [u32; 2],
    /// Without it, a depth outside 0 to 1 is undefined.
    pub clamps_depth: bool,
    pub backwards: bool,
    /// For a multisampled target, the one sample that is drawn.
    pub sample: Option<u32>,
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

    pub fn pipeline(&self, gpu: &Gpu<'_>, pass: vk::RenderPass) -> Result<vk::Pipeline> {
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
        let mask = [1 << self.sample.unwrap_or(0)];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(samples(self.sample.is_some()))
            .sample_mask(&mask);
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
            .flags(gpu.pipeline_flags)
            .stages(self.stages)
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
        Ok(made.map_err(|(_, code)| code).during(Phase::Compiling)?[0])
    }
}
