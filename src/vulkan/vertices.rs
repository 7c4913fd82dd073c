//! The pipeline that runs a vertex shader once for each vertex, and reads its outputs back.

use std::collections::BTreeMap;

use ash::vk::{self, BufferUsageFlags as Usage};

use super::attachments::Attachments;
use super::failure::Doing;
use super::features::Features;
use super::gpu::{Buffer, Gpu};
use super::job::Phase;
use super::{convert, requirements};
use crate::ir::Module;
use crate::workload::{
    Attribute, Descriptor, Port, Reader, Resource, Result, Role, Scalar, Slot, Work, refused,
};

const LOCATION_BYTES: usize = 16;

pub struct Vertices {
    pub reader: Reader,
    vertices: u32,
    instances: u32,
    /// The position among the work's resources of the buffer that one instance's rows go to.
    buffer: usize,
}

impl Vertices {
    /// Adds the reader's buffer to the work and to its memory.
    pub fn plan(
        module: &Module,
        work: &mut Work,
        memory: &mut Vec<u8>,
        features: &mut Features<'_>,
        limits: &vk::PhysicalDeviceLimits,
        [vertices, instances]: [u32; 2],
    ) -> Result<Self> {
        features.require(requirements::VERTEX_STORES, "reading a vertex shader's outputs")?;
        let position = work.slots.partition_point(|slot| slot.set == 0);
        let binding =
            work.slots[..position].last().map_or(0, |slot| slot.binding.saturating_add(1));
        let may_use_geometry = requirements::GEOMETRY.into_iter().all(|flag| features.enable(flag))
            && stage_components(work, true) <= limits.max_geometry_input_components;
        let reader = Reader::new(module, work, binding, may_use_geometry)?;
        if vertices < 2 && !reader.is_geometry {
            return Err(refused("this device draws vertices as a line, so it needs at least 2"));
        }
        let (buffer, descriptor) = (work.resources.len(), Descriptor::StorageBuffer);
        let bytes = memory.len()..memory.len() + reader.row_bytes() * vertices as usize;
        memory.resize(bytes.end, 0);
        let role = Role::Descriptor { set: 0, binding, element: None };
        work.resources.push(Resource {
            role,
            descriptor: Some(descriptor),
            image: None,
            port: None,
            bytes,
            written: true,
        });
        work.slots.insert(position, Slot::storage_buffer(binding, buffer));
        Ok(Self { reader, vertices, instances, buffer })
    }

    pub fn buffer(&self) -> usize {
        self.buffer
    }

    /// Returns the buffer that will hold the rows of all instances.
    pub fn record(
        &self,
        gpu: &Gpu<'_>,
        stages: &[vk::PipelineShaderStageCreateInfo<'_>],
        layout: vk::PipelineLayout,
        (attributes, inputs): (&Attributes, &Buffer),
        rows: &Buffer,
    ) -> Result<Buffer> {
        let (device, commands, attachments) = (&gpu.device, gpu.commands, Attachments::default());
        let pass = attachments.render_pass(gpu)?;
        let pipeline = self.pipeline(gpu, stages, layout, pass, attributes)?;
        let size = self.reader.row_bytes() as u64 * u64::from(self.vertices);
        let all = gpu.buffer(size as usize * self.instances as usize, Usage::TRANSFER_DST)?;
        // A geometry stage cannot tell instances apart, so each is drawn by itself.
        for instance in 0..self.instances {
            let first = u64::from(instance) * u64::from(self.vertices) * attributes.stride as u64;
            let region =
                vk::BufferCopy { src_offset: 0, dst_offset: u64::from(instance) * size, size };
            attachments.begin(gpu, pass, [1; 3])?;
            unsafe {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
                device.cmd_bind_vertex_buffers(commands, 0, &[inputs.handle], &[first]);
                device.cmd_draw(commands, self.vertices, 1, 0, instance);
                device.cmd_end_render_pass(commands);
            }
            gpu.barrier(&[]);
            unsafe { device.cmd_copy_buffer(commands, rows.handle, all.handle, &[region]) };
            gpu.barrier(&[]);
        }
        Ok(all)
    }

    pub fn pipeline(
        &self,
        gpu: &Gpu<'_>,
        stages: &[vk::PipelineShaderStageCreateInfo<'_>],
        layout: vk::PipelineLayout,
        pass: vk::RenderPass,
        attributes: &Attributes,
    ) -> Result<vk::Pipeline> {
        let bindings =
            [vk::VertexInputBindingDescription::default().stride(attributes.stride as u32)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes.descriptions);
        // Points that reach the rasteriser must have a size, which the shader need not write.
        let topology = if self.reader.is_geometry {
            vk::PrimitiveTopology::POINT_LIST
        } else {
            vk::PrimitiveTopology::LINE_STRIP
        };
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(true)
            .line_width(1.0);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(gpu.pipeline_flags)
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .rasterization_state(&rasterization)
            .layout(layout)
            .render_pass(pass);
        let made =
            unsafe { gpu.device.create_graphics_pipelines(Default::default(), &[info], None) };
        Ok(made.map_err(|(_, code)| code).during(Phase::Compiling)?[0])
    }

    /// Call it once the commands have run. Takes the reader's buffer out of the memory again.
    pub fn unpack(&self, all: &Buffer, work: &Work, memory: &mut Vec<u8>) {
        let own = work.resources[self.buffer].bytes.clone();
        let mut rows = vec![0; own.len() * self.instances as usize];
        all.read(&mut rows);
        self.reader.unpack(&rows, work, memory);
        memory.truncate(own.start);
    }
}

/// Four for each location up to the last, and one for each scalar of a built-in.
pub fn stage_components(work: &Work, is_output: bool) -> u32 {
    let ports =
        work.resources.iter().filter(|it| it.is_output() == is_output).filter_map(|it| it.port);
    let (mut located, mut built_in) = (0, 0);
    for port in ports {
        match port.address(port.width - 1).0 {
            Attribute::Location { location, .. } => located = located.max(4 * (location + 1)),
            _ => built_in += port.width,
        }
    }
    located + built_in
}

/// The inputs, interleaved in one vertex buffer with 16 bytes for each location.
pub struct Attributes {
    stride: usize,
    descriptions: Vec<vk::VertexInputAttributeDescription>,
}

/// Each input with its location, and with how many bytes of that come before it.
fn located_inputs(work: &Work) -> impl Iterator<Item = (u32, usize, Port, &Resource)> {
    work.resources.iter().filter_map(|it| match (it.role, it.port) {
        (Role::Input(Attribute::Location { location, component }), Some(port)) => {
            // A component takes 32 bits of a location, or 16 of an attribute of halves.
            let skipped = component as usize * usize::from(port.scalar.bits.min(32) / 8);
            Some((location, skipped, port, it))
        }
        _ => None,
    })
}

fn start(location: u32) -> usize {
    location as usize * LOCATION_BYTES
}

impl Attributes {
    pub fn upload(&self, gpu: &Gpu<'_>, work: &Work, memory: &[u8]) -> Result<Buffer> {
        let size = self.stride * work.launch.invocations() as usize;
        let buffer = gpu.buffer(size, Usage::VERTEX_BUFFER)?;
        for (location, skipped, port, input) in located_inputs(work) {
            for (row, bytes) in memory[input.bytes.clone()].chunks(port.row_bytes()).enumerate() {
                buffer.write(row * self.stride + start(location) + skipped, bytes);
            }
        }
        Ok(buffer)
    }

    pub fn of(gpu: &Gpu<'_>, work: &Work) -> Result<Self> {
        let ends = located_inputs(work)
            .map(|(location, skipped, port, _)| start(location) + skipped + port.row_bytes());
        let stride = ends.max().unwrap_or(1).next_multiple_of(LOCATION_BYTES);
        let mut filled = BTreeMap::<u32, (Scalar, usize)>::new();
        for (location, skipped, port, _) in located_inputs(work) {
            let (_, end) = filled.entry(location).or_insert((port.scalar, 0));
            *end = (skipped + port.row_bytes()).max(*end);
        }
        let describe = |(location, (scalar, end)): (u32, (Scalar, usize))| {
            let format = convert::vertex_format(scalar, end * 8 / usize::from(scalar.bits));
            let format = format.filter(|&format| can_fetch(gpu, format)).ok_or_else(|| {
                refused(format!(
                    "the device cannot fetch the {scalar} attribute at location {location}"
                ))
            })?;
            Ok(vk::VertexInputAttributeDescription {
                location,
                binding: 0,
                format,
                offset: start(location) as u32,
            })
        };
        Ok(Self { stride, descriptions: filled.into_iter().map(describe).collect::<Result<_>>()? })
    }
}

fn can_fetch(gpu: &Gpu<'_>, format: vk::Format) -> bool {
    let support =
        unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) };
    support.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER)
}
