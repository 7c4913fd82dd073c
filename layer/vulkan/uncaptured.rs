//! Draws that the layer cannot capture. It says so, rather than let their shaders seem unused.

use super::abi::{Handle, Hook, Opaque, hooks};
use super::capturing::refuse;
use super::device::device_of;
use crate::recording::GRAPHICS;

macro_rules! draws {
    ($($function:ident $name:literal $($alias:literal)* ($($argument:ident: $type:ty),*);)*) => {
        pub const HOOKS: &[Hook] = hooks! { $($function $name $($alias)*,)* };

        $(unsafe extern "system" fn $function(commands: Handle, $($argument: $type),*) {
            let device = device_of!(commands);
            refuse(&device, commands, GRAPHICS, || {
                format!("it was drawn with {}", $name.to_string_lossy())
            });
            device.next.$function(commands, $($argument),*);
        })*
    };
}

draws! {
    draw_counted c"vkCmdDrawIndirectCount" c"vkCmdDrawIndirectCountKHR" c"vkCmdDrawIndirectCountAMD"
        (buffer: u64, offset: u64, counter: u64, at: u64, most: u32, stride: u32);
    draw_indexed_counted c"vkCmdDrawIndexedIndirectCount" c"vkCmdDrawIndexedIndirectCountKHR"
        c"vkCmdDrawIndexedIndirectCountAMD"
        (buffer: u64, offset: u64, counter: u64, at: u64, most: u32, stride: u32);
    draw_by_bytes c"vkCmdDrawIndirectByteCountEXT"
        (instances: u32, first: u32, counter: u64, at: u64, skipped: u32, stride: u32);
    draw_multi c"vkCmdDrawMultiEXT"
        (count: u32, draws: Opaque, instances: u32, first: u32, stride: u32);
    draw_multi_indexed c"vkCmdDrawMultiIndexedEXT"
        (count: u32, draws: Opaque, instances: u32, first: u32, stride: u32, offset: Opaque);
    draw_mesh c"vkCmdDrawMeshTasksEXT" (x: u32, y: u32, z: u32);
    draw_mesh_indirect c"vkCmdDrawMeshTasksIndirectEXT"
        (buffer: u64, offset: u64, count: u32, stride: u32);
    draw_mesh_counted c"vkCmdDrawMeshTasksIndirectCountEXT"
        (buffer: u64, offset: u64, counter: u64, at: u64, most: u32, stride: u32);
}
