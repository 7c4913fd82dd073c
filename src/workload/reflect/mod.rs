//! What a module asks of whoever runs it.

mod bindings;
mod constants;
mod interface;
mod layout;
mod types;
mod usage;
mod variable;
mod workgroup;

pub use bindings::{Binding, Descriptor, Sampling};
pub use constants::Constants;
pub use interface::{Interface, Stage};
pub use layout::Layouts;
pub use types::{NESTING_LIMIT, array_type, scalar_type};
pub use variable::Variable;
