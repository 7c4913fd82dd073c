//! The first instruction whose result, on a driver, its own operands do not allow.
//!
//! One invocation logs its values to a buffer. The interpreter then runs beside the log, and after
//! each legal difference goes on from the device's value, so that ranges never grow. Logging changes
//! what the driver compiles, so the answer is then confirmed on the module without a log.

mod confirm;
mod format;
mod instrument;
mod replay;
mod search;

pub use confirm::Confirmation;
pub use search::{Logged, WrongRun, first_forbidden_value};
