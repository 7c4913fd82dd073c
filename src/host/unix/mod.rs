//! Linux and macOS.
//!
//! Each public module has a twin of the same name and functions in `windows`. A child runs in a
//! process group of its own, which is how it is ended together with whatever it started.
//!
//! This assumes a POSIX `sh`. On macOS the code has only been type-checked.

pub mod children;
pub mod console;
pub mod dialect;
pub mod disk;
pub mod huge_pages;
pub mod own_process;
