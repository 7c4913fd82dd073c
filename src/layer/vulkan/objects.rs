//! For a capture: notes images, samplers and buffer views, and makes images fit to be copied from.

use super::abi::{Handle, Hook, Opaque, Status, chained, hooks};
use super::constants::{image_flag, image_usage, reduction, status, tiling};
use super::device::device_of;
use super::structures::*;
use crate::protocol::{BufferRange, Sampler};
use crate::resources::Image;

pub const HOOKS: &[Hook] = hooks! {
    create_buffer_view c"vkCreateBufferView",
    create_image c"vkCreateImage",
    image_needs c"vkGetDeviceImageMemoryRequirements" c"vkGetDeviceImageMemoryRequirementsKHR",
    destroy_image c"vkDestroyImage",
    create_sampler c"vkCreateSampler",
};

unsafe extern "system" fn create_buffer_view(
    handle: Handle,
    info: *const BufferViewCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let result = device.next.create_buffer_view(handle, info, allocator, out);
    if result == status::SUCCESS {
        let BufferViewCreateInfo { buffer, offset, range: size, format, .. } = *info;
        let view = (BufferRange { buffer, offset, size }, format);
        device.track(|it| it.resources.buffer_views.insert(*out, view));
    }
    result
}

/// The create-info of an image that can be copied from where that is possible, and whether it is.
unsafe fn as_copy_source(mut info: ImageCreateInfo) -> (ImageCreateInfo, bool) {
    let unfit = image_flag::SPARSE_BINDING | image_flag::DISJOINT | image_flag::PROTECTED;
    // A stencil's own usage is in the chain, which cannot be changed.
    let stencil = chained::<ImageStencilUsageCreateInfo>(info.p_next);
    let is_plain = info.flags & unfit == 0
        && stencil.is_none_or(|it| it.stencil_usage & image_usage::TRANSFER_SRC != 0);
    let is_read = info.usage & (image_usage::SAMPLED | image_usage::STORAGE) != 0;
    // The usage of an image with a DRM modifier was agreed with another program.
    if is_plain && is_read && info.tiling <= tiling::LINEAR {
        info.usage |= image_usage::TRANSFER_SRC;
    }
    (info, is_plain && info.usage & image_usage::TRANSFER_SRC != 0)
}

/// The application must learn what the image will need once the layer has added its usage.
unsafe extern "system" fn image_needs(
    handle: Handle,
    info: *const DeviceImageMemoryRequirements,
    out: Opaque,
) {
    let device = device_of!(handle);
    let (widened, _) = as_copy_source(*(*info).p_create_info);
    let info = DeviceImageMemoryRequirements { p_create_info: &widened, ..*info };
    device.next.image_needs(handle, &info, out);
}

unsafe extern "system" fn create_image(
    handle: Handle,
    info: *const ImageCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let (device, own_usage) = (device_of!(handle), (*info).usage);
    let (info, can_copy) = as_copy_source(*info);
    let result = device.next.create_image(handle, &info, allocator, out);
    if result == status::SUCCESS {
        let image = Image {
            format: info.format,
            extent: info.extent,
            levels: info.mip_levels,
            layers: info.array_layers,
            is_multisampled: info.samples > 1,
            can_copy,
        };
        device.track(|it| it.resources.images.insert(*out, image));
        if info.usage != own_usage {
            device.track(|it| it.resources.own_usages.insert(*out, own_usage));
        }
    }
    result
}

unsafe extern "system" fn destroy_image(handle: Handle, image: u64, allocator: Opaque) {
    let device = device_of!(handle);
    device.track(|it| (it.resources.images.remove(&image), it.resources.own_usages.remove(&image)));
    device.next.destroy_image(handle, image, allocator);
}

unsafe extern "system" fn create_sampler(
    handle: Handle,
    info: *const SamplerCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let (result, info) = (device.next.create_sampler(handle, info, allocator, out), &*info);
    if result == status::SUCCESS {
        let sampler = Sampler {
            mag_filter: info.mag_filter,
            min_filter: info.min_filter,
            mipmap_mode: info.mipmap_mode,
            address_modes: [info.address_mode_u, info.address_mode_v, info.address_mode_w],
            lod_bias: info.mip_lod_bias,
            lod_range: [info.min_lod, info.max_lod],
            compare_op: (info.compare_enable != 0).then_some(info.compare_op),
            border_color: info.border_color,
            is_unnormalized: info.unnormalized_coordinates != 0,
            has_reduction: chained::<SamplerReductionModeCreateInfo>(info.p_next)
                .is_some_and(|it| it.reduction_mode != reduction::WEIGHTED_AVERAGE),
        };
        device.track(|it| it.resources.samplers.insert(*out, sampler));
    }
    result
}
