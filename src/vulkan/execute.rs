//! One run, from opening the device to reading the results back.

use std::ffi::CString;
use std::fs;
use std::path::Path;

use ash::vk;

use super::attachments::Attachments;
use super::cooperative::Support;
use super::descriptors::{self, Created};
use super::failure::Doing;
use super::features::Features;
use super::gpu::Gpu;
use super::graphics::Drawing;
use super::images::DeviceImage;
use super::instance::Instance;
use super::job::{self, INVALID_USE, Phase, read};
use super::paint::paint;
use super::vertices::{Attributes, Vertices};
use super::{demands, formatless, idle_capabilities, limits, requirements, sampling};
use crate::host::files;
use crate::ir::spirv::Capability;
use crate::ir::{DriverSettings, Module};
use crate::workload::{Descriptor, Launch, Resource, Result, Role, RunError, Work, refused};

pub fn execute(
    Instance { entry: loader, handle: instance }: &Instance,
    physical: vk::PhysicalDevice,
    work: &Work,
    folder: &Path,
    only_compiles: bool,
) -> Result<()> {
    let write = |name, bytes: &[u8]| {
        let path = folder.join(name);
        fs::write(&path, bytes).map_err(files::failed_to("write", &path))
    };
    let enter = |phase| write(job::PHASE_FILE, &serde_json::to_vec(&phase).unwrap_or_default());
    let (mut work, stage) = (work.clone(), stage_of(work)?);
    let (mut module, mut memory) =
        (read_module(folder, job::MODULE_FILE)?, read(folder, job::MEMORY_FILE)?);
    let limits = unsafe { instance.get_physical_device_properties(physical) }.limits;
    let open = || Features::new(instance, physical, stage, work.is_robust);
    if open()?.require_module(&module).is_err() {
        module = idle_capabilities::without(&module);
    }
    let mut features = open()?;
    let needs = features
        .require_module(&module)
        .and_then(|()| demands::require(&mut features, &module, &work.entry_point, &limits))
        .and_then(|()| sampling::require(&mut features, &work, &limits))
        .and_then(|()| formatless::require(&mut features, &module, &work));
    match needs {
        // Applications do this too, and it is what their users report. The parent shows the line.
        Err(RunError::Refused(lack)) if only_compiles => eprintln!("{INVALID_USE}: {lack}"),
        needs => needs?,
    }
    let settings = DriverSettings::of(&module);
    settings.subgroup_size.map(|size| features.require_subgroup_size(size)).transpose()?;
    if module.globals.has_cooperative_matrices()
        && let Some(lacking) = Support::of(loader, instance, physical).lacking(&module, stage)
    {
        return Err(features.lacks(&lacking, "the module"));
    }
    let stage_flags = subgroup_flags(&mut features, &module, work.launch, settings.subgroup_size);
    let queue = require_work(&mut features, &work, stage)?;
    let (mut companion, mut vertices) = (None, None);
    match work.launch {
        Launch::Fragment { .. } => {
            companion =
                Some((vk::ShaderStageFlags::VERTEX, read_module(folder, job::VERTEX_FILE)?));
        }
        Launch::Vertex { vertices: count, instances } => {
            let planned = Vertices::plan(
                &module,
                &mut work,
                &mut memory,
                &mut features,
                &limits,
                [count, instances],
            )?;
            match planned.reader.module.clone() {
                reader if planned.reader.is_geometry => {
                    companion = Some((vk::ShaderStageFlags::GEOMETRY, reader))
                }
                extended => module = extended,
            }
            vertices = Some(planned);
        }
        _ => {}
    }
    limits::check(&work, &limits)?;
    let clamps_depth = features.enable(requirements::DEPTH_CLAMP);
    let mut gpu = Gpu::open(instance, physical, &mut features, queue, only_compiles)?;
    if settings.optimization == Some(false) {
        gpu.pipeline_flags = vk::PipelineCreateFlags::DISABLE_OPTIMIZATION;
    }
    let reader =
        if vertices.is_some() { companion.as_ref().map(|(stage, _)| *stage) } else { None };
    let users = stage | reader.unwrap_or_default();
    let (created, layout) = if only_compiles {
        let pushed = work.resources.iter().find(|resource| resource.role == Role::PushConstants);
        (
            Vec::new(),
            descriptors::layouts(&gpu, &work.slots, pushed.map(|it| it.bytes.len()), users)?.0,
        )
    } else {
        prepare(&gpu, &work, &memory, users)?
    };

    enter(Phase::Compiling)?;
    let entry = CString::new(work.entry_point.as_str()).unwrap_or_default();
    let mut stages = vec![gpu.stage(stage, &module, &entry)?.flags(stage_flags)];
    let mut required_size = settings.subgroup_size.map(|size| {
        vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(size)
    });
    if let Some(required_size) = &mut required_size {
        stages[0] = stages[0].push_next(required_size);
    }
    stages.extend(companion.map(|(stage, module)| gpu.stage(stage, &module, c"main")).transpose()?);
    let mut rows = None;
    match (work.launch, &vertices) {
        (_, Some(vertices)) => {
            let attributes = Attributes::of(&gpu, &work)?;
            if only_compiles {
                let pass = Attachments::default().render_pass(&gpu)?;
                return vertices.pipeline(&gpu, &stages, layout, pass, &attributes).map(drop);
            }
            let (inputs, buffer) =
                (attributes.upload(&gpu, &work, &memory)?, &created[vertices.buffer()].buffer);
            rows = Some(vertices.record(&gpu, &stages, layout, (&attributes, &inputs), buffer)?);
        }
        (Launch::Fragment { size, backwards }, _) => {
            let attachments = attachments(&work, &created);
            stages.reverse();
            let drawing = Drawing {
                attachments,
                stages: &stages,
                layout,
                size,
                clamps_depth,
                backwards,
                sample: None,
            };
            if only_compiles {
                return drawing.pipeline(&gpu, drawing.attachments.render_pass(&gpu)?).map(drop);
            }
            drawing.record(&gpu)?;
        }
        (Launch::GLCompute { dispatch, .. }, _) => {
            let pipeline = compute_pipeline(&gpu, stages[0], layout)?;
            if only_compiles {
                return Ok(());
            }
            record_dispatch(&gpu, pipeline, dispatch);
        }
        _ => {}
    }
    enter(Phase::Running)?;
    finish(&gpu, &work, &created, &mut memory)?;
    vertices.iter().zip(rows).for_each(|(it, rows)| it.unpack(&rows, &work, &mut memory));
    Ok(write(job::MEMORY_FILE, &memory)?)
}

/// Asks for full subgroups where cooperative matrices need them, or where that changes nothing on a
/// device with one size but makes it a promise. A device with several sizes is left to choose, as it
/// would for most applications.
fn subgroup_flags(
    features: &mut Features<'_>,
    module: &Module,
    launch: Launch,
    required_size: Option<u32>,
) -> vk::PipelineShaderStageCreateFlags {
    let sizes = features.subgroup_sizes();
    let uses_subgroups =
        module.globals.capabilities().any(|it| it == Capability::GroupNonUniform as u32);
    let is_wanted =
        module.globals.has_cooperative_matrices() || uses_subgroups && sizes.only().is_some();
    let fits = matches!(launch, Launch::GLCompute { workgroup: [x, ..], .. } if x.is_multiple_of(required_size.unwrap_or(sizes.stated)));
    if is_wanted && fits && features.enable(requirements::FULL_SUBGROUPS) {
        vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS
    } else {
        vk::PipelineShaderStageCreateFlags::empty()
    }
}

fn read_module(folder: &Path, name: &str) -> Result<Module> {
    Module::from_bytes(&read(folder, name)?).map_err(|error| refused(error.to_string()))
}

/// Refuses what no device is set up for.
pub fn stage_of(work: &Work) -> Result<vk::ShaderStageFlags> {
    let only = |what| Err(refused(format!("{what}; only `--device interpreter` runs that")));
    match work.launch {
        _ if work.uses_heap() => only("it uses a descriptor heap"),
        Launch::GLCompute { .. } => Ok(vk::ShaderStageFlags::COMPUTE),
        Launch::Fragment { .. } => Ok(vk::ShaderStageFlags::FRAGMENT),
        Launch::Vertex { .. } => Ok(vk::ShaderStageFlags::VERTEX),
        _ => only("it is a tessellation, geometry, mesh or task shader"),
    }
}

/// The inputs may need what a variant no longer declares. Returns what the queue must do.
fn require_work(
    features: &mut Features<'_>,
    work: &Work,
    stage: vk::ShaderStageFlags,
) -> Result<vk::QueueFlags> {
    let is_fragment = stage == vk::ShaderStageFlags::FRAGMENT;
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
    let draws = stage != vk::ShaderStageFlags::COMPUTE
        || work.resources.iter().any(|resource| resource.image.is_some());
    Ok(vk::QueueFlags::COMPUTE | if draws { vk::QueueFlags::GRAPHICS } else { Default::default() })
}

fn prepare(
    gpu: &Gpu<'_>,
    work: &Work,
    memory: &[u8],
    stages: vk::ShaderStageFlags,
) -> Result<(Vec<Created>, vk::PipelineLayout)> {
    let create = |it: &Resource| descriptors::create(gpu, it, &memory[it.bytes.clone()]);
    let created = work.resources.iter().map(create).collect::<Result<Vec<_>>>()?;
    for (resource, created) in work.resources.iter().zip(&created) {
        let mut target = created.image.iter().filter(|it| it.image.multisampled);
        target.try_for_each(|&it| paint(gpu, it, &memory[resource.bytes.clone()]))?;
    }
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
    let layout = descriptors::bind(gpu, &work.slots, &created, pushed.as_deref(), stages)?;
    gpu.barrier(&[]);
    Ok((created, layout))
}

fn compute_pipeline(
    gpu: &Gpu<'_>,
    stage: vk::PipelineShaderStageCreateInfo<'_>,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let info = vk::ComputePipelineCreateInfo::default()
        .flags(gpu.pipeline_flags)
        .stage(stage)
        .layout(layout);
    let made = unsafe { gpu.device.create_compute_pipelines(Default::default(), &[info], None) };
    Ok(made.map_err(|(_, code)| code).during(Phase::Compiling)?[0])
}

fn record_dispatch(gpu: &Gpu<'_>, pipeline: vk::Pipeline, [x, y, z]: [u32; 3]) {
    unsafe {
        gpu.device.cmd_bind_pipeline(gpu.commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        gpu.device.cmd_dispatch(gpu.commands, x, y, z);
    }
}

/// Where nothing was created, they are only described.
fn attachments(work: &Work, created: &[Created]) -> Attachments {
    let mut attachments = Attachments::default();
    for (position, resource) in work.resources.iter().enumerate() {
        let described = || resource.image.map(DeviceImage::described);
        let image = created.get(position).map_or_else(described, |created| created.image);
        let (list, index) = match (resource.role, resource.descriptor) {
            (Role::Color { location }, _) => (&mut attachments.colors, location as usize),
            (Role::Descriptor { element, .. }, Some(Descriptor::InputAttachment { index })) => {
                (&mut attachments.inputs, (index + element.unwrap_or(0)) as usize)
            }
            (Role::Depth, _) => {
                attachments.depth = image;
                continue;
            }
            _ => continue,
        };
        list.resize(list.len().max(index + 1), None);
        list[index] = image;
    }
    attachments
}

fn finish(gpu: &Gpu<'_>, work: &Work, created: &[Created], memory: &mut [u8]) -> Result<()> {
    gpu.barrier(&[]);
    let mut outputs = Vec::new();
    for (resource, created) in work.resources.iter().zip(created).filter(|(it, _)| it.is_output()) {
        let copy = match &created.image {
            Some(image) => image.copy_back(gpu, &created.buffer).map(|()| None)?,
            None => gpu.cached_copy(&created.buffer)?,
        };
        outputs.push((resource, &created.buffer, copy));
    }
    gpu.barrier(&[]);
    gpu.submit()?;
    for (resource, buffer, copy) in outputs {
        copy.as_ref().unwrap_or(buffer).read(&mut memory[resource.bytes.clone()]);
    }
    // Addresses differ between runs, so they must not reach the results.
    for link in &work.links {
        let holder = &work.resources[link.holder];
        if holder.is_output() {
            memory[holder.bytes.clone()]
                .iter_mut()
                .skip(link.offset)
                .take(8)
                .for_each(|it| *it = 0);
        }
    }
    Ok(())
}
