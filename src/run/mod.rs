//! Runs a shader on the device that the user chose, and compares it with its variants.

mod back_end;
mod check;
mod comparison;
mod device;
mod doubt;
mod pictures;
mod runner;
mod vet;

pub use back_end::Limits;
pub use check::{Check, Mismatch};
pub use comparison::Comparison;
pub use device::{Device, list_devices};
pub use doubt::Doubt;
pub use pictures::ComparedPictures;
pub use runner::{Run, Runner};
