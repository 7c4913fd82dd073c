//! The shaders that a real pipeline needs beside the one that is being run.
//!
//! Vulkan cannot run a fragment or a vertex shader alone. These files write small modules that feed
//! it its inputs or store its outputs, so that the shader itself can stay as it is.
//!
//! They are only for a driver and for Amber. The interpreter needs none of them.

mod assembler;
mod feeder;
mod painter;
mod reader;

pub use feeder::feeder;
pub use painter::painter;
pub use reader::Reader;
