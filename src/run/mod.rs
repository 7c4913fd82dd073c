//! Runs a shader on the device that the user chose, and compares it with its variants.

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
