//! Runs a shader on the device that the user chose, and compares it with its variants.
//!
//! A `Runner` holds one set of inputs, and runs any variant of a module on them, through `vulkan`
//! or `interpreter`. When two runs differ, `output_checker` asks the interpreter whether Vulkan
//! allows each difference. Only one that it forbids counts as a fault.
//!
//! For a shader that the interpreter refuses, `trials` stands in for that, and can miss more.

mod back_end;
mod check;
mod comparison;
mod device;
mod doubt;
mod lazy;
mod limits;
mod output_checker;
mod pictures;
mod runner;
mod search;
mod subject;
mod trials;
mod verdict;
mod vetting;

pub use back_end::Interpreter;
pub use check::Check;
pub use comparison::{Comparison, resource_and_bit};
pub use device::{Device, list_devices};
pub use doubt::{Cause, Doubt, Grounds};
pub use limits::Limits;
pub use pictures::ComparedPictures;
pub use runner::{ModuleRun, Runner, with_inputs_from};
pub use search::{InputSearch, NeverRan, search_inputs};
pub use vetting::Determined;

pub use crate::interpreter::{Explanation, Undefined};
