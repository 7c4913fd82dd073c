//! The first instruction whose result, on a driver, its own operands do not allow.
//!
//! One invocation logs its values to a buffer. The interpreter then runs beside the log, and after
//! each legal difference goes on from the device's value, so that ranges never grow.

mod format;
mod instrument;
mod replay;
mod search;

pub use search::{Logged, WrongRun, first_forbidden_value};
