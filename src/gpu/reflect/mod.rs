//! What a module asks of whoever runs it.

mod bindings;
mod constants;
mod interface;
mod layout;
mod usage;
mod workgroup;

pub use bindings::{Binding, Descriptor, Sampling};
pub use constants::Constants;
pub use interface::{Interface, Stage, Variable};
pub use layout::{Layouts, NESTING_LIMIT, scalar_type};
