//! The Vulkan layer. It hands an application's shaders to the running spvsect, gives the driver
//! what comes back, and on request copies a frame, a dispatch's resources, or the logs that
//! shaders write.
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
mod log;
mod protocol;
mod recording;
mod resources;
mod shaders;
mod submissions;
mod uses;
#[allow(unsafe_code, unsafe_op_in_unsafe_fn)]
mod vulkan;
