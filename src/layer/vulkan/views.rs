//! Notes image views, and hides from them the usage that the layer adds to images.

use super::abi::{Handle, Hook, Opaque, Status, chained, hooks};
use super::constants::status;
use super::device::device_of;
use super::structures::*;
use crate::resources::View;

pub const HOOKS: &[Hook] = hooks! {
    create_view c"vkCreateImageView",
    destroy_view c"vkDestroyImageView",
};

unsafe extern "system" fn create_view(
    handle: Handle,
    info: *const ImageViewCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let (device, mut info) = (device_of!(handle), *info);
    // An imageless framebuffer takes only views with exactly the usage that it was told of.
    let narrowed;
    if device.features.imageless_framebuffers
        && chained::<ImageViewUsageCreateInfo>(info.p_next).is_none()
        && let Some(usage) = device.track(|it| it.resources.own_usages.get(&info.image).copied())
    {
        narrowed = ImageViewUsageCreateInfo { p_next: info.p_next, usage, ..Default::default() };
        info.p_next = (&raw const narrowed).cast();
    }
    let result = device.next.create_view(handle, &info, allocator, out);
    if result == status::SUCCESS {
        let ImageViewCreateInfo { image, format, components, subresource_range: range, .. } = info;
        let view = View {
            image,
            format,
            swizzle: components,
            aspect: range.aspect_mask,
            first_level: range.base_mip_level,
            levels: range.level_count,
            first_layer: range.base_array_layer,
            layers: range.layer_count,
        };
        device.track(|it| it.resources.views.insert(*out, view));
    }
    result
}

unsafe extern "system" fn destroy_view(handle: Handle, view: u64, allocator: Opaque) {
    let device = device_of!(handle);
    device.track(|it| it.resources.views.remove(&view));
    device.next.destroy_view(handle, view, allocator);
}
