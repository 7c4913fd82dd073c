//! Vulkan's names for the workload's formats and descriptors.

use ash::vk;

use crate::ir::spirv::ImageFormat;
use crate::workload::{Descriptor, Format, Kind, Scalar};

pub fn format(format: Format) -> vk::Format {
    match format.spirv() {
        ImageFormat::Unknown => vk::Format::D32_SFLOAT,
        ImageFormat::Rgba32f => vk::Format::R32G32B32A32_SFLOAT,
        ImageFormat::Rg32f => vk::Format::R32G32_SFLOAT,
        ImageFormat::R32f => vk::Format::R32_SFLOAT,
        ImageFormat::Rgba16f => vk::Format::R16G16B16A16_SFLOAT,
        ImageFormat::Rg16f => vk::Format::R16G16_SFLOAT,
        ImageFormat::R16f => vk::Format::R16_SFLOAT,
        ImageFormat::Rgba16 => vk::Format::R16G16B16A16_UNORM,
        ImageFormat::Rg16 => vk::Format::R16G16_UNORM,
        ImageFormat::R16 => vk::Format::R16_UNORM,
        ImageFormat::Rgba8 => vk::Format::R8G8B8A8_UNORM,
        ImageFormat::Rg8 => vk::Format::R8G8_UNORM,
        ImageFormat::R8 => vk::Format::R8_UNORM,
        ImageFormat::Rgba16Snorm => vk::Format::R16G16B16A16_SNORM,
        ImageFormat::Rg16Snorm => vk::Format::R16G16_SNORM,
        ImageFormat::R16Snorm => vk::Format::R16_SNORM,
        ImageFormat::Rgba8Snorm => vk::Format::R8G8B8A8_SNORM,
        ImageFormat::Rg8Snorm => vk::Format::R8G8_SNORM,
        ImageFormat::R8Snorm => vk::Format::R8_SNORM,
        ImageFormat::Rgba32i => vk::Format::R32G32B32A32_SINT,
        ImageFormat::Rg32i => vk::Format::R32G32_SINT,
        ImageFormat::R32i => vk::Format::R32_SINT,
        ImageFormat::Rgba16i => vk::Format::R16G16B16A16_SINT,
        ImageFormat::Rg16i => vk::Format::R16G16_SINT,
        ImageFormat::R16i => vk::Format::R16_SINT,
        ImageFormat::Rgba8i => vk::Format::R8G8B8A8_SINT,
        ImageFormat::Rg8i => vk::Format::R8G8_SINT,
        ImageFormat::R8i => vk::Format::R8_SINT,
        ImageFormat::Rgba32ui => vk::Format::R32G32B32A32_UINT,
        ImageFormat::Rg32ui => vk::Format::R32G32_UINT,
        ImageFormat::R32ui => vk::Format::R32_UINT,
        ImageFormat::Rgba16ui => vk::Format::R16G16B16A16_UINT,
        ImageFormat::Rg16ui => vk::Format::R16G16_UINT,
        ImageFormat::R16ui => vk::Format::R16_UINT,
        ImageFormat::Rgba8ui => vk::Format::R8G8B8A8_UINT,
        ImageFormat::Rg8ui => vk::Format::R8G8_UINT,
        ImageFormat::R8ui => vk::Format::R8_UINT,
        ImageFormat::R64i => vk::Format::R64_SINT,
        ImageFormat::R64ui => vk::Format::R64_UINT,
        ImageFormat::R11fG11fB10f => vk::Format::B10G11R11_UFLOAT_PACK32,
        ImageFormat::Rgb10A2 => vk::Format::A2B10G10R10_UNORM_PACK32,
        ImageFormat::Rgb10a2ui => vk::Format::A2B10G10R10_UINT_PACK32,
    }
}

pub fn descriptor_type(descriptor: Descriptor) -> vk::DescriptorType {
    use vk::DescriptorType as Type;
    match descriptor {
        Descriptor::Sampler => Type::SAMPLER,
        Descriptor::CombinedImageSampler => Type::COMBINED_IMAGE_SAMPLER,
        Descriptor::SampledImage => Type::SAMPLED_IMAGE,
        Descriptor::StorageImage => Type::STORAGE_IMAGE,
        Descriptor::UniformTexelBuffer => Type::UNIFORM_TEXEL_BUFFER,
        Descriptor::StorageTexelBuffer => Type::STORAGE_TEXEL_BUFFER,
        Descriptor::UniformBuffer => Type::UNIFORM_BUFFER,
        Descriptor::StorageBuffer => Type::STORAGE_BUFFER,
        Descriptor::InputAttachment { .. } => Type::INPUT_ATTACHMENT,
        Descriptor::AccelerationStructure => Type::ACCELERATION_STRUCTURE_KHR,
    }
}

/// A format with at least so many components. Every device fetches four of 16 or 32 bits.
pub fn vertex_format(scalar: Scalar, components: usize) -> Option<vk::Format> {
    use vk::Format as F;
    let [unsigned, signed, float] = match (scalar.bits, components) {
        (16, ..=4) => [F::R16G16B16A16_UINT, F::R16G16B16A16_SINT, F::R16G16B16A16_SFLOAT],
        (32, ..=4) => [F::R32G32B32A32_UINT, F::R32G32B32A32_SINT, F::R32G32B32A32_SFLOAT],
        (64, 1) => [F::R64_UINT, F::R64_SINT, F::R64_SFLOAT],
        (64, 2) => [F::R64G64_UINT, F::R64G64_SINT, F::R64G64_SFLOAT],
        (64, 3) => [F::R64G64B64_UINT, F::R64G64B64_SINT, F::R64G64B64_SFLOAT],
        (64, 4) => [F::R64G64B64A64_UINT, F::R64G64B64A64_SINT, F::R64G64B64A64_SFLOAT],
        _ => return None,
    };
    Some(match scalar.kind {
        Kind::Unsigned => unsigned,
        Kind::Signed => signed,
        _ => float,
    })
}
