//! Pipelines of every kind, and their libraries.

use std::ptr::null;
use std::sync::Arc;

use super::abi::{Handle, Hook, Opaque, Status, array, chained, chained_as, hooks};
use super::constants::{
    dynamic_state, input_rate, library_flag, pipeline_flag, shader_stage, status, structure,
};
use super::device::{Device, device_of};
use super::structures::*;
use super::substitution::{note_use, prepare_stage};
use crate::client::is_served;
use crate::shaders::{Attribute, Program};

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

    fn flags(&self) -> u32;

    fn base_index(&mut self) -> &mut i32;

    unsafe fn libraries(&self) -> Option<&PipelineLibraryCreateInfoKHR> {
        None
    }

    unsafe fn read_vertex_input(&self, _program: &mut Program) {}
}

impl PipelineInfo for ComputePipelineCreateInfo {
    unsafe fn stages(&self) -> &[StageInfo] {
        std::slice::from_ref(&self.stage)
    }

    fn set_stages(&mut self, stages: &[StageInfo]) {
        self.stage = *stages.first().unwrap_or(&self.stage);
    }

    fn flags(&self) -> u32 {
        self.flags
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

    fn flags(&self) -> u32 {
        self.flags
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

    fn flags(&self) -> u32 {
        self.flags
    }

    fn base_index(&mut self) -> &mut i32 {
        &mut self.base_pipeline_index
    }

    unsafe fn libraries(&self) -> Option<&PipelineLibraryCreateInfoKHR> {
        chained(self.p_next)
    }

    /// Vulkan ignores the pointers to state that does not apply, so they may hold anything.
    unsafe fn read_vertex_input(&self, program: &mut Program) {
        let has_vertex = self.stages().iter().any(|it| it.stage == shader_stage::VERTEX);
        let parts = chained::<GraphicsPipelineLibraryCreateInfoEXT>(self.p_next);
        let applies = parts.map_or(has_vertex, |parts| {
            parts.flags & library_flag::VERTEX_INPUT_INTERFACE != 0
                && (has_vertex || self.stages().is_empty())
        });
        if !applies {
            return;
        }
        let dynamic = self.p_dynamic_state.as_ref();
        let dynamic =
            dynamic.map_or(&[][..], |it| array(it.p_dynamic_states, it.dynamic_state_count));
        if !dynamic.contains(&dynamic_state::PRIMITIVE_TOPOLOGY) {
            program.topology = self.p_input_assembly_state.as_ref().map(|it| it.topology);
        }
        if !dynamic.contains(&dynamic_state::VERTEX_INPUT_EXT) {
            program.attributes = self.p_vertex_input_state.as_ref().map(|it| fixed_attributes(it));
        }
        if dynamic.contains(&dynamic_state::VERTEX_INPUT_BINDING_STRIDE) {
            program.attributes.iter_mut().flatten().for_each(|it| it.stride = None);
        }
    }
}

unsafe fn fixed_attributes(state: &PipelineVertexInputStateCreateInfo) -> Vec<Attribute> {
    let divisors = chained::<PipelineVertexInputDivisorStateCreateInfoKHR>(state.p_next)
        .map_or(&[][..], |it| array(it.p_vertex_binding_divisors, it.vertex_binding_divisor_count));
    let binding = |&VertexInputBindingDescription { binding, stride, input_rate }| {
        let divisor = divisors.iter().find(|it| it.binding == binding).map_or(1, |it| it.divisor);
        VertexInputBindingDescription2EXT {
            binding,
            stride,
            input_rate,
            divisor,
            ..Default::default()
        }
    };
    let attribute = |&VertexInputAttributeDescription { location, binding, format, offset }| {
        VertexInputAttributeDescription2EXT {
            location,
            binding,
            format,
            offset,
            ..Default::default()
        }
    };
    let sources =
        array(state.p_vertex_binding_descriptions, state.vertex_binding_description_count);
    let all =
        array(state.p_vertex_attribute_descriptions, state.vertex_attribute_description_count);
    attributes(
        &Vec::from_iter(sources.iter().map(binding)),
        &Vec::from_iter(all.iter().map(attribute)),
    )
}

pub fn attributes(
    bindings: &[VertexInputBindingDescription2EXT],
    attributes: &[VertexInputAttributeDescription2EXT],
) -> Vec<Attribute> {
    let describe = |&VertexInputAttributeDescription2EXT {
                        location,
                        binding,
                        format,
                        offset,
                        ..
                    }| {
        let source = bindings.iter().find(|it| it.binding == binding)?;
        let divisor = (source.input_rate == input_rate::INSTANCE).then_some(source.divisor);
        Some(Attribute { location, binding, format, offset, stride: Some(source.stride), divisor })
    };
    attributes.iter().filter_map(describe).collect()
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
        } else if info.flags() & pipeline_flag::EARLY_RETURN_ON_FAILURE != 0 {
            break;
        }
    }
    kept
}

/// `next` takes the cache, the create-infos and the place for the handles.
unsafe fn create<T: PipelineInfo>(
    device: &Device,
    cache: u64,
    infos: &[T],
    out: *mut u64,
    next: impl FnOnce(u64, &[T], *mut u64) -> Status,
) -> Status {
    let (positions, mut kept): (Vec<usize>, Vec<T>) =
        without_identifiers(infos).into_iter().unzip();
    let (mut programs, mut stage_lists, mut temporary) = (Vec::new(), Vec::new(), Vec::new());
    for info in &mut kept {
        let (mut stages, mut program) = (info.stages().to_vec(), Program::default());
        program
            .stages
            .extend(stages.iter_mut().filter_map(|it| prepare_stage(device, it, &mut temporary)));
        if !stages.is_empty() {
            info.set_stages(&stages);
        }
        if device.orders.captures {
            info.read_vertex_input(&mut program);
        }
        let libraries =
            info.libraries().map_or(&[][..], |it| array(it.p_libraries, it.library_count));
        device.track(|it| {
            let known = libraries.iter().filter_map(|library| it.shaders.pipelines.get(library));
            known.for_each(|library| program.link(library));
        });
        programs.push(program);
        stage_lists.push(stages);
    }
    // A hit would hide a compiler's crash, and a miss would put altered code in a saved cache.
    let cache = if device.orders.alters { 0 } else { cache };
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
            create(&device, cache, array(infos, count), out, |cache, infos, out| {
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
    let result = create(&device, cache, array(infos, count), out, |cache, infos, out| {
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
