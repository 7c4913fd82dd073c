//! The acceleration structure for ray queries.

use ash::khr::acceleration_structure;
use ash::vk::{self, AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage};

use super::failure::Doing;
use super::gpu::Gpu;
use crate::workload::{Result, SCENE};

/// The most that a device may ask of scratch memory.
const SCRATCH_ALIGNMENT: u64 = 256;

/// Records the commands that build it.
pub fn build(gpu: &Gpu<'_>) -> Result<vk::AccelerationStructureKHR> {
    let builder = acceleration_structure::Device::new(gpu.instance, &gpu.device);
    let corners = SCENE.as_flattened().as_flattened().iter();
    let corners: Vec<u8> = corners.flat_map(|it| it.to_le_bytes()).collect();
    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(vk::Format::R32G32B32_SFLOAT)
        .vertex_data(upload(gpu, &corners)?)
        .vertex_stride(12)
        .max_vertex(SCENE.len() as u32 * 3 - 1)
        .index_type(vk::IndexType::NONE_KHR);
    let geometry = vk::AccelerationStructureGeometryKHR::default()
        .geometry_type(vk::GeometryTypeKHR::TRIANGLES)
        .geometry(vk::AccelerationStructureGeometryDataKHR { triangles })
        .flags(vk::GeometryFlagsKHR::OPAQUE);
    let bottom = level(gpu, &builder, Level::BOTTOM_LEVEL, geometry, SCENE.len() as u32)?;
    let info =
        vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(bottom);
    let address = unsafe { builder.get_acceleration_structure_device_address(&info) };
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default()
        .data(upload(gpu, &instance(address))?);
    let geometry = vk::AccelerationStructureGeometryKHR::default()
        .geometry_type(vk::GeometryTypeKHR::INSTANCES)
        .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
    level(gpu, &builder, Level::TOP_LEVEL, geometry, 1)
}

/// A `VkAccelerationStructureInstanceKHR` with no transform, which every ray's mask accepts.
fn instance(address: vk::DeviceAddress) -> Vec<u8> {
    let identity = (0..12).map(|cell| if cell % 5 == 0 { 1f32.to_bits() } else { 0 });
    let words = identity.chain([0xff << 24, 0]).flat_map(u32::to_le_bytes);
    words.chain(address.to_le_bytes()).collect()
}

fn upload(gpu: &Gpu<'_>, bytes: &[u8]) -> Result<vk::DeviceOrHostAddressConstKHR> {
    let usage =
        Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR | Usage::SHADER_DEVICE_ADDRESS;
    let device_address = gpu.address(&gpu.buffer_with(bytes, usage)?);
    Ok(vk::DeviceOrHostAddressConstKHR { device_address })
}

fn level(
    gpu: &Gpu<'_>,
    builder: &acceleration_structure::Device,
    level: Level,
    geometry: vk::AccelerationStructureGeometryKHR<'_>,
    primitives: u32,
) -> Result<vk::AccelerationStructureKHR> {
    let geometries = [geometry];
    let build =
        vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
    let (kind, mut sizes) = (vk::AccelerationStructureBuildTypeKHR::DEVICE, Default::default());
    unsafe {
        builder.get_acceleration_structure_build_sizes(kind, &build, &[primitives], &mut sizes)
    };
    let buffer = |size: u64, usage| gpu.buffer(size as usize, usage | Usage::SHADER_DEVICE_ADDRESS);
    let storage =
        buffer(sizes.acceleration_structure_size, Usage::ACCELERATION_STRUCTURE_STORAGE_KHR)?;
    let scratch = buffer(sizes.build_scratch_size + SCRATCH_ALIGNMENT, Usage::STORAGE_BUFFER)?;
    let info = vk::AccelerationStructureCreateInfoKHR::default()
        .buffer(storage.handle)
        .size(sizes.acceleration_structure_size)
        .ty(level);
    let structure = unsafe { builder.create_acceleration_structure(&info, None) }
        .doing("create an acceleration structure")?;
    let device_address = gpu.address(&scratch).next_multiple_of(SCRATCH_ALIGNMENT);
    let build = build
        .dst_acceleration_structure(structure)
        .scratch_data(vk::DeviceOrHostAddressKHR { device_address });
    let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(primitives);
    unsafe { builder.cmd_build_acceleration_structures(gpu.commands, &[build], &[&[range]]) };
    gpu.barrier(&[]);
    Ok(structure)
}
