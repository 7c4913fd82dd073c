//! Draws that the layer cannot capture. It says so, rather than let their shaders seem unused.

use super::abi::{Handle, Hook, Opaque, hooks};
use super::capturing::refuse;
use super::device::device_of;
use super::functions::with_uncaptured_draws;
use crate::recording::GRAPHICS;

macro_rules! hook {
    ($table:ident { $(
        $function:ident $name:literal $($alias:literal)* ($($argument:ident: $type:ty),*);
    )* }) => {
        pub const HOOKS: &[Hook] = hooks! { $($function $name $($alias)*,)* };

        $(unsafe extern "system" fn $function(commands: Handle, $($argument: $type),*) {
            let device = device_of!(commands);
            refuse(&device, commands, GRAPHICS, || {
                format!("it was drawn with {}", $name.to_string_lossy())
            });
            device.uncaptured.$function(commands, $($argument),*);
        })*
    };
}

with_uncaptured_draws!(hook);
