//! The functions of the next layer down.

use std::ffi::{CStr, c_char};

use super::abi::{Function, Handle, Opaque, Status};
use super::constants::status;
use super::structures::*;

/// What a call gives if the next layer lacks the function.
pub trait Missing {
    const RESULT: Self;
}

impl Missing for () {
    const RESULT: Self = ();
}

impl Missing for Status {
    const RESULT: Self = status::ERROR_EXTENSION_NOT_PRESENT;
}

impl Missing for u64 {
    const RESULT: Self = 0;
}

/// Each function is looked up under its names in turn, and takes a dispatchable handle first.
macro_rules! table {
    ($table:ident { $(
        $function:ident $($name:literal)+ ($($argument:ident: $type:ty),*) $(-> $result:ty)?;
    )* }) => {
        pub struct $table {
            $($function: Option<unsafe extern "system" fn(Handle, $($type),*) $(-> $result)?>,)*
        }

        #[allow(clippy::too_many_arguments, clippy::missing_transmute_annotations)]
        impl $table {
            pub unsafe fn load(get: impl Fn(&CStr) -> Function) -> Self {
                Self { $($function: std::mem::transmute([$($name),+].into_iter().find_map(&get)),)* }
            }

            $(pub unsafe fn $function(&self, handle: Handle, $($argument: $type),*) $(-> $result)? {
                self.$function.map_or(Missing::RESULT, |next| next(handle, $($argument),*))
            })*
        }
    };
}

table! { InstanceFunctions {
    destroy_instance c"vkDestroyInstance" (allocator: Opaque);
    properties c"vkGetPhysicalDeviceProperties" (out: *mut PhysicalDeviceProperties);
    properties_2 c"vkGetPhysicalDeviceProperties2" (out: *mut PhysicalDeviceProperties2);
    memory_properties c"vkGetPhysicalDeviceMemoryProperties"
        (out: *mut PhysicalDeviceMemoryProperties);
    queue_families c"vkGetPhysicalDeviceQueueFamilyProperties"
        (count: *mut u32, out: *mut QueueFamilyProperties);
    features c"vkGetPhysicalDeviceFeatures2" (out: Opaque);
    features_khr c"vkGetPhysicalDeviceFeatures2KHR" (out: Opaque);
    extensions c"vkEnumerateDeviceExtensionProperties"
        (layer: *const c_char, count: *mut u32, out: *mut ExtensionProperties) -> Status;
    surface_capabilities c"vkGetPhysicalDeviceSurfaceCapabilitiesKHR"
        (surface: u64, out: *mut SurfaceCapabilitiesKHR) -> Status;
} }

table! { DeviceFunctions {
    destroy_device c"vkDestroyDevice" (allocator: Opaque);

    create_module c"vkCreateShaderModule"
        (info: *const ShaderModuleCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    destroy_module c"vkDestroyShaderModule" (module: u64, allocator: Opaque);
    create_shaders c"vkCreateShadersEXT"
        (count: u32, infos: *const ShaderCreateInfoEXT, allocator: Opaque, out: *mut u64) -> Status;
    destroy_shader c"vkDestroyShaderEXT" (shader: u64, allocator: Opaque);
    shader_binary c"vkGetShaderBinaryDataEXT" (shader: u64, size: *mut usize, out: *mut u8) -> Status;
    bind_shaders c"vkCmdBindShadersEXT" (count: u32, stages: *const u32, shaders: *const u64);
    create_compute c"vkCreateComputePipelines" (cache: u64, count: u32,
        infos: *const ComputePipelineCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    create_graphics c"vkCreateGraphicsPipelines" (cache: u64, count: u32,
        infos: *const GraphicsPipelineCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    create_ray_tracing c"vkCreateRayTracingPipelinesKHR" (deferred: u64, cache: u64, count: u32,
        infos: *const RayTracingPipelineCreateInfoKHR, allocator: Opaque, out: *mut u64) -> Status;
    destroy_pipeline c"vkDestroyPipeline" (pipeline: u64, allocator: Opaque);
    bind_pipeline c"vkCmdBindPipeline" (bind_point: u32, pipeline: u64);

    create_buffer c"vkCreateBuffer"
        (info: *const BufferCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    destroy_buffer c"vkDestroyBuffer" (buffer: u64, allocator: Opaque);
    buffer_address c"vkGetBufferDeviceAddress" c"vkGetBufferDeviceAddressKHR"
        c"vkGetBufferDeviceAddressEXT" (info: *const BufferDeviceAddressInfo) -> u64;
    buffer_needs c"vkGetDeviceBufferMemoryRequirements" c"vkGetDeviceBufferMemoryRequirementsKHR"
        (info: *const DeviceBufferMemoryRequirements, out: Opaque);
    image_needs c"vkGetDeviceImageMemoryRequirements" c"vkGetDeviceImageMemoryRequirementsKHR"
        (info: *const DeviceImageMemoryRequirements, out: Opaque);
    create_buffer_view c"vkCreateBufferView"
        (info: *const BufferViewCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    create_image c"vkCreateImage"
        (info: *const ImageCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    destroy_image c"vkDestroyImage" (image: u64, allocator: Opaque);
    create_view c"vkCreateImageView"
        (info: *const ImageViewCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    destroy_view c"vkDestroyImageView" (view: u64, allocator: Opaque);
    create_sampler c"vkCreateSampler"
        (info: *const SamplerCreateInfo, allocator: Opaque, out: *mut u64) -> Status;

    create_set_layout c"vkCreateDescriptorSetLayout"
        (info: *const DescriptorSetLayoutCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    create_pipeline_layout c"vkCreatePipelineLayout"
        (info: *const PipelineLayoutCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    create_template c"vkCreateDescriptorUpdateTemplate" c"vkCreateDescriptorUpdateTemplateKHR"
        (info: *const DescriptorUpdateTemplateCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    allocate_sets c"vkAllocateDescriptorSets"
        (info: *const DescriptorSetAllocateInfo, out: *mut u64) -> Status;
    update_sets c"vkUpdateDescriptorSets" (write_count: u32, writes: *const WriteDescriptorSet,
        copy_count: u32, copies: *const CopyDescriptorSet);
    update_with_template c"vkUpdateDescriptorSetWithTemplate"
        c"vkUpdateDescriptorSetWithTemplateKHR" (set: u64, template: u64, data: *const u8);
    bind_sets c"vkCmdBindDescriptorSets" (bind_point: u32, layout: u64, first: u32, count: u32,
        sets: *const u64, offset_count: u32, offsets: *const u32);
    bind_sets_2 c"vkCmdBindDescriptorSets2" c"vkCmdBindDescriptorSets2KHR"
        (info: *const BindDescriptorSetsInfoKHR);
    push_set c"vkCmdPushDescriptorSet" c"vkCmdPushDescriptorSetKHR"
        (bind_point: u32, layout: u64, set: u32, count: u32, writes: *const WriteDescriptorSet);
    push_set_2 c"vkCmdPushDescriptorSet2" c"vkCmdPushDescriptorSet2KHR"
        (info: *const PushDescriptorSetInfoKHR);
    push_with_template c"vkCmdPushDescriptorSetWithTemplate"
        c"vkCmdPushDescriptorSetWithTemplateKHR"
        (template: u64, layout: u64, set: u32, data: *const u8);
    push_with_template_2 c"vkCmdPushDescriptorSetWithTemplate2"
        c"vkCmdPushDescriptorSetWithTemplate2KHR" (info: *const PushDescriptorSetWithTemplateInfoKHR);
    set_buffer_offsets c"vkCmdSetDescriptorBufferOffsetsEXT"
        (bind_point: u32, layout: u64, first: u32, count: u32, indices: Opaque, offsets: Opaque);
    set_buffer_offsets_2 c"vkCmdSetDescriptorBufferOffsets2EXT"
        (info: *const SetDescriptorBufferOffsetsInfoEXT);

    push_constants c"vkCmdPushConstants"
        (layout: u64, stages: u32, offset: u32, size: u32, values: *const u8);
    push_constants_2 c"vkCmdPushConstants2" c"vkCmdPushConstants2KHR"
        (info: *const PushConstantsInfoKHR);

    begin_commands c"vkBeginCommandBuffer" (info: *const CommandBufferBeginInfo) -> Status;
    end_commands c"vkEndCommandBuffer" () -> Status;
    reset_commands c"vkResetCommandBuffer" (flags: u32) -> Status;
    reset_pool c"vkResetCommandPool" (pool: u64, flags: u32) -> Status;
    free_commands c"vkFreeCommandBuffers" (pool: u64, count: u32, buffers: *const Handle);
    execute_commands c"vkCmdExecuteCommands" (count: u32, buffers: *const Handle);
    begin_rendering c"vkCmdBeginRendering" c"vkCmdBeginRenderingKHR" (info: *const RenderingInfo);
    destroy_render_pass c"vkDestroyRenderPass" (pass: u64, allocator: Opaque);
    begin_render_pass c"vkCmdBeginRenderPass" (info: *const RenderPassBeginInfo, contents: u32);
    begin_render_pass_2 c"vkCmdBeginRenderPass2" c"vkCmdBeginRenderPass2KHR"
        (info: *const RenderPassBeginInfo, subpass: Opaque);
    end_render_pass c"vkCmdEndRenderPass" ();
    end_render_pass_2 c"vkCmdEndRenderPass2" c"vkCmdEndRenderPass2KHR" (info: Opaque);
    end_rendering c"vkCmdEndRendering" c"vkCmdEndRenderingKHR" ();
    trace_rays c"vkCmdTraceRaysKHR"
        (generation: Opaque, miss: Opaque, hit: Opaque, callable: Opaque, x: u32, y: u32, z: u32);
    trace_rays_indirect c"vkCmdTraceRaysIndirectKHR"
        (generation: Opaque, miss: Opaque, hit: Opaque, callable: Opaque, address: u64);
    trace_rays_indirect_2 c"vkCmdTraceRaysIndirect2KHR" (address: u64);
    dispatch c"vkCmdDispatch" (x: u32, y: u32, z: u32);
    dispatch_base c"vkCmdDispatchBase" c"vkCmdDispatchBaseKHR"
        (base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32);
    dispatch_indirect c"vkCmdDispatchIndirect" (buffer: u64, offset: u64);

    submit c"vkQueueSubmit" (count: u32, infos: *const SubmitInfo, fence: u64) -> Status;
    submit_2 c"vkQueueSubmit2" c"vkQueueSubmit2KHR"
        (count: u32, infos: *const SubmitInfo2, fence: u64) -> Status;
    wait_for_queue c"vkQueueWaitIdle" () -> Status;
    wait_for_device c"vkDeviceWaitIdle" () -> Status;
    wait_for_fences c"vkWaitForFences" (count: u32, fences: Opaque, all: u32, timeout: u64) -> Status;
    fence_status c"vkGetFenceStatus" (fence: u64) -> Status;
    wait_for_semaphores c"vkWaitSemaphores" c"vkWaitSemaphoresKHR"
        (info: Opaque, timeout: u64) -> Status;
    semaphore_value c"vkGetSemaphoreCounterValue" c"vkGetSemaphoreCounterValueKHR"
        (semaphore: u64, out: *mut u64) -> Status;

    buffer_requirements c"vkGetBufferMemoryRequirements" (buffer: u64, out: *mut MemoryRequirements);
    allocate_memory c"vkAllocateMemory"
        (info: *const MemoryAllocateInfo, allocator: Opaque, out: *mut u64) -> Status;
    free_memory c"vkFreeMemory" (memory: u64, allocator: Opaque);
    bind_memory c"vkBindBufferMemory" (buffer: u64, memory: u64, offset: u64) -> Status;
    bind_memory_2 c"vkBindBufferMemory2" c"vkBindBufferMemory2KHR"
        (count: u32, infos: *const BindBufferMemoryInfo) -> Status;
    map_memory c"vkMapMemory"
        (memory: u64, offset: u64, size: u64, flags: u32, out: *mut usize) -> Status;
    fill_buffer c"vkCmdFillBuffer" (buffer: u64, offset: u64, size: u64, word: u32);
    barrier c"vkCmdPipelineBarrier" (from: u32, to: u32, flags: u32, memory_count: u32,
        memory: *const MemoryBarrier, buffer_count: u32, buffers: Opaque, image_count: u32,
        images: *const ImageMemoryBarrier);
    copy_buffer c"vkCmdCopyBuffer" (from: u64, to: u64, count: u32, regions: *const BufferCopy);
    copy_image c"vkCmdCopyImageToBuffer"
        (from: u64, layout: u32, to: u64, count: u32, regions: *const BufferImageCopy);

    get_queue c"vkGetDeviceQueue" (family: u32, index: u32, out: *mut Handle);
    get_queue_2 c"vkGetDeviceQueue2" (info: *const DeviceQueueInfo2, out: *mut Handle);
    create_swapchain c"vkCreateSwapchainKHR"
        (info: *const SwapchainCreateInfoKHR, allocator: Opaque, out: *mut u64) -> Status;
    destroy_swapchain c"vkDestroySwapchainKHR" (swapchain: u64, allocator: Opaque);
    swapchain_images c"vkGetSwapchainImagesKHR"
        (swapchain: u64, count: *mut u32, out: *mut u64) -> Status;
    present c"vkQueuePresentKHR" (info: *const PresentInfoKHR) -> Status;
    create_pool c"vkCreateCommandPool"
        (info: *const CommandPoolCreateInfo, allocator: Opaque, out: *mut u64) -> Status;
    destroy_pool c"vkDestroyCommandPool" (pool: u64, allocator: Opaque);
    allocate_commands c"vkAllocateCommandBuffers"
        (info: *const CommandBufferAllocateInfo, out: *mut Handle) -> Status;
} }

// The loader takes these from an instance, although they act on a device.
table! { NamingFunctions {
    set_name c"vkSetDebugUtilsObjectNameEXT" (info: *const DebugUtilsObjectNameInfoEXT) -> Status;
    begin_label c"vkCmdBeginDebugUtilsLabelEXT" (label: *const DebugUtilsLabelEXT);
    end_label c"vkCmdEndDebugUtilsLabelEXT" ();
} }

/// Hands a macro every draw command. The layer only counts them, so it needs only their signatures.
macro_rules! with_draws {
    ($user:ident) => { $user! { DrawFunctions {
        draw c"vkCmdDraw" (count: u32, instances: u32, first: u32, first_instance: u32);
        draw_indexed c"vkCmdDrawIndexed"
            (count: u32, instances: u32, first: u32, vertex_offset: i32, first_instance: u32);
        draw_indirect c"vkCmdDrawIndirect" (buffer: u64, offset: u64, count: u32, stride: u32);
        draw_indexed_indirect c"vkCmdDrawIndexedIndirect"
            (buffer: u64, offset: u64, count: u32, stride: u32);
        draw_counted c"vkCmdDrawIndirectCount" c"vkCmdDrawIndirectCountKHR"
            c"vkCmdDrawIndirectCountAMD"
            (buffer: u64, offset: u64, counter: u64, at: u64, most: u32, stride: u32);
        draw_indexed_counted c"vkCmdDrawIndexedIndirectCount" c"vkCmdDrawIndexedIndirectCountKHR"
            c"vkCmdDrawIndexedIndirectCountAMD"
            (buffer: u64, offset: u64, counter: u64, at: u64, most: u32, stride: u32);
        draw_by_bytes c"vkCmdDrawIndirectByteCountEXT"
            (instances: u32, first: u32, counter: u64, at: u64, skipped: u32, stride: u32);
        draw_multi c"vkCmdDrawMultiEXT"
            (count: u32, draws: Opaque, instances: u32, first: u32, stride: u32);
        draw_multi_indexed c"vkCmdDrawMultiIndexedEXT"
            (count: u32, draws: Opaque, instances: u32, first: u32, stride: u32, offset: Opaque);
        draw_mesh c"vkCmdDrawMeshTasksEXT" (x: u32, y: u32, z: u32);
        draw_mesh_indirect c"vkCmdDrawMeshTasksIndirectEXT"
            (buffer: u64, offset: u64, count: u32, stride: u32);
        draw_mesh_counted c"vkCmdDrawMeshTasksIndirectCountEXT"
            (buffer: u64, offset: u64, counter: u64, at: u64, most: u32, stride: u32);
    } } };
}

pub(super) use with_draws;

with_draws!(table);
