//! Writes a run as a script for Amber, Khronos's shader test harness.
//!
//! `script` puts the parts together: what the device must offer, the resources with their data, the
//! pipeline and the run. The expectations come from the interpreter, so they hold on any correct
//! driver.
//!
//! Only values that the specification determines are expected. A run that Amber's language cannot
//! express, such as one with mip levels, cube images or device addresses, gets no script, and the
//! caller is told why.

mod expectations;
mod features;
mod resources;
mod script;
mod texels;
mod vertices;

pub use script::{Scripted, script};
