//! Works out which features and extensions to enable for a module, or which one is missing.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::mem::offset_of;

use ash::vk;
use rspirv::grammar::OperandKind;

use super::requirements::{self, Flag, Need, Source};
use crate::ir::spirv::{Capability, Op};
use crate::ir::{Module, enumerant_name};
use crate::workload::{Result, Robustness, RunError, SubgroupSizes, refused};

/// The newest version whose features this code knows.
pub const API_VERSION: u32 = vk::API_VERSION_1_3;

pub fn dotted(version: u32) -> String {
    let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
    format!("{major}.{minor}.{}", vk::api_version_patch(version))
}

/// Any structure of features or properties, with room for the largest.
#[repr(C)]
struct Block {
    structure: vk::StructureType,
    next: *mut c_void,
    words: [u32; 256],
}

impl Block {
    fn new(structure: vk::StructureType) -> Box<Self> {
        Box::new(Self { structure, next: std::ptr::null_mut(), words: [0; 256] })
    }

    fn word(&mut self, flag: Flag) -> &mut u32 {
        &mut self.words[(flag.offset - offset_of!(Self, words)) / 4]
    }

    fn pointer(&mut self) -> *mut c_void {
        std::ptr::from_mut(self).cast()
    }
}

pub struct Features<'a> {
    instance: &'a ash::Instance,
    physical: vk::PhysicalDevice,
    stage: vk::ShaderStageFlags,
    device_name: String,
    pub version: u32,
    is_robust: bool,
    offered: BTreeSet<String>,
    pub extensions: BTreeSet<String>,
    /// Everything that the device supports in these structures is enabled.
    blocks: BTreeMap<vk::StructureType, Box<Block>>,
}

impl<'a> Features<'a> {
    pub fn new(
        instance: &'a ash::Instance,
        physical: vk::PhysicalDevice,
        stage: vk::ShaderStageFlags,
        is_robust: bool,
    ) -> Result<Self> {
        let properties = unsafe { instance.get_physical_device_properties(physical) };
        let name = properties.device_name_as_c_str().unwrap_or_default();
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) };
        let offered = offered.unwrap_or_default();
        let names =
            offered.iter().filter_map(|it| it.extension_name_as_c_str().ok()?.to_str().ok());
        let mut features = Self {
            instance,
            physical,
            stage,
            device_name: name.to_string_lossy().into_owned(),
            version: properties.api_version.min(API_VERSION),
            is_robust,
            offered: names.map(str::to_owned).collect(),
            extensions: BTreeSet::new(),
            blocks: BTreeMap::new(),
        };
        features.require_version(vk::API_VERSION_1_1, "the runner")?;
        for flag in requirements::ALWAYS {
            features.enable(flag);
        }
        if is_robust {
            features.require(requirements::ROBUST[0], "robustness")?;
        }
        Ok(features)
    }

    pub fn lacks(&self, what: &str, user: &str) -> RunError {
        refused(format!("{} lacks {what}, which {user} needs", self.device_name))
    }

    fn require_version(&self, version: u32, user: &str) -> Result<()> {
        let lacks = || self.lacks(&format!("Vulkan {}", dotted(version)), user);
        (self.version >= version).then_some(()).ok_or_else(lacks)
    }

    pub fn enable_extension(&mut self, name: &str) -> bool {
        self.extensions.extend(self.offered.get(name).cloned());
        self.offered.contains(name)
    }

    fn exists(&self, flag: Flag) -> bool {
        match flag.source {
            Source::Version(version) => self.version >= version,
            Source::Extensions(names) => names.iter().all(|&name| self.offered.contains(name)),
        }
    }

    /// Enables a feature's whole structure, and says whether the device has the feature.
    pub fn enable(&mut self, flag: Flag) -> bool {
        let flag = flag.for_version(self.version);
        if !self.exists(flag) {
            return false;
        }
        if let Source::Extensions(names) = flag.source {
            self.extensions.extend(names.iter().map(|&name| name.to_owned()));
        }
        let block = self.blocks.entry(flag.structure).or_insert_with(|| {
            let mut block = Block::new(flag.structure);
            let mut head =
                vk::PhysicalDeviceFeatures2 { p_next: block.pointer(), ..Default::default() };
            // SAFETY: a block has the layout of the structure that it names, and more room.
            let head = match flag.structure {
                vk::StructureType::PHYSICAL_DEVICE_FEATURES_2 => unsafe {
                    &mut *block.pointer().cast()
                },
                _ => &mut head,
            };
            unsafe { self.instance.get_physical_device_features2(self.physical, head) };
            block
        });
        *block.word(flag) != 0
    }

    pub fn require(&mut self, flag: Flag, user: &str) -> Result<()> {
        self.meet(Need::Feature(vec![flag]), user)
    }

    /// For a feature that only a device with the portability subset may lack.
    pub fn require_if_partial(&mut self, flag: Flag, user: &str) -> Result<()> {
        if self.exists(flag) { self.require(flag, user) } else { Ok(()) }
    }

    pub fn of_format(&self, format: vk::Format) -> vk::FormatFeatureFlags {
        unsafe { self.instance.get_physical_device_format_properties(self.physical, format) }
            .optimal_tiling_features
    }

    /// Whether each format says for itself if it may be read and written without being declared.
    pub fn has_format_flags_2(&mut self) -> bool {
        self.version >= vk::API_VERSION_1_3 || self.enable_extension("VK_KHR_format_feature_flags2")
    }

    pub fn format_flags_2(&self, format: vk::Format, is_buffer: bool) -> vk::FormatFeatureFlags2 {
        let mut flags = vk::FormatProperties3::default();
        let mut head = vk::FormatProperties2::default().push_next(&mut flags);
        unsafe {
            self.instance.get_physical_device_format_properties2(self.physical, format, &mut head)
        };
        if is_buffer { flags.buffer_features } else { flags.optimal_tiling_features }
    }

    fn has_property(&self, flag: Flag) -> bool {
        let flag = flag.for_version(self.version);
        let mut block = Block::new(flag.structure);
        if self.exists(flag) {
            let mut head =
                vk::PhysicalDeviceProperties2 { p_next: block.pointer(), ..Default::default() };
            unsafe { self.instance.get_physical_device_properties2(self.physical, &mut head) };
        }
        *block.word(flag) != 0
    }

    fn subgroups(&self) -> vk::PhysicalDeviceSubgroupProperties<'static> {
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut head = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut head) };
        subgroups
    }

    fn size_control(&self) -> vk::PhysicalDeviceSubgroupSizeControlProperties<'static> {
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        if self.exists(requirements::FULL_SUBGROUPS.for_version(self.version)) {
            let mut head = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
            unsafe { self.instance.get_physical_device_properties2(self.physical, &mut head) };
        }
        sizes
    }

    pub fn require_subgroup_size(&mut self, size: u32) -> Result<()> {
        let (sizes, user) = (self.size_control(), "`subgroup-size`");
        self.require(requirements::SUBGROUP_SIZE_CONTROL, user)?;
        if !(sizes.min_subgroup_size..=sizes.max_subgroup_size).contains(&size)
            || !sizes.required_subgroup_size_stages.contains(self.stage)
        {
            return Err(
                self.lacks(&format!("subgroups of {size} in the stage {:?}", self.stage), user)
            );
        }
        Ok(())
    }

    /// A device that cannot say whether it has other sizes than the one that it states may have any
    /// smaller one.
    pub fn subgroup_sizes(&self) -> SubgroupSizes {
        let stated = self.subgroups().subgroup_size;
        let sizes = self.size_control();
        let least = if sizes.min_subgroup_size == 0 {
            SubgroupSizes::ANY.least
        } else {
            sizes.min_subgroup_size
        };
        SubgroupSizes {
            least: least.min(stated),
            stated,
            most: sizes.max_subgroup_size.max(stated),
        }
    }

    /// What a run has, unless it switches robustness off.
    pub fn robustness(&mut self) -> Robustness {
        let [.., buffers, images] = requirements::ROBUST;
        Robustness { buffers: self.enable(buffers), images: self.enable(images) }
    }

    pub fn meet(&mut self, need: Need, user: &str) -> Result<()> {
        let missing = match need {
            Need::Nothing => return Ok(()),
            Need::Feature(flags) if flags.iter().any(|&flag| self.enable(flag)) => return Ok(()),
            Need::Property(flags) if flags.iter().any(|&it| self.has_property(it)) => return Ok(()),
            Need::Subgroup(operations)
                if self.subgroups().supported_operations.contains(operations) =>
            {
                return Ok(());
            }
            Need::Feature(flags) | Need::Property(flags) => {
                describe(flags[0].for_version(self.version))
            }
            Need::Subgroup(operations) => {
                format!("VK_SUBGROUP_FEATURE_{operations:?}_BIT")
            }
            Need::SubgroupsInStage { is_quad } => {
                let subgroups = self.subgroups();
                let has_quads = self.stage != vk::ShaderStageFlags::VERTEX
                    || subgroups.quad_operations_in_all_stages != 0;
                if !subgroups.supported_stages.contains(self.stage) {
                    format!("subgroup operations in the stage {:?}", self.stage)
                } else if is_quad && !has_quads {
                    "quadOperationsInAllStages".to_owned()
                } else {
                    return Ok(());
                }
            }
            Need::Unsupported => {
                return Err(refused(format!("the runner cannot enable {user}; use --test")));
            }
        };
        Err(self.lacks(&missing, user))
    }

    pub fn require_module(&mut self, module: &Module) -> Result<()> {
        let (major, minor) = module.version();
        let version = match (major, minor) {
            (1, 0..=3) => vk::API_VERSION_1_1,
            (1, 4)
                if self.version < vk::API_VERSION_1_2
                    && self.enable_extension("VK_KHR_spirv_1_4")
                    && self.enable_extension("VK_KHR_shader_float_controls") =>
            {
                vk::API_VERSION_1_1
            }
            (1, 4..=5) => vk::API_VERSION_1_2,
            (1, 6) => vk::API_VERSION_1_3,
            _ => return Err(refused(format!("Vulkan does not take SPIR-V {major}.{minor}"))),
        };
        self.require_version(version, &format!("SPIR-V {major}.{minor}"))?;
        for word in module.globals.capabilities() {
            let name = enumerant_name(OperandKind::Capability, word).unwrap_or(word.to_string());
            let need = match Capability::from_u32(word) {
                Some(Capability::Linkage) => {
                    return Err(refused(
                        "Vulkan does not allow the capability Linkage; add a finalize-linkage step",
                    ));
                }
                Some(
                    Capability::StorageImageReadWithoutFormat
                    | Capability::StorageImageWriteWithoutFormat,
                ) if self.has_format_flags_2() => Need::Nothing,
                known => known.map_or(Need::Unsupported, requirements::of_capability),
            };
            let user = format!("the capability {name}");
            self.meet(need, &user)?;
            if word == Capability::InterpolationFunction as u32 {
                self.require_if_partial(requirements::portability::INTERPOLATION, &user)?;
            }
        }
        let mut extensions = module.globals.instructions().iter().filter(|it| it.is(Op::Extension));
        extensions.try_for_each(|extension| self.require_extension(&extension.string_arg(0).0))
    }

    fn require_extension(&mut self, name: &str) -> Result<()> {
        self.meet(requirements::of_extension(name), name)?;
        if requirements::core_since(name).is_some_and(|version| self.version >= version) {
            return Ok(());
        }
        let candidates = requirements::vulkan_names(name);
        let is_offered = candidates.iter().any(|candidate| self.enable_extension(candidate));
        is_offered
            .then_some(())
            .ok_or_else(|| self.lacks(&format!("support for {name}"), "the module"))
    }

    /// The `pNext` of a device's creation, which lives as long as this does.
    pub fn chain(&mut self) -> *const c_void {
        let unguarded = (!self.is_robust).then_some(requirements::ROBUST).into_iter().flatten();
        for flag in requirements::NEVER.into_iter().chain(unguarded) {
            let flag = flag.for_version(self.version);
            if let Some(block) = self.blocks.get_mut(&flag.structure) {
                *block.word(flag) = vk::FALSE;
            }
        }
        let link = |next, block: &mut Box<Block>| {
            block.next = next;
            block.pointer()
        };
        self.blocks.values_mut().fold(std::ptr::null_mut(), link).cast_const()
    }
}

/// In the specification's spelling, such as `the feature shaderInt64`.
fn describe(flag: Flag) -> String {
    let name = flag.spelling();
    match flag.source {
        Source::Extensions([extension, ..]) => format!("the feature {name} of {extension}"),
        _ => format!("the feature {name}"),
    }
}
