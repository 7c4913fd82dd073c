//! What samplers, and the images that they filter, demand of a device.

use ash::vk;

use super::convert;
use super::features::Features;
use super::requirements::{self, portability};
use crate::workload::{
    Address, Descriptor, Filter, Result, Sampler, Slot, SlotName, Work, refused,
};

fn samplers_of(slot: &Slot) -> impl Iterator<Item = Sampler> {
    let has_samplers =
        matches!(slot.descriptor, Descriptor::Sampler | Descriptor::CombinedImageSampler);
    let count = if has_samplers { slot.samplers.len().max(1) as u32 } else { 0 };
    (0..count).map(|element| slot.sampler(element))
}

pub fn require(
    features: &mut Features<'_>,
    work: &Work,
    limits: &vk::PhysicalDeviceLimits,
) -> Result<()> {
    for sampler in work.slots.iter().flat_map(samplers_of) {
        if sampler.address.contains(&Address::MirrorClamp)
            && (features.version >= vk::API_VERSION_1_2
                || !features.enable_extension("VK_KHR_sampler_mirror_clamp_to_edge"))
        {
            features.require(requirements::MIRROR_CLAMP, "the address mode mirror-clamp")?;
        }
        if sampler.compare.is_some() {
            features.require_if_partial(portability::COMPARISON_SAMPLERS, "a depth comparison")?;
        }
        if sampler.lod_bias != 0.0 {
            features.require_if_partial(portability::LOD_BIAS, "a sampler's lod_bias")?;
        }
        let (bias, most) = (sampler.lod_bias, limits.max_sampler_lod_bias);
        if bias.abs() > most {
            return Err(refused(format!(
                "a sampler has a lod_bias of {bias}, where maxSamplerLodBias is {most}"
            )));
        }
    }
    if work.resources.iter().flat_map(|it| it.image).any(|it| it.multisampled && it.size[2] > 1) {
        features.require_if_partial(portability::MULTISAMPLED_ARRAYS, "a multisampled array")?;
    }
    let slot = |name: SlotName| {
        work.slots.iter().find(|it| (it.set, it.binding) == (name.set, name.binding))
    };
    let separate =
        work.sampled_through.iter().filter_map(|&[image, sampler]| slot(image).zip(slot(sampler)));
    for (images, samplers) in work.slots.iter().map(|it| (it, it)).chain(separate) {
        let formats = work.resources[images.resources.clone()].iter().flat_map(|it| it.image);
        for (element, format) in (0..).zip(formats.map(|it| it.format)) {
            let filters = |it: Sampler| {
                it.compare.is_none() && [it.mag, it.min, it.mipmap].contains(&Filter::Linear)
            };
            let is_filtered = match samplers.descriptor {
                Descriptor::CombinedImageSampler => filters(samplers.sampler(element)),
                _ => samplers_of(samplers).any(filters),
            };
            let linear = vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR;
            if is_filtered && !features.of_format(convert::format(format)).contains(linear) {
                let user = format!("the image at set {} binding {}", images.set, images.binding);
                return Err(features.lacks(&format!("linear filtering of {format}"), &user));
            }
        }
    }
    Ok(())
}
