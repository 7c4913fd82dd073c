//! Linux and macOS.

pub mod children;
pub mod console;
pub mod dialect;
pub mod disk;
pub mod own_process;
