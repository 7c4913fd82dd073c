//! Shaders whose values, and the ranges that Vulkan allows for them, can be worked out by reading
//! them.

mod control;
mod images;
mod memory;
mod ranges;
mod stages;
mod support;
mod tracing;
