//! Push constants, and what the descriptors lead to.

use super::draft::{CaptureDraft, padded};
use crate::app::protocol::{self, BoundResource, BufferRange, ImageCopy, Resource};
use crate::app::texels::{Layout, is_identity};
use crate::workload::{
    Address, BindingSettings, Compare, Descriptor, Extent, Filter, Format, Image, Item, Role,
    Sampler, Slot, SlotName, View,
};

/// A buffer that has been saved, and whether the shader writes it.
type Bound = (BufferRange, Role, bool);

pub fn add_all(draft: &mut CaptureDraft) -> Result<(), String> {
    let (inputs, capture) = (draft.inputs()?, draft.capture);
    let (work, mut buffers) = (inputs.work(), Vec::new());
    if work.uses_heap() {
        return Err("it uses a descriptor heap".to_owned());
    }
    for item in inputs.items.iter().filter(|item| item.role == Role::PushConstants) {
        let mut bytes = capture.push_constants.clone();
        bytes.resize(item.bytes.len(), 0);
        draft.add(item.role, CaptureDraft::entry(item.role), [&bytes, &[]])?;
    }
    for slot @ &Slot { set, binding, .. } in &work.slots {
        let whole = Role::Descriptor { set, binding, element: None };
        let bound = capture.resources.iter().filter(|it| (it.set, it.binding) == (set, binding));
        let bound = Vec::from_iter(bound.filter(|it| slot.open || it.element < slot.count));
        let Some(last) = bound.last() else {
            draft.omit(
                whole,
                format!("no {:?} was bound, or none that can be copied", slot.descriptor),
            );
            continue;
        };
        if slot.open {
            draft.run.bindings.push(BindingSettings {
                count: Some(last.element + 1),
                ..CaptureDraft::entry(whole)
            });
        }
        let first = slot.resources.clone().next();
        let (item, is_written) =
            (first.map(|it| &inputs.items[it]), first.is_some_and(|it| work.resources[it].written));
        let is_array = slot.count > 1 || item.is_some_and(|item| item.role != whole);
        let mut failures = Vec::new();
        for &&BoundResource { element, ref resource, .. } in &bound {
            let role = Role::Descriptor { set, binding, element: is_array.then_some(element) };
            let added = add(draft, (role, slot, item, is_written), resource, &mut buffers);
            failures.extend(added.err().map(|reason| (role, reason)));
        }
        // An array may have thousands of elements, which one reason covers.
        let is_wholly_lost = failures.len() == bound.len();
        match &failures[..] {
            [(_, first), rest @ ..]
                if is_wholly_lost && !rest.is_empty() && rest.iter().all(|it| it.1 == *first) =>
            {
                draft.omit(whole, first);
            }
            _ => failures.iter().for_each(|(role, reason)| draft.omit(role, reason)),
        }
    }
    Ok(())
}

/// `item` is what a run would make up for the binding.
fn add(
    draft: &mut CaptureDraft,
    (role, slot, item, is_written): (Role, &Slot, Option<&Item>, bool),
    resource: &Resource,
    buffers: &mut Vec<Bound>,
) -> Result<(), String> {
    let entry = CaptureDraft::entry(role);
    let wanted = item.and_then(|item| Some((item.image?, slot.has_fixed_format)));
    match (resource, item, wanted) {
        (Resource::Omitted { reason }, ..) => Err(reason.clone()),
        (Resource::InlineBlock { bytes }, Some(item), None) => {
            draft.add(role, entry, [&padded(bytes, item.shape.bits), &[]])
        }
        (&Resource::Buffer { range }, Some(item), None) => {
            add_buffer(draft, (range, role, is_written), item, buffers)
        }
        (&Resource::TexelBuffer { range, format }, _, Some(wanted)) => {
            let (copy, size) = (draft.copy_of(range)?, Layout::of(format)?.bytes);
            let [before, after] =
                [&copy.before, &copy.after].map(|it| it[..it.len() / size * size].to_vec());
            let extent = [(before.len() / size) as u32, 1, 1];
            let image =
                ImageCopy { format, swizzle: [0; 4], extent, layers: 1, levels: 1, before, after };
            add_image(draft, role, entry, &image, wanted)
        }
        (Resource::Image { image, sampler }, _, wanted) => {
            let copy = image.and_then(|at| draft.capture.images.get(at as usize));
            let takes_sampler =
                matches!(slot.descriptor, Descriptor::Sampler | Descriptor::CombinedImageSampler);
            let sampler =
                if takes_sampler { sampler.map(convert_sampler).transpose()? } else { None };
            let entry = BindingSettings { sampler, ..entry };
            match wanted {
                Some(wanted) => add_image(draft, role, entry, copy.ok_or("it is null")?, wanted),
                None => {
                    draft.run.bindings.push(entry);
                    Ok(())
                }
            }
        }
        _ => Err("it is not of the kind that the shader declares".to_owned()),
    }
}

/// Sharing matters only where one of the bindings is written.
fn add_buffer(
    draft: &mut CaptureDraft,
    own: Bound,
    item: &Item,
    buffers: &mut Vec<Bound>,
) -> Result<(), String> {
    let (range, role, is_written) = own;
    let overlaps = |&&(other, ..): &&Bound| {
        other.buffer == range.buffer
            && other.offset < range.offset + range.size
            && range.offset < other.offset + other.size
    };
    let copy = draft.copy_of(range)?;
    let is_single = matches!(role, Role::Descriptor { element: None, .. });
    for shared in buffers.iter().filter(overlaps) {
        match *shared {
            (other, Role::Descriptor { set, binding, element: None }, _)
                if other == range && is_single && item.shape.bits <= range.size * 8 =>
            {
                let same_as = Some(SlotName { set, binding });
                draft.run.bindings.push(BindingSettings { same_as, ..CaptureDraft::entry(role) });
                return Ok(());
            }
            (_, other, is_other_written) if is_written || is_other_written => {
                draft.omit(role, format!("its overlap with {other}"));
            }
            _ => {}
        }
    }
    draft.add(
        role,
        CaptureDraft::entry(role),
        [&padded(&copy.before, item.shape.bits), &copy.after],
    )?;
    buffers.push(own);
    Ok(())
}

/// A format that a run lacks, or a swizzle, is converted. A fixed format allows no other.
fn add_image(
    draft: &mut CaptureDraft,
    role: Role,
    mut entry: BindingSettings,
    copy: &ImageCopy,
    (wanted, is_fixed): (Image, bool),
) -> Result<(), String> {
    let (layout, [width, height, depth]) = (Layout::of(copy.format)?, copy.extent);
    let third = match wanted.view {
        View::Volume => depth,
        View::Cube => copy.layers / 6,
        _ => copy.layers,
    };
    entry.size = Extent::of(&[width, height, third]);
    entry.levels = Some(copy.levels).filter(|&levels| levels > 1);
    let own = if is_identity(copy.swizzle) { Format::named(&layout.name) } else { None };
    let is_fit = |it: &Format| *it == wanted.format || !is_fixed && it.can_replace(wanted.format);
    let own = own.filter(is_fit);
    let format = own.or(layout.holder().filter(is_fit)).unwrap_or(wanted.format);
    entry.format = (format != wanted.format).then(|| format.to_string());
    if own.is_some() {
        return draft.add(role, entry, [&copy.before, &copy.after]);
    }
    draft.check_room((copy.before.len() / layout.bytes) as u64 * format.texel_bits() / 8)?;
    draft.add(role, entry, [&layout.convert(&copy.before, copy.swizzle, format), &[]])
}

/// Anisotropy is left out: what it gives is each device's choice.
fn convert_sampler(sampler: protocol::Sampler) -> Result<Sampler, String> {
    use Compare::*;
    fn pick<T: Copy>(choices: &[T], number: u32, what: &str) -> Result<T, String> {
        choices
            .get(number as usize)
            .copied()
            .ok_or(format!("its sampler's {what} is an extension's"))
    }
    if sampler.has_reduction {
        return Err("its sampler takes a minimum or a maximum, which a run's cannot".to_owned());
    }
    let filter = |number| pick(&[Filter::Nearest, Filter::Linear], number, "filter");
    let modes =
        [Address::Repeat, Address::Mirror, Address::Clamp, Address::Border, Address::MirrorClamp];
    let [u, v, w] = sampler.address_modes.map(|mode| pick(&modes, mode, "address mode"));
    let address = [u?, v?, w?];
    let border = if address.contains(&Address::Border) { sampler.border_color / 2 } else { 0 };
    let operators = [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always];
    Ok(Sampler {
        mag: filter(sampler.mag_filter)?,
        min: filter(sampler.min_filter)?,
        mipmap: filter(sampler.mipmap_mode)?,
        address,
        border: pick(&Sampler::BORDERS, border, "border")?,
        compare: sampler.compare_op.map(|it| pick(&operators, it, "comparison")).transpose()?,
        lod: sampler.lod_range.map(|level| level.clamp(-1000.0, 1000.0)),
        lod_bias: sampler.lod_bias,
        unnormalized: sampler.is_unnormalized,
    })
}
