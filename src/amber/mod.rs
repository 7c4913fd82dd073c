//! Writes a run as a script for Amber, Khronos's shader test harness.

mod expectations;
mod features;
mod resources;
mod script;
mod texels;
mod vertices;

pub use script::{Scripted, script};
