//! The structures that the layer reads or writes, under ash's names and checked against it.

use std::ffi::c_char;

use super::abi::{Chained, Handle, Opaque};

/// `= NUMBER` gives a structure its `s_type` and `p_next`.
macro_rules! structures {
    ($($name:ident $(= $s_type:literal)? { $($field:ident: $type:ty),* })*) => {
        $(structures!(@declare $name $(= $s_type)? { $($field: $type),* });)*

        #[test]
        #[allow(deprecated)]
        fn layouts_are_ash_s() {
            use std::mem::offset_of;
            $({
                use ash::vk::$name as Theirs;
                assert_eq!(size_of::<$name>(), size_of::<Theirs>(), stringify!($name));
                $(assert_eq!($s_type, Theirs::default().s_type.as_raw(), stringify!($name));)?
                $(
                    let ours = (offset_of!($name, $field), size_of::<$type>());
                    let theirs = (offset_of!(Theirs, $field), size_of_val(&Theirs::default().$field));
                    assert_eq!(ours, theirs, stringify!($name.$field));
                )*
            })*
        }
    };
    (@declare $name:ident = $s_type:literal { $($field:ident: $type:ty),* }) => {
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name { pub s_type: u32, pub p_next: Opaque, $(pub $field: $type),* }

        impl Chained for $name {
            const TYPE: u32 = $s_type;
        }

        impl Default for $name {
            fn default() -> Self {
                // Every field is a number or a raw pointer.
                Self { s_type: $s_type, ..unsafe { std::mem::zeroed() } }
            }
        }
    };
    (@declare $name:ident { $($field:ident: $type:ty),* }) => {
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name { $(pub $field: $type),* }

        impl Default for $name {
            fn default() -> Self {
                unsafe { std::mem::zeroed() }
            }
        }
    };
}

/// `VkPhysicalDeviceFeatures`, with names for only those that the layer reads or sets.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CoreFeatures {
    pub robust_buffer_access: u32,
    before_stores: [u32; 24],
    pub vertex_pipeline_stores_and_atomics: u32,
    pub fragment_stores_and_atomics: u32,
    after_stores: [u32; 28],
}

#[test]
fn core_features_are_ash_s() {
    use std::mem::offset_of;
    type Theirs = ash::vk::PhysicalDeviceFeatures;
    assert_eq!(size_of::<CoreFeatures>(), size_of::<Theirs>());
    assert_eq!(
        offset_of!(CoreFeatures, vertex_pipeline_stores_and_atomics),
        offset_of!(Theirs, vertex_pipeline_stores_and_atomics)
    );
}

structures! {
    // Instances and devices
    ApplicationInfo = 0 {
        p_application_name: Opaque, application_version: u32, p_engine_name: Opaque,
        engine_version: u32, api_version: u32
    }
    InstanceCreateInfo = 1 {
        flags: u32, p_application_info: *const ApplicationInfo, enabled_layer_count: u32,
        pp_enabled_layer_names: Opaque, enabled_extension_count: u32,
        pp_enabled_extension_names: Opaque
    }
    DeviceQueueCreateInfo = 2 {
        flags: u32, queue_family_index: u32, queue_count: u32, p_queue_priorities: Opaque
    }
    QueueFamilyProperties {
        queue_flags: u32, queue_count: u32, timestamp_valid_bits: u32,
        min_image_transfer_granularity: [u32; 3]
    }
    DeviceCreateInfo = 3 {
        flags: u32, queue_create_info_count: u32,
        p_queue_create_infos: *const DeviceQueueCreateInfo, enabled_layer_count: u32,
        pp_enabled_layer_names: Opaque, enabled_extension_count: u32,
        pp_enabled_extension_names: *const *const c_char, p_enabled_features: *const CoreFeatures
    }
    PhysicalDeviceFeatures2 = 1_000_059_000 { features: CoreFeatures }
    PhysicalDeviceBufferDeviceAddressFeatures = 1_000_257_000 {
        buffer_device_address: u32, buffer_device_address_capture_replay: u32,
        buffer_device_address_multi_device: u32
    }
    PhysicalDeviceRobustness2FeaturesEXT = 1_000_286_000 {
        robust_buffer_access2: u32, robust_image_access2: u32, null_descriptor: u32
    }
    PhysicalDeviceImageRobustnessFeatures = 1_000_335_000 { robust_image_access: u32 }
    PhysicalDevicePipelineRobustnessFeaturesEXT = 1_000_068_001 { pipeline_robustness: u32 }
    PhysicalDeviceVulkan13Features = 53 {
        robust_image_access: u32, inline_uniform_block: u32,
        descriptor_binding_inline_uniform_block_update_after_bind: u32,
        pipeline_creation_cache_control: u32, private_data: u32,
        shader_demote_to_helper_invocation: u32, shader_terminate_invocation: u32,
        subgroup_size_control: u32, compute_full_subgroups: u32, synchronization2: u32,
        texture_compression_astc_hdr: u32, shader_zero_initialize_workgroup_memory: u32,
        dynamic_rendering: u32, shader_integer_dot_product: u32, maintenance4: u32
    }
    PhysicalDeviceVulkan12Features = 51 {
        sampler_mirror_clamp_to_edge: u32, draw_indirect_count: u32,
        storage_buffer8_bit_access: u32, uniform_and_storage_buffer8_bit_access: u32,
        storage_push_constant8: u32, shader_buffer_int64_atomics: u32,
        shader_shared_int64_atomics: u32, shader_float16: u32, shader_int8: u32,
        descriptor_indexing: u32, shader_input_attachment_array_dynamic_indexing: u32,
        shader_uniform_texel_buffer_array_dynamic_indexing: u32,
        shader_storage_texel_buffer_array_dynamic_indexing: u32,
        shader_uniform_buffer_array_non_uniform_indexing: u32,
        shader_sampled_image_array_non_uniform_indexing: u32,
        shader_storage_buffer_array_non_uniform_indexing: u32,
        shader_storage_image_array_non_uniform_indexing: u32,
        shader_input_attachment_array_non_uniform_indexing: u32,
        shader_uniform_texel_buffer_array_non_uniform_indexing: u32,
        shader_storage_texel_buffer_array_non_uniform_indexing: u32,
        descriptor_binding_uniform_buffer_update_after_bind: u32,
        descriptor_binding_sampled_image_update_after_bind: u32,
        descriptor_binding_storage_image_update_after_bind: u32,
        descriptor_binding_storage_buffer_update_after_bind: u32,
        descriptor_binding_uniform_texel_buffer_update_after_bind: u32,
        descriptor_binding_storage_texel_buffer_update_after_bind: u32,
        descriptor_binding_update_unused_while_pending: u32,
        descriptor_binding_partially_bound: u32, descriptor_binding_variable_descriptor_count: u32,
        runtime_descriptor_array: u32, sampler_filter_minmax: u32, scalar_block_layout: u32,
        imageless_framebuffer: u32, uniform_buffer_standard_layout: u32,
        shader_subgroup_extended_types: u32, separate_depth_stencil_layouts: u32,
        host_query_reset: u32, timeline_semaphore: u32, buffer_device_address: u32,
        buffer_device_address_capture_replay: u32, buffer_device_address_multi_device: u32,
        vulkan_memory_model: u32, vulkan_memory_model_device_scope: u32,
        vulkan_memory_model_availability_visibility_chains: u32, shader_output_viewport_index: u32,
        shader_output_layer: u32, subgroup_broadcast_dynamic_id: u32
    }
    PhysicalDeviceImagelessFramebufferFeatures = 1_000_108_000 { imageless_framebuffer: u32 }
    PhysicalDeviceSeparateDepthStencilLayoutsFeatures = 1_000_241_000 {
        separate_depth_stencil_layouts: u32
    }
    DeviceQueueInfo2 = 1_000_145_003 { flags: u32, queue_family_index: u32, queue_index: u32 }
    ExtensionProperties { extension_name: [c_char; 256], spec_version: u32 }
    PhysicalDeviceProperties {
        api_version: u32, driver_version: u32, vendor_id: u32, device_id: u32, device_type: u32,
        device_name: [c_char; 256], pipeline_cache_uuid: [u8; 16], limits: [u64; 63],
        sparse_properties: [u32; 5]
    }
    PhysicalDeviceProperties2 = 1_000_059_001 { properties: PhysicalDeviceProperties }
    PhysicalDeviceSubgroupSizeControlProperties = 1_000_225_000 {
        min_subgroup_size: u32, max_subgroup_size: u32, max_compute_workgroup_subgroups: u32,
        required_subgroup_size_stages: u32
    }
    PhysicalDeviceSubgroupSizeControlFeatures = 1_000_225_002 {
        subgroup_size_control: u32, compute_full_subgroups: u32
    }
    MemoryType { property_flags: u32, heap_index: u32 }
    PhysicalDeviceMemoryProperties {
        memory_type_count: u32, memory_types: [MemoryType; 32], memory_heap_count: u32,
        memory_heaps: [[u64; 2]; 16]
    }

    // Shaders
    ShaderModuleCreateInfo = 16 { flags: u32, code_size: usize, p_code: *const u8 }
    SpecializationMapEntry { constant_id: u32, offset: u32, size: usize }
    SpecializationInfo {
        map_entry_count: u32, p_map_entries: *const SpecializationMapEntry, data_size: usize,
        p_data: *const u8
    }
    PipelineShaderStageCreateInfo = 18 {
        flags: u32, stage: u32, module: u64, p_name: *const c_char,
        p_specialization_info: *const SpecializationInfo
    }
    PipelineShaderStageRequiredSubgroupSizeCreateInfo = 1_000_225_001 {
        required_subgroup_size: u32
    }
    ShaderCreateInfoEXT = 1_000_482_002 {
        flags: u32, stage: u32, next_stage: u32, code_type: u32, code_size: usize,
        p_code: *const u8, p_name: *const c_char, set_layout_count: u32, p_set_layouts: Opaque,
        push_constant_range_count: u32, p_push_constant_ranges: Opaque,
        p_specialization_info: *const SpecializationInfo
    }

    // Pipelines
    ComputePipelineCreateInfo = 29 {
        flags: u32, stage: PipelineShaderStageCreateInfo, layout: u64, base_pipeline_handle: u64,
        base_pipeline_index: i32
    }
    GraphicsPipelineCreateInfo = 28 {
        flags: u32, stage_count: u32, p_stages: *const PipelineShaderStageCreateInfo,
        p_vertex_input_state: Opaque, p_input_assembly_state: Opaque,
        p_tessellation_state: Opaque, p_viewport_state: Opaque, p_rasterization_state: Opaque,
        p_multisample_state: Opaque, p_depth_stencil_state: Opaque, p_color_blend_state: Opaque,
        p_dynamic_state: Opaque, layout: u64, render_pass: u64,
        subpass: u32, base_pipeline_handle: u64, base_pipeline_index: i32
    }
    RayTracingPipelineCreateInfoKHR = 1_000_150_015 {
        flags: u32, stage_count: u32, p_stages: *const PipelineShaderStageCreateInfo,
        group_count: u32, p_groups: Opaque, max_pipeline_ray_recursion_depth: u32,
        p_library_info: *const PipelineLibraryCreateInfoKHR, p_library_interface: Opaque,
        p_dynamic_state: Opaque, layout: u64, base_pipeline_handle: u64, base_pipeline_index: i32
    }
    PipelineCreateFlags2CreateInfoKHR = 1_000_470_005 { flags: u64 }
    PipelineLibraryCreateInfoKHR = 1_000_290_000 { library_count: u32, p_libraries: *const u64 }

    // Resources
    BufferCreateInfo = 12 {
        flags: u32, size: u64, usage: u32, sharing_mode: u32, queue_family_index_count: u32,
        p_queue_family_indices: *const u32
    }
    DeviceBufferMemoryRequirements = 1_000_413_002 { p_create_info: *const BufferCreateInfo }
    DeviceImageMemoryRequirements = 1_000_413_003 {
        p_create_info: *const ImageCreateInfo, plane_aspect: u32
    }
    BufferUsageFlags2CreateInfoKHR = 1_000_470_006 { usage: u64 }
    BufferViewCreateInfo = 13 { flags: u32, buffer: u64, format: u32, offset: u64, range: u64 }
    BindBufferMemoryInfo = 1_000_157_000 { buffer: u64, memory: u64, memory_offset: u64 }
    BufferDeviceAddressInfo = 1_000_244_001 { buffer: u64 }
    ImageCreateInfo = 14 {
        flags: u32, image_type: u32, format: u32, extent: [u32; 3], mip_levels: u32,
        array_layers: u32, samples: u32, tiling: u32, usage: u32, sharing_mode: u32,
        queue_family_index_count: u32, p_queue_family_indices: Opaque, initial_layout: u32
    }
    ImageStencilUsageCreateInfo = 1_000_246_000 { stencil_usage: u32 }
    ImageViewUsageCreateInfo = 1_000_117_002 { usage: u32 }
    ImageSubresourceRange {
        aspect_mask: u32, base_mip_level: u32, level_count: u32, base_array_layer: u32,
        layer_count: u32
    }
    ImageViewCreateInfo = 15 {
        flags: u32, image: u64, view_type: u32, format: u32, components: [u32; 4],
        subresource_range: ImageSubresourceRange
    }
    SamplerCreateInfo = 31 {
        flags: u32, mag_filter: u32, min_filter: u32, mipmap_mode: u32, address_mode_u: u32,
        address_mode_v: u32, address_mode_w: u32, mip_lod_bias: f32, anisotropy_enable: u32,
        max_anisotropy: f32, compare_enable: u32, compare_op: u32, min_lod: f32, max_lod: f32,
        border_color: u32, unnormalized_coordinates: u32
    }
    SamplerReductionModeCreateInfo = 1_000_130_001 { reduction_mode: u32 }

    // Descriptors
    DescriptorSetLayoutBinding {
        binding: u32, descriptor_type: u32, descriptor_count: u32, stage_flags: u32,
        p_immutable_samplers: *const u64
    }
    DescriptorSetLayoutCreateInfo = 32 {
        flags: u32, binding_count: u32, p_bindings: *const DescriptorSetLayoutBinding
    }
    DescriptorSetLayoutBindingFlagsCreateInfo = 1_000_161_000 {
        binding_count: u32, p_binding_flags: *const u32
    }
    PipelineLayoutCreateInfo = 30 {
        flags: u32, set_layout_count: u32, p_set_layouts: *const u64,
        push_constant_range_count: u32, p_push_constant_ranges: Opaque
    }
    DescriptorSetAllocateInfo = 34 {
        descriptor_pool: u64, descriptor_set_count: u32, p_set_layouts: *const u64
    }
    DescriptorImageInfo { sampler: u64, image_view: u64, image_layout: u32 }
    DescriptorBufferInfo { buffer: u64, offset: u64, range: u64 }
    WriteDescriptorSet = 35 {
        dst_set: u64, dst_binding: u32, dst_array_element: u32, descriptor_count: u32,
        descriptor_type: u32, p_image_info: *const u8, p_buffer_info: *const u8,
        p_texel_buffer_view: *const u8
    }
    WriteDescriptorSetInlineUniformBlock = 1_000_138_002 { data_size: u32, p_data: *const u8 }
    CopyDescriptorSet = 36 {
        src_set: u64, src_binding: u32, src_array_element: u32, dst_set: u64, dst_binding: u32,
        dst_array_element: u32, descriptor_count: u32
    }
    DescriptorUpdateTemplateEntry {
        dst_binding: u32, dst_array_element: u32, descriptor_count: u32, descriptor_type: u32,
        offset: usize, stride: usize
    }
    DescriptorUpdateTemplateCreateInfo = 1_000_085_000 {
        flags: u32, descriptor_update_entry_count: u32,
        p_descriptor_update_entries: *const DescriptorUpdateTemplateEntry, template_type: u32,
        descriptor_set_layout: u64, pipeline_bind_point: u32, pipeline_layout: u64, set: u32
    }
    BindDescriptorSetsInfoKHR = 1_000_545_003 {
        stage_flags: u32, layout: u64, first_set: u32, descriptor_set_count: u32,
        p_descriptor_sets: *const u64, dynamic_offset_count: u32, p_dynamic_offsets: *const u32
    }
    PushConstantsInfoKHR = 1_000_545_004 {
        layout: u64, stage_flags: u32, offset: u32, size: u32, p_values: *const u8
    }
    PushDescriptorSetInfoKHR = 1_000_545_005 {
        stage_flags: u32, layout: u64, set: u32, descriptor_write_count: u32,
        p_descriptor_writes: *const WriteDescriptorSet
    }
    PushDescriptorSetWithTemplateInfoKHR = 1_000_545_006 {
        descriptor_update_template: u64, layout: u64, set: u32, p_data: *const u8
    }
    SetDescriptorBufferOffsetsInfoEXT = 1_000_545_007 {
        stage_flags: u32, layout: u64, first_set: u32, set_count: u32, p_buffer_indices: Opaque,
        p_offsets: Opaque
    }

    // Names
    DebugUtilsObjectNameInfoEXT = 1_000_128_000 {
        object_type: u32, object_handle: u64, p_object_name: *const c_char
    }
    DebugUtilsLabelEXT = 1_000_128_002 { p_label_name: *const c_char, color: [f32; 4] }

    // Render passes
    RenderPassBeginInfo = 43 {
        render_pass: u64, framebuffer: u64, render_area: [u32; 4], clear_value_count: u32,
        p_clear_values: Opaque
    }
    RenderingInfo = 1_000_044_000 {
        flags: u32, render_area: [u32; 4], layer_count: u32, view_mask: u32,
        color_attachment_count: u32, p_color_attachments: Opaque, p_depth_attachment: Opaque,
        p_stencil_attachment: Opaque
    }

    // Copying
    MemoryRequirements { size: u64, alignment: u64, memory_type_bits: u32 }
    MemoryAllocateInfo = 5 { allocation_size: u64, memory_type_index: u32 }
    MemoryAllocateFlagsInfo = 1_000_060_000 { flags: u32, device_mask: u32 }
    ImportMemoryHostPointerInfoEXT = 1_000_178_000 { handle_type: u32, p_host_pointer: usize }
    ExternalMemoryBufferCreateInfo = 1_000_072_000 { handle_types: u32 }
    MemoryBarrier = 46 { src_access_mask: u32, dst_access_mask: u32 }
    ImageMemoryBarrier = 45 {
        src_access_mask: u32, dst_access_mask: u32, old_layout: u32, new_layout: u32,
        src_queue_family_index: u32, dst_queue_family_index: u32, image: u64,
        subresource_range: ImageSubresourceRange
    }
    BufferCopy { src_offset: u64, dst_offset: u64, size: u64 }
    ImageSubresourceLayers {
        aspect_mask: u32, mip_level: u32, base_array_layer: u32, layer_count: u32
    }
    BufferImageCopy {
        buffer_offset: u64, buffer_row_length: u32, buffer_image_height: u32,
        image_subresource: ImageSubresourceLayers, image_offset: [i32; 3], image_extent: [u32; 3]
    }

    // Frames
    SwapchainCreateInfoKHR = 1_000_001_000 {
        flags: u32, surface: u64, min_image_count: u32, image_format: u32, image_color_space: u32,
        image_extent: [u32; 2], image_array_layers: u32, image_usage: u32,
        image_sharing_mode: u32, queue_family_index_count: u32, p_queue_family_indices: Opaque,
        pre_transform: u32, composite_alpha: u32, present_mode: u32, clipped: u32,
        old_swapchain: u64
    }
    SurfaceCapabilitiesKHR {
        min_image_count: u32, max_image_count: u32, current_extent: [u32; 2],
        min_image_extent: [u32; 2], max_image_extent: [u32; 2], max_image_array_layers: u32,
        supported_transforms: u32, current_transform: u32, supported_composite_alpha: u32,
        supported_usage_flags: u32
    }
    PresentInfoKHR = 1_000_001_001 {
        wait_semaphore_count: u32, p_wait_semaphores: *const u64, swapchain_count: u32,
        p_swapchains: *const u64, p_image_indices: *const u32, p_results: Opaque
    }
    CommandPoolCreateInfo = 39 { flags: u32, queue_family_index: u32 }
    CommandBufferAllocateInfo = 40 { command_pool: u64, level: u32, command_buffer_count: u32 }
    CommandBufferBeginInfo = 42 { flags: u32, p_inheritance_info: Opaque }
    SubmitInfo = 4 {
        wait_semaphore_count: u32, p_wait_semaphores: *const u64,
        p_wait_dst_stage_mask: *const u32, command_buffer_count: u32,
        p_command_buffers: *const Handle, signal_semaphore_count: u32, p_signal_semaphores: Opaque
    }
    CommandBufferSubmitInfo = 1_000_314_006 { command_buffer: Handle, device_mask: u32 }
    SubmitInfo2 = 1_000_314_004 {
        flags: u32, wait_semaphore_info_count: u32, p_wait_semaphore_infos: Opaque,
        command_buffer_info_count: u32, p_command_buffer_infos: *const CommandBufferSubmitInfo,
        signal_semaphore_info_count: u32, p_signal_semaphore_infos: Opaque
    }
}
