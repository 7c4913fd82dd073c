//! What `bindings` says of a descriptor besides its contents: format, levels, sampler and sharing.

use super::given::Given;
use crate::workload::data::{Format, Image, Sampler, View};
use crate::workload::error::Result;
use crate::workload::reflect::{Binding, Descriptor};
use crate::workload::settings::{BindingSettings, SlotName};
use crate::workload::work::{Slot, Work};

/// No device has more samplers than this in a stage.
const SAMPLER_LIMIT: u32 = 4096;

impl Given<'_> {
    fn last<T>(&self, key: impl Fn(&BindingSettings) -> Option<T>) -> Option<T> {
        self.entries.iter().rev().find_map(|entry| key(entry))
    }

    /// Rejects the keys that mean nothing for a kind of descriptor.
    pub fn check_keys(&self, binding: &Binding) -> Result<()> {
        use Descriptor::*;
        let descriptor = binding.descriptor;
        let misplaced = if binding.image.is_none() && self.last(|it| it.format.clone()).is_some() {
            "`format` is for an image"
        } else if !matches!(descriptor, CombinedImageSampler | SampledImage)
            && self.last(|it| it.levels).is_some_and(|it| it != 1)
        {
            "`levels` is for a sampled image"
        } else if !matches!(descriptor, CombinedImageSampler | Sampler)
            && self.last(|it| it.sampler).is_some()
        {
            "`sampler` is for a sampler, or an image that is combined with one"
        } else if !matches!(descriptor, UniformBuffer | StorageBuffer) && self.same_as().is_some() {
            "`same_as` is for a buffer"
        } else {
            return Ok(());
        };
        Err(self.error(misplaced))
    }

    pub fn same_as(&self) -> Option<SlotName> {
        self.last(|entry| entry.same_as)
    }

    pub fn format(&self, declared: Format, is_fixed: bool) -> Result<Format> {
        let Some(name) = self.last(|entry| entry.format.clone()) else { return Ok(declared) };
        let format = Format::named(&name)
            .ok_or_else(|| self.error(format!("the runner has no format `{name}`")))?;
        if is_fixed && format != declared {
            return Err(self.error(format!("the shader declares it as {declared}, not {format}")));
        } else if !format.can_replace(declared) {
            return Err(
                self.error(format!("the shader cannot read {format} in place of {declared}"))
            );
        }
        Ok(format)
    }

    /// The image has its size. Without a word from the user it has one level, or all if `is_leveled`.
    pub fn levels(&self, image: &Image, is_leveled: bool) -> Result<u8> {
        let depth = if image.view == View::Volume { image.size[2] } else { 1 };
        let longest = image.size[0].max(image.size[1]).max(depth).max(1);
        let most =
            if image.multisampled || image.view == View::Buffer { 1 } else { longest.ilog2() + 1 };
        match self.last(|entry| entry.levels).unwrap_or(if is_leveled { most } else { 1 }) {
            levels if (1..=most).contains(&levels) => Ok(levels as u8),
            levels => Err(self
                .error(format!("an image of its size has from 1 to {most} levels, not {levels}"))),
        }
    }

    /// For the first so many elements; none if no entry has one.
    pub fn samplers(&self, count: u32, default: Sampler) -> Result<Vec<Sampler>> {
        let given: Vec<_> =
            self.entries.iter().filter_map(|it| Some((it.element, it.sampler?))).collect();
        if let Some(fault) = given.iter().find_map(|(_, sampler)| sampler.fault()) {
            return Err(self.error(format!("sampler: {fault}")));
        }
        let count = if given.iter().any(|(element, _)| element.is_some()) {
            count.min(SAMPLER_LIMIT)
        } else {
            given.len().min(1) as u32
        };
        let of = |element| {
            given
                .iter()
                .rfind(|it| it.0.is_none_or(|only| only == element))
                .map_or(default, |it| it.1)
        };
        Ok((0..count).map(of).collect())
    }

    /// Binds another slot's buffers at this binding too.
    pub fn share(&self, binding: &Binding, other: SlotName, work: &mut Work) -> Result<()> {
        let is_buffer = |slot: &&Slot| {
            matches!(slot.descriptor, Descriptor::UniformBuffer | Descriptor::StorageBuffer)
        };
        let slot = work
            .slots
            .iter()
            .filter(is_buffer)
            .find(|it| (it.set, it.binding) == (other.set, other.binding));
        let slot = slot.cloned().ok_or_else(|| {
            self.error(format!(
                "`same_as`: the shader uses no buffer of its own at set {} binding {}",
                other.set, other.binding
            ))
        })?;
        for resource in &mut work.resources[slot.resources.clone()] {
            resource.written |= binding.written;
            if binding.descriptor.is_storage() {
                resource.descriptor = Some(binding.descriptor);
            }
        }
        let &Binding { set, binding: number, descriptor, count, .. } = binding;
        work.slots.push(Slot {
            set,
            binding: number,
            descriptor,
            count: count.unwrap_or(slot.count),
            ..slot
        });
        Ok(())
    }
}
