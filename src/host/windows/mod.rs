//! Windows. Each `unsafe` call is given handles that are open, and structures that outlive it.
//!
//! Each public module has a twin of the same name and functions in `unix`. A child runs in a job
//! object, which is how it is ended together with whatever it started.
//!
//! This assumes `cmd` as the shell. The code has been run only under Wine.

pub mod children;
pub mod console;
pub mod dialect;
pub mod disk;
mod handle;
pub mod huge_pages;
pub mod own_process;
