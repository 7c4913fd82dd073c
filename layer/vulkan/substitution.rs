//! Shader modules, shader objects, and the stages of pipelines.

use std::ptr::null;
use std::sync::Arc;

use super::abi::{Handle, Hook, Opaque, Status, array, chained, hooks, text};
use super::constants::{code_type, status};
use super::device::{Device, device_of};
use super::structures::*;
use crate::client::{ask, is_served, tell};
use crate::protocol::{Constant, Request, Stage, Substitution};
use crate::shaders::Program;

pub const HOOKS: &[Hook] = hooks! {
    create_module c"vkCreateShaderModule",
    destroy_module c"vkDestroyShaderModule",
    create_shaders c"vkCreateShadersEXT",
    destroy_shader c"vkDestroyShaderEXT",
    bind_shaders c"vkCmdBindShadersEXT",
};

/// Aligned, as Vulkan demands.
type Code = Vec<u32>;

fn words(bytes: Vec<u8>) -> Code {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

unsafe fn substitute(code: *const u8, size: usize) -> Option<(u64, Option<Code>)> {
    let answer: Substitution = ask(&Request::Created { code: array(code, size).to_vec() })?;
    Some((answer.shader, answer.code.map(words)))
}

unsafe fn constants(info: *const SpecializationInfo) -> Vec<Constant> {
    let Some(info) = info.as_ref() else { return Vec::new() };
    let data = array(info.p_data, info.data_size);
    let constant = |entry: &SpecializationMapEntry| {
        let bytes = data.get(entry.offset as usize..)?.get(..entry.size)?.to_vec();
        Some(Constant { id: entry.constant_id, bytes })
    };
    array(info.p_map_entries, info.map_entry_count).iter().filter_map(constant).collect()
}

/// The code for a stage's own constants, where steps depend on them.
fn specialize(device: &Device, stage: &Stage) -> Option<Code> {
    if !device.orders.alters || stage.constants.is_empty() {
        return None;
    }
    let request = Request::Specialized { shader: stage.shader, constants: stage.constants.clone() };
    ask::<Option<Vec<u8>>>(&request)?.map(words)
}

fn holding(info: ShaderModuleCreateInfo, code: &Code) -> ShaderModuleCreateInfo {
    ShaderModuleCreateInfo { code_size: code.len() * 4, p_code: code.as_ptr().cast(), ..info }
}

/// Describes a pipeline's stage. Where the code has to change, the stage gets a module, which
/// Vulkan prefers to code in its chain; the caller destroys those in `temporary`.
pub unsafe fn prepare_stage(
    device: &Device,
    info: &mut PipelineShaderStageCreateInfo,
    temporary: &mut Vec<u64>,
) -> Option<Stage> {
    let (shader, code) = match info.module {
        0 => chained::<ShaderModuleCreateInfo>(info.p_next)
            .and_then(|inline| substitute(inline.p_code, inline.code_size))?,
        module => (device.track(|it| it.shaders.modules.get(&module).copied())?, None),
    };
    let constants = constants(info.p_specialization_info);
    let stage = Stage { shader, stage: info.stage, entry_point: text(info.p_name), constants };
    if let Some(code) = specialize(device, &stage).or(code) {
        let (replacement, mut module) = (holding(Default::default(), &code), 0);
        if device.next.create_module(device.handle, &replacement, null(), &mut module) >= 0 {
            info.module = module;
            temporary.push(module);
        }
    }
    Some(stage)
}

pub fn note_use(device: &Device, program: &Program) {
    let shaders = device.track(|it| it.shaders.newly_used(program));
    if !shaders.is_empty() {
        tell(&Request::Used { shaders });
    }
}

unsafe extern "system" fn create_module(
    handle: Handle,
    info: *const ShaderModuleCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let Some((shader, code)) = substitute((*info).p_code, (*info).code_size) else {
        return device.next.create_module(handle, info, allocator, out);
    };
    let info = code.as_ref().map_or(*info, |code| holding(*info, code));
    let result = device.next.create_module(handle, &info, allocator, out);
    if result == status::SUCCESS {
        device.track(|it| it.shaders.modules.insert(*out, shader));
    }
    result
}

unsafe extern "system" fn destroy_module(handle: Handle, module: u64, allocator: Opaque) {
    let device = device_of!(handle);
    device.track(|it| it.shaders.modules.remove(&module));
    device.next.destroy_module(handle, module, allocator);
}

unsafe extern "system" fn create_shaders(
    handle: Handle,
    count: u32,
    infos: *const ShaderCreateInfoEXT,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let (mut infos, mut stages, mut codes) = (array(infos, count).to_vec(), Vec::new(), Vec::new());
    // The application then has to send SPIR-V.
    if infos.iter().any(|info| info.code_type != code_type::SPIRV) {
        if !is_served() {
            return device.next.create_shaders(handle, count, infos.as_ptr(), allocator, out);
        }
        out.write_bytes(0, infos.len());
        return status::INCOMPATIBLE_SHADER_BINARY_EXT;
    }
    for info in &mut infos {
        stages.push(substitute(info.p_code, info.code_size).map(|(shader, code)| {
            let (entry_point, constants) =
                (text(info.p_name), constants(info.p_specialization_info));
            let stage = Stage { shader, stage: info.stage, entry_point, constants };
            if let Some(code) = specialize(&device, &stage).or(code) {
                (info.p_code, info.code_size) = (code.as_ptr().cast(), code.len() * 4);
                codes.push(code);
            }
            stage
        }));
    }
    let result = device.next.create_shaders(handle, count, infos.as_ptr(), allocator, out);
    for (&object, stage) in array(out, count).iter().zip(stages).filter(|(it, _)| **it != 0) {
        let program = Program { stages: Vec::from_iter(stage), ..Program::default() };
        device.track(|it| it.shaders.objects.insert(object, Arc::new(program)));
    }
    result
}

unsafe extern "system" fn destroy_shader(handle: Handle, shader: u64, allocator: Opaque) {
    let device = device_of!(handle);
    device.track(|it| it.shaders.objects.remove(&shader));
    device.next.destroy_shader(handle, shader, allocator);
}

unsafe extern "system" fn bind_shaders(
    commands: Handle,
    count: u32,
    stages: *const u32,
    shaders: *const u64,
) {
    let device = device_of!(commands);
    for (at, &stage) in array(stages, count).iter().enumerate() {
        let object = array(shaders, count).get(at);
        let program = device.track(|it| it.shaders.objects.get(object?).cloned());
        program.iter().for_each(|program| note_use(&device, program));
        device.record(commands, |it, _| it.bind_object(stage, program.as_deref()));
    }
    device.next.bind_shaders(commands, count, stages, shaders);
}
