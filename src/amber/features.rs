//! What a script must ask of the device, in Amber's names.

use std::collections::BTreeSet;

use crate::ir::Module;
use crate::ir::spirv::{Capability, Op};

/// The feature and the device extension that a capability needs, as far as Amber knows them.
fn needs(capability: Capability) -> (&'static str, &'static str) {
    use Capability::*;
    const NARROW: &str = "VK_KHR_shader_float16_int8";
    const STORAGE_8: &str = "VK_KHR_8bit_storage";
    const STORAGE_16: &str = "VK_KHR_16bit_storage";
    const POINTERS: &str = "VK_KHR_variable_pointers";
    const MODEL: &str = "VK_KHR_vulkan_memory_model";
    match capability {
        Float64 => ("shaderFloat64", ""),
        Int64 => ("shaderInt64", ""),
        Int16 => ("shaderInt16", ""),
        ClipDistance => ("shaderClipDistance", ""),
        CullDistance => ("shaderCullDistance", ""),
        Geometry => ("geometryShader", ""),
        SampleRateShading | InterpolationFunction => ("sampleRateShading", ""),
        ImageGatherExtended => ("shaderImageGatherExtended", ""),
        MinLod => ("shaderResourceMinLod", ""),
        StorageImageExtendedFormats => ("shaderStorageImageExtendedFormats", ""),
        StorageImageReadWithoutFormat => ("shaderStorageImageReadWithoutFormat", ""),
        StorageImageWriteWithoutFormat => ("shaderStorageImageWriteWithoutFormat", ""),
        Float16 => ("Float16Int8Features.shaderFloat16", NARROW),
        Int8 => ("Float16Int8Features.shaderInt8", NARROW),
        StorageBuffer8BitAccess => ("Storage8BitFeatures.storageBuffer8BitAccess", STORAGE_8),
        UniformAndStorageBuffer8BitAccess => {
            ("Storage8BitFeatures.uniformAndStorageBuffer8BitAccess", STORAGE_8)
        }
        StoragePushConstant8 => ("Storage8BitFeatures.storagePushConstant8", STORAGE_8),
        StorageBuffer16BitAccess => ("Storage16BitFeatures.storageBuffer16BitAccess", STORAGE_16),
        UniformAndStorageBuffer16BitAccess => {
            ("Storage16BitFeatures.uniformAndStorageBuffer16BitAccess", STORAGE_16)
        }
        StoragePushConstant16 => ("Storage16BitFeatures.storagePushConstant16", STORAGE_16),
        StorageInputOutput16 => ("Storage16BitFeatures.storageInputOutput16", STORAGE_16),
        VariablePointers => ("VariablePointerFeatures.variablePointers", POINTERS),
        VariablePointersStorageBuffer => {
            ("VariablePointerFeatures.variablePointersStorageBuffer", POINTERS)
        }
        VulkanMemoryModel => ("VulkanMemoryModelFeatures.vulkanMemoryModel", MODEL),
        VulkanMemoryModelDeviceScope => {
            ("VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope", MODEL)
        }
        DemoteToHelperInvocation => ("", "VK_EXT_shader_demote_to_helper_invocation"),
        DrawParameters => ("", "VK_KHR_shader_draw_parameters"),
        _ => ("", ""),
    }
}

/// `stores` names the feature with which this stage may write to buffers, if it needs one.
pub fn requirements(module: &Module, stores: Option<&str>) -> Vec<String> {
    let (mut features, mut extensions) = (BTreeSet::from_iter(stores), BTreeSet::new());
    for (feature, extension) in
        module.globals.capabilities().filter_map(Capability::from_u32).map(needs)
    {
        features.insert(feature);
        extensions.insert(extension);
    }
    let stated = module.globals.instructions().iter().filter(|it| it.is(Op::Extension));
    if stated.map(|it| it.string_arg(0).0).any(|it| it == "SPV_KHR_non_semantic_info") {
        extensions.insert("VK_KHR_shader_non_semantic_info");
    }
    let lines = |keyword: &str, names: BTreeSet<&str>| {
        Vec::from_iter(
            names.into_iter().filter(|it| !it.is_empty()).map(|it| format!("{keyword} {it}")),
        )
    };
    [lines("DEVICE_FEATURE", features), lines("DEVICE_EXTENSION", extensions)].concat()
}

/// The flags with which Amber accepts a module of this version.
pub fn flags(module: &Module) -> String {
    let minor = module.version().1.min(6);
    let vulkan = ["1.1", "1.1", "1.1", "1.1", "1.2", "1.2", "1.3"][usize::from(minor)];
    format!("-d -t spv1.{minor} -v {vulkan}")
}
