//! A logical device with one queue, one command buffer, and memory that the host can see.

use std::ffi::{CStr, CString};

use ash::khr;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};

use super::failure::Doing;
use super::features::Features;
use super::job::Phase;
use crate::ir::Module;
use crate::workload::{Result, refused};

pub struct Gpu<'a> {
    pub instance: &'a ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    /// Recording from the start; [`Self::submit`] runs it.
    pub commands: vk::CommandBuffer,
    /// For the pipeline of the shader on trial.
    pub pipeline_flags: vk::PipelineCreateFlags,
    queue: vk::Queue,
    /// Whether device addresses come from the extension, as they do before Vulkan 1.2.
    has_older_addresses: bool,
}

pub struct Buffer {
    pub handle: vk::Buffer,
    mapped: *mut u8,
    size: usize,
    /// Whether the host reads it through its caches. Any other memory is very slow to read.
    is_cached: bool,
}

impl Buffer {
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the mapping holds `size` bytes for good, and the device is idle.
        let content = unsafe { std::slice::from_raw_parts_mut(self.mapped, self.size) };
        content[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn read(&self, into: &mut [u8]) {
        // SAFETY: as for `write`.
        let content = unsafe { std::slice::from_raw_parts(self.mapped, self.size) };
        into.copy_from_slice(&content[..into.len()]);
    }
}

impl<'a> Gpu<'a> {
    pub fn open(
        instance: &'a ash::Instance,
        physical: vk::PhysicalDevice,
        features: &mut Features<'_>,
        needed: vk::QueueFlags,
        only_compiles: bool,
    ) -> Result<Self> {
        // Vulkan promises such memory, so a device without it only pretends to have hardware.
        let memory = unsafe { instance.get_physical_device_memory_properties(physical) };
        let is_shared = |kind: &vk::MemoryType| {
            kind.property_flags.contains(Memory::HOST_VISIBLE | Memory::HOST_COHERENT)
                && memory.memory_heaps[kind.heap_index as usize].size > 0
        };
        if !only_compiles && !memory.memory_types_as_slice().iter().any(is_shared) {
            return Err(refused(
                "the device has no memory to run it in; `bisect --compile` needs none",
            ));
        }
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let family = families.iter().position(|family| family.queue_flags.contains(needed));
        let family =
            family.ok_or_else(|| refused(format!("the device has no {needed:?} queue")))?;
        let family = family as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let names: Vec<_> = features.extensions.iter().flat_map(|it| CString::new(&**it)).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo { p_next: features.chain(), ..Default::default() }
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        let device =
            unsafe { instance.create_device(physical, &info, None) }.doing("open the device")?;
        let commands = if only_compiles {
            vk::CommandBuffer::null()
        } else {
            begin(&device, family).doing("begin a command buffer")?
        };
        let queue = unsafe { device.get_device_queue(family, 0) };
        let has_older_addresses = features.version < vk::API_VERSION_1_2;
        let pipeline_flags = vk::PipelineCreateFlags::empty();
        Ok(Self {
            instance,
            physical,
            device,
            commands,
            pipeline_flags,
            queue,
            has_older_addresses,
        })
    }

    /// Takes memory that has the `preferred` properties too, unless there is none or it is full.
    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        required: Memory,
        preferred: Memory,
        flags: vk::MemoryAllocateFlags,
    ) -> Result<(vk::DeviceMemory, Memory)> {
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        // These may be used only with a feature or a usage that the runner does not have.
        let special = Memory::PROTECTED | Memory::LAZILY_ALLOCATED | Memory::DEVICE_COHERENT_AMD;
        let mut types = Vec::from_iter((0..).zip(memory.memory_types_as_slice()));
        types.retain(|(index, kind): &(u32, _)| {
            needs.memory_type_bits >> index & 1 != 0
                && kind.property_flags.contains(required)
                && !kind.property_flags.intersects(special)
                && needs.size <= memory.memory_heaps[kind.heap_index as usize].size
        });
        types.sort_by_key(|(_, kind)| !kind.property_flags.contains(preferred));
        let mut outcome =
            Err(refused(format!("the device has no {required:?} memory for {} bytes", needs.size)));
        for (index, kind) in types {
            let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index)
                .push_next(&mut flags);
            match unsafe { self.device.allocate_memory(&info, None) }.doing("allocate memory") {
                Ok(allocated) => return Ok((allocated, kind.property_flags)),
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    /// Starts as zeros. One that shaders use lies in the device's own memory if it can, since
    /// they would else run slower, and so nearer to the watchdog.
    pub fn buffer(&self, size: usize, usage: Usage) -> Result<Buffer> {
        let device = &self.device;
        let is_staging = (Usage::TRANSFER_SRC | Usage::TRANSFER_DST).contains(usage);
        let preferred = if is_staging { Memory::HOST_CACHED } else { Memory::DEVICE_LOCAL };
        let info =
            vk::BufferCreateInfo::default().size(size as u64).usage(usage | Usage::TRANSFER_SRC);
        let handle = unsafe { device.create_buffer(&info, None) }.doing("create a buffer")?;
        let needs = unsafe { device.get_buffer_memory_requirements(handle) };
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let flags = if usage.contains(Usage::SHADER_DEVICE_ADDRESS) {
            vk::MemoryAllocateFlags::DEVICE_ADDRESS
        } else {
            vk::MemoryAllocateFlags::empty()
        };
        let (memory, properties) = self.allocate(needs, visible, preferred, flags)?;
        unsafe { device.bind_buffer_memory(handle, memory, 0) }.doing("bind a buffer")?;
        let mapped = unsafe { device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) };
        let mapped: *mut u8 = mapped.doing("map a buffer")?.cast();
        // SAFETY: the whole allocation is mapped. A robust access may read past `size` into it.
        unsafe { mapped.write_bytes(0, needs.size as usize) };
        Ok(Buffer { handle, mapped, size, is_cached: properties.contains(Memory::HOST_CACHED) })
    }

    /// Records a copy of a buffer to memory that is quick to read, unless it lies in such memory.
    pub fn cached_copy(&self, buffer: &Buffer) -> Result<Option<Buffer>> {
        if buffer.is_cached {
            return Ok(None);
        }
        let copy = self.buffer(buffer.size, Usage::TRANSFER_DST)?;
        let whole = vk::BufferCopy::default().size(buffer.size as u64);
        unsafe { self.device.cmd_copy_buffer(self.commands, buffer.handle, copy.handle, &[whole]) };
        Ok(Some(copy))
    }

    pub fn buffer_with(&self, bytes: &[u8], usage: Usage) -> Result<Buffer> {
        self.buffer(bytes.len(), usage).inspect(|buffer| buffer.write(0, bytes))
    }

    pub fn address(&self, buffer: &Buffer) -> vk::DeviceAddress {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.handle);
        if self.has_older_addresses {
            let extension = khr::buffer_device_address::Device::new(self.instance, &self.device);
            return unsafe { extension.get_buffer_device_address(&info) };
        }
        unsafe { self.device.get_buffer_device_address(&info) }
    }

    pub fn stage<'e>(
        &self,
        stage: vk::ShaderStageFlags,
        module: &Module,
        entry: &'e CStr,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'e>> {
        let words = module.to_words();
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        let shader =
            unsafe { self.device.create_shader_module(&info, None) }.during(Phase::Compiling)?;
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(shader).name(entry))
    }

    /// Makes all earlier writes visible to all that follows, the host included.
    pub fn barrier(&self, images: &[vk::ImageMemoryBarrier<'_>]) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        let flags = vk::DependencyFlags::empty();
        unsafe {
            self.device.cmd_pipeline_barrier(
                self.commands,
                before,
                after,
                flags,
                &[memory],
                &[],
                images,
            );
        }
    }

    /// Waits for as long as it takes; the parent keeps the time.
    pub fn submit(&self) -> Result<()> {
        let (device, commands) = (&self.device, [self.commands]);
        let submission = vk::SubmitInfo::default().command_buffers(&commands);
        unsafe { device.end_command_buffer(self.commands) }
            .and_then(|()| unsafe {
                device.queue_submit(self.queue, &[submission], vk::Fence::null())
            })
            .and_then(|()| unsafe { device.queue_wait_idle(self.queue) })
            .during(Phase::Running)
    }
}

fn begin(device: &ash::Device, family: u32) -> ash::prelude::VkResult<vk::CommandBuffer> {
    let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
    let pool = unsafe { device.create_command_pool(&pool, None) }?;
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
    let commands = unsafe { device.allocate_command_buffers(&info) }?[0];
    unsafe { device.begin_command_buffer(commands, &Default::default()) }?;
    Ok(commands)
}
