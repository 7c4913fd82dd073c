//! Reduces the reproducer.
//!
//! The reducer in `crate::reduce` knows nothing of hunts. `oracle` answers its questions through
//! the hunt's judge, and `phase` gives it a budget.
//!
//! It may change what the shader computes only if the judge compares two runs of the changed
//! shader, as before and after a pass. A test with one fixed expectation would call every such
//! change bad.

mod oracle;
mod phase;

pub use phase::find;
