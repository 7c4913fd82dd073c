//! Windows. Each `unsafe` call is given handles that are open, and structures that outlive it.

pub mod children;
pub mod console;
pub mod dialect;
pub mod disk;
mod handle;
pub mod huge_pages;
pub mod own_process;
