//! What a module asks of whoever runs it.
//!
//! `interface` collects an entry point's descriptors, push constants, inputs, outputs and sizes,
//! from its types and decorations. `usage` finds which of them it reads and writes.
//!
//! This reads the module and runs nothing. What cannot be provided for is refused here, with the
//! reason.

mod bindings;
mod constants;
mod float_bits;
mod heap;
mod interface;
mod layout;
mod stage;
mod types;
mod usage;
mod variable;
mod varying;
mod workgroup;

pub use bindings::{Binding, Descriptor, Sampling};
pub use constants::{spec_id, stated_size};
pub use float_bits::FloatBits;
pub use heap::heap_binding;
pub use interface::Interface;
pub use interface::{resource_needs, workgroup_invocations};
pub use layout::Layouts;
pub use stage::Stage;
pub use types::{NESTING_LIMIT, array_type, scalar_type};
pub use variable::Variable;
pub use varying::Varying;
