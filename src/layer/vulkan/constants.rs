//! Vulkan's numbers, each checked against ash.

macro_rules! constants {
    ($($module:ident $ash:ident $type:ty { $($name:ident = $value:literal,)* })*) => {
        $(pub mod $module { $(pub const $name: $type = $value;)* })*

        #[test]
        fn constants_are_ash_s() {
            $($(
                let theirs = ash::vk::$ash::$name.as_raw();
                assert_eq!(i64::from($module::$name), i64::from(theirs), stringify!($name));
            )*)*
        }
    };
}

constants! {
    status Result i32 {
        SUCCESS = 0,
        INCOMPLETE = 5,
        ERROR_INITIALIZATION_FAILED = -3,
        ERROR_EXTENSION_NOT_PRESENT = -7,
        OPERATION_NOT_DEFERRED_KHR = 1_000_268_003,
        PIPELINE_COMPILE_REQUIRED = 1_000_297_000,
        INCOMPATIBLE_SHADER_BINARY_EXT = 1_000_482_000,
    }
    structure StructureType u32 {
        LOADER_INSTANCE_CREATE_INFO = 47,
        LOADER_DEVICE_CREATE_INFO = 48,
        PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT = 1_000_462_002,
    }
    pipeline_flag PipelineCreateFlags u32 { DISABLE_OPTIMIZATION = 1, EARLY_RETURN_ON_FAILURE = 0x200, }
    stage_flag PipelineShaderStageCreateFlags u32 { ALLOW_VARYING_SUBGROUP_SIZE = 1, }
    object_flag ShaderCreateFlagsEXT u32 { ALLOW_VARYING_SUBGROUP_SIZE = 2, }
    code_type ShaderCodeTypeEXT u32 { SPIRV = 1, }
    rendering_flag RenderingFlags u32 { SUSPENDING = 2, RESUMING = 4, }
    command_level CommandBufferLevel u32 { SECONDARY = 1, }
    queue_flag QueueFlags u32 { GRAPHICS = 1, }
    sharing SharingMode u32 { CONCURRENT = 1, }
    allocation_flag MemoryAllocateFlags u32 { DEVICE_ADDRESS = 2, }
    external_memory ExternalMemoryHandleTypeFlags u32 { HOST_ALLOCATION_EXT = 0x80, }
    device_type PhysicalDeviceType u32 { CPU = 4, }
    reduction SamplerReductionMode u32 { WEIGHTED_AVERAGE = 0, }
    object ObjectType u32 {
        COMMAND_BUFFER = 6,
        SHADER_MODULE = 15,
        RENDER_PASS = 18,
        PIPELINE = 19,
        SHADER_EXT = 1_000_482_000,
    }
    buffer_flag BufferCreateFlags u32 { SPARSE_BINDING = 1, PROTECTED = 8, }
    buffer_usage BufferUsageFlags u32 {
        TRANSFER_SRC = 1,
        TRANSFER_DST = 2,
        STORAGE_BUFFER = 0x20,
        SHADER_DEVICE_ADDRESS = 0x20000,
    }
    image_flag ImageCreateFlags u32 { SPARSE_BINDING = 1, DISJOINT = 0x200, PROTECTED = 0x800, }
    image_usage ImageUsageFlags u32 { TRANSFER_SRC = 1, SAMPLED = 4, STORAGE = 8, }
    tiling ImageTiling u32 { LINEAR = 1, }
    layout ImageLayout u32 {
        GENERAL = 1,
        TRANSFER_SRC_OPTIMAL = 6,
        PRESENT_SRC_KHR = 1_000_001_002,
    }
    memory MemoryPropertyFlags u32 { HOST_VISIBLE = 2, HOST_COHERENT = 4, HOST_CACHED = 8, }
    access AccessFlags u32 { HOST_READ = 0x2000, MEMORY_READ = 0x8000, MEMORY_WRITE = 0x10000, }
    pipeline_stage PipelineStageFlags u32 { HOST = 0x4000, ALL_COMMANDS = 0x10000, }
    binding_flag DescriptorBindingFlags u32 { UPDATE_AFTER_BIND = 1, PARTIALLY_BOUND = 4, }
    descriptor DescriptorType u32 {
        SAMPLER = 0,
        COMBINED_IMAGE_SAMPLER = 1,
        SAMPLED_IMAGE = 2,
        STORAGE_IMAGE = 3,
        UNIFORM_TEXEL_BUFFER = 4,
        STORAGE_TEXEL_BUFFER = 5,
        UNIFORM_BUFFER = 6,
        STORAGE_BUFFER = 7,
        UNIFORM_BUFFER_DYNAMIC = 8,
        STORAGE_BUFFER_DYNAMIC = 9,
        INLINE_UNIFORM_BLOCK = 1_000_138_000,
    }
}

/// VK_KHR_pipeline_binary is newer than ash.
pub const PIPELINE_BINARY_EXTENSION: &std::ffi::CStr = c"VK_KHR_pipeline_binary";
pub const PIPELINE_BINARY_FEATURES: u32 = 1_000_483_000;
