//! What Vulkan demands for each SPIR-V capability and extension, after the appendix "Vulkan
//! Environment for SPIR-V" of its specification.

use std::mem::offset_of;

use ash::vk::{self, SubgroupFeatureFlags as Subgroup, TaggedStructure};

use crate::ir::spirv::{Capability, ExecutionMode, StorageClass};
use crate::workload::{Kind, Scalar};

/// One `VkBool32` in a structure of features or properties.
#[derive(Clone, Copy)]
pub struct Flag {
    /// In snake case.
    pub name: &'static str,
    pub structure: vk::StructureType,
    /// In bytes, from the start of the structure.
    pub offset: usize,
    pub source: Source,
}

impl Flag {
    /// As the specification spells it, such as `shaderInt64`.
    pub fn spelling(self) -> String {
        let mut words = self.name.split('_');
        let mut name = words.next().unwrap_or_default().to_owned();
        for word in words {
            name.extend([&word[..1].to_uppercase(), &word[1..]]);
        }
        name
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Version(u32),
    /// The first brings the structure; it depends on the others.
    Extensions(&'static [&'static str]),
}

pub enum Need {
    Nothing,
    /// Any one of these.
    Feature(Vec<Flag>),
    Property(Vec<Flag>),
    Subgroup(Subgroup),
    SubgroupsInStage {
        is_quad: bool,
    },
    /// Something that the runner does not set up.
    Unsupported,
}

macro_rules! flag {
    (1.0 $field:ident) => {
        flag!(@ PhysicalDeviceFeatures2, Source::Version(vk::API_VERSION_1_0), $field, features.$field)
    };
    (1.1 $field:ident) => {
        flag!(@ PhysicalDeviceVulkan11Features, Source::Version(vk::API_VERSION_1_2), $field, $field)
    };
    (1.2 $field:ident) => {
        flag!(@ PhysicalDeviceVulkan12Features, Source::Version(vk::API_VERSION_1_2), $field, $field)
    };
    (1.3 $field:ident) => {
        flag!(@ PhysicalDeviceVulkan13Features, Source::Version(vk::API_VERSION_1_3), $field, $field)
    };
    (($structure:ident $($extension:literal)+) $field:ident) => {
        flag!(@ $structure, Source::Extensions(&[$($extension),+]), $field, $field)
    };
    (property $field:ident) => {
        flag!(@ PhysicalDeviceVulkan12Properties, Source::Version(vk::API_VERSION_1_2), $field, $field)
    };
    (@ $structure:ident, $source:expr, $name:ident, $($path:ident).+) => {
        Flag {
            name: stringify!($name),
            structure: vk::$structure::STRUCTURE_TYPE,
            offset: offset_of!(vk::$structure<'_>, $($path).+),
            source: $source,
        }
    };
}

macro_rules! any {
    (property $($field:ident)+) => { Need::Property(vec![$(flag!(property $field)),+]) };
    ($source:tt $($field:ident)+) => { Need::Feature(vec![$(flag!($source $field)),+]) };
}

/// The only feature of a structure that is newer than ash.
fn sole_feature(name: &'static str, structure: i32, extension: &'static [&'static str]) -> Need {
    let (structure, offset) =
        (vk::StructureType::from_raw(structure), size_of::<vk::BaseOutStructure<'_>>());
    Need::Feature(vec![Flag { name, structure, offset, source: Source::Extensions(extension) }])
}

/// The features for `OpFmaKHR` on 16, 32 and 64 bits. Their structure is newer than ash.
pub fn fused_multiply_add() -> [Flag; 3] {
    [(0, "shader_fma_float16"), (1, "shader_fma_float32"), (2, "shader_fma_float64")].map(
        |(position, name)| Flag {
            name,
            structure: vk::StructureType::from_raw(1_000_579_000),
            offset: size_of::<vk::BaseOutStructure<'_>>() + position * size_of::<vk::Bool32>(),
            source: Source::Extensions(&["VK_KHR_shader_fma"]),
        },
    )
}

/// These define what a stray access gives.
pub const ROBUST: [Flag; 4] = [
    flag!(1.0 robust_buffer_access),
    flag!(1.3 robust_image_access),
    flag!((PhysicalDeviceRobustness2FeaturesEXT "VK_EXT_robustness2") robust_buffer_access2),
    flag!((PhysicalDeviceRobustness2FeaturesEXT "VK_EXT_robustness2") robust_image_access2),
];
pub const READ_WITHOUT_FORMAT: Flag = flag!(1.0 shader_storage_image_read_without_format);
pub const WRITE_WITHOUT_FORMAT: Flag = flag!(1.0 shader_storage_image_write_without_format);
pub const SCALAR_LAYOUT: Flag = flag!(1.2 scalar_block_layout);
pub const SUBGROUP_SIZE_CONTROL: Flag = flag!(1.3 subgroup_size_control);
pub const FULL_SUBGROUPS: Flag = flag!(1.3 compute_full_subgroups);
pub const MIRROR_CLAMP: Flag = flag!(1.2 sampler_mirror_clamp_to_edge);
pub const SUBGROUP_EXTENDED_TYPES: Flag = flag!(1.2 shader_subgroup_extended_types);
pub const ZEROED_WORKGROUP_MEMORY: Flag = flag!(1.3 shader_zero_initialize_workgroup_memory);
pub const CLOCKS: [Flag; 2] = [
    flag!((PhysicalDeviceShaderClockFeaturesKHR "VK_KHR_shader_clock") shader_subgroup_clock),
    flag!((PhysicalDeviceShaderClockFeaturesKHR "VK_KHR_shader_clock") shader_device_clock),
];
pub const FRAGMENT_STORES: Flag = flag!(1.0 fragment_stores_and_atomics);
pub const VERTEX_STORES: Flag = flag!(1.0 vertex_pipeline_stores_and_atomics);
pub const GEOMETRY: [Flag; 2] =
    [flag!(1.0 geometry_shader), flag!(1.0 shader_tessellation_and_geometry_point_size)];
pub const INDEPENDENT_BLEND: Flag = flag!(1.0 independent_blend);
pub const DEPTH_CLAMP: Flag = flag!(1.0 depth_clamp);
pub const ADDRESSES: Flag = flag!(1.2 buffer_device_address);
pub const ACCELERATION_STRUCTURES: Flag = flag!((PhysicalDeviceAccelerationStructureFeaturesKHR
    "VK_KHR_acceleration_structure" "VK_KHR_deferred_host_operations") acceleration_structure);

/// What every other device has, but one such as MoltenVK only if it says so and is asked.
#[rustfmt::skip]
pub mod portability {
    use super::*;

    pub const COMPARISON_SAMPLERS: Flag = flag!((PhysicalDevicePortabilitySubsetFeaturesKHR "VK_KHR_portability_subset") mutable_comparison_samplers);
    pub const LOD_BIAS: Flag = flag!((PhysicalDevicePortabilitySubsetFeaturesKHR "VK_KHR_portability_subset") sampler_mip_lod_bias);
    pub const MULTISAMPLED_ARRAYS: Flag = flag!((PhysicalDevicePortabilitySubsetFeaturesKHR "VK_KHR_portability_subset") multisample_array_image);
    pub const INTERPOLATION: Flag = flag!((PhysicalDevicePortabilitySubsetFeaturesKHR "VK_KHR_portability_subset") shader_sample_rate_interpolation_functions);
}

/// Their structures are enabled wherever they exist: those with features that are tied to no
/// capability or that other extensions need, robustness, and the portability subset, which must be.
pub const ALWAYS: [Flag; 10] = [
    ROBUST[0],
    ROBUST[1],
    ROBUST[2],
    ADDRESSES,
    SCALAR_LAYOUT,
    flag!(1.1 multiview),
    flag!(1.2 uniform_buffer_standard_layout),
    flag!(1.2 runtime_descriptor_array),
    flag!(1.3 maintenance4),
    portability::LOD_BIAS,
];

/// Features that conflict with robust access, change how the device works, or need others.
pub const NEVER: [Flag; 11] = [
    flag!((PhysicalDeviceMeshShaderFeaturesEXT "") multiview_mesh_shader),
    flag!((PhysicalDeviceMeshShaderFeaturesEXT "") primitive_fragment_shading_rate_mesh_shader),
    flag!(1.1 protected_memory),
    flag!(1.2 buffer_device_address_capture_replay),
    flag!(1.2 buffer_device_address_multi_device),
    flag!(1.2 descriptor_binding_uniform_buffer_update_after_bind),
    flag!(1.2 descriptor_binding_storage_buffer_update_after_bind),
    flag!(1.2 descriptor_binding_uniform_texel_buffer_update_after_bind),
    flag!(1.2 descriptor_binding_storage_texel_buffer_update_after_bind),
    flag!(1.3 descriptor_binding_inline_uniform_block_update_after_bind),
    flag!((PhysicalDeviceAccelerationStructureFeaturesKHR "") acceleration_structure_capture_replay),
];

/// A capability that needs only its extension needs `Nothing` here.
#[rustfmt::skip]
pub fn of_capability(capability: Capability) -> Need {
    use Capability::*;
    match capability {
        Matrix | Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer
        | ImageQuery | DerivativeControl | StorageImageExtendedFormats | DeviceGroup
        | ShaderNonUniform | StencilExportEXT | SubgroupBallotKHR | SubgroupVoteKHR | Groups
        | ImageReadWriteLodAMD | ImageGatherBiasLodAMD | FragmentMaskAMD | FragmentFullyCoveredEXT
        | SampleMaskPostDepthCoverage | ShaderViewportIndexLayerEXT => Need::Nothing,
        Geometry => any!(1.0 geometry_shader),
        Tessellation => any!(1.0 tessellation_shader),
        TessellationPointSize | GeometryPointSize => any!(1.0 shader_tessellation_and_geometry_point_size),
        Float64 => any!(1.0 shader_float64),
        Int64 => any!(1.0 shader_int64),
        Int16 => any!(1.0 shader_int16),
        ImageGatherExtended => any!(1.0 shader_image_gather_extended),
        StorageImageMultisample | ImageMSArray => any!(1.0 shader_storage_image_multisample),
        UniformBufferArrayDynamicIndexing => any!(1.0 shader_uniform_buffer_array_dynamic_indexing),
        SampledImageArrayDynamicIndexing => any!(1.0 shader_sampled_image_array_dynamic_indexing),
        StorageBufferArrayDynamicIndexing => any!(1.0 shader_storage_buffer_array_dynamic_indexing),
        StorageImageArrayDynamicIndexing => any!(1.0 shader_storage_image_array_dynamic_indexing),
        ClipDistance => any!(1.0 shader_clip_distance),
        CullDistance => any!(1.0 shader_cull_distance),
        ImageCubeArray | SampledCubeArray => any!(1.0 image_cube_array),
        SampleRateShading | InterpolationFunction => any!(1.0 sample_rate_shading),
        SparseResidency => any!(1.0 shader_resource_residency),
        MinLod => any!(1.0 shader_resource_min_lod),
        MultiViewport => any!(1.0 multi_viewport),
        StorageImageReadWithoutFormat => Need::Feature(vec![READ_WITHOUT_FORMAT]),
        StorageImageWriteWithoutFormat => Need::Feature(vec![WRITE_WITHOUT_FORMAT]),
        DrawParameters => any!(1.1 shader_draw_parameters),
        MultiView => any!(1.1 multiview),
        VariablePointersStorageBuffer => any!(1.1 variable_pointers_storage_buffer),
        VariablePointers => any!(1.1 variable_pointers),
        StorageBuffer16BitAccess => any!(1.1 storage_buffer16_bit_access),
        UniformAndStorageBuffer16BitAccess => any!(1.1 uniform_and_storage_buffer16_bit_access),
        StoragePushConstant16 => any!(1.1 storage_push_constant16),
        StorageInputOutput16 => any!(1.1 storage_input_output16),
        Float16 => any!(1.2 shader_float16),
        Int8 => any!(1.2 shader_int8),
        Int64Atomics => any!(1.2 shader_buffer_int64_atomics shader_shared_int64_atomics),
        StorageBuffer8BitAccess => any!(1.2 storage_buffer8_bit_access),
        UniformAndStorageBuffer8BitAccess => any!(1.2 uniform_and_storage_buffer8_bit_access),
        StoragePushConstant8 => any!(1.2 storage_push_constant8),
        ShaderViewportIndex => any!(1.2 shader_output_viewport_index),
        ShaderLayer => any!(1.2 shader_output_layer),
        RuntimeDescriptorArray => any!(1.2 runtime_descriptor_array),
        InputAttachmentArrayDynamicIndexing => any!(1.2 shader_input_attachment_array_dynamic_indexing),
        UniformTexelBufferArrayDynamicIndexing => any!(1.2 shader_uniform_texel_buffer_array_dynamic_indexing),
        StorageTexelBufferArrayDynamicIndexing => any!(1.2 shader_storage_texel_buffer_array_dynamic_indexing),
        UniformBufferArrayNonUniformIndexing => any!(1.2 shader_uniform_buffer_array_non_uniform_indexing),
        SampledImageArrayNonUniformIndexing => any!(1.2 shader_sampled_image_array_non_uniform_indexing),
        StorageBufferArrayNonUniformIndexing => any!(1.2 shader_storage_buffer_array_non_uniform_indexing),
        StorageImageArrayNonUniformIndexing => any!(1.2 shader_storage_image_array_non_uniform_indexing),
        InputAttachmentArrayNonUniformIndexing => any!(1.2 shader_input_attachment_array_non_uniform_indexing),
        UniformTexelBufferArrayNonUniformIndexing => any!(1.2 shader_uniform_texel_buffer_array_non_uniform_indexing),
        StorageTexelBufferArrayNonUniformIndexing => any!(1.2 shader_storage_texel_buffer_array_non_uniform_indexing),
        VulkanMemoryModel => any!(1.2 vulkan_memory_model),
        VulkanMemoryModelDeviceScope => any!(1.2 vulkan_memory_model_device_scope),
        PhysicalStorageBufferAddresses => any!(1.2 buffer_device_address),
        DemoteToHelperInvocation => any!(1.3 shader_demote_to_helper_invocation),
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => any!(1.3 shader_integer_dot_product),
        GroupNonUniform => Need::Subgroup(Subgroup::BASIC),
        GroupNonUniformVote => Need::Subgroup(Subgroup::VOTE),
        GroupNonUniformArithmetic => Need::Subgroup(Subgroup::ARITHMETIC),
        GroupNonUniformBallot => Need::Subgroup(Subgroup::BALLOT),
        GroupNonUniformShuffle => Need::Subgroup(Subgroup::SHUFFLE),
        GroupNonUniformShuffleRelative => Need::Subgroup(Subgroup::SHUFFLE_RELATIVE),
        GroupNonUniformClustered => Need::Subgroup(Subgroup::CLUSTERED),
        GroupNonUniformQuad => Need::Subgroup(Subgroup::QUAD),
        GroupNonUniformPartitionedEXT => Need::Subgroup(Subgroup::PARTITIONED_NV),
        DenormPreserve => any!(property shader_denorm_preserve_float32 shader_denorm_preserve_float16 shader_denorm_preserve_float64),
        DenormFlushToZero => any!(property shader_denorm_flush_to_zero_float32 shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float64),
        SignedZeroInfNanPreserve => any!(property shader_signed_zero_inf_nan_preserve_float32 shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float64),
        RoundingModeRTE => any!(property shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float64),
        RoundingModeRTZ => any!(property shader_rounding_mode_rtz_float32 shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float64),
        AtomicFloat32AddEXT => any!((PhysicalDeviceShaderAtomicFloatFeaturesEXT "VK_EXT_shader_atomic_float") shader_buffer_float32_atomic_add shader_shared_float32_atomic_add shader_image_float32_atomic_add),
        AtomicFloat64AddEXT => any!((PhysicalDeviceShaderAtomicFloatFeaturesEXT "VK_EXT_shader_atomic_float") shader_buffer_float64_atomic_add shader_shared_float64_atomic_add),
        AtomicFloat16AddEXT => any!((PhysicalDeviceShaderAtomicFloat2FeaturesEXT "VK_EXT_shader_atomic_float2" "VK_EXT_shader_atomic_float") shader_buffer_float16_atomic_add shader_shared_float16_atomic_add),
        AtomicFloat16MinMaxEXT => any!((PhysicalDeviceShaderAtomicFloat2FeaturesEXT "VK_EXT_shader_atomic_float2" "VK_EXT_shader_atomic_float") shader_buffer_float16_atomic_min_max shader_shared_float16_atomic_min_max),
        AtomicFloat32MinMaxEXT => any!((PhysicalDeviceShaderAtomicFloat2FeaturesEXT "VK_EXT_shader_atomic_float2" "VK_EXT_shader_atomic_float") shader_buffer_float32_atomic_min_max shader_shared_float32_atomic_min_max shader_image_float32_atomic_min_max),
        AtomicFloat64MinMaxEXT => any!((PhysicalDeviceShaderAtomicFloat2FeaturesEXT "VK_EXT_shader_atomic_float2" "VK_EXT_shader_atomic_float") shader_buffer_float64_atomic_min_max shader_shared_float64_atomic_min_max),
        Int64ImageEXT => any!((PhysicalDeviceShaderImageAtomicInt64FeaturesEXT "VK_EXT_shader_image_atomic_int64") shader_image_int64_atomics),
        ShaderClockKHR => any!((PhysicalDeviceShaderClockFeaturesKHR "VK_KHR_shader_clock") shader_subgroup_clock shader_device_clock),
        RayQueryKHR | RayTraversalPrimitiveCullingKHR => any!((PhysicalDeviceRayQueryFeaturesKHR "VK_KHR_ray_query" "VK_KHR_acceleration_structure" "VK_KHR_deferred_host_operations") ray_query),
        RayTracingKHR => any!((PhysicalDeviceRayTracingPipelineFeaturesKHR "VK_KHR_ray_tracing_pipeline" "VK_KHR_acceleration_structure" "VK_KHR_deferred_host_operations") ray_tracing_pipeline),
        MeshShadingEXT => any!((PhysicalDeviceMeshShaderFeaturesEXT "VK_EXT_mesh_shader") mesh_shader),
        FragmentShadingRateKHR => any!((PhysicalDeviceFragmentShadingRateFeaturesKHR "VK_KHR_fragment_shading_rate") pipeline_fragment_shading_rate),
        FragmentDensityEXT => any!((PhysicalDeviceFragmentDensityMapFeaturesEXT "VK_EXT_fragment_density_map") fragment_density_map),
        FragmentBarycentricKHR => any!((PhysicalDeviceFragmentShaderBarycentricFeaturesKHR "VK_KHR_fragment_shader_barycentric") fragment_shader_barycentric),
        FragmentShaderSampleInterlockEXT => any!((PhysicalDeviceFragmentShaderInterlockFeaturesEXT "VK_EXT_fragment_shader_interlock") fragment_shader_sample_interlock),
        FragmentShaderPixelInterlockEXT => any!((PhysicalDeviceFragmentShaderInterlockFeaturesEXT "VK_EXT_fragment_shader_interlock") fragment_shader_pixel_interlock),
        WorkgroupMemoryExplicitLayoutKHR => any!((PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR "VK_KHR_workgroup_memory_explicit_layout") workgroup_memory_explicit_layout),
        WorkgroupMemoryExplicitLayout8BitAccessKHR => any!((PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR "VK_KHR_workgroup_memory_explicit_layout") workgroup_memory_explicit_layout8_bit_access),
        WorkgroupMemoryExplicitLayout16BitAccessKHR => any!((PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR "VK_KHR_workgroup_memory_explicit_layout") workgroup_memory_explicit_layout16_bit_access),
        // The KHR extension took over the NV one's structure.
        ComputeDerivativeGroupQuadsKHR => Need::Feature(vec![
            flag!((PhysicalDeviceComputeShaderDerivativesFeaturesNV "VK_KHR_compute_shader_derivatives") compute_derivative_group_quads),
            flag!((PhysicalDeviceComputeShaderDerivativesFeaturesNV "VK_NV_compute_shader_derivatives") compute_derivative_group_quads),
        ]),
        ComputeDerivativeGroupLinearKHR => Need::Feature(vec![
            flag!((PhysicalDeviceComputeShaderDerivativesFeaturesNV "VK_KHR_compute_shader_derivatives") compute_derivative_group_linear),
            flag!((PhysicalDeviceComputeShaderDerivativesFeaturesNV "VK_NV_compute_shader_derivatives") compute_derivative_group_linear),
        ]),
        CooperativeMatrixKHR => any!((PhysicalDeviceCooperativeMatrixFeaturesKHR "VK_KHR_cooperative_matrix") cooperative_matrix),
        GroupNonUniformRotateKHR => any!((PhysicalDeviceShaderSubgroupRotateFeaturesKHR "VK_KHR_shader_subgroup_rotate") shader_subgroup_rotate),
        QuadControlKHR => any!((PhysicalDeviceShaderQuadControlFeaturesKHR "VK_KHR_shader_quad_control" "VK_KHR_shader_maximal_reconvergence") shader_quad_control),
        ExpectAssumeKHR => any!((PhysicalDeviceShaderExpectAssumeFeaturesKHR "VK_KHR_shader_expect_assume") shader_expect_assume),
        FloatControls2 => any!((PhysicalDeviceShaderFloatControls2FeaturesKHR "VK_KHR_shader_float_controls2") shader_float_controls2),
        RawAccessChainsNV => any!((PhysicalDeviceRawAccessChainsFeaturesNV "VK_NV_raw_access_chains") shader_raw_access_chains),
        ShaderSMBuiltinsNV => any!((PhysicalDeviceShaderSMBuiltinsFeaturesNV "VK_NV_shader_sm_builtins") shader_sm_builtins),
        IntegerFunctions2INTEL => any!((PhysicalDeviceShaderIntegerFunctions2FeaturesINTEL "VK_INTEL_shader_integer_functions2") shader_integer_functions2),
        ReplicatedCompositesEXT => sole_feature("shader_replicated_composites", 1_000_564_000, &["VK_EXT_shader_replicated_composites"]),
        UntypedPointersKHR => sole_feature("shader_untyped_pointers", 1_000_387_000, &["VK_KHR_shader_untyped_pointers"]),
        FMAKHR => Need::Feature(fused_multiply_add().into()),
        _ => Need::Unsupported,
    }
}

/// `bits` is the mode's first operand.
#[rustfmt::skip]
pub fn of_mode(mode: ExecutionMode, bits: u32) -> Need {
    use ExecutionMode::*;
    let by_width = |half, single, double| match bits { 16 => half, 32 => single, _ => double };
    match mode {
        LocalSizeId => any!(1.3 maintenance4),
        DenormPreserve => by_width(any!(property shader_denorm_preserve_float16), any!(property shader_denorm_preserve_float32), any!(property shader_denorm_preserve_float64)),
        DenormFlushToZero => by_width(any!(property shader_denorm_flush_to_zero_float16), any!(property shader_denorm_flush_to_zero_float32), any!(property shader_denorm_flush_to_zero_float64)),
        SignedZeroInfNanPreserve => by_width(any!(property shader_signed_zero_inf_nan_preserve_float16), any!(property shader_signed_zero_inf_nan_preserve_float32), any!(property shader_signed_zero_inf_nan_preserve_float64)),
        RoundingModeRTE => by_width(any!(property shader_rounding_mode_rte_float16), any!(property shader_rounding_mode_rte_float32), any!(property shader_rounding_mode_rte_float64)),
        RoundingModeRTZ => by_width(any!(property shader_rounding_mode_rtz_float16), any!(property shader_rounding_mode_rtz_float32), any!(property shader_rounding_mode_rtz_float64)),
        _ => Need::Nothing,
    }
}

#[derive(Clone, Copy)]
pub enum Atomic {
    Add,
    MinMax,
    /// A load, a store, an exchange, or any operation on integers.
    Other,
}

#[rustfmt::skip]
pub fn of_atomic(operation: Atomic, scalar: Scalar, class: StorageClass) -> Need {
    use StorageClass::{Image, Workgroup};
    macro_rules! float {
        ($field:ident) => { any!((PhysicalDeviceShaderAtomicFloatFeaturesEXT "VK_EXT_shader_atomic_float") $field) };
    }
    macro_rules! float2 {
        ($field:ident) => { any!((PhysicalDeviceShaderAtomicFloat2FeaturesEXT "VK_EXT_shader_atomic_float2" "VK_EXT_shader_atomic_float") $field) };
    }
    if scalar.kind != Kind::Float {
        return match (scalar.bits, class) {
            (64, Image) => of_capability(Capability::Int64ImageEXT),
            (64, Workgroup) => any!(1.2 shader_shared_int64_atomics),
            (64, _) => any!(1.2 shader_buffer_int64_atomics),
            _ => Need::Nothing,
        };
    }
    match (operation, scalar.bits, class) {
        (Atomic::Other, 16, Workgroup) => float2!(shader_shared_float16_atomics),
        (Atomic::Other, 16, _) => float2!(shader_buffer_float16_atomics),
        (Atomic::Other, 32, Image) => float!(shader_image_float32_atomics),
        (Atomic::Other, 32, Workgroup) => float!(shader_shared_float32_atomics),
        (Atomic::Other, 32, _) => float!(shader_buffer_float32_atomics),
        (Atomic::Other, 64, Workgroup) => float!(shader_shared_float64_atomics),
        (Atomic::Other, 64, _) => float!(shader_buffer_float64_atomics),
        (Atomic::Add, 16, Workgroup) => float2!(shader_shared_float16_atomic_add),
        (Atomic::Add, 16, _) => float2!(shader_buffer_float16_atomic_add),
        (Atomic::Add, 32, Image) => float!(shader_image_float32_atomic_add),
        (Atomic::Add, 32, Workgroup) => float!(shader_shared_float32_atomic_add),
        (Atomic::Add, 32, _) => float!(shader_buffer_float32_atomic_add),
        (Atomic::Add, 64, Workgroup) => float!(shader_shared_float64_atomic_add),
        (Atomic::Add, 64, _) => float!(shader_buffer_float64_atomic_add),
        (Atomic::MinMax, 16, Workgroup) => float2!(shader_shared_float16_atomic_min_max),
        (Atomic::MinMax, 16, _) => float2!(shader_buffer_float16_atomic_min_max),
        (Atomic::MinMax, 32, Image) => float2!(shader_image_float32_atomic_min_max),
        (Atomic::MinMax, 32, Workgroup) => float2!(shader_shared_float32_atomic_min_max),
        (Atomic::MinMax, 32, _) => float2!(shader_buffer_float32_atomic_min_max),
        (Atomic::MinMax, 64, Workgroup) => float2!(shader_shared_float64_atomic_min_max),
        (Atomic::MinMax, 64, _) => float2!(shader_buffer_float64_atomic_min_max),
        _ => Need::Unsupported,
    }
}

/// The feature of an extension that has no capability of its own.
#[rustfmt::skip]
pub fn of_extension(name: &str) -> Need {
    match name {
        "SPV_KHR_terminate_invocation" => any!(1.3 shader_terminate_invocation),
        "SPV_KHR_maximal_reconvergence" => any!((PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR "VK_KHR_shader_maximal_reconvergence") shader_maximal_reconvergence),
        "SPV_KHR_subgroup_uniform_control_flow" => any!((PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR "VK_KHR_shader_subgroup_uniform_control_flow") shader_subgroup_uniform_control_flow),
        "SPV_KHR_relaxed_extended_instruction" => sole_feature("shader_relaxed_extended_instruction", 1_000_558_000, &["VK_KHR_shader_relaxed_extended_instruction"]),
        _ => Need::Nothing,
    }
}

/// The version of Vulkan from which an extension is allowed as it stands.
pub fn core_since(extension: &str) -> Option<u32> {
    Some(match extension.strip_prefix("SPV_")? {
        "KHR_variable_pointers"
        | "KHR_shader_draw_parameters"
        | "KHR_16bit_storage"
        | "KHR_multiview"
        | "KHR_storage_buffer_storage_class"
        | "KHR_device_group" => vk::API_VERSION_1_1,
        "KHR_8bit_storage"
        | "KHR_float_controls"
        | "KHR_vulkan_memory_model"
        | "KHR_physical_storage_buffer"
        | "EXT_physical_storage_buffer"
        | "EXT_descriptor_indexing"
        | "KHR_no_integer_wrap_decoration" => vk::API_VERSION_1_2,
        "KHR_non_semantic_info"
        | "KHR_terminate_invocation"
        | "KHR_integer_dot_product"
        | "EXT_demote_to_helper_invocation" => vk::API_VERSION_1_3,
        _ => return None,
    })
}

/// The Vulkan extensions that may allow a SPIR-V extension. Most follow one of two patterns.
pub fn vulkan_names(extension: &str) -> Vec<String> {
    let name = match extension.trim_start_matches("SPV_") {
        "KHR_physical_storage_buffer" => "KHR_buffer_device_address",
        "KHR_non_semantic_info" => "KHR_shader_non_semantic_info",
        "KHR_float_controls" => "KHR_shader_float_controls",
        "KHR_post_depth_coverage" => "EXT_post_depth_coverage",
        "KHR_shader_ballot" => "EXT_shader_subgroup_ballot",
        "KHR_subgroup_vote" => "EXT_shader_subgroup_vote",
        "KHR_ray_tracing" => "KHR_ray_tracing_pipeline",
        "EXT_fragment_invocation_density" => "EXT_fragment_density_map",
        "EXT_fragment_fully_covered" => "EXT_conservative_rasterization",
        "EXT_shader_image_int64" => "EXT_shader_image_atomic_int64",
        "EXT_shader_atomic_float_add" => "EXT_shader_atomic_float",
        "EXT_shader_atomic_float_min_max" | "EXT_shader_atomic_float16_add" => {
            "EXT_shader_atomic_float2"
        }
        "INTEL_shader_integer_functions" => "INTEL_shader_integer_functions2",
        same => same,
    };
    vec![format!("VK_{name}"), format!("VK_{}", name.replacen('_', "_shader_", 1))]
}
