//! The shaders that a real pipeline needs beside the one on trial.

mod assembler;
mod feeder;
mod reader;

pub use feeder::feeder;
pub use reader::Reader;
