//! Storage images whose type states no format. A device may serve them for some formats only.

use ash::vk::FormatFeatureFlags2;

use super::convert;
use super::features::Features;
use super::requirements::{READ_WITHOUT_FORMAT, WRITE_WITHOUT_FORMAT};
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Id, Index, Module};
use crate::workload::{Descriptor, Result, Slot, Work};

pub fn require(features: &mut Features<'_>, module: &Module, work: &Work) -> Result<()> {
    if !features.has_format_flags_2() {
        return Ok(());
    }
    let index = Index::of(module);
    for instruction in module.instructions() {
        let (feature, flag, access) = match instruction.op() {
            Op::ImageRead | Op::ImageSparseRead => {
                (READ_WITHOUT_FORMAT, FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT, "reading")
            }
            Op::ImageWrite => {
                (WRITE_WITHOUT_FORMAT, FormatFeatureFlags2::STORAGE_WRITE_WITHOUT_FORMAT, "writing")
            }
            _ => continue,
        };
        if features.enable(feature) {
            continue;
        }
        let binding = binding_of(&index, instruction.id(0));
        let may_be_accessed =
            |slot: &&Slot| binding.is_none_or(|it| it == [slot.set, slot.binding]);
        for slot in work.slots.iter().filter(|slot| !slot.has_fixed_format).filter(may_be_accessed)
        {
            let is_buffer = match slot.descriptor {
                Descriptor::StorageTexelBuffer => true,
                Descriptor::StorageImage => false,
                _ => continue,
            };
            for image in work.resources[slot.resources.clone()].iter().flat_map(|it| it.image) {
                let format = image.format;
                if !features.format_flags_2(convert::format(format), is_buffer).contains(flag) {
                    let user = format!("the image at set {} binding {}", slot.set, slot.binding);
                    let what = format!("support for {access} {format} without a declared format");
                    return Err(features.lacks(&what, &user));
                }
            }
        }
    }
    Ok(())
}

/// The set and the binding that an image is loaded from; `None` if it is a parameter, for example.
fn binding_of(index: &Index<'_>, mut id: Id) -> Option<[u32; 2]> {
    // An invalid module could lead round in a circle.
    for _ in 0..16 {
        let definition = index.definition(id)?;
        match definition.op() {
            Op::Load | Op::CopyObject | Op::AccessChain | Op::InBoundsAccessChain => {
                id = definition.id(0);
            }
            _ => break,
        }
    }
    let number = |decoration| index.globals().decoration(id, decoration)?.first().copied();
    Some([number(Decoration::DescriptorSet)?, number(Decoration::Binding)?])
}
