//! The `unsafe` side of the layer: Vulkan's structures, and the hooks that read and pass them.
//!
//! Every function here trusts its arguments as far as Vulkan's valid usage rules promise.
//!
//! `entry` gives the loader a hook for each function that the configuration needs. A hook notes or
//! changes what it must, and calls the next layer down. What is noted lives in the safe code of the
//! folder above.
//!
//! The structures are written out here because the layer is compiled without Cargo, and so without
//! ash. A command that has no hook passes through unseen.

mod abi;
mod binding;
mod buffers;
mod chains;
mod commands;
mod constants;
mod device;
mod dispatches;
mod draws;
mod enabling;
mod entry;
mod frames;
mod functions;
mod names;
mod objects;
mod pages;
mod pipelines;
mod serializing;
mod sets;
mod staging;
mod structures;
mod subgroups;
mod submitting;
mod substitution;
mod views;
