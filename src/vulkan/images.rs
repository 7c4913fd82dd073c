//! Images, filled from a buffer and copied back to it. All stay in the general layout.

use ash::vk::{self, ImageUsageFlags as Usage};

use super::convert;
use super::failure::Doing;
use super::gpu::{Buffer, Gpu};
use crate::workload::{Format, Image, Result, SAMPLES, View, refused};

pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[derive(Clone, Copy)]
pub struct DeviceImage {
    pub image: Image,
    handle: vk::Image,
    pub view: vk::ImageView,
}

impl DeviceImage {
    /// Enough to describe a render pass, and for nothing else.
    pub fn described(image: Image) -> Self {
        Self { image, handle: vk::Image::null(), view: vk::ImageView::null() }
    }

    /// Records the commands that fill it from `staging`.
    pub fn filled(gpu: &Gpu<'_>, image: Image, usage: Usage, staging: &Buffer) -> Result<Self> {
        let created = Self::new(gpu, image, usage)?;
        let region = |((level, start), number): ((Image, u64), u32)| {
            vk::BufferImageCopy::default()
                .buffer_offset(start)
                .image_subresource(subresources(&level).mip_level(number))
                .image_extent(extent(&level))
        };
        let regions: Vec<_> = image.each_level().zip(0..).map(region).collect();
        let (from, to) = (staging.handle, created.handle);
        unsafe { gpu.device.cmd_copy_buffer_to_image(gpu.commands, from, to, LAYOUT, &regions) };
        Ok(created)
    }

    pub fn new(gpu: &Gpu<'_>, image: Image, usage: Usage) -> Result<Self> {
        let (device, subresources) = (&gpu.device, subresources(&image));
        let (image_type, view_type) = types(&image);
        let mut info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(convert::format(image.format))
            .extent(extent(&image))
            .mip_levels(image.levels.into())
            .array_layers(subresources.layer_count)
            .samples(samples(image.multisampled))
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        if image.view == View::Cube {
            info.flags = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        check_support(gpu, &info, usage)?;
        let handle = unsafe { device.create_image(&info, None) }.doing("create an image")?;
        let needs = unsafe { device.get_image_memory_requirements(handle) };
        let local = vk::MemoryPropertyFlags::DEVICE_LOCAL;
        let (memory, _) = gpu.allocate(needs, Default::default(), local, Default::default())?;
        unsafe { device.bind_image_memory(handle, memory, 0) }.doing("bind an image")?;
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(subresources.aspect_mask)
            .level_count(image.levels.into())
            .layer_count(subresources.layer_count);
        let view = view(gpu, handle, &image, view_type, range)?;
        gpu.barrier(&[vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .new_layout(LAYOUT)
            .image(handle)
            .subresource_range(range)]);
        Ok(Self { image, handle, view })
    }

    /// One layer of a colour image, as a render target.
    pub fn layer(self, gpu: &Gpu<'_>, layer: u32) -> Result<Self> {
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .base_array_layer(layer)
            .layer_count(1);
        Ok(Self {
            view: view(gpu, self.handle, &self.image, vk::ImageViewType::TYPE_2D, range)?,
            ..self
        })
    }

    fn whole(&self) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .image_subresource(subresources(&self.image))
            .image_extent(extent(&self.image))
    }

    /// Records the commands that copy it to `staging`, resolved if it is multisampled.
    pub fn copy_back(&self, gpu: &Gpu<'_>, staging: &Buffer) -> Result<()> {
        let (device, commands, whole) = (&gpu.device, gpu.commands, self.whole());
        let mut source = self.handle;
        if self.image.multisampled {
            let resolved = Image { multisampled: false, ..self.image };
            source = Self::new(gpu, resolved, Usage::COLOR_ATTACHMENT)?.handle;
            let region = vk::ImageResolve::default()
                .src_subresource(whole.image_subresource)
                .dst_subresource(whole.image_subresource)
                .extent(whole.image_extent);
            unsafe {
                device.cmd_resolve_image(commands, self.handle, LAYOUT, source, LAYOUT, &[region])
            };
            gpu.barrier(&[]);
        }
        unsafe {
            device.cmd_copy_image_to_buffer(commands, source, LAYOUT, staging.handle, &[whole])
        };
        Ok(())
    }
}

fn view(
    gpu: &Gpu<'_>,
    handle: vk::Image,
    image: &Image,
    view_type: vk::ImageViewType,
    range: vk::ImageSubresourceRange,
) -> Result<vk::ImageView> {
    let info = vk::ImageViewCreateInfo::default()
        .image(handle)
        .view_type(view_type)
        .format(convert::format(image.format))
        .subresource_range(range);
    unsafe { gpu.device.create_image_view(&info, None) }.doing("create an image view")
}

pub fn samples(is_multisampled: bool) -> vk::SampleCountFlags {
    vk::SampleCountFlags::from_raw(if is_multisampled { SAMPLES } else { 1 })
}

pub fn attachment_usage(image: &Image) -> Usage {
    if image.format == Format::DEPTH {
        Usage::DEPTH_STENCIL_ATTACHMENT
    } else {
        Usage::COLOR_ATTACHMENT
    }
}

fn types(image: &Image) -> (vk::ImageType, vk::ImageViewType) {
    use vk::{ImageType as Type, ImageViewType as ViewType};
    match (image.view, image.arrayed) {
        (View::Line | View::Buffer, false) => (Type::TYPE_1D, ViewType::TYPE_1D),
        (View::Line | View::Buffer, true) => (Type::TYPE_1D, ViewType::TYPE_1D_ARRAY),
        (View::Plane, false) => (Type::TYPE_2D, ViewType::TYPE_2D),
        (View::Plane, true) => (Type::TYPE_2D, ViewType::TYPE_2D_ARRAY),
        (View::Cube, false) => (Type::TYPE_2D, ViewType::CUBE),
        (View::Cube, true) => (Type::TYPE_2D, ViewType::CUBE_ARRAY),
        (View::Volume, _) => (Type::TYPE_3D, ViewType::TYPE_3D),
    }
}

fn extent(image: &Image) -> vk::Extent3D {
    let [width, height, slices] = image.size;
    vk::Extent3D { width, height, depth: if image.view == View::Volume { slices } else { 1 } }
}

fn subresources(image: &Image) -> vk::ImageSubresourceLayers {
    use vk::ImageAspectFlags as Aspect;
    vk::ImageSubresourceLayers::default()
        .aspect_mask(if image.format == Format::DEPTH { Aspect::DEPTH } else { Aspect::COLOR })
        .layer_count(if image.view == View::Volume { 1 } else { image.size[2] })
}

fn check_support(gpu: &Gpu<'_>, info: &vk::ImageCreateInfo<'_>, usage: Usage) -> Result<()> {
    let &vk::ImageCreateInfo { format, image_type, tiling, flags, samples, array_layers, .. } =
        info;
    let vk::Extent3D { width, height, depth } = info.extent;
    let limits = unsafe {
        let (instance, physical) = (gpu.instance, gpu.physical);
        instance.get_physical_device_image_format_properties(
            physical, format, image_type, tiling, info.usage, flags,
        )
    };
    let fits = limits.is_ok_and(|limits| {
        let most = limits.max_extent;
        limits.sample_counts.contains(samples)
            && array_layers <= limits.max_array_layers
            && (width <= most.width && height <= most.height && depth <= most.depth)
    });
    fits.then_some(()).ok_or_else(|| {
        refused(format!(
            "the device lacks {usage:?} images of {width}x{height}x{} {format:?} with {} samples",
            depth * array_layers,
            samples.as_raw()
        ))
    })
}
