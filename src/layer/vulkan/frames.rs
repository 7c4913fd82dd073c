//! Counts the presented frames, and copies those that spvsect asks for.

use std::ptr::{null, null_mut};

use super::abi::{Handle, Hook, Opaque, Status, array, hooks};
use super::constants::{image_usage, layout, pipeline_stage, status};
use super::device::{Device, Staging, device_of};
use super::staging::{Copier, checked};
use super::structures::*;
use super::submitting::report_finished;
use crate::capture::ImageSource;
use crate::client::{ask, tell};
use crate::protocol::Request;
use crate::resources::{COLOR_ASPECT, Image, View, texel_bytes};
use crate::submissions::FRAMES;

pub const HOOKS: &[Hook] = hooks! {
    get_queue c"vkGetDeviceQueue",
    get_queue_2 c"vkGetDeviceQueue2",
    create_swapchain c"vkCreateSwapchainKHR",
    destroy_swapchain c"vkDestroySwapchainKHR",
    present c"vkQueuePresentKHR",
};

unsafe extern "system" fn get_queue(handle: Handle, family: u32, index: u32, out: *mut Handle) {
    let device = device_of!(handle);
    device.next.get_queue(handle, family, index, out);
    device.track(|it| it.queue_families.insert(*out, family));
}

unsafe extern "system" fn get_queue_2(
    handle: Handle,
    info: *const DeviceQueueInfo2,
    out: *mut Handle,
) {
    let device = device_of!(handle);
    device.next.get_queue_2(handle, info, out);
    device.track(|it| it.queue_families.insert(*out, (*info).queue_family_index));
}

unsafe extern "system" fn create_swapchain(
    handle: Handle,
    info: *const SwapchainCreateInfoKHR,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let (device, mut info) = (device_of!(handle), *info);
    FRAMES.note_swapchain();
    if !device.config.watches_frames {
        return device.next.create_swapchain(handle, &info, allocator, out);
    }
    let mut capabilities = SurfaceCapabilitiesKHR::default();
    device.instance.next.surface_capabilities(device.physical, info.surface, &mut capabilities);
    let own_usage = info.image_usage;
    info.image_usage |= capabilities.supported_usage_flags & image_usage::TRANSFER_SRC;
    // Pixels behind another window would be undefined.
    info.clipped = 0;
    let result = device.next.create_swapchain(handle, &info, allocator, out);
    if result == status::SUCCESS {
        let image = Image {
            format: info.image_format,
            extent: [info.image_extent[0], info.image_extent[1], 1],
            levels: 1,
            layers: 1,
            is_multisampled: false,
            can_copy: info.image_usage & image_usage::TRANSFER_SRC != 0,
        };
        let mut count = 0;
        device.next.swapchain_images(handle, *out, &mut count, null_mut());
        let mut handles = vec![0; count as usize];
        device.next.swapchain_images(handle, *out, &mut count, handles.as_mut_ptr());
        device.track(|it| {
            it.resources.own_usages.extend(handles.iter().map(|&image| (image, own_usage)));
            it.swapchains.insert(*out, (image, handles))
        });
    }
    result
}

unsafe extern "system" fn destroy_swapchain(handle: Handle, swapchain: u64, allocator: Opaque) {
    let device = device_of!(handle);
    device.track(|it| {
        for image in it.swapchains.remove(&swapchain).into_iter().flat_map(|(_, images)| images) {
            it.resources.own_usages.remove(&image);
        }
    });
    device.next.destroy_swapchain(handle, swapchain, allocator);
}

unsafe extern "system" fn present(queue: Handle, info: *const PresentInfoKHR) -> Status {
    let (device, mut info) = (device_of!(queue), *info);
    report_finished(&device);
    let frame = FRAMES.present();
    if device.config.watches_frames && ask(&Request::Presenting { frame }) == Some(true) {
        let (mut pool, mut staging) = (0, Staging::default());
        let picture = copy_frame(&device, frame, queue, &mut info, &mut pool, &mut staging);
        device.next.destroy_pool(device.handle, pool, null());
        staging.destroy(&device);
        report_finished(&device);
        tell(&picture.unwrap_or_else(|reason| Request::NoFrame { frame, reason }));
    }
    device.next.present(queue, &info)
}

unsafe fn presented_image(device: &Device, info: &PresentInfoKHR) -> Option<ImageSource> {
    let (swapchain, index) = (*info.p_swapchains, *info.p_image_indices);
    let (image, handles) =
        device.track(|it| it.swapchains.get(&swapchain).cloned()).filter(|(it, _)| it.can_copy)?;
    let view = View {
        image: *handles.get(index as usize)?,
        format: image.format,
        swizzle: [0; 4],
        aspect: COLOR_ASPECT,
        first_level: 0,
        levels: 1,
        first_layer: 0,
        layers: 1,
    };
    let texels: u64 = image.extent.into_iter().map(u64::from).product();
    let levels = vec![(0, image.extent, texels * texel_bytes(image.format, COLOR_ASPECT)?)];
    Some(ImageSource { image, view, layout: layout::PRESENT_SRC_KHR, levels })
}

/// The copy waits on the present's semaphores, so the present then goes without them.
unsafe fn copy_frame(
    device: &Device,
    frame: u64,
    queue: Handle,
    info: &mut PresentInfoKHR,
    pool: &mut u64,
    staging: &mut Staging,
) -> Result<Request, String> {
    let (next, handle, mut commands) = (&device.next, device.handle, 0);
    let source = presented_image(device, info).ok_or("the swapchain's images cannot be copied")?;
    *staging = Staging::new(device, source.levels.iter().map(|(.., bytes)| bytes).sum())?;
    let family = device.track(|it| it.queue_families.get(&queue).copied());
    let queue_family_index = family.ok_or("the presenting queue is not known")?;
    let pool_info = CommandPoolCreateInfo { queue_family_index, ..Default::default() };
    checked(next.create_pool(handle, &pool_info, null(), pool), "create a command pool")?;
    let wanted = CommandBufferAllocateInfo {
        command_pool: *pool,
        command_buffer_count: 1,
        ..Default::default()
    };
    checked(next.allocate_commands(handle, &wanted, &mut commands), "allocate commands")?;
    device.set_loader_data.ok_or("the loader is too old")?(handle, commands);
    checked(next.begin_commands(commands, &Default::default()), "begin commands")?;
    Copier { device, commands, staging: *staging }.copy_image(&source, 0);
    checked(next.end_commands(commands), "end commands")?;
    let semaphores = array(info.p_wait_semaphores, info.wait_semaphore_count);
    let stages = vec![pipeline_stage::ALL_COMMANDS; semaphores.len()];
    let submission = SubmitInfo {
        wait_semaphore_count: info.wait_semaphore_count,
        p_wait_semaphores: semaphores.as_ptr(),
        p_wait_dst_stage_mask: stages.as_ptr(),
        command_buffer_count: 1,
        p_command_buffers: &commands,
        ..Default::default()
    };
    checked(next.submit(queue, 1, &submission, 0), "submit the copy")?;
    info.wait_semaphore_count = 0;
    checked(next.wait_for_queue(queue), "wait for the copy")?;
    let Image { extent: [width, height, _], format, .. } = source.image;
    Ok(Request::Frame { frame, size: [width, height], format, texels: staging.bytes().to_vec() })
}
