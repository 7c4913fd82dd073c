//! Linux and macOS.

pub mod children;
pub mod console;
pub mod dialect;
pub mod disk;
pub mod huge_pages;
pub mod own_process;
