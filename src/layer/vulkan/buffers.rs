//! For a capture: notes buffers and their memory, and keeps both for as long as a copy needs them.
//!
//! They may be destroyed later than the application asks, so its allocator is not used for them.

use std::ptr::null;

use super::abi::{Handle, Hook, Opaque, Status, array, chained, hooks};
use super::constants::{buffer_flag, buffer_usage, status};
use super::device::{Device, device_of};
use super::structures::*;
use crate::holds::Object;
use crate::resources::Buffer;

pub const HOOKS: &[Hook] = hooks! {
    create_buffer c"vkCreateBuffer",
    buffer_needs c"vkGetDeviceBufferMemoryRequirements" c"vkGetDeviceBufferMemoryRequirementsKHR",
    destroy_buffer c"vkDestroyBuffer",
    buffer_address c"vkGetBufferDeviceAddress" c"vkGetBufferDeviceAddressKHR"
        c"vkGetBufferDeviceAddressEXT",
    allocate_memory c"vkAllocateMemory",
    free_memory c"vkFreeMemory",
    bind_memory c"vkBindBufferMemory",
    bind_memory_2 c"vkBindBufferMemory2" c"vkBindBufferMemory2KHR",
};

pub unsafe fn destroy(device: &Device, objects: impl IntoIterator<Item = Object>) {
    for object in objects {
        match object {
            Object::Buffer(buffer) => device.next.destroy_buffer(device.handle, buffer, null()),
            Object::Memory(memory) => device.next.free_memory(device.handle, memory, null()),
        }
    }
}

/// Calls `then` with the create-info of a buffer that can be copied from, and says whether it can.
unsafe fn as_copy_source<T>(
    info: *const BufferCreateInfo,
    then: impl FnOnce(&BufferCreateInfo, bool) -> T,
) -> T {
    let source = buffer_usage::TRANSFER_SRC;
    let mut info = BufferCreateInfo { usage: (*info).usage | source, ..*info };
    let mut can_copy = info.flags & (buffer_flag::SPARSE_BINDING | buffer_flag::PROTECTED) == 0;
    // These flags override the others. A chain is read-only, so only its head can be replaced.
    let head;
    match chained::<BufferUsageFlags2CreateInfoKHR>(info.p_next) {
        Some(wide) if std::ptr::addr_eq(wide, info.p_next) => {
            head =
                BufferUsageFlags2CreateInfoKHR { usage: wide.usage | u64::from(source), ..*wide };
            info.p_next = (&raw const head).cast();
        }
        Some(wide) => can_copy &= wide.usage & u64::from(source) != 0,
        None => {}
    }
    then(&info, can_copy)
}

unsafe extern "system" fn create_buffer(
    handle: Handle,
    info: *const BufferCreateInfo,
    _: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    as_copy_source(info, |info, can_copy| {
        let result = device.next.create_buffer(handle, info, null(), out);
        if result == status::SUCCESS {
            let buffer = Buffer { size: info.size, address: None, memory: None, can_copy };
            device.track(|it| it.resources.buffers.insert(*out, buffer));
        }
        result
    })
}

/// The application must learn what the buffer will need once the layer has added its usage.
unsafe extern "system" fn buffer_needs(
    handle: Handle,
    info: *const DeviceBufferMemoryRequirements,
    out: Opaque,
) {
    let device = device_of!(handle);
    as_copy_source((*info).p_create_info, |widened, _| {
        let info = DeviceBufferMemoryRequirements { p_create_info: widened, ..*info };
        device.next.buffer_needs(handle, &info, out);
    });
}

unsafe extern "system" fn destroy_buffer(handle: Handle, buffer: u64, _: Opaque) {
    let device = device_of!(handle);
    let unheld = device.track(|it| {
        it.resources.buffers.remove(&buffer);
        it.holds.abandon(Object::Buffer(buffer))
    });
    destroy(&device, unheld);
}

unsafe extern "system" fn buffer_address(
    handle: Handle,
    info: *const BufferDeviceAddressInfo,
) -> u64 {
    let device = device_of!(handle);
    let address = device.next.buffer_address(handle, info);
    device.track(|it| it.resources.buffers.get_mut(&(*info).buffer)?.address.replace(address));
    address
}

unsafe extern "system" fn allocate_memory(
    handle: Handle,
    info: *const MemoryAllocateInfo,
    _: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let result = device.next.allocate_memory(handle, info, null(), out);
    let import = chained::<ImportMemoryHostPointerInfoEXT>((*info).p_next);
    if result == status::SUCCESS && import.is_some() {
        device.track(|it| it.resources.host_memory.insert(*out));
    }
    result
}

unsafe extern "system" fn free_memory(handle: Handle, memory: u64, _: Opaque) {
    let device = device_of!(handle);
    let unheld = device.track(|it| {
        it.resources.forget_memory(memory);
        it.holds.abandon(Object::Memory(memory))
    });
    destroy(&device, unheld);
}

fn note_binding(device: &Device, result: Status, buffer: u64, memory: u64) {
    if result == status::SUCCESS {
        device.track(|it| it.resources.buffers.get_mut(&buffer)?.memory.replace(memory));
    }
}

unsafe extern "system" fn bind_memory(
    handle: Handle,
    buffer: u64,
    memory: u64,
    offset: u64,
) -> Status {
    let device = device_of!(handle);
    let result = device.next.bind_memory(handle, buffer, memory, offset);
    note_binding(&device, result, buffer, memory);
    result
}

unsafe extern "system" fn bind_memory_2(
    handle: Handle,
    count: u32,
    infos: *const BindBufferMemoryInfo,
) -> Status {
    let device = device_of!(handle);
    let result = device.next.bind_memory_2(handle, count, infos);
    for it in array(infos, count).iter() {
        note_binding(&device, result, it.buffer, it.memory);
    }
    result
}
