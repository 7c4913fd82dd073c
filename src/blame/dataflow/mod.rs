//! What one invocation computed, as a graph of scalars: where each came from, and what it hung on.

mod builder;
mod control;
mod graph;
mod memory;
mod shapes;
mod value;

pub use builder::Builder;
pub use graph::{Graph, Node, NodeId, Role};
pub use memory::{Place, Places};
pub use shapes::Shapes;
pub use value::{Class, Value};
