//! The Vulkan layer. It hands an application's shaders to the running spvsect, gives the driver
//! what comes back, and on request copies a frame or a shader's inputs.
//!
//! It uses only the standard library, and knows nothing of SPIR-V. Whenever spvsect does not
//! answer, a call goes down as it came.

#![deny(unsafe_code)]
// As a test, the crate has no loader to call its hooks.
#![cfg_attr(test, allow(dead_code))]

mod capture;
mod client;
mod descriptors;
mod holds;
mod protocol;
mod recording;
mod resources;
mod shaders;
#[allow(unsafe_code, unsafe_op_in_unsafe_fn)]
mod vulkan;
