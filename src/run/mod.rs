//! Runs a shader on the device that the user chose, and compares it with its variants.

mod back_end;
mod device;
mod runner;
mod vet;

pub use device::{Device, list_devices};
pub use runner::Runner;
pub use vet::{Cause, Doubt};
