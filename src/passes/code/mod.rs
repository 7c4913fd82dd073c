//! Edits inside functions, and to the declarations that those leave unused.

mod blocks;
mod branches;
mod buffers;
mod calls;
mod constants;
mod declarations;
mod dependence;
mod edit;
mod folding;
mod members;
mod memory;
mod narrow;
mod output;
mod promote;
mod reference;
mod removal;
mod rewriter;
mod shortcuts;
mod strip;
mod tidy;
mod unused;
mod values;

pub use blocks::flow_of;
pub use buffers::{Binding, free_binding};
pub use constants::components;
pub use constants::{Literal, scalar_types};
pub use declarations::{DeclarationKind, declarations_of};
pub use dependence::{Dependence, Node};
pub use edit::CodeEdit;
pub use promote::promotable;
pub use reference::CodeRef;
pub use removal::{is_output, without_options};
pub use rewriter::after_definition;
pub use strip::DebugPart;
