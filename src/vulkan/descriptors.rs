//! Creates the work's buffers and images, and binds them.

use ash::vk::{self, BufferUsageFlags as BufferUsage, ImageUsageFlags as ImageUsage};

use super::convert;
use super::failure::Doing;
use super::gpu::{Buffer, Gpu};
use super::images::{DeviceImage, LAYOUT, attachment_usage};
use super::scene;
use crate::workload::{
    Address, Descriptor, Filter, Image, Resource, Result, Role, Sampler, Slot, View, refused,
};

/// Nothing guards an access through an address, so zeros follow each pointee.
const POINTEE_SLACK: usize = 64 << 10;

pub struct Created {
    /// For an image, what it is copied from and to.
    pub buffer: Buffer,
    pub image: Option<DeviceImage>,
    texel_view: vk::BufferView,
}

impl From<Buffer> for Created {
    fn from(buffer: Buffer) -> Self {
        Self { buffer, image: None, texel_view: vk::BufferView::null() }
    }
}

/// A multisampled image is still to be painted.
pub fn create(gpu: &Gpu<'_>, resource: &Resource, bytes: &[u8]) -> Result<Created> {
    let usage = match (resource.role, resource.descriptor) {
        (Role::Pointee { .. }, _) => {
            BufferUsage::STORAGE_BUFFER | BufferUsage::SHADER_DEVICE_ADDRESS
        }
        (_, Some(Descriptor::UniformBuffer)) => BufferUsage::UNIFORM_BUFFER,
        (_, Some(Descriptor::StorageBuffer)) => {
            // It may be bound as a uniform buffer too.
            BufferUsage::STORAGE_BUFFER | BufferUsage::UNIFORM_BUFFER
        }
        (_, Some(Descriptor::UniformTexelBuffer)) => BufferUsage::UNIFORM_TEXEL_BUFFER,
        (_, Some(Descriptor::StorageTexelBuffer)) => BufferUsage::STORAGE_TEXEL_BUFFER,
        _ => BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST,
    };
    let size = match (resource.role, resource.descriptor) {
        (Role::Pointee { .. }, _) => bytes.len() + POINTEE_SLACK,
        // A driver may load the last member as part of a whole vector.
        (_, Some(Descriptor::UniformBuffer)) => bytes.len().next_multiple_of(16),
        _ => bytes.len(),
    };
    let buffer = gpu.buffer(size, usage)?;
    buffer.write(0, bytes);
    let mut created = Created::from(buffer);
    let Some(image) = resource.image else { return Ok(created) };
    if image.view == View::Buffer {
        created.texel_view = texel_view(gpu, &created.buffer, &image, usage)?;
        return Ok(created);
    }
    let usage = match resource.descriptor {
        None => attachment_usage(&image),
        Some(Descriptor::StorageImage) => ImageUsage::STORAGE,
        Some(Descriptor::InputAttachment { .. }) => ImageUsage::INPUT_ATTACHMENT,
        Some(_) => ImageUsage::SAMPLED,
    };
    created.image = Some(if image.multisampled {
        DeviceImage::new(gpu, image, usage | attachment_usage(&image))?
    } else {
        DeviceImage::filled(gpu, image, usage, &created.buffer)?
    });
    Ok(created)
}

fn texel_view(
    gpu: &Gpu<'_>,
    buffer: &Buffer,
    image: &Image,
    usage: BufferUsage,
) -> Result<vk::BufferView> {
    let format = convert::format(image.format);
    let needed = match usage {
        BufferUsage::STORAGE_TEXEL_BUFFER => vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER,
        _ => vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER,
    };
    let support =
        unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) };
    if !support.buffer_features.contains(needed) {
        return Err(refused(format!("the device lacks {needed:?} for {format:?}")));
    }
    let info = vk::BufferViewCreateInfo::default()
        .buffer(buffer.handle)
        .format(format)
        .range(vk::WHOLE_SIZE);
    unsafe { gpu.device.create_buffer_view(&info, None) }.doing("create a buffer view")
}

/// The pipeline's layout, and those of its sets.
pub fn layouts(
    gpu: &Gpu<'_>,
    slots: &[Slot],
    pushed_bytes: Option<usize>,
    stage: vk::ShaderStageFlags,
) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSetLayout>)> {
    let set_count = slots.last().map_or(0, |slot| slot.set + 1);
    let layouts = (0..set_count).map(|set| set_layout(gpu, slots, set, stage));
    let layouts = layouts.collect::<Result<Vec<_>>>()?;
    let range = pushed_bytes
        .map(|size| vk::PushConstantRange::default().stage_flags(stage).size(size as u32));
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(&layouts)
        .push_constant_ranges(range.as_slice());
    let layout = unsafe { gpu.device.create_pipeline_layout(&info, None) };
    Ok((layout.doing("create a layout")?, layouts))
}

/// Makes the pipeline's layout, and records the commands that bind everything to it.
pub fn bind(
    gpu: &Gpu<'_>,
    slots: &[Slot],
    created: &[Created],
    push_constants: Option<&[u8]>,
    stage: vk::ShaderStageFlags,
) -> Result<vk::PipelineLayout> {
    let (device, commands) = (&gpu.device, gpu.commands);
    let (layout, layouts) = layouts(gpu, slots, push_constants.map(<[u8]>::len), stage)?;
    if let Some(bytes) = push_constants {
        unsafe { device.cmd_push_constants(commands, layout, stage, 0, bytes) };
    }
    if !slots.is_empty() {
        let sets = allocate_sets(gpu, slots, &layouts)?;
        for slot in slots {
            let is_integer = samples_integers(slot, slots, created);
            write(gpu, sets[slot.set as usize], slot, created, is_integer)?;
        }
        let point = match stage {
            vk::ShaderStageFlags::COMPUTE => vk::PipelineBindPoint::COMPUTE,
            _ => vk::PipelineBindPoint::GRAPHICS,
        };
        unsafe { device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]) };
    }
    Ok(layout)
}

fn set_layout(
    gpu: &Gpu<'_>,
    slots: &[Slot],
    set: u32,
    stage: vk::ShaderStageFlags,
) -> Result<vk::DescriptorSetLayout> {
    let describe = |slot: &Slot| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(slot.binding)
            .descriptor_type(convert::descriptor_type(slot.descriptor))
            .descriptor_count(slot.count)
            .stage_flags(stage)
    };
    let bindings: Vec<_> = slots.iter().filter(|slot| slot.set == set).map(describe).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    unsafe { gpu.device.create_descriptor_set_layout(&info, None) }.doing("create a set's layout")
}

fn allocate_sets(
    gpu: &Gpu<'_>,
    slots: &[Slot],
    layouts: &[vk::DescriptorSetLayout],
) -> Result<Vec<vk::DescriptorSet>> {
    let size = |slot: &Slot| vk::DescriptorPoolSize {
        ty: convert::descriptor_type(slot.descriptor),
        descriptor_count: slot.count,
    };
    let sizes: Vec<_> = slots.iter().map(size).collect();
    let info =
        vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
    let pool = unsafe { gpu.device.create_descriptor_pool(&info, None) }.doing("create a pool")?;
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
    unsafe { gpu.device.allocate_descriptor_sets(&info) }.doing("allocate descriptor sets")
}

/// A border colour must be of its image's kind. A sampler on its own may meet any separate image.
fn samples_integers(slot: &Slot, slots: &[Slot], created: &[Created]) -> bool {
    let is_sampled = |other: &&Slot| match slot.descriptor {
        Descriptor::Sampler => other.descriptor == Descriptor::SampledImage,
        _ => std::ptr::eq(*other, slot),
    };
    let resources = slots.iter().filter(is_sampled).flat_map(|it| &created[it.resources.clone()]);
    let mut images = resources.flat_map(|it| it.image).peekable();
    images.peek().is_some() && images.all(|it| it.image.format.kind.is_integer())
}

fn write(
    gpu: &Gpu<'_>,
    set: vk::DescriptorSet,
    slot: &Slot,
    created: &[Created],
    is_integer: bool,
) -> Result<()> {
    let count = slot.count as usize;
    let elements = created[slot.resources.clone()].iter().cycle().take(count);
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(slot.binding)
        .descriptor_type(convert::descriptor_type(slot.descriptor));
    let update = |write| unsafe { gpu.device.update_descriptor_sets(&[write], &[]) };
    let (buffers, views, images, scenes): (Vec<_>, Vec<_>, Vec<_>, Vec<_>);
    let mut structures;
    update(match slot.descriptor {
        Descriptor::UniformBuffer | Descriptor::StorageBuffer => {
            let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
            buffers = elements.map(|it| whole.buffer(it.buffer.handle)).collect();
            write.buffer_info(&buffers)
        }
        Descriptor::UniformTexelBuffer | Descriptor::StorageTexelBuffer => {
            views = elements.map(|it| it.texel_view).collect();
            write.texel_buffer_view(&views)
        }
        Descriptor::AccelerationStructure => {
            scenes = vec![scene::build(gpu)?; count];
            structures = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                .acceleration_structures(&scenes);
            write.descriptor_count(slot.count).push_next(&mut structures)
        }
        _ => {
            let samplers = (0..slot.samplers.len().max(1) as u32)
                .map(|it| sampler(gpu, slot.sampler(it), is_integer));
            let samplers = samplers.collect::<Result<Vec<_>>>()?;
            let views = elements.flat_map(|it| it.image).map(|it| it.view);
            let views = views.chain(std::iter::repeat(vk::ImageView::null())).take(count);
            let info = |(image_view, &sampler)| vk::DescriptorImageInfo {
                sampler,
                image_view,
                image_layout: LAYOUT,
            };
            images = views.zip(samplers.iter().cycle()).map(info).collect();
            write.image_info(&images)
        }
    });
    Ok(())
}

fn sampler(gpu: &Gpu<'_>, sampler: Sampler, is_integer: bool) -> Result<vk::Sampler> {
    let filter = |filter| match filter {
        Filter::Nearest => (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST),
        Filter::Linear => (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR),
    };
    let [u, v, w] = sampler.address.map(|address| match address {
        Address::Repeat => vk::SamplerAddressMode::REPEAT,
        Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Address::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Address::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        Address::MirrorClamp => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
    });
    // Each colour comes as a float and then as an integer.
    let border = Sampler::BORDERS.iter().position(|&it| it == sampler.border).unwrap_or(0);
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter(sampler.mag).0)
        .min_filter(filter(sampler.min).0)
        .mipmap_mode(filter(sampler.mipmap).1)
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .border_color(vk::BorderColor::from_raw(2 * border as i32 + i32::from(is_integer)))
        .compare_enable(sampler.compare.is_some())
        .compare_op(vk::CompareOp::from_raw(sampler.compare.map_or(0, |it| it as i32)))
        .min_lod(sampler.lod[0])
        .max_lod(sampler.lod[1])
        .mip_lod_bias(sampler.lod_bias)
        .unnormalized_coordinates(sampler.unnormalized);
    unsafe { gpu.device.create_sampler(&info, None) }.doing("create a sampler")
}
