//! Pipelines of every kind, and their libraries.

use std::ptr::null;
use std::sync::Arc;

use super::abi::{Handle, Hook, Opaque, Status, array, chained, chained_as, hooks};
use super::chains::ChainEditor;
use super::constants::{pipeline_flag, status, structure};
use super::device::{Device, device_of};
use super::structures::*;
use super::substitution::{note_use, prepare_stage};
use crate::client::is_served;
use crate::shaders::Program;

pub const HOOKS: &[Hook] = hooks! {
    create_compute c"vkCreateComputePipelines",
    create_graphics c"vkCreateGraphicsPipelines",
    create_ray_tracing c"vkCreateRayTracingPipelinesKHR",
    destroy_pipeline c"vkDestroyPipeline",
    bind_pipeline c"vkCmdBindPipeline",
};

type StageInfo = PipelineShaderStageCreateInfo;

trait PipelineInfo: Copy {
    unsafe fn stages(&self) -> &[StageInfo];

    fn set_stages(&mut self, stages: &[StageInfo]);

    fn flags_and_chain(&mut self) -> (&mut u32, &mut Opaque);

    fn base_index(&mut self) -> &mut i32;

    unsafe fn libraries(&self) -> Option<&PipelineLibraryCreateInfoKHR> {
        None
    }
}

impl PipelineInfo for ComputePipelineCreateInfo {
    unsafe fn stages(&self) -> &[StageInfo] {
        std::slice::from_ref(&self.stage)
    }

    fn set_stages(&mut self, stages: &[StageInfo]) {
        self.stage = *stages.first().unwrap_or(&self.stage);
    }

    fn flags_and_chain(&mut self) -> (&mut u32, &mut Opaque) {
        (&mut self.flags, &mut self.p_next)
    }

    fn base_index(&mut self) -> &mut i32 {
        &mut self.base_pipeline_index
    }
}

impl PipelineInfo for RayTracingPipelineCreateInfoKHR {
    unsafe fn stages(&self) -> &[StageInfo] {
        array(self.p_stages, self.stage_count)
    }

    fn set_stages(&mut self, stages: &[StageInfo]) {
        self.p_stages = stages.as_ptr();
    }

    fn flags_and_chain(&mut self) -> (&mut u32, &mut Opaque) {
        (&mut self.flags, &mut self.p_next)
    }

    fn base_index(&mut self) -> &mut i32 {
        &mut self.base_pipeline_index
    }

    unsafe fn libraries(&self) -> Option<&PipelineLibraryCreateInfoKHR> {
        self.p_library_info.as_ref()
    }
}

impl PipelineInfo for GraphicsPipelineCreateInfo {
    unsafe fn stages(&self) -> &[StageInfo] {
        array(self.p_stages, self.stage_count)
    }

    fn set_stages(&mut self, stages: &[StageInfo]) {
        self.p_stages = stages.as_ptr();
    }

    fn flags_and_chain(&mut self) -> (&mut u32, &mut Opaque) {
        (&mut self.flags, &mut self.p_next)
    }

    fn base_index(&mut self) -> &mut i32 {
        &mut self.base_pipeline_index
    }

    unsafe fn libraries(&self) -> Option<&PipelineLibraryCreateInfoKHR> {
        chained(self.p_next)
    }
}

/// An identifier stands for code that the driver has cached, and that the layer never sees.
unsafe fn has_identifier(stage: &StageInfo) -> bool {
    let s_type = structure::PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT;
    stage.module == 0
        && chained::<ShaderModuleCreateInfo>(stage.p_next).is_none()
        && chained_as(stage.p_next, s_type).next().is_some()
}

/// The pipelines that go to the driver, each with its position in the application's list. The
/// others are said to need compiling, whereupon the application sends their code.
unsafe fn without_identifiers<T: PipelineInfo>(infos: &[T]) -> Vec<(usize, T)> {
    let mut kept: Vec<(usize, T)> = Vec::new();
    for (position, mut info) in infos.iter().copied().enumerate() {
        if !info.stages().iter().any(|stage| has_identifier(stage)) || !is_served() {
            let base = *info.base_index();
            if let Some(moved) = kept.iter().position(|(at, _)| Ok(*at) == base.try_into()) {
                *info.base_index() = moved as i32;
            }
            kept.push((position, info));
        } else if *info.flags_and_chain().0 & pipeline_flag::EARLY_RETURN_ON_FAILURE != 0 {
            break;
        }
    }
    kept
}

unsafe fn skip_optimization(info: &mut impl PipelineInfo, chain: &mut ChainEditor) {
    let (flags, head) = info.flags_and_chain();
    *flags |= pipeline_flag::DISABLE_OPTIMIZATION;
    // Flags in the chain take the place of the create-info's own.
    if let Some(mut wide) = chain.take::<PipelineCreateFlags2CreateInfoKHR>(head) {
        wide.flags |= u64::from(pipeline_flag::DISABLE_OPTIMIZATION);
        chain.prepend(head, wide);
    }
}

/// `next` takes the cache, the create-infos and the place for the handles. If the driver refuses
/// shaders that log, the application gets its pipelines without the log.
unsafe fn create<T: PipelineInfo>(
    device: &Device,
    (cache, allocator): (u64, Opaque),
    infos: &[T],
    out: *mut u64,
    next: impl Fn(u64, &[T], *mut u64) -> Status,
) -> Status {
    let result = attempt(device, cache, infos, out, true, &next);
    if result >= 0 || device.log.is_none() {
        return result;
    }
    for &pipeline in array(out, infos.len()) {
        destroy_pipeline(device.handle, pipeline, allocator);
    }
    attempt(device, cache, infos, out, false, &next)
}

unsafe fn attempt<T: PipelineInfo>(
    device: &Device,
    cache: u64,
    infos: &[T],
    out: *mut u64,
    may_log: bool,
    next: &impl Fn(u64, &[T], *mut u64) -> Status,
) -> Status {
    let (positions, mut kept): (Vec<usize>, Vec<T>) =
        without_identifiers(infos).into_iter().unzip();
    let (mut programs, mut stage_lists, mut temporary) = (Vec::new(), Vec::new(), Vec::new());
    let mut chain = ChainEditor::default();
    for info in &mut kept {
        let (mut stages, mut program) = (info.stages().to_vec(), Program::default());
        for stage in &mut stages {
            program.stages.extend(prepare_stage(
                device,
                stage,
                may_log,
                &mut temporary,
                &mut chain,
            ));
        }
        if !stages.is_empty() {
            info.set_stages(&stages);
        }
        let libraries =
            info.libraries().map_or(&[][..], |it| array(it.p_libraries, it.library_count));
        device.track(|it| {
            let known = libraries.iter().filter_map(|library| it.shaders.pipelines.get(library));
            known.for_each(|library| program.stages.extend_from_slice(&library.stages));
        });
        if program.stages.iter().any(|stage| stage.settings.skips_optimization) {
            skip_optimization(info, &mut chain);
        }
        programs.push(program);
        stage_lists.push(stages);
    }
    // A hit would hide a compiler's crash, and a miss would put altered code in a saved cache.
    let cache = if device.config.alters || device.log.is_some() { 0 } else { cache };
    let mut created = vec![0; kept.len()];
    let result =
        if kept.is_empty() { status::SUCCESS } else { next(cache, &kept, created.as_mut_ptr()) };
    for module in temporary {
        device.next.destroy_module(device.handle, module, null());
    }
    out.write_bytes(0, infos.len());
    for ((position, pipeline), program) in positions.into_iter().zip(created).zip(programs) {
        *out.add(position) = pipeline;
        device.track(|it| it.shaders.pipelines.insert(pipeline, Arc::new(program)));
    }
    if result >= 0 && kept.len() < infos.len() { status::PIPELINE_COMPILE_REQUIRED } else { result }
}

macro_rules! creating {
    ($($function:ident: $info:ty,)*) => {$(
        unsafe extern "system" fn $function(
            handle: Handle,
            cache: u64,
            count: u32,
            infos: *const $info,
            allocator: Opaque,
            out: *mut u64,
        ) -> Status {
            let device = device_of!(handle);
            create(&device, (cache, allocator), array(infos, count), out, |cache, infos, out| {
                let count = infos.len() as u32;
                device.next.$function(handle, cache, count, infos.as_ptr(), allocator, out)
            })
        }
    )*};
}

creating! {
    create_compute: ComputePipelineCreateInfo,
    create_graphics: GraphicsPipelineCreateInfo,
}

/// Never deferred, as the copies of the create-infos last only for this call.
unsafe extern "system" fn create_ray_tracing(
    handle: Handle,
    deferred: u64,
    cache: u64,
    count: u32,
    infos: *const RayTracingPipelineCreateInfoKHR,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let result =
        create(&device, (cache, allocator), array(infos, count), out, |cache, infos, out| {
            let count = infos.len() as u32;
            device.next.create_ray_tracing(handle, 0, cache, count, infos.as_ptr(), allocator, out)
        });
    if deferred != 0 && result == status::SUCCESS {
        status::OPERATION_NOT_DEFERRED_KHR
    } else {
        result
    }
}

unsafe extern "system" fn destroy_pipeline(handle: Handle, pipeline: u64, allocator: Opaque) {
    let device = device_of!(handle);
    device.track(|it| it.shaders.pipelines.remove(&pipeline));
    device.next.destroy_pipeline(handle, pipeline, allocator);
}

unsafe extern "system" fn bind_pipeline(commands: Handle, bind_point: u32, pipeline: u64) {
    let device = device_of!(commands);
    if let Some(program) = device.track(|it| it.shaders.pipelines.get(&pipeline).cloned()) {
        note_use(&device, &program);
        device.record(commands, |it, _| it.bind_pipeline(bind_point, &program));
    }
    device.next.bind_pipeline(commands, bind_point, pipeline);
}
