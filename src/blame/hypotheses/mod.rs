//! Changes to the good build that might make it act as the bad one does.
//!
//! Each is read off the bad run, or takes away what the bad run lacks. None comes from a list of
//! likely mistakes. A hypothesis need not be right: an experiment will tell.
//!
//! - `counterpart` makes an instruction do what its counterpart in the bad run does.
//! - `operands` follows an operand that differs back through its copies, and changes each of them.
//! - `omissions` removes a store or a barrier, forces a branch, or changes a loop's rounds.
//! - `declarations` takes a decoration, a mode or a specialisation constant from the bad build.

mod counterpart;
mod declarations;
mod edit;
mod hypothesis;
mod loops;
mod omissions;
mod operands;
mod routing;
mod supply;
mod term;

pub use declarations::changed_declarations;
pub use edit::Edit;
pub use hypothesis::Hypothesis;
pub use supply::Proposer;
