//! One run, from opening the device to reading the results back.

use std::ffi::CString;
use std::fs;
use std::path::Path;

use ash::vk;

use super::attachments::Attachments;
use super::descriptors::{self, Created};
use super::failure::Doing;
use super::features::Features;
use super::gpu::Gpu;
use super::graphics::Drawing;
use super::job::{self, Phase, read};
use super::{limits, requirements};
use crate::host::files;
use crate::ir::Module;
use crate::workload::{Descriptor, Launch, Resource, Result, Role, Work, refused};

pub fn execute(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    work: &Work,
    folder: &Path,
) -> Result<()> {
    let write = |name, bytes: &[u8]| {
        let path = folder.join(name);
        fs::write(&path, bytes).map_err(files::failed_to("write", &path))
    };
    let enter = |phase| write(job::PHASE_FILE, &serde_json::to_vec(&phase).unwrap_or_default());
    if !matches!(work.launch, Launch::GLCompute { .. } | Launch::Fragment { .. }) {
        return Err(refused(
            "the runner takes only compute and fragment shaders on Vulkan, not a Vertex or other stage; use --test",
        ));
    }
    if work.forges_addresses && work.links.is_empty() {
        return Err(refused("it takes device addresses as plain integers; use --test"));
    }
    let mut work = work.clone();
    let module = read_module(folder, job::MODULE_FILE)?;
    let mut features = Features::new(instance, physical)?;
    features.require_module(&module)?;
    let queue = require_work(&mut features, &work)?;
    limits::fit(&mut work, &unsafe { instance.get_physical_device_properties(physical) }.limits)?;
    let clamps_depth = features.enable(requirements::DEPTH_CLAMP);
    let gpu = Gpu::open(instance, physical, &mut features, queue)?;

    let mut memory = read(folder, job::MEMORY_FILE)?;
    let (created, layout) = prepare(&gpu, &work, &memory)?;
    enter(Phase::Compiling)?;
    let entry = CString::new(work.entry_point.as_str()).unwrap_or_default();
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(stage_of(&work))
        .module(gpu.shader(&module.to_words())?)
        .name(&entry);
    match work.launch {
        Launch::GLCompute { dispatch, .. } => record_dispatch(&gpu, stage, layout, dispatch)?,
        Launch::Fragment { size, backwards } => {
            let vertex = gpu.shader(&read_module(folder, job::VERTEX_FILE)?.to_words())?;
            let vertex = stage.stage(vk::ShaderStageFlags::VERTEX).module(vertex).name(c"main");
            let (attachments, stages) = (attachments(&work, &created), [vertex, stage]);
            Drawing { attachments, stages, layout, size, clamps_depth, backwards }.record(&gpu)?;
        }
        _ => {}
    }
    enter(Phase::Running)?;
    finish(&gpu, &work, &created, &mut memory)?;
    Ok(write(job::MEMORY_FILE, &memory)?)
}

fn read_module(folder: &Path, name: &str) -> Result<Module> {
    Module::from_bytes(&read(folder, name)?).map_err(|error| refused(error.to_string()))
}

fn stage_of(work: &Work) -> vk::ShaderStageFlags {
    match work.launch {
        Launch::GLCompute { .. } => vk::ShaderStageFlags::COMPUTE,
        _ => vk::ShaderStageFlags::FRAGMENT,
    }
}

/// The inputs may need what a variant no longer declares. Returns what the queue must do.
fn require_work(features: &mut Features<'_>, work: &Work) -> Result<vk::QueueFlags> {
    let is_fragment = stage_of(work) == vk::ShaderStageFlags::FRAGMENT;
    let has_scene = work.slots.iter().any(|it| it.descriptor == Descriptor::AccelerationStructure);
    if has_scene {
        features.require(requirements::ACCELERATION_STRUCTURES, "a ray query")?;
    }
    if has_scene || !work.links.is_empty() {
        features.require(requirements::ADDRESSES, "a device address")?;
    }
    if is_fragment {
        features.require(requirements::INDEPENDENT_BLEND, "a fragment shader")?;
        if work.resources.iter().any(|it| it.descriptor.is_some() && it.written) {
            features.require(requirements::FRAGMENT_STORES, "a fragment shader that stores")?;
        }
    }
    let draws = is_fragment || work.resources.iter().any(|resource| resource.image.is_some());
    Ok(vk::QueueFlags::COMPUTE | if draws { vk::QueueFlags::GRAPHICS } else { Default::default() })
}

fn prepare(
    gpu: &Gpu<'_>,
    work: &Work,
    memory: &[u8],
) -> Result<(Vec<Created>, vk::PipelineLayout)> {
    let create = |it: &Resource| descriptors::create(gpu, it, &memory[it.bytes.clone()]);
    let created = work.resources.iter().map(create).collect::<Result<Vec<_>>>()?;
    for link in &work.links {
        let address = gpu.address(&created[link.target].buffer);
        created[link.holder].buffer.write(link.offset, &address.to_le_bytes());
    }
    let pushed = work.resources.iter().zip(&created).find(|(it, _)| it.role == Role::PushConstants);
    let pushed = pushed.map(|(resource, created)| {
        let mut bytes = vec![0; resource.bytes.len()];
        created.buffer.read(&mut bytes);
        bytes
    });
    let layout = descriptors::bind(gpu, &work.slots, &created, pushed.as_deref(), stage_of(work))?;
    gpu.barrier(&[]);
    Ok((created, layout))
}

fn record_dispatch(
    gpu: &Gpu<'_>,
    stage: vk::PipelineShaderStageCreateInfo<'_>,
    layout: vk::PipelineLayout,
    [x, y, z]: [u32; 3],
) -> Result<()> {
    let (device, commands) = (&gpu.device, gpu.commands);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    let made = unsafe { device.create_compute_pipelines(Default::default(), &[info], None) };
    let pipeline = made.map_err(|(_, code)| code).during(Phase::Compiling)?[0];
    unsafe {
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        device.cmd_dispatch(commands, x, y, z);
    }
    Ok(())
}

fn attachments(work: &Work, created: &[Created]) -> Attachments {
    let mut attachments = Attachments::default();
    for (resource, created) in work.resources.iter().zip(created) {
        let (list, index) = match (resource.role, resource.descriptor) {
            (Role::Color { location }, _) => (&mut attachments.colors, location as usize),
            (Role::Descriptor { element, .. }, Some(Descriptor::InputAttachment { index })) => {
                (&mut attachments.inputs, (index + element.unwrap_or(0)) as usize)
            }
            (Role::Depth, _) => {
                attachments.depth = created.image;
                continue;
            }
            _ => continue,
        };
        list.resize(list.len().max(index + 1), None);
        list[index] = created.image;
    }
    attachments
}

fn finish(gpu: &Gpu<'_>, work: &Work, created: &[Created], memory: &mut [u8]) -> Result<()> {
    let outputs = || work.resources.iter().zip(created).filter(|(it, _)| it.is_output());
    gpu.barrier(&[]);
    for (_, Created { buffer, image, .. }) in outputs() {
        image.iter().try_for_each(|image| image.copy_back(gpu, buffer))?;
    }
    gpu.barrier(&[]);
    gpu.submit()?;
    // Addresses differ between runs, so they must not reach the results.
    for link in &work.links {
        created[link.holder].buffer.write(link.offset, &[0; 8]);
    }
    outputs()
        .for_each(|(resource, created)| created.buffer.read(&mut memory[resource.bytes.clone()]));
    Ok(())
}
