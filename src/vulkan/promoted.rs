//! Where a device keeps the features of Vulkan 1.2 and 1.3 if it is older than they are.

use std::mem::offset_of;

use ash::vk::{self, TaggedStructure};

use super::requirements::{Flag, Source};

macro_rules! structures {
    ($($structure:ident $extensions:tt { $($field:ident)+ })+) => {
        &[$($(Flag {
            name: stringify!($field),
            structure: vk::$structure::STRUCTURE_TYPE,
            offset: offset_of!(vk::$structure<'_>, $field),
            source: Source::Extensions(&$extensions),
        }),+),+]
    };
}

/// The structures that need no extension are part of Vulkan 1.1.
#[rustfmt::skip]
const FLAGS: &[Flag] = structures! {
    PhysicalDevice16BitStorageFeatures [] {
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        storage_input_output16
    }
    PhysicalDeviceMultiviewFeatures [] { multiview }
    PhysicalDeviceVariablePointersFeatures [] { variable_pointers_storage_buffer variable_pointers }
    PhysicalDeviceShaderDrawParametersFeatures [] { shader_draw_parameters }
    PhysicalDevice8BitStorageFeatures ["VK_KHR_8bit_storage"] {
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
    }
    PhysicalDeviceShaderFloat16Int8Features ["VK_KHR_shader_float16_int8"] { shader_float16 shader_int8 }
    PhysicalDeviceShaderAtomicInt64Features ["VK_KHR_shader_atomic_int64"] {
        shader_buffer_int64_atomics shader_shared_int64_atomics
    }
    PhysicalDeviceDescriptorIndexingFeatures ["VK_EXT_descriptor_indexing"] {
        runtime_descriptor_array
        shader_input_attachment_array_dynamic_indexing
        shader_uniform_texel_buffer_array_dynamic_indexing
        shader_storage_texel_buffer_array_dynamic_indexing
        shader_uniform_buffer_array_non_uniform_indexing
        shader_sampled_image_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing
        shader_storage_image_array_non_uniform_indexing
        shader_input_attachment_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing
        shader_storage_texel_buffer_array_non_uniform_indexing
        descriptor_binding_uniform_buffer_update_after_bind
        descriptor_binding_storage_buffer_update_after_bind
        descriptor_binding_uniform_texel_buffer_update_after_bind
        descriptor_binding_storage_texel_buffer_update_after_bind
    }
    PhysicalDeviceScalarBlockLayoutFeatures ["VK_EXT_scalar_block_layout"] { scalar_block_layout }
    PhysicalDeviceUniformBufferStandardLayoutFeatures ["VK_KHR_uniform_buffer_standard_layout"] {
        uniform_buffer_standard_layout
    }
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures ["VK_KHR_shader_subgroup_extended_types"] {
        shader_subgroup_extended_types
    }
    PhysicalDeviceBufferDeviceAddressFeatures ["VK_KHR_buffer_device_address"] {
        buffer_device_address buffer_device_address_capture_replay buffer_device_address_multi_device
    }
    PhysicalDeviceVulkanMemoryModelFeatures ["VK_KHR_vulkan_memory_model"] {
        vulkan_memory_model vulkan_memory_model_device_scope
    }
    PhysicalDeviceFloatControlsProperties ["VK_KHR_shader_float_controls"] {
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
        shader_denorm_flush_to_zero_float64
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
        shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32 shader_rounding_mode_rtz_float64
    }
    PhysicalDeviceImageRobustnessFeatures ["VK_EXT_image_robustness"] { robust_image_access }
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures ["VK_EXT_shader_demote_to_helper_invocation"] {
        shader_demote_to_helper_invocation
    }
    PhysicalDeviceShaderTerminateInvocationFeatures ["VK_KHR_shader_terminate_invocation"] {
        shader_terminate_invocation
    }
    PhysicalDeviceShaderIntegerDotProductFeatures ["VK_KHR_shader_integer_dot_product"] {
        shader_integer_dot_product
    }
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures ["VK_KHR_zero_initialize_workgroup_memory"] {
        shader_zero_initialize_workgroup_memory
    }
    PhysicalDeviceSubgroupSizeControlFeatures ["VK_EXT_subgroup_size_control"] {
        subgroup_size_control compute_full_subgroups
    }
    PhysicalDeviceMaintenance4Features ["VK_KHR_maintenance4"] { maintenance4 }
};

impl Flag {
    /// The same flag, in the structure that holds it on a device of some version. A device must not
    /// be given both the structure of a version and one that it took over.
    pub fn for_version(self, version: u32) -> Self {
        match self.source {
            Source::Version(since) if version < since => {
                FLAGS.iter().copied().find(|earlier| earlier.name == self.name).unwrap_or(self)
            }
            _ => self,
        }
    }
}
