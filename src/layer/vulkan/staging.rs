//! Records copies into memory that the host can read.

use std::ptr::null;

use super::abi::{Handle, Status, array};
use super::constants::{
    access, allocation_flag, buffer_usage, external_memory, layout, memory, pipeline_stage, sharing,
};
use super::device::{Device, Staging};
use super::pages;
use super::structures::*;
use crate::capture::{ImageSource, Moment, Plan};

const QUEUE_FAMILY_IGNORED: u32 = !0;
const ALL_ACCESS: u32 = access::MEMORY_READ | access::MEMORY_WRITE;

pub fn checked(result: Status, doing: &str) -> Result<(), String> {
    if result < 0 { Err(format!("the layer could not {doing}: VkResult {result}")) } else { Ok(()) }
}

impl Staging {
    /// For the copies of one command buffer.
    pub unsafe fn new(device: &Device, size: u64) -> Result<Self, String> {
        let usage = buffer_usage::TRANSFER_DST;
        let info = BufferCreateInfo { size: size.max(4), usage, ..Default::default() };
        Self::create(device, info, None)
    }

    /// For the queues of several families. With an address, their shaders can reach it too. It
    /// owns the `pages`, even if it fails.
    pub unsafe fn shared(
        device: &Device,
        size: u64,
        families: &[u32],
        has_address: bool,
        pages: Option<usize>,
    ) -> Result<Self, String> {
        let mut info =
            BufferCreateInfo { size, usage: buffer_usage::TRANSFER_DST, ..Default::default() };
        if has_address {
            info.usage |= buffer_usage::STORAGE_BUFFER | buffer_usage::SHADER_DEVICE_ADDRESS;
        }
        if families.len() > 1 {
            info.sharing_mode = sharing::CONCURRENT;
            info.queue_family_index_count = families.len() as u32;
            info.p_queue_family_indices = families.as_ptr();
        }
        let handle_types = external_memory::HOST_ALLOCATION_EXT;
        let external = ExternalMemoryBufferCreateInfo { handle_types, ..Default::default() };
        if pages.is_some() {
            info.p_next = (&raw const external).cast();
        }
        Self::create(device, info, pages)
    }

    unsafe fn create(
        device: &Device,
        info: BufferCreateInfo,
        pages: Option<usize>,
    ) -> Result<Self, String> {
        let mut staging = Self { size: info.size, pages, ..Self::default() };
        staging.allocate(device, info).inspect_err(|_| staging.destroy(device))?;
        Ok(staging)
    }

    unsafe fn allocate(&mut self, device: &Device, info: BufferCreateInfo) -> Result<(), String> {
        let (next, handle) = (&device.next, device.handle);
        let has_address = info.usage & buffer_usage::SHADER_DEVICE_ADDRESS != 0;
        checked(next.create_buffer(handle, &info, null(), &mut self.buffer), "create a buffer")?;
        let (mut needs, mut offered) = (MemoryRequirements::default(), Default::default());
        next.buffer_requirements(handle, self.buffer, &mut needs);
        device.instance.next.memory_properties(device.physical, &mut offered);
        let wanted = memory::HOST_VISIBLE | memory::HOST_COHERENT;
        let fits = |&(index, kind): &(u32, MemoryType)| {
            needs.memory_type_bits >> index & 1 != 0 && kind.property_flags & wanted == wanted
        };
        // The host reads it all, which is very slow without its caches.
        let is_uncached =
            |&(_, kind): &(u32, MemoryType)| kind.property_flags & memory::HOST_CACHED == 0;
        let best = (0..).zip(offered.memory_types).filter(fits).min_by_key(is_uncached);
        let (memory_type_index, _) = best.ok_or("the host can read no memory")?;
        let flags = allocation_flag::DEVICE_ADDRESS;
        let mut addressable = MemoryAllocateFlagsInfo { flags, ..Default::default() };
        let handle_type = external_memory::HOST_ALLOCATION_EXT;
        let mut import = ImportMemoryHostPointerInfoEXT { handle_type, ..Default::default() };
        if let Some(pages) = self.pages {
            import.p_host_pointer = pages;
            addressable.p_next = (&raw const import).cast();
            needs.size = self.size;
        }
        let info = MemoryAllocateInfo {
            p_next: if has_address { (&raw const addressable).cast() } else { null() },
            allocation_size: needs.size,
            memory_type_index,
            ..Default::default()
        };
        checked(next.allocate_memory(handle, &info, null(), &mut self.memory), "allocate memory")?;
        checked(next.bind_memory(handle, self.buffer, self.memory, 0), "bind memory")?;
        checked(next.map_memory(handle, self.memory, 0, !0, 0, &mut self.mapped), "map memory")?;
        if has_address {
            let info = BufferDeviceAddressInfo { buffer: self.buffer, ..Default::default() };
            self.address = Some(next.buffer_address(handle, &info)).filter(|&address| address != 0);
        }
        Ok(())
    }

    pub unsafe fn destroy(self, device: &Device) {
        device.next.destroy_buffer(device.handle, self.buffer, null());
        device.next.free_memory(device.handle, self.memory, null());
        if let Some(start) = self.pages {
            pages::release(start, self.size);
        }
    }

    /// They last until the buffer is destroyed.
    pub unsafe fn bytes(&self) -> &'static [u8] {
        array(self.mapped as *const u8, self.size)
    }
}

/// Records commands of the layer's own, outside any render pass.
pub struct Copier<'a> {
    pub device: &'a Device,
    pub commands: Handle,
    pub staging: Staging,
}

impl Copier<'_> {
    /// Everything before it is finished and visible, to the device and to the host.
    unsafe fn barrier(&self, images: &[ImageMemoryBarrier]) {
        full_barrier(self.device, self.commands, images);
    }

    pub unsafe fn copy(&self, plan: &Plan, moment: Moment) {
        self.barrier(&[]);
        for staged in &plan.buffers {
            let (range, Some(dst_offset)) = (staged.source, staged.offset(moment)) else {
                continue;
            };
            let region = BufferCopy { src_offset: range.offset, dst_offset, size: range.size };
            self.device.next.copy_buffer(
                self.commands,
                range.buffer,
                self.staging.buffer,
                1,
                &region,
            );
        }
        for staged in &plan.images {
            if let Some(offset) = staged.offset(moment) {
                self.copy_image(&staged.source, offset);
            }
        }
        self.barrier(&[]);
    }

    /// Leaves the image in the layout that it had.
    pub unsafe fn copy_image(&self, source: &ImageSource, mut offset: u64) {
        let (view, own) = (source.view, source.layout);
        let readable = if own == layout::GENERAL { own } else { layout::TRANSFER_SRC_OPTIMAL };
        let transition = |old_layout, new_layout| ImageMemoryBarrier {
            src_access_mask: access::MEMORY_WRITE,
            dst_access_mask: ALL_ACCESS,
            old_layout,
            new_layout,
            src_queue_family_index: QUEUE_FAMILY_IGNORED,
            dst_queue_family_index: QUEUE_FAMILY_IGNORED,
            image: view.image,
            subresource_range: ImageSubresourceRange {
                aspect_mask: source.image.aspects(&view, self.device.features.separate_layouts),
                base_mip_level: view.first_level,
                level_count: view.levels,
                base_array_layer: view.first_layer,
                layer_count: view.layers,
            },
            ..Default::default()
        };
        self.barrier(&[transition(own, readable)]);
        for &(mip_level, image_extent, bytes) in &source.levels {
            let region = BufferImageCopy {
                buffer_offset: offset,
                image_subresource: ImageSubresourceLayers {
                    aspect_mask: view.aspect,
                    mip_level,
                    base_array_layer: view.first_layer,
                    layer_count: view.layers,
                },
                image_extent,
                ..Default::default()
            };
            let (next, to) = (&self.device.next, self.staging.buffer);
            next.copy_image(self.commands, view.image, readable, to, 1, &region);
            offset += bytes;
        }
        self.barrier(&[transition(readable, own)]);
    }

    /// Sets one word, after all earlier commands and before all later ones.
    pub unsafe fn set_word(&self, position: u32, word: u32) {
        self.barrier(&[]);
        let offset = u64::from(position) * 4;
        self.device.next.fill_buffer(self.commands, self.staging.buffer, offset, 4, word);
        self.barrier(&[]);
    }
}

/// Makes all earlier writes visible to all that follows, the host included.
pub unsafe fn full_barrier(device: &Device, commands: Handle, images: &[ImageMemoryBarrier]) {
    let memory = MemoryBarrier {
        src_access_mask: access::MEMORY_WRITE,
        dst_access_mask: ALL_ACCESS | access::HOST_READ,
        ..Default::default()
    };
    let (from, count) = (pipeline_stage::ALL_COMMANDS, images.len() as u32);
    let to = from | pipeline_stage::HOST;
    device.next.barrier(commands, from, to, 0, 1, &memory, 0, null(), count, images.as_ptr());
}
