//! What a script must ask of the device, in Amber's names.

use crate::ir::Module;
use crate::vulkan::Prerequisites;

/// The features beyond Vulkan 1.0 that Amber can enable, by its names for their structures.
const STRUCTURES: [(&str, &[&str]); 9] = [
    ("Float16Int8Features", &["shaderFloat16", "shaderInt8"]),
    (
        "Storage8BitFeatures",
        &["storageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess", "storagePushConstant8"],
    ),
    (
        "Storage16BitFeatures",
        &[
            "storageBuffer16BitAccess",
            "uniformAndStorageBuffer16BitAccess",
            "storagePushConstant16",
            "storageInputOutput16",
        ],
    ),
    ("VariablePointerFeatures", &["variablePointers", "variablePointersStorageBuffer"]),
    ("VulkanMemoryModelFeatures", &["vulkanMemoryModel", "vulkanMemoryModelDeviceScope"]),
    ("ZeroInitializeWorkgroupMemoryFeatures", &["shaderZeroInitializeWorkgroupMemory"]),
    ("ShaderSubgroupExtendedTypesFeatures", &["shaderSubgroupExtendedTypes"]),
    ("CooperativeMatrixFeaturesKHR", &["cooperativeMatrix"]),
    ("BufferDeviceAddressFeatures", &["bufferDeviceAddress"]),
];

pub struct Requirements {
    pub lines: Vec<String>,
    /// The features that the module needs, and that Amber has no name for.
    pub unmet: Vec<String>,
}

/// `of_run` are the features of Vulkan 1.0 that the run needs besides those of its module.
pub fn requirements(module: &Module, of_run: &[&str]) -> Requirements {
    let Prerequisites { mut core_features, other_features, extensions } = Prerequisites::of(module);
    core_features.extend(of_run.iter().map(|&name| name.to_owned()));
    let mut lines = Vec::from_iter(core_features.iter().map(|it| format!("DEVICE_FEATURE {it}")));
    let mut unmet = Vec::new();
    for feature in other_features {
        match STRUCTURES.iter().find(|(_, members)| members.contains(&feature.as_str())) {
            Some((structure, _)) => lines.push(format!("DEVICE_FEATURE {structure}.{feature}")),
            None => unmet.push(feature),
        }
    }
    // An extension's name comes from the module, and must not start a line of its own.
    let is_name = |text: &&String| text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    lines.extend(extensions.iter().filter(is_name).map(|it| format!("DEVICE_EXTENSION {it}")));
    Requirements { lines, unmet }
}

/// The flags with which Amber accepts a module of this version.
pub fn flags(module: &Module) -> String {
    let minor = module.version().1.min(6);
    let vulkan = ["1.1", "1.1", "1.1", "1.1", "1.2", "1.2", "1.3"][usize::from(minor)];
    format!("-d -t spv1.{minor} -v {vulkan}")
}
