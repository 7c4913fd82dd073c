//! The small edits from which the reducer is made. They replace a value, force a branch, remove
//! code, outputs or declarations, strip debug information, and tidy up afterwards. Each file names
//! the steps that it serves.
//!
//! Most edits work on a `Rewriter`, which holds the code of every function. When it finishes, it
//! also removes the names and decorations of the ids that went. `session::steps` makes a step of
//! each edit.
//!
//! An edit that cannot be made is refused with a reason. Most edits change what the shader
//! computes, and none checks that it stays defined: the reducer does that.

mod blocks;
pub mod branches;
mod buffers;
pub mod calls;
mod constants;
pub mod declarations;
mod dependence;
mod folding;
pub mod members;
mod memory;
pub mod narrow;
pub mod output;
pub mod promote;
mod reference;
pub mod removal;
mod rewriter;
pub mod shortcuts;
pub mod strip;
pub mod tidy;
mod unused;
pub mod values;

pub use blocks::flow_of;
pub use buffers::{Binding, free_binding};
pub use constants::components;
pub use constants::{Literal, scalar_types};
pub use declarations::{DeclarationKind, declarations_of};
pub use dependence::{Dependence, Node};
pub use promote::promotable;
pub use reference::CodeRef;
pub use removal::{is_output, without_options};
pub use rewriter::{after_definition, rewrite};
pub use strip::DebugPart;
