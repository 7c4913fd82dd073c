//! For a capture: notes push constants and a draw's vertex input.

use super::abi::{Handle, Hook, Opaque, array, hooks};
use super::device::device_of;
use super::pipelines;
use super::structures::*;
use crate::protocol::BufferRange;
use crate::recording::Recording;

pub const HOOKS: &[Hook] = hooks! {
    push_constants c"vkCmdPushConstants",
    push_constants_2 c"vkCmdPushConstants2" c"vkCmdPushConstants2KHR",
    bind_vertices c"vkCmdBindVertexBuffers",
    bind_vertices_2 c"vkCmdBindVertexBuffers2" c"vkCmdBindVertexBuffers2EXT",
    bind_indices c"vkCmdBindIndexBuffer",
    bind_indices_2 c"vkCmdBindIndexBuffer2" c"vkCmdBindIndexBuffer2KHR",
    set_topology c"vkCmdSetPrimitiveTopology" c"vkCmdSetPrimitiveTopologyEXT",
    set_vertex_input c"vkCmdSetVertexInputEXT",
};

const WHOLE_SIZE: u64 = !0;

unsafe extern "system" fn push_constants(
    commands: Handle,
    layout: u64,
    stages: u32,
    offset: u32,
    size: u32,
    values: *const u8,
) {
    let device = device_of!(commands);
    device.record(commands, |it, _| it.push_constants(stages, offset, array(values, size)));
    device.next.push_constants(commands, layout, stages, offset, size, values);
}

unsafe extern "system" fn push_constants_2(commands: Handle, info: *const PushConstantsInfoKHR) {
    let (device, info) = (device_of!(commands), &*info);
    let values = array(info.p_values, info.size);
    device.record(commands, |it, _| it.push_constants(info.stage_flags, info.offset, values));
    device.next.push_constants_2(commands, info);
}

fn note_vertices(recording: &mut Recording, first: u32, [buffers, offsets, strides]: [&[u64]; 3]) {
    let range = |(&buffer, &offset)| BufferRange { buffer, offset, size: WHOLE_SIZE };
    recording.vertex_buffers.extend((first..).zip(buffers.iter().zip(offsets).map(range)));
    recording.strides.extend((first..).zip(strides.iter().copied()));
}

unsafe extern "system" fn bind_vertices(
    commands: Handle,
    first: u32,
    count: u32,
    buffers: *const u64,
    offsets: *const u64,
) {
    let device = device_of!(commands);
    let lists = [array(buffers, count), array(offsets, count), &[]];
    device.record(commands, |it, _| note_vertices(it, first, lists));
    device.next.bind_vertices(commands, first, count, buffers, offsets);
}

unsafe extern "system" fn bind_vertices_2(
    commands: Handle,
    first: u32,
    count: u32,
    buffers: *const u64,
    offsets: *const u64,
    sizes: Opaque,
    strides: *const u64,
) {
    let device = device_of!(commands);
    let lists = [buffers, offsets, strides].map(|list| array(list, count));
    device.record(commands, |it, _| note_vertices(it, first, lists));
    device.next.bind_vertices_2(commands, first, count, buffers, offsets, sizes, strides);
}

unsafe extern "system" fn bind_indices(
    commands: Handle,
    buffer: u64,
    offset: u64,
    index_type: u32,
) {
    let (device, range) = (device_of!(commands), BufferRange { buffer, offset, size: WHOLE_SIZE });
    device.record(commands, |it, _| (it.indices, it.index_type) = (Some(range), index_type));
    device.next.bind_indices(commands, buffer, offset, index_type);
}

unsafe extern "system" fn bind_indices_2(
    commands: Handle,
    buffer: u64,
    offset: u64,
    size: u64,
    index_type: u32,
) {
    let (device, range) = (device_of!(commands), BufferRange { buffer, offset, size });
    device.record(commands, |it, _| (it.indices, it.index_type) = (Some(range), index_type));
    device.next.bind_indices_2(commands, buffer, offset, size, index_type);
}

unsafe extern "system" fn set_topology(commands: Handle, topology: u32) {
    let device = device_of!(commands);
    device.record(commands, |it, _| it.topology = topology);
    device.next.set_topology(commands, topology);
}

unsafe extern "system" fn set_vertex_input(
    commands: Handle,
    binding_count: u32,
    bindings: *const VertexInputBindingDescription2EXT,
    attribute_count: u32,
    attributes: *const VertexInputAttributeDescription2EXT,
) {
    let device = device_of!(commands);
    let described =
        pipelines::attributes(array(bindings, binding_count), array(attributes, attribute_count));
    device.record(commands, |it, _| it.set_attributes(described));
    device.next.set_vertex_input(commands, binding_count, bindings, attribute_count, attributes);
}
