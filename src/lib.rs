//! Isolates SPIR-V shader miscompiles: which shader, which function, which pass.

pub mod cli;
pub mod diff;
pub mod gpu;
pub mod host;
pub mod ir;
pub mod isolate;
pub mod judge;
pub mod passes;
pub mod search;
pub mod session;
pub mod tui;
