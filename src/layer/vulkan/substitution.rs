//! Shader modules, shader objects, and the stages of pipelines.

use std::ptr::null;
use std::sync::Arc;

use super::abi::{Handle, Hook, Opaque, Status, array, chained, hooks, text};
use super::chains::ChainEditor;
use super::constants::{code_type, object_flag, stage_flag, status};
use super::device::{Device, device_of};
use super::structures::*;
use super::subgroups::{self, chosen_size};
use crate::client::{ask, is_served, tell};
use crate::protocol::{Constant, Request, Settings, Stage, StageCode, Substitution};
use crate::shaders::{Module, Program, ProgramStage};

pub const HOOKS: &[Hook] = hooks! {
    create_module c"vkCreateShaderModule",
    destroy_module c"vkDestroyShaderModule",
    create_shaders c"vkCreateShadersEXT",
    shader_binary c"vkGetShaderBinaryDataEXT",
    destroy_shader c"vkDestroyShaderEXT",
    bind_shaders c"vkCmdBindShadersEXT",
};

/// Aligned, as Vulkan demands.
type Code = Vec<u32>;

fn words(bytes: Vec<u8>) -> Code {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

unsafe fn substitute(device: &Device, code: *const u8, size: usize) -> Option<(u64, Option<Code>)> {
    let request = Request::Created { code: array(code, size).to_vec(), device: device.number };
    let answer: Substitution = ask(&request)?;
    if answer.settings != Settings::default() {
        device.track(|it| it.shaders.settings.insert(answer.shader, answer.settings));
    }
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

unsafe fn required_subgroup_size(chain: Opaque) -> Option<u32> {
    Some(
        chained::<PipelineShaderStageRequiredSubgroupSizeCreateInfo>(chain)?.required_subgroup_size,
    )
}

/// Describes a stage, and gives its code where its constants or the log change that.
fn stage_code(device: &Device, mut stage: Stage, may_log: bool) -> (ProgramStage, Option<Code>) {
    let settings =
        device.track(|it| it.shaders.settings.get(&stage.shader).copied()).unwrap_or_default();
    let mut described = ProgramStage {
        shader: stage.shader,
        stage: stage.stage,
        settings,
        ..ProgramStage::default()
    };
    stage.required_subgroup_size = chosen_size(device, &described).or(stage.required_subgroup_size);
    let may_specialize = device.config.alters && !stage.constants.is_empty();
    if !may_specialize && !device.config.follows_uses {
        return (described, None);
    }
    let log_address = if may_log { device.log.and_then(|log| log.address) } else { None };
    let request = Request::Staged { device: device.number, stage, log_address };
    let Some(StageCode { variant, code, logging_code }) = ask(&request) else {
        return (described, None);
    };
    described.variant = variant;
    described.has_log = logging_code.is_some();
    (described, logging_code.or(code).map(words))
}

fn holding(info: ShaderModuleCreateInfo, code: &Code) -> ShaderModuleCreateInfo {
    ShaderModuleCreateInfo { code_size: code.len() * 4, p_code: code.as_ptr().cast(), ..info }
}

/// Describes a pipeline's stage. Where the code has to change, the stage gets a module, which
/// Vulkan prefers to code in its chain; the caller destroys those in `temporary`.
pub unsafe fn prepare_stage(
    device: &Device,
    info: &mut PipelineShaderStageCreateInfo,
    may_log: bool,
    temporary: &mut Vec<u64>,
    chain: &mut ChainEditor,
) -> Option<ProgramStage> {
    let (shader, name, inline_code) = match info.module {
        0 => {
            let inline = chained::<ShaderModuleCreateInfo>(info.p_next)?;
            let (shader, code) = substitute(device, inline.p_code, inline.code_size)?;
            let naming = chained::<DebugUtilsObjectNameInfoEXT>(info.p_next);
            (shader, naming.map(|it| text(it.p_object_name)).unwrap_or_default(), code)
        }
        module => device.track(|state| {
            let module = state.shaders.modules.get(&module)?;
            Some((module.shader, module.name.clone(), None))
        })?,
    };
    let stage = Stage {
        shader,
        stage: info.stage,
        entry_point: text(info.p_name),
        constants: constants(info.p_specialization_info),
        required_subgroup_size: required_subgroup_size(info.p_next),
    };
    let (described, code) = stage_code(device, stage, may_log);
    if let Some(code) = code.or(inline_code) {
        let (replacement, mut module) = (holding(Default::default(), &code), 0);
        if device.next.create_module(device.handle, &replacement, null(), &mut module) >= 0 {
            info.module = module;
            temporary.push(module);
        }
    }
    if let Some(size) = chosen_size(device, &described) {
        info.flags &= !stage_flag::ALLOW_VARYING_SUBGROUP_SIZE;
        subgroups::require(chain, &mut info.p_next, size);
    }
    Some(ProgramStage { name, ..described })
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
    let Some((shader, code)) = substitute(&device, (*info).p_code, (*info).code_size) else {
        return device.next.create_module(handle, info, allocator, out);
    };
    let info = code.as_ref().map_or(*info, |code| holding(*info, code));
    let result = device.next.create_module(handle, &info, allocator, out);
    if result == status::SUCCESS {
        device.track(|it| {
            drop(it.shaders.modules.insert(*out, Module { shader, ..Module::default() }))
        });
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
    let infos = array(infos, count);
    // The application then has to send SPIR-V.
    if infos.iter().any(|info| info.code_type != code_type::SPIRV) {
        if !is_served() {
            return device.next.create_shaders(handle, count, infos.as_ptr(), allocator, out);
        }
        out.write_bytes(0, infos.len());
        return status::INCOMPATIBLE_SHADER_BINARY_EXT;
    }
    let result = attempt_shaders(&device, infos, allocator, out, true);
    if result >= 0 || device.log.is_none() {
        return result;
    }
    // The driver has refused shaders that log.
    for &shader in array(out, count).iter() {
        destroy_shader(handle, shader, allocator);
    }
    attempt_shaders(&device, infos, allocator, out, false)
}

unsafe fn attempt_shaders(
    device: &Device,
    infos: &[ShaderCreateInfoEXT],
    allocator: Opaque,
    out: *mut u64,
    may_log: bool,
) -> Status {
    let (mut infos, mut stages, mut codes) = (infos.to_vec(), Vec::new(), Vec::new());
    let mut chain = ChainEditor::default();
    for info in &mut infos {
        stages.push(substitute(device, info.p_code, info.code_size).map(|(shader, own_code)| {
            let stage = Stage {
                shader,
                stage: info.stage,
                entry_point: text(info.p_name),
                constants: constants(info.p_specialization_info),
                required_subgroup_size: required_subgroup_size(info.p_next),
            };
            let (described, code) = stage_code(device, stage, may_log);
            if let Some(code) = code.or(own_code) {
                (info.p_code, info.code_size) = (code.as_ptr().cast(), code.len() * 4);
                codes.push(code);
            }
            if let Some(size) = chosen_size(device, &described) {
                info.flags &= !object_flag::ALLOW_VARYING_SUBGROUP_SIZE;
                subgroups::require(&mut chain, &mut info.p_next, size);
            }
            described
        }));
    }
    let count = infos.len() as u32;
    let result = device.next.create_shaders(device.handle, count, infos.as_ptr(), allocator, out);
    for (&object, stage) in array(out, count).iter().zip(stages).filter(|(it, _)| **it != 0) {
        let program = Program { stages: Vec::from_iter(stage), ..Program::default() };
        device.track(|it| it.shaders.objects.insert(object, Arc::new(program)));
    }
    result
}

/// An application may save a binary and load it when spvsect is not there, so it must not get one of
/// altered code. It gets a few bytes that any driver will call incompatible.
unsafe extern "system" fn shader_binary(
    handle: Handle,
    shader: u64,
    size: *mut usize,
    out: *mut u8,
) -> Status {
    const LENGTH: usize = 64;
    let device = device_of!(handle);
    if !device.config.alters && device.log.is_none() {
        return device.next.shader_binary(handle, shader, size, out);
    }
    if !out.is_null() {
        if *size < LENGTH {
            *size = 0;
            return status::INCOMPLETE;
        }
        out.write_bytes(0, LENGTH);
    }
    *size = LENGTH;
    status::SUCCESS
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
        for program in program.iter() {
            note_use(&device, program);
        }
        device.record(commands, |it, _| it.bind_object(stage, program.as_deref()));
    }
    device.next.bind_shaders(commands, count, stages, shaders);
}
