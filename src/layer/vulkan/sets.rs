//! For a capture: notes descriptor sets, however they are written and bound.

use std::sync::Arc;

use super::abi::{Handle, Hook, Opaque, Status, array, chained, hooks};
use super::constants::descriptor::*;
use super::constants::{binding_flag, status};
use super::device::{Device, device_of};
use super::structures::*;
use crate::descriptors::{Binding, Descriptor, Set, Template, TemplateEntry, Write};
use crate::protocol::BufferRange;
use crate::recording::{BoundSet, bind_points};

pub const HOOKS: &[Hook] = hooks! {
    create_set_layout c"vkCreateDescriptorSetLayout",
    create_pipeline_layout c"vkCreatePipelineLayout",
    create_template c"vkCreateDescriptorUpdateTemplate" c"vkCreateDescriptorUpdateTemplateKHR",
    allocate_sets c"vkAllocateDescriptorSets",
    update_sets c"vkUpdateDescriptorSets",
    update_with_template c"vkUpdateDescriptorSetWithTemplate"
        c"vkUpdateDescriptorSetWithTemplateKHR",
    bind_sets c"vkCmdBindDescriptorSets",
    bind_sets_2 c"vkCmdBindDescriptorSets2" c"vkCmdBindDescriptorSets2KHR",
    push_set c"vkCmdPushDescriptorSet" c"vkCmdPushDescriptorSetKHR",
    push_set_2 c"vkCmdPushDescriptorSet2" c"vkCmdPushDescriptorSet2KHR",
    push_with_template c"vkCmdPushDescriptorSetWithTemplate"
        c"vkCmdPushDescriptorSetWithTemplateKHR",
    push_with_template_2 c"vkCmdPushDescriptorSetWithTemplate2"
        c"vkCmdPushDescriptorSetWithTemplate2KHR",
    set_buffer_offsets c"vkCmdSetDescriptorBufferOffsetsEXT",
    set_buffer_offsets_2 c"vkCmdSetDescriptorBufferOffsets2EXT",
};

unsafe fn read_entry(entry: &TemplateEntry, data: *const u8) -> Write {
    let read = |index: usize| {
        let at = data.wrapping_add(entry.offset + index * entry.stride);
        Some(match entry.descriptor_type {
            kind @ SAMPLER..=STORAGE_IMAGE => {
                let info = at.cast::<DescriptorImageInfo>().read_unaligned();
                Descriptor::Image {
                    view: if kind == SAMPLER { 0 } else { info.image_view },
                    layout: info.image_layout,
                    sampler: if kind <= COMBINED_IMAGE_SAMPLER { info.sampler } else { 0 },
                }
            }
            UNIFORM_TEXEL_BUFFER | STORAGE_TEXEL_BUFFER => {
                Descriptor::BufferView(at.cast::<u64>().read_unaligned())
            }
            UNIFORM_BUFFER..=STORAGE_BUFFER_DYNAMIC => {
                let DescriptorBufferInfo { buffer, offset, range: size } =
                    at.cast::<DescriptorBufferInfo>().read_unaligned();
                Descriptor::Buffer(BufferRange { buffer, offset, size })
            }
            INLINE_UNIFORM_BLOCK => Descriptor::Byte(*data.add(entry.offset + index)),
            _ => return None,
        })
    };
    let count = if data.is_null() { 0 } else { entry.count as usize };
    let descriptors = (0..count).map_while(read).collect();
    Write { binding: entry.binding, element: entry.element, descriptors }
}

unsafe fn read_write(write: &WriteDescriptorSet) -> Write {
    let (data, stride) = match write.descriptor_type {
        SAMPLER | COMBINED_IMAGE_SAMPLER | SAMPLED_IMAGE | STORAGE_IMAGE => {
            (write.p_image_info, size_of::<DescriptorImageInfo>())
        }
        UNIFORM_TEXEL_BUFFER | STORAGE_TEXEL_BUFFER => {
            (write.p_texel_buffer_view, size_of::<u64>())
        }
        INLINE_UNIFORM_BLOCK => {
            let block = chained::<WriteDescriptorSetInlineUniformBlock>(write.p_next);
            (block.map_or(std::ptr::null(), |block| block.p_data), 1)
        }
        _ => (write.p_buffer_info, size_of::<DescriptorBufferInfo>()),
    };
    let entry = TemplateEntry {
        binding: write.dst_binding,
        element: write.dst_array_element,
        count: write.descriptor_count,
        descriptor_type: write.descriptor_type,
        offset: 0,
        stride,
    };
    read_entry(&entry, data)
}

unsafe extern "system" fn create_set_layout(
    handle: Handle,
    info: *const DescriptorSetLayoutCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let result = device.next.create_set_layout(handle, info, allocator, out);
    let flags = chained::<DescriptorSetLayoutBindingFlagsCreateInfo>((*info).p_next);
    let flags = flags.map_or(&[][..], |it| array(it.p_binding_flags, it.binding_count));
    let loose = binding_flag::UPDATE_AFTER_BIND | binding_flag::PARTIALLY_BOUND;
    let describe = |(at, it): (usize, &DescriptorSetLayoutBinding)| {
        let (kind, count) = (it.descriptor_type, it.descriptor_count);
        let samplers = if kind <= COMBINED_IMAGE_SAMPLER { count } else { 0 };
        let storage = [STORAGE_IMAGE, STORAGE_TEXEL_BUFFER, STORAGE_BUFFER, STORAGE_BUFFER_DYNAMIC];
        let binding = Binding {
            count,
            is_dynamic: matches!(kind, UNIFORM_BUFFER_DYNAMIC | STORAGE_BUFFER_DYNAMIC),
            is_storage: storage.contains(&kind),
            is_loose: flags.get(at).is_some_and(|it| it & loose != 0),
            immutable_samplers: array(it.p_immutable_samplers, samplers).to_vec(),
        };
        (it.binding, binding)
    };
    if result == status::SUCCESS {
        let layout = array((*info).p_bindings, (*info).binding_count)
            .iter()
            .enumerate()
            .map(describe)
            .collect();
        device.track(|it| it.descriptors.set_layouts.insert(*out, Arc::new(layout)));
    }
    result
}

unsafe extern "system" fn create_pipeline_layout(
    handle: Handle,
    info: *const PipelineLayoutCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let result = device.next.create_pipeline_layout(handle, info, allocator, out);
    if result == status::SUCCESS {
        device.track(|it| {
            let handles = array((*info).p_set_layouts, (*info).set_layout_count);
            let layouts = handles.iter().map(|&layout| it.descriptors.set_layout(layout)).collect();
            it.descriptors.pipeline_layouts.insert(*out, layouts)
        });
    }
    result
}

unsafe extern "system" fn create_template(
    handle: Handle,
    info: *const DescriptorUpdateTemplateCreateInfo,
    allocator: Opaque,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let (result, info) = (device.next.create_template(handle, info, allocator, out), &*info);
    let describe = |it: &DescriptorUpdateTemplateEntry| TemplateEntry {
        binding: it.dst_binding,
        element: it.dst_array_element,
        count: it.descriptor_count,
        descriptor_type: it.descriptor_type,
        offset: it.offset,
        stride: it.stride,
    };
    if result == status::SUCCESS {
        let entries = array(info.p_descriptor_update_entries, info.descriptor_update_entry_count);
        let entries = entries.iter().map(describe).collect();
        let template = Template { entries, bind_point: info.pipeline_bind_point };
        device.track(|it| it.descriptors.templates.insert(*out, Arc::new(template)));
    }
    result
}

unsafe extern "system" fn allocate_sets(
    handle: Handle,
    info: *const DescriptorSetAllocateInfo,
    out: *mut u64,
) -> Status {
    let device = device_of!(handle);
    let (result, count) =
        (device.next.allocate_sets(handle, info, out), (*info).descriptor_set_count);
    if result == status::SUCCESS {
        device.track(|it| {
            for (&set, &layout) in array(out, count).iter().zip(array((*info).p_set_layouts, count))
            {
                it.descriptors.sets.insert(set, Set::new(it.descriptors.set_layout(layout)));
            }
        });
    }
    result
}

unsafe extern "system" fn update_sets(
    handle: Handle,
    write_count: u32,
    writes: *const WriteDescriptorSet,
    copy_count: u32,
    copies: *const CopyDescriptorSet,
) {
    let device = device_of!(handle);
    device.track(|it| {
        let sets = &mut it.descriptors.sets;
        for write in array(writes, write_count) {
            sets.entry(write.dst_set).and_modify(|set| set.write(read_write(write)));
        }
        for copy in array(copies, copy_count) {
            let Some(from) = sets.get(&copy.src_set) else { continue };
            let descriptors =
                from.read(copy.src_binding, copy.src_array_element, copy.descriptor_count);
            let write =
                Write { binding: copy.dst_binding, element: copy.dst_array_element, descriptors };
            sets.entry(copy.dst_set).and_modify(|set| set.write(write));
        }
    });
    device.next.update_sets(handle, write_count, writes, copy_count, copies);
}

unsafe extern "system" fn update_with_template(
    handle: Handle,
    set: u64,
    template: u64,
    data: *const u8,
) {
    let device = device_of!(handle);
    device.track(|it| {
        let set = it.descriptors.sets.get_mut(&set)?;
        let entries = &it.descriptors.templates.get(&template)?.entries;
        for entry in entries.iter() {
            set.write(read_entry(entry, data));
        }
        Some(())
    });
    device.next.update_with_template(handle, set, template, data);
}

unsafe extern "system" fn bind_sets(
    commands: Handle,
    bind_point: u32,
    layout: u64,
    first: u32,
    count: u32,
    sets: *const u64,
    offset_count: u32,
    offsets: *const u32,
) {
    let device = device_of!(commands);
    device.record(commands, |it, known| {
        it.bind_sets(known, bind_point, first, array(sets, count), array(offsets, offset_count));
    });
    device.next.bind_sets(commands, bind_point, layout, first, count, sets, offset_count, offsets);
}

unsafe extern "system" fn bind_sets_2(commands: Handle, info: *const BindDescriptorSetsInfoKHR) {
    let (device, info) = (device_of!(commands), &*info);
    let sets = array(info.p_descriptor_sets, info.descriptor_set_count);
    let offsets = array(info.p_dynamic_offsets, info.dynamic_offset_count);
    for point in bind_points(info.stage_flags) {
        device.record(commands, |it, known| {
            it.bind_sets(known, point, info.first_set, sets, offsets)
        });
    }
    device.next.bind_sets_2(commands, info);
}

unsafe extern "system" fn push_set(
    commands: Handle,
    bind_point: u32,
    layout: u64,
    set: u32,
    count: u32,
    writes: *const WriteDescriptorSet,
) {
    let device = device_of!(commands);
    let read = array(writes, count).iter().map(|write| read_write(write)).collect();
    device.record(commands, |it, known| it.push_descriptors(known, bind_point, layout, set, read));
    device.next.push_set(commands, bind_point, layout, set, count, writes);
}

unsafe extern "system" fn push_set_2(commands: Handle, info: *const PushDescriptorSetInfoKHR) {
    let (device, info) = (device_of!(commands), &*info);
    let writes = array(info.p_descriptor_writes, info.descriptor_write_count);
    for point in bind_points(info.stage_flags) {
        let read = writes.iter().map(|write| read_write(write)).collect();
        device.record(commands, |it, known| {
            it.push_descriptors(known, point, info.layout, info.set, read)
        });
    }
    device.next.push_set_2(commands, info);
}

unsafe fn note_template(
    device: &Device,
    commands: Handle,
    info: &PushDescriptorSetWithTemplateInfoKHR,
) {
    device.record(commands, |it, known| {
        if let Some(template) = known.templates.get(&info.descriptor_update_template) {
            let writes =
                template.entries.iter().map(|entry| read_entry(entry, info.p_data)).collect();
            it.push_descriptors(known, template.bind_point, info.layout, info.set, writes);
        }
    });
}

unsafe extern "system" fn push_with_template(
    commands: Handle,
    template: u64,
    layout: u64,
    set: u32,
    data: *const u8,
) {
    let device = device_of!(commands);
    let info = PushDescriptorSetWithTemplateInfoKHR {
        descriptor_update_template: template,
        layout,
        set,
        p_data: data,
        ..Default::default()
    };
    note_template(&device, commands, &info);
    device.next.push_with_template(commands, template, layout, set, data);
}

unsafe extern "system" fn push_with_template_2(
    commands: Handle,
    info: *const PushDescriptorSetWithTemplateInfoKHR,
) {
    let device = device_of!(commands);
    note_template(&device, commands, &*info);
    device.next.push_with_template_2(commands, info);
}

unsafe extern "system" fn set_buffer_offsets(
    commands: Handle,
    bind_point: u32,
    layout: u64,
    first: u32,
    count: u32,
    indices: Opaque,
    offsets: Opaque,
) {
    let device = device_of!(commands);
    note_in_buffer(&device, commands, bind_point, first, count);
    device.next.set_buffer_offsets(commands, bind_point, layout, first, count, indices, offsets);
}

unsafe extern "system" fn set_buffer_offsets_2(
    commands: Handle,
    info: *const SetDescriptorBufferOffsetsInfoEXT,
) {
    let (device, info) = (device_of!(commands), &*info);
    for point in bind_points(info.stage_flags) {
        note_in_buffer(&device, commands, point, info.first_set, info.set_count);
    }
    device.next.set_buffer_offsets_2(commands, info);
}

fn note_in_buffer(device: &Device, commands: Handle, bind_point: u32, first: u32, count: u32) {
    let sets = (first..).take(count as usize).map(|set| (set, BoundSet::InDescriptorBuffer));
    device.record(commands, |it, _| it.point(bind_point).sets.extend(sets));
}
