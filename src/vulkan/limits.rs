//! Compares the work with a device's limits. Passing one is undefined, and would look like a bug in
//! the driver.

use ash::vk::{self, DescriptorType as Type};

use super::convert;
use super::vertices::stage_components;
use crate::ir::spirv::BuiltIn;
use crate::workload::{Attribute, Descriptor, Launch, Resource, Result, Role, Slot, Work, refused};

/// Drivers allocate by the highest binding number and input attachment index.
const NUMBER_LIMIT: u32 = 1 << 16;

fn within(needed: impl Into<u64>, limit: u32, name: &str) -> Result<()> {
    let needed = needed.into();
    let passed = || refused(format!("it needs {needed} where {name} is {limit}"));
    (needed <= limit.into()).then_some(()).ok_or_else(passed)
}

pub fn check(work: &Work, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
    check_slots(&work.slots, limits)?;
    check_totals(work, limits)?;
    work.slots.iter().try_for_each(|slot| check_ranges(work, slot, limits))?;
    let is_vertex = matches!(work.launch, Launch::Vertex { .. });
    work.resources.iter().try_for_each(|resource| check_resource(resource, is_vertex, limits))?;
    match work.launch {
        Launch::GLCompute { dispatch, workgroup } => {
            for axis in 0..3 {
                let (size, count) =
                    (limits.max_compute_work_group_size, limits.max_compute_work_group_count);
                within(workgroup[axis], size[axis], "maxComputeWorkGroupSize")?;
                within(dispatch[axis], count[axis], "maxComputeWorkGroupCount")?;
            }
            let shared = limits.max_compute_shared_memory_size;
            within(work.shared_bytes, shared, "maxComputeSharedMemorySize")?;
            let invocations = workgroup.into_iter().map(u64::from).fold(1, u64::saturating_mul);
            let most = limits.max_compute_work_group_invocations;
            within(invocations, most, "maxComputeWorkGroupInvocations")
        }
        Launch::Fragment { size: [width, height], .. } => {
            within(width, limits.max_framebuffer_width, "maxFramebufferWidth")?;
            let inputs = stage_components(work, false);
            within(inputs, limits.max_fragment_input_components, "maxFragmentInputComponents")?;
            // The stage that feeds them also has a position.
            within(inputs + 4, limits.max_vertex_output_components, "maxVertexOutputComponents")?;
            within(height, limits.max_framebuffer_height, "maxFramebufferHeight")
        }
        _ => within(
            stage_components(work, true),
            limits.max_vertex_output_components,
            "maxVertexOutputComponents",
        ),
    }
}

fn check_totals(work: &Work, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
    let count = |counts: fn(Descriptor) -> bool| -> u64 {
        work.slots.iter().filter(|it| counts(it.descriptor)).map(|it| u64::from(it.count)).sum()
    };
    let colors =
        work.resources.iter().filter(|it| matches!(it.role, Role::Color { .. })).count() as u64;
    let resources =
        count(|it| !matches!(it, Descriptor::Sampler | Descriptor::AccelerationStructure));
    within(resources + colors, limits.max_per_stage_resources, "maxPerStageResources")?;
    if let Launch::Fragment { .. } = work.launch {
        let written =
            work.resources.iter().filter(|it| it.descriptor.is_some() && it.written).count();
        within(
            written as u64 + colors,
            limits.max_fragment_combined_output_resources,
            "maxFragmentCombinedOutputResources",
        )?;
    }
    // An image has a buffer beside it.
    let allocations = work.resources.len() + work.resources.iter().flat_map(|it| it.image).count();
    within(allocations as u64, limits.max_memory_allocation_count, "maxMemoryAllocationCount")?;
    let samplers = work.slots.iter().map(|it| it.samplers.len().max(1) as u64).sum::<u64>();
    within(samplers, limits.max_sampler_allocation_count, "maxSamplerAllocationCount")?;
    for port in work.resources.iter().flat_map(|it| it.port) {
        if port.attribute.is(BuiltIn::ClipDistance) {
            within(port.width, limits.max_clip_distances, "maxClipDistances")?;
        } else if port.attribute.is(BuiltIn::CullDistance) {
            within(port.width, limits.max_cull_distances, "maxCullDistances")?;
        }
    }
    Ok(())
}

/// By slot, since one buffer may be bound both ways.
fn check_ranges(work: &Work, slot: &Slot, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
    let (limit, name) = match slot.descriptor {
        Descriptor::UniformBuffer => (limits.max_uniform_buffer_range, "maxUniformBufferRange"),
        Descriptor::StorageBuffer => (limits.max_storage_buffer_range, "maxStorageBufferRange"),
        _ => return Ok(()),
    };
    let buffers = &work.resources[slot.resources.clone()];
    buffers.iter().try_for_each(|it| within(it.bytes.len() as u64, limit, name))
}

fn check_resource(
    resource: &Resource,
    is_vertex: bool,
    limits: &vk::PhysicalDeviceLimits,
) -> Result<()> {
    let size = resource.bytes.len() as u64;
    match (resource.role, resource.descriptor) {
        (Role::PushConstants, _) => {
            within(size, limits.max_push_constants_size, "maxPushConstantsSize")
        }
        (Role::Input(_), _) if is_vertex => {
            match resource.port.map(|it| it.address(it.width - 1).0) {
                Some(Attribute::Location { location, .. }) => within(
                    location + 1,
                    limits.max_vertex_input_attributes,
                    "maxVertexInputAttributes",
                ),
                _ => Ok(()),
            }
        }
        (Role::Color { location }, _) => {
            within(
                location + 1,
                limits.max_fragment_output_attachments,
                "maxFragmentOutputAttachments",
            )?;
            within(location + 1, limits.max_color_attachments, "maxColorAttachments")
        }
        (_, Some(Descriptor::UniformTexelBuffer | Descriptor::StorageTexelBuffer)) => {
            let texels = resource.image.map_or(0, |image| image.size[0]);
            within(texels, limits.max_texel_buffer_elements, "maxTexelBufferElements")
        }
        (Role::Descriptor { element, .. }, Some(Descriptor::InputAttachment { index })) => {
            let count = u64::from(index) + u64::from(element.unwrap_or(0)) + 1;
            within(
                count,
                limits.max_per_stage_descriptor_input_attachments,
                "maxPerStageDescriptorInputAttachments",
            )?;
            within(index, NUMBER_LIMIT, "the runner's highest input attachment index")
        }
        _ => Ok(()),
    }
}

/// Each kind of descriptor that a stage has a limit for.
#[rustfmt::skip]
fn classes(limits: &vk::PhysicalDeviceLimits) -> [(&'static str, u32, &'static [Type]); 6] {
    [
        ("Samplers", limits.max_per_stage_descriptor_samplers, &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER]),
        ("SampledImages", limits.max_per_stage_descriptor_sampled_images, &[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER, Type::UNIFORM_TEXEL_BUFFER]),
        ("StorageImages", limits.max_per_stage_descriptor_storage_images, &[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]),
        ("UniformBuffers", limits.max_per_stage_descriptor_uniform_buffers, &[Type::UNIFORM_BUFFER]),
        ("StorageBuffers", limits.max_per_stage_descriptor_storage_buffers, &[Type::STORAGE_BUFFER]),
        ("InputAttachments", limits.max_per_stage_descriptor_input_attachments, &[Type::INPUT_ATTACHMENT]),
    ]
}

/// The slots with their open arrays cut to what fits, if any must be. They are then no longer open.
pub fn shortened(slots: &[Slot], limits: &vk::PhysicalDeviceLimits) -> Option<Vec<Slot>> {
    let (mut slots, mut is_cut) = (slots.to_vec(), false);
    // Open arrays of several classes must also fit in the stage together.
    let fair =
        limits.max_per_stage_resources / (slots.iter().filter(|it| it.open).count() as u32 + 1);
    for (_, limit, types) in classes(limits) {
        let class = slots
            .iter_mut()
            .filter(|slot| types.contains(&convert::descriptor_type(slot.descriptor)));
        let (open, fixed): (Vec<_>, Vec<_>) = class.partition(|slot| slot.open);
        let taken = fixed.iter().map(|slot| slot.count).fold(0, u32::saturating_add);
        let share = (limit.saturating_sub(taken) / open.len().max(1) as u32).min(fair).max(1);
        for slot in open.into_iter().filter(|slot| slot.count > share) {
            (slot.count, is_cut) = (share, true);
        }
    }
    for slot in slots.iter_mut() {
        slot.open = false;
    }
    is_cut.then_some(slots)
}

fn check_slots(slots: &[Slot], limits: &vk::PhysicalDeviceLimits) -> Result<()> {
    for (name, limit, types) in classes(limits) {
        let class =
            slots.iter().filter(|slot| types.contains(&convert::descriptor_type(slot.descriptor)));
        within(
            class.map(|slot| u64::from(slot.count)).sum::<u64>(),
            limit,
            &format!("maxPerStageDescriptor{name}"),
        )?;
    }
    slots.iter().try_for_each(|slot| {
        within(slot.binding, NUMBER_LIMIT, "the runner's highest binding")?;
        within(slot.count, NUMBER_LIMIT * 16, "the runner's longest descriptor array")?;
        within(u64::from(slot.set) + 1, limits.max_bound_descriptor_sets, "maxBoundDescriptorSets")
    })
}
