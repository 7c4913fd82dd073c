//! The shaders that a real pipeline needs beside the one on trial.

mod assembler;
mod feeder;
mod painter;
mod reader;

pub use feeder::feeder;
pub use painter::painter;
pub use reader::Reader;
