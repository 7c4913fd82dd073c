//! Finds the first instruction whose result, on a driver, its own operands do not allow.
//!
//! One invocation logs its values to a buffer. The interpreter then runs beside the log. After each
//! allowed difference it goes on from the device's value, so that ranges never grow.
//!
//! Logging changes what the driver compiles, so `confirm` tests the answer on the module without a
//! log. It gives the interpreter the one wrong value, and sees whether that brings the device's
//! wrong outputs. If not, the instruction is only a guess. If logging hides the fault, no
//! instruction is named.

mod confirm;
mod format;
mod instrument;
mod replay;
mod search;

pub use confirm::Confirmation;
pub use search::{Logged, WrongRun, first_forbidden_value};
