//! Isolates SPIR-V shader miscompiles: which shader, which function, which pass.

pub mod cli;
pub mod diff;
pub mod gpu;
pub mod host;
pub mod ir;
pub mod passes;
pub mod session;
pub mod tui;
