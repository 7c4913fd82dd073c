//! All of the layer's `unsafe` code: Vulkan's structures, and the hooks that read and pass them.
//!
//! Every function here trusts its arguments as far as Vulkan's valid usage rules promise.

mod abi;
mod binding;
mod buffers;
mod capturing;
mod constants;
mod device;
mod entry;
mod frames;
mod functions;
mod objects;
mod passes;
mod pipelines;
mod sets;
mod staging;
mod structures;
mod substitution;
mod uncaptured;
mod views;
